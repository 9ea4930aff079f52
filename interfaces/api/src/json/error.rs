//! The error of the JSON front.

use std::fmt;

use tercel_engine::{RestoreError, log::RecordError};

use crate::roster::NameError;

/// What was wrong with a call to a [`JsonRoster`](super::JsonRoster). Such a call has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RosterError {
    /// There is no agent of that name, or there is one already.
    Agent(String),
    /// The sensors, an event or the world do not fit the vocabulary.
    Sensors(String),
    /// A snapshot is damaged, or of other knowledge; or an agent cannot take up new knowledge.
    Snapshot(String),
    /// The log could not be written.
    Log(String),
    /// Another argument is out of its range.
    Argument(String),
}

impl fmt::Display for RosterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Agent(text) | Self::Sensors(text) | Self::Snapshot(text) | Self::Log(text) | Self::Argument(text)) =
            self;
        f.write_str(text)
    }
}

impl std::error::Error for RosterError {}

impl From<NameError> for RosterError {
    fn from(error: NameError) -> Self {
        Self::Agent(error.to_string())
    }
}

impl From<RestoreError> for RosterError {
    fn from(error: RestoreError) -> Self {
        Self::Snapshot(error.to_string())
    }
}

impl From<RecordError> for RosterError {
    fn from(error: RecordError) -> Self {
        Self::Log(error.to_string())
    }
}
