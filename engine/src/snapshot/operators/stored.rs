//! The stored state of an agent that has operators. `docs/formats.md` describes it.
//!
//! Everything goes by the author's names, and nothing by the code's layout. Times are the bits of floats, which every format
//! keeps exactly. Once released these types are frozen.

use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use crate::{
    blackboard::{Answer, Clock, Delivery, Progress, Stage},
    cycle::{Budget, Stop},
    planner::{Problem, Step},
    snapshot::state::{Atom, Episode, Index, State},
    symbol::Identifier,
    team::Hold,
};

/// Names, each with its values. An [`Atom::Object`] is a place among the objects.
pub(crate) type Fields = Vec<(String, Vec<Atom>)>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Operators {
    /// The identity of the whole program.
    pub(crate) knowledge: u64,
    /// The first is the input link.
    pub(crate) objects: Vec<Object>,
    pub(crate) variables: Vec<(String, Atom)>,
    /// Those that have been started, with the times at which they run out.
    pub(crate) timers: Vec<(String, u64)>,
    /// Each with its records, oldest first.
    pub(crate) memories: Vec<(String, Vec<Index>)>,
    pub(crate) provided: Fields,
    pub(crate) histories: Vec<History>,
    /// From the top down.
    pub(crate) runs: Vec<Run>,
    pub(crate) commands: Vec<Command>,
    /// What has been printed and not yet heard.
    pub(crate) speech: String,
    /// The hashes of the candidates that have had their turn in a tick that is not over.
    pub(crate) spent: Vec<u64>,
    /// What the host's functions gave: a hash of each call, its result, and the turn in which it was last wanted.
    pub(crate) results: Vec<(u64, Option<Atom>, u32)>,
    pub(crate) learned: Vec<LearnedValue>,
    /// By the path of the choice. Their rules are places among the learned values.
    pub(crate) episodes: Vec<(String, Episode)>,
    pub(crate) counters: Counters,
    pub(crate) is_selective: bool,
    pub(crate) budget: Budget,
    pub(crate) end: Option<Stop>,
    /// The state of the Soar rules beside the operators.
    pub(crate) rules: Option<State>,
    /// The objects there that stand for these objects, by the ages of these.
    pub(crate) twins: Vec<(u64, Identifier)>,
    /// The fourth version stores it after all the rest, which is as in the third.
    #[serde(skip)]
    pub(crate) details: Details,
}

/// What has to do with failure, events, locals, plans and teams.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Details {
    /// Those of the last tick, and those that wait for the next.
    pub(crate) events: Fields,
    pub(crate) queue: Vec<(String, Atom)>,
    /// The age of the first that a `wait` has taken in the last tick.
    pub(crate) first_taken: Option<NonZeroU64>,
    /// Those that the host has given it.
    pub(crate) traits: Vec<(String, Atom)>,
    /// By the number of each run that has any, its locals and its other slots.
    pub(crate) slots: Vec<(u32, Fields)>,
    pub(crate) bookmarks: Vec<Bookmark>,
    /// A hash of each cooldown and its candidate, and the time at which it is over.
    pub(crate) cooldowns: Vec<(u64, u64)>,
    pub(crate) plans: Vec<Plan>,
    pub(crate) dead_ends: Vec<(u64, u64)>,
    pub(crate) holds: Vec<Hold>,
}

/// Where an operator that resumes was interrupted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    pub(crate) path: String,
    /// A hash of its arguments.
    pub(crate) arguments: i64,
    /// `None` if it was past its last.
    pub(crate) step: Option<String>,
    pub(crate) slots: Fields,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) run: u32,
    /// The names of the operators at the steps' places.
    pub(crate) names: Vec<String>,
    pub(crate) current: Option<Step>,
    pub(crate) rest: Vec<Step>,
    pub(crate) expected: u64,
    pub(crate) failed: Vec<Step>,
    /// The problem of a search that is under way, and how much work that has done.
    pub(crate) search: Option<(Problem, u64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Object {
    /// The host's key.
    pub(crate) key: u64,
    /// It is greater for each object that the agent has met, and 0 for the input link.
    pub(crate) born: u64,
    pub(crate) fields: Fields,
}

/// What outlasts an operator's runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct History {
    pub(crate) path: String,
    pub(crate) runs: u64,
    /// In the order of the file.
    pub(crate) cooldowns: Vec<Option<Period>>,
}

/// A stretch of time whose length a formula gave.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Period {
    /// Its start, if that is known.
    pub(crate) from: Option<u64>,
    pub(crate) until: u64,
    /// A hash of the formula, if that is known.
    pub(crate) formula: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub(crate) path: String,
    pub(crate) id: u32,
    pub(crate) stage: Stage,
    /// With those of the operators above.
    pub(crate) arguments: Vec<(String, Atom)>,
    pub(crate) since: u64,
    pub(crate) lasts: Option<Period>,
    /// The step that its script is at, or `None` if that has ended. It is empty if it has no script.
    pub(crate) step: Option<String>,
    /// For each `once`, whether it has been carried out.
    pub(crate) latches: Vec<bool>,
    /// Whether it has started in the tick in hand.
    pub(crate) is_new: bool,
    pub(crate) epoch: u32,
    pub(crate) births: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Command {
    pub(crate) name: String,
    pub(crate) id: u32,
    pub(crate) delivery: Delivery,
    pub(crate) answer: Answer,
    /// How many new commands Soar rules had given before it.
    pub(crate) after: u8,
    pub(crate) parameters: Vec<(String, Atom)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LearnedValue {
    pub(crate) choice: String,
    pub(crate) situation: String,
    pub(crate) operator: Option<String>,
    pub(crate) updates: u64,
    /// As in a rule's [estimate](crate::snapshot::state::Estimate).
    pub(crate) numbers: [u64; 4],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Counters {
    pub(crate) seed: u64,
    pub(crate) random: [u8; 32],
    pub(crate) decisions: u64,
    pub(crate) firings: u64,
    pub(crate) effort: u64,
    pub(crate) births: u64,
    pub(crate) turn: u32,
    pub(crate) now: u64,
    pub(crate) lead: u64,
    pub(crate) clock: Clock,
    pub(crate) progress: Progress,
}

impl Operators {
    /// The state of an agent that has yet to sense anything, with these counters.
    pub(crate) fn blank(counters: Counters, budget: Budget, is_selective: bool) -> Self {
        Self {
            knowledge: 0,
            objects: vec![Object::default()],
            variables: Vec::new(),
            timers: Vec::new(),
            memories: Vec::new(),
            provided: Vec::new(),
            histories: Vec::new(),
            runs: Vec::new(),
            commands: Vec::new(),
            speech: String::new(),
            spent: Vec::new(),
            results: Vec::new(),
            learned: Vec::new(),
            episodes: Vec::new(),
            counters,
            is_selective,
            budget,
            end: None,
            rules: None,
            twins: Vec::new(),
            details: Details::default(),
        }
    }

    /// The state of a new agent that has this one's budget, its counts, its traits and what it has learned.
    pub(crate) fn afresh(self, newborn: Self) -> Self {
        let Counters { decisions, firings, effort, .. } = self.counters;
        Self {
            counters: Counters { decisions, firings, effort, ..newborn.counters },
            is_selective: self.is_selective,
            budget: self.budget,
            learned: self.learned,
            details: Details { traits: self.details.traits, ..Details::default() },
            rules: match (self.rules, newborn.rules) {
                (Some(own), Some(newborn)) => Some(own.afresh(newborn)),
                (_, newborn) => newborn,
            },
            ..newborn
        }
    }
}
