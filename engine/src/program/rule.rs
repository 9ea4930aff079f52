//! The parts of a rule. Their copies share what they can, since a program may have a million rules.

use std::{borrow::Cow, cmp::Ordering, mem::discriminant, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{Conditions, Constant, Experience, Position};
use crate::symbol::Symbol;

/// The name of a variable or of a function.
pub type Name = smol_str::SmolStr;

/// All that one field must pass.
pub type Tests = Arc<[Test]>;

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
    pub conditions: Conditions,
    /// The right-hand side.
    pub actions: Arc<[Action]>,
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
        Self { name: name.into(), conditions: conditions.into(), actions: actions.into(), ..Self::default() }
    }

    /// Whether a condition names this attribute.
    pub fn tests_attribute(&self, name: &str) -> bool {
        let is_named = |constant: &Constant| matches!(constant, Constant::Text(text) if text == name);
        self.has_pattern(&|pattern| {
            pattern.attribute.iter().any(|test| match test {
                Test::Equal(Term::Constant(constant)) => is_named(constant),
                Test::OneOf(constants) => constants.iter().any(is_named),
                _ => false,
            })
        })
    }

    /// Whether a condition asks which concept an object is an instance of.
    pub fn tests_concepts(&self) -> bool {
        let is_about_concepts =
            |test: &Test| matches!(test, Test::Compare(relation, _) if relation.is_about_concepts());
        self.has_pattern(&|pattern| pattern.fields().into_iter().flatten().any(is_about_concepts))
    }

    fn has_pattern(&self, is_wanted: &dyn Fn(&Pattern) -> bool) -> bool {
        self.conditions.outline().iter().flat_map(Condition::patterns).any(is_wanted)
    }

    /// The same rule, for one look at its conditions. Those of a table's row or of a chunk are otherwise written out for good.
    pub fn listed(&self) -> Cow<'_, Self> {
        if self.conditions.is_compact() {
            Cow::Owned(Self { conditions: self.conditions.list().into(), ..self.clone() })
        } else {
            Cow::Borrowed(self)
        }
    }

    /// Whether it is a copy of another rule, but for its name and for being another row of one table.
    pub(crate) fn is_variant_of(&self, other: &Self) -> bool {
        self.conditions.as_row().zip(other.conditions.as_row()).is_some_and(|(one, other)| Arc::ptr_eq(one.0, other.0))
            && Arc::ptr_eq(&self.actions, &other.actions)
            && (self.support, self.interrupt, self.template) == (other.support, other.interrupt, other.template)
    }

    /// Whether one of its actions is a call of this function.
    pub(crate) fn calls(&self, function: &str) -> bool {
        self.actions.iter().any(|action| matches!(action, Action::Call(call) if call.function == function))
    }

    /// Its value, if it is learnable: if all that it does is to make a numeric preference of a constant.
    pub fn value(&self) -> Option<f64> {
        match &self.actions[..] {
            [Action::Prefer { preference: Preference::IndifferentTo(value), .. }] if !self.template => match **value {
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
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        // A stack whose top is kept apart, so that only a negation allocates.
        let (mut next, mut later) = (Some(self), Vec::new());
        std::iter::from_fn(move || {
            loop {
                match next.take().or_else(|| later.pop())? {
                    Self::Present(pattern) => return Some(pattern),
                    Self::Absent(inner, _) => {
                        next = inner.first();
                        later.extend(inner.iter().skip(1).rev());
                    }
                }
            }
        })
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
    pub identifier: Tests,
    /// Tests that the attribute must pass.
    pub attribute: Tests,
    /// Tests that the value must pass.
    pub value: Tests,
    /// Whether it matches proposed operators instead of ordinary elements.
    pub acceptable: bool,
    /// Where the author wrote it.
    pub position: Position,
}

impl Pattern {
    /// A pattern for an ordinary element of any object.
    pub fn new(
        identifier: impl Into<Tests>,
        attribute: impl Into<Tests>,
        value: impl Into<Tests>,
        position: Position,
    ) -> Self {
        let (identifier, attribute, value) = (identifier.into(), attribute.into(), value.into());
        Self { state: false, identifier, attribute, value, acceptable: false, position }
    }

    /// The variables that it binds, unless something else has.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.fields().into_iter().flatten().filter_map(Test::variable)
    }

    /// The constant that the value must equal, if that is the only test on it.
    pub fn constant_value(&self) -> Option<&Constant> {
        if let [Test::Equal(Term::Constant(constant))] = &*self.value { Some(constant) } else { None }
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
    /// `@`: both are instances of one concept in semantic memory, or the term is the integer that identifies it.
    SameConcept,
    /// `!@`: they are not.
    NotSameConcept,
    /// `@+`: the field is an instance of some concept. The term means nothing.
    Instance,
    /// `@-`: it is not.
    NotInstance,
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
            _ => self,
        }
    }

    /// Whether it is about semantic memory's concepts.
    pub fn is_about_concepts(self) -> bool {
        matches!(self, Self::SameConcept | Self::NotSameConcept | Self::Instance | Self::NotInstance)
    }
}

/// A variable or a constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Term {
    /// A variable's name, without angle brackets.
    Variable(Name),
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
        identifier: Name,
        /// The attribute.
        attribute: Arc<Expression>,
        /// The value.
        value: Arc<Expression>,
        /// What is said about the value.
        preference: Preference,
        /// Where the author wrote it.
        position: Position,
    },
    /// Calls a function for its effect.
    Call(Call),
}

impl Action {
    /// The expressions that it works out, in their order.
    pub fn operands(&self) -> impl Iterator<Item = &Expression> {
        let (parts, arguments) = match self {
            Self::Prefer { attribute, value, preference, .. } => {
                ([Some(&**attribute), Some(&**value), preference.referent()], &[][..])
            }
            Self::Call(call) => ([None; 3], &call.arguments[..]),
        };
        (0..).map_while(move |place| parts.get(place).copied().flatten().or(arguments.get(place)))
    }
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
    Better(Arc<Expression>),
    /// `< other`
    Worse(Arc<Expression>),
    /// `= other`: numeric-indifferent if the other is a number, else binary-indifferent.
    IndifferentTo(Arc<Expression>),
    /// `:rank number`: a minimum for its rank.
    Rank(Arc<Expression>),
    /// `:bonus number`: added to its weight.
    Bonus(Arc<Expression>),
    /// `:multiplier number`: applied to its weight.
    Multiplier(Arc<Expression>),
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
    Call(Box<Call>),
}

impl Expression {
    /// The term, unless it is a call.
    pub fn term(&self) -> Option<&Term> {
        if let Self::Term(term) = self { Some(term) } else { None }
    }

    /// The constant, if it is one.
    pub fn constant(&self) -> Option<&Constant> {
        if let Term::Constant(constant) = self.term()? { Some(constant) } else { None }
    }
}

/// A call of a built-in or host function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Call {
    /// The function's name, such as `+` or `write`.
    pub function: Name,
    /// Evaluated from left to right.
    pub arguments: Vec<Expression>,
    /// Where the author wrote it.
    pub position: Position,
}

impl Call {
    /// A call that the author wrote at this position.
    pub fn new(function: impl Into<Name>, arguments: Vec<Expression>, position: Position) -> Self {
        Self { function: function.into(), arguments, position }
    }
}

impl Relation {
    /// For a relation [about concepts](Self::is_about_concepts), each side must be its concept's identifier as an integer,
    /// or else no integer.
    #[inline(always)]
    pub(crate) fn holds(self, left: Symbol<'_>, right: Symbol<'_>) -> bool {
        match self {
            Self::NotEqual => left != right,
            Self::Less => left.order(right) == Ordering::Less,
            Self::LessOrEqual => left.order(right) != Ordering::Greater,
            Self::Greater => left.order(right) == Ordering::Greater,
            Self::GreaterOrEqual => left.order(right) != Ordering::Less,
            Self::SameType => discriminant(&left) == discriminant(&right),
            Self::SameConcept => left.as_integer().is_some() && left == right,
            Self::NotSameConcept => left.as_integer().is_none() || left != right,
            Self::Instance => left.as_integer().is_some(),
            Self::NotInstance => left.as_integer().is_none(),
        }
    }
}
