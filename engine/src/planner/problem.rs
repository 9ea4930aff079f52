//! What is to be planned: a first state, the actions that there are, and a goal.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::terms::{Term, TermId, Terms, Value};
use crate::program::operators::Comparator;

/// A value for each fluent.
pub(super) type State = SmallVec<[Value; 16]>;

/// A candidate of one of a plan's operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Step {
    /// The operator's place among its siblings.
    pub(crate) place: u16,
    /// A hash of its arguments.
    pub(crate) arguments: u64,
}

/// One of several conditions that must all hold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Test {
    pub(crate) term: TermId,
    /// The same, if it only compares a fluent with a constant.
    pub(crate) simple: Option<Comparison>,
    /// The place of the author's words for it.
    pub(crate) phrase: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Comparison {
    pub(crate) fluent: u32,
    pub(crate) comparator: Comparator,
    pub(crate) value: Value,
    pub(crate) is_negated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Effect {
    pub(crate) fluent: u32,
    pub(crate) is_added: bool,
    pub(crate) value: TermId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Action {
    pub(crate) step: Step,
    pub(crate) needs: SmallVec<[Test; 2]>,
    pub(crate) effects: SmallVec<[Effect; 3]>,
    pub(crate) cost: TermId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Problem {
    pub(crate) terms: Terms,
    pub(crate) start: Vec<Value>,
    pub(crate) actions: Vec<Action>,
    pub(crate) goal: SmallVec<[Test; 2]>,
}

impl Comparison {
    fn of(terms: &Terms, term: TermId) -> Option<Self> {
        let plain = |fluent, comparator, value| Some(Self { fluent, comparator, value, is_negated: false });
        match *terms.get(term) {
            Term::Fluent(fluent) => plain(fluent, Comparator::Unequal, Value::NO),
            Term::Not(inner) => Self::of(terms, inner).map(|it| Self { is_negated: !it.is_negated, ..it }),
            Term::Compare(comparator, [left, right]) => match (terms.get(left), terms.get(right)) {
                (&Term::Fluent(fluent), &Term::Constant(value)) => plain(fluent, comparator, value),
                _ => None,
            },
            _ => None,
        }
    }

    #[inline]
    fn admits(self, value: Value) -> bool {
        value.compare(self.comparator, self.value) != self.is_negated
    }
}

impl Test {
    pub(crate) fn new(terms: &Terms, term: TermId, phrase: Option<u32>) -> Self {
        Self { term, simple: Comparison::of(terms, term), phrase }
    }
}

/// Folds numbers into one. It is the same on every platform, since fingerprints are stored.
struct Fingerprint(u64);

impl Hasher for Fingerprint {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u64(&mut self, number: u64) {
        let product = u128::from(self.0 ^ number) * 0x9E37_79B9_7F4A_7C15;
        self.0 = (product as u64 ^ (product >> 64) as u64).wrapping_add(0x2545_F491_4F6C_DD1D);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// A hash of a state, or of a state of something whose hash is `seed`.
#[inline]
pub(super) fn hash_state(seed: u64, state: &[Value]) -> u64 {
    let mut hasher = Fingerprint(seed);
    state.iter().for_each(|&value| hasher.write_u64(value.into()));
    hasher.finish()
}

impl Problem {
    #[inline]
    pub(crate) fn holds(&self, test: &Test, state: &[Value]) -> bool {
        match test.simple {
            Some(simple) => simple.admits(state[simple.fluent as usize]),
            None => self.terms.value(test.term, state).is_true(),
        }
    }

    /// What an action costs in a state. One whose cost is missing cannot be taken.
    #[inline]
    pub(crate) fn cost(&self, action: &Action, state: &[Value]) -> Option<f64> {
        Some(self.terms.value(action.cost, state).number()?.max(0.0))
    }

    /// Changes a copy of a state as an action does. A missing number that is added to counts as 0.
    #[inline]
    pub(crate) fn apply(&self, action: &Action, state: &[Value], next: &mut [Value]) {
        for effect in &action.effects {
            let (value, fluent) = (self.terms.value(effect.value, state), &mut next[effect.fluent as usize]);
            match value.number() {
                Some(more) if effect.is_added => *fluent = Value::of_number(fluent.number().unwrap_or(0.0) + more),
                _ if effect.is_added || value == Value::MISSING => {}
                _ => *fluent = value,
            }
        }
    }

    /// Whether an effect on a fluent that a test reads could ever give the test this truth, where it had the other.
    #[inline]
    pub(super) fn could_turn(&self, effect: &Effect, test: &Test, truth: bool) -> bool {
        let (Some(simple), Some(value)) = (test.simple, self.terms.constant(effect.value)) else { return true };
        if !effect.is_added {
            return simple.admits(value) == truth;
        }
        let more = value.number().unwrap_or(0.0);
        let wants_more = match simple.comparator {
            Comparator::Greater | Comparator::AtLeast => truth != simple.is_negated,
            Comparator::Less | Comparator::AtMost => truth == simple.is_negated,
            Comparator::Equal | Comparator::Unequal => return true,
        };
        // It may also give a fluent its first number.
        let may_lack = self.start[simple.fluent as usize].number().is_none();
        wants_more == (more > 0.0) || may_lack && truth != simple.is_negated && simple.admits(value) == truth
    }

    /// Whether an action could make a test true.
    pub(crate) fn helps(&self, action: &Action, test: &Test) -> bool {
        action.effects.iter().any(|effect| {
            let mut is_read = false;
            self.terms.reads(test.term, &mut |fluent| is_read |= fluent == effect.fluent);
            is_read && self.could_turn(effect, test, true)
        })
    }

    /// A hash of the goal and the actions, with or without their costs.
    fn outline(&self, has_costs: bool) -> u64 {
        let mut hasher = Fingerprint(0);
        self.goal.iter().for_each(|test| self.terms.hash(test.term, &mut hasher));
        for action in &self.actions {
            (action.step.arguments ^ u64::from(action.step.place)).hash(&mut hasher);
            action.needs.iter().for_each(|test| self.terms.hash(test.term, &mut hasher));
            for effect in &action.effects {
                (u64::from(effect.fluent) << 1 | u64::from(effect.is_added)).hash(&mut hasher);
                self.terms.hash(effect.value, &mut hasher);
            }
            if has_costs {
                self.terms.hash(action.cost, &mut hasher);
            }
        }
        hasher.finish()
    }

    /// A hash that is the same for two problems that have the same plans, whatever those cost.
    pub(crate) fn fingerprint_without_costs(&self) -> u64 {
        hash_state(self.outline(false), &self.start)
    }

    /// Its fingerprint, and the one that it has after this step.
    pub(crate) fn fingerprints(&self, step: Step) -> (u64, u64) {
        let (outline, mut next) = (self.outline(true), State::from_slice(&self.start));
        if let Some(action) = self.actions.iter().find(|action| action.step == step) {
            self.apply(action, &self.start, &mut next);
        }
        (hash_state(outline, &self.start), hash_state(outline, &next))
    }

    /// Visits the fluents that an action's cost and the values of its effects read.
    pub(super) fn value_reads(&self, action: &Action, visit: &mut impl FnMut(u32)) {
        self.terms.reads(action.cost, visit);
        action.effects.iter().for_each(|effect| self.terms.reads(effect.value, visit));
    }

    /// Drops the actions and the effects that can make no difference to the goal.
    pub(crate) fn drop_irrelevant(&mut self) {
        let mut matters = SmallVec::<[bool; 32]>::from_elem(false, self.start.len());
        let mut is_kept = SmallVec::<[bool; 32]>::from_elem(false, self.actions.len());
        self.goal.iter().for_each(|test| self.terms.reads(test.term, &mut |fluent| matters[fluent as usize] = true));
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (action, is_kept) in self.actions.iter().zip(&mut is_kept) {
                if !*is_kept && action.effects.iter().any(|effect| matters[effect.fluent as usize]) {
                    (*is_kept, has_grown) = (true, true);
                    let note = &mut |fluent: u32| matters[fluent as usize] = true;
                    action.needs.iter().for_each(|test| self.terms.reads(test.term, note));
                    self.value_reads(action, note);
                }
            }
        }
        let mut is_kept = is_kept.into_iter();
        self.actions.retain_mut(|action| {
            action.effects.retain(|effect| matters[effect.fluent as usize]);
            is_kept.next() == Some(true)
        });
        self.start.iter_mut().zip(matters).filter(|(_, matters)| !matters).for_each(|(it, _)| *it = Value::MISSING);
    }

    /// Whether a stored problem names only what it has.
    pub(crate) fn is_sound(&self) -> bool {
        let has_term = |term: TermId| (term as usize) < self.terms.len();
        let is_test = |test: &Test| has_term(test.term) && test.simple == Comparison::of(&self.terms, test.term);
        let is_effect = |effect: &Effect| (effect.fluent as usize) < self.start.len() && has_term(effect.value);
        let is_action =
            |it: &Action| has_term(it.cost) && it.needs.iter().all(is_test) && it.effects.iter().all(is_effect);
        self.terms.are_sound(self.start.len()) && self.goal.iter().all(is_test) && self.actions.iter().all(is_action)
    }
}
