//! Formulas over a state's fluents. They mean what an operator file's do.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::program::operators::{Comparator, Sign};

/// The bits of a number, or a NaN whose payload stands for anything else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Value(u64);

impl Value {
    const NAN: u64 = 0x7FF8 << 48;
    pub(crate) const MISSING: Self = Self(Self::NAN);
    pub(crate) const NO: Self = Self(Self::NAN + 1);
    pub(crate) const YES: Self = Self(Self::NAN + 2);

    /// One that is not finite is missing.
    #[inline]
    pub(crate) fn of_number(number: f64) -> Self {
        if number.is_finite() { Self((number + 0.0).to_bits()) } else { Self::MISSING }
    }

    /// A string or an object, by a hash of it.
    pub(crate) fn of_symbol(hash: u64) -> Self {
        Self(Self::NAN | hash >> 14 | 1 << 50)
    }

    pub(crate) fn flag(truth: bool) -> Self {
        if truth { Self::YES } else { Self::NO }
    }

    #[inline]
    pub(crate) fn number(self) -> Option<f64> {
        Some(f64::from_bits(self.0)).filter(|number| !number.is_nan())
    }

    pub(crate) fn is_true(self) -> bool {
        self != Self::MISSING && self != Self::NO
    }

    #[inline]
    pub(crate) fn compare(self, comparator: Comparator, other: Self) -> bool {
        match (self.number().zip(other.number()), comparator) {
            (Some((left, right)), _) => comparator.holds(left, right),
            _ if self == Self::MISSING || other == Self::MISSING => false,
            (_, Comparator::Equal) => self == other,
            (_, Comparator::Unequal) => self != other,
            _ => false,
        }
    }
}

/// A place among the terms.
pub(crate) type TermId = u32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Term {
    Constant(Value),
    Fluent(u32),
    Compare(Comparator, [TermId; 2]),
    Calculate(Sign, [TermId; 2]),
    All(Vec<TermId>),
    Any(Vec<TermId>),
    Not(TermId),
    Known(TermId),
    If([TermId; 3]),
    /// The sum of those that are numbers.
    Sum(Vec<TermId>),
    Least(Vec<TermId>),
    Most(Vec<TermId>),
    /// For each value that a fluent can have, the term that then stands.
    Table(u32, Box<[Value]>, Box<[TermId]>),
}

impl Term {
    pub(crate) fn parts(&self) -> &[TermId] {
        match self {
            Self::Constant(_) | Self::Fluent(_) => &[],
            Self::Compare(_, parts) | Self::Calculate(_, parts) => parts,
            Self::If(parts) => parts,
            Self::Not(inner) | Self::Known(inner) => std::slice::from_ref(inner),
            Self::All(parts) | Self::Any(parts) | Self::Sum(parts) => parts,
            Self::Least(parts) | Self::Most(parts) => parts,
            Self::Table(_, _, parts) => parts,
        }
    }

    fn fluent(&self) -> Option<u32> {
        if let Self::Fluent(fluent) | Self::Table(fluent, ..) = *self { Some(fluent) } else { None }
    }
}

/// Each comes after its parts, and is a part of at most one other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Terms(Vec<Term>);

impl Terms {
    /// No formula that compiles, with all its facts, makes deeper terms.
    const DEEPEST: usize = 3_000;

    pub(crate) fn with_capacity(terms: usize) -> Self {
        Self(Vec::with_capacity(terms))
    }

    pub(crate) fn add(&mut self, term: Term) -> TermId {
        self.0.push(term);
        self.0.len() as TermId - 1
    }

    pub(crate) fn get(&self, term: TermId) -> &Term {
        &self.0[term as usize]
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub(crate) fn constant(&self, term: TermId) -> Option<Value> {
        if let Term::Constant(value) = *self.get(term) { Some(value) } else { None }
    }

    #[inline]
    pub(crate) fn value(&self, term: TermId, state: &[Value]) -> Value {
        self.constant(term).unwrap_or_else(|| self.work_out(term, state).unwrap_or(Value::MISSING))
    }

    fn work_out(&self, term: TermId, state: &[Value]) -> Option<Value> {
        let value = |&part: &TermId| self.value(part, state);
        let number = |part: &TermId| value(part).number();
        let extreme = |parts: &[TermId], start: f64, pick: fn(f64, f64) -> f64| {
            parts.iter().try_fold(start, |best, part| Some(pick(best, number(part)?))).map(Value::of_number)
        };
        Some(match self.get(term) {
            Term::Constant(value) => *value,
            Term::Fluent(fluent) => state[*fluent as usize],
            Term::Compare(comparator, [left, right]) => Value::flag(value(left).compare(*comparator, value(right))),
            Term::Calculate(sign, [left, right]) => {
                let (left, right) = (number(left)?, number(right)?);
                Value::of_number(match sign {
                    Sign::Add => left + right,
                    Sign::Subtract => left - right,
                    Sign::Multiply => left * right,
                    Sign::Divide => left / right,
                    Sign::Remainder => left % right,
                })
            }
            Term::All(parts) => Value::flag(parts.iter().all(|part| value(part).is_true())),
            Term::Any(parts) => Value::flag(parts.iter().any(|part| value(part).is_true())),
            Term::Not(inner) => Value::flag(!value(inner).is_true()),
            Term::Known(inner) => Value::flag(value(inner) != Value::MISSING),
            Term::If([condition, then, otherwise]) => value(if value(condition).is_true() { then } else { otherwise }),
            Term::Sum(parts) => Value::of_number(parts.iter().filter_map(number).sum()),
            Term::Least(parts) => extreme(parts, f64::INFINITY, f64::min)?,
            Term::Most(parts) => extreme(parts, f64::NEG_INFINITY, f64::max)?,
            Term::Table(fluent, keys, parts) => {
                value(parts.get(keys.iter().position(|&key| key == state[*fluent as usize])?)?)
            }
        })
    }

    /// Visits each fluent that a term reads, perhaps more than once.
    #[inline(always)]
    pub(crate) fn reads(&self, term: TermId, visit: &mut impl FnMut(u32)) {
        match self.get(term) {
            Term::Constant(_) => {}
            Term::Fluent(fluent) => visit(*fluent),
            compound => self.reads_within(compound, visit),
        }
    }

    fn reads_within(&self, term: &Term, visit: &mut impl FnMut(u32)) {
        term.fluent().into_iter().for_each(&mut *visit);
        term.parts().iter().for_each(|&part| self.reads(part, visit));
    }

    /// Hashes what a term says, wherever it lies among the others.
    pub(super) fn hash(&self, term: TermId, hasher: &mut impl Hasher) {
        let term = self.get(term);
        let kind = match term {
            Term::Constant(value) => value.0,
            Term::Fluent(fluent) => u64::from(*fluent) << 8,
            Term::Compare(comparator, _) => (*comparator as u64) << 8 | 1,
            Term::Calculate(sign, _) => (*sign as u64) << 8 | 2,
            Term::All(_) => 3,
            Term::Any(_) => 4,
            Term::Not(_) => 5,
            Term::Known(_) => 6,
            Term::If(_) => 7,
            Term::Sum(_) => 8,
            Term::Least(_) => 9,
            Term::Most(_) => 10,
            Term::Table(fluent, keys, _) => {
                keys.iter().for_each(|key| key.0.hash(hasher));
                u64::from(*fluent) << 8 | 11
            }
        };
        (kind ^ (term.parts().len() as u64) << 40).hash(hasher);
        term.parts().iter().for_each(|&part| self.hash(part, hasher));
    }

    /// Whether stored terms are as they must be, over so many fluents.
    pub(super) fn are_sound(&self, fluents: usize) -> bool {
        // By term, its depth, until another has taken it for a part.
        let mut depths: Vec<Option<usize>> = Vec::new();
        self.0.iter().all(|term| {
            let mut parts = term.parts().iter().map(|&part| depths.get_mut(part as usize)?.take());
            let depth = parts.try_fold(1, |deepest, depth| Some(deepest.max(depth? + 1)));
            depths.push(depth);
            depth.is_some_and(|depth| depth <= Self::DEEPEST) && term.fluent().is_none_or(|it| (it as usize) < fluents)
        })
    }
}

impl From<Value> for u64 {
    fn from(value: Value) -> Self {
        value.0
    }
}
