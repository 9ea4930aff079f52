//! Bringing working memory, and then the matches, into line with the preferences.
//!
//! After a commit nothing waits in working memory's queues, and every lost match is on an agenda.

use super::Decider;
use crate::{
    compile::{Compiled, plan::PreferenceKind},
    memory::{Level, Memory, Origin, WmeFlags, WmeId, WmeRecord},
    rete::Rete,
    support::{PreferenceRecord, Supports},
    symbol::word,
};

impl Decider<'_> {
    /// Brings working memory and the matches into line with all the preferences that have changed.
    #[inline(never)]
    pub(crate) fn commit_wave(&mut self) {
        if !self.supports.changes.elements.is_empty() {
            self.decide_elements();
        }
        self.decide_proposals();
        follow_changes(self.knowledge, self.memory, self.rete, self.supports);
    }

    /// Commits what a decision or the host has changed. Ordinary elements whose preferences have changed wait for the
    /// next wave.
    #[inline(never)]
    pub(crate) fn commit(&mut self) {
        self.decide_proposals();
        follow_changes(self.knowledge, self.memory, self.rete, self.supports);
    }

    /// Decides the ordinary elements whose preferences have changed, the latest change first: so a wave's retractions
    /// come before its additions, and those before its o-supported rejects.
    #[inline(always)]
    fn decide_elements(&mut self) {
        let was_quiet = self.supports.changes.highest_state == 0;
        let depth = self.memory.depth();
        while let Some(element) = self.supports.changes.elements.pop() {
            let WmeRecord { attribute, first_preference: first, .. } = self.memory.elements[element];
            if attribute == word::ACTIVITY {
                self.note_activity_change(element);
            } else if first.is_none() {
                self.remove_element(element);
            } else if let PreferenceRecord { kind: PreferenceKind::Acceptable, level, instantiation, .. } =
                self.supports.preferences[first]
            {
                if self.memory.support(element, first) {
                    self.supports.gather_dependencies(self.memory, element, level, instantiation);
                }
            } else {
                self.memory.elements[element].flags -= WmeFlags::CHANGED;
                if self.memory.elements[element].is_present() {
                    self.hide(element);
                }
            }
        }
        self.note_lost_states(was_quiet, depth);
    }

    /// Removes an element that the host or the decision procedure added, and any state that depends on it.
    #[inline(never)]
    pub(crate) fn remove_input(&mut self, element: WmeId) {
        let was_quiet = self.supports.changes.highest_state == 0;
        let depth = self.memory.depth();
        self.remove_element(element);
        self.note_lost_states(was_quiet, depth);
    }

    /// Removes elements together with whatever preferences they have.
    pub(crate) fn remove_outright(&mut self, elements: &[WmeId]) {
        for &element in elements {
            if self.memory.elements[element].flags.contains(WmeFlags::FILED) {
                while let Some(preference) = self.memory.elements[element].first_preference.get() {
                    self.supports.withdraw_quietly(self.memory, preference);
                }
                self.supports.drop_element(self.memory, element);
            }
        }
        self.supports
            .changes
            .elements
            .retain(|&element| self.memory.elements[element].flags.contains(WmeFlags::CHANGED));
    }

    /// If states have been removed since the stack had this depth, and no operator preference had changed by then, the
    /// new bottom state has to decide again.
    #[inline(always)]
    fn note_lost_states(&mut self, was_quiet: bool, old_depth: Level) {
        if was_quiet && self.memory.depth() < old_depth {
            self.supports.note_operator_change(self.memory.depth());
        }
    }

    /// Removes an element, and with it any state whose goal dependency set holds it.
    #[inline(always)]
    fn remove_element(&mut self, element: WmeId) {
        if self.memory.elements[element].dependent != 0 {
            self.remove_dependent_state(element);
        }
        self.memory.discard(element);
    }

    #[cold]
    fn remove_dependent_state(&mut self, element: WmeId) {
        let level = self.memory.elements[element].dependent;
        tracing::trace!(level, "a goal dependency set removed its state");
        self.pop_states_below(level - 1);
        let changes = &mut self.supports.changes;
        if changes.highest_state == 0 || changes.highest_state >= level {
            changes.highest_state = level - 1;
        }
        // Removing the state may have withdrawn preferences for this very element.
        changes.elements.retain(|&changed| changed != element);
    }

    /// An `^:activity` element only carries preferences, and is never in working memory.
    #[cold]
    fn note_activity_change(&mut self, element: WmeId) {
        self.memory.elements[element].flags -= WmeFlags::CHANGED;
        let owner = self.memory.elements[element].object;
        if !self.supports.changes.activity_owners.contains(&owner) {
            self.memory.objects[owner].references += 1;
            self.supports.changes.activity_owners.push(owner);
        }
        if self.memory.elements[element].first_preference.is_none() {
            self.remove_element(element);
        }
    }

    /// Takes out of working memory an element that still has preferences. They move to a new record, because if it
    /// comes back it is a different element.
    #[cold]
    fn hide(&mut self, element: WmeId) {
        let WmeRecord { slot, attribute, value, origin, flags, .. } = self.memory.elements[element];
        if origin == Origin::Proposal {
            self.supports.drop_element(self.memory, element);
        } else {
            self.remove_element(element);
        }
        let successor = self.memory.file(slot, attribute, value, origin);
        self.memory.elements[successor].flags |= flags & WmeFlags::PERSISTENT;
        self.supports.move_preferences(self.memory, element, successor);
        self.memory.link(successor);
        // Removing a dependent state may have withdrawn some of the preferences.
        if origin == Origin::Rule {
            self.supports.mark_changed(self.memory, successor);
        }
    }

    /// Decides the proposals whose preferences have changed.
    #[inline(always)]
    fn decide_proposals(&mut self) {
        let proposals = &mut self.supports.changes.proposals;
        if proposals.len() > 1 {
            // Retractions come in the matcher's order, which must not reach the ages of the proposals that they hide.
            proposals.sort_unstable_by_key(|&proposal| std::cmp::Reverse(self.memory.elements[proposal].timetag));
        }
        while let Some(proposal) = self.supports.changes.proposals.pop() {
            match self.supports.proposer(self.memory, proposal) {
                Some(proposer) => _ = self.memory.support(proposal, proposer),
                None => self.withdraw_proposal(proposal),
            }
        }
    }

    /// Nothing proposes this operator any more, so it is no longer selected either.
    #[inline(always)]
    fn withdraw_proposal(&mut self, proposal: WmeId) {
        let record = &mut self.memory.elements[proposal];
        record.flags -= WmeFlags::CHANGED;
        let WmeRecord { state_level: level, value, object, .. } = *record;
        let is_present = record.is_present();
        let selected = self.stack.goal(level).selected;
        if is_present && selected.is_some() {
            let operator = &self.memory.elements[selected];
            if operator.object == object && operator.value == value {
                // This may withdraw more preferences for the same operator, which must not queue it again.
                self.memory.elements[proposal].flags |= WmeFlags::CHANGED;
                self.undo_decision(level);
            }
        }
        if self.memory.elements[proposal].first_preference.is_none() {
            self.supports.drop_element(self.memory, proposal);
        } else if is_present {
            self.hide(proposal);
        }
    }
}

/// Collects garbage, updates the matches, and frees the records that are no longer needed.
#[inline(always)]
fn follow_changes(compiled: &Compiled, memory: &mut Memory, rete: &mut Rete, supports: &mut Supports) {
    supports.end_abandoned(compiled, memory, rete);
    if memory.links_changed() {
        collect_garbage(memory, supports);
    }
    if memory.has_changes() {
        if memory.long_term.is_some() {
            memory.note_recorded_changes();
        }
        rete.pass(compiled, memory).run();
        supports.schedule_retractions(compiled, memory, rete);
    }
    supports.free_unheld(memory);
}

/// Removes the elements and preferences of every object that no state leads to any more.
#[inline(never)]
fn collect_garbage(memory: &mut Memory, supports: &mut Supports) {
    memory.promote();
    while let Some(object) = memory.next_garbage() {
        let mut slot = memory.objects[object].first_slot;
        while slot.is_some() {
            while let Some(element) = memory.slots[slot].first_element.get() {
                while let Some(preference) = memory.elements[element].first_preference.get() {
                    supports.withdraw_quietly(memory, preference);
                }
                supports.drop_element(memory, element);
            }
            slot = memory.slots[slot].next_of_object;
        }
    }
    let changed = &mut supports.changes.elements;
    if !changed.is_empty() {
        changed.retain(|&element| memory.elements[element].flags.contains(WmeFlags::CHANGED));
    }
}
