//! Users' files: that nothing in them is lost, whoever shares them and however a run ends.
#![cfg(feature = "command")]

mod brains;
#[path = "../common/mod.rs"]
mod common;
mod logs;
mod outputs;
mod positions;
#[cfg(unix)]
mod signals;

use std::fs;

use tempfile::TempDir;

fn text(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

/// The names of all that is in a folder, hidden or not.
fn listing(folder: &TempDir) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[track_caller]
fn assert_refused(folder: &TempDir, arguments: &str, words: &str) {
    let (status, _, errors) = common::tercel(folder, arguments);
    assert!(status == 1 && errors.contains(words), "{arguments}: {status}: {errors}");
}

#[track_caller]
fn assert_done(folder: &TempDir, arguments: &str) {
    let (status, _, errors) = common::tercel(folder, arguments);
    assert_eq!(status, 0, "{arguments}: {errors}");
}
