//! What a served game records.

use std::fs;

use serde_json::{Value, json};

use crate::{
    client::{WALKER, add, assert_error, hello, lines, piped},
    common::{folder, parsed, tercel},
};

fn drawn(clock: i64, names: &[&str]) -> Value {
    let each = |value: &dyn Fn(&str) -> Value| names.iter().map(|&name| (name, value(name))).collect::<Value>();
    json!({
        "type": "tick",
        "sensors": each(&|_| json!({"x": clock, "clock": clock})),
        "scores": each(&|name| json!(name.len())),
        "map": [{"box": [[0, 0], [9, 1], 0]}],
        "scene": Vec::from_iter(names.iter().map(|name| json!({"body": [name, [0, 0], [1, 0], 0.5, name.len()]}))),
        "events": [{"agent": names[0], "event": "slipped"}],
        "answers": [{"agent": names[0], "id": "W1", "status": "error"}],
    })
}

#[test]
fn a_log_of_a_changing_cast_replays_explains_and_shows() {
    let remove = |name| json!({"type": "remove", "agents": [name]});
    let mut requests = vec![hello(), add(&["red", "blue", "brief"]), remove("brief"), drawn(1, &["red", "blue"])];
    requests.extend([remove("red"), add(&["green"]), drawn(2, &["green", "blue"]), json!({"type": "reload"})]);
    requests.extend([remove("blue"), add(&["blue", "red"]), drawn(7, &["red", "blue", "green"])]);
    requests.extend([drawn(8, &["red"]), add(&["last"]), remove("green")]);
    let folder = folder("walker.ron", WALKER);
    let (status, replies, error) =
        piped(&folder, "serve walker.ron --stdio --record a.log --seed 4", &lines(&requests));
    assert_eq!((status, &replies[0]["recording"], &replies[0]["seed"]), (0, &json!(true), &json!(4)), "{error}");
    fs::remove_file(folder.path().join("walker.ron")).unwrap();

    let report = parsed(&folder, "replay a.log --json");
    assert_eq!(json!([report["identical"], report["ticks"], report["cut_off"]]), json!([true, 4, false]), "{report}");
    let (_, why, _) = tercel(&folder, "why a.log --agent green --tick 2");
    assert!(why.contains("sensed x = 2") && why.contains("walk(steps: 1)"), "{why}");

    assert_eq!(tercel(&folder, "view a.log -o a.html").0, 0);
    let resource = |name: &str| crate::page::resource(&folder, name);
    let (world, events) = (resource("world 1 red"), resource("events").to_string());
    for (tick, names) in [(1, &["red", "blue"][..]), (2, &["green", "blue"]), (3, &["red", "blue", "green"])] {
        let bodies = &world[tick - 1].as_array().unwrap()[1..];
        assert_eq!(Vec::from_iter(bodies.iter().map(|body| &body[1])), names);
        assert!(events.contains(&json!([tick, names[0], "slipped"]).to_string()), "{events}");
        for name in names {
            let score = &resource(&format!("mind 1 {name}"))[tick - 1][2];
            assert_eq!(*score, name.len().to_string());
        }
    }
}

#[test]
fn a_log_replaces_no_other_file() {
    let folder = folder("walker.ron", WALKER);
    let (status, replies, _) = piped(&folder, "serve walker.ron --stdio --record walker.ron", &lines(&[hello()]));
    assert_error(&replies[0], "server", "is not a log");
    assert_eq!((status, &*fs::read_to_string(folder.path().join("walker.ron")).unwrap()), (1, WALKER));
}

#[test]
fn a_game_demonstrates_a_player_of_its_own_for_a_mimic() {
    let shown = |x: i64, stack: &str, steps: Value| {
        let turn = json!({"stack": [[stack]], "commands": [{"name": "walk", "parameters": {"steps": steps}}]});
        json!({"type": "tick", "sensors": {"red": {"x": x}}, "demonstrations": {"red": turn}})
    };
    let mut requests = vec![hello(), add(&["red"]), shown(0, "out", json!("far"))];
    requests.push(json!({"type": "tick", "sensors": {}, "demonstrations": {"red": {}}}));
    let turn = |x| if x < 7 { shown(x, "out", json!(x)) } else { shown(x, "home", json!(-3.0)) };
    requests.extend((0..80).map(|tick| turn(tick * 7 % 11)));
    let folder = folder("walker.ron", WALKER);
    let (_, replies, _) = piped(&folder, "serve walker.ron --stdio --record a.log", &lines(&requests));
    assert_error(&replies[2], "malformed", "`walk.steps` should be an integer");
    assert_error(&replies[3], "sensor", "`sensors` does not");
    assert_eq!(replies[4], json!({"type": "commands", "tick": 1, "agents": {}}));
    let report = parsed(&folder, "mimic a.log --agent red -o m.ron --json");
    assert_eq!((&report["mean_recall"], &report["commands"][0]["recall"]), (&json!(1.0), &json!(1.0)), "{report}");
}
