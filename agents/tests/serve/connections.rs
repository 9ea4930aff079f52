//! Clients on TCP that misbehave beside one that does not.

use std::{io::Write, process::Command, thread};

use serde_json::{Value, json};

use crate::{
    client::{Listening, WALKER, assert_error, hello, lines},
    common::{folder, parsed, tercel},
};

#[test]
fn a_bare_port_is_on_loopback_and_a_taken_one_is_an_error() {
    let folder = folder("a.ron", WALKER);
    let server = Listening::start(&folder, "a.ron");
    assert!(server.address.starts_with("127.0.0.1:"), "{}", server.address);
    let (status, _, error) = tercel(&folder, &format!("serve a.ron --listen {}", server.address));
    assert!(status == 1 && error.contains(&format!("cannot listen on {}", server.address)), "{error}");
}

#[test]
fn clients_that_stall_are_dropped_while_another_plays() {
    let folder = folder("a.ron", WALKER);
    let server = Listening::start(&folder, "a.ron --timeout 2");
    let mut healthy = server.connect().seated();
    let (mut mute, mut silent) = (server.connect(), server.connect().seated());
    let (mut dribbler, mut deaf) = (server.connect().seated(), server.connect().seated());
    // Its error quotes it, so a few hundred of these fill every buffer.
    let loud = lines(&[json!({"type": "x".repeat(12_000)})]);
    thread::scope(|scope| {
        let stallers = [
            scope.spawn(|| assert_error(&mute.reply(), "timeout", "no `hello` was accepted within 2 s")),
            scope.spawn(|| assert_error(&silent.reply(), "timeout", "no whole line came within 2 s")),
            scope.spawn(|| while deaf.output.write_all(&loud).is_ok() {}),
        ];
        while !stallers.iter().all(|staller| staller.is_finished()) {
            healthy.assert_plays();
            _ = dribbler.output.write_all(b" ");
            thread::sleep(std::time::Duration::from_millis(20));
        }
    });
    healthy.assert_plays();
    assert_eq!(silent.reply(), Value::Null);
    assert_error(&dribbler.reply(), "timeout", "no whole line");
    let mut server = server;
    assert!(server.end_of(5).contains("the reply was not read within 2 s"));
}

#[test]
fn clients_that_vanish_or_babble_harm_no_other_and_leave_whole_logs() {
    let folder = folder("a.ron", WALKER);
    std::fs::write(folder.path().join("game-2.log"), "an older log").unwrap();
    let mut server = Listening::start(&folder, "a.ron --record game.log --max-line 1000");
    let mut healthy = server.connect().seated();
    // The first closes in the middle of a line. The second resets, since it leaves a reply unread.
    for (client, last_words) in [(2, &br#"{"type": "tick", "sens"#[..]), (3, b"{\"type\": \"ping\"}\n")] {
        let mut vanishing = server.connect().seated();
        vanishing.assert_plays();
        vanishing.output.write_all(&[&[b'['; 300_000][..], b"\n"].concat()).unwrap();
        assert_error(&vanishing.reply(), "limit", "1000 bytes");
        vanishing.assert_plays();
        vanishing.output.write_all(last_words).unwrap();
        if client == 3 {
            vanishing.output.peek(&mut [0]).unwrap();
        }
        healthy.assert_plays();
        drop(vanishing);
        assert!(server.end_of(client).contains("after tick 2"));
        healthy.assert_plays();
    }
    healthy.ask(json!({"type": "bye"}));
    for (number, ticks) in [(1, 4), (3, 2), (4, 2)] {
        let report = parsed(&folder, &format!("replay game-{number}.log --json"));
        assert_eq!(json!([report["identical"], report["ticks"], report["cut_off"]]), json!([true, ticks, false]));
    }
    assert_eq!(std::fs::read(folder.path().join("game-2.log")).unwrap(), b"an older log");
}

#[test]
fn one_client_too_many_is_told_so_and_gets_in_when_another_leaves() {
    let folder = folder("a.ron", WALKER);
    let mut server = Listening::start(&folder, "a.ron --max-connections 2");
    let (mut first, second) = (server.connect().seated(), server.connect().seated());
    let refusal = server.connect().ask(hello());
    assert_error(&refusal, "limit", "limit of 2 connections");
    assert_eq!(refusal["fatal"], true);
    drop(second);
    assert_eq!(server.end_of(2), "client 2 left after tick 0");
    server.connect().seated().assert_plays();
    first.assert_plays();
}

#[test]
#[cfg(unix)]
fn an_interrupt_tells_the_clients_and_finishes_their_logs() {
    let folder = folder("a.ron", WALKER);
    let mut server = Listening::start(&folder, "a.ron --record game.log");
    let mut client = server.connect().seated();
    client.assert_plays();
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", server.child.id())]).status().unwrap().success());
    assert_error(&client.reply(), "server", "the server is stopping");
    assert_eq!(server.child.wait().unwrap().code(), Some(0));
    let report = parsed(&folder, "replay game-1.log --json");
    assert_eq!((&report["ticks"], &report["cut_off"]), (&json!(1), &json!(false)));
}

#[test]
#[ignore = "needs Python 3.11"]
fn the_example_client_plays_on_pipes_and_on_tcp() {
    let folder = folder("none", "");
    let server = Listening::start(&folder, "guard");
    let play = |arguments: &[&str]| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../interfaces/socket/examples/courtyard.py");
        let output = Command::new("python3").arg(script).args(arguments).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let story = play(&[env!("CARGO_BIN_EXE_tercel"), "serve", "guard", "--stdio", "--record", "a.log"]);
    assert!(["stand-guard", "engage/close-in", "engage/strike"].iter().all(|it| story.contains(it)), "{story}");
    assert_eq!(play(&[&server.address]), story);
    assert_eq!(parsed(&folder, "replay a.log --json")["identical"], true);
}
