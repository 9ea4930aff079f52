//! `--save`: keeping what an agent has learned.

use std::path::{Path, PathBuf};

use tercel::{Agent, Loaded};

use super::{
    failure::Failure,
    output::{Kind, Output},
    paths::{Outputs, is_same},
};

/// Refuses outputs that would replace files of knowledge. The exception is that `--save` may replace `source`, the file
/// that its agent was loaded from, if what it saves includes all of that file.
pub(crate) fn protect_knowledge(outputs: &Outputs, loaded: &Loaded, source: &Path) -> Result<(), Failure> {
    outputs.without("--save").protect(&loaded.files)?;
    outputs.protect(loaded.files.iter().filter(|file| !is_same(file, source)))?;
    outputs.protect(loaded.learned_imports())
}

/// The file that `--save` is to write.
pub(crate) struct Save {
    output: Output,
    folder: PathBuf,
    knowledge: Loaded,
    comment_mark: &'static str,
}

impl Save {
    /// Checks that what an agent of this knowledge learns can be saved there, before any time is spent on the work.
    pub(crate) fn check(path: &Path, knowledge: &Loaded, is_forced: bool) -> Result<Self, Failure> {
        let has_operators = knowledge.knowledge.program().operators.is_some();
        let (kind, what, extension, comment_mark) = match has_operators {
            true => (Kind::LearnedValues, "an operator file", "ron", "//"),
            false => (Kind::Rules, "Soar rules", "soar", "#"),
        };
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron")) != has_operators {
            let path = path.display();
            return Err(Failure::input(format_args!(
                "--save {path}: what is saved is {what}, so give it a name that ends in .{extension}"
            )));
        }
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        Ok(Self { output: Output::check(path, kind, is_forced)?, folder, knowledge: knowledge.clone(), comment_mark })
    }

    pub(crate) fn write(&self, agent: &Agent) -> Result<(), Failure> {
        let text = self.knowledge.learned_text(&agent.program(), &self.folder);
        let text = text.map_err(|error| Failure::input(format_args!("cannot save what was learned: {error}")))?;
        self.output.write_text(&format!("{} Saved by Tercel.\n{text}", self.comment_mark))
    }
}
