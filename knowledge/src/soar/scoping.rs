//! What Soar makes of a rule's variables: which are states, and which comparisons it gives up on.
//!
//! Afterwards only the identifiers that Soar would treat as states are marked as such, and every comparison in a positive
//! condition is with a bound variable.

use foldhash::HashSet;
use tercel_engine::program::{Condition, Pattern, Rule, Term, Test};
use tercel_text::Diagnostic;

pub(super) fn resolve(rule: &mut Rule, diagnostics: &mut Vec<Diagnostic>) {
    let start = diagnostics.len();
    drop_unbound_comparisons(&mut rule.conditions, &HashSet::default(), diagnostics);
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

fn identifier(pattern: &Pattern) -> &str {
    pattern.identifier.iter().find_map(Test::variable).unwrap_or_default()
}

/// Soar ignores a comparison with an unbound variable in a positive condition. In a lone negated condition it is an
/// error, so it is left there for the engine to refuse.
fn drop_unbound_comparisons(conditions: &mut [Condition], outer: &HashSet<String>, diagnostics: &mut Vec<Diagnostic>) {
    let mut bound = outer.clone();
    bound.extend(conditions.iter().filter_map(Condition::positive).flat_map(Pattern::variables).map(str::to_owned));
    for condition in conditions {
        match condition {
            Condition::Present(Pattern { identifier, attribute, value, position, .. }) => {
                for tests in [identifier, attribute, value] {
                    tests.retain(|test| match test {
                        Test::Compare(_, Term::Variable(name)) if !bound.contains(name) => {
                            let message =
                                format!("a test compares with <{name}>, which nothing binds; the test is ignored");
                            diagnostics.push(Diagnostic::warning(message).at(position.clone()));
                            false
                        }
                        _ => true,
                    });
                }
            }
            Condition::Absent(inner, _) if !matches!(inner[..], [Condition::Present(_)]) => {
                drop_unbound_comparisons(inner, &bound, diagnostics);
            }
            _ => {}
        }
    }
}

/// `state` counts only on a *root*: an identifier that no condition has as its value.
fn resolve_states(rule: &mut Rule, diagnostics: &mut Vec<Diagnostic>) {
    let all = rule.conditions.iter().flat_map(Condition::patterns);
    let states: HashSet<String> =
        all.filter(|pattern| pattern.state).map(|pattern| identifier(pattern).to_owned()).collect();
    let patterns: Vec<_> = rule.conditions.iter().filter_map(Condition::positive).collect();
    let values: HashSet<_> = patterns.iter().flat_map(|pattern| &pattern.value).filter_map(Test::variable).collect();
    let attributes: HashSet<_> =
        patterns.iter().flat_map(|pattern| &pattern.attribute).filter_map(Test::variable).collect();
    let identifiers = patterns.iter().map(|pattern| identifier(pattern));
    let mut roots: HashSet<String> = identifiers
        .clone()
        .filter(|name| !values.contains(name) && !attributes.contains(name))
        .map(str::to_owned)
        .collect();
    if roots.is_empty()
        && let Some(state) = identifiers.clone().find(|name| states.contains(*name))
    {
        roots.insert(state.to_owned());
    }
    let tests_no_state = !identifiers.clone().any(|name| states.contains(name));
    if patterns.is_empty() || tests_no_state && (roots.is_empty() || !states.is_empty()) {
        let message = "no condition tests anything positive on a state; add one such as `(state <s> ^type state)`";
        diagnostics.push(Diagnostic::error(message).at(rule.position.clone()));
        return;
    }
    let mut warned = HashSet::default();
    for pattern in positives(&mut rule.conditions) {
        let name = identifier(pattern).to_owned();
        let compares_with_root = pattern
            .identifier
            .iter()
            .any(|test| matches!(test, Test::Compare(_, Term::Variable(other)) if roots.contains(other)));
        pattern.state = pattern.state && compares_with_root || roots.contains(&name) && states.contains(&name);
        if roots.contains(&name) && !states.contains(&name) && warned.insert(name.clone()) {
            let message = format!("<{name}> is not linked to a state, so it matches any object; is it misspelt?");
            diagnostics.push(Diagnostic::warning(message).at(pattern.position.clone()));
        }
    }
}
