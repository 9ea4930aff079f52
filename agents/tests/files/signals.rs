//! However a run is ended, its files are finished.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{self, Child, Command, Stdio},
    sync::Once,
    thread,
    time::Duration,
};

use serde_json::{Value, json};
use tempfile::TempDir;
use tercel::{BrainFile, replace_file};

use crate::{
    assert_done,
    common::{COUNTER, command, folder, parsed},
    text,
};

const SIGNALS: [&str; 3] = ["INT", "TERM", "HUP"];
const SOLDIER: &str = r#"(responses: {"fight": ()}, directives: [("unconditional", "fight", 5, 0)],
    brain: (weights: {"fight": (2, 6)}))"#;
const ENDLESS_RUN: &str = "run a.soar --record a.log --save wise.soar";
const ENDLESS_MATCH: &str = "play skirmish --ticks 9999999 --watch --record a.log --save wise.ron --brain b.ron";

fn send(signal: &str, child: &Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
}

/// A child inherits a signal that is ignored, as under `nohup`, but not one that is caught. So the tests catch them first.
fn spawn(folder: &TempDir, arguments: &str) -> Child {
    static CATCH: Once = Once::new();
    CATCH.call_once(|| ctrlc::set_handler(|| process::exit(130)).unwrap());
    command(folder, arguments).stdin(Stdio::piped()).spawn().unwrap()
}

/// Starts the command, and waits until it has printed something.
fn started(folder: &TempDir, arguments: &str) -> Child {
    let mut child = spawn(folder, arguments);
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child
}

#[track_caller]
fn assert_whole(folder: &TempDir, log: &str) {
    assert_eq!(parsed(folder, &format!("replay {log} --json"))["cut_off"], false);
}

/// Plays a tick, and then three with a victory each.
fn win(input: &mut impl Write, output: impl Read) {
    let tick = json!({"type": "tick", "sensors": {"a": {}}, "feedback": [{"agent": "a", "result": "victory"}]});
    let hello = json!({"type": "hello", "version": 1, "vocabulary": {"name": "ring", "sensors": {"clock": "Float"}, "commands": {}}});
    let mut replies = BufReader::new(output).lines();
    for request in [
        &hello,
        &json!({"type": "add", "agents": ["a"]}),
        &json!({"type": "tick", "sensors": {"a": {}}}),
        &tick,
        &tick,
        &tick,
    ] {
        writeln!(input, "{request}").unwrap();
        let reply: Value = serde_json::from_str(&replies.next().unwrap().unwrap()).unwrap();
        assert_ne!(reply["type"], "error", "{reply}");
    }
}

fn victories(folder: &TempDir) -> u64 {
    BrainFile::open(folder.path().join("b.ron")).unwrap().brains().personalities["a"].victories
}

#[test]
fn play_and_run_finish_their_files_whether_their_output_is_read_stalled_or_closed() {
    for arguments in [ENDLESS_RUN, ENDLESS_MATCH] {
        for ending in ["INT", "TERM", "HUP", "stalled", "closed"] {
            let folder = folder("a.soar", COUNTER);
            let mut child = started(&folder, arguments);
            let status = match ending {
                "closed" => {
                    drop(child.stdout.take());
                    child.wait()
                }
                "stalled" => {
                    std::thread::sleep(std::time::Duration::from_millis(500));
                    send("TERM", &child);
                    child.wait()
                }
                signal => {
                    send(signal, &child);
                    child.wait_with_output().map(|output| output.status)
                }
            };
            assert_eq!(status.unwrap().code(), Some(0), "{arguments}: {ending}");
            assert_whole(&folder, "a.log");
            assert_done(&folder, if arguments == ENDLESS_RUN { "check wise.soar" } else { "check wise.ron" });
            assert_eq!(folder.path().join("b.ron").exists(), arguments == ENDLESS_MATCH);
        }
    }
}

#[test]
fn a_server_that_waits_for_a_line_finishes_its_files() {
    for signal in SIGNALS {
        let folder = folder("a.ron", SOLDIER);
        let mut child = spawn(&folder, "serve a.ron --stdio --brain b.ron --record a.log");
        let mut input = child.stdin.take().unwrap();
        win(&mut input, child.stdout.as_mut().unwrap());
        write!(input, "{{\"type\": ").unwrap();
        send(signal, &child);
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success() && String::from_utf8(output.stdout).unwrap().contains("the server is stopping")
        );
        assert_eq!(victories(&folder), 3);
        assert_whole(&folder, "a.log");
    }
}

#[test]
fn a_listening_server_keeps_what_each_of_its_clients_taught() {
    for signal in SIGNALS {
        let folder = folder("a.ron", SOLDIER);
        let mut child = spawn(&folder, "serve a.ron --listen 0 --brain b.ron --record a.log");
        let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let clients = [(); 2].map(|()| TcpStream::connect(first.strip_prefix("listening on ").unwrap()).unwrap());
        clients.iter().for_each(|mut client| win(&mut { client }, &mut client));
        send(signal, &child);
        assert!(child.wait().unwrap().success());
        assert_eq!(victories(&folder), 6);
        ["a-1.log", "a-2.log"].into_iter().for_each(|log| assert_whole(&folder, log));
    }
}

#[test]
fn a_second_signal_ends_a_command_that_cannot_finish() {
    let folder = folder("a.ron", SOLDIER);
    let lock = File::create(folder.path().join(".tercel-lock-b.ron")).unwrap();
    lock.lock().unwrap();
    let mut child = spawn(&folder, "serve a.ron --stdio --brain b.ron");
    let mut input = child.stdin.take().unwrap();
    win(&mut input, child.stdout.as_mut().unwrap());
    ["TERM", "INT"].into_iter().for_each(|signal| send(signal, &child));
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_hangup_that_was_ignored_still_is() {
    let folder = folder("a.ron", SOLDIER);
    let script = "trap '' HUP; exec \"$0\" serve a.ron --stdio --brain b.ron";
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_tercel")]).current_dir(&folder);
    let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    win(&mut input, &mut output);
    send("HUP", &child);
    let mut replies = BufReader::new(output).lines();
    for _ in 0..100 {
        writeln!(input, "{}", json!({"type": "ping"})).unwrap();
        assert!(replies.next().unwrap().unwrap().contains("pong"));
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_file_that_is_written_during_the_run_is_kept_and_so_is_the_save() {
    let folder = folder("a.soar", COUNTER);
    let child = started(&folder, ENDLESS_RUN);
    fs::write(folder.path().join("wise.soar"), "# mine\n").unwrap();
    send("INT", &child);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8(output.stderr).unwrap().contains("wise.1.soar"));
    assert!(String::from_utf8(output.stdout).unwrap().contains("Cancelled after"));
    assert_eq!(text(&folder, "wise.soar"), "# mine\n");
    assert_done(&folder, "check wise.1.soar");
}

#[test]
fn a_brain_file_that_is_half_edited_costs_neither_the_match_nor_its_lessons() {
    const HALF_EDITED: &str = "(version: 1, personalities: {";
    let folder = folder("b.ron", "");
    let arguments = "play skirmish --ticks 9999999 --brain b.ron --save-every 50 --json";
    let mut child = spawn(&folder, arguments);
    let (mut errors, path) = (BufReader::new(child.stderr.take().unwrap()).lines(), folder.path().join("b.ron"));
    let watcher = thread::spawn(move || (errors.any(|line| line.unwrap().contains("a later save")), errors));
    while !text(&folder, "b.ron").contains("victories") {
        assert!(child.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(5));
    }
    // A save that had read the file before an edit would write over it.
    while !watcher.is_finished() {
        replace_file(&path, HALF_EDITED.as_bytes()).unwrap();
        thread::sleep(Duration::from_millis(20));
    }
    let (was_told, errors) = watcher.join().unwrap();
    send("INT", &child);
    let output = child.wait_with_output().unwrap();
    assert!(was_told && errors.last().unwrap().unwrap().ends_with("b.1.ron"));
    assert!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["agents"].is_array());
    assert_eq!((output.status.code(), text(&folder, "b.ron")), (Some(1), HALF_EDITED.into()));
    assert!(!BrainFile::open(folder.path().join("b.1.ron")).unwrap().brains().personalities.is_empty());
}

#[test]
fn a_client_s_lessons_are_kept_beside_a_brain_file_that_is_half_edited() {
    let folder = folder("a.ron", SOLDIER);
    let mut child = spawn(&folder, "serve a.ron --stdio --brain b.ron");
    let mut input = child.stdin.take().unwrap();
    win(&mut input, child.stdout.as_mut().unwrap());
    fs::write(folder.path().join("b.ron"), "(version: 1,").unwrap();
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(1));
    fs::rename(folder.path().join("b.1.ron"), folder.path().join("b.ron")).unwrap();
    assert_eq!(victories(&folder), 3);
}
