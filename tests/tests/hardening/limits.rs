//! Inputs that are short to write and would be vast to carry out.

use std::io::Cursor;

use tercel::{
    Agent, Loader,
    log::{About, Log, Recorder, Recording, Replay},
};
use tercel_socket::Server;
use tercel_tests::knowledge;

use tercel_tests::fuzzing::{
    forgery::{Frame, TICKS, seal_log, unseal_log},
    samples::{self, FULL_SCENARIO},
    targets::{self, Guards, Outcome},
};

const TOP: &str = "state <s> ^superstate nil";

fn assert_says(outcome: Outcome, words: &str) {
    let message = outcome.expect_err(words).to_string();
    assert!(message.contains(words) && message.len() < 2000, "{message:.2000}");
}

fn numbered(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[test]
fn what_a_soar_shorthand_stands_for_is_counted() {
    let (long, values) = ("x".repeat(50_000), "1 ".repeat(900));
    for rule in [
        format!("({TOP}) --> (<s> ^(concat {long}) {values})"),
        format!("({TOP}) --> (<s> ^operator (concat {long}) {})", "+ ".repeat(900)),
        format!("({TOP} ^a <{long}>) --> (<{long}> {})", "^a 1 ".repeat(900)),
        format!("({TOP} ^{long} {values}) --> (halt)"),
        format!("({TOP}) ({{<s> <> {long}}} {}) --> (halt)", "-^a ".repeat(900)),
    ] {
        assert_says(
            targets::soar(format!("sp {{a {rule}}}").as_bytes()),
            "shorthands written out, the rule passes 4 MiB",
        );
    }
    assert_says(targets::soar(format!("sp {{{long} ({TOP}) --> (halt)}}").as_bytes()), "name has at most 10000 bytes");
}

#[test]
fn commands_that_multiply_work_count_towards_the_size_of_a_load() {
    let long = "x".repeat(100_000);
    for text in [
        format!("alias a echo {long}{}", "\na".repeat(1000)),
        format!("pushd {long}{}", "\npushd a".repeat(1000)),
        format!("sp {{a ({TOP}) --> (<s> ^{long} {})}}\nexcise a\n", "1 ".repeat(40)).repeat(20),
        format!(
            "gp {{a ({TOP} ^n [{}]) --> (halt)}}{}",
            numbered(300, " ", |n| n.to_string()),
            "\nexcise -c".repeat(4000)
        ),
    ] {
        assert_says(targets::soar(text.as_bytes()), "passes the limit of 64 MiB");
    }
}

#[test]
fn every_ron_file_has_a_limit_on_its_lists_and_its_nesting() {
    let list = |count| numbered(count, ",", |n| format!("\"t{n}\""));
    let readers =
        [targets::operators, targets::cases, targets::scenario, targets::level, targets::circuit, targets::brain];
    for read in readers {
        assert_says(
            read(format!("(\u{a0}a: [{}])", list(10_002)).as_bytes()),
            "input.ron:1:6: a list or a map holds at most 10000",
        );
    }
    let choices = format!(r#"(sensors: {{"a": Choice([{},])}}, priority: {{"a": ()}})"#, list(10_000));
    Loader::new().text("a.ron", &choices).unwrap();
    let deep = format!("{}(){}", r#"(priority: {"a": "#.repeat(400), "})".repeat(400));
    let nested = std::thread::Builder::new().stack_size(8 << 20);
    nested
        .spawn(move || assert_says(targets::operators(deep.as_bytes()), "nested too deeply"))
        .unwrap()
        .join()
        .unwrap();
    let named = format!(r#"(priority: {{"{}": ()}})"#, "a".repeat(20_000));
    assert_says(targets::operators(named.as_bytes()), "a string has at most 16 KiB");
    let laden = FULL_SCENARIO.replace("\"mm\"", &format!("\"{}\"", "m".repeat(257)));
    assert_says(targets::scenario(laden.as_bytes()), "`b` carries at most 256 items");
}

#[test]
fn a_very_long_word_gets_no_hint() {
    let hint = |length| tercel_text::closest(&"a".repeat(length), ["a".repeat(length + 1).as_str()]);
    assert!(hint(50).contains("did you mean") && hint(5000).is_empty());
}

fn number(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

/// A log of one agent that only ever waits, whose second tick has these calls.
fn log_with(calls: &[u8]) -> Vec<u8> {
    let (mut agent, mut bytes) = (Agent::new(&knowledge("soar wait-snc on"), 1), Vec::new());
    let mut recorder = Recorder::new(&mut bytes, &About::default(), Recording::default()).unwrap();
    recorder.enrol(&mut agent, "a", "").unwrap();
    recorder.end_tick([&mut agent]).unwrap();
    recorder.finish().unwrap();
    let mut frames = unseal_log(&bytes);
    let content = [&[1, 0, 0], &*number(calls.len() as u64), calls, &[0]].concat();
    *frames.last_mut().unwrap() = Frame { kind: TICKS, index: 2, content };
    seal_log(&frames)
}

#[test]
fn a_log_cannot_ask_for_endless_thought_or_vast_readings() {
    assert_says(
        targets::log(&log_with(&[&[1], &*number(u64::MAX), &[0, 0]].concat())),
        "but in the log it decided no more",
    );

    // A new object named `a`, under the input link or under the last.
    let objects =
        |count: usize, back| [&[0, 15, 0, 0, 5, b'a', 0], &*[15, back, 0, 5, b'a', 0].repeat(count - 1), &[0]].concat();
    targets::log(&log_with(&objects(256, 1))).unwrap();
    assert_says(targets::log(&log_with(&objects(257, 1))), "a reading is nested too deeply");
    let copies = [objects(2000, 0), [&[0], &*number(4 * 2000), &[0]].concat().repeat(100_000)].concat();
    let mut log = Log::new(Cursor::new(log_with(&copies))).unwrap();
    log.next_tick().unwrap();
    assert_says(log.next_tick().map(drop).map_err(Into::into), "an agent senses too much in one tick");
}

#[test]
fn a_clients_log_stops_at_its_limit_and_the_game_goes_on() {
    let sample = String::from_utf8(samples::conversations().remove(0)).unwrap();
    let opening: String = sample.split_inclusive('\n').take(2).collect();
    let ticks = numbered(400, "\n", |tick| format!(r#"{{"type": "tick", "sensors": {{"red": {{"clock": {tick}}}}}}}"#));
    let serve = |limit| {
        let mut server = Server::new(Guards::default());
        (server.threads, server.limits.log_bytes) = (1, limit);
        let outcome = server.converse(format!("{opening}{ticks}").as_bytes(), Vec::new());
        (outcome, server.provider.0.lock().unwrap().clone())
    };
    let limit = serve(u64::MAX).1.len() as u64 - 2000;
    let (outcome, log) = serve(limit);
    assert_eq!(
        (outcome.ticks, outcome.log_failure),
        (400, Some(format!("the log has reached its limit of {limit} bytes")))
    );
    assert!(log.len() as u64 <= limit);
    let mut replay = Replay::new(Log::new(Cursor::new(log)).unwrap());
    let kept = std::iter::from_fn(|| replay.next_tick().unwrap()).count();
    assert!((100..400).contains(&kept) && replay.log().is_cut_off(), "{kept}");
}
