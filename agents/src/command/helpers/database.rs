//! `--import-memory` and `--export-memory`: Soar's own database files.

use std::path::Path;

use tercel::{Agent, Database, Loader};

use super::{
    failure::Failure,
    output::{Kind, Output},
};

/// Makes a loader start the long-term memories from a file, if one is given.
pub(crate) fn importing(loader: Loader, path: Option<&Path>) -> Result<Loader, Failure> {
    let Some(path) = path else { return Ok(loader) };
    let database = Database::read(path)
        .map_err(|error| Failure::input(format_args!("cannot read {}: {error}", path.display())))?;
    Ok(loader.database(database))
}

/// The file that `--export-memory` is to write.
pub(crate) struct Export(Output);

impl Export {
    /// Checks that it can be written, before any time is spent on the work.
    pub(crate) fn check(path: &Path, is_forced: bool) -> Result<Self, Failure> {
        Output::check(path, Kind::Database, is_forced).map(Self)
    }

    pub(crate) fn write(&self, agent: &Agent) -> Result<(), Failure> {
        let database = Database::of(agent);
        if database.concepts.is_none() && database.episodes.is_none() {
            return Err(Failure::input(
                "--export-memory: the agent has no concepts and no episodes; it records episodes only if a rule tests ^epmem",
            ));
        }
        let bytes = database.to_bytes().map_err(|error| Failure::input(format_args!("--export-memory: {error}")))?;
        self.0.write(|out| Ok(out.write_all(&bytes)?))
    }
}
