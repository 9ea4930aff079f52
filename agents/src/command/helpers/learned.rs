//! `--save`: keeping the rules that an agent has learned.

use std::path::{Path, PathBuf};

use tercel::{Agent, soar_text};

use super::{
    failure::Failure,
    output::Output,
    paths::{Outputs, is_same, parse_output_path},
};

/// Parses the value of `--save`.
pub(crate) fn parse_save_path(word: &str) -> Result<PathBuf, String> {
    if Path::new(word).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron")) {
        return Err("what is saved is Soar rules, so give it a name that ends in .soar".into());
    }
    parse_output_path(word)
}

/// Refuses outputs that would replace files of knowledge. The exception is that `--save` may replace `source`, the file
/// that its agent was loaded from, since what it saves includes all of that file.
pub(crate) fn protect_knowledge(outputs: &Outputs, files: &[PathBuf], source: &Path) -> Result<(), Failure> {
    outputs.without("--save").protect(files)?;
    outputs.protect(files.iter().filter(|file| !is_same(file, source)))
}

pub(crate) fn save_learned(agent: &Agent, output: &Output) -> Result<(), Failure> {
    output.write_text(&format!("# Saved by Tercel.\n{}", soar_text(&agent.program())))
}
