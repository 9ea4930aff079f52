//! `--view`: the viewer's server, beside the match whose log it follows.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use crate::command::helpers::{
    failure::Failure,
    logs::LogFile,
    terminal::say,
    viewer::{Listener, Server},
};

/// A log that is about to be recorded, open for reading.
pub(super) struct ViewedLog {
    reader: File,
    path: PathBuf,
}

impl ViewedLog {
    /// The file of `--record`, which has been opened for writing.
    pub(super) fn at(path: &Path) -> Result<Self, Failure> {
        let unreadable = |cause| Failure::input(format_args!("--view cannot read {}: {cause}", path.display()));
        if !path.is_file() {
            return Err(unreadable("it is not an ordinary file".into()));
        }
        Ok(Self { reader: File::open(path).map_err(|error| unreadable(error.to_string()))?, path: path.into() })
    }

    /// A file with no name, which goes when the command ends in any way. Also returns the handle to write it through.
    pub(super) fn temporary() -> Result<(Self, File), Failure> {
        let cannot = |error| Failure::input(format_args!("--view has no temporary file: {error}"));
        let file = tempfile::NamedTempFile::new().map_err(cannot)?;
        let reader = file.reopen().map_err(cannot)?;
        Ok((Self { reader, path: file.path().into() }, file.into_file()))
    }

    /// Starts the server, once the recording has started.
    pub(super) fn serve(self, listener: Listener) -> Result<Server, Failure> {
        let server = Server::start(&LogFile { path: self.path }, self.reader.into(), None, listener)?;
        say(format_args!("Watch the match at {}", server.url()));
        Ok(server)
    }
}
