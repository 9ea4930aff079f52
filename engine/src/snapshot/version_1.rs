//! What it takes to open version 1 of snapshots and logs.

use serde::{Serialize, Serializer, ser::SerializeTuple};
use xxhash_rust::xxh3::xxh3_64;

use super::state::{Preference, State};
use crate::compile::KnowledgeBase;

/// A record as version 1 wrote it, which is without its last field if that has its default.
struct Shortened<'a, T>(&'a T);

macro_rules! shortened {
    ($serializer:ident, [$($field:expr),*], $last:expr) => {{
        let last = $last;
        let mut fields = $serializer.serialize_tuple([$(stringify!($field)),*].len() + usize::from(last.is_some()))?;
        $(fields.serialize_element(&$field)?;)*
        last.iter().try_for_each(|last| fields.serialize_element(last))?;
        fields.end()
    }};
}

impl Serialize for Shortened<'_, Preference> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Preference { instantiation, element, kind, number, twin, spent, action } = *self.0;
        shortened!(serializer, [instantiation, element, kind, number, twin, spent], (action != 0).then_some(action))
    }
}

impl Serialize for Shortened<'_, State> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let State { knowledge, rules, symbols, objects, elements, instantiations, goals, agenda, links, .. } = self.0;
        let State { cycle, counters, budget, end, learned, .. } = self.0;
        let preferences: Vec<_> = self.0.preferences.iter().map(Shortened).collect();
        shortened!(
            serializer,
            [
                knowledge,
                rules,
                symbols,
                objects,
                elements,
                instantiations,
                preferences,
                goals,
                agenda,
                links,
                cycle,
                counters,
                budget,
                end
            ],
            learned
        )
    }
}

pub(super) fn checksum(state: &State) -> u64 {
    xxh3_64(&rmp_serde::to_vec(&Shortened(state)).expect("a state is plain data"))
}

/// A budget of version 1 did not cover a learner's copy of its knowledge, so it grows by that much.
pub(crate) fn widen_budget(state: &mut State, knowledge: &KnowledgeBase) {
    if state.learned.is_some() {
        state.budget.memory = state.budget.memory.saturating_add(knowledge.0.bytes());
    }
}
