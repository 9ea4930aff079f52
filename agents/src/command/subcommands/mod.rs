//! The subcommands. Each module has the subcommand's `Options` and a function of its name.
//!
//! No subcommand imports another. What two of them share belongs in [`crate::command::helpers`].

mod check;
mod compile;
mod export;
mod list;
mod lsp;
mod mimic;
mod play;
mod replay;
mod run;
mod serve;
mod shell;
mod test;
mod view;
mod why;

use clap::Subcommand;

use crate::command::helpers::failure::Failure;

#[derive(Subcommand)]
pub(crate) enum Command {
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
    /// Write a log as one HTML page, or serve that page while the log grows
    View(view::Options),
    /// Debug a program, a scenario or a log
    Shell(shell::Options),
    /// Serve agents to a game in another process, over JSON Lines
    Serve(serve::Options),
    /// Print a log as JSON Lines
    Export(export::Options),
    /// Learn an operator file from recorded play
    Mimic(mimic::Options),
    /// Help an editor with operator files, cases and Soar text, as a language server
    Lsp(lsp::Options),
}

impl Command {
    pub(crate) fn run(self) -> Result<(), Failure> {
        match self {
            Self::Run(options) => run::run(&options),
            Self::Play(options) => play::play(&options),
            Self::List(options) => list::list(&options),
            Self::Check(options) => check::check(&options),
            Self::Test(options) => test::test(&options),
            Self::Compile(options) => compile::compile(&options),
            Self::Replay(options) => replay::replay(&options),
            Self::Why(options) => why::why(&options),
            Self::View(options) => view::view(&options),
            Self::Shell(options) => shell::shell(&options),
            Self::Serve(options) => serve::serve(&options),
            Self::Export(options) => export::export(&options),
            Self::Mimic(options) => mimic::mimic(&options),
            Self::Lsp(options) => lsp::lsp(&options),
        }
    }
}
