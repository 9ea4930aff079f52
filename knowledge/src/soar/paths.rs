//! Checks Soar rules against a game's vocabulary, as far as their paths from the links can be followed.
//!
//! What cannot be followed is not checked. Each finding is a warning, since Soar would run the rules all the same.

use foldhash::{HashMap, HashSet};
use tercel_engine::{
    Fields, Kind, Vocabulary,
    program::{Action, Condition, Constant, Expression, Pattern, Position, Relation, Rule, Term, Test},
};
use tercel_text::{Diagnostic, closest};

use crate::kinds::{self, mismatch};

/// A *shortcut* is an attribute of a state onto which rules copy part of a link. This is the longest chain of shortcuts
/// that is followed.
const ROUNDS: usize = 4;

/// What a variable is known to hold.
#[derive(Clone, PartialEq)]
enum Binding {
    State,
    Io,
    /// Part of a link.
    Linked {
        is_output: bool,
        /// The attributes that lead to it from the link, each followed by a dot.
        path: String,
        kind: Kind,
    },
}

type Bindings<'r> = HashMap<&'r str, Binding>;

struct Checker<'a> {
    game: &'a Vocabulary,
    /// What each attribute of a state leads to; `None` if rules disagree, or it is nothing of the links'.
    shortcuts: HashMap<&'a str, Option<Binding>>,
    /// The attributes that rules make, and those that they test on what is no sensor. Either may be their own.
    made: HashSet<&'a str>,
    tested: HashSet<&'a str>,
    found: Vec<Diagnostic>,
}

fn text(constant: &Constant) -> Option<&str> {
    if let Constant::Text(text) = constant { Some(text) } else { None }
}

fn constants(tests: &[Test]) -> impl Iterator<Item = &Constant> {
    tests.iter().flat_map(|test| match test {
        Test::Equal(Term::Constant(constant)) => std::slice::from_ref(constant),
        Test::OneOf(constants) => constants,
        _ => &[],
    })
}

/// The identifier, the attribute if it is a string, the value and the position of each preference.
fn preferences(rule: &Rule) -> impl Iterator<Item = (&str, Option<&str>, &Expression, &Position)> {
    rule.actions.iter().filter_map(|action| match action {
        Action::Prefer { identifier, attribute, value, position, .. } => {
            Some((&**identifier, attribute.constant().and_then(text), &**value, position))
        }
        _ => None,
    })
}

fn patterns(rule: &Rule) -> Vec<&Pattern> {
    rule.conditions.iter().flat_map(Condition::patterns).collect()
}

/// A warning for each sensor, command or value that the rules use and the game does not have.
pub(super) fn check(rules: &[Rule], game: &Vocabulary) -> Vec<Diagnostic> {
    let made = rules.iter().flat_map(preferences).filter_map(|(_, attribute, ..)| attribute).collect();
    let tests = rules.iter().flat_map(patterns).flat_map(|pattern| constants(&pattern.attribute));
    let tested = tests.filter_map(text).collect();
    let mut checker = Checker { game, shortcuts: HashMap::default(), made, tested, found: Vec::new() };
    for _ in 0..ROUNDS {
        let mut shortcuts = HashMap::default();
        for rule in rules {
            let bindings = checker.bind(rule);
            for (identifier, attribute, value, _) in preferences(rule) {
                let variable = value.term().and_then(Term::variable);
                let binding = variable.and_then(|variable| bindings.get(variable)).cloned();
                let is_tested = |name| patterns(rule).iter().any(|pattern| pattern.variables().any(|it| it == name));
                // A value copied from an unknown place, as from the superstate's own shortcut, tells nothing.
                if let (Some(Binding::State), Some(attribute)) = (bindings.get(identifier), attribute)
                    && (binding.is_some() || !variable.is_some_and(is_tested))
                {
                    let known = shortcuts.entry(attribute).or_insert(binding.clone());
                    *known = binding.filter(|binding| Some(binding) == known.as_ref() && !is_constant(binding));
                }
            }
        }
        checker.shortcuts = shortcuts;
    }
    for rule in rules {
        checker.rule(rule);
    }
    checker.found
}

fn is_constant(binding: &Binding) -> bool {
    matches!(binding, Binding::Linked { kind, .. } if kinds::fields(kind).is_none())
}

impl<'a> Checker<'a> {
    /// What an attribute of something known leads to, if that is known too.
    fn follow(&self, from: &Binding, attribute: &str) -> Option<Binding> {
        let link = |is_output, fields: &Fields| {
            Some(Binding::Linked { is_output, path: String::new(), kind: Kind::Object(fields.clone()) })
        };
        match (from, attribute) {
            (Binding::State, "superstate") => Some(Binding::State),
            (Binding::State, "io") => Some(Binding::Io),
            (Binding::State, _) => self.shortcuts.get(attribute)?.clone(),
            (Binding::Io, "input-link") => link(false, &self.game.sensors),
            (Binding::Io, "output-link") => link(true, &self.game.commands),
            (Binding::Io, _) => None,
            (Binding::Linked { is_output, path, kind }, _) => {
                let kind = kinds::field(kinds::fields(kind)?, attribute)?;
                Some(Binding::Linked { is_output: *is_output, path: format!("{path}{attribute}."), kind })
            }
        }
    }

    /// What is known of a rule's variables, following attributes from its states until nothing more is found.
    fn bind<'r>(&self, rule: &'r Rule) -> Bindings<'r> {
        let mut steps = Vec::new();
        let mut bindings = Bindings::default();
        for pattern in patterns(rule) {
            let Some(identifier) = pattern.identifier.iter().find_map(Test::variable) else { continue };
            if pattern.state {
                bindings.insert(identifier, Binding::State);
            }
            if let [attribute] = constants(&pattern.attribute).collect::<Vec<_>>()[..] {
                steps.extend(
                    pattern.value.iter().filter_map(Test::variable).map(|value| (identifier, text(attribute), value)),
                );
            }
        }
        let new = preferences(rule)
            .filter_map(|(from, attribute, value, _)| Some((from, attribute, value.term()?.variable()?)));
        let tested: HashSet<_> = patterns(rule).into_iter().flat_map(Pattern::variables).collect();
        steps.extend(new.filter(|(.., value)| !tested.contains(value)));
        loop {
            let before = bindings.len();
            for &(from, attribute, to) in &steps {
                if !bindings.contains_key(to)
                    && let Some(from) = bindings.get(from)
                    && let Some(attribute) = attribute
                    && let Some(binding) = self.follow(from, attribute)
                {
                    bindings.insert(to, binding);
                }
            }
            if bindings.len() == before {
                return bindings;
            }
        }
    }

    fn rule(&mut self, rule: &Rule) {
        let bindings = self.bind(rule);
        let mut findings = Vec::new();
        for pattern in patterns(rule) {
            let Some(from) = pattern.identifier.iter().find_map(|test| bindings.get(test.variable()?)) else {
                continue;
            };
            let attributes: Vec<_> = constants(&pattern.attribute).filter_map(text).collect();
            for attribute in &attributes {
                let values = if attributes.len() == 1 { &pattern.value[..] } else { &[] };
                let is_own = self.made.contains(attribute);
                if let Some(message) = self.step(from, attribute, is_own, values) {
                    findings.push((message, &pattern.position));
                }
            }
        }
        for (identifier, attribute, value, position) in preferences(rule) {
            if let (Some(from @ Binding::Linked { is_output: true, path, .. }), Some(attribute)) =
                (bindings.get(identifier), attribute)
            {
                let values = Vec::from_iter(value.constant().map(|value| Test::Equal(Term::Constant(value.clone()))));
                let is_own = !path.is_empty() && self.tested.contains(attribute);
                if let Some(message) = self.step(from, attribute, is_own, &values) {
                    findings.push((message, position));
                }
            }
        }
        for (message, position) in findings {
            self.found.push(Diagnostic::warning(message).at(position.clone()).in_rule(&rule.name));
        }
    }

    /// What is wrong with one attribute and the tests on its value.
    fn step(&self, from: &Binding, attribute: &str, is_own: bool, values: &[Test]) -> Option<String> {
        let (is_output, path, kind) = match from {
            Binding::Linked { is_output, path, kind } => (*is_output, path, kind),
            Binding::Io if !is_own && self.follow(from, attribute).is_none() => {
                return Some(format!(
                    "`^io` has no `{attribute}`{}",
                    closest(attribute, ["input-link", "output-link"])
                ));
            }
            _ => return None,
        };
        let Some(own) = kinds::fields(kind).and_then(|fields| fields.get(attribute)) else {
            let known = kinds::fields(kind).into_iter().flat_map(|fields| fields.keys().map(String::as_str));
            let noun = if is_output { "command" } else { "sensor" };
            let is_excused = is_own || is_output && (attribute == "status" || attribute.starts_with(':'));
            let hint = closest(attribute, known);
            return (!is_excused).then(|| format!("{} has no {noun} `{path}{attribute}`{hint}", self.game.name));
        };
        let compared = values.iter().filter_map(|test| match test {
            Test::Compare(relation, Term::Constant(constant))
                if *relation != Relation::SameType && !relation.is_about_concepts() =>
            {
                Some(constant)
            }
            _ => None,
        });
        let error = constants(values).chain(compared).find_map(|constant| mismatch(constant, own))?;
        Some(format!("for `{path}{attribute}`, {error}"))
    }
}
