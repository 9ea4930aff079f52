//! The `tercel` command.

mod account;
mod brains;
mod check;
mod compile;
mod export;
mod learned;
mod list;
mod logs;
mod mimic;
mod output;
mod paths;
mod play;
mod reload;
mod replay;
mod run;
mod scoreboard;
mod serve;
mod shell;
mod signals;
mod streams;
mod terminal;
mod test;
mod trace;
mod view;
mod visit;
mod watch;
mod why;

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use clap::{ArgAction, Parser, Subcommand};
use tercel::LoadError;
use tracing::level_filters::LevelFilter;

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

#[derive(Subcommand)]
enum Command {
    /// Run a program with no game
    Run(run::Options),
    /// Play a scenario
    Play(play::Options),
    /// List the built-in scenarios, knowledge bases and games
    List(list::Options),
    /// Report the errors and warnings in a knowledge base
    Check(check::Options),
    /// Run an author's cases against a knowledge base, with no game
    Test(test::Options),
    /// Print the rules that a knowledge base compiles to, as Soar text
    Compile(compile::Options),
    /// Think again from a log, and check every decision and command
    Replay(replay::Options),
    /// Explain what an agent did at a tick of a log, or why it did not
    Why(why::Options),
    /// Write a log as one HTML page
    View(view::Options),
    /// Debug a program, a scenario or a log
    Shell(shell::Options),
    /// Serve agents to a game in another process, over JSON Lines
    Serve(serve::Options),
    /// Print a log as JSON Lines
    Export(export::Options),
    /// Learn an operator file from recorded play
    Mimic(mimic::Options),
}

/// Why a command did not succeed.
enum Failure {
    /// The input is at fault. The text is ready to print.
    Input(String),
    Output(io::Error),
}

impl Failure {
    fn input(message: impl std::fmt::Display) -> Self {
        Self::Input(format!("error: {message}"))
    }

    /// The outcome of steps that were all taken, whichever of them failed. A file that was not written is never hidden
    /// behind a reader that has gone.
    fn gather(outcomes: impl IntoIterator<Item = Result<(), Self>>) -> Result<(), Self> {
        let failures = outcomes.into_iter().filter_map(Result::err);
        let joined = failures.reduce(|one, other| match (one, other) {
            (Self::Input(one), Self::Input(other)) if one != other => Self::Input(format!("{one}\n{other}")),
            (Self::Output(_), failure @ Self::Input(_)) | (failure, _) => failure,
        });
        joined.map_or(Ok(()), Err)
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let level = [LevelFilter::WARN, LevelFilter::DEBUG, LevelFilter::TRACE][usize::from(arguments.verbose.min(2))];
    tracing_subscriber::fmt().with_writer(io::stderr).with_max_level(level).init();
    let was_terminal = io::stdout().is_terminal();
    let outcome = match arguments.command {
        Command::Run(options) => run::run(&options),
        Command::Play(options) => play::play(&options),
        Command::List(options) => list::list(&options),
        Command::Check(options) => check::check(&options),
        Command::Test(options) => test::test(&options),
        Command::Compile(options) => compile::compile(&options),
        Command::Replay(options) => replay::replay(&options),
        Command::Why(options) => why::why(&options),
        Command::View(options) => view::view(&options),
        Command::Shell(options) => shell::shell(&options),
        Command::Serve(options) => serve::serve(&options),
        Command::Export(options) => export::export(&options),
        Command::Mimic(options) => mimic::mimic(&options),
    };
    match outcome {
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
