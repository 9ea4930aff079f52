//! Holds Soar rules against a game's vocabulary, as far as their paths from the links can be followed.

use foldhash::{HashMap, HashSet};
use tercel_engine::{
    Fields, Kind, Vocabulary,
    program::{Action, Condition, Constant, Expression, Pattern, Position, Relation, Rule, Term, Test},
};
use tercel_text::{Diagnostic, closest};

use crate::kinds::{self, misfit};

/// How many times what rules copy onto states is followed on.
const ROUNDS: usize = 4;

/// What a variable is known to hold.
#[derive(Clone, PartialEq)]
enum Holds {
    State,
    Io,
    /// Part of a link: whether of the output link, its path, and its kind.
    Linked(bool, String, Kind),
}

type Bindings<'r> = HashMap<&'r str, Holds>;

struct Checker<'a> {
    game: &'a Vocabulary,
    /// What each attribute of a state leads to; `None` if rules disagree, or it is nothing of the links'.
    shortcuts: HashMap<&'a str, Option<Holds>>,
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

fn term(expression: &Expression) -> Option<&Term> {
    if let Expression::Term(term) = expression { Some(term) } else { None }
}

fn constant(expression: &Expression) -> Option<&Constant> {
    if let Term::Constant(constant) = term(expression)? { Some(constant) } else { None }
}

/// The identifier, the attribute if it is a string, the value and the position of each preference.
fn makes(rule: &Rule) -> impl Iterator<Item = (&str, Option<&str>, &Expression, &Position)> {
    rule.actions.iter().filter_map(|action| match action {
        Action::Prefer { identifier, attribute, value, position, .. } => {
            Some((&**identifier, constant(attribute).and_then(text), value, position))
        }
        _ => None,
    })
}

fn patterns(rule: &Rule) -> Vec<&Pattern> {
    rule.conditions.iter().flat_map(Condition::patterns).collect()
}

/// Each finding is a warning, since Soar would run the rules all the same.
pub(crate) fn check(rules: &[Rule], game: &Vocabulary) -> Vec<Diagnostic> {
    let made = rules.iter().flat_map(makes).filter_map(|(_, attribute, ..)| attribute).collect();
    let tests = rules.iter().flat_map(patterns).flat_map(|pattern| constants(&pattern.attribute));
    let tested = tests.filter_map(text).collect();
    let mut checker = Checker { game, shortcuts: HashMap::default(), made, tested, found: Vec::new() };
    for _ in 0..ROUNDS {
        let mut shortcuts = HashMap::default();
        for rule in rules {
            let bindings = checker.bind(rule);
            for (identifier, attribute, value, _) in makes(rule) {
                let variable = term(value).and_then(Term::variable);
                let holds = variable.and_then(|variable| bindings.get(variable)).cloned();
                let is_tested = |name| patterns(rule).iter().any(|pattern| pattern.variables().any(|it| it == name));
                // A value copied from an unknown place, as from the superstate's own shortcut, tells nothing.
                if let (Some(Holds::State), Some(attribute)) = (bindings.get(identifier), attribute)
                    && (holds.is_some() || !variable.is_some_and(is_tested))
                {
                    let known = shortcuts.entry(attribute).or_insert(holds.clone());
                    *known = holds.filter(|holds| Some(holds) == known.as_ref() && !is_constant(holds));
                }
            }
        }
        checker.shortcuts = shortcuts;
    }
    rules.iter().for_each(|rule| checker.rule(rule));
    checker.found
}

fn is_constant(holds: &Holds) -> bool {
    matches!(holds, Holds::Linked(_, _, kind) if kinds::fields(kind).is_none())
}

impl<'a> Checker<'a> {
    fn follow(&self, from: &Holds, attribute: &str) -> Option<Holds> {
        let link =
            |is_output, fields: &Fields| Some(Holds::Linked(is_output, String::new(), Kind::Object(fields.clone())));
        match (from, attribute) {
            (Holds::State, "superstate") => Some(Holds::State),
            (Holds::State, "io") => Some(Holds::Io),
            (Holds::State, _) => self.shortcuts.get(attribute)?.clone(),
            (Holds::Io, "input-link") => link(false, &self.game.sensors),
            (Holds::Io, "output-link") => link(true, &self.game.commands),
            (Holds::Io, _) => None,
            (Holds::Linked(is_output, path, kind), _) => {
                let kind = kinds::field(kinds::fields(kind)?, attribute)?;
                Some(Holds::Linked(*is_output, format!("{path}{attribute}."), kind))
            }
        }
    }

    fn bind<'r>(&self, rule: &'r Rule) -> Bindings<'r> {
        let mut steps = Vec::new();
        let mut bindings = Bindings::default();
        for pattern in patterns(rule) {
            let Some(identifier) = pattern.identifier.iter().find_map(Test::variable) else { continue };
            bindings.extend(pattern.state.then_some((identifier, Holds::State)));
            if let [attribute] = constants(&pattern.attribute).collect::<Vec<_>>()[..] {
                steps.extend(
                    pattern.value.iter().filter_map(Test::variable).map(|value| (identifier, text(attribute), value)),
                );
            }
        }
        let new =
            makes(rule).filter_map(|(from, attribute, value, _)| Some((from, attribute, term(value)?.variable()?)));
        let tested: HashSet<_> = patterns(rule).into_iter().flat_map(Pattern::variables).collect();
        steps.extend(new.filter(|(.., value)| !tested.contains(value)));
        loop {
            let before = bindings.len();
            for &(from, attribute, to) in &steps {
                if !bindings.contains_key(to) {
                    let holds = bindings.get(from).zip(attribute).and_then(|(from, name)| self.follow(from, name));
                    bindings.extend(holds.map(|holds| (to, holds)));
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
                findings.extend(self.step(from, attribute, is_own, values).map(|found| (found, &pattern.position)));
            }
        }
        for (identifier, attribute, value, position) in makes(rule) {
            if let (Some(from @ Holds::Linked(true, path, _)), Some(attribute)) = (bindings.get(identifier), attribute)
            {
                let values = Vec::from_iter(constant(value).map(|value| Test::Equal(Term::Constant(value.clone()))));
                let is_own = !path.is_empty() && self.tested.contains(attribute);
                findings.extend(self.step(from, attribute, is_own, &values).map(|found| (found, position)));
            }
        }
        let warning =
            |(message, at): (String, &Position)| Diagnostic::warning(message).at(at.clone()).in_rule(&rule.name);
        self.found.extend(findings.into_iter().map(warning));
    }

    /// What is wrong with one attribute and the tests on its value.
    fn step(&self, from: &Holds, attribute: &str, is_own: bool, values: &[Test]) -> Option<String> {
        let (is_output, path, kind) = match from {
            Holds::Linked(is_output, path, kind) => (*is_output, path, kind),
            Holds::Io if !is_own && self.follow(from, attribute).is_none() => {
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
            Test::Compare(relation, Term::Constant(constant)) if *relation != Relation::SameType => Some(constant),
            _ => None,
        });
        let fault = constants(values).chain(compared).find_map(|constant| misfit(constant, own))?;
        Some(format!("for `{path}{attribute}`, {fault}"))
    }
}
