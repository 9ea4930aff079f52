//! Where a load finds its files: on disk, or with the host.
//!
//! A load reads knowledge through its store alone, so one whose store is the host never touches the disk.

use std::{
    fmt, io,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use tercel_text::Source;

type Read = dyn Fn(&Path) -> io::Result<Vec<u8>> + Send + Sync;

#[derive(Clone, Default)]
pub(crate) enum Store {
    #[default]
    Disk,
    Host(Arc<Read>),
}

impl Store {
    pub(crate) fn read(&self, path: &Path) -> io::Result<Source> {
        let Self::Host(read) = self else { return Source::read(path) };
        let path = self.identity(path);
        Source::from_bytes(&path, &read(&path)?)
    }

    /// A file's bytes, unless it has more than `most`.
    pub(crate) fn bytes(&self, path: &Path, most: u64) -> io::Result<Vec<u8>> {
        match self {
            Self::Host(read) => read(&self.identity(path)),
            Self::Disk if path.metadata().is_ok_and(|it| !it.is_file()) => Err(io::Error::other("it is not a file")),
            Self::Disk if path.metadata().is_ok_and(|it| it.len() > most) => {
                Err(io::Error::other(format!("it is larger than the limit of {} MB", most / 1_000_000)))
            }
            Self::Disk => std::fs::read(path),
        }
    }

    /// A path that is equal for every name of one file.
    pub(crate) fn identity(&self, path: &Path) -> PathBuf {
        if matches!(self, Self::Disk) {
            return path.canonicalize().unwrap_or_else(|_| path.to_owned());
        }
        // A host's files have no links, so `..` can be taken out by its spelling.
        let mut plain = PathBuf::new();
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir if plain.file_name().is_some() => {
                    plain.pop();
                }
                _ => plain.push(part),
            }
        }
        // The names in a host's archive do not change with the platform.
        if cfg!(windows) && plain.is_relative() { plain.to_string_lossy().replace('\\', "/").into() } else { plain }
    }

    /// Whether there is a file or a folder at a path.
    pub(crate) fn has(&self, path: &Path) -> bool {
        match self {
            Self::Disk => path.exists(),
            Self::Host(read) => read(&self.identity(path)).is_ok(),
        }
    }

    /// Whether there is a file at a path, and not a folder.
    pub(crate) fn has_file(&self, path: &Path) -> bool {
        self.has(path) && (matches!(self, Self::Host(_)) || !path.is_dir())
    }

    /// A host is asked only for files, so a wrong folder shows when one is read from it.
    pub(crate) fn may_have_folder(&self, path: &Path) -> bool {
        matches!(self, Self::Host(_)) || path.is_dir()
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::Disk) { "Disk" } else { "Host" })
    }
}
