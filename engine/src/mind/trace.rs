//! Noting what a firing in a substate rests on, for backtraces and dependency sets to follow.

use super::{
    Mind,
    support::{Entry, InstantiationId, Preference, PreferenceId, Supports, seen_from},
};
use crate::{
    arena::Arena,
    memory::{Element, ElementId, Level, Origin, TOP},
    plan::{PreferenceKind, RulePlan},
};

/// The preference behind an element whose identifier is at `level`, as a match at `match_level` sees it.
#[inline(always)]
fn cause_to_trace(
    preferences: &Arena<Preference>,
    element: &Element,
    level: Level,
    match_level: Level,
) -> PreferenceId {
    // Nothing is ever traced through the top state, so what supports its elements need not be held.
    if level > TOP && matches!(element.origin, Origin::Rule | Origin::Selection | Origin::Proposal) {
        seen_from(preferences, match_level, PreferenceId::from_raw(element.cause))
    } else {
        PreferenceId::NONE
    }
}

impl Mind {
    #[inline(never)]
    pub(super) fn record_trace(&mut self, plan: &RulePlan, instantiation: InstantiationId, level: Level) {
        if !self.scratch.elements.is_empty() || self.has_prohibited || !self.goal(level).selectors.is_empty() {
            self.gather_rest_of_trace(plan, level);
        }
        let span = self.supports.allot(instantiation, plan.matched.len() + self.scratch.trace.len());
        let Supports { entries, preferences, instantiations, .. } = &mut self.supports;
        let (preferences, mut instantiations) = (&*preferences, instantiations.records());
        let (mut elements, objects) = (self.memory.elements.records(), self.memory.objects.records());
        for (&depth, entry) in plan.matched.iter().zip(&mut entries[span.clone()]) {
            let element = self.scratch.path[usize::from(depth)];
            let record = &mut elements[element];
            record.references += 1;
            let object_level = objects[record.object].level;
            let cause = cause_to_trace(preferences, record, object_level, level);
            if cause.is_some() {
                instantiations[preferences[cause].instantiation].references += 1;
            }
            *entry = Entry::Matched { element, cause, level: object_level };
        }
        if !self.scratch.trace.is_empty() {
            for (index, entry) in span.skip(plan.matched.len()).zip(self.scratch.trace.drain(..)) {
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
        let record = &self.memory.elements[element];
        let level = self.memory.objects[record.object].level;
        let cause = cause_to_trace(&self.supports.preferences, record, level, match_level);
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
