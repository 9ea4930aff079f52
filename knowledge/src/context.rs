//! The state of one load that every notation borrows: its files, its diagnostics and what the host has given.
//!
//! It knows no notation's rules. A notation reports a mistake here and goes on, so that one load finds many, and the
//! load fails if any of them is an error.

use std::{
    io,
    path::{Path, PathBuf},
};

use tercel_engine::{HostFunctions, Vocabulary};
use tercel_text::{Diagnostic, Files, Source};

use crate::{database::Database, report::Report, sources::DiskFile, store::Store};

/// The language that a file of knowledge is written in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notation {
    Soar,
    Operators,
}

impl Notation {
    /// The ending of a file's name tells its notation.
    pub(crate) fn of(file: &str) -> Self {
        let is_ron = Path::new(file).extension().is_some_and(|ending| ending.eq_ignore_ascii_case("ron"));
        if is_ron { Self::Operators } else { Self::Soar }
    }
}

pub(crate) struct LoadContext<'a> {
    pub(crate) functions: &'a HostFunctions,
    pub(crate) store: &'a Store,
    /// The sensors and commands to check against, if the host has given them.
    pub(crate) game: Option<&'a Vocabulary>,
    /// The seed of the agents that a file trains, if the host has chosen one.
    pub(crate) seed: Option<u64>,
    /// What the long-term memories start with, if the host has said.
    pub(crate) database: Option<&'a Database>,
    /// The text of the files, for positions and excerpts.
    pub(crate) files: Files,
    /// The paths of those that have been [set aside](Self::set_aside), by name.
    pub(crate) aside: foldhash::HashMap<String, PathBuf>,
    /// The files of Soar rules that could be read again from the disk, by name.
    pub(crate) on_disk: foldhash::HashMap<String, DiskFile>,
    /// Every file that has been read from the store, for a host that watches for changes.
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) identities: foldhash::HashMap<PathBuf, PathBuf>,
    pub(crate) report: Report,
}

impl<'a> LoadContext<'a> {
    pub(crate) fn new(functions: &'a HostFunctions, store: &'a Store) -> Self {
        Self {
            functions,
            store,
            game: None,
            seed: None,
            database: None,
            files: Files::default(),
            aside: Default::default(),
            on_disk: Default::default(),
            paths: Vec::new(),
            identities: Default::default(),
            report: Report::default(),
        }
    }

    /// Reads a file from the store, and records that the load depends on it.
    pub(crate) fn read(&mut self, path: &Path) -> io::Result<Source> {
        let source = self.store.read(path)?;
        let identity = self.identity(path);
        if matches!(self.store, Store::Disk) && Notation::of(source.name()) == Notation::Soar && path.is_file() {
            self.on_disk.extend(DiskFile::new(identity.clone(), &source).map(|file| (source.name().to_owned(), file)));
        }
        self.paths.push(identity);
        Ok(source)
    }

    /// The store's [identity](Store::identity) of a path, which is asked for once, since that takes many calls of the system.
    pub(crate) fn identity(&mut self, path: &Path) -> PathBuf {
        self.identities.entry(path.to_owned()).or_insert_with(|| self.store.identity(path)).clone()
    }

    /// Lets go of the text of a file that has been read, if it can be read again. Few are quoted later.
    pub(crate) fn set_aside(&mut self, path: PathBuf) {
        if matches!(self.store, Store::Disk) && path.is_file() {
            let name = path.display().to_string();
            self.files.forget(&name);
            self.aside.insert(name, path);
        }
    }

    /// Reads one of Soar's databases from the store, and records that the load depends on it.
    pub(crate) fn read_database(&mut self, path: &Path) -> Result<Database, Diagnostic> {
        self.paths.push(self.store.identity(path));
        Database::read_from(self.store, path)
            .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))
    }

    /// Reports a diagnostic, with an excerpt if it is in one of the load's files.
    pub(crate) fn note(&mut self, diagnostic: Diagnostic) {
        // An excerpt of a long line is slow to find, so none is made for a diagnostic that would be dropped.
        if self.report.wants(&diagnostic) {
            let aside = diagnostic.position.as_ref().and_then(|position| self.aside.remove(&*position.file));
            if let Some(Ok(source)) = aside.map(|path| self.store.read(&path)) {
                self.files.keep(source);
            }
            self.report.add(self.files.quote(diagnostic));
        }
    }

    pub(crate) fn note_all(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in diagnostics {
            self.note(diagnostic);
        }
    }
}
