//! One open file with several readers.

use std::{
    fs::File,
    io::{self, ErrorKind, Read, Seek, SeekFrom},
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use same_file::Handle;

/// A clone reads the same file from a position of its own, which a duplicate of the descriptor would not have.
#[derive(Clone)]
pub(crate) struct SharedFile {
    file: Arc<Mutex<File>>,
    position: u64,
}

impl From<File> for SharedFile {
    fn from(file: File) -> Self {
        Self { file: Arc::new(Mutex::new(file)), position: 0 }
    }
}

impl SharedFile {
    fn lock(&self) -> MutexGuard<'_, File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether another ordinary file has taken this one's place at its path.
    pub(super) fn is_replaced_at(&self, path: &Path) -> bool {
        let own = || self.lock().try_clone().and_then(Handle::from_file);
        path.is_file() && Handle::from_path(path).is_ok_and(|there| own().is_ok_and(|own| own != there))
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.lock();
        file.seek(SeekFrom::Start(self.position))?;
        let count = file.read(buffer)?;
        drop(file);
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset).ok_or(ErrorKind::InvalidInput)?,
            SeekFrom::End(_) => self.lock().seek(to)?,
        };
        Ok(self.position)
    }
}
