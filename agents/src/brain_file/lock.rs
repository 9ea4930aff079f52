//! Taking turns to save a file.
//!
//! The lock is the operating system's, so it is released however its holder ends.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use same_file::Handle;

use crate::saving::{real_path, retry_if_denied};

/// The right to save a file, which one thread of one process has at a time.
///
/// A save gives the name to a new file, so the lock is on another beside it, which its holder removes. One that a
/// crash has left is not locked, and goes with the next save.
pub(super) struct SaveLock {
    handle: Handle,
    path: PathBuf,
}

impl SaveLock {
    /// Waits for its turn.
    pub(super) fn acquire(target: &Path) -> io::Result<Self> {
        let target = real_path(target)?;
        let mut name = OsString::from(".tercel-lock-");
        name.push(target.file_name().unwrap_or_default());
        let path = target.with_file_name(name);
        loop {
            if let Some(handle) = retry_if_denied(|| lock(&path))? {
                return Ok(Self { handle, path });
            }
        }
    }
}

/// `None` if whoever was waited for has removed the file, since a lock on that shuts out no newcomer.
fn lock(path: &Path) -> io::Result<Option<Handle>> {
    let handle = Handle::from_file(File::options().write(true).create(true).truncate(false).open(path)?)?;
    handle.as_file().lock()?;
    match Handle::from_path(path) {
        Ok(named) if named == handle => Ok(Some(handle)),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => handle.as_file().unlock().map(|()| None),
    }
}

impl Drop for SaveLock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
        // Closing it is not enough if a child that was forked meanwhile has a copy of the descriptor.
        _ = self.handle.as_file().unlock();
    }
}
