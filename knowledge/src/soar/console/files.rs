//! The commands that write files. Only a host's own command may: knowledge writes no file.

use std::{
    fs::{File, OpenOptions},
    io::{self, LineWriter, Write},
    path::Path,
};

use tercel_text::Diagnostic;

use super::live::Live;
use crate::{
    context::LoadContext,
    database::Database,
    soar::{
        Interpreter,
        commands::Command,
        memories::{EPMEM, SMEM},
        options::{Arguments, is_option},
        soar_text,
    },
};

fn failure(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}

fn open(path: &Path, appends: bool) -> Result<File, String> {
    let file = OpenOptions::new().create(true).write(true).append(appends).truncate(!appends).open(path);
    file.map_err(|error| failure(path, &error))
}

pub(super) fn save(path: &Path, bytes: &[u8], appends: bool) -> Result<(), String> {
    open(path, appends)?.write_all(bytes).map_err(|error| failure(path, &error))
}

/// Carries out a command if it is one of these, and returns its text.
pub(super) fn write(
    command: &Command,
    live: &mut Live,
    interpreter: &mut Interpreter,
    context: &mut LoadContext,
) -> Result<Option<String>, String> {
    let is_log = (command.name, command.subcommand) == ("output", "log");
    if interpreter.is_in_file() {
        if is_log || command.redirection.is_some() {
            let message = "a sourced file cannot write a file, so its `output log` or `command-to-file` writes nothing";
            context.note(Diagnostic::warning(message));
        }
        return Ok(is_log.then(String::new));
    }
    let option = match (command.name, command.subcommand) {
        ("smem", _) => Arguments::read(&command.texts(), SMEM)?.only_option()?,
        ("epmem", _) => Arguments::read(&command.texts(), EPMEM)?.only_option()?,
        ("save", "agent") => "agent",
        _ if is_log => "log",
        _ => return Ok(None),
    };
    let file = command.words.iter().find(|word| !is_option(&word.text));
    let path = file.map(|file| interpreter.directories.resolve(file, context.store));
    let bytes = match option {
        "log" => return log(live, &command.texts(), path.as_deref()).map(Some),
        "agent" => soar_text(&live.settle(interpreter, context)?.program()).into_bytes(),
        "export" => live.settle(interpreter, context)?.concepts().to_string().into_bytes(),
        "backup" => {
            let mut database = Database::of(live.settle(interpreter, context)?);
            database.concepts.take_if(|_| command.name != "smem");
            database.episodes.take_if(|_| command.name == "smem");
            database_bytes(&database)?
        }
        _ => return Ok(None),
    };
    let path = path.filter(|_| command.words.iter().filter(|word| !is_option(&word.text)).count() == 1);
    save(&path.ok_or_else(|| format!("`{}` takes one file here", command.name))?, &bytes, false)?;
    Ok(Some(String::new()))
}

#[cfg(feature = "sqlite")]
fn database_bytes(database: &Database) -> Result<Vec<u8>, String> {
    database.to_bytes().map_err(|error| error.to_string())
}

#[cfg(not(feature = "sqlite"))]
fn database_bytes(_: &Database) -> Result<Vec<u8>, String> {
    Err("a database can be written only with Tercel's feature `sqlite`".into())
}

/// `output log`
fn log(live: &mut Live, words: &[&str], path: Option<&Path>) -> Result<String, String> {
    let arguments = Arguments::read(words, &[('a', "add"), ('A', "append"), ('c', "close")])?;
    let trace = &mut live.trace;
    let option = arguments.only_option()?;
    if option == "add" {
        trace.write_log(&format!("{}\n", arguments.operands.join(" ")));
        return Ok(String::new());
    } else if path.is_some() || option == "close" {
        trace.close_log().map_err(|error| format!("the log could not be written: {error}"))?;
    }
    match (path, option) {
        (Some(path), "" | "append") => {
            trace.log = Some(Ok(LineWriter::new(open(path, option == "append")?)));
            Ok(format!("Log file '{}' open.", arguments.operands[0]))
        }
        (None, "") if trace.log.is_some() => Ok("Log file open.".into()),
        (None, "" | "close") => Ok("Log file closed.".into()),
        _ => Err("`output log` takes a file, perhaps with `--append`; or `--close`".into()),
    }
}
