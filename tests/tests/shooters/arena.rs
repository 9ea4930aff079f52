//! The arena's physics, weapons and rules.

use proptest::prelude::*;
use tercel::{
    Events, Game, Random,
    body::{Controls, Keys, Simulation, Terrain, Vec3, World},
};
use tercel_arena::{Arena, Movement, Rules};
use tercel_tests::seeded;

use crate::bout::{Bout, Setup, at, hall, stage, with};

/// One player shoots at another, who stands still, with the weapon of a marker.
fn range_day(setup: Setup, rows: &[String], (marker, weapon): (char, &str), cells: usize, target: &str) -> Bout {
    let action = if weapon.ends_with("missile") { "fire-secondary" } else { "fire" };
    let shoot = format!("change(weapon: '{weapon}'); point(target: seen.id, lead: true, action: '{action}')");
    let mut bout = setup.start(rows, &[(&shoot, at(2, 10), 0.0), (target, at(2 + cells, 10), 90.0)]);
    bout.arena_mut().give(0, marker);
    bout
}

#[test]
fn a_walker_runs_jumps_and_creeps_as_in_quake_ii() {
    let units = |commands: &str| {
        let mut bout = Setup::default().start(&hall(20), &[(commands, at(1, 10), 0.0)]);
        (bout.run(15).body(0).velocity.length() * 32.0).round()
    };
    let forward = "thrust(direction: 'forward')";
    assert_eq!([units(forward), units(&format!("{forward}; posture(stance: 'crouch')"))], [300.0, 100.0]);
    assert_eq!(units(&format!("{forward}; sidestep(direction: 'left')")), 300.0);
    let mut bout = Setup::default().start(&hall(5), &[("jump()", at(2, 2), 0.0)]);
    let highest = (0..6).map(|_| bout.run(1).place(0).z * 32.0).fold(0.0, f32::max);
    assert!((40.0..46.0).contains(&highest), "{highest}");
}

#[test]
fn a_walker_climbs_a_stair_but_not_two_and_is_hurt_by_a_long_fall() {
    let height = |cell| {
        let rows = with(hall(8), cell, (3..8).map(|column| (column, 4)));
        Setup::default().start(&rows, &[("thrust(direction: 'forward')", at(1, 4), 0.0)]).run(12).place(0).z
    };
    assert_eq!([height("1."), height("2.")], [0.5, 0.0]);
    let level = r#"(ceiling: 12, floors: [(plan: [".S.."])])"#;
    let stage = tercel_arena::Stage::new(&tercel_text::Source::new("", level).parse_ron().unwrap(), Movement::Foot, 1);
    let health = |from: f32| {
        let mut arena = Arena::new(stage.as_ref().unwrap(), Rules::default(), 1, 1);
        arena.place(0, Vec3::Z * from, 0.0);
        (0..15).for_each(|_| arena.advance(&[Controls::default()], &mut Events::default()));
        arena.player(0).details.health.unwrap()
    };
    assert!(health(4.0) == 100 && health(9.0) < 80);
}

#[test]
fn every_weapon_kills_at_its_range_in_both_ways_of_moving() {
    let on_foot = ["blaster", "shotgun", "machinegun", "railgun", "rocket-launcher", "grenade-launcher"];
    let in_flight = ["laser", "spreadfire", "vulcan", "fusion", "concussion-missile", "homing-missile"];
    for (movement, names) in [(Movement::Foot, on_foot), (Movement::Flight, in_flight)] {
        for (weapon, cells) in " smrlg".chars().zip(names).zip([4, 2, 6, 14, 6, 6]) {
            let mut bout = range_day(Setup { movement, ..Setup::default() }.steady(), &hall(20), weapon, cells, "");
            assert!(bout.until(55, |bout| bout.stat(0, "frags") == 1).is_some(), "{weapon:?}: {}", bout.health(1));
        }
    }
}

#[test]
fn a_bullet_hits_at_once_and_a_rocket_takes_its_time() {
    let delay =
        |weapon| range_day(Setup::default().steady(), &hall(20), weapon, 12, "").until(40, |bout| bout.health(1) < 100);
    assert_eq!([delay(('r', "railgun")), delay(('l', "rocket-launcher"))], [Some(4), Some(15)]);
}

#[test]
fn a_crate_covers_one_who_crouches_and_the_prone_are_hard_to_see() {
    let is_hurt = |rows: &[String], cells, stance: &str| {
        let target = format!("posture(stance: '{stance}')");
        range_day(Setup::default().steady(), rows, ('r', "railgun"), cells, &target).run(20).health(1) < 100
    };
    let rows = with(hall(24), ".o", [(9, 10)]);
    assert_eq!([is_hurt(&rows, 8, "stand"), is_hurt(&rows, 8, "crouch")], [true, false]);
    assert_eq!([is_hurt(&hall(24), 20, "stand"), is_hurt(&hall(24), 20, "prone")], [true, false]);
}

#[test]
fn barrels_go_off_one_another_and_a_wall_stops_the_blast() {
    let rows = with(with(hall(20), ".x", [(10, 10), (11, 10)]), "##", [(11, 11)]);
    let shoot = "point(x: 20, y: -20, height: 0.5, action: 'fire')";
    let players = [(shoot, at(2, 10), 0.0), ("", at(13, 10), 0.0), ("", at(11, 12), 0.0)];
    let mut bout = Setup::default().steady().start(&rows, &players);
    assert!(bout.run(12).health(1) < 80 && bout.health(2) == 100 && bout.stat(0, "damage") > 20);
}

#[test]
fn an_item_is_taken_only_if_it_helps_and_comes_back() {
    let mut bout = Setup::default().start(&with(hall(8), ".h", [(4, 4)]), &[("", at(4, 4), 0.0)]);
    assert_eq!(bout.run(3).stat(0, "items"), 0);
    bout.arena_mut().set_health(0, 20);
    assert_eq!([bout.run(1).health(0), bout.run(199).health(0), bout.run(1).health(0)], [55, 55, 90]);
}

#[test]
fn armour_takes_most_of_a_blow_and_the_dead_come_back_with_nothing() {
    let mut bout = range_day(Setup::default().steady(), &hall(20), ('r', "railgun"), 8, "");
    assert!("aas".chars().all(|marker| bout.arena_mut().give(1, marker)));
    assert_eq!((bout.run(5).health(1), bout.arena().player(1).armour), (60, Some(40)));
    bout.until(30, |bout| bout.health(1) == 0).unwrap();
    let events: Vec<_> = bout.0.events().iter().map(|event| event.words(|other| other)).collect();
    assert_eq!(events, ["fragged 1", "died"]);
    assert_eq!(bout.until(30, |bout| bout.health(1) == 100), Some(20));
    let mut weapons = Vec::new();
    bout.arena().weapons(1, |weapon| weapons.push(weapon.name));
    assert!(weapons == ["blaster"] && bout.place(1).length() < 0.3);
}

#[test]
fn killing_a_friend_costs_a_point_unless_friendly_fire_is_off() {
    let outcome = |friendly_fire| {
        let mut setup = Setup::default();
        (setup.rules.teams, setup.rules.friendly_fire) = (2, friendly_fire);
        let players = [("continuousfire()", at(2, 2), 0.0), ("", at(9, 9), 0.0), ("", at(4, 2), 0.0)];
        let standing = setup.start(&hall(10), &players).run(40).0.game().standing(0);
        (standing.name, standing.team.unwrap(), standing.score as i64)
    };
    assert_eq!([outcome(true), outcome(false)], [("red1".into(), "red".into(), -1), ("red1".into(), "red".into(), 0)]);
}

#[test]
fn speech_reaches_those_near_and_the_radio_reaches_the_team() {
    let heard = |command: &str| {
        let mut setup = Setup::default();
        setup.rules.teams = 2;
        let listen =
            r#"(operators: {"listen": (when: "any(m in message where m.text == 'go' and m.from == 'red1')")})"#;
        let places = [at(0, 0), at(3, 3), at(29, 29), at(28, 28)];
        let players = [command, listen, listen, listen].into_iter().zip(places).map(|(mind, place)| (mind, place, 0.0));
        let mut bout = setup.start(&hall(30), &Vec::from_iter(players));
        bout.run(2);
        [1, 2, 3].map(|player| bout.does(player, "listen"))
    };
    assert_eq!([heard("say(text: 'go')"), heard("say_team(text: 'go')")], [[true, false, false], [false, true, false]]);
}

#[test]
fn a_match_is_over_when_all_have_disconnected() {
    let mut bout = Setup::default().start(&hall(4), &[("disconnect()", at(1, 1), 0.0)]);
    assert!(!bout.0.is_over() && bout.run(1).0.is_over());
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn whatever_keys_are_pressed_nobody_passes_into_a_solid(seed: u64, is_flying: bool) {
        let rows = [".S..1.2.3.####", "...o....4..l..", "##..##..9.....", "...x.|.....l.S", "..5.....##..2."];
        let movement = if is_flying { Movement::Flight } else { Movement::Foot };
        let (mut arena, mut random) = (Arena::new(&stage(&rows, movement), Rules::default(), 6, seed), Random::new(seed));
        let mut controls = vec![Controls::default(); 6];
        for _ in 0..300 {
            let one = &mut controls[random.below(6) as usize];
            one.keys = Keys::from_bits_truncate((random.bits() & (random.bits() | 1)).into()) - Keys::DISCONNECT;
            [one.yaw, one.pitch, one.roll, one.legs] = [(); 4].map(|()| 60.0 * random.fraction() as f32 - 30.0);
            one.primary = Some(random.below(8) as u32);
            arena.advance(&controls, &mut Events::default());
            for body in (0..6).map(|player| arena.player(player).entity) {
                let half = Vec3::new(body.radius, body.radius, body.height / 2.0) - 0.02;
                let mut corners = (0..8).map(|bits| Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { 1.0 } else { -1.0 })));
                prop_assert!(corners.all(|corner| arena.ray(body.centre(), body.centre() + corner * half).is_none()), "{:?}", body);
                prop_assert!(body.position.cmpge(Vec3::new(-1.0, -9.0, -0.01)).all() && body.position.cmple(Vec3::new(13.0, 1.0, 7.0)).all());
            }
        }
    }
}
