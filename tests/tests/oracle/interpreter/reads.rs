//! What a file's text reads. Two rules of the page depend on that, rather than on any value.

use crate::model::{Action, Binder, Consideration, Expression, File, GroupKind, Guarded, Name, Operator, lookup};

/// Whether any of an operator's own expressions has the word `runs`.
pub(super) fn reads_runs(operator: &Operator) -> bool {
    fn has_runs(expression: &Expression) -> bool {
        matches!(expression, Expression::Runs) || parts(expression).into_iter().any(has_runs)
    }
    let mut all = conditions(operator);
    all.extend(operator.lasts.iter().chain(&operator.rank));
    all.extend(operator.consider.iter().flat_map(consideration_parts));
    all.extend(operator.next.iter().flat_map(|next| &next.condition));
    for actions in [&operator.hold, &operator.once, &operator.on_start, &operator.on_done, &operator.on_interrupt] {
        all.extend(actions.iter().flat_map(action_parts));
    }
    all.into_iter().any(has_runs)
}

/// Whether the conditions or considerations of a step read something that its script's `on_start` changes. A step that is a script
/// is a candidate only if one of its own steps could run, so their conditions are among its own.
pub(super) fn is_prepared_by(script: &Operator, step: &Operator, file: &File) -> bool {
    let mut changed = script.on_start.iter().filter_map(|action| match action.what {
        Action::Command(..) => None,
        Action::Set(name, _) | Action::Start(name, _) => Some(name),
        Action::Stop(name) | Action::Forget(name) | Action::Settle(name) => Some(name),
    });
    let mut all = conditions(step);
    all.extend(
        step.rank.iter().chain(step.consider.iter().flat_map(|it| it.condition.iter().chain(numbers(&it.what)))),
    );
    changed.any(|name| all.iter().any(|expression| reads(expression, name, file)))
        || step.below.kind == GroupKind::Script && step.below.members.iter().any(|it| is_prepared_by(script, it, file))
}

/// Whether an expression has a name in it, or uses a fact or a memory that does.
fn reads(expression: &Expression, name: Name, file: &File) -> bool {
    match expression {
        Expression::Name(own) => {
            let mut used = Vec::from_iter(lookup(&file.facts, own));
            for memory in file.memories.iter().filter(|memory| memory.name == *own) {
                used.extend(memory.each.iter().flat_map(binder_parts).chain(&memory.when).chain(&memory.key));
                used.extend(memory.keep.iter().map(|(_, value)| value));
            }
            *own == name || used.into_iter().any(|part| reads(part, name, file))
        }
        _ => parts(expression).into_iter().any(|part| reads(part, name, file)),
    }
}

fn conditions(operator: &Operator) -> Vec<&Expression> {
    operator.each.iter().flat_map(binder_parts).chain(&operator.when).chain(&operator.until).collect()
}

fn binder_parts(binder: &Binder) -> Vec<&Expression> {
    [&binder.set].into_iter().chain(&binder.filter).collect()
}

fn action_parts(action: &Guarded<Action>) -> Vec<&Expression> {
    let mut parts = match &action.what {
        Action::Command(_, parameters) => parameters.iter().map(|(_, value)| value).collect(),
        Action::Set(_, value) | Action::Start(_, value) => vec![value],
        Action::Stop(_) | Action::Forget(_) | Action::Settle(_) => Vec::new(),
    };
    parts.extend(&action.condition);
    parts
}

/// What a consideration gives a candidate, without a cooldown's length.
fn numbers(consideration: &Consideration) -> Option<&Expression> {
    match consideration {
        Consideration::Veto => None,
        Consideration::Rank(number) | Consideration::Inertia(number) => Some(number),
        Consideration::Bonus(number) | Consideration::Times(number) => Some(number),
        Consideration::Cooldown { times, .. } => times.as_ref(),
    }
}

fn consideration_parts(consideration: &Guarded<Consideration>) -> Vec<&Expression> {
    let span = if let Consideration::Cooldown { span, .. } = &consideration.what { Some(span) } else { None };
    span.into_iter().chain(numbers(&consideration.what)).chain(&consideration.condition).collect()
}

fn parts(expression: &Expression) -> Vec<&Expression> {
    use Expression::*;
    match expression {
        Constant(_) | List(_) | Name(_) | Selected | Elapsed | Runs => Vec::new(),
        Field(inner, _) | Abs(inner) | Not(inner) | Known(inner) => vec![inner],
        Calculate(left, _, right) | Compare(left, _, right) | And(left, right) | Or(left, right) => vec![left, right],
        If(condition, then, otherwise) => vec![condition, then, otherwise],
        Any(binder) | Count(binder) | Nearest(binder) => binder_parts(binder),
        All(binder, inner) | Least(binder, inner) | Most(binder, inner) => [binder_parts(binder), vec![inner]].concat(),
    }
}
