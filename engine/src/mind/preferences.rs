//! Putting preferences in force and taking them away. Working memory follows when the wave is committed.

use super::{
    Mind,
    support::{Instantiation, InstantiationId, Preference, PreferenceId, Status},
};
use crate::{
    memory::{ElementFlags, ElementId, Level, ObjectFlags, ObjectId, Origin, SlotFlags, SlotId, TOP},
    plan::PreferenceKind,
    symbol_table::word,
    value::Value,
};

impl Mind {
    /// It starts with one reference, which stands for its match.
    #[inline(always)]
    pub(super) fn new_instantiation(&mut self, rule: u32, level: Level, status: Status) -> InstantiationId {
        let next = self.goal(level).first_instantiation;
        let record = Instantiation { rule, level, status, next, references: 1, ..Instantiation::default() };
        let instantiation = self.supports.instantiations.insert(record);
        if level > TOP {
            self.supports.instantiations[next].previous = instantiation;
            self.goal_mut(level).first_instantiation = instantiation;
        }
        instantiation
    }

    #[inline(always)]
    pub(super) fn is_operator_slot(&self, object: ObjectId, attribute: Value) -> bool {
        attribute == word::OPERATOR && self.memory.objects[object].flags.contains(ObjectFlags::STATE)
    }

    /// The element that preferences for this triple share, filed if there was none.
    #[inline(always)]
    pub(super) fn subject(&mut self, object: ObjectId, attribute: Value, value: Value) -> ElementId {
        let (slot, origin) = if self.is_operator_slot(object, attribute) {
            (self.goal(self.memory.objects[object].level).proposals, Origin::Proposal)
        } else {
            (self.memory.slot(object, attribute), Origin::Rule)
        };
        if self.memory.slots[slot].flags.contains(SlotFlags::MODULE_LINK) {
            self.displace_module_link(slot);
        }
        self.memory.find_value(slot, value).unwrap_or_else(|| self.memory.file(slot, attribute, value, origin))
    }

    #[cold]
    pub(super) fn displace_module_link(&mut self, slot: SlotId) {
        self.memory.slots[slot].flags -= SlotFlags::MODULE_LINK;
        self.mark_changed(self.memory.slots[slot].first_element);
    }

    /// Adds a preference, not yet in force, to an instantiation whose last one so far is `last`.
    #[inline(always)]
    pub(super) fn append_preference(
        &mut self,
        instantiation: InstantiationId,
        last: PreferenceId,
        element: ElementId,
        kind: PreferenceKind,
    ) -> PreferenceId {
        self.memory.hold(element);
        let level = self.supports.instantiations[instantiation].level;
        let twin = if kind == PreferenceKind::Referent { last } else { PreferenceId::NONE };
        let preference = self.supports.preferences.insert(Preference {
            element,
            instantiation,
            twin,
            level,
            kind,
            ..Preference::default()
        });
        if last.is_some() {
            self.supports.preferences[last].next_of_instantiation = preference;
        } else {
            self.supports.instantiations[instantiation].first_preference = preference;
        }
        preference
    }

    #[inline(always)]
    pub(super) fn mark_changed(&mut self, element: ElementId) {
        let record = &mut self.memory.elements[element];
        let unmarked = !record.flags.contains(ElementFlags::CHANGED);
        record.flags |= ElementFlags::CHANGED;
        if record.origin == Origin::Proposal {
            let level = record.state_level;
            if unmarked {
                self.changed_proposals.push(element);
            }
            self.note_operator_change(level);
        } else if unmarked {
            self.changed.push(element);
        }
    }

    #[inline(always)]
    pub(super) fn note_operator_change(&mut self, level: Level) {
        let goal = self.goal_mut(level);
        (goal.changed, goal.verified) = (true, false);
        if self.highest_change == 0 || level < self.highest_change {
            self.highest_change = level;
        }
    }

    /// Puts the preferences of all that has just fired in force, after the o-supported rejects have done their work.
    #[inline(never)]
    pub(super) fn assert_fired(&mut self) {
        for index in 0..self.scratch.rejected.len() {
            self.reject(self.scratch.rejected[index]);
        }
        self.scratch.rejected.clear();
        for index in 0..self.scratch.fired.len() {
            let instantiation = self.scratch.fired[index];
            let Instantiation { first_preference: mut preference, status, .. } =
                self.supports.instantiations[instantiation];
            while preference.is_some() {
                self.assert(preference, status);
                preference = self.supports.preferences[preference].next_of_instantiation;
            }
            if status.contains(Status::STALE) {
                self.supports.release(instantiation);
            }
        }
        self.scratch.fired.clear();
    }

    #[inline(always)]
    fn assert(&mut self, preference: PreferenceId, status: Status) {
        let Preference { element, instantiation, level, kind, spent, .. } = self.supports.preferences[preference];
        let persists = status.contains(Status::O_SUPPORT);
        let spent = spent || if persists { kind == PreferenceKind::Reject } else { status.contains(Status::STALE) };
        let record = &mut self.memory.elements[element];
        if spent {
            // If the element was filed for this preference alone, deciding it will discard it.
            if record.first_preference != 0 {
            } else if record.origin != Origin::Proposal
                || kind == PreferenceKind::Reject
                || status.contains(Status::STALE)
            {
                self.mark_changed(element);
            } else if !record.flags.contains(ElementFlags::CHANGED) {
                // A result that was dropped is no reason to decide again.
                record.flags |= ElementFlags::CHANGED;
                self.changed_proposals.push(element);
            }
            return;
        }
        if persists && level == TOP && record.origin == Origin::Rule {
            if record.flags.contains(ElementFlags::PERSISTENT) {
                return;
            }
            record.flags |= ElementFlags::PERSISTENT;
        }
        if kind == PreferenceKind::Prohibit {
            self.has_prohibited = true;
        }
        let preferences = &mut self.supports.preferences;
        let (mut previous, mut next) = (PreferenceId::NONE, PreferenceId::from_raw(record.first_preference));
        let rank = |kind, level| (kind != PreferenceKind::Reject, level);
        while next.is_some() && rank(preferences[next].kind, preferences[next].level) < rank(kind, level) {
            (previous, next) = (next, preferences[next].next);
        }
        preferences[next].previous = preference;
        if previous.is_some() {
            preferences[previous].next = preference;
        } else {
            record.first_preference = preference.raw();
        }
        let record = &mut preferences[preference];
        (record.previous, record.next, record.in_force) = (previous, next, true);
        self.supports.hold(instantiation);
        self.memory.link(element);
        self.mark_changed(element);
    }

    /// Takes a preference out of force without marking its element.
    #[inline(always)]
    pub(super) fn unfile(&mut self, preference: PreferenceId) {
        let preferences = &mut self.supports.preferences;
        let Preference { element, instantiation, previous, next, .. } = preferences[preference];
        preferences[preference].in_force = false;
        preferences[next].previous = previous;
        if previous.is_some() {
            preferences[previous].next = next;
        } else {
            self.memory.elements[element].first_preference = next.raw();
        }
        self.supports.release(instantiation);
    }

    #[inline(always)]
    fn withdraw(&mut self, preference: PreferenceId) {
        self.unfile(preference);
        self.mark_changed(self.supports.preferences[preference].element);
    }

    /// Withdraws all of an instantiation's preferences that are in force.
    #[inline(always)]
    pub(super) fn withdraw_all(&mut self, instantiation: InstantiationId) {
        let mut preference = self.supports.instantiations[instantiation].first_preference;
        while preference.is_some() {
            if self.supports.preferences[preference].in_force {
                self.withdraw(preference);
            }
            preference = self.supports.preferences[preference].next_of_instantiation;
        }
    }

    /// An o-supported reject removes every preference for its value, of any kind and support.
    #[inline(never)]
    fn reject(&mut self, element: ElementId) {
        self.memory.elements[element].flags -= ElementFlags::PERSISTENT;
        let mut preference = PreferenceId::from_raw(self.memory.elements[element].first_preference);
        while preference.is_some() {
            let record = &self.supports.preferences[preference];
            if record.is_binary() {
                self.withdraw(record.next_of_instantiation);
            }
            let Preference { next, kind, .. } = self.supports.preferences[preference];
            if kind != PreferenceKind::Referent {
                self.withdraw(preference);
            }
            preference = next;
        }
    }

    /// Frees the instantiations that nothing holds, and those that only they held.
    #[inline(never)]
    pub(super) fn free_unheld(&mut self) {
        while let Some(instantiation) = self.supports.unheld.pop() {
            let Instantiation { references, level, status, next, previous, .. } =
                self.supports.instantiations[instantiation];
            if references > 1 {
                self.supports.release(instantiation);
                continue;
            }
            if level > TOP && !status.contains(Status::ORPHAN) {
                self.supports.instantiations[next].previous = previous;
                if previous.is_some() {
                    self.supports.instantiations[previous].next = next;
                } else {
                    self.goal_mut(level).first_instantiation = next;
                }
            }
            self.supports.free(&mut self.memory, instantiation);
        }
    }
}
