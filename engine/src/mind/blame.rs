//! Noticing a spent budget, and naming the rule that spent it.

use std::collections::BTreeMap;

use super::{Context, Mind, REMOVED_RULE, support::PreferenceId};
use crate::{
    budget::{Culprit, Overrun, Resource, Stop},
    knowledge::Knowledge,
    memory::TOP,
    observer::Warning,
};

impl Knowledge {
    pub(crate) fn culprit(&self, rule: u32) -> Culprit {
        let rule = &self.program.rules[rule as usize];
        Culprit { rule: rule.name.clone(), position: rule.position.clone() }
    }
}

impl Context<'_> {
    /// Returns `None`, as the action that it is about does.
    #[cold]
    pub(super) fn warn<T>(&mut self, rule: u32, message: String) -> Option<T> {
        self.observer.warned(Warning { culprit: self.knowledge.culprit(rule), message });
        None
    }
}

/// The rule that occurs most often; of several, the first in the program.
fn commonest(rules: impl Iterator<Item = u32>) -> Option<u32> {
    let mut counts = BTreeMap::<u32, usize>::new();
    rules.filter(|&rule| rule != REMOVED_RULE).for_each(|rule| *counts.entry(rule).or_default() += 1);
    counts.into_iter().rev().max_by_key(|&(_, count)| count).map(|(rule, _)| rule)
}

impl Mind {
    /// The matcher keeps its own count. Memory is checked apart, where it can grow: in firings, input and new states.
    #[inline(always)]
    pub(super) fn check_limits(&mut self, knowledge: &Knowledge) {
        if let Some(resource) = self.matcher.overload() {
            self.exhaust(knowledge, resource);
        }
    }

    /// Returns whether the agent has outgrown its memory, and stops it if so.
    #[inline(always)]
    pub(super) fn check_memory(&mut self, knowledge: &Knowledge) -> bool {
        let outgrown = self.bytes() > self.matcher.room;
        if outgrown {
            self.exhaust(knowledge, Resource::Memory);
        }
        outgrown
    }

    #[cold]
    pub(super) fn exhaust(&mut self, knowledge: &Knowledge, resource: Resource) {
        if self.end.is_none() {
            let overrun = self.overrun(knowledge, resource);
            tracing::debug!(%overrun, "an agent has stopped");
            self.finish(Stop::Exhausted(overrun));
        }
    }

    #[cold]
    pub(super) fn overrun(&self, knowledge: &Knowledge, resource: Resource) -> Overrun {
        let (limit, busiest) = match resource {
            Resource::Decisions => (self.budget.decisions.into(), None),
            Resource::MaxNilOutputCycles => (knowledge.program.settings.max_nil_output_cycles.into(), None),
            Resource::Waves => (self.budget.waves.into(), None),
            Resource::Matches => (self.budget.matches, commonest(self.matcher.owners(&knowledge.network))),
            Resource::Memory => (self.budget.memory_limit() as u64, self.greediest(knowledge)),
            Resource::GoalDepth => (self.budget.goal_depth.into(), self.commonest_proposer()),
            Resource::MaxGoalDepth => (knowledge.program.settings.max_goal_depth.into(), self.commonest_proposer()),
        };
        Overrun {
            resource,
            limit,
            busiest: busiest.or_else(|| self.busiest_lately()).map(|rule| knowledge.culprit(rule)),
        }
    }

    pub(super) fn busiest_lately(&self) -> Option<u32> {
        commonest(self.recent.iter().copied())
    }

    /// The rule with the most tokens and preferences.
    fn greediest(&self, knowledge: &Knowledge) -> Option<u32> {
        let live = self.supports.instantiations.all().filter(|(_, record)| record.references > 0);
        let preferences = live.flat_map(|(handle, record)| self.supports.of_instantiation(handle).map(|_| record.rule));
        commonest(preferences.chain(self.matcher.owners(&knowledge.network)))
    }

    /// The rule that proposed the most operators on the stack: those that were never finished.
    fn commonest_proposer(&self) -> Option<u32> {
        let proposals = (TOP..=self.depth()).flat_map(|level| self.memory.filed(self.goal(level).proposals));
        let causes =
            proposals.filter_map(|proposal| PreferenceId::from_raw(self.memory.elements[proposal].cause).get());
        commonest(causes.map(|cause| self.supports.instantiations[self.supports.preferences[cause].instantiation].rule))
    }
}
