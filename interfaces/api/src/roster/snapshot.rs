//! The stored form of a roster. The names of fields and variants here are part of that format.

use serde::{Deserialize, Serialize};
use tercel_engine::{FrameBudget, RestoreError, Sealed};

use super::{players::SavedPlayer, trainer::BrainTrainer};

/// All of a [`Roster`](crate::Roster) between two ticks but its agents, which have snapshots of their own, and what it
/// was made with. It saves and loads through any serde format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RosterSnapshot(Stored);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Stored {
    #[serde(rename = "tercel-roster-1")]
    First(Sealed),
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedRoster {
    pub(super) seed: u64,
    pub(super) ticks: u64,
    pub(super) past_digest: u64,
    pub(super) frame_budget: FrameBudget,
    #[serde(rename = "school")]
    pub(super) trainer: BrainTrainer,
    /// By number.
    pub(super) players: Vec<Option<SavedPlayer>>,
}

impl RosterSnapshot {
    pub(super) fn new(saved: &SavedRoster) -> Self {
        Self(Stored::First(Sealed::new(saved)))
    }

    pub(super) fn open(&self) -> Result<SavedRoster, RestoreError> {
        let Stored::First(sealed) = &self.0;
        sealed.open()
    }
}
