//! An agent's stored state. `docs/formats.md` describes it.
//!
//! It says what the agent believes and why, and nothing of how the engine lays that out or finds matches. Records name
//! one another by their places in these tables. Once released these types are frozen: a change makes a new version.
//! Every field is always written, since formats such as bincode have no way to tell that one is missing.

use serde::{Deserialize, Serialize};

use super::memories::Memories;
use crate::{
    compile::{Knowledge, plan::PreferenceKind},
    cycle::{Budget, Phase, Stop},
    decide::Impasse,
    memory::{Level, Origin},
    program::{Rule, Support},
    symbol::Identifier,
};

pub(crate) type Index = u32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    /// The identity of the whole program.
    pub(crate) knowledge: u64,
    /// The identities of the rules that are mentioned.
    pub(crate) rules: Vec<u64>,
    pub(crate) symbols: Vec<Atom>,
    pub(crate) objects: Vec<Object>,
    /// Oldest first.
    pub(crate) elements: Vec<Element>,
    /// Those of one substate are in the order in which they were made.
    pub(crate) instantiations: Vec<Instantiation>,
    /// Those of one instantiation are together, in its order.
    pub(crate) preferences: Vec<Preference>,
    /// From the top down.
    pub(crate) goals: Vec<Goal>,
    /// The matches that have yet to fire.
    pub(crate) agenda: Vec<Waiting>,
    pub(crate) links: Links,
    pub(crate) cycle: Cycle,
    pub(crate) counters: Counters,
    pub(crate) budget: Budget,
    /// If the agent has stopped, only its working memory and stack are kept.
    pub(crate) end: Option<Stop>,
    /// None if its knowledge lets it learn nothing. Version 1 then left it out.
    #[serde(default)]
    pub(crate) learned: Option<Box<Learned>>,
    /// It is stored beside the state, from version 5 on.
    #[serde(skip)]
    pub(crate) memories: Option<Box<Memories>>,
}

impl State {
    /// Whether the agent has neither sensed nor thought.
    pub(crate) fn is_newborn(&self) -> bool {
        (self.counters.decisions, self.counters.firings) == (0, 0)
            && self.links.reading.is_empty()
            && self.memories.iter().all(|memories| memories.is_empty())
            && self.learned.iter().all(|it| it.rules.is_empty() && it.estimates.is_empty())
    }

    /// Makes it fit for knowledge that has taken in what the agent has learned. See [`crate::Controls::revise`].
    pub(crate) fn revise(&mut self, old: &Knowledge, new: &Knowledge, removed: &[u32], keeps_episodes: bool) {
        let identities = &old.identities().rules;
        let removed: foldhash::HashSet<_> =
            removed.iter().filter_map(|&it| identities.get_index(it as usize)).collect();
        // No rule has the complement of an identity, and no knowledge that of its own.
        self.rules.iter_mut().filter(|rule| removed.contains(*rule)).for_each(|rule| *rule = !*rule);
        self.knowledge = !new.identities().program;
        self.learned.iter_mut().for_each(|learned| learned.rules.clear());
        self.memories.iter_mut().for_each(|memories| memories.revise(&new.program.concepts, keeps_episodes));
        let (before, now) = (&old.program.settings.exploration, &new.program.settings.exploration);
        if before.epsilon != now.epsilon {
            self.counters.epsilon = now.epsilon.to_bits();
        }
        if before.temperature != now.temperature {
            self.counters.temperature = now.temperature.to_bits();
        }
    }

    /// The state of a new agent that has this one's budget, its counts and what it has learned.
    pub(crate) fn afresh(self, newborn: Self) -> Self {
        let random = newborn.counters.random;
        let timetag = self.counters.timetag.max(newborn.counters.timetag);
        let learned =
            self.learned.map(|it| Box::new(Learned { rules: it.rules, estimates: it.estimates, ..Learned::default() }));
        Self {
            knowledge: self.knowledge,
            rules: self.rules,
            links: Links { is_selective: self.links.is_selective, ..newborn.links },
            counters: Counters { random, timetag, ..self.counters },
            budget: self.budget,
            learned,
            memories: self.memories.map(|memories| Box::new(memories.afresh())),
            ..newborn
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Atom {
    Object(Index),
    Text(String),
    Integer(i64),
    /// Its bits, which every format keeps exactly.
    Float(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Object {
    pub(crate) name: Identifier,
    pub(crate) level: Level,
    /// It is or was a state.
    pub(crate) anchored: bool,
    pub(crate) unlinked: bool,
    pub(crate) force_learn: bool,
    pub(crate) dont_learn: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Element {
    pub(crate) timetag: u64,
    pub(crate) object: Index,
    pub(crate) attribute: Index,
    pub(crate) value: Index,
    pub(crate) origin: Origin,
    pub(crate) presence: Presence,
    /// A sum of the `mark` constants.
    pub(crate) marks: u8,
    /// The preferences in force for it, in order of precedence.
    pub(crate) preferences: Vec<Index>,
    /// The preference that explains it or, for an impasse's item, the proposal.
    pub(crate) cause: Option<Index>,
    /// The level of the state whose dependency set holds it, or 0.
    pub(crate) dependent: Level,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Presence {
    Present,
    /// It has preferences, but they keep it out of working memory.
    Hidden,
    /// Only a trace remembers it.
    Gone,
}

pub(crate) mod mark {
    /// It keeps its value linked.
    pub(crate) const LINK: u8 = 1;
    /// It has o-support from the top state.
    pub(crate) const PERSISTENT: u8 = 2;
    /// It is a command that the host has been given.
    pub(crate) const DELIVERED: u8 = 4;
    /// It is one of the links to Soar's modules, and no rule has touched its slot.
    pub(crate) const MODULE_LINK: u8 = 8;
    /// Its object was a state when it was made.
    pub(crate) const OF_STATE: u8 = 16;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Instantiation {
    /// None if a reload has removed it.
    pub(crate) rule: Option<Index>,
    pub(crate) level: Level,
    pub(crate) support: Support,
    pub(crate) justification: bool,
    /// Its state has gone.
    pub(crate) orphan: bool,
    /// It has been weighed for a goal dependency set.
    pub(crate) weighed: bool,
    pub(crate) standing: Standing,
    pub(crate) trace: Vec<Ground>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Standing {
    /// These elements match its rule's conditions, in the author's order, or are its justification's grounds.
    Holds(Vec<Index>),
    /// It is about to retract. If a negation ended it, this is a hash of the timetags that it had matched; else 0.
    Lost(u64),
    Over,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Ground {
    Matched {
        element: Index,
        cause: Option<Index>,
        level: Level,
    },
    Selector(Index),
    /// One of a rule's negations that can be part of a justification, by its place among those.
    Negation {
        rule: Index,
        place: Index,
        arguments: Vec<Index>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Preference {
    pub(crate) instantiation: Index,
    pub(crate) element: Index,
    pub(crate) kind: PreferenceKind,
    /// The bits of a float.
    pub(crate) number: u64,
    /// For a result, its justification's copy of this preference.
    pub(crate) twin: Option<Index>,
    pub(crate) spent: bool,
    /// The place of the action that made it, or 65535 for `deep-copy`. Version 1 left it out if it was 0.
    #[serde(default)]
    pub(crate) action: u16,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Goal {
    pub(crate) state: Index,
    pub(crate) impasse: Option<Impasse>,
    pub(crate) selected: Option<Index>,
    pub(crate) changed: bool,
    pub(crate) verified: bool,
    pub(crate) suspended: Option<Support>,
    pub(crate) selectors: Vec<Index>,
    pub(crate) proposer: Option<Index>,
    pub(crate) has_dependencies: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Waiting {
    pub(crate) rule: Index,
    pub(crate) elements: Vec<Index>,
    pub(crate) level: Level,
    pub(crate) support: Support,
    /// Whether it has yet to interrupt the agent.
    pub(crate) interrupts: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Links {
    pub(crate) input: Index,
    pub(crate) output: Index,
    /// The last reading, in the order in which it was written.
    pub(crate) reading: Vec<(Index, Key)>,
    pub(crate) is_selective: bool,
    pub(crate) has_module_links: bool,
}

/// What tells a sensed element from others of its attribute.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Key {
    /// It is the only one.
    Single,
    /// It is one of several constants.
    Value,
    /// It leads to an object of its own, with the host's key.
    Member(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cycle {
    pub(crate) phase: Phase,
    pub(crate) waves: u32,
    pub(crate) leader: Level,
    pub(crate) support: Support,
    pub(crate) orphans: bool,
    pub(crate) highest_change: Level,
    /// Elements, and owners of activities, whose preferences have changed since they were decided.
    pub(crate) undecided: Vec<Index>,
    pub(crate) undecided_activities: Vec<Index>,
    pub(crate) has_prohibited: bool,
    /// The rule that has asked for an interrupt, and those whose matches will cause one although they have fired.
    pub(crate) interrupter: Option<Index>,
    pub(crate) interrupts: Vec<Index>,
    /// The rules of the latest firings, as a ring.
    pub(crate) recent: [Option<Index>; 8],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Counters {
    pub(crate) seed: u64,
    /// The state of a xoshiro256++ generator.
    pub(crate) random: [u8; 32],
    pub(crate) decisions: u64,
    pub(crate) firings: u64,
    /// The last timetag, the last number for each letter, and the last number of `make-constant-symbol`.
    pub(crate) timetag: u64,
    pub(crate) names: [u64; 26],
    pub(crate) constants: u64,
    /// The bits of two floats.
    pub(crate) epsilon: u64,
    pub(crate) temperature: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Learned {
    /// The rules that it has added to its knowledge, oldest first.
    pub(crate) rules: Vec<LearnedRule>,
    /// Justifications that chunks may rest on, each as the rule that it would be, and those that none may.
    pub(crate) forms: Vec<(Index, Rule)>,
    pub(crate) unlearnable: Vec<Index>,
    pub(crate) estimates: Vec<Estimate>,
    /// By level.
    pub(crate) episodes: Vec<Episode>,
    /// By the `^:task` that names them.
    pub(crate) tasks: Vec<(String, Episode)>,
    /// The states down to this level have had a result in a state below them.
    pub(crate) above_result: Level,
    pub(crate) chunks_in_decision: u32,
    /// The rules whose results have repeated a known rule in this decision.
    pub(crate) repeats: Vec<Index>,
    /// Whether it has warned that it may add no more rules.
    pub(crate) is_full: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LearnedRule {
    pub(crate) rule: Rule,
    pub(crate) identity: u64,
    /// The identities of the rules that it was learned from.
    pub(crate) sources: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Estimate {
    pub(crate) rule: Index,
    pub(crate) updates: u64,
    /// The bits of the immediate and the future part of the value, and of delta-bar-delta's two numbers.
    pub(crate) numbers: [u64; 4],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Episode {
    /// The rules that supported the last learned choice.
    pub(crate) rules: Vec<Index>,
    /// The bits of the discounted reward since then.
    pub(crate) reward: u64,
    /// How many operators without such support, and how many decisions in substates, have come since then.
    pub(crate) gap: u32,
    pub(crate) below: u32,
    /// Rules, and the bits of their eligibility traces.
    pub(crate) traces: Vec<(Index, u64)>,
    /// The bits of a task's score when it was last seen.
    pub(crate) score: Option<u64>,
}

/// What an agent brings to a population: its claim on turns, and its part in a communal brain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Membership {
    pub(crate) pace: Pace,
    /// None if its knowledge has no brain, or it has yet to use it.
    pub(crate) eligibility: Option<Vec<Eligible>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pace {
    /// The bits of two floats: the turns that it asks for in a frame, and those that it is owed.
    pub(crate) rate: u64,
    pub(crate) credit: u64,
    /// The usual work of its turns, how many it has had, and the work of the last if that has yet to be paid for.
    pub(crate) cost: u64,
    pub(crate) turns: u64,
    pub(crate) spent: u64,
}

/// One weight of a brain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Eligible {
    pub(crate) operator: String,
    /// For how many more ticks the operator has a part in what happens.
    pub(crate) trace: u32,
    /// The bits of the weight that the agent is trying in place of the brain's.
    pub(crate) trial: Option<u64>,
}
