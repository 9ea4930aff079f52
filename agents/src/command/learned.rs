//! `--save`: keeping the rules that an agent has learned.

use std::{
    fmt::Display,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use tercel::{Agent, replace_file, soar_text};

use crate::Failure;

/// The first line of what `--save` writes.
const SAVED: &str = "# Saved by Tercel. `--save` may replace a file that starts with this line.";

/// Refuses a place that is plainly wrong before anything has been learned that would be lost.
pub(crate) fn place_to_write(word: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(word);
    match path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        Some(folder) => Err(format!("there is no folder {}", folder.display())),
        None if path.is_dir() => Err("it is a folder".into()),
        None => Ok(path),
    }
}

pub(crate) fn place_to_save(word: &str) -> Result<PathBuf, String> {
    if Path::new(word).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron")) {
        return Err("what is saved is Soar rules, so give it a name that ends in .soar".into());
    }
    place_to_write(word)
}

/// Refuses to replace a file, unless it was saved before or is the very one that the agent is loaded from.
pub(crate) fn check_save(path: &Path, source: &Path) -> Result<(), Failure> {
    let refusal = |cause: &dyn Display| Err(Failure::input(format_args!("cannot save to {}: {cause}", path.display())));
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        Ok(metadata) if !metadata.is_file() => return refusal(&"it is not an ordinary file"),
        _ => {}
    }
    let mut start = Vec::new();
    match File::open(path).and_then(|file| file.take(SAVED.len() as u64).read_to_end(&mut start)) {
        Err(error) => refusal(&format_args!("it cannot be read, so it was left alone: {error}")),
        Ok(_) if start.is_empty() || start == SAVED.as_bytes() => Ok(()),
        Ok(_) if path.canonicalize().ok() == source.canonicalize().ok() => Ok(()),
        Ok(_) => refusal(&"it was not written by --save, so it was left alone"),
    }
}

pub(crate) fn save_learned(agent: &Agent, path: &Path) -> Result<(), Failure> {
    replace_file(path, format!("{SAVED}\n{}", soar_text(&agent.program())).as_bytes())
        .map_err(|error| Failure::input(format_args!("cannot save to {}: {error}", path.display())))
}
