//! Making preferences, putting them in force and taking them out of it.
//!
//! Working memory does not change here. Each element whose preferences change is queued once, and `decide` brings it
//! into line when the wave is committed. Each preference in force holds its instantiation.

use super::{Instantiation, InstantiationFlags, PreferenceRecord, Supports};
use crate::{
    compile::plan::PreferenceKind,
    memory::{
        InstantiationId, Level, Memory, ObjectId, Origin, PreferenceId, SlotFlags, SlotId, TOP, WmeFlags, WmeId,
        WmeRecord, object_of,
    },
    symbol::Value,
};

/// A change to an element's preferences, with what is needed of its record, so that it is looked up only once.
struct Change {
    element: WmeId,
    /// Whether it is the first since the element was last decided.
    is_new: bool,
    origin: Origin,
    state_level: Level,
}

impl Change {
    #[inline(always)]
    fn mark(element: WmeId, record: &mut WmeRecord) -> Self {
        let is_new = !record.flags.contains(WmeFlags::CHANGED);
        record.flags |= WmeFlags::CHANGED;
        Self { element, is_new, origin: record.origin, state_level: record.state_level }
    }
}

impl Supports {
    /// Stores an instantiation, and lists it with its substate's.
    #[inline(always)]
    pub(crate) fn add_instantiation(&mut self, record: Instantiation) -> InstantiationId {
        let level = record.level;
        let (instantiation, mut instantiations) = self.instantiations.claim();
        instantiations[instantiation] = record;
        if level > TOP {
            let next = std::mem::replace(&mut self.states[usize::from(level)].first_instantiation, instantiation);
            instantiations[instantiation].next = next;
            instantiations[next].previous = instantiation;
        }
        instantiation
    }

    /// The element that all preferences for this identifier, attribute and value share. It is filed if there was none.
    #[inline(always)]
    pub(crate) fn subject(&mut self, memory: &mut Memory, object: ObjectId, attribute: Value, value: Value) -> WmeId {
        let (slot, origin) = if memory.is_operator_slot(object, attribute) {
            (self.state(memory.objects[object].level).proposals, Origin::Proposal)
        } else {
            (memory.slot(object, attribute), Origin::Rule)
        };
        self.displace_module_link(memory, slot);
        memory.find_value(slot, value).unwrap_or_else(|| memory.file(slot, attribute, value, origin))
    }

    /// As in Soar, a link such as `^smem` has no preference, so it goes as soon as a rule touches its slot.
    #[inline(always)]
    pub(crate) fn displace_module_link(&mut self, memory: &mut Memory, slot: SlotId) {
        if memory.slots[slot].flags.contains(SlotFlags::MODULE_LINK) {
            self.queue_module_link(memory, slot);
        }
    }

    #[cold]
    fn queue_module_link(&mut self, memory: &mut Memory, slot: SlotId) {
        memory.slots[slot].flags -= SlotFlags::MODULE_LINK;
        self.mark_changed(memory, memory.slots[slot].first_element);
    }

    /// Adds a preference, not yet in force, to an instantiation whose last one so far is `last`. `action` is the place
    /// of the action that makes it.
    #[inline(always)]
    pub(crate) fn add_preference(
        &mut self,
        memory: &mut Memory,
        instantiation: InstantiationId,
        last: PreferenceId,
        element: WmeId,
        kind: PreferenceKind,
        action: u16,
    ) -> PreferenceId {
        memory.hold(element);
        let owner = &mut self.instantiations[instantiation];
        let level = owner.level;
        let twin = if kind == PreferenceKind::Referent { last } else { PreferenceId::NONE };
        let (preference, mut preferences) = self.preferences.claim();
        preferences[preference] =
            PreferenceRecord { element, instantiation, twin, level, action, kind, ..PreferenceRecord::default() };
        if last.is_some() {
            preferences[last].next_of_instantiation = preference;
        } else {
            owner.first_preference = preference;
        }
        preference
    }

    /// Queues an element to be decided again.
    #[inline(always)]
    pub(crate) fn mark_changed(&mut self, memory: &mut Memory, element: WmeId) {
        self.queue(Change::mark(element, &mut memory.elements[element]));
    }

    #[inline(always)]
    fn queue(&mut self, Change { element, is_new, origin, state_level }: Change) {
        if origin == Origin::Proposal {
            if is_new {
                self.changes.proposals.push(element);
            }
            self.note_operator_change(state_level);
        } else if is_new {
            self.changes.elements.push(element);
        }
    }

    /// Notes that a state's decision has to be made, or checked, again.
    #[inline(always)]
    pub(crate) fn note_operator_change(&mut self, level: Level) {
        let state = self.state_mut(level);
        state.has_changed = true;
        state.is_verified = false;
        if self.changes.highest_state == 0 || level < self.changes.highest_state {
            self.changes.highest_state = level;
        }
    }

    /// Puts the preferences of all that has just fired in force, after the o-supported rejects have done their work.
    #[inline(never)]
    pub(crate) fn assert_fired(&mut self, memory: &mut Memory) {
        for index in 0..self.scratch.rejected.len() {
            self.reject(memory, self.scratch.rejected[index]);
        }
        self.scratch.rejected.clear();
        for index in 0..self.scratch.fired.len() {
            let instantiation = self.scratch.fired[index];
            let Instantiation { first_preference: mut preference, flags, .. } = self.instantiations[instantiation];
            let mut in_force = 0;
            while preference.is_some() {
                let next = self.preferences[preference].next_of_instantiation;
                in_force += u32::from(self.assert(memory, preference, flags));
                preference = next;
            }
            self.instantiations[instantiation].references += in_force;
            if flags.contains(InstantiationFlags::STALE) {
                self.release(instantiation);
            }
        }
        self.scratch.fired.clear();
    }

    /// Returns whether the preference has come into force. `flags` are its instantiation's.
    #[inline(always)]
    fn assert(&mut self, memory: &mut Memory, preference: PreferenceId, flags: InstantiationFlags) -> bool {
        let PreferenceRecord { element, level, kind, spent, .. } = self.preferences[preference];
        let persists = flags.contains(InstantiationFlags::O_SUPPORT);
        let is_stale = flags.contains(InstantiationFlags::STALE);
        let is_spent = spent || if persists { kind == PreferenceKind::Reject } else { is_stale };
        let record = &mut memory.elements[element];
        if is_spent {
            // If the element was filed for this preference alone, deciding it will discard it.
            if record.first_preference.is_none() {
                let change = Change::mark(element, record);
                let is_dropped_result =
                    change.origin == Origin::Proposal && kind != PreferenceKind::Reject && !is_stale;
                if !is_dropped_result {
                    self.queue(change);
                } else if change.is_new {
                    // A result that was dropped is no reason for its state to decide again.
                    self.changes.proposals.push(element);
                }
            }
            return false;
        }
        if persists && level == TOP && record.origin == Origin::Rule {
            if record.flags.contains(WmeFlags::PERSISTENT) {
                return false;
            }
            record.flags |= WmeFlags::PERSISTENT;
        }
        if kind == PreferenceKind::Prohibit {
            self.has_prohibited = true;
        }
        let mut preferences = self.preferences.records();
        let mut previous = PreferenceId::NONE;
        let mut next = record.first_preference;
        let rank = |kind, level| (kind != PreferenceKind::Reject, level);
        while next.is_some() && rank(preferences[next].kind, preferences[next].level) < rank(kind, level) {
            previous = next;
            next = preferences[next].next;
        }
        if next.is_some() {
            preferences[next].previous = preference;
        }
        if previous.is_some() {
            preferences[previous].next = preference;
        } else {
            record.first_preference = preference;
        }
        let may_link = object_of(record.value).is_some();
        let change = Change::mark(element, record);
        let asserted = &mut preferences[preference];
        asserted.previous = previous;
        asserted.next = next;
        asserted.in_force = true;
        self.queue(change);
        if may_link {
            memory.link(element);
        }
        true
    }

    /// Takes a preference out of force without queueing its element.
    #[inline(always)]
    pub(crate) fn withdraw_quietly(&mut self, memory: &mut Memory, preference: PreferenceId) {
        let instantiation = self.preferences[preference].instantiation;
        self.unlink(memory, preference);
        self.release(instantiation);
    }

    /// Takes a preference off its element's list, and returns that element's record. The caller must release the
    /// preference's instantiation.
    #[inline(always)]
    fn unlink<'a>(&mut self, memory: &'a mut Memory, preference: PreferenceId) -> &'a mut WmeRecord {
        let mut preferences = self.preferences.records();
        let PreferenceRecord { element, previous, next, .. } = preferences[preference];
        let record = &mut memory.elements[element];
        preferences[preference].in_force = false;
        if next.is_some() {
            preferences[next].previous = previous;
        }
        if previous.is_some() {
            preferences[previous].next = next;
        } else {
            record.first_preference = next;
        }
        record
    }

    /// Takes a preference out of force, and queues its element. The caller must release its instantiation.
    #[inline(always)]
    pub(super) fn withdraw_held(&mut self, memory: &mut Memory, preference: PreferenceId) {
        let element = self.preferences[preference].element;
        let change = Change::mark(element, self.unlink(memory, preference));
        self.queue(change);
    }

    #[inline(always)]
    fn withdraw(&mut self, memory: &mut Memory, preference: PreferenceId) {
        let instantiation = self.preferences[preference].instantiation;
        self.withdraw_held(memory, preference);
        self.release(instantiation);
    }

    /// An o-supported reject removes every preference for its value, of any kind and support.
    #[inline(never)]
    fn reject(&mut self, memory: &mut Memory, element: WmeId) {
        memory.elements[element].flags -= WmeFlags::PERSISTENT;
        let mut preference = memory.elements[element].first_preference;
        while preference.is_some() {
            let record = &self.preferences[preference];
            if record.is_binary() {
                self.withdraw(memory, record.next_of_instantiation);
            }
            let PreferenceRecord { next, kind, .. } = self.preferences[preference];
            if kind != PreferenceKind::Referent {
                self.withdraw(memory, preference);
            }
            preference = next;
        }
    }

    /// Withdraws those of an ordinary element's preferences whose instantiations `is_withdrawn` picks.
    pub(crate) fn withdraw_where(
        &mut self,
        memory: &mut Memory,
        element: WmeId,
        is_withdrawn: impl Fn(&Instantiation) -> bool,
    ) {
        let mut preference = memory.elements[element].first_preference;
        while preference.is_some() && memory.elements[element].origin == Origin::Rule {
            let next = self.preferences[preference].next;
            let maker = self.maker(preference);
            if is_withdrawn(maker) {
                if maker.level == TOP && maker.has_o_support() {
                    memory.elements[element].flags -= WmeFlags::PERSISTENT;
                }
                self.withdraw(memory, preference);
            }
            preference = next;
        }
    }

    /// Moves all the preferences in force for one element to another, which has none.
    pub(crate) fn move_preferences(&mut self, memory: &mut Memory, from: WmeId, to: WmeId) {
        let mut preference = std::mem::take(&mut memory.elements[from].first_preference);
        memory.elements[to].first_preference = preference;
        while preference.is_some() {
            self.preferences[preference].element = to;
            memory.hold(to);
            memory.release(from);
            preference = self.preferences[preference].next;
        }
        memory.elements[from].set_supporter(PreferenceId::NONE);
    }
}
