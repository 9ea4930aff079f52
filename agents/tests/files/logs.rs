//! A log's file has one recorder, and an older log lasts until a new one starts.

use std::{
    fs,
    io::{ErrorKind, Write},
    process::Stdio,
};

use tercel::{Events, LogWriter, Overwrite, Roster, Vocabulary, create_log, log::Recording};

use crate::{
    assert_done, assert_refused,
    common::{COUNTER, command, folder, parsed},
    listing, text,
};

#[test]
fn a_second_recorder_is_refused_until_the_first_has_finished() {
    let folder = folder("a.soar", COUNTER);
    let (path, mut roster) = (folder.path().join("a.log"), Roster::<()>::new(Vocabulary::new("none"), 1));
    roster.record(create_log(&path).unwrap(), "first", Recording::default()).unwrap();
    roster.end_tick(&Events::default());
    fs::hard_link(&path, folder.path().join("twin.log")).unwrap();
    assert_eq!(LogWriter::open(&path, Overwrite::Anything).unwrap_err().kind(), ErrorKind::ResourceBusy);
    for arguments in [
        "play tanks --record a.log",
        "play tanks --record twin.log --force",
        "run a.soar --record ./a.log",
        "serve a.soar --stdio --record a.log",
    ] {
        assert_refused(&folder, arguments, "another recorder is writing to it");
    }
    assert_refused(&folder, "view tanks -o a.log --force", "a log is being recorded to it");
    roster.end_tick(&Events::default());
    roster.finish_recording().unwrap();
    let report = parsed(&folder, "replay a.log --json");
    assert_eq!((&report["ticks"], &report["cut_off"]), (&2.into(), &false.into()));
    assert_done(&folder, "run a.soar --decisions 1 --record a.log");
}

#[test]
fn nothing_is_replaced_or_left_behind_before_the_first_write() {
    let folder = folder("notes.txt", "a long line of mine");
    let open = |name| LogWriter::open(folder.path().join(name), Overwrite::Anything).unwrap();
    drop([open("notes.txt"), open("new.log")]);
    assert_eq!(
        (listing(&folder), text(&folder, "notes.txt")),
        (vec!["notes.txt".into()], "a long line of mine".into())
    );
    open("notes.txt").write_all(b"short").unwrap();
    assert_eq!(text(&folder, "notes.txt"), "short");
}

#[test]
fn a_run_that_does_not_start_leaves_the_older_log() {
    let folder = folder("mine.soar", COUNTER);
    assert_done(&folder, "play tanks --ticks 5 --record a.log");
    let old = fs::read(folder.path().join("a.log")).unwrap();
    assert_refused(&folder, "play tanks --record a.log --save mine.soar", "left alone");
    assert_refused(&folder, "play skirmish --record a.log --brain mine.soar", "mine.soar");
    assert_refused(&folder, "run missing.soar --record a.log", "missing.soar");
    assert!(
        command(&folder, "serve mine.soar --stdio --record a.log").stdin(Stdio::null()).status().unwrap().success()
    );
    assert_eq!(fs::read(folder.path().join("a.log")).unwrap(), old);
}
