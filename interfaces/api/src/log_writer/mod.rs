//! A log's file, which one recorder has at a time.

#[cfg(unix)]
mod forks;

use std::{
    fs::{self, File, OpenOptions},
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

use tercel_engine::log::MAGIC;

/// Takes a file for a log. It replaces an older log or an empty file, and refuses to replace anything else, or a log
/// that is still being recorded.
pub fn create_log(path: impl AsRef<Path>) -> io::Result<LogWriter> {
    LogWriter::open(path, Overwrite::Log)
}

/// What a new log may take the place of. None takes that of a log that is still being recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overwrite {
    /// No file at all.
    Nothing,
    /// An older log, or an empty file.
    Log,
    /// Any file.
    Anything,
}

/// A file for a log, which other recorders are refused until this is dropped.
///
/// Nothing is replaced before the first write, so a game that fails to start leaves the older log, or no file.
#[derive(Debug)]
pub struct LogWriter {
    file: File,
    stage: Stage,
}

#[derive(Debug)]
enum Stage {
    /// The file was made for this log, at this path.
    Created(PathBuf),
    /// It has what the log will replace.
    Occupied,
    Writing,
}

#[cfg(any(unix, windows))]
fn busy() -> io::Error {
    io::Error::new(ErrorKind::ResourceBusy, "another recorder is writing to it, so it was left alone")
}

impl LogWriter {
    /// Fails with [`ErrorKind::AlreadyExists`] for a file that it may not replace, and with
    /// [`ErrorKind::ResourceBusy`] for one that another recorder has.
    pub fn open(path: impl AsRef<Path>, overwrite: Overwrite) -> io::Result<Self> {
        let path = path.as_ref();
        let is_new = path.symlink_metadata().is_err();
        let mut options = File::options();
        options.write(true).create(true).truncate(false).create_new(overwrite == Overwrite::Nothing);
        let mut writer = Self { file: open_unshared(&mut options, path)?, stage: Stage::Writing };
        #[cfg(unix)]
        forks::withhold(&writer.file);
        // A pipe or a device has nothing to lose, and reading it could wait for ever.
        if !writer.file.metadata()?.is_file() {
            return Ok(writer);
        }
        #[cfg(unix)]
        lock(&writer.file)?;
        // This also fails if a recorder that had the file a moment ago, and wrote nothing, has removed it.
        let mut start = Vec::new();
        File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
        if overwrite != Overwrite::Anything && !MAGIC.starts_with(&start) {
            return Err(io::Error::new(ErrorKind::AlreadyExists, "it exists and is not a log, so it was left alone"));
        }
        let is_own = is_new && start.is_empty();
        writer.stage = if is_own { Stage::Created(std::path::absolute(path)?) } else { Stage::Occupied };
        Ok(writer)
    }
}

/// A lock on Windows would shut out the log's readers too, so there it is opened for one writer only.
#[cfg(windows)]
fn open_unshared(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;

    const FILE_SHARE_READ: u32 = 1;
    const FILE_SHARE_DELETE: u32 = 4;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    let opened = options.share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path);
    opened.map_err(|error| if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) { busy() } else { error })
}

#[cfg(not(windows))]
fn open_unshared(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    options.open(path)
}

#[cfg(unix)]
fn lock(file: &File) -> io::Result<()> {
    file.try_lock().map_err(|error| match error {
        fs::TryLockError::WouldBlock => busy(),
        fs::TryLockError::Error(error) => error,
    })
}

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Stage::Occupied = self.stage {
            self.file.set_len(0)?;
        }
        self.stage = Stage::Writing;
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for LogWriter {
    fn drop(&mut self) {
        // In a forked child it is no longer an ordinary file, and the path is the parent's to remove.
        if let Stage::Created(path) = &self.stage
            && self.file.metadata().is_ok_and(|file| file.is_file())
        {
            _ = fs::remove_file(path);
        }
        #[cfg(unix)]
        {
            // Closing it is not enough while a child that has only just been started has a copy of the descriptor.
            _ = self.file.unlock();
            forks::forget(&self.file);
        }
    }
}
