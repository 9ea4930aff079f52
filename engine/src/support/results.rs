//! Finding a firing's results.
//!
//! A result is a preference that a substate makes for an object of a higher state, or for anything that hangs from
//! such a preference. The marks that the search leaves on objects and elements are cleared before it ends.

use super::{PreferenceRecord, Supports};
use crate::{
    compile::plan::PreferenceKind,
    memory::{InstantiationId, Level, Memory, ObjectFlags, ObjectId, Origin, PreferenceId, WmeFlags, WmeId, object_of},
    symbol::Value,
};

/// The results of one instantiation, and the buffers for finding them.
#[derive(Clone, Default)]
pub(crate) struct Results {
    /// In the order in which they were found.
    pub(crate) preferences: Vec<PreferenceId>,
    /// The substate's objects that a result leads to. Each is marked.
    reached: Vec<ObjectId>,
    /// The instantiation's own preferences that are not results so far.
    local: Vec<PreferenceId>,
    elements: Vec<WmeId>,
}

impl Results {
    pub(crate) fn clear(&mut self) {
        let Self { preferences, reached, local, elements } = self;
        preferences.clear();
        reached.clear();
        local.clear();
        elements.clear();
    }

    pub(crate) fn find(&mut self, memory: &mut Memory, supports: &Supports, instantiation: InstantiationId) {
        let level = supports.instantiations[instantiation].level;
        self.preferences.clear();
        // The instantiation's own preferences are not in force yet, so they are not found under their objects.
        let mut local = std::mem::take(&mut self.local);
        local.extend(supports.of_instantiation(instantiation));
        let mut next = 0;
        loop {
            local.retain(|&preference| {
                let object = &memory.objects[memory.elements[supports.preferences[preference].element].object];
                let is_result = object.level < level || object.flags.contains(ObjectFlags::MARK);
                if is_result {
                    self.add(memory, supports, preference, level);
                }
                !is_result
            });
            if next == self.reached.len() {
                break;
            }
            while let Some(&object) = self.reached.get(next) {
                next += 1;
                self.add_under(memory, supports, object, level);
            }
        }
        local.clear();
        self.local = local;
        for object in self.reached.drain(..) {
            memory.objects[object].flags -= ObjectFlags::MARK;
        }
        for &result in &self.preferences {
            memory.elements[supports.preferences[result].element].flags -= WmeFlags::MARK;
        }
    }

    /// Adds the preferences that the substate has made for an object which a result leads to.
    fn add_under(&mut self, memory: &mut Memory, supports: &Supports, object: ObjectId, level: Level) {
        let mut elements = std::mem::take(&mut self.elements);
        elements.extend(memory.filed_under(object));
        elements.sort_unstable_by_key(|&element| memory.elements[element].timetag);
        for element in elements.drain(..) {
            for (preference, record) in supports.of_element(memory, element) {
                if record.level == level {
                    self.add(memory, supports, preference, level);
                }
            }
            let record = &memory.elements[element];
            if record.is_present() && matches!(record.origin, Origin::Rule | Origin::Selection | Origin::Input) {
                self.reach(memory, record.value, level);
            }
        }
        self.elements = elements;
    }

    /// Of several preferences that say the same, only the first found is a result.
    fn add(&mut self, memory: &mut Memory, supports: &Supports, preference: PreferenceId, level: Level) {
        let record = &supports.preferences[preference];
        let PreferenceRecord { element, kind, number, .. } = *record;
        let referent = record.is_binary().then(|| supports.referent(preference));
        let says_the_same = |&result: &PreferenceId| {
            let other = &supports.preferences[result];
            (other.element, other.kind, other.number) == (element, kind, number)
                && referent.is_none_or(|referent| referent == supports.referent(result))
        };
        let has_result = memory.elements[element].flags.contains(WmeFlags::MARK);
        if kind == PreferenceKind::Referent || has_result && self.preferences.iter().any(says_the_same) {
            return;
        }
        memory.elements[element].flags |= WmeFlags::MARK;
        self.preferences.push(preference);
        self.reach(memory, memory.elements[element].value, level);
        if let Some(referent) = referent {
            self.reach(memory, memory.elements[referent].value, level);
        }
    }

    fn reach(&mut self, memory: &mut Memory, value: Value, level: Level) {
        let Some(object) = object_of(value) else { return };
        let record = &mut memory.objects[object];
        if record.level >= level && !record.flags.contains(ObjectFlags::MARK) {
            record.flags |= ObjectFlags::MARK;
            self.reached.push(object);
        }
    }
}
