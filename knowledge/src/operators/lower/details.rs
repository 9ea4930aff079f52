//! Lowers the fields of an operator that have to do with failure, events, locals, loops, plans and teams.

use tercel_engine::{
    Kind,
    program::operators::{self, Form, Formula, Group, Handler, Operator, Outcome, Reservation},
};
use tercel_text::{Location, Text, Texts, closest};

use super::{
    actions,
    scope::{Scope, widened},
};
use crate::operators::{
    check::kinds::unknown,
    read::{
        design::{Definition, distinct},
        file::{self, listed},
        hierarchy::Node,
        syntax::{self, Binder, Expression, Parser, conditional, parse},
        tokens::{Checked, error_at},
    },
};

/// Reports a mistake and goes on. Whatever the work has left bound is dropped then.
fn attempt<T>(scope: &mut Scope, work: impl FnOnce(&mut Scope) -> Checked<T>) -> Option<T> {
    let outcome = work(scope);
    scope.bindings.unbind(0);
    scope.faults.note(outcome)
}

fn each_of<T>(scope: &mut Scope, texts: &[Text], work: impl Fn(&mut Scope, &Text) -> Checked<T>) -> Vec<T> {
    texts.iter().filter_map(|text| attempt(scope, |scope| work(scope, text))).collect()
}

fn number(scope: &mut Scope, text: &Text) -> Checked<Formula> {
    scope.number(&parse(text, Parser::expression)?)
}

fn bind_reason(scope: &mut Scope) {
    scope.bindings.names.push(("reason".into(), Kind::Text.into()));
    scope.bindings.keep_last();
}

pub(super) fn pick(text: &Text) -> Checked<Binder> {
    match parse(text, Parser::ordered_binder)? {
        Binder { order: Some((None, number)), .. } => {
            error_at(number.at, "say which is picked: `by least ...` or `by most ...`")
        }
        binder => Ok(binder),
    }
}

/// An event is only there for one tick, and an operator that has it for an argument or a `when` ends with it.
pub(super) fn warn_of_passing_event(scope: &mut Scope, node: &Node, support: &Expression, advice: &str) {
    let it = &node.operator;
    let takes_time =
        [&it.lasts, &it.until, &it.command, &it.wait].iter().any(|it| it.is_some()) || !node.children.is_empty();
    if takes_time && needs_event(scope, support) {
        let text = format!("an event lasts one tick, so `{}` would end in the next; {advice}", node.path);
        scope.faults.warn(support.at, text);
    }
}

/// Whether a set is empty, or a condition false, in a tick that has no event.
pub(super) fn needs_event(scope: &Scope, expression: &Expression) -> bool {
    match &expression.form {
        syntax::Form::Name(name) => scope.is_event(name),
        syntax::Form::Binary("and", parts) => parts.iter().any(|part| needs_event(scope, part)),
        _ => false,
    }
}

/// The locals of an operator: the arguments of each `like`, and then those of its `locals` that these do not replace.
fn first_values(it: &file::Operator) -> Checked<Vec<(Text, Expression)>> {
    distinct(&it.locals)?;
    let mut all: Vec<(Text, Expression)> = Vec::new();
    let own = it.locals.0.iter().map(|(name, first)| Ok((name.clone(), parse(first, Parser::query)?)));
    for values in
        it.calls.iter().map(|call| Ok(parse(call, Parser::model)?.1)).chain([own.collect::<Checked<Vec<_>>>()])
    {
        let outer = all.len();
        for (name, value) in values? {
            match all.iter().position(|(known, _)| known.text == name.text) {
                None => all.push((name, value)),
                Some(place) if place >= outer => return error_at(name.at, format!("`{}` is given twice", name.text)),
                Some(_) => {}
            }
        }
    }
    Ok(all)
}

/// Lowers an operator's locals, and leaves them bound.
pub(super) fn locals(scope: &mut Scope, it: &file::Operator) -> Checked<Vec<(String, Formula)>> {
    let local = |(name, first): (Text, Expression)| {
        scope.check_name(&name)?;
        if scope.declaration(&name).is_some() {
            return error_at(name.at, format!("`{}` already has a meaning here", name.text));
        }
        let first = scope.value(&first)?;
        scope.bindings.locals.push((scope.bindings.names.len(), name.at));
        scope.bindings.names.push((name.text.clone(), widened(&first.typing)));
        scope.bindings.keep_last();
        Ok((name.text, first.formula))
    };
    first_values(it)?.into_iter().map(local).collect()
}

/// An argument that nothing reads is most likely misspelt.
pub(super) fn warn_of_unread_locals(scope: &mut Scope, nodes: &[Node]) {
    let read: foldhash::HashSet<_> = scope.read_locals.iter().copied().collect();
    for node in nodes.iter().filter(|_| !scope.faults.has_errors()).collect::<Vec<_>>() {
        for (name, _) in first_values(&node.operator).unwrap_or_default() {
            if name.at != Location::default() && !read.contains(&name.at) {
                let hint = closest(&name, node.operator.locals.names());
                scope.faults.warn(name.at, format!("nothing in `{}` reads `{}`{hint}", node.path, name.text));
            }
        }
    }
}

/// Lowers those of the fields that leave nothing bound. `parent` is the group that the operator is in.
pub(super) fn lower(scope: &mut Scope, node: &Node, parent: Group, operator: &mut Operator) {
    let it = &node.operator;
    attempt(scope, |_| check_fields(node, parent));
    if let Some(when) = it.when.as_ref().and_then(|when| parse(when, Parser::expression).ok()) {
        warn_of_passing_event(scope, node, &when, "use `needs`, which counts only at the start");
    }
    operator.needs = attempt(scope, |scope| scope.condition(it.needs.as_ref())).flatten();
    operator.reserves = each_of(scope, listed(&it.reserves), reservation);
    operator.gives = each_of(scope, listed(&it.gives), outcome);
    operator.cost = each_of(scope, it.cost.as_slice(), number).pop();
    operator.command = each_of(scope, it.command.as_slice(), actions::awaited).pop();
    warn_of_idle_step(scope, node, operator);
    operator.fail = each_of(scope, listed(&it.fail), |scope, text| {
        let (reason, condition) = conditional(text, Parser::reason)?;
        let is_sensor = scope.surroundings.vocabulary.is_some_and(|game| game.sensors.contains_key(&reason));
        if condition.is_none() && (is_sensor || scope.declaration(&reason).is_some()) {
            let advice = format!("for a condition, write `stopped if {reason}`");
            scope.faults.warn(text.at, format!("`{reason}` is only a reason here, so it always fails; {advice}"));
        }
        Ok((reason, scope.guard(condition.as_ref())?))
    });
    let span = |scope: &mut Scope, text: &Text| scope.need_clock(text.at).and_then(|()| number(scope, text));
    operator.timeout = each_of(scope, it.timeout.as_slice(), span).pop();
    operator.resumes = it.resume == Some(true);
    let handlers = it.on.iter().flat_map(|handlers| &handlers.0);
    operator.handlers.extend(handlers.filter_map(|(events, deeds)| attempt(scope, |it| handler(it, events, deeds))));

    bind_reason(scope);
    let retry = |scope: &mut Scope, text: &Text| {
        let (times, condition) = conditional(text, Parser::expression)?;
        Ok((scope.number(&times)?, scope.guard(condition.as_ref())?))
    };
    operator.retry = each_of(scope, it.retry.as_slice(), retry).pop();
    operator.on_fail = each_of(scope, listed(&it.on_fail), actions::deed);
    scope.bindings.unbind(1);
}

/// Only the game can change a sensor, so a step that gives nothing else must ask it to.
fn warn_of_idle_step(scope: &mut Scope, node: &Node, operator: &Operator) {
    let it = &node.operator;
    let acts = [&it.hold, &it.on_start, &it.on_done, &it.once].iter().any(|it| it.is_some());
    let waits = [&it.command, &it.until, &it.lasts, &it.wait, &it.substate].iter().any(|it| it.is_some());
    let is_sensed = |outcome: &Outcome| !matches!(outcome.target.form, Form::Defined(_));
    if !acts && !waits && node.children.is_empty() && !operator.gives.is_empty() && operator.gives.iter().all(is_sensed)
    {
        let text = format!("the step `{}` does nothing to bring about what it `gives`; give it a `do`", node.path);
        scope.faults.warn(node.name.at, text);
    }
}

/// Checks that each field has the company that it needs.
fn check_fields(node: &Node, parent: Group) -> Checked<()> {
    let (it, at) = (&node.operator, node.name.at);
    let goes_through_steps = matches!(node.group, Group::Script | Group::Try);
    if (node.group == Group::Plan) != it.achieve.is_some() {
        error_at(at, "`achieve` is the goal and `plan` has the steps that may reach it, so each needs the other")
    } else if let Some(until) = it.achieve.as_ref().and(it.until.as_ref()) {
        error_at(until.at, "an operator is done when what it is to `achieve` holds, so it has no `until` as well")
    } else if parent != Group::Plan && (it.gives.is_some() || it.cost.is_some()) {
        error_at(at, "only a step of a `plan` has `gives` and a `cost`")
    } else if parent == Group::Plan && listed(&it.gives).is_empty() {
        error_at(at, format!("`{}` is a step of a `plan`, so say what it `gives`", node.path))
    } else if let Some(repeat) = it.repeat.as_ref().filter(|_| !goes_through_steps) {
        error_at(
            repeat.at,
            "`for` goes through a `script` or a `try` for each member, so put the work in a step of one",
        )
    } else if it.resume == Some(true) && !goes_through_steps {
        error_at(at, "only a `script` or a `try` can `resume`")
    } else {
        Ok(())
    }
}

fn reservation(scope: &mut Scope, text: &Text) -> Checked<Reservation> {
    let whole = parse(text, Parser::expression)?;
    let pool = |expression: &Expression| match &expression.form {
        syntax::Form::Name(name) if matches!(scope.declaration(name), Some(Definition::Pool(_))) => Some(name.clone()),
        _ => None,
    };
    let (pool, key) = match &whole.form {
        syntax::Form::Index(parts) if pool(&parts[0]).is_some() => (pool(&parts[0]), Some(&parts[1])),
        _ => (pool(&whole), pool(&whole).is_none().then_some(&whole)),
    };
    if let syntax::Form::Field(owner, field) = &whole.form
        && let (syntax::Form::Name(owner), "id") = (&owner.form, &**field)
        && scope.bindings.names[..scope.bindings.arguments].iter().any(|(name, _)| name == owner)
    {
        let advice = format!("reserve `{owner}` itself, or a place in a pool for this number");
        scope.faults.warn(text.at, format!("this reserves a number, which other things may have too; {advice}"));
    }
    let key = key.map(|key| scope.operand(key, &unknown())).transpose()?.map(|key| key.formula);
    if let Some(Formula { form: Form::Sensor(name), .. }) = key.as_ref().filter(|_| pool.is_none())
        && let definitions = scope.design.definitions.0.iter()
        && let hint = closest(name, definitions.filter(|it| matches!(it.1, Definition::Pool(_))).map(|it| &*it.0))
        && !hint.is_empty()
    {
        scope.faults.warn(text.at, format!("there is no pool `{name}`, so this is taken for a sensor{hint}"));
    }
    Ok(Reservation { pool, key })
}

fn outcome(scope: &mut Scope, text: &Text) -> Checked<Outcome> {
    let it = parse(text, Parser::outcome)?;
    let each = it.each.as_ref().map(|each| scope.binder(each)).transpose()?;
    let target = scope.operand(&it.target, &if it.is_added { Kind::Float } else { unknown() })?;
    let is_place = match &target.formula.form {
        Form::Sensor(_) | Form::World(_) | Form::Field(..) | Form::Index(..) | Form::Lookup(_) => true,
        Form::Defined(name) => matches!(scope.declaration(name).map(Definition::noun), Some("variable" | "fact")),
        _ => false,
    };
    if !is_place {
        return error_at(
            it.target.at,
            "a step can give a sensor, a field, a fact or a variable, and this is none of those",
        );
    }
    let wanted = if it.is_added { Kind::Float } else { widened(&target.typing).kind };
    let value = scope.operand(&it.value, &wanted)?;
    if let Form::Defined(name) = &target.formula.form {
        scope.strings.note_assignment(name, &value.typing);
    }
    Ok(Outcome { target: target.formula, is_added: it.is_added, value: value.formula, each })
}

/// Lowers `noise` or `n in noise where ...`, and leaves the event's name bound.
fn events(scope: &mut Scope, text: &Text) -> Checked<operators::Binder> {
    let binder = parse(text, |parser| parser.binder(false))?;
    let known = || scope.surroundings.common.events.keys().map(String::as_str);
    match &binder.set.form {
        syntax::Form::Name(name) if scope.is_event(name) => scope.binder(&binder),
        syntax::Form::Name(name) if known().next().is_some() => {
            error_at(binder.set.at, format!("`{name}` is not an event{}", closest(name, known())))
        }
        _ => error_at(binder.set.at, "this is not an event; the game or the file declares those under `events`"),
    }
}

fn handler(scope: &mut Scope, text: &Text, deeds: &Texts) -> Checked<Handler> {
    let events = events(scope, text)?;
    scope.bindings.keep_last();
    let deeds = each_of(scope, &deeds.0, actions::deed);
    scope.bindings.unbind(1);
    Ok(Handler { events, deeds })
}

/// Lowers an operator's `wait`, and leaves the event's name bound.
pub(super) fn wait(scope: &mut Scope, it: &file::Operator) -> Checked<Option<operators::Binder>> {
    let wait = it.wait.as_ref().map(|text| events(scope, text)).transpose()?;
    scope.bindings.keep_last();
    Ok(wait)
}

/// Lowers an operator's `for`, and leaves bound what only its steps can name.
pub(super) fn repetition(scope: &mut Scope, node: &Node) -> Checked<Option<operators::Binder>> {
    let binder = node.operator.repeat.as_ref().map(|text| parse(text, Parser::ordered_binder)).transpose()?;
    binder.iter().try_for_each(|binder| scope.check_name(&binder.name))?;
    let repeat = binder.map(|binder| scope.binder(&binder)).transpose()?;
    scope.bindings.keep_last();
    if node.group == Group::Try {
        bind_reason(scope);
    }
    Ok(repeat)
}
