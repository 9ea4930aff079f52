//! Decision logs: what agents sensed, decided and did, with all that is needed to think it through again.
//!
//! A [`Recorder`] writes one, a [`Log`] reads it, and a [`Replay`] runs its agents again and checks them against it.
//! `docs/formats.md` describes the bytes.

mod compression;
mod demonstration;
mod edits;
mod frame;
mod reader;
mod reading;
mod recorder;
mod replay;
mod sink;
mod turn;

use std::io;

use serde::{Deserialize, Serialize};

pub use crate::{explain::Step, symbol::Datum};
pub use {
    demonstration::Demonstration,
    reader::{Completeness, Log, Member, Section, Tick},
    reading::{InputRecord, Reading, SharedReading},
    recorder::{Recorder, Recording},
    replay::{Difference, Player, Replay, ReplayError},
    turn::{Call, Edit, HostCall, Order, StepRecord, Turn},
};

use crate::program::vocabulary::Vocabulary;

/// The version of the format that is written, which is the newest that is read.
pub const VERSION: u32 = 6;

/// The bytes with which every log starts, of whatever version.
pub const MAGIC: [u8; 12] = *b"\x89TERCEL\r\n\x1a\n\0";

/// What a log is of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct About {
    /// The scenario, level or program.
    pub title: String,
    /// The game's seed. Each agent's own is in its snapshots.
    pub seed: Option<u64>,
    /// The game's sensors and commands, against which other knowledge is checked before a replay.
    pub vocabulary: Option<Vocabulary>,
    /// How many seconds of the game a tick is. A recorder takes it from [`Recording::tick_length`], if that is set.
    pub tick_seconds: Option<f64>,
}

impl About {
    /// A title and nothing more.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }
}

/// Why a log cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    /// The reader failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It does not start as a log does.
    #[error("it is not a Tercel log")]
    NotALog,
    /// It was written in a later version of the format.
    #[error("it is a log of version {0}, but the newest known here is {VERSION}")]
    Version(u32),
    /// It ends before it has said what it is of.
    #[error("it was cut off before its first tick")]
    Empty,
    /// It is not as it was written.
    #[error("it is damaged at byte {offset}: {cause}")]
    Damaged {
        /// Where the damaged frame starts.
        offset: u64,
        /// What is wrong.
        cause: String,
    },
}

/// Why a log cannot be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// The writer failed, as on a full disk. What was written before is still a log, and nothing more is added to it.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Two agents were given one name.
    #[error("the log already has an agent named `{0}`")]
    NameTaken(String),
    /// An agent was left out of a tick, which means that it has left, and then came back.
    #[error("`{0}` has left the log, and must be enrolled again")]
    Left(String),
    /// A section's value could not be serialised.
    #[error("section `{name}` cannot be written: {cause}")]
    Section {
        /// The section's name.
        name: String,
        /// What serde said.
        cause: String,
    },
}
