//! Reading and testing the elements of the partial match in hand, and working out a whole match's level and support.

use crate::{
    compile::plan::{Check, Operand, Place, RulePlan},
    memory::{Level, Memory, ObjectFlags, Origin, TOP, WmeId, WmeRecord, object_of},
    program::{Relation, Support},
    symbol::{SharedSymbols, Symbol, Value},
};

/// The elements that have been matched so far.
#[derive(Clone, Copy)]
pub(super) struct PartialMatch<'a> {
    pub(super) memory: &'a Memory,
    /// By depth.
    pub(super) path: &'a [WmeId],
}

impl<'a> PartialMatch<'a> {
    #[inline(always)]
    fn element(self, depth: u16) -> &'a WmeRecord {
        &self.memory.elements[self.path[usize::from(depth)]]
    }

    #[inline(always)]
    pub(super) fn at(self, place: Place) -> Value {
        self.element(place.depth).field(place.field)
    }

    #[inline(always)]
    pub(super) fn operand(self, operand: Operand) -> Value {
        match operand {
            Operand::Constant(value) => value,
            Operand::Bound(place) => self.at(place),
        }
    }

    #[inline(always)]
    fn passes(self, symbols: &SharedSymbols, check: &Check) -> bool {
        match *check {
            Check::Equal(place, other) => self.at(place) == self.operand(other),
            Check::Compare(place, Relation::NotEqual, other) => self.at(place) != self.operand(other),
            Check::Compare(place, relation, other) => {
                compare(self.memory, symbols, self.at(place), relation, self.operand(other))
            }
            Check::OneOf(place, ref values) => values.contains(&self.at(place)),
            Check::IsState(place) => self.element(place.depth).state_level != 0,
        }
    }

    #[inline(always)]
    pub(super) fn passes_all(self, symbols: &SharedSymbols, checks: &[Check]) -> bool {
        for check in checks {
            if !self.passes(symbols, check) {
                return false;
            }
        }
        true
    }

    /// A whole match that tests no state belongs to the lowest state that owns something it matched.
    #[cold]
    pub(super) fn level_without_state(self, rule: &RulePlan) -> Level {
        let levels = rule.matched.iter().map(|&depth| self.memory.objects[self.element(depth).object].level);
        levels.max().unwrap_or(TOP).min(self.memory.depth())
    }

    /// O-support is for a whole match that tests its own state's operator, and neither proposes nor augments an operator.
    #[inline(always)]
    pub(super) fn support(self, rule: &RulePlan, level: Level) -> Support {
        let mut tested = rule.operator_tests.iter().map(|&depth| self.element(depth));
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

#[inline(never)]
fn compare(memory: &Memory, symbols: &SharedSymbols, left: Value, relation: Relation, right: Value) -> bool {
    match (left.as_small_integer(), right.as_small_integer()) {
        (Some(left), Some(right)) if !relation.is_about_concepts() => {
            relation.holds(Symbol::Integer(left), Symbol::Integer(right))
        }
        _ => memory.relates(symbols, left, relation, right),
    }
}
