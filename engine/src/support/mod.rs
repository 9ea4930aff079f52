//! Support: why each element is in working memory.
//!
//! A firing leaves an *instantiation*, which owns the *preferences* that its actions made. An element stays in working
//! memory for as long as the preferences in force for it allow. This module keeps those records, and notes which
//! elements have to be decided again. It never decides them; `decide` does.
//!
//! An instantiation lives while it matches, while any of its preferences is in force, and while the *trace* of a later
//! instantiation names one of them. References only point back in time, so counting them is enough. To *hold* a record is
//! to count as one of its references.

mod backtrace;
mod dependencies;
mod justification;
mod preferences;
mod records;
mod results;
mod retractions;
mod traces;

use foldhash::HashMap;

pub(crate) use {
    backtrace::Grounds,
    justification::Justifier,
    records::{Instantiation, InstantiationFlags, PreferenceRecord, REMOVED_RULE, RETRIEVAL},
    results::Results,
    traces::TraceEntry,
};

use crate::{
    compile::plan::PreferenceKind,
    memory::{InstantiationId, Level, Memory, ObjectId, PreferenceId, SlotId, TokenId, WmeId},
    rete::Retraction,
    store::{Arena, trade},
};
use {dependencies::DependencySet, traces::Traces};

/// One agent's instantiations and preferences.
#[derive(Clone, Default)]
pub(crate) struct Supports {
    pub(crate) instantiations: Arena<Instantiation>,
    pub(crate) preferences: Arena<PreferenceRecord>,
    traces: Traces,
    /// The justifications that still match, by signature.
    pub(crate) justifications: HashMap<u64, InstantiationId>,
    /// By level, so index 0 is unused. Entries past the bottom state's level are kept for their buffers.
    states: Vec<StateSupport>,
    pub(crate) changes: Changes,
    /// Whether any operator was ever prohibited. Until then, no trace needs to look for prohibits.
    pub(crate) has_prohibited: bool,
    /// Whether matches of removed states have ended since the last wave. As in Soar, that counts as a wave in itself.
    pub(crate) has_orphans_ended: bool,
    /// Retractions that were waiting at states that have been removed.
    abandoned: Vec<Retraction>,
    /// Instantiations that nothing holds. They are freed after the wave, in which elements may still name them.
    unheld: Vec<InstantiationId>,
    pub(crate) scratch: SupportScratch,
}

/// The records that belong to one state of the goal stack.
#[derive(Clone, Default)]
pub(crate) struct StateSupport {
    /// The slot that holds the state's operator proposals.
    pub(crate) proposals: SlotId,
    /// Whether operator preferences have changed since the last decision here.
    pub(crate) has_changed: bool,
    /// Whether that decision has been found to agree with the preferences as they now are.
    pub(crate) is_verified: bool,
    /// In a substate, the newest of the instantiations that fired there.
    pub(crate) first_instantiation: InstantiationId,
    /// In a substate, the instantiations whose preferences settled the last decision. Each is held.
    pub(crate) selectors: Vec<InstantiationId>,
    /// The instantiation that proposed the winner of that decision, if there are selectors. It is held.
    pub(crate) proposer: InstantiationId,
    pub(crate) dependencies: DependencySet,
}

/// What has had its preferences changed, and waits to be decided again.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    pub(crate) elements: Vec<WmeId>,
    pub(crate) proposals: Vec<WmeId>,
    /// The objects whose preferences for activities have changed. Each is held.
    pub(crate) activity_owners: Vec<ObjectId>,
    /// The highest state whose operator preferences have changed since the last decision, or 0.
    pub(crate) highest_state: Level,
}

/// Buffers that are empty between the host's calls.
#[derive(Clone, Default)]
pub(crate) struct SupportScratch {
    /// The instantiations whose preferences have yet to come into force.
    pub(crate) fired: Vec<InstantiationId>,
    /// The elements whose preferences an o-supported reject is about to remove.
    pub(crate) rejected: Vec<WmeId>,
    /// The elements that the firing in hand has deep-copied, which count as matched by it.
    pub(crate) copied: Vec<WmeId>,
    trace: Vec<TraceEntry>,
    unweighed: Vec<InstantiationId>,
    /// The matches that a negation has let through, by rule and signature.
    returned: HashMap<(u32, u64), TokenId>,
}

impl SupportScratch {
    pub(crate) fn clear(&mut self) {
        let Self { fired, rejected, copied, trace, unweighed, returned } = self;
        fired.clear();
        rejected.clear();
        copied.clear();
        trace.clear();
        unweighed.clear();
        returned.clear();
    }
}

/// Spare buffers for the lists of a [`Supports`] that may have entries between calls.
#[derive(Default)]
pub(crate) struct SupportQueues {
    elements: Vec<WmeId>,
    activity_owners: Vec<ObjectId>,
    unheld: Vec<InstantiationId>,
}

impl Supports {
    #[inline(always)]
    pub(crate) fn state(&self, level: Level) -> &StateSupport {
        &self.states[usize::from(level)]
    }

    #[inline(always)]
    pub(crate) fn state_mut(&mut self, level: Level) -> &mut StateSupport {
        &mut self.states[usize::from(level)]
    }

    /// Makes room for the records of so many levels, the spare one included.
    pub(crate) fn grow_states(&mut self, levels: usize, capacity: usize) {
        self.states.reserve_exact(capacity.saturating_sub(self.states.len()));
        self.states.resize_with(levels, StateSupport::default);
    }

    /// Lets go of the instantiations that settled a state's last decision.
    pub(crate) fn clear_selectors(&mut self, level: Level) {
        let state = &mut self.states[usize::from(level)];
        for instantiation in state.selectors.drain(..).chain(std::mem::take(&mut state.proposer).get()) {
            self.instantiations[instantiation].release(instantiation, &mut self.unheld);
        }
    }

    #[inline(always)]
    pub(crate) fn hold(&mut self, instantiation: InstantiationId) {
        self.instantiations[instantiation].references += 1;
    }

    #[inline(always)]
    pub(crate) fn release(&mut self, instantiation: InstantiationId) {
        self.instantiations[instantiation].release(instantiation, &mut self.unheld);
    }

    /// The preferences that an instantiation has made, in the order of its actions.
    pub(crate) fn of_instantiation(&self, instantiation: InstantiationId) -> impl Iterator<Item = PreferenceId> {
        let first = self.instantiations[instantiation].first_preference;
        std::iter::successors(first.get(), |&preference| self.preferences[preference].next_of_instantiation.get())
    }

    /// The preferences in force for an element.
    #[inline(always)]
    pub(crate) fn of_element(
        &self,
        memory: &Memory,
        element: WmeId,
    ) -> impl Iterator<Item = (PreferenceId, &PreferenceRecord)> + use<'_> {
        let mut next = memory.elements[element].first_preference;
        std::iter::from_fn(move || {
            let preference = next.get()?;
            let record = &self.preferences[preference];
            next = record.next;
            Some((preference, record))
        })
    }

    /// The preference that proposes an operator, if any does. A require comes before an acceptable preference.
    #[inline(always)]
    pub(crate) fn proposer(&self, memory: &Memory, proposal: WmeId) -> Option<PreferenceId> {
        let mut acceptable = PreferenceId::NONE;
        for (preference, record) in self.of_element(memory, proposal) {
            match record.kind {
                PreferenceKind::Require => return Some(preference),
                PreferenceKind::Acceptable if acceptable.is_none() => acceptable = preference,
                _ => {}
            }
        }
        acceptable.get()
    }

    /// The other operator of a binary preference.
    pub(crate) fn referent(&self, preference: PreferenceId) -> WmeId {
        self.preferences[self.preferences[preference].next_of_instantiation].element
    }

    /// A result, and then the same preference as each justification above it makes it.
    pub(crate) fn twins(&self, preference: PreferenceId) -> impl Iterator<Item = PreferenceId> {
        std::iter::successors(Some(preference), |&twin| self.preferences[twin].twin.get())
    }

    /// The instantiation that made a preference.
    #[inline(always)]
    pub(crate) fn maker(&self, preference: PreferenceId) -> &Instantiation {
        &self.instantiations[self.preferences[preference].instantiation]
    }

    pub(crate) fn trade_queues(&mut self, spare: &mut SupportQueues) {
        trade(&mut self.changes.elements, &mut spare.elements);
        trade(&mut self.changes.activity_owners, &mut spare.activity_owners);
        trade(&mut self.unheld, &mut spare.unheld);
    }

    pub(crate) fn trim(&mut self) {
        self.instantiations.trim();
        self.preferences.trim();
        self.traces.trim();
    }

    /// Reads every record, to bring them all into the cache.
    pub(crate) fn warm(&mut self) {
        self.instantiations.warm();
        self.preferences.warm();
    }

    pub(crate) fn bytes(&self) -> usize {
        self.instantiations.bytes() + self.preferences.bytes() + self.traces.bytes()
    }
}
