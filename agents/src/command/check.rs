//! `tercel check`: errors and warnings, without running.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use crate::{
    Failure,
    terminal::{counted, inert, load},
};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A built-in name or a file
    knowledge: PathBuf,
}

pub(crate) fn check(options: &Options) -> Result<(), Failure> {
    let loaded = load(&options.knowledge)?;
    let rules = counted(loaded.knowledge.program().rules.len() as u64, "rule");
    let warnings = counted(loaded.warnings.len() as u64, "warning");
    Ok(writeln!(io::stdout(), "{}: {rules}, no errors, {warnings}", inert(&options.knowledge.display().to_string()))?)
}
