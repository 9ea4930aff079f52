//! Noticing a spent budget, and naming the rule that spent it.
//!
//! The matcher counts its own attempts and tokens. The rest of memory is checked where it can grow: in firings, input
//! and new states.

use std::collections::BTreeMap;

use super::{AgentState, Overrun, Resource, RuleRef, Stop};
use crate::{
    compile::Knowledge,
    decide::Impasse,
    memory::TOP,
    support::{REMOVED_RULE, RETRIEVAL},
};

/// How many times an agent's rules have fired, and which did so last.
#[derive(Clone)]
pub(crate) struct FiringCount {
    pub(crate) total: u64,
    /// The rules of the latest firings, as a ring.
    pub(crate) recent: [u32; 8],
    /// The total when the agent's last turn in a population began.
    pub(super) at_last_turn: u64,
}

impl Default for FiringCount {
    fn default() -> Self {
        Self { total: 0, recent: [REMOVED_RULE; 8], at_last_turn: 0 }
    }
}

impl FiringCount {
    #[inline(always)]
    pub(super) fn note(&mut self, rule: u32) {
        self.recent[self.total as usize % self.recent.len()] = rule;
        self.total += 1;
    }

    pub(super) fn busiest_lately(&self) -> Option<u32> {
        commonest(self.recent.iter().copied())
    }
}

/// The rule that occurs most often; of several, the first in the program.
fn commonest(rules: impl Iterator<Item = u32>) -> Option<u32> {
    let mut counts = BTreeMap::<u32, usize>::new();
    for rule in rules.filter(|&rule| rule != REMOVED_RULE && rule != RETRIEVAL) {
        *counts.entry(rule).or_default() += 1;
    }
    counts.into_iter().rev().max_by_key(|&(_, count)| count).map(|(rule, _)| rule)
}

impl AgentState {
    /// Gives the matcher its buffers and a full budget of attempts.
    pub(crate) fn prepare_matcher(&mut self, knowledge: &Knowledge) {
        self.rete.extend_path(&knowledge.network);
        self.refuel();
    }

    #[inline(always)]
    pub(super) fn refuel(&mut self) {
        self.rete.matcher.refuel(self.budget.matches, self.room());
    }

    /// The bytes that working memory and match state may take.
    #[inline(always)]
    fn room(&self) -> usize {
        self.budget.memory_limit().saturating_sub(self.knowledge_bytes)
    }

    /// What the matcher has run out of, if it has given up.
    #[inline(always)]
    pub(crate) fn matcher_overload(&self) -> Option<Resource> {
        let matcher = &self.rete.matcher;
        matcher
            .has_given_up()
            .then(|| if matcher.bytes() > matcher.room { Resource::Memory } else { Resource::Matches })
    }

    /// Stops the agent if the matcher has given up.
    #[inline(always)]
    pub(super) fn check_matcher(&mut self, knowledge: &Knowledge) {
        if let Some(resource) = self.matcher_overload() {
            self.exhaust(knowledge, resource);
        }
    }

    /// Returns whether the agent has outgrown its memory, and stops it if so.
    #[inline(always)]
    pub(super) fn check_memory(&mut self, knowledge: &Knowledge) -> bool {
        let has_outgrown = self.bytes() > self.rete.matcher.room;
        if has_outgrown {
            self.exhaust(knowledge, Resource::Memory);
        }
        has_outgrown
    }

    /// One action can copy all of memory many times over, so the budget cannot wait for the firing's end.
    #[cold]
    pub(super) fn check_copies(&mut self, knowledge: &Knowledge) {
        if self.bytes() + size_of_val(&self.scratch.firing.copies[..]) > self.rete.matcher.room {
            self.exhaust(knowledge, Resource::Memory);
            self.registers.may_copy = false;
        }
    }

    /// Stops the agent if the state that it has just made is too deep.
    pub(super) fn check_depth(&mut self, knowledge: &Knowledge) {
        let depth = self.memory.depth();
        let is_no_change =
            matches!(self.stack.goal(depth).impasse, Some(Impasse::OperatorNoChange | Impasse::StateNoChange));
        if is_no_change && depth > knowledge.program.settings.max_goal_depth {
            self.exhaust(knowledge, Resource::MaxGoalDepth);
        } else if depth > self.budget.goal_depth.min(u16::MAX - 2) {
            self.exhaust(knowledge, Resource::GoalDepth);
        }
    }

    /// Counts a copy of the knowledge against the agent's memory. Returns false, and stops it, if there is no room.
    pub(super) fn pay_for_copy(&mut self, knowledge: &Knowledge) -> bool {
        self.knowledge_bytes = knowledge.bytes();
        self.rete.matcher.room = self.room();
        !self.check_memory(knowledge)
    }

    #[cold]
    fn exhaust(&mut self, knowledge: &Knowledge, resource: Resource) {
        if self.end.is_none() {
            let overrun = self.overrun(knowledge, resource);
            tracing::debug!(%overrun, "an agent has stopped");
            self.finish(Stop::Exhausted(overrun));
        }
    }

    /// Stops the agent for good. The first reason to stop is the one that counts.
    pub(super) fn finish(&mut self, stop: Stop) {
        self.end.get_or_insert_with(|| Box::new(stop));
    }

    #[cold]
    pub(crate) fn overrun(&self, knowledge: &Knowledge, resource: Resource) -> Overrun {
        let settings = &knowledge.program.settings;
        let (limit, busiest) = match resource {
            Resource::Decisions => (self.budget.decisions.into(), None),
            Resource::MaxNilOutputCycles => (settings.max_nil_output_cycles.into(), None),
            Resource::Waves => (self.budget.waves.into(), None),
            Resource::Matches => (self.budget.matches, commonest(self.rete.matcher.owners(&knowledge.network))),
            Resource::Memory => (self.budget.memory_limit() as u64, self.greediest(knowledge)),
            Resource::GoalDepth => (self.budget.goal_depth.into(), self.commonest_proposer()),
            Resource::MaxGoalDepth => (settings.max_goal_depth.into(), self.commonest_proposer()),
        };
        let busiest = busiest.or_else(|| self.firings.busiest_lately());
        Overrun { resource, limit, busiest: busiest.map(|rule| RuleRef::new(knowledge, rule)) }
    }

    /// The rule that has fired most of late.
    pub(crate) fn busiest_rule(&self, knowledge: &Knowledge) -> Option<RuleRef> {
        self.firings.busiest_lately().map(|rule| RuleRef::new(knowledge, rule))
    }

    /// The rule with the most tokens and preferences.
    fn greediest(&self, knowledge: &Knowledge) -> Option<u32> {
        let live = self.supports.instantiations.all().filter(|(_, record)| record.references > 0);
        let preferences = live.flat_map(|(handle, record)| self.supports.of_instantiation(handle).map(|_| record.rule));
        commonest(preferences.chain(self.rete.matcher.owners(&knowledge.network)))
    }

    /// The rule that proposed the most operators on the stack, which are those that were never finished.
    fn commonest_proposer(&self) -> Option<u32> {
        let Self { memory, supports, .. } = self;
        let proposals = (TOP..=memory.depth()).flat_map(|level| memory.filed(supports.state(level).proposals));
        let proposers = proposals.filter_map(|proposal| memory.elements[proposal].supporter().get());
        commonest(proposers.map(|proposer| supports.maker(proposer).rule))
    }
}
