//! A client's feedback, and the file that keeps what it teaches.

use std::fs;

use serde_json::{Value, json};

use crate::{
    client::{Listening, add, assert_error, hello, lines, piped, tick},
    common::{folder, tercel},
};

const SOLDIER: &str = r#"(
    responses: {"stride": (hold: "walk(steps: 1)"), "creep": ()},
    directives: [("unconditional", "stride", 5, 0), ("unconditional", "creep", 4, 0)],
    brain: (weights: {"stride": (2, 6)}, rate: 0.25, curiosity: 0),
)"#;

fn judged(feedback: Value) -> Value {
    let mut request = tick(json!({"red": {"clock": 0}, "blue": {"clock": 0}}));
    request["feedback"] = feedback;
    request
}

#[test]
fn what_one_agent_is_punished_for_lasts_for_all_and_replays() {
    let (folder, start) = (folder("soldier.ron", SOLDIER), [hello(), add(&["red", "blue"]), judged(json!([]))]);
    let lessons = [
        judged(json!([{"agent": "red", "result": -9}, {"agent": "green", "result": 1}])),
        judged(json!([{"agent": "red", "result": "won"}])),
        judged(json!([{"agent": "red", "result": -0.5}])),
        judged(json!([{"agent": "red", "result": "defeat"}])),
    ];
    let input = lines(&[&start[..], &lessons].concat());
    let (_, replies, _) = piped(&folder, "serve soldier.ron --stdio --brain b.ron --record a.log", &input);
    assert_error(&replies[3], "agent", "`feedback` names `green`");
    assert_error(&replies[4], "malformed", r#""victory", "defeat" or a number"#);
    assert_eq!([2, 5, 6].map(|line| &replies[line]["agents"]["blue"]["stack"][0][0]), ["stride", "stride", "creep"]);
    assert_eq!(tercel(&folder, "replay a.log").0, 0);

    let saved = fs::read_to_string(folder.path().join("b.ron")).unwrap();
    assert!(saved.contains(r#""stride": 3.5"#) && saved.contains("defeats: 1"), "{saved}");
    let input = lines(&[&start[..], &lessons[2..]].concat());
    let (status, replies, _) = piped(&folder, "serve soldier.ron --stdio --brain b.ron --frozen", &input);
    assert_eq!((status, &replies[2]["agents"]["red"]["stack"][0][0]), (0, &json!("creep")));
    assert_eq!(fs::read_to_string(folder.path().join("b.ron")).unwrap(), saved);
}

#[test]
fn a_client_hears_when_its_brains_cannot_be_saved() {
    let folder = folder("soldier.ron", SOLDIER);
    let mut server = Listening::start(&folder, "soldier.ron --brain b.ron --save-every 1");
    let mut client = server.connect().seated();
    client.assert_plays();
    fs::write(folder.path().join("b.ron"), "(version: 9)").unwrap();
    for request in [tick(json!({})), json!({"type": "bye"})] {
        assert!(client.ask(request)["brain_error"].as_str().unwrap().contains("version 9"));
    }
    assert!(server.end_of(1).contains("its brains were not saved"));
    assert_error(&server.connect().ask(hello()), "server", "version 9");
}
