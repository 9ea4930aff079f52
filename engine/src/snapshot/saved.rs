//! An agent's stored state, whichever kinds of rule it has.

use serde::{Serialize, Serializer};

use super::{
    capture,
    memories::Memories,
    operators::{migration, stored::Operators},
    state::{Counters, State},
};
use crate::{
    compile::KnowledgeBase,
    cycle::{AgentState, Budget},
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Saved {
    Rules(Box<State>),
    Operators(Box<Operators>),
}

/// A log tells the kind by the agent's knowledge.
impl Serialize for Saved {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Rules(state) => (state, self.memories()).serialize(serializer),
            Self::Operators(state) => (state, &state.details, self.memories()).serialize(serializer),
        }
    }
}

impl Saved {
    /// The long-term memories of its Soar rules.
    pub(crate) fn memories(&self) -> Option<&Memories> {
        match self {
            Self::Rules(state) => state.memories.as_deref(),
            Self::Operators(state) => state.rules.as_ref()?.memories.as_deref(),
        }
    }

    pub(crate) fn with_memories(mut self, memories: Option<Box<Memories>>) -> Self {
        match &mut self {
            Self::Rules(state) => state.memories = memories,
            Self::Operators(state) => state.rules.iter_mut().zip([memories]).for_each(|(it, own)| it.memories = own),
        }
        self
    }

    pub(crate) fn has_stopped(&self) -> bool {
        match self {
            Self::Rules(state) => state.end.is_some(),
            Self::Operators(state) => state.end.is_some(),
        }
    }

    pub(crate) fn seed(&self) -> u64 {
        match self {
            Self::Rules(state) => state.counters.seed,
            Self::Operators(state) => state.counters.seed,
        }
    }

    /// If the agent has neither sensed nor thought: its budget, and whether it is selective.
    pub(crate) fn as_newborn(&self) -> Option<(Budget, bool)> {
        match self {
            Self::Rules(state) => state.is_newborn().then_some((state.budget, state.links.is_selective)),
            Self::Operators(state) => {
                let has_sensed =
                    state.objects.iter().any(|object| !object.fields.is_empty()) || state.details != Default::default();
                let has_learned =
                    !state.learned.is_empty() || state.rules.as_ref().is_some_and(|rules| !rules.is_newborn());
                (state.counters.turn == 0 && !has_sensed && !has_learned).then_some((state.budget, state.is_selective))
            }
        }
    }

    /// The state of the kind that an agent with this knowledge has.
    pub(crate) fn fitted_to(self, knowledge: &KnowledgeBase) -> Self {
        match (self, &knowledge.0.operators) {
            (Self::Rules(state), Some(code)) => Self::Operators(Box::new(migration::migrate(&state, code))),
            (Self::Operators(state), None) => {
                let (own, budget) = (state.counters, state.budget);
                let newborn = capture(&knowledge.0, &AgentState::new(&knowledge.0, own.seed));
                // What the blackboard had shown the rules would stay for ever, so they keep only what they have learned.
                let mut rules = state.rules.map_or_else(|| newborn.clone(), |rules| rules.afresh(newborn.clone()));
                rules.links.is_selective = state.is_selective;
                let firings = rules.counters.firings.saturating_add(own.firings).saturating_add(own.effort);
                let counters = Counters { random: own.random, decisions: own.decisions, firings, ..rules.counters };
                Self::Rules(Box::new(State { counters, budget, ..rules }))
            }
            (same, _) => same,
        }
    }

    /// The state of a new agent of the same kind that has this one's budget, its counts and what it has learned.
    pub(crate) fn afresh(self, newborn: Self) -> Self {
        match (self, newborn) {
            (Self::Rules(own), Self::Rules(newborn)) => Self::Rules(Box::new(own.afresh(*newborn))),
            (Self::Operators(own), Self::Operators(newborn)) => Self::Operators(Box::new(own.afresh(*newborn))),
            (_, newborn) => newborn,
        }
    }
}
