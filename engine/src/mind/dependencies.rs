//! The goal dependency set: the elements of higher states that a substate's persistent memory rests on.
//! When one of them goes, so does the substate.
//!
//! As in Soar 9.6.5, a state's set is worked out from the first o-supported element that it makes, and later ones add
//! to it only once it has been emptied.

use super::{
    Mind,
    support::{Entry, InstantiationId, PreferenceId, Status},
};
use crate::{
    memory::{Element, ElementId, Level, Origin, TOP},
    plan::PreferenceKind,
};

/// One state's set.
#[derive(Clone, Default)]
pub(super) struct Dependencies {
    pub(super) exists: bool,
    /// Each is held. An element that has moved to another set stays listed.
    members: Vec<ElementId>,
    count: usize,
}

impl Dependencies {
    pub(super) fn enlist(&mut self, element: ElementId) {
        self.members.push(element);
        self.count += 1;
    }
}

impl Mind {
    /// Called for each element that the preference of an instantiation at `level` brings into working memory.
    #[inline(always)]
    pub(super) fn gather_dependencies(&mut self, element: ElementId, level: Level, instantiation: InstantiationId) {
        if level > TOP
            && self.supports.instantiations[instantiation].status.contains(Status::O_SUPPORT)
            && !self.goal(level).dependencies.exists
        {
            self.start_dependencies(element, level);
        }
    }

    fn start_dependencies(&mut self, element: ElementId, level: Level) {
        self.goal_mut(level).dependencies.exists = true;
        let mut unweighed = std::mem::take(&mut self.scratch.instantiations);
        self.queue_supporters(element, level, &mut unweighed);
        while let Some(instantiation) = unweighed.pop() {
            for index in self.supports.instantiations[instantiation].trace.indices() {
                if let Entry::Matched { element, level: object_level, .. } = self.supports.entries[index] {
                    self.weigh(element, object_level, level, &mut unweighed);
                }
            }
        }
        self.scratch.instantiations = unweighed;
    }

    /// A higher state's element joins the set; a local i-supported one stands for whatever it rests on.
    fn weigh(&mut self, element: ElementId, object_level: Level, level: Level, unweighed: &mut Vec<InstantiationId>) {
        let Element { origin, cause, value, state_level, .. } = self.memory.elements[element];
        if object_level < level || matches!(origin, Origin::Impasse | Origin::Input) {
            self.depend_on(element, level);
        } else if origin == Origin::Item {
            self.depend_on(ElementId::from_raw(cause), level);
        } else if cause != 0 {
            let cause = PreferenceId::from_raw(cause);
            let cause = self.supports.seen_from(level, cause).get().unwrap_or(cause);
            let supporter = &self.supports.instantiations[self.supports.preferences[cause].instantiation];
            if !supporter.status.contains(Status::O_SUPPORT) {
                let proposal = || self.memory.find_value(self.goal(state_level).proposals, value);
                let supported = if origin == Origin::Selection { proposal() } else { Some(element) };
                supported.inspect(|&supported| self.queue_supporters(supported, level, unweighed));
            }
        }
    }

    fn queue_supporters(&mut self, element: ElementId, level: Level, unweighed: &mut Vec<InstantiationId>) {
        let mut preference = PreferenceId::from_raw(self.memory.elements[element].first_preference);
        while preference.is_some() {
            let record = &self.supports.preferences[preference];
            let status = &mut self.supports.instantiations[record.instantiation].status;
            if record.kind == PreferenceKind::Acceptable && record.level == level && !status.contains(Status::WEIGHED) {
                *status |= Status::WEIGHED;
                unweighed.push(record.instantiation);
            }
            preference = record.next;
        }
    }

    /// An element is in one set only: that of the highest state that depends on it.
    fn depend_on(&mut self, element: ElementId, level: Level) {
        let Element { dependent, .. } = self.memory.elements[element];
        if dependent != 0 && dependent <= level {
            return;
        }
        if dependent != 0 {
            self.forget_dependency(element);
        }
        self.memory.elements[element].dependent = level;
        self.memory.hold(element);
        self.goal_mut(level).dependencies.enlist(element);
    }

    pub(super) fn forget_dependency(&mut self, element: ElementId) {
        let level = std::mem::take(&mut self.memory.elements[element].dependent);
        self.goal_mut(level).dependencies.count -= 1;
        if self.goal(level).dependencies.count == 0 {
            self.clear_dependencies(level);
        }
    }

    pub(super) fn clear_dependencies(&mut self, level: Level) {
        let set = &mut self.goals[usize::from(level)].dependencies;
        (set.exists, set.count) = (false, 0);
        for element in set.members.drain(..) {
            if self.memory.elements[element].dependent == level {
                self.memory.elements[element].dependent = 0;
            }
            self.memory.release(element);
        }
    }

    #[cold]
    pub(super) fn remove_dependent_goal(&mut self, level: Level) {
        tracing::trace!(level, "a goal dependency set removed its state");
        self.pop_goals_below(level - 1);
        if self.highest_change == 0 || self.highest_change >= level {
            self.highest_change = level - 1;
        }
    }
}
