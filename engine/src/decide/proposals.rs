//! Rules' proposals as candidates for the decision procedure.

use super::Comparison;
use super::{Candidate, Candidates, PreferenceSource};
use crate::{
    compile::plan::PreferenceKind,
    memory::{Memory, PreferenceId, SlotId, WmeId, object_of},
    support::Supports,
    symbol::word,
};

/// Candidates that are elements, whose preferences are rules'.
pub(crate) type Proposals = Candidates<WmeId, PreferenceId>;

/// The preferences that rules have put in force.
#[derive(Clone, Copy)]
pub(crate) struct RulePreferences<'a> {
    pub(crate) memory: &'a Memory,
    pub(crate) supports: &'a Supports,
}

impl RulePreferences<'_> {
    /// Starts a choice among everything in a slot that has a preference.
    #[inline(always)]
    pub(crate) fn gather(self, slot: SlotId, candidates: &mut Proposals) {
        candidates.standing.clear();
        candidates.reasons.clear();
        for proposal in self.memory.filed(slot) {
            candidates.standing.push(Candidate::new(&self, proposal));
        }
        // A slot has its newest element first.
        if candidates.standing.len() > 1 {
            candidates.standing.reverse();
        }
    }
}

impl PreferenceSource for RulePreferences<'_> {
    type Id = WmeId;
    type Reason = PreferenceId;

    #[inline(always)]
    fn preferences(&self, proposal: WmeId) -> impl Iterator<Item = (PreferenceId, PreferenceKind, f64)> {
        let preferences = self.supports.of_element(self.memory, proposal);
        preferences.map(|(preference, record)| (preference, record.kind, record.number))
    }

    #[inline(always)]
    fn comparisons(&self, proposal: WmeId) -> impl Iterator<Item = Comparison<WmeId, PreferenceId>> {
        let supports = self.supports;
        supports.of_element(self.memory, proposal).filter_map(move |(preference, record)| {
            if record.kind == PreferenceKind::Referent {
                let binary = &supports.preferences[record.twin];
                Some(Comparison { reason: record.twin, kind: binary.kind, first: binary.element, second: proposal })
            } else if record.is_binary() {
                let second = supports.preferences[record.next_of_instantiation].element;
                Some(Comparison { reason: preference, kind: record.kind, first: proposal, second })
            } else {
                None
            }
        })
    }

    /// An activity's channels are its `^:claims`. One that claims no channel claims them all.
    fn clash(&self, one: WmeId, other: WmeId) -> bool {
        let memory = self.memory;
        let claims = |proposal: WmeId| {
            let activity = object_of(memory.elements[proposal].value);
            let elements = activity.into_iter().flat_map(|activity| memory.present(activity, word::CLAIMS));
            elements.map(|element| memory.elements[element].value)
        };
        let claims_all = |proposal| claims(proposal).next().is_none();
        claims_all(one) || claims_all(other) || claims(one).any(|channel| claims(other).any(|it| it == channel))
    }
}
