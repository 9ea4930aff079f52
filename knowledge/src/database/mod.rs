//! Soar's own database files, which are SQLite's. One file may have both memories.
//!
//! A file is read from its bytes and written as bytes, so the host decides where it lies and how it is saved.

#[cfg(feature = "sqlite")]
mod episodic;
#[cfg(feature = "sqlite")]
mod file;
#[cfg(feature = "sqlite")]
mod semantic;

use std::{path::Path, sync::Arc};

use tercel_engine::{
    Agent,
    program::{ActivationMode, Concepts, Episodes},
};

use crate::store::Store;

/// The largest file that is read, in bytes.
const MAX_BYTES: u64 = 2_000_000_000;

/// The contents of long-term memories, on their way to or from a database file of Soar's.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Database {
    /// Its semantic memory, if it has one.
    pub concepts: Option<Arc<Concepts>>,
    /// Its episodic memory, if it has one.
    pub episodes: Option<Arc<Episodes>>,
    /// What the concepts' activations stand for. Soar takes this from a file, whatever its settings say.
    pub mode: Option<ActivationMode>,
}

/// Why a database cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct DatabaseError(String);

impl Database {
    /// All that an agent has in its long-term memories now.
    pub fn of(agent: &Agent) -> Self {
        Self {
            concepts: Some(agent.concepts()).filter(|concepts| !concepts.is_empty()),
            episodes: Some(agent.episodes()).filter(|episodes| !episodes.times().is_empty()),
            mode: Some(agent.knowledge().program().settings.semantic.mode),
        }
    }

    /// Reads a file, which is not changed. Without the feature `sqlite` it always fails.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, DatabaseError> {
        Self::read_from(&Store::Disk, path.as_ref())
    }

    pub(crate) fn read_from(store: &Store, path: &Path) -> Result<Self, DatabaseError> {
        Self::from_bytes(&store.bytes(path, MAX_BYTES).map_err(|error| DatabaseError(error.to_string()))?)
    }

    /// Reads a file's bytes. Without the feature `sqlite` it always fails.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DatabaseError> {
        #[cfg(feature = "sqlite")]
        return file::read(bytes);
        #[cfg(not(feature = "sqlite"))]
        Err(DatabaseError(format!("its {} bytes can be read only with Tercel's feature `sqlite`", bytes.len())))
    }

    /// The bytes of a file that Soar opens with `--set path`, `--set database file` and `--set append on`.
    #[cfg(feature = "sqlite")]
    pub fn to_bytes(&self) -> Result<Vec<u8>, DatabaseError> {
        file::write(self)
    }
}
