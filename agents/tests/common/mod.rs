//! Running the command in a folder of its own.

use std::{
    fs,
    process::{Command, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const COUNTER: &str = "sp {start :o-support (state <s> ^superstate nil) --> (<s> ^n 0)}
sp {propose (state <s> ^n <n>) --> (<s> ^operator.name count)}
sp {apply (state <s> ^operator.name count ^n <n>) --> (<s> ^n <n> - (+ <n> 1)) (write <n>)}";

/// A folder with one file in it.
pub(crate) fn folder(name: &str, text: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    folder
}

pub(crate) fn command(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tercel"));
    command.current_dir(folder).args(arguments.split(' ')).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The exit status, standard output and standard error.
pub(crate) fn tercel(folder: &TempDir, arguments: &str) -> (i32, String, String) {
    let output = command(folder, arguments).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

pub(crate) fn parsed(folder: &TempDir, arguments: &str) -> Value {
    serde_json::from_str(&tercel(folder, arguments).1).unwrap()
}
