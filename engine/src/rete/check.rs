//! Reading and testing the elements of the partial match in hand.

use super::Pass;
use crate::{
    compile::plan::{Check, Operand, Place},
    program::Relation,
    symbol::{Symbol, Value},
};

impl Pass<'_> {
    #[inline(always)]
    pub(super) fn passes_all(&self, checks: &[Check]) -> bool {
        checks.is_empty() || self.passes_each(checks)
    }

    #[inline(never)]
    fn passes_each(&self, checks: &[Check]) -> bool {
        for check in checks {
            if !self.passes(check) {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    pub(super) fn at(&self, place: Place) -> Value {
        self.memory.elements[self.path[usize::from(place.depth)]].field(place.field)
    }

    #[inline(always)]
    pub(super) fn operand(&self, operand: Operand) -> Value {
        match operand {
            Operand::Constant(value) => value,
            Operand::Bound(place) => self.at(place),
        }
    }

    #[inline(always)]
    fn passes(&self, check: &Check) -> bool {
        match *check {
            Check::Equal(place, other) => self.at(place) == self.operand(other),
            Check::Compare(place, Relation::NotEqual, other) => self.at(place) != self.operand(other),
            Check::Compare(place, relation, other) => self.compare(self.at(place), relation, self.operand(other)),
            Check::OneOf(place, ref values) => values.contains(&self.at(place)),
            Check::IsState(place) => self.memory.elements[self.path[usize::from(place.depth)]].state_level != 0,
        }
    }

    #[inline(never)]
    fn compare(&self, left: Value, relation: Relation, right: Value) -> bool {
        let symbol = |value| self.memory.symbol(&self.compiled.symbols, value);
        match (left.as_small_integer(), right.as_small_integer()) {
            (Some(left), Some(right)) => relation.holds(Symbol::Integer(left), Symbol::Integer(right)),
            _ => relation.holds(symbol(left), symbol(right)),
        }
    }
}
