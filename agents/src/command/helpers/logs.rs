//! What the commands that write or read a log share.

use std::{
    fs::File,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use tercel::{
    LogWriter, Overwrite,
    log::{About, Log, LogError, Recording, ReplayError},
};

use super::{
    failure::Failure,
    terminal::{counted, say},
};

/// A run at full speed makes thousands of ticks a second, and would spend its time on a write for each.
const TICKS_PER_WRITE: u64 = 16;

/// The settings for a new log. `is_paced` says that ticks come slowly enough to write each at once.
pub(crate) fn recording(is_paced: bool) -> Recording {
    let mut recording = Recording::default();
    recording.ticks_per_write = if is_paced { 1 } else { TICKS_PER_WRITE };
    recording
}

/// Opens and locks the file for `--record`. An older log stays as it is until the new one starts.
pub(crate) fn open_for_recording(path: &Path, is_forced: bool) -> Result<LogWriter, Failure> {
    let overwrite = if is_forced { Overwrite::Anything } else { Overwrite::Log };
    LogWriter::open(path, overwrite).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            cannot_record(path, "it is not a log, and there is no --force, so it was left alone")
        }
        _ => cannot_record(path, error),
    })
}

/// A failure to write the log at `path`, the value of `--record`. That is always given when there is such a failure.
pub(crate) fn cannot_record<'a>(path: impl Into<Option<&'a Path>>, error: impl std::fmt::Display) -> Failure {
    Failure::input(format_args!("cannot record to {}: {error}", path.into().unwrap_or(Path::new("")).display()))
}

/// A log's file, for naming it in errors.
#[derive(Clone, clap::Args)]
pub(crate) struct LogFile {
    /// A log, as --record writes it
    #[arg(value_name = "LOG")]
    pub(crate) path: PathBuf,
}

impl LogFile {
    pub(crate) fn open(&self) -> Result<Log<File>, Failure> {
        File::open(&self.path).map_err(LogError::from).and_then(Log::new).map_err(|error| self.fault(error))
    }

    pub(crate) fn fault(&self, error: impl Into<ReplayError>) -> Failure {
        match error.into() {
            ReplayError::Log(error) => Failure::input(format_args!("cannot read {}: {error}", self.path.display())),
            error => Failure::input(format_args!("{} does not replay: {error}", self.path.display())),
        }
    }

    /// Says so if the log has turned out to be cut off.
    pub(crate) fn note_if_cut_off(&self, log: &Log<File>) {
        if log.is_cut_off() {
            say(format_args!("note: {} was cut off; its last whole tick is {}", self.path.display(), log.position()));
        }
    }

    /// The failure when the log has ended before a tick that was asked for.
    pub(crate) fn too_short(&self, log: &Log<File>, tick: u64) -> Failure {
        let how = if log.is_cut_off() { "was cut off after" } else { "has" };
        let ticks = counted(log.position(), "tick");
        Failure::input(format_args!("there is no tick {tick}: {} {how} {ticks}", self.path.display()))
    }
}

/// A log's title, such as `tanks, seed 1`.
pub(crate) fn title(about: &About) -> String {
    about.seed.map_or_else(|| about.title.clone(), |seed| format!("{}, seed {seed}", about.title))
}
