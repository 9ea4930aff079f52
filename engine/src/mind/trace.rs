//! Noting what a firing in a substate rests on, for backtraces and dependency sets to follow.

use super::{
    Mind,
    actions::Firing,
    support::{Entry, PreferenceId},
};
use crate::{
    memory::{Element, ElementId, Level, Origin, TOP},
    plan::{PreferenceKind, RulePlan},
};

impl Mind {
    #[inline(never)]
    pub(super) fn record_trace(&mut self, plan: &RulePlan, firing: &Firing) {
        if !self.scratch.elements.is_empty() || self.has_prohibited || !self.goal(firing.level).selectors.is_empty() {
            self.gather_rest_of_trace(plan, firing.level);
        }
        let mut indices = self.supports.allot(firing.instantiation, plan.matched.len() + self.scratch.trace.len());
        for (&depth, index) in plan.matched.iter().zip(&mut indices) {
            let entry = self.entry_for(self.scratch.path[usize::from(depth)], firing.level);
            self.supports.enter(&mut self.memory, index, entry);
        }
        if !self.scratch.trace.is_empty() {
            for (index, entry) in indices.zip(self.scratch.trace.drain(..)) {
                self.supports.enter(&mut self.memory, index, entry);
            }
        }
    }

    /// What comes after the conditions, which is seldom anything.
    #[inline(never)]
    fn gather_rest_of_trace(&mut self, plan: &RulePlan, level: Level) {
        let mut rest = std::mem::take(&mut self.scratch.trace);
        while let Some(copied) = self.scratch.elements.pop() {
            rest.push(self.entry_for(copied, level));
        }
        for &depth in &plan.matched {
            self.add_selectors(self.scratch.path[usize::from(depth)], level, &mut rest);
        }
        self.scratch.trace = rest;
    }

    #[inline(always)]
    pub(super) fn entry_for(&self, element: ElementId, match_level: Level) -> Entry {
        let Element { object, origin, cause, .. } = self.memory.elements[element];
        let level = self.memory.objects[object].level;
        // Nothing is ever traced through the top state, so what supports its elements need not be held.
        let has_cause = level > TOP && matches!(origin, Origin::Rule | Origin::Selection | Origin::Proposal);
        let cause = if has_cause {
            self.supports.seen_from(match_level, PreferenceId::from_raw(cause))
        } else {
            PreferenceId::NONE
        };
        Entry::Matched { element, cause, level }
    }

    /// A match that tests an operator also rests on why it was selected, and on the prohibition of others.
    #[inline]
    fn add_selectors(&self, element: ElementId, level: Level, trace: &mut Vec<Entry>) {
        let Element { origin, state_level, .. } = self.memory.elements[element];
        if !matches!(origin, Origin::Selection | Origin::Proposal) {
            return;
        }
        let goal = self.goal(state_level);
        if origin == Origin::Selection && state_level == level {
            trace.extend(goal.selectors.iter().copied().map(Entry::Selector));
        }
        if self.has_prohibited {
            let preferences = self.memory.filed(goal.proposals).flat_map(|p| self.supports.of_element(&self.memory, p));
            let prohibits = preferences.map(|preference| &self.supports.preferences[preference]);
            let prohibits = prohibits.filter(|record| record.kind == PreferenceKind::Prohibit && record.level <= level);
            trace.extend(prohibits.map(|record| Entry::Selector(record.instantiation)));
        }
    }
}
