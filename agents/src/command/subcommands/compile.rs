//! `tercel compile`: the productions that knowledge compiles to, or a circuit's program, or a drawing of either.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use tercel::{
    Loader,
    program::Program,
    scenario::{is_circuit, load_circuit},
    soar_text,
};

use crate::command::helpers::{failure::Failure, knowledge::load};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A built-in name or a file
    knowledge: PathBuf,
    /// Print an operator file's hierarchy, or a circuit, for Graphviz instead
    #[arg(long)]
    dot: bool,
}

pub(crate) fn compile(options: &Options) -> Result<(), Failure> {
    if is_circuit(&options.knowledge) {
        let circuit = load_circuit(&options.knowledge)?;
        return Ok(io::stdout().write_all(if options.dot { circuit.graphviz() } else { circuit.listing() }.as_bytes())?);
    }
    let loaded = load(&Loader::new(), &options.knowledge)?;
    let text = match (options.dot, loaded.graphviz()) {
        (false, _) => listing(loaded.knowledge.program()),
        (true, Some(graph)) => graph.to_owned(),
        (true, None) => return Err(Failure::input("only an operator file has a hierarchy to draw")),
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// Its typed productions, and then its Soar rules.
fn listing(program: &Program) -> String {
    match &program.operators {
        None => soar_text(program),
        Some(hierarchy) if program.rules.is_empty() => hierarchy.to_string(),
        Some(hierarchy) => format!("{hierarchy}\n# Soar rules\n{}", soar_text(program)),
    }
}
