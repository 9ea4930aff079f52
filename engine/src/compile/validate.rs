//! What a rule must satisfy before it is compiled. Later stages rely on all of it.

use foldhash::HashSet;

use super::RuleError;
use crate::{
    functions::{Function, HostFunctions},
    program::{Action, Call, Condition, Expression, Pattern, Position, Preference, Rule, Term, Test},
};

/// The most conditions in one rule, counting each attribute tested.
pub const MAX_CONDITIONS: usize = 1_000;
/// The deepest nesting of negations, or of function calls.
pub const MAX_NESTING: usize = 64;
const MAX_ACTIONS: usize = 20_000;

struct Validator<'a> {
    rule: &'a Rule,
    functions: &'a HostFunctions,
    errors: Vec<RuleError>,
}

/// All that would keep a rule from compiling.
pub fn check_rule(rule: &Rule, functions: &HostFunctions) -> Vec<RuleError> {
    let mut validator = Validator { rule, functions, errors: Vec::new() };
    if validator.size() {
        let bound = validator.conditions(&rule.conditions, &HashSet::default());
        if positives(&rule.conditions).next().is_none() {
            validator.fail(&rule.position, "the rule needs at least one condition that is not negated".into());
        }
        if rule.template && !is_template_action(&rule.actions, &bound) {
            let message =
                "a template has one action: a numeric preference, of constants and of variables that it matches";
            validator.fail(&rule.position, message.into());
        }
        validator.actions(bound);
    }
    validator.errors
}

fn is_template_action(actions: &[Action], bound: &HashSet<&str>) -> bool {
    let is_known = |part| matches!(part, &Expression::Term(_)) && first_unknown(part, bound).is_none();
    matches!(actions, [action @ Action::Prefer { preference: Preference::IndifferentTo(_), .. }]
        if operands(action).into_iter().all(is_known))
}

fn positives(conditions: &[Condition]) -> impl Iterator<Item = &Pattern> {
    conditions.iter().filter_map(Condition::positive)
}

/// The expressions of an action, in the order of their evaluation.
pub(super) fn operands(action: &Action) -> Vec<&Expression> {
    match action {
        Action::Prefer { attribute, value, preference, .. } => {
            [attribute, value].into_iter().chain(preference.referent()).collect()
        }
        Action::Call(call) => call.arguments.iter().collect(),
    }
}

fn first_unknown<'a>(expression: &'a Expression, known: &HashSet<&str>) -> Option<&'a str> {
    match expression {
        Expression::Term(term) => term.variable().filter(|name| !known.contains(name)),
        Expression::Call(call) => call.arguments.iter().find_map(|argument| first_unknown(argument, known)),
    }
}

/// A variable that must have a value before the action can run, and has none.
fn awaited<'a>(action: &'a Action, known: &HashSet<&str>) -> Option<&'a str> {
    match action {
        Action::Prefer { identifier, .. } if !known.contains(identifier.as_str()) => Some(identifier),
        Action::Prefer { .. } => operands(action)
            .into_iter()
            .filter(|operand| matches!(operand, Expression::Call(_)))
            .find_map(|call| first_unknown(call, known)),
        Action::Call(call) => call.arguments.iter().find_map(|argument| first_unknown(argument, known)),
    }
}

/// The actions' places, in the order in which they run: the author's, except that an action waits for the one that makes its identifier.
/// Also returns the actions that would wait for ever, with the variable that each waits for.
pub(super) fn schedule<'a>(
    actions: &'a [Action],
    mut known: HashSet<&'a str>,
) -> (Vec<usize>, Vec<(&'a Action, &'a str)>) {
    let mut ordered = Vec::with_capacity(actions.len());
    let mut waiting = indexmap::IndexMap::<&str, Vec<usize>>::new();
    let mut ready: std::collections::BTreeSet<usize> = (0..actions.len()).collect();
    while let Some(index) = ready.pop_first() {
        let action = &actions[index];
        if let Some(variable) = awaited(action, &known) {
            waiting.entry(variable).or_default().push(index);
            continue;
        }
        for operand in operands(action) {
            if let Expression::Term(Term::Variable(name)) = operand
                && known.insert(name)
            {
                ready.extend(waiting.swap_remove(name.as_str()).unwrap_or_default());
            }
        }
        ordered.push(index);
    }
    (ordered, waiting.into_iter().map(|(variable, indices)| (&actions[indices[0]], variable)).collect())
}

/// The places of a sound rule's actions, in the order in which they run.
pub fn action_order(rule: &Rule) -> Vec<usize> {
    schedule(&rule.actions, positives(&rule.conditions).flat_map(Pattern::variables).collect()).0
}

impl<'a> Validator<'a> {
    fn fail(&mut self, position: &Position, message: String) {
        self.errors.push(RuleError { rule: self.rule.name.clone(), position: position.clone(), message });
    }

    /// Measures without recursion, since everything after it recurses.
    fn size(&mut self) -> bool {
        let rule = self.rule;
        let mut conditions: Vec<_> = rule.conditions.iter().map(|condition| (condition, 0)).collect();
        let mut count = 0;
        let mut deepest = 0;
        while let Some((condition, depth)) = conditions.pop() {
            count += 1;
            deepest = deepest.max(depth);
            if let Condition::Absent(inner, _) = condition {
                conditions.extend(inner.iter().map(|condition| (condition, depth + 1)));
            }
        }
        let mut expressions: Vec<_> = rule.actions.iter().flat_map(operands).map(|operand| (operand, 0)).collect();
        while let Some((expression, depth)) = expressions.pop() {
            deepest = deepest.max(depth);
            if let Expression::Call(call) = expression {
                expressions.extend(call.arguments.iter().map(|argument| (argument, depth + 1)));
            }
        }
        let message = if deepest > MAX_NESTING {
            format!("negations or function calls are nested more than {MAX_NESTING} deep")
        } else if count > MAX_CONDITIONS {
            format!("the rule has {count} conditions; the limit is {MAX_CONDITIONS}")
        } else if rule.actions.len() > MAX_ACTIONS {
            format!("the rule has {} actions; the limit is {MAX_ACTIONS}", rule.actions.len())
        } else {
            return true;
        };
        self.fail(&rule.position, message);
        false
    }

    /// Returns the variables that are bound once the conditions have matched.
    fn conditions(&mut self, conditions: &'a [Condition], outer: &HashSet<&'a str>) -> HashSet<&'a str> {
        let mut bound = outer.clone();
        bound.extend(positives(conditions).flat_map(Pattern::variables));
        for condition in conditions {
            match condition {
                Condition::Absent(inner, position) if inner.is_empty() => {
                    self.fail(position, "the negation has no conditions".into());
                }
                Condition::Absent(inner, _) => drop(self.conditions(inner, &bound)),
                Condition::Present(pattern) => {
                    for test in pattern.fields().into_iter().flatten() {
                        if let Test::Compare(_, Term::Variable(name)) = test
                            && !bound.contains(name.as_str())
                        {
                            self.fail(&pattern.position, format!("a test compares with <{name}>, which nothing binds"));
                        }
                    }
                }
            }
        }
        bound
    }

    fn actions(&mut self, bound: HashSet<&'a str>) {
        for (action, variable) in schedule(&self.rule.actions, bound).1 {
            let (Action::Prefer { position, .. } | Action::Call(Call { position, .. })) = action;
            let message = format!("<{variable}> is not bound by a positive condition or linked by another action");
            self.fail(position, message);
        }
        for action in &self.rule.actions {
            match action {
                Action::Call(call) => self.call(call, false),
                Action::Prefer { .. } => operands(action).into_iter().for_each(|operand| self.expression(operand)),
            }
        }
    }

    fn expression(&mut self, expression: &Expression) {
        if let Expression::Call(call) = expression {
            self.call(call, true);
        }
    }

    fn call(&mut self, call: &Call, wants_value: bool) {
        if let Err(message) = Function::resolve(&call.function, self.functions)
            .and_then(|function| function.accepts(&call.function, call.arguments.len(), wants_value))
        {
            self.fail(&call.position, message);
        }
        for argument in call.arguments.iter() {
            self.expression(argument);
        }
    }
}
