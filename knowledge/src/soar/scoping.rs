//! What Soar makes of a rule's variables: which are states, and which comparisons it gives up on.
//!
//! Afterwards only the identifiers that Soar would treat as states are marked as such, and every comparison in a positive
//! condition is with a bound variable.

use foldhash::{HashMap, HashSet};
use tercel_engine::program::{Condition, Name, Pattern, Rule, Term, Test};
use tercel_text::Diagnostic;

pub(super) fn resolve(rule: &mut Rule, diagnostics: &mut Vec<Diagnostic>) {
    let start = diagnostics.len();
    let tests = rule.conditions.iter().flat_map(Condition::patterns).flat_map(Pattern::fields).flatten();
    if tests.filter_map(compared_variable).next().is_some() {
        drop_unbound_comparisons(rule.conditions.make_mut(), &HashSet::default(), diagnostics);
    }
    resolve_states(rule, diagnostics);
    for diagnostic in &mut diagnostics[start..] {
        diagnostic.rule = Some(rule.name.clone());
    }
}

fn positives(conditions: &mut [Condition]) -> impl Iterator<Item = &mut Pattern> {
    conditions
        .iter_mut()
        .filter_map(|condition| if let Condition::Present(pattern) = condition { Some(pattern) } else { None })
}

fn compared_variable(test: &Test) -> Option<&str> {
    if let Test::Compare(_, Term::Variable(name)) = test { Some(name) } else { None }
}

fn identifier(pattern: &Pattern) -> &str {
    pattern.identifier.iter().find_map(Test::variable).unwrap_or_default()
}

/// Soar ignores a comparison with an unbound variable in a positive condition. In a lone negated condition it is an
/// error, so it is left there for the engine to refuse.
fn drop_unbound_comparisons(conditions: &mut [Condition], outer: &HashSet<Name>, diagnostics: &mut Vec<Diagnostic>) {
    let mut bound = outer.clone();
    bound.extend(conditions.iter().filter_map(Condition::positive).flat_map(Pattern::variables).map(Name::from));
    for condition in conditions {
        match condition {
            Condition::Present(Pattern { identifier, attribute, value, position, .. }) => {
                for tests in [identifier, attribute, value] {
                    let unbound = |test| compared_variable(test).filter(|name| !bound.contains(*name));
                    let before = diagnostics.len();
                    for name in tests.iter().filter_map(unbound) {
                        let message =
                            format!("a test compares with <{name}>, which nothing binds; the test is ignored");
                        diagnostics.push(Diagnostic::warning(message).at(position.clone()));
                    }
                    if diagnostics.len() > before {
                        *tests = tests.iter().filter(|test| unbound(test).is_none()).cloned().collect();
                    }
                }
            }
            Condition::Absent(inner, _) if !matches!(inner[..], [Condition::Present(_)]) => {
                drop_unbound_comparisons(inner, &bound, diagnostics);
            }
            _ => {}
        }
    }
}

/// What a rule's conditions say of one variable.
#[derive(Clone, Copy, Default)]
struct Use {
    is_called_state: bool,
    /// Whether a positive condition has it as its identifier, and whether one has it as its attribute or value.
    is_identifier: bool,
    is_reached: bool,
}

impl Use {
    fn is_root(self) -> bool {
        self.is_identifier && !self.is_reached
    }
}

/// `state` counts only on a *root*: an identifier that no condition has as its value.
fn resolve_states(rule: &mut Rule, diagnostics: &mut Vec<Diagnostic>) {
    let mut uses = HashMap::<&str, Use>::with_capacity_and_hasher(rule.conditions.len() + 1, Default::default());
    for pattern in rule.conditions.iter().flat_map(Condition::patterns).filter(|pattern| pattern.state) {
        uses.entry(identifier(pattern)).or_default().is_called_state = true;
    }
    let patterns = || rule.conditions.iter().filter_map(Condition::positive);
    for pattern in patterns() {
        uses.entry(identifier(pattern)).or_default().is_identifier = true;
        for name in pattern.attribute.iter().chain(pattern.value.iter()).filter_map(Test::variable) {
            uses.entry(name).or_default().is_reached = true;
        }
    }
    let has_root = uses.values().any(|it| it.is_root());
    let first_state = patterns().map(identifier).find(|name| uses[name].is_called_state);
    if first_state.is_none() && (!has_root || uses.values().any(|it| it.is_called_state)) {
        let message = "no condition tests anything positive on a state; add one such as `(state <s> ^type state)`";
        diagnostics.push(Diagnostic::error(message).at(rule.position.clone()));
        return;
    }
    let is_root =
        |name: &str| if has_root { uses.get(name).is_some_and(|it| it.is_root()) } else { Some(name) == first_state };
    let mut warned = HashSet::default();
    let mut is_state = |pattern: &Pattern| {
        let name = identifier(pattern);
        let is_called_state = uses[name].is_called_state;
        if !is_called_state && is_root(name) && warned.insert(Name::from(name)) {
            let message = format!("<{name}> is not linked to a state, so it matches any object; is it misspelt?");
            diagnostics.push(Diagnostic::warning(message).at(pattern.position.clone()));
        }
        pattern.state && pattern.identifier.iter().filter_map(compared_variable).any(is_root)
            || is_called_state && is_root(name)
    };
    let states: Vec<_> = patterns().map(&mut is_state).collect();
    for (pattern, state) in positives(rule.conditions.make_mut()).zip(states) {
        pattern.state = state;
    }
}
