//! `--save`: an agent's knowledge with all that it has learned, as a file of Soar rules.

use std::{
    io::{self, Write},
    path::Path,
};

use tercel::{Agent, soar_text};

use crate::Failure;

/// The file is replaced whole or not at all, since it may be the very one that the agent was loaded from.
pub(crate) fn save_learned(agent: &Agent, path: &Path) -> Result<(), Failure> {
    let write = || {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron")) {
            return Err(io::Error::other("what is saved is Soar rules, so give it a name that ends in .soar"));
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(soar_text(&agent.program()).as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(|error| Failure::input(format_args!("cannot save to {}: {error}", path.display())))
}
