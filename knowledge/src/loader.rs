//! From a name, a file or a string to a compiled knowledge base.
//!
//! A loader holds only the host's choices. Each load makes a context of its own and lends it to the file's notation, so
//! no load affects another.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use tercel_engine::{HostFunctions, KnowledgeBase, Vocabulary, program::Program, with_large_stack};
use tercel_text::{Diagnostic, Files, LoadError, Source, closest};

use crate::{
    builtin::builtins,
    context::{LoadContext, Notation},
    database::Database,
    operators::{self, Extras},
    soar,
    sources::Sources,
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

    /// Text that loads as `learned`, which is the [program](tercel_engine::Agent::program) of an agent with this knowledge.
    ///
    /// For Soar rules that is [all of them](crate::soar_text). For an operator file it is a small one that imports the first,
    /// by its path from the `folder` in which the text is to be saved.
    pub fn learned_text(&self, learned: &Program, folder: &Path) -> io::Result<String> {
        match &self.extras {
            None => Ok(soar::soar_text(learned)),
            Some(extras) => operators::saving::text(learned, &extras.origins, folder),
        }
    }

    /// The files that its [learned text](Self::learned_text) imports, and so must not replace.
    pub fn learned_imports(&self) -> impl Iterator<Item = &Path> {
        self.extras.iter().flat_map(|extras| &extras.origins).filter_map(operators::saving::Origin::path)
    }
}

/// Loads knowledge. A load gives a whole knowledge base or every error that it found, never a part.
///
/// A load runs on a thread of its own while the caller waits, so the caller's thread needs little stack.
///
/// This one loads an operator file from text, checks it against a game, and replaces one of its parameters:
///
/// ```
/// use tercel_engine::{Kind, Vocabulary};
/// use tercel_knowledge::Loader;
///
/// let game = Vocabulary::new("yard")
///     .sensors([("health", Kind::Float)])
///     .commands([("run", Kind::object([("speed", Kind::Float)]))]);
/// let loader = Loader::new().game(game).parameters([("low", "45")]);
/// let text = r#"(
///     parameters: {"low": 30},
///     operators: {"flee": (when: "health < low", hold: "run(speed: 2)")},
/// )"#;
/// let loaded = loader.text("coward.ron", text)?;
/// assert!(loaded.warnings.is_empty());
///
/// // A mistake is reported with its line and column.
/// let error = loader.text("coward.ron", &text.replace("health", "helth")).unwrap_err();
/// assert!(error.to_string().contains("coward.ron:3:33"));
/// assert!(error.to_string().contains("did you mean `health`?"));
/// # Ok::<(), tercel_knowledge::LoadError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Loader {
    functions: HostFunctions,
    pub(crate) store: Store,
    pub(crate) game: Option<Vocabulary>,
    parameters: Vec<(String, String)>,
    seed: Option<u64>,
    database: Option<Database>,
}

/// Reads the file that a load starts from, which no other file's line can be blamed for.
fn read(path: &Path) -> Result<Source, Diagnostic> {
    Source::read(path).map_err(|error| unreadable(path, &error))
}

fn on_own_thread<T: Send>(load: impl FnOnce() -> Result<T, LoadError> + Send) -> Result<T, LoadError> {
    with_large_stack(load).map_err(|error| Diagnostic::error(error.to_string()))?
}

/// Reads a file that has a [`vocabulary_text`](crate::vocabulary_text).
pub fn read_vocabulary(path: impl AsRef<Path>) -> Result<Vocabulary, LoadError> {
    let source = read(path.as_ref())?;
    on_own_thread(|| Ok(crate::vocabulary_file::read(&source)?))
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {error}", path.display()))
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
    /// asked for a file more than once. Its paths have no `.`, and `..` only at the start. A relative one is
    /// written with `/` on every platform.
    #[must_use]
    pub fn reading(self, read: impl Fn(&Path) -> io::Result<Vec<u8>> + Send + Sync + 'static) -> Self {
        Self { store: Store::Host(Arc::new(read)), ..self }
    }

    /// Seeds the agents that a file trains with `run`, in place of the file's own `srand`.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Starts the long-term memories from a database, in place of any that the knowledge names. `smem --add` adds to it.
    #[must_use]
    pub fn database(self, database: Database) -> Self {
        Self { database: Some(database), ..self }
    }

    /// Loads the built-in knowledge base of this name or, if there is none, the file at this path.
    pub fn load(&self, name: impl AsRef<Path>) -> Result<Loaded, LoadError> {
        let path = name.as_ref();
        match builtins().iter().find(|builtin| Path::new(builtin.name) == path) {
            Some(builtin) => self.text(builtin.file, builtin.text),
            None if path.extension().is_none() && !self.store.has(path) => Err(self.unknown_name(path).into()),
            None => self.file(path),
        }
    }

    /// The error for a name that has no ending, and is neither a file's nor built in.
    fn unknown_name(&self, path: &Path) -> Diagnostic {
        let with_endings = ["ron", "soar"].map(|ending| path.with_extension(ending));
        let hint = match with_endings.iter().find(|file| self.store.has_file(file)) {
            Some(file) => format!("; did you mean `{}`?", file.display()),
            None => {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                closest(&name, builtins().iter().map(|builtin| builtin.name))
            }
        };
        Diagnostic::error(format!("`{}` is neither a file nor a built-in knowledge base{hint}", path.display()))
    }

    /// Loads a file: operators if its name ends in `.ron`, and otherwise Soar rules.
    pub fn file(&self, path: impl AsRef<Path>) -> Result<Loaded, LoadError> {
        let path = path.as_ref();
        on_own_thread(|| {
            let mut context = self.context();
            let source = context.read(path).map_err(|error| unreadable(path, &error))?;
            self.compile(source, context)
        })
    }

    /// Loads text as if it were a file of this name.
    pub fn text(&self, name: &str, text: &str) -> Result<Loaded, LoadError> {
        on_own_thread(|| self.compile(Source::new(name, text), self.context()))
    }

    fn context(&self) -> LoadContext<'_> {
        LoadContext {
            game: self.game.as_ref(),
            seed: self.seed,
            database: self.database.as_ref(),
            ..LoadContext::new(&self.functions, &self.store)
        }
    }

    fn compile(&self, source: Source, mut context: LoadContext) -> Result<Loaded, LoadError> {
        let name = source.name().to_owned();
        let (soar::Compiled { program, seed }, extras) = match Notation::of(&name) {
            Notation::Operators => {
                let (compiled, extras) = operators::compile(&source, &self.parameters, &mut context);
                (compiled, Some(extras))
            }
            Notation::Soar => {
                self.check_is_soar(&source)?;
                (soar::compile(source, &mut context), None)
            }
        };
        let sources = Sources::new(&program, &context.files, &context.on_disk);
        if extras.is_none() {
            // Each rule has been checked, so nothing more will be quoted, and the network can have the files' room.
            context.files = Files::default();
        }
        let knowledge = build(program, &name, &mut context).map(|it| it.with_sources(move || sources.read()));
        let diagnostics = context.report.into_diagnostics();
        match knowledge {
            Some(knowledge) => Ok(Loaded { knowledge, warnings: diagnostics, seed, files: context.paths, extras }),
            None => Err(LoadError(diagnostics)),
        }
    }

    /// Refuses a file with a name of Soar's if its text, or the host's parameters, show that operators were meant.
    fn check_is_soar(&self, source: &Source) -> Result<(), Diagnostic> {
        if let Some((parameter, _)) = self.parameters.first() {
            let name = source.name();
            return Err(Diagnostic::error(format!("{name} is Soar rules, so it has no parameter `{parameter}`")));
        }
        let start = source.text().trim_start();
        if start.starts_with('(') || start.starts_with("//") {
            let error = Diagnostic::error("this is not Soar text; an operator file's name must end in `.ron`");
            return Err(error.at(source.position(source.text().len() - start.len())).quoting(source));
        }
        Ok(())
    }
}

/// Compiles the rules of the file `name` into a knowledge base. `None` means that an error has been reported.
fn build(program: Program, name: &str, context: &mut LoadContext) -> Option<KnowledgeBase> {
    if context.report.has_errors() {
        return None;
    }
    if program.rules.is_empty() && program.operators.is_none() {
        context.note(Diagnostic::warning(format!("{name} has no rules")));
    }
    match KnowledgeBase::with_functions(program, context.functions.clone()) {
        Ok(knowledge) => Some(knowledge),
        Err(errors) => {
            context.note_all(errors.0.into_iter().map(Diagnostic::from));
            None
        }
    }
}
