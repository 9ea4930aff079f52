//! What a file's text reads. Two rules of the page depend on that, rather than on any value.

use crate::model::{Action, Binder, Consideration, Expression, File, Guarded, Name, Operator, lookup};

/// Whether any of an operator's own expressions has the word `runs`.
pub(super) fn reads_runs(operator: &Operator) -> bool {
    fn has_runs(expression: &Expression) -> bool {
        matches!(expression, Expression::Runs) || parts(expression).into_iter().any(has_runs)
    }
    let mut all = conditions(operator);
    all.extend(operator.lasts.iter().chain(&operator.rank));
    all.extend(operator.consider.iter().flat_map(consideration_parts));
    all.extend(operator.next.iter().flat_map(|next| &next.condition));
    for actions in [
        &operator.hold,
        &operator.once,
        &operator.on_start,
        &operator.on_done,
        &operator.on_interrupt,
        &operator.on_fail,
    ] {
        all.extend(actions.iter().flat_map(action_parts));
    }
    all.extend(operator.needs.iter().chain(&operator.timeout).chain(operator.locals.iter().map(|(_, first)| first)));
    all.extend(operator.fail.iter().flat_map(|entry| &entry.condition));
    all.extend(operator.wait.iter().flat_map(binder_parts).chain(operator.command.iter().flat_map(own_parts)));
    for handler in &operator.on {
        all.extend(handler.actions.iter().flat_map(action_parts).chain(binder_parts(&handler.events)));
    }
    all.into_iter().any(has_runs)
}

/// Whether the conditions or considerations of a step read something that its script's `on_start` changes. A step that is a script
/// is a candidate only if one of its own steps could run, so their conditions are among its own.
pub(super) fn is_prepared_by(script: &Operator, step: &Operator, file: &File) -> bool {
    let mut changed = script.on_start.iter().filter_map(|action| match action.what {
        Action::Command(..) => None,
        Action::Set(name, _) | Action::Start(name, _) => Some(name),
        Action::Stop(name) | Action::Forget(name) | Action::Settle(name) | Action::Remember(name, _) => Some(name),
    });
    let mut all = conditions(step);
    all.extend(
        step.rank.iter().chain(step.consider.iter().flat_map(|it| it.condition.iter().chain(numbers(&it.what)))),
    );
    changed.any(|name| all.iter().any(|expression| reads(expression, name, file)))
        || step.below.kind.has_steps() && step.below.members.iter().any(|it| is_prepared_by(script, it, file))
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
    [&binder.set].into_iter().chain(&binder.filter).chain(binder.order.iter().map(|(_, number)| number)).collect()
}

fn action_parts(action: &Guarded<Action>) -> Vec<&Expression> {
    own_parts(&action.what).into_iter().chain(&action.condition).collect()
}

fn own_parts(action: &Action) -> Vec<&Expression> {
    match action {
        Action::Command(_, values) | Action::Remember(_, values) => values.iter().map(|(_, value)| value).collect(),
        Action::Set(_, value) | Action::Start(_, value) => vec![value],
        Action::Stop(_) | Action::Forget(_) | Action::Settle(_) => Vec::new(),
    }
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
        Field(inner, _)
        | Abs(inner)
        | Not(inner)
        | Known(inner)
        | Lookup(_, inner)
        | Round(inner)
        | Clamp(inner, ..) => vec![inner],
        Calculate(left, _, right) | Compare(left, _, right) | And(left, right) | Or(left, right) => vec![left, right],
        If(condition, then, otherwise) => vec![condition, then, otherwise],
        Any(binder) | Count(binder) | Nearest(binder) | First(binder, _) => binder_parts(binder),
        All(binder, inner) | Least(binder, inner) | Most(binder, inner) | Sum(binder, inner) => {
            [binder_parts(binder), vec![inner]].concat()
        }
    }
}
