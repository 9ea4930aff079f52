//! Goal dependency sets: the elements of higher states that a substate's persistent memory rests on.
//! When one of them is removed, `decide` removes the substate.
//!
//! As in Soar 9.6.5, a state's set is worked out from the first o-supported element that it makes, and later ones add
//! to it only once it has been emptied. An element is in one set only: that of the highest state that depends on it.

use super::traces::seen_from;
use super::{InstantiationFlags, Supports, TraceEntry};
use crate::{
    compile::plan::PreferenceKind,
    memory::{InstantiationId, Level, Memory, Origin, TOP, WmeId},
};

/// One state's set.
#[derive(Clone, Default)]
pub(crate) struct DependencySet {
    /// Whether it has been worked out, and not emptied since.
    pub(crate) exists: bool,
    /// Each is held. An element that has moved to another set stays listed.
    members: Vec<WmeId>,
    /// How many of the members have not moved.
    count: usize,
}

impl Supports {
    /// Called for each element that a preference of `instantiation`, at `level`, brings into working memory.
    #[inline(always)]
    pub(crate) fn gather_dependencies(
        &mut self,
        memory: &mut Memory,
        element: WmeId,
        level: Level,
        instantiation: InstantiationId,
    ) {
        if level > TOP && self.instantiations[instantiation].has_o_support() && !self.state(level).dependencies.exists {
            self.start_dependencies(memory, element, level);
        }
    }

    fn start_dependencies(&mut self, memory: &mut Memory, element: WmeId, level: Level) {
        self.state_mut(level).dependencies.exists = true;
        self.queue_supporters(memory, element, level);
        while let Some(instantiation) = self.scratch.unweighed.pop() {
            for index in self.instantiations[instantiation].trace.indices() {
                if let TraceEntry::Matched { element, level: object_level, .. } = self.traces.entries[index] {
                    self.weigh(memory, element, object_level, level);
                }
            }
        }
    }

    /// A higher state's element joins the set. A local i-supported one stands for whatever it rests on.
    fn weigh(&mut self, memory: &mut Memory, element: WmeId, object_level: Level, level: Level) {
        let record = &memory.elements[element];
        if object_level < level || matches!(record.origin, Origin::Impasse | Origin::Input) {
            self.add_dependency(memory, element, level);
        } else if record.origin == Origin::Item {
            self.add_dependency(memory, record.item_proposal(), level);
        } else if let Some(cause) = record.supporter().get() {
            let cause = seen_from(&self.preferences, level, cause).get().unwrap_or(cause);
            if self.maker(cause).has_o_support() {
                return;
            }
            if record.origin != Origin::Selection {
                self.queue_supporters(memory, element, level);
            } else if let Some(proposal) = memory.find_value(self.state(record.state_level).proposals, record.value) {
                self.queue_supporters(memory, proposal, level);
            }
        }
    }

    /// Queues the instantiations at `level` that make an element acceptable, unless they have been weighed.
    fn queue_supporters(&mut self, memory: &Memory, element: WmeId, level: Level) {
        let mut preference = memory.elements[element].first_preference;
        while preference.is_some() {
            let record = &self.preferences[preference];
            let flags = &mut self.instantiations[record.instantiation].flags;
            let is_supporter = record.kind == PreferenceKind::Acceptable && record.level == level;
            if is_supporter && !flags.contains(InstantiationFlags::WEIGHED) {
                *flags |= InstantiationFlags::WEIGHED;
                self.scratch.unweighed.push(record.instantiation);
            }
            preference = record.next;
        }
    }

    /// Puts an element in a state's set, unless it is in that of the same state or a higher one.
    pub(crate) fn add_dependency(&mut self, memory: &mut Memory, element: WmeId, level: Level) {
        let dependent = memory.elements[element].dependent;
        if dependent != 0 && dependent <= level {
            return;
        }
        if dependent != 0 {
            self.forget_dependency(memory, element);
        }
        memory.elements[element].dependent = level;
        memory.hold(element);
        let set = &mut self.state_mut(level).dependencies;
        set.members.push(element);
        set.count += 1;
    }

    fn forget_dependency(&mut self, memory: &mut Memory, element: WmeId) {
        let level = std::mem::take(&mut memory.elements[element].dependent);
        let set = &mut self.state_mut(level).dependencies;
        set.count -= 1;
        if set.count == 0 {
            self.clear_dependencies(memory, level);
        }
    }

    pub(crate) fn clear_dependencies(&mut self, memory: &mut Memory, level: Level) {
        let set = &mut self.state_mut(level).dependencies;
        set.exists = false;
        set.count = 0;
        for element in set.members.drain(..) {
            if memory.elements[element].dependent == level {
                memory.elements[element].dependent = 0;
            }
            memory.release(element);
        }
    }

    /// Removes an element from working memory without disturbing the state that depends on it.
    #[inline(always)]
    pub(crate) fn drop_element(&mut self, memory: &mut Memory, element: WmeId) {
        if memory.elements[element].dependent != 0 {
            self.forget_dependency(memory, element);
        }
        memory.discard(element);
    }
}
