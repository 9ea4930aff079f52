//! Lines that are refused, and the limits on them.

use std::io::{self, Read};

use serde_json::{Value, json};
use tercel::Random;

use crate::{
    client::{WALKER, add, assert_error, converse, hello, lines, piped, replies, server, tick},
    common::folder,
};

fn game() -> Vec<Value> {
    let drawn = json!({"type": "tick", "sensors": {"red": {"x": 9, "clock": 1.5}}, "scores": {"red": 2},
        "answers": [{"agent": "red", "id": "W1", "status": "error"}], "events": [{"agent": "red", "event": "fell"}],
        "map": [{"box": [[0, 0], [9, 1], 255]}], "scene": [{"body": ["red", [1, 0], [1, 0], 0.5, 255]}]});
    let [remove, bye] = [json!({"type": "remove", "agents": ["blue"]}), json!({"type": "bye"})];
    vec![hello(), add(&["red", "blue"]), tick(json!({"red": {"x": 9, "clock": 0}})), drawn, remove, bye]
}

#[test]
fn a_refused_line_is_explained_and_changes_nothing() {
    let deep = format!(r#"{{"type": "tick", "sensors": {{"red": {}{}}}}}"#, "[".repeat(900), "]".repeat(900));
    let long = format!("{{\"type\": \"ping\"}}{}", " ".repeat(100_000));
    let cases: [(&[u8], &str, &str); _] = [
        (b"hello", "malformed", "one JSON object"),
        (br#"["ping"]"#, "malformed", "one JSON object"),
        (br#"{"type": "ping""#, "malformed", "ends before its JSON does, at byte 15"),
        (br#"{"type": "ping"} {}"#, "malformed", "trailing characters, at byte 18"),
        (b"{\"type\": \"p\xffng\"}", "malformed", "not UTF-8, at byte 12"),
        (b"{}", "malformed", "missing field `type`"),
        (br#"{"type": "tock"}"#, "malformed", "`tock`, expected one of `hello`"),
        (br#"{"type": "bye", "record": "a.log"}"#, "malformed", "unknown field `record`"),
        (br#"{"type": "tick", "sensors": {"red": {"x": NaN}}}"#, "malformed", "at byte 43"),
        (br#"{"type": "hello", "version": 2, "new": 1}"#, "version", "is 2, but this server speaks version 1"),
        (br#"{"type": "hello", "version": 1, "game": "x"}"#, "order", "already"),
        (br#"{"type": "add", "agents": ["green", "red"]}"#, "agent", "already an agent named `red`"),
        (br#"{"type": "add", "agents": ["green", "green"]}"#, "agent", "twice"),
        (br#"{"type": "add", "agents": ["green", "\n"]}"#, "agent", "`agents[1]` is not fit"),
        (br#"{"type": "add", "agents": ["green"], "seeds": {"red": 1}}"#, "agent", "`seeds` names `red`"),
        (br#"{"type": "add", "agents": ["a", "b", "c"]}"#, "limit", "5 agents, but the limit is 4"),
        (br#"{"type": "remove", "agents": ["red", "green"]}"#, "agent", "`green`"),
        (br#"{"type": "tick", "sensors": {"red": {"x": 0}, "blue": 1}}"#, "sensor", "`blue` senses, it is 1"),
        (br#"{"type": "tick", "sensors": {"red": {"x": 0}}, "scores": {"green": 1}}"#, "agent", "`scores`"),
        (br#"{"type": "tick", "sensors": {"red": {}}, "scene": [{"sight": ["green", []]}]}"#, "agent", "`[0]` is of"),
        (deep.as_bytes(), "limit", "deeper than the limit of 127, at byte 162"),
        (long.as_bytes(), "limit", "longer than the limit of 2000 bytes"),
    ];
    let mut server = server("walker.ron", WALKER);
    (server.limits.line_bytes, server.limits.agents) = (2000, 4);
    let game = game();
    let expected = converse(&server, &lines(&game));
    assert_eq!(expected[5]["ticks"], 2);
    for (line, code, words) in cases {
        let mut replies = converse(&server, &[&lines(&game[..3]), line, b"\n", &lines(&game[3..])].concat());
        let error = replies.remove(3);
        assert_error(&error, code, words);
        assert_eq!((&error["line"], &error["fatal"], &replies), (&json!(4), &json!(false), &expected));
    }
}

#[test]
fn a_line_may_reach_its_limits_however_it_ends() {
    let mut server = server("walker.ron", WALKER);
    server.limits.line_bytes = 15;
    let ping = r#"{"type":"ping"}"#;
    let input = format!("\u{feff}{ping}\r\n\r\n  \n{ping} \n{ping}      \n{ping}\n{ping}");
    let seen = converse(&server, input.as_bytes()).into_iter().map(|reply| reply["line"].as_u64());
    assert_eq!(seen.collect::<Vec<_>>(), [None, Some(4), Some(5), None, None]);

    server.limits.line_bytes = 1000;
    let quoted = lines(&[hello(), add(&[&format!("\\\"{}", "[".repeat(100))]), add(&[&"n".repeat(129)])]);
    let replies = converse(&server, &quoted);
    assert_eq!(replies[1]["type"], "added");
    assert_error(&replies[2], "agent", "1 to 128 bytes");
}

#[test]
fn an_endless_line_and_a_web_page_end_the_conversation() {
    let server = server("walker.ron", WALKER);
    let web = [&b"POST / HTTP/1.1\r\n\r\n"[..], &lines(&[hello()])].concat();
    for (input, words) in [(&mut io::repeat(b' ') as &mut (dyn Read + Send), "longer"), (&mut &web[..], "not HTTP")] {
        let mut output = Vec::new();
        assert!(server.converse(input, &mut output).failure.unwrap().contains(words));
        assert_eq!(Vec::from_iter(replies(&output).iter().map(|reply| &reply["fatal"])), [true]);
    }
}

#[test]
fn on_standard_streams_a_refusal_fails_the_command_at_its_end() {
    let input = [&lines(&[add(&["red"])])[..], &[b'x'; 501], b"\n", &lines(&game())].concat();
    let (status, replies, error) = piped(&folder("a.ron", WALKER), "serve a.ron --stdio --max-line 500", &input);
    assert_error(&replies[0], "order", "`hello`");
    assert_error(&replies[1], "limit", "500 bytes");
    assert_eq!((status, &replies[7]["ticks"]), (1, &json!(2)));
    assert!(error.starts_with("error: refused 2 lines, the first being line 1: "), "{error}");
}

/// Replaces one value, at any depth, with something else that the protocol knows.
fn mutate(value: &mut Value, random: &mut Random) {
    let mut parts: Vec<_> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(members) => members.iter_mut().collect(),
        _ => Vec::new(),
    };
    if !parts.is_empty() && random.below(10) > 0 {
        return mutate(parts.swap_remove(random.below(parts.len() as u64) as usize), random);
    }
    let others = json!([null, true, -1, 0, 1e308, u64::MAX, "", "é", "red", "Same", "Text", "reload", "S1", [], {}, [[]],
        {"Set": {"Set": "Same"}}, {"Either": []}, {"Choice": []}, {"Object": {"": "Same"}}, {"Set": "Integer"}]);
    *value = random.pick(others.as_array().unwrap()).unwrap().clone();
}

#[test]
fn every_line_gets_one_reply_and_none_panics() {
    let (mut random, mut server, mut accepted) = (Random::new(1), server("walker.ron", WALKER), 0);
    server.threads = 1;
    for _ in 0..1000 {
        let mut requests = game();
        mutate(&mut requests[random.below(5) as usize], &mut random);
        let mut input = lines(&requests);
        let (place, byte) = (random.below(5 * input.len() as u64) as usize, random.bits() as u8);
        input.get_mut(place).filter(|old| ![**old, byte].contains(&b'\n')).into_iter().for_each(|old| *old = byte);
        let replies = converse(&server, &input);
        let is_blank = |line: &&[u8]| line.trim_ascii().is_empty();
        let count = input.split(|&byte| byte == b'\n').filter(|line| !is_blank(line)).count();
        assert_eq!(replies.len(), count, "{}", String::from_utf8_lossy(&input));
        accepted += usize::from(replies.iter().all(|reply| reply["type"] != "error"));
    }
    assert!((10..500).contains(&accepted), "{accepted} is too few or too many to have tried both ways");
}
