//! Recognises a rule that repeats another under a new name, which Soar drops.
//!
//! To Soar, two rules are the same if they end at the same node of its network and have the same actions. So their
//! conditions count in the [order of matching](super::match_order), their actions in the order of running, and a
//! variable is only the place that binds it. Flags do not count.

use std::fmt::{Debug, Write};

use indexmap::{IndexMap, IndexSet};
use tercel_engine::{
    action_order,
    program::{Action, Call, Condition, Constant, Expression, Pattern, Preference, Relation, Rule, Term, Test},
};

use super::match_order::{Hints, key_term, match_order};

/// The number that a rule's one action compares an operator with. Under `chunk-stop` it does not tell rules apart.
pub(super) fn value(rule: &Rule) -> Option<&Constant> {
    use Preference::{Better, IndifferentTo, Worse};
    match &rule.actions[..] {
        [Action::Prefer { preference: Better(referent) | Worse(referent) | IndifferentTo(referent), .. }] => {
            match referent {
                Expression::Term(Term::Constant(number @ (Constant::Integer(_) | Constant::Float(_)))) => Some(number),
                _ => None,
            }
        }
        _ => None,
    }
}

/// A text that is equal for two rules which are the same but for their [`value`]s.
pub(super) fn shape(rule: &Rule, hints: Hints) -> String {
    let mut writer = Writer { text: String::new(), bindings: IndexMap::new(), sites: 0, hints };
    // Soar takes a template and a rule that it has made for duplicates, and so drops a saved value.
    writer.put(rule.template);
    writer.conditions(&rule.conditions);
    let has_value = value(rule).is_some();
    for index in action_order(rule) {
        writer.action(&rule.actions[index], has_value);
    }
    writer.text
}

/// A field of a condition, numbered in the order of matching, or a new identifier of the actions.
type Site = usize;

/// Writes a rule's shape, with a site in place of each variable.
struct Writer<'a> {
    text: String,
    bindings: IndexMap<&'a str, Site>,
    sites: usize,
    hints: Hints<'a>,
}

impl<'a> Writer<'a> {
    fn put(&mut self, part: impl Debug) {
        _ = write!(self.text, "{part:?} ");
    }

    fn new_site(&mut self) -> Site {
        self.sites += 1;
        self.sites
    }

    fn conditions(&mut self, conditions: &'a [Condition]) {
        let mut placed = Vec::new();
        for condition in match_order(conditions, &|name| self.bindings.contains_key(name), self.hints) {
            self.text.push('(');
            if let Some(pattern) = condition.positive() {
                self.put(pattern.acceptable);
                placed.push((pattern, pattern.fields().map(|tests| self.field(tests))));
            } else if let Condition::Absent(inner, _) = condition {
                let outer = self.bindings.len();
                self.conditions(inner);
                self.bindings.truncate(outer);
            }
            self.text.push(')');
        }
        // Back in the written order, which is that of their addresses in `conditions`.
        placed.sort_by_key(|&(pattern, _)| std::ptr::from_ref(pattern));
        self.other_tests(&placed);
    }

    /// Writes what the field must equal, and returns the site that its other tests are about.
    fn field(&mut self, tests: &'a [Test]) -> Site {
        let own = self.new_site();
        let site = match key_term(tests) {
            Some(Term::Variable(name)) => *self.bindings.entry(name).or_insert(own),
            Some(constant) => {
                self.put(constant);
                own
            }
            None => own,
        };
        self.put(site);
        for name in tests.iter().filter_map(Test::variable) {
            self.bindings.entry(name).or_insert(site);
        }
        site
    }

    /// Each test moves to the first site at which it can be made. Those of one site keep their written order.
    fn other_tests(&mut self, patterns: &[(&Pattern, [Site; 3])]) {
        let mut tests = IndexSet::new();
        for &(pattern, sites) in patterns {
            if pattern.state {
                tests.insert((sites[0], "state".to_owned()));
            }
            for (field, site) in pattern.fields().into_iter().zip(sites) {
                let key = key_term(field);
                let others = field.iter().filter(|test| !matches!(test, Test::Equal(term) if Some(term) == key));
                tests.extend(others.filter_map(|test| self.test(site, test)));
            }
        }
        tests.sort_by(|one, other| one.0.cmp(&other.0));
        for test in tests {
            self.put(test);
        }
    }

    /// The site at which a test can first be made, and its text.
    ///
    /// `None` for a variable that only gives its site another name.
    fn test(&self, site: Site, test: &Test) -> Option<(Site, String)> {
        let (relation, other) = match test {
            Test::Equal(Term::Variable(name)) => (None, self.bindings.get(&**name).filter(|&&other| other != site)?),
            Test::Compare(relation, Term::Variable(name)) => (Some(*relation), self.bindings.get(&**name)?),
            _ => return Some((site, format!("{test:?}"))),
        };
        let relation = if *other > site { relation.map(Relation::converse) } else { relation };
        Some((site.max(*other), format!("{relation:?} {}", site.min(*other))))
    }

    fn variable(&mut self, name: &'a str) {
        let site = self.bindings.get(name).copied().unwrap_or_else(|| self.new_site());
        self.bindings.insert(name, site);
        self.put(site);
    }

    fn action(&mut self, action: &'a Action, has_value: bool) {
        match action {
            Action::Prefer { identifier, attribute, value, preference, .. } => {
                self.put(std::mem::discriminant(preference));
                self.variable(identifier);
                let referent = preference.referent().filter(|_| !has_value);
                for part in [attribute, value].into_iter().chain(referent) {
                    self.expression(part);
                }
            }
            Action::Call(call) => self.call(call),
            other => self.put(other),
        }
    }

    fn expression(&mut self, expression: &'a Expression) {
        match expression {
            Expression::Term(Term::Variable(name)) => self.variable(name),
            Expression::Call(call) => self.call(call),
            other => self.put(other),
        }
    }

    fn call(&mut self, call: &'a Call) {
        self.put((&call.function, call.arguments.len()));
        for argument in &call.arguments {
            self.expression(argument);
        }
    }
}
