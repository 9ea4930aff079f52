//! The stored form of a roster. The names of fields and variants here are part of that format.

use serde::{Deserialize, Serialize};
use tercel_engine::{FrameBudget, RestoreError, Sealed};

use super::{players::SavedPlayer, teams::SavedTeams, trainer::BrainTrainer};

/// All of a [`Roster`](crate::Roster) between two ticks but its agents, which have snapshots of their own, and what it
/// was made with. It saves and loads through any serde format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RosterSnapshot(Stored);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Stored {
    /// Version 1 is the same, but has no teams.
    #[serde(rename = "tercel-roster-2", alias = "tercel-roster-1")]
    Roster(Sealed),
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
    #[serde(default)]
    pub(super) teams: SavedTeams,
}

impl RosterSnapshot {
    pub(super) fn new(saved: &SavedRoster) -> Self {
        Self(Stored::Roster(Sealed::new(saved)))
    }

    pub(super) fn open(&self) -> Result<SavedRoster, RestoreError> {
        let Stored::Roster(sealed) = &self.0;
        sealed.open()
    }
}
