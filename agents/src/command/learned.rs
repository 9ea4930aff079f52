//! `--save`: keeping the rules that an agent has learned.

use std::path::{Path, PathBuf};

use tercel::{Agent, soar_text};

use crate::{
    Failure,
    output::Output,
    paths::{Outputs, is_same, place_to_write},
};

pub(crate) fn place_to_save(word: &str) -> Result<PathBuf, String> {
    if Path::new(word).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron")) {
        return Err("what is saved is Soar rules, so give it a name that ends in .soar".into());
    }
    place_to_write(word)
}

/// Keeps the outputs off files of knowledge. The exception is that a save may replace `source`, the file that its agent
/// was loaded from, since it holds all of that and more.
pub(crate) fn keep_off_knowledge(outputs: &Outputs, files: &[PathBuf], source: &Path) -> Result<(), Failure> {
    outputs.without("--save").keep_off(files)?;
    outputs.keep_off(files.iter().filter(|file| !is_same(file, source)))
}

pub(crate) fn save_learned(agent: &Agent, output: &Output) -> Result<(), Failure> {
    output.write_text(&format!("# Saved by Tercel.\n{}", soar_text(&agent.program())))
}
