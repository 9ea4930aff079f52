//! Putting preferences in force and taking them away. Working memory follows when the wave is committed.

use super::{
    Mind,
    support::{Instantiation, InstantiationId, Preference, PreferenceId, Status},
};
use crate::{
    memory::{
        Element, ElementFlags, ElementId, Level, ObjectFlags, ObjectId, Origin, SlotFlags, SlotId, TOP, object_of,
    },
    plan::PreferenceKind,
    symbol_table::word,
    value::Value,
};

/// A change to an element's preferences, with what is needed of its record, so that it is looked up only once.
struct Change {
    element: ElementId,
    /// Whether it is the first since the element was last decided.
    is_new: bool,
    origin: Origin,
    state_level: Level,
}

impl Change {
    #[inline(always)]
    fn mark(element: ElementId, record: &mut Element) -> Self {
        let is_new = !record.flags.contains(ElementFlags::CHANGED);
        record.flags |= ElementFlags::CHANGED;
        Self { element, is_new, origin: record.origin, state_level: record.state_level }
    }
}

impl Mind {
    /// It starts with one reference, which stands for its match.
    #[inline(always)]
    pub(super) fn new_instantiation(&mut self, rule: u32, level: Level, status: Status) -> InstantiationId {
        let goal = &mut self.goals[usize::from(level)];
        let next = goal.first_instantiation;
        let record = Instantiation { rule, level, status, next, references: 1, ..Instantiation::default() };
        let (instantiation, mut instantiations) = self.supports.instantiations.claim();
        instantiations[instantiation] = record;
        if level > TOP {
            instantiations[next].previous = instantiation;
            goal.first_instantiation = instantiation;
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
        self.append_action(instantiation, last, element, kind, 0)
    }

    /// The same for the preference that an action makes, with that action's place in its rule.
    #[inline(always)]
    pub(super) fn append_action(
        &mut self,
        instantiation: InstantiationId,
        last: PreferenceId,
        element: ElementId,
        kind: PreferenceKind,
        action: u16,
    ) -> PreferenceId {
        self.memory.hold(element);
        let owner = &mut self.supports.instantiations[instantiation];
        let level = owner.level;
        let twin = if kind == PreferenceKind::Referent { last } else { PreferenceId::NONE };
        let (preference, mut preferences) = self.supports.preferences.claim();
        preferences[preference] =
            Preference { element, instantiation, twin, level, action, kind, ..Preference::default() };
        if last.is_some() {
            preferences[last].next_of_instantiation = preference;
        } else {
            owner.first_preference = preference;
        }
        preference
    }

    #[inline(always)]
    pub(super) fn mark_changed(&mut self, element: ElementId) {
        let change = Change::mark(element, &mut self.memory.elements[element]);
        self.queue(change);
    }

    #[inline(always)]
    fn queue(&mut self, Change { element, is_new, origin, state_level }: Change) {
        if origin == Origin::Proposal {
            if is_new {
                self.changed_proposals.push(element);
            }
            self.note_operator_change(state_level);
        } else if is_new {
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
            let mut in_force = 0;
            while preference.is_some() {
                let next = self.supports.preferences[preference].next_of_instantiation;
                in_force += u32::from(self.assert(preference, status));
                preference = next;
            }
            // Each preference in force holds its instantiation.
            self.supports.instantiations[instantiation].references += in_force;
            if status.contains(Status::STALE) {
                self.supports.release(instantiation);
            }
        }
        self.scratch.fired.clear();
    }

    /// Returns whether the preference has come into force.
    #[inline(always)]
    fn assert(&mut self, preference: PreferenceId, status: Status) -> bool {
        let Preference { element, level, kind, spent, .. } = self.supports.preferences[preference];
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
            return false;
        }
        if persists && level == TOP && record.origin == Origin::Rule {
            if record.flags.contains(ElementFlags::PERSISTENT) {
                return false;
            }
            record.flags |= ElementFlags::PERSISTENT;
        }
        if kind == PreferenceKind::Prohibit {
            self.has_prohibited = true;
        }
        let mut preferences = self.supports.preferences.records();
        let (mut previous, mut next) = (PreferenceId::NONE, PreferenceId::from_raw(record.first_preference));
        let rank = |kind, level| (kind != PreferenceKind::Reject, level);
        while next.is_some() && rank(preferences[next].kind, preferences[next].level) < rank(kind, level) {
            (previous, next) = (next, preferences[next].next);
        }
        if next.is_some() {
            preferences[next].previous = preference;
        }
        if previous.is_some() {
            preferences[previous].next = preference;
        } else {
            record.first_preference = preference.raw();
        }
        let (change, may_link) = (Change::mark(element, record), object_of(record.value).is_some());
        let record = &mut preferences[preference];
        (record.previous, record.next, record.in_force) = (previous, next, true);
        self.queue(change);
        if may_link {
            self.memory.link(element);
        }
        true
    }

    /// Takes a preference out of force without marking its element.
    #[inline(always)]
    pub(super) fn unfile(&mut self, preference: PreferenceId) {
        let instantiation = self.supports.preferences[preference].instantiation;
        self.take_out_of_force(preference);
        self.supports.release(instantiation);
    }

    /// The caller must let go of its hold on its instantiation. Returns its element's record.
    #[inline(always)]
    fn take_out_of_force(&mut self, preference: PreferenceId) -> &mut Element {
        let mut preferences = self.supports.preferences.records();
        let Preference { element, previous, next, .. } = preferences[preference];
        let record = &mut self.memory.elements[element];
        preferences[preference].in_force = false;
        if next.is_some() {
            preferences[next].previous = previous;
        }
        if previous.is_some() {
            preferences[previous].next = next;
        } else {
            record.first_preference = next.raw();
        }
        record
    }

    /// The caller must let go of its hold on its instantiation.
    #[inline(always)]
    fn withdraw_held(&mut self, preference: PreferenceId) {
        let element = self.supports.preferences[preference].element;
        let change = Change::mark(element, self.take_out_of_force(preference));
        self.queue(change);
    }

    #[inline(always)]
    fn withdraw(&mut self, preference: PreferenceId) {
        let instantiation = self.supports.preferences[preference].instantiation;
        self.withdraw_held(preference);
        self.supports.release(instantiation);
    }

    /// Withdraws the preferences of a retracting instantiation, unless they have o-support. Its match still holds it.
    #[inline(always)]
    pub(super) fn withdraw_unless_persistent(&mut self, instantiation: InstantiationId) {
        let Instantiation { first_preference: mut preference, status, .. } =
            self.supports.instantiations[instantiation];
        if status.contains(Status::O_SUPPORT) {
            return;
        }
        let mut withdrawn = 0;
        while preference.is_some() {
            let Preference { in_force, next_of_instantiation, .. } = self.supports.preferences[preference];
            if in_force {
                self.withdraw_held(preference);
                withdrawn += 1;
            }
            preference = next_of_instantiation;
        }
        self.supports.instantiations[instantiation].references -= withdrawn;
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
