//! The folder that a Soar file's paths are relative to, as `source`, `cd`, `pushd` and `popd` change it.
//!
//! It belongs to one load. The process's own working directory is never changed.

use std::path::PathBuf;

use super::script::Word;
use crate::store::Store;

#[derive(Default)]
pub(super) struct Directories {
    current: PathBuf,
    /// What `popd` goes back to, last first.
    pushed: Vec<PathBuf>,
}

impl Directories {
    /// A path as Soar reads it or, if nothing is there, with its backslashes taken as Windows separators.
    pub(super) fn resolve(&self, word: &Word, store: &Store) -> PathBuf {
        let [unescaped, as_written] = [&word.text, &word.raw].map(|path| self.current.join(path.replace('\\', "/")));
        if store.has(&unescaped) { unescaped } else { as_written }
    }

    pub(super) fn absolute(&self) -> PathBuf {
        let folder = self.current.join(".");
        folder.canonicalize().unwrap_or(folder)
    }

    /// Goes to a folder, and returns the one that was current.
    pub(super) fn change(&mut self, folder: PathBuf) -> PathBuf {
        std::mem::replace(&mut self.current, folder)
    }

    pub(super) fn push(&mut self, folder: PathBuf) {
        let previous = self.change(folder);
        self.pushed.push(previous);
    }

    pub(super) fn pop(&mut self) -> Result<(), String> {
        self.current = self.pushed.pop().ok_or("`popd` has no `pushd` before it")?;
        Ok(())
    }
}
