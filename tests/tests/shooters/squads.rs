//! SpecOps directives at work in the arena.

use tercel::body::{Keys, Order, Posture, Vec3, World};

use crate::{
    bout::at,
    story::{Story, over_seeds, scene, shipped},
};

const NAVIGATORS: [&str; 2] = ["HelperNodes", "AStar"];

/// Whether one player has its gun on an enemy that it can see, and another player stands in that line.
fn is_in_line_of_fire(story: &Story, shooter: usize, mate: usize, enemies: std::ops::Range<usize>) -> bool {
    let (bout, own) = (&story.bout, story.bout.body(shooter));
    let offset = own.orientation.inverse() * (bout.place(mate) - own.position);
    let is_beyond = |enemy: usize| bout.place(enemy).distance(own.position) > offset.x && bout.has_line(shooter, enemy);
    let is_aimed_at = |&enemy: &usize| bout.health(enemy) > 0 && bout.off(shooter, bout.body(enemy).centre()) < 8.0;
    offset.x > 0.0 && offset.y.abs() < 0.6 && enemies.filter(is_aimed_at).any(is_beyond)
}

#[test]
fn buddies_go_round_the_wall_deal_with_those_they_rouse_and_come_back() {
    for navigator in NAVIGATORS {
        over_seeds(20, &shipped("squad-attack", &[("HelperNodes", navigator)]), |story| {
            story.check(
                !story.bout.has_line(0, 3) && !story.bout.has_line(1, 3),
                "only the commander to see the sentry",
            );
            let (posts, mut in_line) = ([4, 5].map(|enemy| story.bout.place(enemy)), [0; 2]);
            let story = story.play(|story| {
                let are_at_their_posts = posts == [4, 5].map(|enemy| story.bout.place(enemy));
                story.check(are_at_their_posts || !story.all("fired").is_empty(), "the others to be roused by gunfire");
                for (shooter, ticks) in in_line.iter_mut().enumerate() {
                    *ticks = if is_in_line_of_fire(story, shooter, 1 - shooter, 3..6) { *ticks + 1 } else { 0 };
                    story.check(*ticks < 10, "nobody to stay in a line of fire for a second");
                }
            });
            story.check(
                !story.all("buddy fired").is_empty() && story.selections(0, "approach-attack-enemy") > 0,
                "buddy to obey",
            );
            for (enemy, soldier) in
                ["sentry", "sleeper", "cook"].into_iter().flat_map(|it| [(it, "buddy"), (it, "second")])
            {
                story.tells(&["fired", &format!("{enemy} died"), &format!("{soldier} in formation")]);
            }
            story.check(
                [0, 1].iter().all(|&soldier| story.bout.place(soldier).distance(story.bout.place(2)) < 4.5),
                "both back",
            );
        });
    }
}

#[test]
fn one_who_is_in_a_teammates_line_of_fire_steps_out_of_it() {
    // The one behind is rooted to the spot, so it is for the one in front to move.
    let rooted = r#"(import: "specops", change: {"open-fire": (hold: "point(target: foe.id, action: 'fire')")})"#;
    let members = r#"(name: "behind", team: "squad", at: (2, 17)), (name: "front", team: "squad", at: (5, 17)),
        (name: "target", at: (14, 17), health: 5000)"#;
    over_seeds(10, &scene("compound", 40, &[rooted, "specops", ""], members, ""), |story| {
        let story = story.play(|_| {});
        story.tells(&["behind said: out of my way", "behind fired"]);
        story.check(
            (story.bout.place(1).y + 32.0).abs() > 1.2 && story.bout.health(1) == 100,
            "the one in front to step aside",
        );
    });
}

#[test]
fn he_plants_the_charge_calls_out_and_gets_clear_even_from_a_dead_end() {
    for navigator in NAVIGATORS {
        over_seeds(20, &shipped("squad-demolish", &[("HelperNodes", navigator)]), |story| {
            let (mut charge, mut was_in_the_alley) = (None, false);
            let story = story.play(|story| {
                let place = story.bout.place(0);
                was_in_the_alley |= charge.is_some() && place.distance(at(18, 3)) < 1.5;
                if story.is_now("planted") {
                    story.check(place.distance(at(14, 3)) < 1.2, "the charge at the spot");
                    charge = Some(place);
                }
                story.check(
                    !story.is_now("exploded") || place.distance(charge.unwrap()) > 9.0,
                    "him outside the radius",
                );
            });
            story.tells(&["buddy planted", "buddy said: fire in the hole", "exploded", "buddy in formation"]);
            story.check(
                story.bout.health(0) == 100 && story.all("fire in the hole").len() == 1,
                "him unhurt, and one call",
            );
            story.check(
                was_in_the_alley == (navigator == "HelperNodes"),
                "helper nodes, and only they, to lead into the alley",
            );
        });
    }
}

const SQUAD: &str = r#"(name: "one", team: "squad", leader: "chief", at: (2, 16)), (name: "two", team: "squad", leader: "chief", at: (2, 18)),
    (name: "chief", team: "squad", at: (1, 17))"#;

fn posture(story: &Story, player: usize) -> Posture {
    story.bout.arena().player(player).details.posture.unwrap()
}

#[test]
fn the_host_orders_one_soldier_or_the_squad() {
    let cues = r#"(tick: 5, to: "one", order: "defend", at: (12, 17)), (tick: 60, to: "squad", order: "hit-the-dirt"),
        (tick: 65, to: "two", order: "formation"), (tick: 70, to: "one", order: "formation")"#;
    over_seeds(4, &scene("compound", 120, &["specops", "specops", ""], SQUAD, cues), |story| {
        let story = story.play(|story| match story.tick() {
            59 => story.check(
                story.bout.place(0).distance(at(11, 16)) < 1.2 && story.bout.place(1) == at(1, 17),
                "one to defend",
            ),
            64 => story.check([0, 1].map(|soldier| posture(story, soldier)) == [Posture::Prone; 2], "both down"),
            69 => {
                story.check([0, 1].map(|soldier| posture(story, soldier)) == [Posture::Prone, Posture::Stand], "two up")
            }
            _ => {}
        });
        story.check(
            story.tells(&["one in formation"]) > 70 && story.bout.does(0, "go-to-idle"),
            "the order to be dismissed",
        );
    });
}

#[test]
fn a_host_of_ones_own_fills_the_commander_slot() {
    over_seeds(1, &scene("compound", 3, &["specops", "specops", ""], SQUAD, ""), |story| {
        story.bout.0.game().body(1).order(&Order::new("hit-the-dirt"));
        let story = story.play(|_| {});
        assert_eq!([0, 1].map(|soldier| posture(&story, soldier)), [Posture::Stand, Posture::Prone]);
    });
}

#[test]
fn a_commander_orders_one_soldier_by_name_and_his_squad_down_when_he_is_hit() {
    over_seeds(
        1,
        &scene("compound", 9, &["specops", "specops", "order(name: 'hit-the-dirt', to: 'two')"], SQUAD, ""),
        |story| {
            let story = story.play(|_| {});
            assert_eq!([0, 1].map(|soldier| posture(&story, soldier)), [Posture::Stand, Posture::Prone]);
        },
    );
    let members =
        format!(r#"{}, (name: "foe", at: (9, 17), facing: 180)"#, SQUAD.replace("(1, 17)", "(1, 17), facing: 180"));
    over_seeds(
        4,
        &scene("compound", 45, &["specops", "specops", "specops-commander", "fireonce() if clock < 0.2"], &members, ""),
        |story| {
            let mut were_down = false;
            let story =
                story.play(|story| were_down |= [0, 1].map(|soldier| posture(story, soldier)) == [Posture::Prone; 2]);
            story.check(were_down && posture(&story, 0) == Posture::Stand, "the squad down, and up again");
        },
    );
}

#[test]
fn a_personality_sets_the_range_the_posture_and_when_to_retreat() {
    let outcome = |knowledge: &str, health: u32| {
        let members =
            format!(r#"(name: "own", at: (2, 17), health: {health}), (name: "target", at: (12, 17), health: 5000)"#);
        let outcome = std::sync::Mutex::new(None);
        over_seeds(1, &scene("compound", 20, &[knowledge, ""], &members, ""), |story| {
            let mut has_fired = false;
            let story = story.play(|story| has_fired |= story.bout.0.game().controls()[0].keys.contains(Keys::FIRE));
            let moved: Vec3 = story.bout.place(0) - at(1, 16);
            *outcome.lock().unwrap() = Some((has_fired, posture(&story, 0), moved.length() > 1.0));
        });
        outcome.into_inner().unwrap().unwrap()
    };
    assert_eq!(outcome("specops", 100), (true, Posture::Stand, false));
    assert_eq!(outcome("specops-sniper", 100), (true, Posture::Prone, false));
    assert_eq!(outcome(r#"(import: "specops", personality: (firing_range: 15))"#, 100), (false, Posture::Stand, false));
    assert_eq!(outcome("specops", 20), (true, Posture::Stand, true));
}
