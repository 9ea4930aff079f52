//! Saving a file so that no crash can leave half of it.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

/// Writes a file beside `path`, and gives it that name once it is whole and on the disk. A link is followed, and an
/// older file's permissions are kept.
pub fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Unlike a temporary file, one that is created as usual can be read by others.
    let mut file = tempfile::Builder::new().prefix(".tercel-").make_in(folder, |path| File::create_new(path))?;
    old.into_iter().try_for_each(|old| file.as_file().set_permissions(old.permissions()))?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(io::Error::from)
}
