//! A rule as learning sees it: numbered variables, interned constants, and one term for each field.

use foldhash::fast::FixedState;
use indexmap::IndexSet;

use crate::{
    compile::plan::PreferenceKind,
    program::{self, Name, Relation, Rule},
    symbol::{Symbol, Value},
};

pub(super) type Variable = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Term {
    /// It is bound by a positive condition, or made by an action.
    Variable(Variable),
    /// A variable of one negation, which numbers its own.
    Local(u32),
    Constant(Value),
}

impl Term {
    fn each_constant(self, visit: &mut impl FnMut(Value)) {
        if let Self::Constant(value) = self {
            visit(value);
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Constraint {
    Equal(Term),
    Compare(Relation, Term),
    /// The values are sorted.
    OneOf(Box<[Value]>),
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Test {
    pub(super) term: Term,
    pub(super) constraints: Vec<Constraint>,
}

impl Test {
    /// Its term, and those that it must equal.
    pub(super) fn equal_terms(&self) -> impl Iterator<Item = Term> {
        let others = self.constraints.iter().filter_map(|constraint| match *constraint {
            Constraint::Equal(term) => Some(term),
            _ => None,
        });
        std::iter::once(self.term).chain(others)
    }
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Pattern {
    /// On identifier, attribute and value.
    pub(super) tests: [Test; 3],
    pub(super) state: bool,
    pub(super) acceptable: bool,
}

impl Pattern {
    pub(super) fn new(terms: [Term; 3], acceptable: bool) -> Self {
        Self { tests: terms.map(|term| Test { term, constraints: Vec::new() }), state: false, acceptable }
    }

    pub(super) fn terms(&self) -> [Term; 3] {
        let [identifier, attribute, value] = &self.tests;
        [identifier.term, attribute.term, value.term]
    }

    fn each_constant(&self, visit: &mut impl FnMut(Value)) {
        for test in &self.tests {
            test.term.each_constant(visit);
            for constraint in &test.constraints {
                match constraint {
                    Constraint::Equal(term) | Constraint::Compare(_, term) => term.each_constant(visit),
                    Constraint::OneOf(values) => values.iter().copied().for_each(&mut *visit),
                }
            }
        }
    }
}

/// A part of a negation.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Condition {
    Present(Box<Pattern>),
    Absent(Vec<Condition>),
}

impl Condition {
    pub(super) fn patterns(conditions: &[Self]) -> Vec<&Pattern> {
        let patterns = conditions.iter().flat_map(|condition| match condition {
            Self::Present(pattern) => vec![&**pattern],
            Self::Absent(inner) => Self::patterns(inner),
        });
        patterns.collect()
    }

    fn each_constant(&self, visit: &mut impl FnMut(Value)) {
        match self {
            Self::Present(pattern) => pattern.each_constant(visit),
            Self::Absent(inner) => inner.iter().for_each(|condition| condition.each_constant(visit)),
        }
    }

    /// A copy of some conditions, with each pattern rewritten.
    pub(super) fn map(conditions: &[Self], rewrite: &mut impl FnMut(&Pattern) -> Pattern) -> Vec<Self> {
        let rewritten = conditions.iter().map(|condition| match condition {
            Self::Present(pattern) => Self::Present(Box::new(rewrite(pattern))),
            Self::Absent(inner) => Self::Absent(Self::map(inner, rewrite)),
        });
        rewritten.collect()
    }
}

#[derive(Clone)]
pub(super) enum Expression {
    Term(Term),
    Call(Name, Vec<Expression>),
}

impl Expression {
    fn each_constant(&self, visit: &mut impl FnMut(Value)) {
        match self {
            Self::Term(term) => term.each_constant(visit),
            Self::Call(_, arguments) => arguments.iter().for_each(|argument| argument.each_constant(visit)),
        }
    }
}

#[derive(Clone)]
pub(super) struct Action {
    pub(super) kind: PreferenceKind,
    /// Identifier, attribute, value, and a referent if the kind has one. None for a call that makes no preference.
    pub(super) parts: Vec<Expression>,
}

#[derive(Clone, Default)]
pub(crate) struct Schema {
    /// The positive conditions, in the author's order.
    pub(super) patterns: Vec<Pattern>,
    pub(super) negations: Vec<Vec<Condition>>,
    /// In the author's order.
    pub(super) actions: Vec<Action>,
    /// For each variable, the letter that starts its name.
    pub(super) letters: Vec<u8>,
}

struct Reader<'a, F> {
    /// No author's name is empty, so that stands for a field without a variable.
    variables: IndexSet<(&'a str, usize), FixedState>,
    /// Set inside a negation.
    locals: Option<IndexSet<(&'a str, usize), FixedState>>,
    intern: F,
}

impl Schema {
    pub(crate) fn of(rule: &Rule, intern: impl FnMut(Symbol<'_>) -> Value) -> Self {
        let mut reader = Reader { variables: IndexSet::default(), locals: None, intern };
        let positives = rule.conditions.iter().filter_map(program::Condition::positive);
        let patterns = positives.map(|pattern| reader.pattern(pattern)).collect();
        let mut negations = Vec::new();
        for condition in rule.conditions.iter() {
            if let program::Condition::Absent(inner, _) = condition {
                reader.locals = Some(IndexSet::default());
                negations.push(reader.conditions(inner));
            }
        }
        reader.locals = None;
        let actions = rule.actions.iter().map(|action| reader.action(action)).collect();
        let letter = |&(name, _): &(&str, usize)| name.bytes().next().filter(u8::is_ascii_alphabetic).unwrap_or(b'v');
        Self { patterns, negations, actions, letters: reader.variables.iter().map(letter).collect() }
    }

    /// A copy with so many more actions that make no preference.
    pub(super) fn with_calls(&self, count: usize) -> Self {
        let mut copy = self.clone();
        copy.actions.resize(self.actions.len() + count, Action { kind: PreferenceKind::default(), parts: Vec::new() });
        copy
    }

    pub(super) fn new_variable(&mut self, letter: u8) -> Variable {
        self.letters.push(letter.to_ascii_lowercase());
        self.letters.len() as Variable - 1
    }

    /// Visits every constant that it mentions.
    pub(super) fn each_constant(&self, visit: &mut impl FnMut(Value)) {
        self.patterns.iter().for_each(|pattern| pattern.each_constant(visit));
        self.negations.iter().flatten().for_each(|condition| condition.each_constant(visit));
        self.actions.iter().flat_map(|action| &action.parts).for_each(|part| part.each_constant(visit));
    }
}

impl<'a, F: FnMut(Symbol<'_>) -> Value> Reader<'a, F> {
    fn variable(&mut self, name: &'a str) -> Term {
        let key = |names: &IndexSet<_, _>| (name, if name.is_empty() { names.len() } else { 0 });
        match &mut self.locals {
            Some(locals) if name.is_empty() || !self.variables.contains(&(name, 0)) => {
                Term::Local(locals.insert_full(key(locals)).0 as u32)
            }
            _ => Term::Variable(self.variables.insert_full(key(&self.variables)).0 as Variable),
        }
    }

    fn term(&mut self, term: &'a program::Term) -> Term {
        match term {
            program::Term::Variable(name) => self.variable(name),
            program::Term::Constant(constant) => Term::Constant((self.intern)(constant.into())),
        }
    }

    fn test(&mut self, tests: &'a [program::Test]) -> Test {
        let mut first = None;
        let mut constraints = Vec::new();
        for test in tests {
            match test {
                program::Test::Equal(term) if first.is_none() => first = Some(self.term(term)),
                program::Test::Equal(term) => constraints.push(Constraint::Equal(self.term(term))),
                program::Test::Compare(relation, term) => {
                    constraints.push(Constraint::Compare(*relation, self.term(term)))
                }
                program::Test::OneOf(constants) => {
                    let mut values: Vec<_> = constants.iter().map(|constant| (self.intern)(constant.into())).collect();
                    values.sort_unstable();
                    constraints.push(Constraint::OneOf(values.into()));
                }
            }
        }
        Test { term: first.unwrap_or_else(|| self.variable("")), constraints }
    }

    fn pattern(&mut self, pattern: &'a program::Pattern) -> Pattern {
        Pattern {
            tests: pattern.fields().map(|tests| self.test(tests)),
            state: pattern.state,
            acceptable: pattern.acceptable,
        }
    }

    fn conditions(&mut self, conditions: &'a [program::Condition]) -> Vec<Condition> {
        let read = conditions.iter().map(|condition| match condition {
            program::Condition::Present(pattern) => Condition::Present(Box::new(self.pattern(pattern))),
            program::Condition::Absent(inner, _) => Condition::Absent(self.conditions(inner)),
        });
        read.collect()
    }

    fn expression(&mut self, expression: &'a program::Expression) -> Expression {
        match expression {
            program::Expression::Term(term) => Expression::Term(self.term(term)),
            program::Expression::Call(call) => {
                Expression::Call(call.function.clone(), call.arguments.iter().map(|it| self.expression(it)).collect())
            }
        }
    }

    fn action(&mut self, action: &'a program::Action) -> Action {
        let program::Action::Prefer { identifier, preference, .. } = action else {
            return Action { kind: PreferenceKind::default(), parts: Vec::new() };
        };
        let mut parts = vec![Expression::Term(self.variable(identifier))];
        parts.extend(action.operands().map(|part| self.expression(part)));
        Action { kind: preference.into(), parts }
    }
}
