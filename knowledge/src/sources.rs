//! The texts that a knowledge base's positions point into, for its logs to carry.

use std::{hash::BuildHasher, path::PathBuf};

use foldhash::fast::FixedState;
use indexmap::IndexSet;
use tercel_engine::{SourceFile, program::Program};
use tercel_text::{Files, Source};

/// A file with more text is left out. No one reads such a file, and it is mostly concepts.
const MOST_BYTES: usize = 16 << 20;

/// A file of Soar rules on the disk. Those can be large, so they are read again if they are wanted, and not kept.
#[derive(Clone)]
pub(crate) struct DiskFile {
    path: PathBuf,
    hash: u64,
}

fn hash(source: &Source) -> u64 {
    FixedState::default().hash_one(source.text())
}

impl DiskFile {
    pub(crate) fn new(path: PathBuf, source: &Source) -> Option<Self> {
        (source.text().len() <= MOST_BYTES).then(|| Self { path, hash: hash(source) })
    }

    /// `None` if the file has changed since it was loaded, so that the positions would be wrong.
    fn read(&self, name: &str) -> Option<SourceFile> {
        let source = Source::read(&self.path).ok().filter(|source| hash(source) == self.hash)?;
        Some(SourceFile { name: name.into(), text: source.text().into() })
    }
}

pub(crate) struct Sources {
    kept: Vec<SourceFile>,
    on_disk: Vec<(String, DiskFile)>,
}

impl Sources {
    /// A load's operator files, and those of its other files that have a rule of the program.
    pub(crate) fn new(program: &Program, files: &Files, on_disk: &foldhash::HashMap<String, DiskFile>) -> Self {
        let mut names: IndexSet<&str> = files.parsed_names().collect();
        for rules in program.rules.chunk_by(|one, other| one.position.file == other.position.file) {
            names.insert(&rules[0].position.file);
        }
        let mut sources = Self { kept: Vec::new(), on_disk: Vec::new() };
        for name in names {
            if let Some(file) = on_disk.get(name) {
                sources.on_disk.push((name.into(), file.clone()));
            } else if let Some(source) = files.get(name).filter(|source| source.text().len() <= MOST_BYTES) {
                sources.kept.push(SourceFile { name: name.into(), text: source.text().into() });
            }
        }
        sources
    }

    pub(crate) fn read(&self) -> Vec<SourceFile> {
        let from_disk = self.on_disk.iter().filter_map(|(name, file)| file.read(name));
        self.kept.iter().cloned().chain(from_disk).collect()
    }
}
