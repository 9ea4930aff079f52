//! Compiled rules: their tests and their actions. A plan holds no match state, so all agents share one.
//!
//! The enums that the hot loops branch on are `repr(u8)`, since a tag in a niche takes several instructions to read.

use std::sync::OnceLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

pub(crate) use crate::memory::Field;
use crate::{
    functions::Function,
    program::{Preference, Relation, Support},
    symbol::Value,
};

/// Where a variable's value is: a field of the element matched at some depth of the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) depth: u16,
    pub(crate) field: Field,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub(crate) enum Operand {
    Constant(Value),
    Bound(Place),
}

/// A test on elements already matched.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub(crate) enum Check {
    Equal(Place, Operand),
    Compare(Place, Relation, Operand),
    /// The values are sorted.
    OneOf(Place, Box<[Value]>),
    IsState(Place),
}

/// A [`Negation`](super::network::Negation) and where a rule finds its arguments, as (index in [`RulePlan::matched`], field).
#[derive(Clone, Debug)]
pub(crate) struct NegationUse {
    pub(crate) negation: u32,
    pub(crate) arguments: Box<[(u16, Field)]>,
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub(crate) enum Formula {
    Constant(Value),
    Bound(Place),
    /// The firing's new identifier of this number, made on first use.
    New {
        number: u16,
        letter: u8,
    },
    Call(Box<Application>),
}

/// A call of a function. It is kept apart so that a formula is small.
#[derive(Clone, Debug)]
pub(crate) struct Application {
    pub(crate) function: Function,
    pub(crate) arguments: Box<[Formula]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum PreferenceKind {
    #[default]
    Acceptable,
    Reject,
    Require,
    Prohibit,
    Best,
    Worst,
    Indifferent,
    Better,
    Worse,
    BinaryIndifferent,
    NumericIndifferent,
    Rank,
    Bonus,
    Multiplier,
    /// Not an author's preference: it keeps the second operator of a binary preference linked and findable.
    Referent,
}

impl From<&Preference> for PreferenceKind {
    fn from(preference: &Preference) -> Self {
        match preference {
            Preference::Acceptable => Self::Acceptable,
            Preference::Reject => Self::Reject,
            Preference::Require => Self::Require,
            Preference::Prohibit => Self::Prohibit,
            Preference::Best => Self::Best,
            Preference::Worst => Self::Worst,
            Preference::Indifferent => Self::Indifferent,
            Preference::Better(_) => Self::Better,
            Preference::Worse(_) => Self::Worse,
            Preference::IndifferentTo(_) => Self::BinaryIndifferent,
            Preference::Rank(_) => Self::Rank,
            Preference::Bonus(_) => Self::Bonus,
            Preference::Multiplier(_) => Self::Multiplier,
        }
    }
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub(crate) enum Instruction {
    /// `action` is its place among the author's actions.
    Prefer {
        identifier: Formula,
        attribute: Formula,
        value: Formula,
        kind: PreferenceKind,
        referent: Option<Box<Formula>>,
        action: u16,
    },
    Call(Formula),
    /// All that a template does: it adds a rule.
    Template,
}

/// A rule's actions, in the order in which they run.
#[derive(Clone, Debug)]
pub(crate) struct RightSide {
    pub(crate) instructions: Box<[Instruction]>,
    pub(crate) new_identifiers: u16,
}

/// What is needed to schedule and fire one rule.
#[derive(Clone, Debug)]
pub(crate) struct RulePlan {
    /// The depths of the positive conditions, in the author's order.
    pub(crate) matched: Box<[u16]>,
    /// `None` when it depends on the match.
    pub(crate) support: Option<Support>,
    /// The depths of the conditions that could match a selected operator.
    pub(crate) operator_tests: Box<[u16]>,
    /// The matched identifiers that the actions change.
    pub(crate) targets: Box<[Place]>,
    /// The identifiers that get an acceptable `^operator`.
    pub(crate) proposes_for: Box<[Place]>,
    /// In a large program it is [compiled](super::Knowledge::right_side) when the rule first fires, since most never do.
    pub(super) right_side: OnceLock<RightSide>,
    pub(crate) negations: Box<[NegationUse]>,
    pub(crate) interrupt: bool,
}

/// Which attributes of one sensed object the rules could read.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReadAttributes {
    /// All of them, and all that lies below.
    pub(crate) whole: bool,
    /// Otherwise these, each with the index of its own entry.
    pub(crate) children: HashMap<Value, usize>,
}
