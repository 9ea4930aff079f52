//! Saving a file so that no crash can leave half of it.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use tempfile::NamedTempFile;

/// Writes a file beside `path`, and gives it that name once it is whole and on the disk. A link is followed, and an
/// older file's permissions are kept.
pub fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut replacement = Replacement::new(path)?;
    replacement.write_all(content)?;
    replacement.commit()
}

/// The file that writing to `path` would reach, whether or not it exists yet: an absolute path with no links in it.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    // A loop of links is another error than `NotFound`, so this ends.
    loop {
        let missing = match fs::canonicalize(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => error,
            found => return found,
        };
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Err(missing) };
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(fs::canonicalize(folder)?.join(name)),
        }
    }
}

/// Windows denies access to a file that is being removed, and to the name of one that anyone is reading. Both soon pass,
/// so there an attempt that is denied is made again for two seconds.
pub(crate) fn retry_if_denied<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let retries = if cfg!(windows) { 200 } else { 0 };
    for _ in 0..retries {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => thread::sleep(Duration::from_millis(10)),
            outcome => return outcome,
        }
    }
    attempt()
}

/// A file that is written piece by piece, and takes the place of another only once it is whole. If it is dropped before
/// [`commit`](Self::commit), nothing has changed.
///
/// ```
/// use std::io::Write;
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("scores.txt");
/// let mut file = tercel::Replacement::new(&path)?;
/// file.write_all(b"red 3")?;
/// assert!(!path.exists());
/// file.commit()?;
/// assert_eq!(std::fs::read(&path)?, b"red 3");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Replacement {
    file: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    /// Starts a file that is to take the place of `path`.
    pub fn new(path: &Path) -> io::Result<Self> {
        let old = path.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        let target = real_path(path)?;
        // Unlike a temporary file, one that is created as usual can be read by others.
        let create = |path: &Path| File::create_new(path);
        let file = tempfile::Builder::new().prefix(".tercel-").make_in(target.with_file_name(""), create)?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self { file, target })
    }

    /// Puts it on the disk, and in its place.
    pub fn commit(self) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        let mut path = self.file.into_temp_path();
        retry_if_denied(|| fs::rename(&path, &self.target))?;
        path.disable_cleanup(true);
        Ok(())
    }

    /// Leaves the older file alone, and keeps this one beside it, as `wise.1.soar` is beside `wise.soar`. Returns its path.
    pub fn keep_beside(self) -> io::Result<PathBuf> {
        let Self { mut file, target } = self;
        file.as_file().sync_all()?;
        let mut number = 0u64;
        loop {
            number += 1;
            let ending = target.extension().unwrap_or_default();
            let path = target.with_extension(number.to_string()).with_added_extension(ending);
            match file.persist_noclobber(&path) {
                Ok(_) => return Ok(path),
                Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => file = failed.file,
                Err(failed) => return Err(failed.error),
            }
        }
    }
}

impl Write for Replacement {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.as_file().flush()
    }
}
