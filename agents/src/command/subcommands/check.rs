//! `tercel check`: errors and warnings, without running.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use tercel::scenario::{is_circuit, load_circuit, load_circuit_for};

use crate::command::helpers::{
    failure::Failure,
    games,
    knowledge::{contents, load, loader},
    terminal::{counted, sanitize, say},
};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A built-in name or a file
    knowledge: PathBuf,
    /// Hold it against the sensors and commands of a built-in game, or of a vocabulary's .json file
    #[arg(long, value_name = "NAME")]
    game: Option<String>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

pub(crate) fn check(options: &Options) -> Result<(), Failure> {
    if is_circuit(&options.knowledge) {
        let circuit = match &options.game {
            Some(game) => load_circuit_for(&options.knowledge, &games::find_or_read(game)?.name),
            None => load_circuit(&options.knowledge),
        };
        let units = counted(circuit?.units().len() as u64, "unit");
        return Ok(writeln!(
            io::stdout(),
            "{}: {units}, no errors",
            sanitize(&options.knowledge.display().to_string())
        )?);
    }
    let loaded = load(&loader(options.game.as_deref())?, &options.knowledge)?;
    let program = loaded.knowledge.program();
    let contents = contents(program.operators.as_ref(), &program.rules);
    let warnings = counted(loaded.warnings.len() as u64, "warning");
    if options.strict && !loaded.warnings.is_empty() {
        return Err(Failure::input(format_args!("{warnings}, with --strict")));
    }
    if options.game.is_none() && loaded.graphviz().is_some() && loaded.vocabulary().is_none() {
        say("note: it declares no sensors or commands, so their names are checked only with --game");
    }
    Ok(writeln!(
        io::stdout(),
        "{}: {contents}, no errors, {warnings}",
        sanitize(&options.knowledge.display().to_string())
    )?)
}
