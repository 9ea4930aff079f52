//! Recognises a rule that repeats another under a new name, which Soar drops.

use std::{fmt::Write, hash::BuildHasher};

use foldhash::{HashMap, fast::FixedState};
use indexmap::IndexSet;
use tercel_engine::program::{Action, Call, Condition, Expression, Rule, Term, Test};

/// Rounds in which a variable's colour takes in those of its neighbours.
const ROUNDS: usize = 3;

/// A rule's text with its conditions in a standard order and its variables numbered. Equal forms mean equal rules.
pub(super) fn standard_form(rule: &Rule) -> String {
    let mut colours: HashMap<&str, u64> = HashMap::default();
    let coloured = |condition, colours: &HashMap<&str, u64>| {
        let mut writer = Writer::new(|name| colours.get(name).copied().unwrap_or(0));
        writer.condition(condition);
        (FixedState::default().hash_one(&writer.text), writer.variables)
    };
    for _ in 0..ROUNDS {
        let mut next: HashMap<&str, u64> = HashMap::default();
        for (shape, variables) in rule.conditions.iter().map(|condition| coloured(condition, &colours)) {
            for (place, name) in variables.into_iter().enumerate() {
                let colour = next.entry(name).or_default();
                *colour = colour.wrapping_add(FixedState::default().hash_one((shape, place)));
            }
        }
        colours = next;
    }
    let mut conditions: Vec<_> = rule.conditions.iter().collect();
    conditions.sort_by_cached_key(|condition| coloured(condition, &colours).0);

    let mut numbers = IndexSet::new();
    let mut writer = Writer::new(|name| numbers.insert_full(name).0 as u64);
    writer.put(rule.template);
    conditions.into_iter().for_each(|condition| writer.condition(condition));
    rule.actions.iter().for_each(|action| writer.action(action));
    writer.text
}

struct Writer<'a, F> {
    text: String,
    variables: Vec<&'a str>,
    label: F,
}

impl<'a, F: FnMut(&'a str) -> u64> Writer<'a, F> {
    fn new(label: F) -> Self {
        Self { text: String::new(), variables: Vec::new(), label }
    }

    fn put(&mut self, part: impl std::fmt::Debug) {
        _ = write!(self.text, "{part:?} ");
    }

    fn variable(&mut self, name: &'a str) {
        let label = (self.label)(name);
        self.put(label);
        self.variables.push(name);
    }

    fn term(&mut self, term: &'a Term) {
        match term.variable() {
            Some(name) => self.variable(name),
            None => self.put(term),
        }
    }

    fn condition(&mut self, condition: &'a Condition) {
        self.text.push('(');
        if let Some(pattern) = condition.positive() {
            self.put((pattern.state, pattern.acceptable));
            for tests in pattern.fields() {
                self.text.push('^');
                tests.iter().for_each(|test| self.test(test));
            }
        } else if let Condition::Absent(inner, _) = condition {
            inner.iter().for_each(|condition| self.condition(condition));
        }
        self.text.push(')');
    }

    fn test(&mut self, test: &'a Test) {
        match test {
            Test::Equal(term) => self.term(term),
            Test::Compare(relation, term) => {
                self.put(relation);
                self.term(term);
            }
            other => self.put(other),
        }
    }

    fn action(&mut self, action: &'a Action) {
        match action {
            Action::Prefer { identifier, attribute, value, preference, .. } => {
                self.put(std::mem::discriminant(preference));
                self.variable(identifier);
                [attribute, value].into_iter().chain(preference.referent()).for_each(|part| self.expression(part));
            }
            Action::Call(call) => self.call(call),
            other => self.put(other),
        }
    }

    fn expression(&mut self, expression: &'a Expression) {
        match expression {
            Expression::Term(term) => self.term(term),
            Expression::Call(call) => self.call(call),
            other => self.put(other),
        }
    }

    fn call(&mut self, call: &'a Call) {
        self.put((&call.function, call.arguments.len()));
        call.arguments.iter().for_each(|argument| self.expression(argument));
    }
}
