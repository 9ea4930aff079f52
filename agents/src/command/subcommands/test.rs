//! `tercel test`: an author's cases, with no game.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use crate::command::helpers::{
    failure::Failure,
    knowledge::loader,
    terminal::{counted, sanitize, say},
};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A .ron file of cases
    file: PathBuf,
    /// Hold the knowledge and the cases against a built-in game, or a vocabulary's .json file
    #[arg(long, value_name = "NAME")]
    game: Option<String>,
}

pub(crate) fn test(options: &Options) -> Result<(), Failure> {
    let verdicts = loader(options.game.as_deref())?.test(&options.file)?;
    for warning in &verdicts.warnings {
        say(format_args!("{warning}\n"));
    }
    let mut out = io::stdout().lock();
    for case in &verdicts.cases {
        writeln!(out, "{} {}", if case.failure.is_some() { "FAIL" } else { "ok  " }, sanitize(&case.name))?;
        if let Some(failure) = &case.failure {
            writeln!(out, "{}\n", sanitize(&failure.to_string()))?;
        }
    }
    let failed = verdicts.cases.iter().filter(|case| case.failure.is_some()).count();
    writeln!(out, "{} passed, {failed} failed", verdicts.cases.len() - failed)?;
    if failed == 0 { Ok(()) } else { Err(Failure::input(format_args!("{} failed", counted(failed as u64, "case")))) }
}
