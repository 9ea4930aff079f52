//! The geometry of each of the shooter's tactics. The knowledge is the shipped one, with only its likings changed.

use tercel::body::{Keys, Posture, Terrain, Vec3, World, heading};

use crate::bout::{Bout, Setup, at, hall, with};

const SEEDS: std::ops::RangeInclusive<u64> = 1..=6;

/// A shooter that would rather do this than any other tactic.
fn fond_of(base: &str, liking: &str) -> String {
    format!(r#"(import: "{base}", parameters: {{"{liking}": 1000000}})"#)
}

/// Plays a tick in which the second player cannot be killed.
fn spar(bout: &mut Bout) -> &mut Bout {
    bout.arena_mut().set_health(1, 1000);
    bout.run(1)
}

fn range(bout: &Bout) -> f32 {
    bout.place(0).distance(bout.place(1))
}

/// The degrees that it went round its target in two seconds at best, and the heights that it was at.
fn circle(setup: Setup, base: &str, centre: Vec3) -> (f32, Vec<f32>) {
    let mut bout =
        setup.start(&hall(24), &[(&fond_of(base, "circling"), centre - Vec3::X * 6.0, 0.0), ("", centre, 0.0)]);
    (0..8).for_each(|_| _ = spar(&mut bout));
    let (mut swept, mut heights, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..120 {
        let before = bout.place(0) - bout.place(1);
        let after = spar(&mut bout).place(0) - bout.place(1);
        assert!(bout.does(0, "attack/circle-strafe"));
        // It has moved on since it aimed, by about this much.
        assert!(bout.off(0, bout.body(1).centre()) < 22.0, "{}", bout.off(0, bout.body(1).centre()));
        swept.push(before.angle_between(after).to_degrees().copysign(before.cross(after).z));
        heights.push(bout.place(0).z);
        ranges.push(range(&bout));
    }
    assert!(ranges.iter().all(|range| (3.5..7.5).contains(range)), "{ranges:?}");
    assert!(bout.stat(0, "damage") > 200);
    (swept.windows(20).map(|window| window.iter().sum::<f32>().abs()).fold(0.0, f32::max), heights)
}

#[test]
fn a_circle_strafer_orbits_while_it_faces_its_target() {
    for seed in SEEDS {
        let (swept, heights) = circle(Setup::seeded(seed), "shooter", at(12, 12));
        assert!(swept > 150.0 && heights.iter().all(|&height| height == 0.0), "{swept}");
    }
}

#[test]
fn a_flyer_circle_strafes_in_three_dimensions() {
    let rise = |base, seed| {
        let (swept, heights) = circle(Setup::seeded(seed).flying(), base, at(12, 12).with_z(2.4));
        assert!(swept > 110.0, "{swept}");
        heights.iter().copied().fold(0.0, f32::max) - heights.iter().copied().fold(9.0, f32::min)
    };
    for seed in SEEDS {
        assert!(
            rise("shooter-flight", seed) > 2.5 && rise("shooter", seed) < 1.5,
            "{} {}",
            rise("shooter-flight", seed),
            rise("shooter", seed)
        );
    }
}

#[test]
fn a_charger_runs_straight_at_its_target_and_fires_on_the_way() {
    for seed in SEEDS {
        let players = [(&*fond_of("shooter", "charging"), at(2, 12), 0.0), ("", at(20, 12), 0.0)];
        let mut bout = Setup::seeded(seed).start(&hall(24), &players);
        bout.until(9, |bout| bout.does(0, "attack/charge")).unwrap();
        let (start, mut shots) = (bout.place(0), 0);
        for _ in 0..26 {
            assert!(spar(&mut bout).does(0, "attack/charge"));
            shots += usize::from(bout.0.game().controls()[0].keys.contains(Keys::FIRE));
        }
        let closed = start.distance(bout.place(1)) - range(&bout);
        assert!(closed > 22.0 && closed > 0.98 * start.distance(bout.place(0)) && shots > 15, "{closed} {shots}");
    }
}

#[test]
fn a_sniper_keeps_its_distance_low_and_still_and_takes_the_long_weapon() {
    for seed in SEEDS {
        let players = [(&*fond_of("shooter", "sniping"), at(2, 12), 0.0), ("", at(20, 12), 0.0)];
        let mut bout = Setup::seeded(seed).start(&hall(24), &players);
        assert!("rs".chars().all(|marker| bout.arena_mut().give(0, marker)));
        (0..12).for_each(|_| _ = spar(&mut bout));
        let post = bout.place(0);
        for _ in 0..80 {
            assert!(spar(&mut bout).does(0, "attack/snipe") && bout.place(0) == post && range(&bout) > 30.0);
        }
        let own = bout.arena().player(0).details;
        assert_eq!((own.posture, own.weapon), (Some(Posture::Crouch), Some("railgun")));
        assert!(bout.stat(0, "damage") >= 200);
    }
}

#[test]
fn it_picks_its_weapon_by_range() {
    for (cells, weapon) in [(2, "shotgun"), (7, "rocket-launcher"), (16, "railgun")] {
        let mut bout = Setup::default().start(&hall(24), &[("shooter", at(2, 12), 0.0), ("", at(2 + cells, 12), 0.0)]);
        "srl".chars().for_each(|marker| _ = bout.arena_mut().give(0, marker));
        for _ in 0..6 {
            bout.arena_mut().place(0, at(2, 12), 0.0);
            spar(&mut bout);
        }
        assert_eq!(bout.arena().player(0).details.weapon, Some(weapon));
    }
}

/// The quarry runs across the shooter's view and behind a wall, where it walks on in silence.
fn pursuit(base: &str, seed: u64) -> Bout {
    let rows = with(hall(24), "##", (0..11).map(|row| (10, row)));
    let quarry = r#"(priority: {"run": (when: "clock < 3", hold: ["thrust(direction: 'forward')", "run(switch: 'off')"]), "rest": ()})"#;
    let chaser = format!(
        r#"(import: "{base}", parameters: {{"chasing": 1000000}}, remove: ["attack/circle-strafe", "attack/charge", "attack/pop-out"])"#
    );
    let mut bout = Setup::seeded(seed).start(&rows, &[(&chaser, at(3, 10), 0.0), (quarry, at(13, 13), 90.0)]);
    bout.until(9, |bout| bout.sensed(0, "enemy.id") == "1").unwrap();
    while bout.sensed(0, "enemy.id") == "1" {
        spar(&mut bout);
    }
    bout
}

#[test]
fn it_remembers_a_vanished_enemy_projects_where_it_went_and_chases_it_there() {
    for seed in SEEDS {
        let mut bout = pursuit("shooter", seed);
        let lost = bout.place(1);
        assert!(bout.run(7).does(0, "attack/chase") && !bout.has_line(0, 1));
        let goal = bout.0.agent(0).unwrap().output_link().object("go").unwrap();
        let [x, y] = ["x", "y"].map(|axis| goal.get(axis).unwrap().as_number().unwrap() as f32);
        assert!((x - lost.x).abs() < 0.5 && y > lost.y + 1.5, "{x} {y} {lost}");
        assert!(bout.until(30, |bout| bout.sensed(0, "enemy.id") == "1").is_some());
        assert!(pursuit("shooter-reflex", seed).run(1).does(0, "explore"));
    }
}

#[test]
fn it_pops_out_from_cover_to_fire_and_goes_back() {
    for seed in SEEDS {
        let rows = with(hall(24), "##", [(6, 11), (6, 10)]);
        let mut bout = Setup::seeded(seed).start(
            &rows,
            &[
                (
                    r#"(import: "shooter", remove: ["attack/circle-strafe", "attack/charge", "attack/chase"])"#,
                    at(5, 12),
                    0.0,
                ),
                ("", at(13, 12), 0.0),
            ],
        );
        let mut exposure = Vec::new();
        bout.until(60, |bout| bout.does(0, "attack/pop-out")).unwrap_or_else(|| panic!("seed {seed}"));
        for _ in 0..100 {
            exposure.push(spar(&mut bout).has_line(1, 0));
            assert!(bout.place(0).distance(at(6, 11)) < 7.0, "seed {seed}: {}", bout.place(0));
        }
        let (hidden, appearances) = (
            exposure.iter().filter(|is| !**is).count(),
            exposure.windows(2).filter(|pair| pair == &[false, true]).count(),
        );
        assert!(hidden > 25 && appearances >= 3 && bout.stat(0, "damage") >= 45, "seed {seed}: {hidden} {appearances}");
    }
}

#[test]
fn a_camper_hides_in_the_dark_waits_in_silence_and_shoots_who_comes() {
    for seed in SEEDS {
        let rows = with(with(hall(16), "##", (0..8).map(|row| (10, row))), ".~", (8..15).map(|column| (column, 15)));
        // It fires once, out of sight, goes off quietly behind the wall, and later comes back.
        let visitor = r#"(priority: {
            "signal": (when: "clock < 0.1", hold: "fireonce()"),
            "stroll": (hold: ["go(x: 24, y: if(clock < 4, 0, -16))", "run(switch: 'off')"]),
        })"#;
        let players = [
            (r#"(import: "camper", parameters: {"camping": 1000000}, remove: "explore")"#, at(6, 12), 180.0),
            (visitor, at(12, 5), 90.0),
        ];
        let mut setup = Setup::seeded(seed);
        setup.settings.hearing_error = 0.0;
        let mut bout = setup.start(&with(rows, "##", [(11, 3), (12, 3), (13, 3)]), &players);
        bout.arena_mut().give(0, 'm');
        let mut steps = Vec::new();
        for _ in 0..80 {
            let activity = spar(&mut bout).0.activity(0).unwrap();
            let Some(step) = activity.split(" + ").find_map(|lane| lane.strip_prefix("attack/camp/")) else { continue };
            if step == "wait-for-target" {
                assert!(
                    bout.arena().light(bout.body(0).centre()) < 0.5 && bout.body(0).velocity.length() < 3.0,
                    "seed {seed}: {steps:?} {:?}",
                    bout.body(0)
                );
            }
            steps.push(step.to_owned());
            if step == "shoot-target" && bout.stat(0, "damage") > 0 {
                break;
            }
        }
        steps.dedup();
        let expected = ["find-hidden-location", "select-weapon", "wait-for-target", "shoot-target"].map(String::from);
        assert!(steps.starts_with(&expected) && bout.stat(0, "damage") > 0, "seed {seed}: {steps:?}");
    }
}

#[test]
fn when_it_is_badly_hurt_it_retreats_out_of_sight() {
    for seed in SEEDS {
        let rows = with(hall(24), "##", [(4, 9), (4, 8), (4, 7)]);
        let mut bout = Setup::seeded(seed).start(&rows, &[("shooter", at(6, 12), 0.0), ("", at(14, 12), 0.0)]);
        bout.arena_mut().set_health(0, 15);
        bout.until(6, |bout| bout.does(0, "retreat")).unwrap();
        assert!(bout.until(25, |bout| !bout.has_line(1, 0)).is_some() && range(&bout) > 16.0, "seed {seed}");
    }
}

#[test]
fn it_leads_a_running_target() {
    let damage = |leads: bool| {
        let aim = format!("point(target: foe.id, lead: {leads}, action: 'fire')");
        let unled = format!(r#"(import: "shooter", change: {{"attack": (hold: "{aim}", operators: {{}})}})"#);
        let text = if leads { r#"(import: "shooter", change: {"attack": (operators: {})})"# } else { &unled };
        let walker = "thrust(direction: 'forward'); run(switch: 'off')";
        let play = |seed| {
            let mut bout = Setup::seeded(seed).start(&hall(24), &[(text, at(6, 12), 0.0), (walker, at(12, 16), 90.0)]);
            (0..35).for_each(|_| _ = spar(&mut bout));
            bout.stat(0, "damage")
        };
        SEEDS.map(play).sum::<i64>()
    };
    assert!(damage(true) > 200 && damage(true) > 4 * damage(false), "{} {}", damage(true), damage(false));
}

#[test]
fn it_dodges_a_rocket() {
    let wounds = |removed: &str, seed| {
        let text =
            format!(r#"(import: "shooter", remove: ["attack", "explore", "retreat", "return-fire", {removed}])"#);
        let fire = "change(weapon: 'rocket-launcher'); fireonce() if clock < 0.6";
        let mut bout = Setup::seeded(seed).start(&hall(24), &[(&text, at(8, 12), 0.0), (fire, at(17, 12), 180.0)]);
        bout.arena_mut().give(1, 'l');
        bout.run(20).stat(1, "damage")
    };
    assert!(SEEDS.into_iter().all(|seed| wounds("", seed) == 0 && wounds("\"dodge\"", seed) > 90));
}

#[test]
fn it_turns_to_a_sound_and_to_a_wound() {
    for (setup, other) in
        [(Setup::default(), "fireonce()"), (Setup::default(), "point(target: seen.id, action: 'fire')")]
    {
        let mut setup = setup.steady();
        setup.settings.hearing = f32::from(other == "fireonce()");
        let text = r#"(import: "shooter", remove: ["attack", "explore", "return-fire"])"#;
        let facing = if other == "fireonce()" { 90.0 } else { 0.0 };
        let mut bout = setup.start(&hall(24), &[(text, at(12, 12), 0.0), (other, at(8, 13), facing)]);
        let is_facing = |bout: &Bout| (heading(bout.place(1) - bout.place(0)) - bout.heading(0)).abs() % 345.0 < 15.0;
        assert!(bout.until(14, is_facing).is_some(), "{other}: {}", bout.heading(0));
    }
}

#[test]
fn the_script_finishes_its_tactic_where_the_shooter_looks_again() {
    let delay = |base| {
        let mut bout = Setup::default().start(
            &with(hall(24), "##", [(22, 22), (22, 23), (23, 22)]),
            &[(base, at(3, 3), 0.0), ("", at(23, 23), 0.0)],
        );
        assert!(bout.run(3).does(0, "explore"));
        let has_attacked = |bout: &mut Bout| {
            let ahead = bout.place(0) + bout.body(0).orientation * Vec3::X * 3.0;
            bout.arena_mut().place(1, ahead.with_z(0.0), 0.0);
            bout.run(1).does(0, "attack")
        };
        (1..40).find(|_| has_attacked(&mut bout)).unwrap()
    };
    assert_eq!([delay("shooter"), delay("shooter-script")], [3, 18]);
}
