//! Grows a program with rules for situations that never arise.
//!
//! Each is a live rule with one difference, so that the new rules are as long as the old, test the same busy elements,
//! and share conditions with them.

use std::sync::Arc;

use tercel::program::{Condition, Constant, Pattern, Program, Rule, Term, Test};

/// The program with `count` idle rules for each of its own, of three kinds in turn.
pub(crate) fn added_to(program: &Program, count: usize) -> Program {
    let mut grown = program.clone();
    for number in 0..count {
        let word = format!("idle-{number}");
        grown.rules.extend(program.rules.iter().map(|live| {
            let mut idle = live.clone();
            idle.name = format!("{}*{word}", live.name);
            match number % 3 {
                0 => for_another_task(&mut idle, &word),
                1 => for_another_value(&mut idle, &word),
                _ => for_a_special_case(&mut idle, &word),
            }
            idle
        }));
    }
    grown
}

/// Its first condition is that its state has a task which none ever has.
fn for_another_task(rule: &mut Rule, word: &str) {
    let first = rule.conditions.iter().find_map(Condition::positive);
    let condition = first.map(|pattern| beside(pattern, "task", word));
    rule.conditions = condition.into_iter().chain(rule.conditions.iter().cloned()).collect();
}

/// Its last test of a word, such as an operator's name, asks for another word. The conditions before it are shared.
fn for_another_value(rule: &mut Rule, word: &str) {
    let mut values = rule.conditions.make_mut().iter_mut().rev().flat_map(|condition| match condition {
        Condition::Present(pattern) => Arc::make_mut(&mut pattern.value),
        _ => &mut [],
    });
    match values.find(|test| matches!(test, Test::Equal(Term::Constant(Constant::Text(_))))) {
        Some(test) => *test = equal_to(word),
        None => for_a_special_case(rule, word),
    }
}

/// It shares all the live rule's conditions, and fails only on one more, about the last object that they test.
fn for_a_special_case(rule: &mut Rule, word: &str) {
    let last = rule.conditions.iter().rev().find_map(Condition::positive);
    let condition = last.map(|pattern| beside(pattern, "special-case", word));
    rule.conditions = rule.conditions.iter().cloned().chain(condition).collect();
}

/// A condition on the same object as `pattern`.
fn beside(pattern: &Pattern, attribute: &str, value: &str) -> Condition {
    let mut pattern = pattern.clone();
    (pattern.attribute, pattern.value, pattern.acceptable) =
        ([equal_to(attribute)].into(), [equal_to(value)].into(), false);
    Condition::Present(pattern)
}

fn equal_to(word: &str) -> Test {
    Test::Equal(Term::Constant(word.into()))
}
