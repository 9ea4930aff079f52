//! From a name, a file or a string to a compiled knowledge base.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use tercel_engine::{HostFunctions, KnowledgeBase, Vocabulary};

use crate::{
    builtin::builtins,
    diagnostic::{Diagnostic, LoadError, Report, closest},
    operators::{self, Extras},
    soar::Session,
    source::Source,
    store::Store,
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
    /// The files that it was read from, to watch for changes.
    pub files: Vec<PathBuf>,
    pub(crate) extras: Option<Extras>,
}

impl Loaded {
    /// The sensors and commands that an operator file declares, if it does.
    pub fn vocabulary(&self) -> Option<&Vocabulary> {
        self.extras.as_ref()?.vocabulary.as_ref()
    }

    /// An operator file's hierarchy, in Graphviz's language. Soar rules declare none.
    pub fn graphviz(&self) -> Option<&str> {
        self.extras.as_ref().map(|extras| &*extras.graphviz)
    }
}

/// Loads knowledge. A load gives a whole knowledge base or every error that it found, never a part.
#[derive(Clone, Debug, Default)]
pub struct Loader {
    functions: HostFunctions,
    store: Store,
    pub(crate) game: Option<Vocabulary>,
    parameters: Vec<(String, String)>,
    seed: Option<u64>,
}

/// Reads the file that a load starts from, which no other file's line can be blamed for.
pub(crate) fn read(path: &Path) -> Result<Source, Diagnostic> {
    read_from(&Store::Disk, path)
}

fn read_from(store: &Store, path: &Path) -> Result<Source, Diagnostic> {
    store.read(path).map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))
}

impl Loader {
    /// A loader for knowledge that calls built-in functions only.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets the knowledge call the host's functions.
    #[must_use]
    pub fn functions(self, functions: HostFunctions) -> Self {
        Self { functions, ..self }
    }

    /// Checks the knowledge against a game's sensors and commands. A mismatch is an error in an operator file, and a
    /// warning in Soar rules.
    #[must_use]
    pub fn game(self, vocabulary: Vocabulary) -> Self {
        Self { game: Some(vocabulary), ..self }
    }

    /// Replaces parameters of an operator file, or of what it imports. Each value is written as in a file, such as `3`,
    /// `'left'` or `[1, 2]`. A name that is no parameter's is an error.
    #[must_use]
    pub fn parameters(mut self, values: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        self.parameters.extend(values.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Takes knowledge files and their imports from the host, as from an archive, and not from the disk. `read` may be
    /// asked for a file more than once. Its paths have no `.`, and `..` only at the start.
    #[must_use]
    pub fn reading(self, read: impl Fn(&Path) -> io::Result<Vec<u8>> + Send + Sync + 'static) -> Self {
        Self { store: Store::Host(Arc::new(read)), ..self }
    }

    /// Seeds the agents that a file trains with `run`, in place of the file's own `srand`.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Loads the built-in knowledge base of this name or, if there is none, the file at this path.
    pub fn load(&self, name: impl AsRef<Path>) -> Result<Loaded, LoadError> {
        let path = name.as_ref();
        match builtins().iter().find(|builtin| Path::new(builtin.name) == path) {
            Some(builtin) => self.text(builtin.file, builtin.text),
            None if path.extension().is_none() && !self.store.has(path) => {
                let name = path.display().to_string();
                let beside = ["ron", "soar"].map(|ending| path.with_extension(ending));
                let hint = match beside.iter().find(|file| self.store.has_file(file)) {
                    Some(file) => format!("; did you mean `{}`?", file.display()),
                    None => closest(
                        &path.file_name().unwrap_or_default().to_string_lossy(),
                        builtins().iter().map(|builtin| builtin.name),
                    ),
                };
                Err(Diagnostic::error(format!("`{name}` is neither a file nor a built-in knowledge base{hint}")).into())
            }
            None => self.file(path),
        }
    }

    /// Loads a file: operators if its name ends in `.ron`, and otherwise Soar rules.
    pub fn file(&self, path: impl AsRef<Path>) -> Result<Loaded, LoadError> {
        let mut loaded = self.source(read_from(&self.store, path.as_ref())?)?;
        loaded.files.insert(0, self.store.identity(path.as_ref()));
        Ok(loaded)
    }

    /// Loads text as if it were a file of this name.
    pub fn text(&self, name: &str, text: &str) -> Result<Loaded, LoadError> {
        self.source(Source::new(name, text))
    }

    fn source(&self, source: Source) -> Result<Loaded, LoadError> {
        let mut session = Session::new(&self.functions, &self.store);
        session.seed = self.seed;
        let (mut compiled, mut report) = (None, Report::default());
        let (name, start) = (source.name().to_owned(), source.text().trim_start());
        if operators::is_operator_file(&name) {
            let (own, found) =
                operators::compile(&source, &mut session, self.game.as_ref(), &self.functions, &self.parameters);
            (compiled, report) = (Some(own), found);
        } else if let Some((parameter, _)) = self.parameters.first() {
            return Err(Diagnostic::error(format!("{name} is Soar rules, so it has no parameter `{parameter}`")).into());
        } else if start.starts_with('(') || start.starts_with("//") {
            let error = Diagnostic::error("this is not Soar text; an operator file's name must end in `.ron`");
            return Err(error.at(source.position(source.text().len() - start.len())).quoting(&source).into());
        } else {
            session.start(source);
        }
        let declared = compiled.as_ref().and_then(|compiled| compiled.extras.vocabulary.as_ref());
        let files = std::mem::take(&mut session.files);
        let (mut program, seed, found) = session.finish(self.game.as_ref().or(declared));
        found.diagnostics.into_iter().for_each(|diagnostic| report.add(diagnostic));
        compiled.iter_mut().for_each(|compiled| compiled.join(&mut program));
        if !report.has_errors() {
            if program.rules.is_empty() {
                report.add(Diagnostic::warning(format!("{name} has no rules")));
            }
            let extras = compiled.map(|compiled| compiled.extras);
            match KnowledgeBase::with_functions(program, self.functions.clone()) {
                Ok(knowledge) => return Ok(Loaded { knowledge, warnings: report.diagnostics, seed, files, extras }),
                Err(errors) => errors.0.into_iter().for_each(|error| report.add(error.into())),
            }
        }
        Err(LoadError(report.diagnostics))
    }
}
