//! What a rule must satisfy before it is compiled. Later stages rely on all of it.

use std::{cmp::Reverse, collections::BinaryHeap};

use foldhash::{HashSet, fast::FixedState};
use indexmap::IndexMap;
use smallvec::{SmallVec, smallvec};

use super::RuleError;
use crate::{
    functions::{Function, HostFunctions},
    program::{Action, Call, Condition, Expression, Pattern, Position, Preference, Rule, Term, Test},
};

/// The most conditions in one rule, counting each attribute tested.
pub const MAX_CONDITIONS: usize = 1_000;
/// The deepest nesting of negations, or of function calls.
pub const MAX_NESTING: usize = 64;
/// The places of actions, and the numbers of new identifiers, have two bytes.
const MAX_ACTIONS: usize = 65_000;

/// Whether the variable of a name has a value.
type IsKnown<'a> = &'a dyn Fn(&str) -> bool;

struct Validator<'a> {
    rule: &'a Rule,
    functions: &'a HostFunctions,
    errors: Vec<RuleError>,
}

/// All that would keep a rule from compiling.
pub fn check_rule(rule: &Rule, functions: &HostFunctions) -> Vec<RuleError> {
    let mut validator = Validator { rule, functions, errors: Vec::new() };
    if validator.size() {
        let bound = variables(&rule.conditions);
        let is_bound = |name: &str| bound.contains(name);
        validator.conditions(&rule.conditions, &is_bound);
        if positives(&rule.conditions).next().is_none() {
            validator.fail(&rule.position, "the rule needs at least one condition that is not negated".into());
        }
        if rule.template && !is_template_action(&rule.actions, &is_bound) {
            let message =
                "a template has one action: a numeric preference, of constants and of variables that it matches";
            validator.fail(&rule.position, message.into());
        }
        validator.actions(&is_bound);
    }
    validator.errors
}

fn is_template_action(actions: &[Action], is_bound: IsKnown) -> bool {
    let is_known = |part| matches!(part, &Expression::Term(_)) && first_unknown(part, is_bound).is_none();
    matches!(actions, [action @ Action::Prefer { preference: Preference::IndifferentTo(_), .. }]
        if action.operands().all(is_known))
}

fn positives(conditions: &[Condition]) -> impl Iterator<Item = &Pattern> {
    conditions.iter().filter_map(Condition::positive)
}

/// The variables that some conditions bind.
fn variables(conditions: &[Condition]) -> HashSet<&str> {
    let mut variables = HashSet::with_capacity_and_hasher(conditions.len() + 1, Default::default());
    positives(conditions).flat_map(Pattern::variables).for_each(|name| _ = variables.insert(name));
    variables
}

/// How many new identifiers a rule's actions make. Each makes at most three.
fn made_count(rule: &Rule) -> usize {
    let terms = rule.actions.iter().flat_map(Action::operands).filter_map(|operand| operand.term()?.variable());
    terms.collect::<HashSet<_>>().difference(&variables(&rule.conditions)).count()
}

fn as_call(expression: &Expression) -> Option<&Call> {
    if let Expression::Call(call) = expression { Some(call) } else { None }
}

fn first_unknown<'a>(expression: &'a Expression, known: IsKnown) -> Option<&'a str> {
    match expression {
        Expression::Term(term) => term.variable().filter(|name| !known(name)),
        Expression::Call(call) => call.arguments.iter().find_map(|argument| first_unknown(argument, known)),
    }
}

/// A variable that must have a value before the action can run, and has none.
fn awaited<'a>(action: &'a Action, known: IsKnown) -> Option<&'a str> {
    let of_call = |call: &'a Call| call.arguments.iter().find_map(|argument| first_unknown(argument, known));
    match action {
        Action::Prefer { identifier, .. } if !known(identifier) => Some(identifier),
        Action::Prefer { .. } => action.operands().filter_map(as_call).find_map(of_call),
        Action::Call(call) => of_call(call),
    }
}

/// The actions' places, in the order in which they run: the author's, except that an action waits for the one that makes its identifier.
/// Also returns the actions that would wait for ever, with the variable that each waits for.
pub(super) fn schedule<'a>(actions: &'a [Action], is_bound: IsKnown) -> (Vec<usize>, Vec<(&'a Action, &'a str)>) {
    let mut ordered = Vec::with_capacity(actions.len());
    let mut made = HashSet::with_capacity_and_hasher(actions.len() / 2, Default::default());
    let mut waiting = IndexMap::<&str, Vec<usize>, FixedState>::default();
    let mut woken = BinaryHeap::new();
    let mut untried = 0..actions.len();
    // Actions come in runs on one identifier, and what is known stays so.
    let mut last_known = None;
    while let Some(index) = woken.pop().map(|Reverse(index)| index).or_else(|| untried.next()) {
        let action = &actions[index];
        if let Some(variable) =
            awaited(action, &|name| Some(name) == last_known || made.contains(name) || is_bound(name))
        {
            waiting.entry(variable).or_default().push(index);
            continue;
        }
        if let Action::Prefer { identifier, .. } = action {
            last_known = Some(identifier.as_str());
        }
        for operand in action.operands() {
            if let Expression::Term(Term::Variable(name)) = operand
                && !is_bound(name)
                && made.insert(name.as_str())
                && !waiting.is_empty()
            {
                woken.extend(waiting.swap_remove(name.as_str()).into_iter().flatten().map(Reverse));
            }
        }
        ordered.push(index);
    }
    (ordered, waiting.into_iter().map(|(variable, indices)| (&actions[indices[0]], variable)).collect())
}

/// The places of a sound rule's actions, in the order in which they run.
pub fn action_order(rule: &Rule) -> Vec<usize> {
    let bound = variables(&rule.conditions);
    schedule(&rule.actions, &|name| bound.contains(name)).0
}

impl<'a> Validator<'a> {
    fn fail(&mut self, position: &Position, message: String) {
        self.errors.push(RuleError { rule: self.rule.name.clone(), position: position.clone(), message });
    }

    /// Measures without recursion, since everything after it recurses.
    fn size(&mut self) -> bool {
        let rule = self.rule;
        let (mut count, mut deepest) = (0, 0);
        let mut groups: SmallVec<[_; 8]> = smallvec![(&rule.conditions[..], 0)];
        while let Some((conditions, depth)) = groups.pop() {
            count += conditions.len();
            for condition in conditions {
                deepest = deepest.max(depth);
                if let Condition::Absent(inner, _) = condition {
                    groups.push((inner, depth + 1));
                }
            }
        }
        let mut calls = Vec::new();
        for action in rule.actions.iter() {
            calls.extend(action.operands().filter_map(as_call).map(|call| (call, 1)));
        }
        while let Some((call, depth)) = calls.pop() {
            deepest = deepest.max(if call.arguments.is_empty() { 0 } else { depth });
            calls.extend(call.arguments.iter().filter_map(as_call).map(|call| (call, depth + 1)));
        }
        let message = if deepest > MAX_NESTING {
            format!("negations or function calls are nested more than {MAX_NESTING} deep")
        } else if count > MAX_CONDITIONS {
            format!("the rule has {count} conditions; the limit is {MAX_CONDITIONS}")
        } else if rule.actions.len() > MAX_ACTIONS {
            format!("the rule has {} actions; the limit is {MAX_ACTIONS}", rule.actions.len())
        } else if rule.actions.len() > MAX_ACTIONS / 3 && made_count(rule) > MAX_ACTIONS {
            format!("the rule makes more than {MAX_ACTIONS} new identifiers")
        } else {
            return true;
        };
        self.fail(&rule.position, message);
        false
    }

    /// `is_bound` knows the variables of these conditions, and of those around them.
    fn conditions(&mut self, conditions: &'a [Condition], is_bound: IsKnown) {
        for condition in conditions {
            match condition {
                Condition::Absent(inner, position) if inner.is_empty() => {
                    self.fail(position, "the negation has no conditions".into());
                }
                Condition::Absent(inner, _) => {
                    let own = variables(inner);
                    self.conditions(inner, &|name| own.contains(name) || is_bound(name));
                }
                Condition::Present(pattern) => {
                    for test in pattern.fields().into_iter().flatten() {
                        if let Test::Compare(_, Term::Variable(name)) = test
                            && !is_bound(name)
                        {
                            self.fail(&pattern.position, format!("a test compares with <{name}>, which nothing binds"));
                        }
                    }
                }
            }
        }
    }

    fn actions(&mut self, is_bound: IsKnown) {
        for (action, variable) in schedule(&self.rule.actions, is_bound).1 {
            let (Action::Prefer { position, .. } | Action::Call(Call { position, .. })) = action;
            let message = format!("<{variable}> is not bound by a positive condition or linked by another action");
            self.fail(position, message);
        }
        for action in self.rule.actions.iter() {
            match action {
                Action::Call(call) => self.call(call, false),
                Action::Prefer { .. } => action.operands().filter_map(as_call).for_each(|call| self.call(call, true)),
            }
        }
    }

    fn call(&mut self, call: &Call, wants_value: bool) {
        if let Err(message) = Function::resolve(&call.function, self.functions)
            .and_then(|function| function.accepts(&call.function, call.arguments.len(), wants_value))
        {
            self.fail(&call.position, message);
        }
        for argument in call.arguments.iter().filter_map(as_call) {
            self.call(argument, true);
        }
    }
}
