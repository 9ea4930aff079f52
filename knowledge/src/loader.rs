//! From a name, a file or a string to a compiled knowledge base.

use std::path::Path;

use tercel_engine::{HostFunctions, KnowledgeBase};

use crate::{
    builtin::builtins,
    diagnostic::{Diagnostic, LoadError, closest},
    soar::Session,
    source::Source,
};

/// Knowledge that has loaded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The compiled rules.
    pub knowledge: KnowledgeBase,
    /// What was doubtful but did not stop the load.
    pub warnings: Vec<Diagnostic>,
    /// The seed that the program asks for with `srand`.
    pub seed: Option<u64>,
}

/// Loads knowledge. A load gives a whole knowledge base or every error that it found, never a part.
#[derive(Clone, Debug, Default)]
pub struct Loader {
    functions: HostFunctions,
}

impl Loader {
    /// A loader for knowledge that calls built-in functions only.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets the knowledge call the host's functions.
    #[must_use]
    pub fn functions(self, functions: HostFunctions) -> Self {
        Self { functions }
    }

    /// Loads the built-in knowledge base of this name or, if there is none, the file at this path.
    pub fn load(&self, name: impl AsRef<Path>) -> Result<Loaded, LoadError> {
        let path = name.as_ref();
        match builtins().iter().find(|builtin| Path::new(builtin.name) == path) {
            Some(builtin) => self.text(builtin.file, builtin.text),
            None if path.extension().is_none() && !path.exists() => {
                let name = path.display().to_string();
                let hint = closest(&name, builtins().iter().map(|builtin| builtin.name));
                Err(Diagnostic::error(format!("`{name}` is neither a file nor a built-in knowledge base{hint}")).into())
            }
            None => self.file(path),
        }
    }

    /// Loads a file.
    pub fn file(&self, path: impl AsRef<Path>) -> Result<Loaded, LoadError> {
        let path = path.as_ref();
        let source = Source::read(path)
            .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))?;
        self.source(source)
    }

    /// Loads text as if it were a file of this name.
    pub fn text(&self, name: &str, text: &str) -> Result<Loaded, LoadError> {
        self.source(Source::new(name, text))
    }

    fn source(&self, source: Source) -> Result<Loaded, LoadError> {
        let name = source.name().to_owned();
        let mut session = Session::new(&self.functions);
        session.source(source);
        let (program, seed, mut report) = session.finish();
        if program.rules.is_empty() && !report.has_errors() {
            report.add(Diagnostic::warning(format!("{name} has no rules")));
        }
        if !report.has_errors() {
            match KnowledgeBase::with_functions(program, self.functions.clone()) {
                Ok(knowledge) => return Ok(Loaded { knowledge, warnings: report.diagnostics, seed }),
                Err(errors) => errors.0.into_iter().for_each(|error| report.add(error.into())),
            }
        }
        Err(LoadError(report.diagnostics))
    }
}
