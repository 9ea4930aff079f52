//! Saving what a roster's agents share, and going on from there.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use tercel_engine::{FrameBudget, RestoreError, Sealed};

use super::Roster;
use crate::{school::School, seat::History};

/// All of a [`Roster`] between two ticks but its agents, which have snapshots of their own, and what it was made with.
/// It saves and loads through any serde format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RosterSnapshot(Stored);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Stored {
    #[serde(rename = "tercel-roster-1")]
    First(Sealed),
}

#[derive(Serialize, Deserialize)]
struct Progress {
    seed: u64,
    ticks: u64,
    past_digest: u64,
    frame_budget: FrameBudget,
    school: School,
    /// By number.
    players: Vec<Option<Player>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Player {
    name: String,
    pub(super) score: f64,
    pub(super) history: History,
}

impl<State> Roster<State> {
    /// Its frame budget, its brains, its tick and its players' numbers and scores, to save with each agent's
    /// [snapshot](tercel_engine::Agent::snapshot).
    pub fn snapshot(&self) -> RosterSnapshot {
        let mut players: Vec<_> = (0..self.entries.len()).map(|player| self.stored(player)).collect();
        self.awaited.values().for_each(|(number, player)| players[*number] = Some(player.clone()));
        self.snapshot_with(players)
    }

    /// A [`snapshot`](Self::snapshot) of a roster that has only this player.
    #[cfg(feature = "json")]
    pub(crate) fn snapshot_of(&self, player: usize) -> RosterSnapshot {
        self.snapshot_with(vec![self.stored(player)])
    }

    fn stored(&self, player: usize) -> Option<Player> {
        let entry = self.entries.get(player)?.as_ref()?;
        let history = self.population.get(entry.id)?.1.tally.history.clone();
        Some(Player { name: self.names[player].clone(), score: entry.score, history })
    }

    fn snapshot_with(&self, players: Vec<Option<Player>>) -> RosterSnapshot {
        RosterSnapshot(Stored::First(Sealed::new(&Progress {
            seed: self.seed,
            ticks: self.ticks,
            past_digest: self.past_digest,
            frame_budget: self.frame_budget.clone(),
            school: self.school.clone(),
            players,
        })))
    }

    /// Makes an empty roster go on from a snapshot. Each restored agent that then [joins](Self::join_as) under its old
    /// name, in any order, has its old number, and all goes on exactly as it would have. An error changes nothing.
    pub fn restore(&mut self, RosterSnapshot(Stored::First(sealed)): &RosterSnapshot) -> Result<(), RestoreError> {
        if !self.is_empty() {
            return Err(RestoreError::Unfit("it must be restored before any agent is"));
        }
        let Progress { seed, ticks, past_digest, frame_budget, school, players } = sealed.open()?;
        let (count, mut free, mut awaited) = (players.len(), BTreeSet::new(), HashMap::new());
        for (number, player) in players.into_iter().enumerate() {
            match player {
                Some(player) => _ = awaited.insert(player.name.clone(), (number, player)),
                None => _ = free.insert(number),
            }
        }
        if awaited.len() + free.len() != count || ticks > i64::MAX as u64 {
            return Err(RestoreError::Damaged("its counts are out of range"));
        }
        self.entries.resize_with(count, || None);
        self.names.resize(count, String::new());
        (self.seed, self.ticks, self.past_digest) = (seed, ticks, past_digest);
        (self.frame_budget, self.school, self.free, self.awaited) = (frame_budget, school, free, awaited);
        Ok(())
    }
}
