//! The `tercel` command: its global arguments, and its exit code.
//!
//! Each subcommand is a module of [`subcommands`], and what several of them need is in [`helpers`].

mod helpers;
mod subcommands;

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use clap::{ArgAction, Parser};
use tracing::level_filters::LevelFilter;

use crate::{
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

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let level = match arguments.verbose {
        0 => LevelFilter::WARN,
        1 => LevelFilter::DEBUG,
        _ => LevelFilter::TRACE,
    };
    tracing_subscriber::fmt().with_writer(io::stderr).with_max_level(level).init();
    let was_terminal = io::stdout().is_terminal();
    match arguments.command.run() {
        Ok(()) => return ExitCode::SUCCESS,
        // Whoever was reading has all that they wanted.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        // After a hangup there is no terminal to write to.
        Err(Failure::Output(_)) if signals::is_cancelled() && was_terminal => return ExitCode::SUCCESS,
        Err(Failure::Output(error)) => terminal::say(format_args!("error: cannot write the output: {error}")),
        Err(Failure::Input(text)) => terminal::say(text),
    }
    ExitCode::FAILURE
}
