//! What the agents of a team share: variables, and who has reserved what.
//!
//! A member has the team to itself for the whole of its step, so each step sees all that earlier ones have done. An agent's
//! own state says what it holds, and the team only indexes that. So nothing is left behind by one that stops or leaves.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::symbol::Constant;

/// The variables and reservations of the agents that have [joined](crate::Agent::join) it. A clone is the same team.
#[derive(Clone, Default)]
pub struct Team(Arc<Mutex<TeamState>>);

#[derive(Default)]
pub(crate) struct TeamState {
    /// Those that have been set.
    pub(crate) variables: BTreeMap<String, Constant>,
    /// By the hash of what is reserved, the names of its holders.
    holders: HashMap<u64, SmallVec<[Arc<str>; 1]>>,
}

/// Something that an agent has reserved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub(crate) struct Hold {
    /// A hash of it, which is the same for every agent.
    pub(crate) key: u64,
    /// How many agents may hold it at once.
    pub(crate) places: u32,
}

/// An agent's place in a team. Dropping it releases all that the agent holds.
pub(crate) struct Member {
    pub(crate) team: Team,
    pub(crate) number: u64,
    /// The team tells its members apart by where their names are, and not by how they read.
    name: Arc<str>,
    /// What the team has it down for.
    held: Vec<Hold>,
}

impl Team {
    /// A variable's value, if the host or a member has set it.
    pub fn get(&self, variable: &str) -> Option<Constant> {
        self.lock().variables.get(variable).cloned()
    }

    /// Sets a variable. Each member has the new value from its next step on.
    pub fn set(&self, variable: &str, value: impl Into<Constant>) {
        self.lock().variables.insert(variable.into(), value.into());
    }

    /// All the variables that have been set, to save. Reservations are in their holders' snapshots.
    pub fn variables(&self) -> BTreeMap<String, Constant> {
        self.lock().variables.clone()
    }

    /// Replaces all the variables, as with those that were saved.
    pub fn set_variables(&self, variables: BTreeMap<String, Constant>) {
        self.lock().variables = variables;
    }

    /// A number that no other team has while this one lasts.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// A step that panics has yet to change the team, so the state behind a poisoned lock is sound.
    pub(crate) fn lock(&self) -> MutexGuard<'_, TeamState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Team {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Team").field("variables", &self.variables()).finish_non_exhaustive()
    }
}

impl Member {
    pub(crate) fn new(team: &Team, number: u64, name: &str) -> Self {
        Self { team: team.clone(), number, name: name.into(), held: Vec::new() }
    }

    /// The names of the others who hold something, if they leave no place for this member.
    pub(crate) fn rivals(&self, team: &TeamState, wanted: Hold) -> Option<String> {
        const MOST_NAMED: usize = 3;
        let holders = team.holders.get(&wanted.key).map_or(&[][..], |holders| holders);
        let others = holders.iter().filter(|name| !Arc::ptr_eq(name, &self.name));
        (others.clone().count() >= wanted.places as usize)
            .then(|| Vec::from_iter(others.take(MOST_NAMED).map(|name| &**name)).join(" and "))
    }

    /// Makes these all that it holds. It does not get one that others have taken, and finds that out in its next step.
    pub(crate) fn hold(&mut self, team: &mut TeamState, wanted: &[Hold]) {
        if self.held == wanted {
            return;
        }
        for Hold { key, .. } in self.held.drain(..) {
            let holders = team.holders.entry(key).or_default();
            holders.retain(|name| !Arc::ptr_eq(name, &self.name));
            if holders.is_empty() {
                team.holders.remove(&key);
            }
        }
        for &hold in wanted {
            if self.rivals(team, hold).is_none() {
                team.holders.entry(hold.key).or_default().push(self.name.clone());
                self.held.push(hold);
            }
        }
    }

    /// [Holds](Self::hold) these, outside a step.
    pub(crate) fn hold_now(&mut self, wanted: &[Hold]) {
        self.hold(&mut self.team.clone().lock(), wanted);
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.hold_now(&[]);
    }
}
