//! The files that one command reads and writes, of which none may have two uses.

use std::path::{Path, PathBuf};

use same_file::{Handle, is_same_file};
use tercel::real_path;

use super::failure::Failure;

/// Parses an output's path. It refuses one that plainly cannot be written now, before there is anything to lose.
pub(crate) fn parse_output_path(word: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(word);
    match path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        Some(folder) => Err(format!("there is no folder {}", folder.display())),
        None if path.is_dir() => Err("it is a folder".into()),
        None => Ok(path),
    }
}

/// Whether two paths lead to one file, however they are spelled or linked, or would if it were made. A pipe or a device
/// has nothing to lose, and so is not the same as anything.
pub(crate) fn is_same(one: &Path, other: &Path) -> bool {
    if one.exists() || other.exists() {
        one.is_file() && other.is_file() && is_same_file(one, other).unwrap_or(false)
    } else {
        real_path(one).is_ok_and(|one| real_path(other).is_ok_and(|other| one == other))
    }
}

/// Whether the path names a stream that the process was started with, and not a place in a folder.
pub(crate) fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start))
}

/// Whether it is the ordinary file that standard output has been sent to.
fn takes_stdout(path: &Path) -> bool {
    path.is_file() && Handle::from_path(path).is_ok_and(|file| Handle::stdout().is_ok_and(|stdout| stdout == file))
}

/// The files that a command has been asked to write, each with its flag.
pub(crate) struct Outputs<'a>(Vec<(&'static str, &'a Path)>);

impl<'a> Outputs<'a> {
    /// Refuses one file for two outputs. Standard output is one too.
    pub(crate) fn new(given: &[(&'static str, Option<&'a Path>)]) -> Result<Self, Failure> {
        let outputs: Vec<_> = given.iter().filter_map(|&(flag, path)| Some((flag, path?))).collect();
        for (place, &(flag, path)) in outputs.iter().enumerate() {
            let twin = outputs[..place].iter().find(|(_, other)| is_same(path, other)).map(|&(flag, _)| flag);
            if let Some(twin) = twin.or((!is_descriptor(path) && takes_stdout(path)).then_some("standard output")) {
                let path = path.display();
                return Err(Failure::input(format_args!(
                    "{twin} and {flag} would both write {path}; give each its own"
                )));
            }
        }
        Ok(Self(outputs))
    }

    /// Refuses to write any of these files, which the command reads.
    pub(crate) fn protect(&self, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<(), Failure> {
        for input in inputs.into_iter().filter(|input| input.as_ref().exists()) {
            if let Some((flag, path)) = self.0.iter().find(|(_, path)| is_same(path, input.as_ref())) {
                let path = path.display();
                let input = input.as_ref().display();
                return Err(Failure::input(format_args!(
                    "{flag} {path} would write over {input}, which this command reads, so it was left alone"
                )));
            }
        }
        Ok(())
    }

    /// These outputs without the one of this flag.
    pub(crate) fn without(&self, flag: &str) -> Self {
        Self(self.0.iter().copied().filter(|&(other, _)| other != flag).collect())
    }
}
