//! Bringing working memory, levels and matches into line with the preferences.

use super::{
    Mind,
    support::{InstantiationId, Preference, PreferenceId, Status},
};
use crate::{
    knowledge::Knowledge,
    matcher::Loss,
    memory::{Element, ElementFlags, ElementId, Level, ObjectId, Origin},
    plan::PreferenceKind,
    symbol_table::word,
};

impl Mind {
    /// Decides the ordinary elements whose preferences have changed, the latest change first: so a wave's retractions
    /// come before its additions, and those before its o-supported rejects.
    #[inline]
    pub(super) fn decide_elements(&mut self) {
        let was_quiet = self.highest_change == 0;
        let depth = self.depth();
        while let Some(element) = self.changed.pop() {
            let Element { attribute, first_preference, .. } = self.memory.elements[element];
            let first = PreferenceId::from_raw(first_preference);
            if attribute == word::ACTIVITY {
                self.memory.elements[element].flags -= ElementFlags::CHANGED;
                self.note_activity_change(element);
            } else if first.is_none() {
                self.remove_element(element);
            } else if let cause @ Preference { kind: PreferenceKind::Acceptable, .. } =
                &self.supports.preferences[first]
            {
                let (level, instantiation) = (cause.level, cause.instantiation);
                if self.memory.support(element, first.raw()) {
                    self.gather_dependencies(element, level, instantiation);
                }
            } else {
                self.memory.elements[element].flags -= ElementFlags::CHANGED;
                if self.memory.elements[element].is_present() {
                    self.hide(element);
                }
            }
        }
        if was_quiet && self.depth() < depth {
            self.note_operator_change(self.depth());
        }
    }

    /// Removes an element, and with it any state whose dependency set holds it.
    #[inline(always)]
    pub(super) fn remove_element(&mut self, element: ElementId) {
        let dependent = self.memory.elements[element].dependent;
        if dependent != 0 {
            self.remove_dependent_goal(dependent);
            // That may have withdrawn preferences for this very element.
            self.changed.retain(|&changed| changed != element);
        }
        self.memory.discard(element);
    }

    /// Removes an input element.
    #[inline(never)]
    pub(crate) fn remove_input(&mut self, element: ElementId) {
        let (was_quiet, depth) = (self.highest_change == 0, self.depth());
        self.remove_element(element);
        if was_quiet && self.depth() < depth {
            self.note_operator_change(self.depth());
        }
    }

    /// Removes an element without disturbing the state that depends on it.
    #[inline(always)]
    pub(super) fn drop_element(&mut self, element: ElementId) {
        if self.memory.elements[element].dependent != 0 {
            self.forget_dependency(element);
        }
        self.memory.discard(element);
    }

    /// Takes out of working memory an element that still has preferences. They move to a new record, because if it
    /// comes back it is a different element.
    #[cold]
    fn hide(&mut self, element: ElementId) {
        let Element { slot, attribute, value, origin, flags, .. } = self.memory.elements[element];
        if origin == Origin::Proposal {
            self.drop_element(element);
        } else {
            self.remove_element(element);
        }
        let successor = self.memory.file(slot, attribute, value, origin);
        let first = std::mem::take(&mut self.memory.elements[element].first_preference);
        self.memory.elements[successor].first_preference = first;
        self.memory.elements[successor].flags |= flags & ElementFlags::PERSISTENT;
        let mut preference = PreferenceId::from_raw(first);
        while preference.is_some() {
            self.supports.preferences[preference].element = successor;
            self.memory.hold(successor);
            self.memory.release(element);
            preference = self.supports.preferences[preference].next;
        }
        self.memory.elements[element].cause = 0;
        self.memory.link(successor);
        // Removing a dependent state may have withdrawn some of the preferences.
        if origin == Origin::Rule {
            self.mark_changed(successor);
        }
    }

    /// Updates proposals, then levels, then matches.
    #[inline]
    pub(super) fn commit(&mut self, knowledge: &Knowledge) {
        if self.changed_proposals.len() > 1 {
            // Retractions come in the matcher's order, which must not reach the ages of the proposals that they hide.
            self.changed_proposals.sort_unstable_by_key(|&it| std::cmp::Reverse(self.memory.elements[it].timetag));
        }
        while let Some(proposal) = self.changed_proposals.pop() {
            self.decide_proposal(proposal);
        }
        if !self.abandoned.is_empty() {
            while let Some(loss) = self.abandoned.pop() {
                self.end_match(knowledge, InstantiationId::from_raw(loss.instantiation));
            }
            self.waves.orphans = true;
        }
        if self.memory.links_changed() {
            self.collect_garbage();
        }
        if !(self.memory.added.is_empty() && self.memory.removed.is_empty()) {
            self.pass(knowledge).run();
            while let Some(loss) = self.scratch.batch.losses.pop() {
                self.file_loss(knowledge, loss);
            }
            if !self.scratch.batch.unblocked.is_empty() {
                self.cancel_returned_losses(knowledge);
            }
        }
        if !self.supports.unheld.is_empty() {
            self.free_unheld();
        }
    }

    /// The preference that proposes an operator, if any does.
    #[inline(always)]
    pub(super) fn proposer(&self, proposal: ElementId) -> Option<PreferenceId> {
        let mut acceptable = PreferenceId::NONE;
        for preference in self.supports.of_element(&self.memory, proposal) {
            match self.supports.preferences[preference].kind {
                PreferenceKind::Require => return Some(preference),
                PreferenceKind::Acceptable if acceptable.is_none() => acceptable = preference,
                _ => {}
            }
        }
        acceptable.get()
    }

    #[inline(always)]
    fn decide_proposal(&mut self, proposal: ElementId) {
        if let Some(proposer) = self.proposer(proposal) {
            self.memory.support(proposal, proposer.raw());
            return;
        }
        let record = &mut self.memory.elements[proposal];
        record.flags -= ElementFlags::CHANGED;
        let (level, value, object, is_present) = (record.state_level, record.value, record.object, record.is_present());
        let selected = self.goal(level).selected;
        if is_present
            && selected.is_some()
            && self.goal(level).state == object
            && self.memory.elements[selected].value == value
        {
            // This may withdraw more preferences for the same operator, which must not queue it again.
            self.memory.elements[proposal].flags |= ElementFlags::CHANGED;
            self.undo_decision(level);
        }
        if self.memory.elements[proposal].first_preference == 0 {
            self.drop_element(proposal);
        } else if is_present {
            self.hide(proposal);
        }
    }

    #[inline(never)]
    fn collect_garbage(&mut self) {
        self.memory.promote();
        while let Some(object) = self.memory.next_garbage() {
            self.empty(object);
        }
        if !self.changed.is_empty() {
            self.changed.retain(|&element| self.memory.elements[element].flags.contains(ElementFlags::CHANGED));
        }
    }

    /// Removes all of an object's elements and preferences.
    #[inline(always)]
    fn empty(&mut self, object: ObjectId) {
        let mut slot = self.memory.objects[object].first_slot;
        while slot.is_some() {
            while let Some(element) = self.memory.slots[slot].first_element.get() {
                while let Some(preference) =
                    PreferenceId::from_raw(self.memory.elements[element].first_preference).get()
                {
                    self.unfile(preference);
                }
                self.drop_element(element);
            }
            slot = self.memory.slots[slot].next_of_object;
        }
    }

    /// Puts a lost match on its state's agenda, to retract in a later wave.
    #[inline(always)]
    pub(super) fn file_loss(&mut self, knowledge: &Knowledge, loss: Loss) {
        let instantiation = InstantiationId::from_raw(loss.instantiation);
        let record = &self.supports.instantiations[instantiation];
        if record.status.contains(Status::ORPHAN) {
            self.waves.orphans = true;
            self.end_match(knowledge, instantiation);
        } else {
            self.matcher.agendas[usize::from(record.level)].retractions.push(loss);
        }
    }

    /// A match that a negation ended, and that is back before it has retracted, neither retracts nor fires again.
    #[inline(always)]
    fn cancel_returned_losses(&mut self, knowledge: &Knowledge) {
        let agendas = &self.matcher.agendas[..=usize::from(self.depth())];
        if !agendas.iter().any(|agenda| agenda.retractions.iter().any(|loss| loss.signature != 0)) {
            self.scratch.batch.unblocked.clear();
        } else {
            self.resume_returned(knowledge);
        }
    }

    #[inline(never)]
    fn resume_returned(&mut self, knowledge: &Knowledge) {
        let mut returned = std::mem::take(&mut self.scratch.returned);
        let mut levels = (Level::MAX, 0);
        for token in self.scratch.batch.unblocked.drain(..) {
            if let Some(level) = self.matcher.pending_level(token) {
                let signature = self.matcher.signature(knowledge, &self.memory, token, &mut self.scratch.path);
                returned.insert((self.matcher.rule(&knowledge.network, token), signature), token);
                levels = (levels.0.min(level), levels.1.max(level));
            }
        }
        for level in usize::from(levels.0)..=usize::from(levels.1) {
            let mut retractions = std::mem::take(&mut self.matcher.agendas[level].retractions);
            retractions.retain(|&Loss { instantiation, signature }| {
                let rule = self.supports.instantiations[InstantiationId::from_raw(instantiation)].rule;
                returned
                    .remove(&(rule, signature))
                    .inspect(|&token| self.matcher.resume(token, instantiation))
                    .is_none()
            });
            self.matcher.agendas[level].retractions = retractions;
        }
        returned.clear();
        self.scratch.returned = returned;
    }

    /// Lets go of an instantiation that no longer matches.
    #[inline(always)]
    pub(super) fn end_match(&mut self, knowledge: &Knowledge, instantiation: InstantiationId) {
        if let Some(root) = self.supports.instantiations[instantiation].watch.get() {
            self.supports.justifications.remove(&self.supports.instantiations[instantiation].signature);
            self.pass(knowledge).unwatch(root);
        }
        self.supports.release(instantiation);
    }
}
