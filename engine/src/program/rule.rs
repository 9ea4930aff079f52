//! The parts of a rule.

use std::{cmp::Ordering, mem::discriminant};

use serde::{Deserialize, Serialize};

use super::{Constant, Experience, Position};
use crate::symbol::Symbol;

/// A production: when all its conditions match, it does its actions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Rule {
    /// The name that traces and errors use.
    pub name: String,
    /// The author's description.
    pub documentation: Option<String>,
    /// Overrides the support that the conditions and actions imply.
    pub support: Option<Support>,
    /// Whether a match interrupts the agent, before the rule fires.
    pub interrupt: bool,
    /// Whether it is a chunk: a rule that an agent once learned.
    pub learned: bool,
    /// Whether a notation wrote it. Explanations then show its documentation and the author's
    /// [phrases](super::SourceSpan), rather than its name and conditions.
    pub generated: bool,
    /// The left-hand side.
    pub conditions: Vec<Condition>,
    /// The right-hand side.
    pub actions: Vec<Action>,
    /// Where the rule starts.
    pub position: Position,
    /// Whether it is a template: instead of acting, each match adds a [learnable](Self::value) rule for the constants
    /// that it matched.
    pub template: bool,
    /// What has gone into its value, if it is learnable.
    pub experience: Experience,
}

impl Rule {
    pub(crate) const ADAPTER_PREFIX: &str = "operators*adapter*";

    /// Whether it is one of the few by which the engine shows an operator file's candidates to Soar rules.
    pub fn is_adapter(&self) -> bool {
        self.generated && self.name.starts_with(Self::ADAPTER_PREFIX)
    }

    /// A rule with no flags, documentation or position.
    pub fn new(name: impl Into<String>, conditions: Vec<Condition>, actions: Vec<Action>) -> Self {
        Self { name: name.into(), conditions, actions, ..Self::default() }
    }

    /// Its value, if it is learnable: if all that it does is to make a numeric preference of a constant.
    pub fn value(&self) -> Option<f64> {
        match &self.actions[..] {
            [Action::Prefer { preference: Preference::IndifferentTo(value), .. }] if !self.template => match *value {
                Expression::Term(Term::Constant(Constant::Integer(integer))) => Some(integer as f64),
                Expression::Term(Term::Constant(Constant::Float(float))) => Some(float),
                _ => None,
            },
            _ => None,
        }
    }
}

/// How long a rule's preferences last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Support {
    /// I-support: while the rule matches.
    Instantiation,
    /// O-support: until something rejects them.
    Operator,
}

/// One demand on working memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Condition {
    /// An element like this exists.
    Present(Pattern),
    /// These conditions cannot all be met. Variables that first appear inside are local to it.
    Absent(Vec<Condition>, Position),
}

impl Condition {
    /// Every pattern in it, however deeply negated.
    pub fn patterns(&self) -> Vec<&Pattern> {
        match self {
            Self::Present(pattern) => vec![pattern],
            Self::Absent(inner, _) => inner.iter().flat_map(Self::patterns).collect(),
        }
    }

    /// Its pattern, unless it is a negation.
    pub fn positive(&self) -> Option<&Pattern> {
        match self {
            Self::Present(pattern) => Some(pattern),
            Self::Absent(..) => None,
        }
    }

    /// Where the author wrote it.
    pub fn position(&self) -> &Position {
        match self {
            Self::Present(pattern) => &pattern.position,
            Self::Absent(_, position) => position,
        }
    }
}

/// Tests on the three fields of one working memory element.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pattern {
    /// Whether the identifier must be a state.
    pub state: bool,
    /// Tests that the identifier must pass.
    pub identifier: Vec<Test>,
    /// Tests that the attribute must pass.
    pub attribute: Vec<Test>,
    /// Tests that the value must pass.
    pub value: Vec<Test>,
    /// Whether it matches proposed operators instead of ordinary elements.
    pub acceptable: bool,
    /// Where the author wrote it.
    pub position: Position,
}

impl Pattern {
    /// A pattern for an ordinary element of any object.
    pub fn new(identifier: Vec<Test>, attribute: Vec<Test>, value: Vec<Test>, position: Position) -> Self {
        Self { state: false, identifier, attribute, value, acceptable: false, position }
    }

    /// The variables that it binds, unless something else has.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.fields().into_iter().flatten().filter_map(Test::variable)
    }

    /// The tests on identifier, attribute and value, in that order.
    pub fn fields(&self) -> [&[Test]; 3] {
        [&self.identifier, &self.attribute, &self.value]
    }
}

/// A test on one field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Test {
    /// The field is this. A variable's first such test binds it.
    Equal(Term),
    /// The field stands in this relation to the term.
    Compare(Relation, Term),
    /// The field is one of these.
    OneOf(Vec<Constant>),
}

impl Test {
    /// The variable that it equates the field with, if it does.
    pub fn variable(&self) -> Option<&str> {
        match self {
            Self::Equal(term) => term.variable(),
            _ => None,
        }
    }
}

/// A comparison other than equality.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Relation {
    /// `<>`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
    /// `<=>`: both are identifiers, integers, floats or strings.
    SameType,
}

impl Relation {
    /// The relation with its sides swapped.
    #[must_use]
    pub fn converse(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::NotEqual | Self::SameType => self,
        }
    }
}

/// A variable or a constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Term {
    /// A variable's name, without angle brackets.
    Variable(String),
    /// A constant.
    Constant(Constant),
}

impl Term {
    /// The name, if it is a variable.
    pub fn variable(&self) -> Option<&str> {
        match self {
            Self::Variable(name) => Some(name),
            Self::Constant(_) => None,
        }
    }
}

/// One thing that a rule does when it fires.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Action {
    /// Makes a preference. A variable that no condition binds becomes a new identifier.
    Prefer {
        /// The variable that holds the identifier.
        identifier: String,
        /// The attribute.
        attribute: Expression,
        /// The value.
        value: Expression,
        /// What is said about the value.
        preference: Preference,
        /// Where the author wrote it.
        position: Position,
    },
    /// Calls a function for its effect.
    Call(Call),
}

/// What a preference says. All but the first two are for operators and activities only.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Preference {
    /// `+`
    Acceptable,
    /// `-`
    Reject,
    /// `!`
    Require,
    /// `~`
    Prohibit,
    /// `>`
    Best,
    /// `<`
    Worst,
    /// `=`
    Indifferent,
    /// `> other`
    Better(Expression),
    /// `< other`
    Worse(Expression),
    /// `= other`: numeric-indifferent if the other is a number, else binary-indifferent.
    IndifferentTo(Expression),
    /// `:rank number`: a minimum for its rank.
    Rank(Expression),
    /// `:bonus number`: added to its weight.
    Bonus(Expression),
    /// `:multiplier number`: applied to its weight.
    Multiplier(Expression),
}

impl Preference {
    /// The second operand of a binary preference, or the number of a utility preference.
    pub fn referent(&self) -> Option<&Expression> {
        match self {
            Self::Better(referent) | Self::Worse(referent) | Self::IndifferentTo(referent) => Some(referent),
            Self::Rank(number) | Self::Bonus(number) | Self::Multiplier(number) => Some(number),
            _ => None,
        }
    }
}

/// Something that yields a symbol when a rule fires.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Expression {
    /// A variable or a constant.
    Term(Term),
    /// A function's result.
    Call(Call),
}

/// A call of a built-in or host function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Call {
    /// The function's name, such as `+` or `write`.
    pub function: String,
    /// Evaluated from left to right.
    pub arguments: Vec<Expression>,
    /// Where the author wrote it.
    pub position: Position,
}

impl Call {
    /// A call that the author wrote at this position.
    pub fn new(function: impl Into<String>, arguments: Vec<Expression>, position: Position) -> Self {
        Self { function: function.into(), arguments, position }
    }
}

impl Relation {
    #[inline(always)]
    pub(crate) fn holds(self, left: Symbol<'_>, right: Symbol<'_>) -> bool {
        match self {
            Self::NotEqual => left != right,
            Self::Less => left.order(right) == Ordering::Less,
            Self::LessOrEqual => left.order(right) != Ordering::Greater,
            Self::Greater => left.order(right) == Ordering::Greater,
            Self::GreaterOrEqual => left.order(right) != Ordering::Less,
            Self::SameType => discriminant(&left) == discriminant(&right),
        }
    }
}
