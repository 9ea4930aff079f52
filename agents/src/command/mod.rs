//! The `tercel` command: its global arguments, and its exit code.
//!
//! It is in the library so that Python's package can carry it. Each subcommand is a module of `subcommands`, and what
//! several of them need is in `helpers`. They import the rest as `tercel`, as any other program would.

mod helpers;
mod subcommands;

use std::{
    ffi::OsString,
    io::{self, IsTerminal, Write},
};

use clap::{ArgAction, Parser};
use tracing::level_filters::LevelFilter;

use crate::command::{
    helpers::{failure::Failure, signals, terminal},
    subcommands::Command,
};

/// An AI engine for games: Soar's rules and decision cycle, for thousands of agents.
#[derive(Parser)]
#[command(name = "tercel", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print diagnostics; twice for more
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;

/// Runs a command line, whose first word is the program's name, and gives the exit code.
///
/// Call it once, as all that a process does: it takes over the signals and `tracing`, and may end the process.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = Arguments::parse_from(words);
    let level = match arguments.verbose {
        0 => LevelFilter::WARN,
        1 => LevelFilter::DEBUG,
        _ => LevelFilter::TRACE,
    };
    tracing_subscriber::fmt().with_writer(io::stderr).with_max_level(level).init();
    let was_terminal = io::stdout().is_terminal();
    // A process whose own `main` is not Rust's does not flush Rust's output when it ends.
    let (outcome, flushed) = (arguments.command.run(), io::stdout().flush());
    match outcome.and(flushed.map_err(Failure::Output)) {
        Ok(()) => return SUCCESS,
        // Whoever was reading has all that they wanted.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => return SUCCESS,
        // After a hangup there is no terminal to write to.
        Err(Failure::Output(_)) if signals::is_cancelled() && was_terminal => return SUCCESS,
        Err(Failure::Output(error)) => terminal::say(format_args!("error: cannot write the output: {error}")),
        Err(Failure::Input(text)) => terminal::say(text),
    }
    FAILURE
}
