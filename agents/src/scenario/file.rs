//! A scenario's file: where the paths in it lead, and where in it an error belongs.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use tercel_knowledge::{Diagnostic, FileKind, LoadError, Source};

/// A field of a scenario whose value is not allowed.
#[derive(Debug)]
pub(super) struct FieldError {
    pub(super) field: &'static str,
    pub(super) message: String,
}

impl FieldError {
    pub(super) fn new(field: &'static str, message: impl Into<String>) -> Self {
        Self { field, message: message.into() }
    }
}

/// The path and the text of a scenario. The path of a built-in scenario is its name.
#[derive(Clone, Debug)]
pub(super) struct ScenarioFile {
    path: PathBuf,
    source: Arc<Source>,
}

impl ScenarioFile {
    pub(super) fn new(path: &Path, source: Source) -> Self {
        Self { path: path.to_owned(), source: Arc::new(source) }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Where a path that is written in the file leads. It is relative to the file's folder, and may have either slash.
    pub(super) fn resolve(&self, written: &Path) -> PathBuf {
        self.path.with_file_name(written.display().to_string().replace('\\', "/"))
    }

    /// An error at the field of this name.
    pub(super) fn error_at_field(&self, field: &str, message: String) -> Diagnostic {
        self.error_at(&format!("{field}:"), message)
    }

    /// An error at the string that has this value.
    pub(super) fn error_at_string(&self, value: &str, message: String) -> Diagnostic {
        self.error_at(&format!("\"{value}\""), message)
    }

    /// Gives the diagnostics that have no position that of the string which names `path`, if the file has one.
    pub(super) fn locate_at_path(&self, path: &Path, error: LoadError) -> LoadError {
        let name = path.file_name().unwrap_or_default().display();
        match self.source.text().find(&format!("{name}\"")) {
            Some(offset) => {
                error.placed(|diagnostic| diagnostic.at(self.source.position(offset)).quoting(&self.source))
            }
            None => error,
        }
    }

    fn error_at(&self, words: &str, message: String) -> Diagnostic {
        let offset = self.source.text().find(words).unwrap_or(0);
        Diagnostic::error(message).at(self.source.position(offset)).quoting(&self.source)
    }
}

/// Whether this is an ordinary file of this kind. A pipe is left unread, since its next reader would find it empty.
pub(super) fn is_file_of(kind: FileKind, path: &Path) -> bool {
    path.is_file() && Source::read(path).is_ok_and(|source| source.kind() == Some(kind))
}
