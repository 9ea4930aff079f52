//! What Soar rules need of the operators beside them.
//!
//! The operators tell the rules of each choice by an object under its state's `^:group`. A few fixed rules, the
//! *adapters*, turn that into preferences, so that to the other rules a candidate is an ordinary proposed operator.

use super::code::RuleNeeds;
use crate::{
    functions::{Function, HostFunctions},
    program::{
        Action, Condition, Constant, Expression, Pattern, Position, Preference, Program, Rule, Support, Term, Test,
    },
};

/// The attributes through which the operators speak to the adapters.
mod attribute {
    pub(super) const GROUP: &str = ":group";
    pub(super) const CANDIDATE: &str = ":candidate";
    pub(super) const CHOSEN: &str = ":chosen";
    pub(super) const PASSED_OVER: &str = ":passed-over";
    /// On a group with channels, the object whose activities it competes with, and those of them that have lost.
    pub(super) const OWNER: &str = ":owner";
    pub(super) const DISPLACED: &str = ":displaced";
    /// On a candidate that hands its work to the rules, the substate's name and the top state's `^known`.
    pub(super) const SUBSTATE: &str = ":substate";
    pub(super) const KNOWN: &str = ":known";
}

/// A name between angle brackets is a variable.
fn term(word: &str) -> Term {
    match word.strip_prefix('<').and_then(|name| name.strip_suffix('>')) {
        Some(name) => Term::Variable(name.into()),
        None => Term::Constant(word.into()),
    }
}

/// An identifier, an attribute, a value and what is said of them.
type Said<'a> = (&'a str, &'a str, &'a str, Preference);

fn adapter(name: &str, conditions: &[[&str; 3]], actions: &[Said]) -> Rule {
    rule_of(format!("{}{name}", Rule::ADAPTER_PREFIX), conditions, &[0], actions)
}

/// A generated rule with i-support. `states` are the places of the conditions that test for a state.
pub(crate) fn rule_of(name: String, conditions: &[[&str; 3]], states: &[usize], actions: &[Said]) -> Rule {
    let condition = |(place, triple): (usize, &[&str; 3])| {
        let [identifier, attribute, value] = triple.map(|word| vec![Test::Equal(term(word))]);
        Condition::Present(Pattern {
            state: states.contains(&place),
            ..Pattern::new(identifier, attribute, value, Position::default())
        })
    };
    let action = |(identifier, attribute, value, preference): &Said| Action::Prefer {
        identifier: identifier.trim_matches(['<', '>']).into(),
        attribute: Expression::Term(term(attribute)).into(),
        value: Expression::Term(term(value)).into(),
        preference: preference.clone(),
        position: Position::default(),
    };
    let conditions = conditions.iter().enumerate().map(condition).collect();
    let rule = Rule::new(name, conditions, actions.iter().map(action).collect());
    Rule { generated: true, support: Some(Support::Instantiation), ..rule }
}

fn adapters() -> [Rule; 5] {
    use {Preference::*, attribute::*};
    let listed = |list| [["<s>", GROUP, "<g>"], ["<g>", list, "<o>"]];
    let said = |preference| ("<s>", "operator", "<o>", preference);
    [
        adapter("propose", &listed(CANDIDATE), &[said(Acceptable), said(Indifferent)]),
        adapter("choose", &listed(CHOSEN), &[said(Require)]),
        adapter("pass-over", &listed(PASSED_OVER), &[said(Reject)]),
        adapter(
            "displace",
            &[["<s>", GROUP, "<g>"], ["<g>", DISPLACED, "<o>"], ["<g>", OWNER, "<x>"]],
            &[("<x>", ":activity", "<o>", Reject)],
        ),
        adapter(
            "name-substate",
            &[
                ["<s>", "superstate", "<p>"],
                ["<p>", "operator", "<o>"],
                ["<o>", SUBSTATE, "<n>"],
                ["<o>", KNOWN, "<k>"],
            ],
            &[("<s>", "name", "<n>", Acceptable), ("<s>", "known", "<k>", Acceptable)],
        ),
    ]
}

/// Whether an expression calls a function that reads objects' elements.
fn reads_memory(expression: &Expression, functions: &HostFunctions) -> bool {
    let Expression::Call(call) = expression else { return false };
    Function::resolve(&call.function, functions).is_ok_and(|function| function.reads_memory())
        || call.arguments.iter().any(|argument| reads_memory(argument, functions))
}

/// Works out what a program's rules could notice, and adds the adapters if they need them. `None` if it has no rules.
pub(super) fn adapt(program: &mut Program, functions: &HostFunctions) -> Option<RuleNeeds> {
    program.rules.retain(|rule| !rule.is_adapter());
    // A long-term memory may keep any sensor, for rules to read from what it gives back.
    let uses = program.memory_use();
    let mut needs = RuleNeeds { reads_everything: uses.semantic || uses.episodic, ..RuleNeeds::default() };
    let name = |constant: &Constant| if let Constant::Text(text) = constant { Some(text.clone()) } else { None };
    for rule in &program.rules {
        for pattern in rule.conditions.iter().flat_map(Condition::patterns) {
            let names = pattern.attribute.iter().find_map(|test| match test {
                Test::Equal(Term::Constant(constant)) => Some(std::slice::from_ref(constant)),
                Test::OneOf(constants) => Some(&constants[..]),
                _ => None,
            });
            needs.reads_everything |= names.is_none();
            needs.attributes.extend(names.into_iter().flatten().filter_map(name));
        }
        for action in rule.actions.iter() {
            match action {
                Action::Call(call) => {
                    needs.reads_everything |= reads_memory(&Expression::Call(call.clone().into()), functions)
                }
                Action::Prefer { attribute, .. } => {
                    needs.reads_everything |= action.operands().any(|part| reads_memory(part, functions));
                    needs.decides |= ["operator", ":activity"].iter().any(|it| attribute.term() == Some(&term(it)));
                }
            }
        }
    }
    if program.rules.is_empty() {
        return None;
    }
    needs.decides |= ["operator", ":running", "impasse"].iter().any(|it| needs.attributes.contains(*it));
    needs.decides |= program.operators.iter().flat_map(|it| &it.operators).any(|it| it.substate.is_some());
    if needs.decides {
        let first = program.rules.len() as u32;
        program.rules.extend(adapters());
        needs.adapters = first..program.rules.len() as u32;
    }
    Some(needs)
}
