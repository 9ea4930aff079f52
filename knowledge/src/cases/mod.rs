//! An author's tests: given these sensors over these ticks, expect this stack and these commands.
//!
//! A case reads its sensors and takes its agent's turns through the same code as a game, so what passes here is what a
//! game would get.

mod expectation;
mod file;
mod reading;
mod run;

use std::{collections::BTreeMap, path::Path};

use tercel_engine::Vocabulary;
use tercel_text::{Diagnostic, Files, LoadError, Text};

use self::{
    file::{File, Step},
    reading::unread_names,
    run::Run,
};
use crate::{
    builtin::builtins,
    loader::{Loaded, Loader, unreadable},
    operators::tokens::{Checked, CompileError},
};

/// How one case went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// The case's name.
    pub name: String,
    /// The first thing that was not as expected.
    pub failure: Option<Diagnostic>,
}

/// What a file of cases showed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdicts {
    /// One for each case, in the file's order.
    pub cases: Vec<Verdict>,
    /// The warnings that the knowledge under test gave as it loaded, and those about the cases.
    pub warnings: Vec<Diagnostic>,
}

impl Loader {
    /// Runs a file of cases against the knowledge that it names, with no game.
    pub fn test(&self, path: impl AsRef<Path>) -> Result<Verdicts, LoadError> {
        let path = path.as_ref();
        let source = self.store.read(path).map_err(|error| unreadable(path, &error))?;
        let mut files = Files::default();
        let (file, start): (File, _) = files.parse(&source)?;
        file.check(start).map_err(|CompileError(at, message)| files.place(Diagnostic::error(message), at))?;

        let mut knowledge = BTreeMap::new();
        for name in std::iter::once(&file.knowledge).chain(file.steps().filter_map(|step| step.reload.as_ref())) {
            if !knowledge.contains_key(&*name.text) {
                let loaded = self.load_beside(path, &name.text);
                knowledge.insert(&*name.text, loaded.map_err(|error| error.placed(|it| files.place(it, name.at)))?);
            }
        }
        let verdict = |(name, steps): &(Text, Vec<Step>)| {
            let outcome = (1..=file.seeds()).try_for_each(|seed| self.run_case(&file, &knowledge, steps, seed));
            let failure =
                outcome.err().map(|CompileError(at, message)| files.place(Diagnostic::error(message), at.or(name.at)));
            Verdict { name: name.text.clone(), failure }
        };
        let mut warnings = Vec::from_iter(knowledge.values().flat_map(|loaded| loaded.warnings.clone()));
        let unread = unread_names(file.steps().map(|step| &step.see), knowledge.values());
        warnings.extend(unread.into_iter().map(|(at, message)| files.place(Diagnostic::warning(message), at)));
        Ok(Verdicts { cases: file.cases.0.iter().map(verdict).collect(), warnings })
    }

    /// Loads built-in knowledge, or a file whose path is relative to the file of cases.
    fn load_beside(&self, cases: &Path, name: &str) -> Result<Loaded, LoadError> {
        let is_builtin = builtins().iter().any(|builtin| builtin.name == name);
        if is_builtin { self.load(name) } else { self.file(cases.with_file_name(name.replace('\\', "/"))) }
    }

    /// `knowledge` has all that the file names.
    fn run_case(&self, file: &File, knowledge: &BTreeMap<&str, Loaded>, steps: &[Step], seed: u32) -> Checked<()> {
        if !steps.iter().any(Step::expects_anything) {
            let message = "this case expects nothing; give a `stack`, `commands` or `values`";
            return Err(CompileError(Default::default(), message.into()));
        }
        let (loaded, none) = (&knowledge[&*file.knowledge.text], Vocabulary::new("the knowledge"));
        let vocabulary = self.game.as_ref().or(loaded.vocabulary());
        let common = self.game.as_ref().or(loaded.extras.as_ref().map(|extras| &extras.common)).unwrap_or(&none);
        let mut run = Run::new(loaded, vocabulary, common, &file.pending.0, seed.into());
        let reloaded = |step: &Step| step.reload.as_ref().map(|name| &knowledge[&*name.text]);
        steps.iter().try_for_each(|step| run.play(step, reloaded(step))).map_err(|CompileError(at, message)| {
            CompileError(at, if file.seeds() > 1 { format!("seed {seed}, {message}") } else { message })
        })
    }
}
