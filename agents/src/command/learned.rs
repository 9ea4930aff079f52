//! `--save`: an agent's knowledge with all that it has learned, as a file of Soar rules.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use tercel::{Agent, soar_text};

use crate::Failure;

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Refuses a place that is plainly wrong before the agent has learned anything that would be lost.
pub(crate) fn place_to_save(word: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(word);
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron")) {
        Err("what is saved is Soar rules, so give it a name that ends in .soar".into())
    } else if path.is_dir() {
        Err("it is a folder".into())
    } else if !folder_of(&path).is_dir() {
        Err(format!("there is no folder {}", folder_of(&path).display()))
    } else {
        Ok(path)
    }
}

/// The file is replaced whole or not at all, since it may be the very one that the agent was loaded from.
pub(crate) fn save_learned(agent: &Agent, path: &Path) -> Result<(), Failure> {
    let write = || {
        // Unlike a temporary file, one that is created as usual can be read by others.
        let create = |path: &Path| std::fs::File::create_new(path);
        let mut file = tempfile::Builder::new().make_in(folder_of(path), create)?;
        file.write_all(soar_text(&agent.program()).as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(|error| Failure::input(format_args!("cannot save to {}: {error}", path.display())))
}
