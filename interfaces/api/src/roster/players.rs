//! The numbers and names of a roster's players.
//!
//! A player keeps its number until it leaves. Each number is in exactly one state: taken, free, or kept for a player of
//! a snapshot who has yet to join again.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
};

use serde::{Deserialize, Serialize};
use tercel_engine::AgentId;

use super::tally::History;

#[derive(Default)]
pub(super) struct Players {
    /// By number. One that is not taken has no entry and an empty name.
    entries: Vec<Option<Entry>>,
    names: Vec<String>,
    numbers: HashMap<String, usize>,
    free: BTreeSet<usize>,
    /// Those of a snapshot who have yet to join again, by name, each with the number that is kept for it.
    awaited: HashMap<String, (usize, SavedPlayer)>,
}

pub(super) struct Entry {
    pub(super) id: AgentId,
    /// What a log calls the agent's knowledge.
    pub(super) knowledge_name: String,
    pub(super) score: f64,
    pub(super) team: String,
}

/// What a snapshot keeps of a player, under the names of these fields.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct SavedPlayer {
    pub(super) name: String,
    pub(super) score: f64,
    pub(super) history: History,
    #[serde(default)]
    pub(super) team: String,
}

/// A name that is empty, or that another player has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameError(String);

impl fmt::Display for NameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            "" => f.write_str("an agent's name cannot be empty"),
            name => write!(f, "there is already an agent named `{name}`"),
        }
    }
}

impl std::error::Error for NameError {}

impl Players {
    /// Players who are all yet to join again, by number. `None` if two have one name.
    pub(super) fn awaiting(saved: Vec<Option<SavedPlayer>>) -> Option<Self> {
        let mut players = Self::default();
        for player in saved {
            let number = players.add_number();
            let Some(player) = player else {
                players.free.insert(number);
                continue;
            };
            if players.awaited.insert(player.name.clone(), (number, player)).is_some() {
                return None;
            }
        }
        Some(players)
    }

    /// Those who have yet to join again, each with its number.
    pub(super) fn awaited(&self) -> impl Iterator<Item = &(usize, SavedPlayer)> {
        self.awaited.values()
    }

    /// Chooses a newcomer's number, which must then be [filled](Self::fill), and gives it this name. One who is awaited
    /// gets its old number and what was saved of it.
    pub(super) fn reserve(&mut self, name: &str) -> Result<(usize, SavedPlayer), NameError> {
        if name.is_empty() || self.numbers.contains_key(name) {
            return Err(NameError(name.into()));
        }
        let (number, saved) = match self.awaited.remove(name) {
            Some(awaited) => awaited,
            None => (self.reserve_unnamed(), SavedPlayer::default()),
        };
        self.numbers.insert(name.into(), number);
        self.names[number] = name.into();
        Ok((number, saved))
    }

    /// Takes the lowest number that is free, which must then be [filled](Self::fill).
    pub(super) fn reserve_unnamed(&mut self) -> usize {
        self.free.pop_first().unwrap_or_else(|| self.add_number())
    }

    fn add_number(&mut self) -> usize {
        self.entries.push(None);
        self.names.push(String::new());
        self.names.len() - 1
    }

    pub(super) fn fill(&mut self, number: usize, entry: Entry) {
        self.entries[number] = Some(entry);
    }

    /// Sets what a log and a team call an unnamed player. It cannot be [found](Self::find) by that.
    pub(super) fn set_log_name(&mut self, number: usize, name: String) {
        self.names[number] = name;
    }

    /// Frees a player's number and its name.
    pub(super) fn remove(&mut self, number: usize) -> Option<Entry> {
        let entry = self.entries.get_mut(number)?.take()?;
        let name = std::mem::take(&mut self.names[number]);
        self.numbers.remove(&name);
        self.free.insert(number);
        Some(entry)
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    pub(super) fn entry(&self, number: usize) -> Option<&Entry> {
        self.entries.get(number)?.as_ref()
    }

    pub(super) fn entry_mut(&mut self, number: usize) -> Option<&mut Entry> {
        self.entries.get_mut(number)?.as_mut()
    }

    /// A name for each number that has ever been taken.
    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    /// A score for each number that has ever been taken.
    pub(super) fn scores(&self) -> impl Iterator<Item = f64> {
        self.entries.iter().map(|entry| entry.as_ref().map_or(0.0, |entry| entry.score))
    }
}
