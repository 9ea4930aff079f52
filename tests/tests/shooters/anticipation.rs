//! The body's view from an enemy's place, and what the shooter makes of it.

use tercel::body::Vec3;

use crate::bout::{Bout, Setup, at, hall, with};

/// Two rooms, with a door at the southern end of the wall between them. The eastern has a weapon.
fn rooms() -> Vec<String> {
    with(with(hall(12), "##", (0..9).map(|row| (5, row))), ".m", [(8, 10)])
}

/// Knowledge that reads all the answers, and holds these commands.
fn seer(commands: &[String]) -> String {
    let facts = r#"{"s": "count(s in enemy-supply where s.range > 0)", "a": "enemy-forecast.arrival + enemy-forecast.lead + enemy-forecast.y",
        "v": "enemy-forecast.view.x + enemy-forecast.view.y + enemy-forecast.view.arrival", "m": "enemy-forecast.meeting.lead",
        "r": "count(s in returning-supply where s.wait > 0)", "h": "count(s in sound where s.loudness > 0)"}"#;
    format!("(facts: {facts}, operators: {{\"think\": (hold: {commands:?})}})")
}

fn call(command: &str, place: Vec3, more: &str) -> String {
    format!("{command}(x: {}, y: {}, z: 0{more})", place.x, place.y)
}

fn number(bout: &Bout, path: &str) -> f32 {
    bout.sensed(0, path).parse().unwrap_or_else(|_| panic!("no {path}"))
}

#[test]
fn an_enemy_who_comes_for_it_comes_into_view_at_the_door() {
    let mind = seer(&[call("imagine", at(8, 2), ""), call("intercept", at(1, 4), ", after: 1")]);
    let mut bout = Setup::default().start(&rooms(), &[(&mind, at(1, 4), 0.0)]);
    let view = Vec3::new(number(bout.run(3), "enemy-forecast.view.x"), number(&bout, "enemy-forecast.view.y"), 0.0);
    assert!(view.distance(at(5, 9)) < 2.0, "{view}");
    // The route is some 32 m long, and the enemy has run 9 m of it.
    let [whole, to_door] = ["enemy-forecast.arrival", "enemy-forecast.view.arrival"].map(|path| number(&bout, path));
    assert!((2.0..2.9).contains(&whole) && (0.4..1.2).contains(&to_door), "{whole} {to_door}");
    assert!((-14.0..-11.0).contains(&number(&bout, "enemy-forecast.y")));
}

#[test]
fn it_knows_who_would_get_to_an_item_first_but_only_of_items_that_it_has_seen() {
    let mind = seer(&[call("imagine", at(10, 0), ""), "intercept(target: 1)".into()]);
    let mut near = Setup::default().start(&rooms(), &[(&mind, at(4, 10), 0.0)]);
    assert!((19.0..23.0).contains(&number(near.run(35), "enemy-supply.range")));
    assert!(
        (1.0..1.7).contains(&number(&near, "enemy-forecast.lead"))
            && number(&near, "enemy-forecast.meeting.lead") >= 0.0
    );

    let mut blind = Setup::default().start(&rooms(), &[(&mind, at(1, 1), 180.0)]);
    assert_eq!([blind.run(35).sensed(0, "enemy-supply.id"), blind.sensed(0, "enemy-forecast.arrival")], ["", ""]);
}

#[test]
fn it_times_an_item_that_it_hears_taken_behind_its_back() {
    let turn = seer(&["face(degrees: if(clock < 1, 0, 180))".into()]);
    let taker = format!("(operators: {{\"take\": (when: \"clock > 2\", hold: {:?})}})", call("go", at(8, 10), ""));
    let mut bout = Setup::default().start(&rooms(), &[(&turn, at(4, 10), 0.0), (&taker, at(8, 7), -90.0)]);
    let taken = bout.until(60, |bout| bout.stat(1, "items") == 1).unwrap();
    let told = bout.until(200, |bout| !bout.sensed(0, "returning-supply.wait").is_empty()).unwrap();
    assert!(taken > 20 && (told as f32 / 10.0 + number(&bout, "returning-supply.wait") - 20.0).abs() < 0.4, "{told}");
}

#[test]
fn the_shooter_denies_a_weapon_to_an_unarmed_enemy_unless_it_anticipates_nothing() {
    let hide = format!("(operators: {{\"hide\": (when: \"clock > 0.8\", hold: {:?})}})", call("go", at(7, 0), ""));
    // The enemy hides behind this wall, since one that came back into view would be fought instead.
    let level = with(rooms(), "##", (6..10).map(|column| (column, 3)));
    for (anticipation, denies) in [(6, true), (0, false)] {
        let mind = format!(
            r#"(import: "shooter", parameters: {{"anticipation": {anticipation}, "tolerance": 0, "greed": 0}}, change: {{"attack": (hold: [])}},
            remove: ["return-fire", "attack/circle-strafe", "circling", "tilt", "attack/charge", "charging"])"#
        );
        let mut bout = Setup::default().start(&level, &[(&mind, at(2, 10), 0.0), (&hide, at(10, 8), 90.0)]);
        bout.arena_mut().give(0, 'm');
        assert_eq!(bout.until(40, |bout| bout.does(0, "head-off/deny")).is_some(), denies);
        assert!(!denies || bout.until(30, |bout| bout.stat(0, "items") == 1).is_some());
    }
}
