//! Putting a whole match on the agenda, at its state and with its support.

use super::{Pass, TokenId};
use crate::{
    compile::plan::{Place, RulePlan},
    memory::{Level, ObjectFlags, Origin, object_of},
    program::Support,
};

impl Pass<'_> {
    #[inline(always)]
    pub(super) fn complete(&mut self, token: TokenId, rule: &RulePlan, mut level: Level) {
        if level == 0 {
            level = self.level_without_state(rule);
            self.matcher.tokens[token].level = level;
        }
        self.matcher.schedule(token, rule.support.unwrap_or_else(|| self.support(rule, level)));
        if self.settling {
            self.batch.unblocked.push(token);
        }
        if rule.interrupt {
            self.matcher.interrupts.push((token, self.matcher.rule(&self.compiled.network, token)));
        }
    }

    /// A match that tests no state belongs to the lowest state that owns something it matched.
    #[cold]
    fn level_without_state(&self, rule: &RulePlan) -> Level {
        let objects = rule.matched.iter().map(|&depth| self.memory.elements[self.path[usize::from(depth)]].object);
        let lowest = objects.map(|object| self.memory.objects[object].level).max().unwrap_or(1);
        lowest.min(self.memory.states.len() as Level)
    }

    /// O-support is for a match that tests its own state's operator, and neither proposes nor augments an operator.
    #[inline(never)]
    fn support(&self, rule: &RulePlan, level: Level) -> Support {
        let mut tested = rule.operator_tests.iter().map(|&depth| &self.memory.elements[self.path[usize::from(depth)]]);
        let is_state = |place: &Place| {
            object_of(self.at(*place))
                .is_some_and(|object| self.memory.objects[object].flags.contains(ObjectFlags::STATE))
        };
        match tested.find(|element| element.origin == Origin::Selection && element.state_level == level) {
            Some(operator)
                if !rule.proposes_for.iter().any(is_state)
                    && !rule.targets.iter().any(|&target| self.at(target) == operator.value) =>
            {
                Support::Operator
            }
            _ => Support::Instantiation,
        }
    }
}
