//! What the commands that write or read a log share.

use std::{
    fs::File,
    io::{ErrorKind, Read, Seek},
    path::{Path, PathBuf},
};

use tercel::{
    LogWriter, Overwrite,
    log::{About, Log, LogError, Recording, ReplayError, Section, Tick},
};

use super::{
    failure::Failure,
    terminal::{counted, say},
};

/// A run at full speed makes thousands of ticks a second, and would spend its time on a write for each.
const TICKS_PER_WRITE: u64 = 16;

/// These settings, for a run at full speed.
pub(crate) fn at_full_speed(mut recording: Recording) -> Recording {
    recording.ticks_per_write = TICKS_PER_WRITE;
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
    pub(crate) fn note_if_cut_off(&self, log: &Log<impl Read + Seek>) {
        if log.is_cut_off() {
            say(format_args!("note: {} was cut off; its last whole tick is {}", self.path.display(), log.position()));
        }
    }

    /// The failure when the log has ended before a tick that was asked for.
    pub(crate) fn too_short(&self, log: &Log<impl Read + Seek>, tick: u64) -> Failure {
        let how = if log.is_cut_off() { "was cut off after" } else { "has" };
        let ticks = counted(log.position(), "tick");
        Failure::input(format_args!("there is no tick {tick}: {} {how} {ticks}", self.path.display()))
    }
}

/// Whether a section has another value than it had before this tick.
pub(crate) fn has_changed(tick: &Tick, section: &str) -> bool {
    tick.changed.iter().any(|changed| **changed == *section)
}

/// The players' names, by the numbers that they have in the log's sections now.
pub(crate) fn player_names<R: Read + Seek>(log: &Log<R>) -> Vec<String> {
    log.section("players").and_then(Section::read).unwrap_or_default()
}

/// The numbers of the players to whom the game gave no turn in the last tick that was read.
pub(crate) fn out_of_play<R: Read + Seek>(log: &Log<R>) -> Vec<usize> {
    log.section("out_of_play").and_then(Section::read).unwrap_or_default()
}

/// A log's title, such as `tanks, seed 1`.
pub(crate) fn title(about: &About) -> String {
    about.seed.map_or_else(|| about.title.clone(), |seed| format!("{}, seed {seed}", about.title))
}
