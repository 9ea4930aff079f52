//! Lowers actions: commands, and changes to variables, timers and memories.

use tercel_engine::{
    Kind,
    program::{
        Constant,
        operators::{Act, Deed, Form, Formula},
    },
};
use tercel_text::{Text, closest};

use super::scope::{Scope, Typed};
use crate::operators::{
    check::kinds::{self, unknown},
    read::{
        design::Definition,
        file::listed,
        syntax::{Action, Expression, Parser, conditional},
        tokens::{Checked, error_at},
    },
};

pub(super) fn deed(scope: &mut Scope, text: &Text) -> Checked<Deed> {
    let (action, condition) = conditional(text, Parser::action)?;
    let condition = scope.guard(condition.as_ref())?;
    Ok(Deed { act: act(scope, &action)?, condition })
}

pub(super) fn held(scope: &mut Scope, text: &Text) -> Checked<Deed> {
    match conditional(text, Parser::action)? {
        (Action::Command(..), _) => deed(scope, text),
        _ => error_at(text.at, "only a command can be held; put this under `once` or `on_start`"),
    }
}

/// The command of a `do`.
pub(super) fn awaited(scope: &mut Scope, text: &Text) -> Checked<Act> {
    match conditional(text, Parser::action)? {
        (Action::Command(name, parameters), None) => command(scope, &name, &parameters),
        (Action::Command(..), Some(it)) => error_at(it.at, "a `do` has no condition; put that under `when` or `needs`"),
        _ => error_at(text.at, "`do` takes a command, which the game answers; put this under `on_start`"),
    }
}

/// What the local or the variable that an action sets can hold.
fn variable(scope: &mut Scope, name: &Text) -> Checked<Kind> {
    let Some(place) = scope.bindings.names.iter().rposition(|(bound, _)| *bound == name.text) else {
        if let Some(noun @ ("trait" | "parameter" | "fact")) = scope.declaration(name).map(Definition::noun) {
            return error_at(
                name.at,
                format!("there is no variable `{}`; it is a {noun}, which cannot be set", name.text),
            );
        }
        return Ok(target(scope, name, "variable")?.typing.kind);
    };
    match &scope.bindings.names[place].1 {
        _ if scope.bindings.locals.iter().all(|local| local.0 != place) => {
            error_at(name.at, format!("`{}` is no variable and is not among `locals`, so it cannot be set", name.text))
        }
        typing if typing.is_set => Ok(Kind::Set(Box::new(unknown()))),
        typing => Ok(typing.kind.clone()),
    }
}

fn note(scope: &mut Scope, name: &Text, fields: &[(Text, Expression)]) -> Checked<Act> {
    target(scope, name, "memory")?;
    let memory = if let Some(Definition::Memory(memory)) = scope.declaration(name) { Some(memory) } else { None };
    let Some(memory) = memory.filter(|memory| memory.fields.is_some()) else {
        return error_at(
            name.at,
            format!("`{}` fills itself; `remember` is for a memory that has `fields`", name.text),
        );
    };
    let mut lowered: Vec<(String, Formula)> = Vec::new();
    for (field, value) in fields {
        let known = || listed(&memory.fields).iter().map(|known| &**known);
        if !known().any(|known| known == field.text) {
            return error_at(
                field.at,
                format!("`{}` has no field `{}`{}", name.text, field.text, closest(field, known())),
            );
        } else if lowered.iter().any(|(earlier, _)| *earlier == field.text) {
            return error_at(field.at, format!("`{}` is given twice", field.text));
        }
        lowered.push((field.text.clone(), scope.operand(value, &unknown())?.formula));
    }
    match memory.key.as_ref().filter(|key| lowered.iter().all(|(field, _)| *field != key.text)) {
        Some(key) => error_at(name.at, format!("this lacks `{}`, which is the memory's `key`", key.text)),
        None => Ok(Act::Remember(name.text.clone(), lowered)),
    }
}

fn act(scope: &mut Scope, action: &Action) -> Checked<Act> {
    Ok(match action {
        Action::Command(name, parameters) => command(scope, name, parameters)?,
        Action::Set(name, value) => {
            let kind = variable(scope, name)?;
            let value = if matches!(kind, Kind::Set(_)) { scope.value(value) } else { scope.operand(value, &kind) }?;
            scope.strings.note_assignment(name, &value.typing);
            Act::Set(name.text.clone(), value.formula)
        }
        Action::Remember(name, fields) => note(scope, name, fields)?,
        Action::Start(name, span) => {
            Act::Start(target(scope, name, "timer").map(|_| name.text.clone())?, scope.number(span)?)
        }
        Action::Stop(name) => Act::Stop(target(scope, name, "timer").map(|_| name.text.clone())?),
        Action::Forget(name) => Act::Forget(records(scope, name)?),
        Action::Settle(name) => Act::Settle(records(scope, name)?),
        Action::Print(parts) => {
            Act::Print(parts.iter().map(|part| Ok(scope.operand(part, &unknown())?.formula)).collect::<Checked<_>>()?)
        }
    })
}

/// The record that an argument names, or all of a memory's.
fn records(scope: &mut Scope, name: &Text) -> Checked<Formula> {
    let is_argument = scope.bindings.names.iter().any(|(argument, _)| *argument == name.text);
    Ok(if is_argument { scope.name(name, name.at) } else { target(scope, name, "memory") }?.formula)
}

/// The variable, timer or memory that an action names.
fn target(scope: &mut Scope, name: &Text, noun: &str) -> Checked<Typed> {
    if scope.declaration(name).map(Definition::noun) != Some(noun) {
        let known = scope.design.definitions.0.iter().filter(|(_, it)| it.noun() == noun).map(|(name, _)| &**name);
        return error_at(name.at, format!("there is no {noun} `{}`{}", name.text, closest(name, known)));
    }
    scope.define(name, name.at)
}

fn command(scope: &mut Scope, name: &Text, parameters: &[(Text, Expression)]) -> Checked<Act> {
    let declared = match scope.surroundings.vocabulary.map(|game| (game, game.commands.get(&name.text))) {
        Some((game, None)) => {
            let hint = closest(name, game.commands.keys().map(String::as_str));
            return error_at(name.at, format!("{} has no command `{}`{hint}", game.name, name.text));
        }
        Some((_, Some(kind))) if kinds::fields(kind).is_none() => {
            return error_at(
                name.at,
                format!("`{}` is {kind}; operators give only commands that are objects", name.text),
            );
        }
        Some((_, Some(kind))) => kinds::fields(kind),
        None => None,
    };
    let kind = scope.surroundings.vocabulary.and_then(|game| game.commands.get(&name.text));
    let may_be_bare = kind.is_none_or(|kind| kinds::alternatives(kind).contains(&&Kind::object([])));
    if let Some(declared) = declared.filter(|_| parameters.is_empty() && !may_be_bare) {
        let names = Vec::from_iter(declared.keys().map(String::as_str)).join(", ");
        scope.faults.warn(name.at, format!("`{}` is given with none of its parameters: {names}", name.text));
    }
    let mut lowered: Vec<(String, Formula)> = Vec::new();
    for (parameter, value) in parameters {
        if parameter.text == "status" {
            return error_at(parameter.at, "`status` is where the game answers a command, so it cannot be a parameter");
        }
        let Some(kind) = declared.map_or(Some(unknown()), |fields| kinds::field(fields, parameter)) else {
            let hint = closest(parameter, declared.into_iter().flat_map(|fields| fields.keys().map(String::as_str)));
            return error_at(parameter.at, format!("`{}` has no parameter `{}`{hint}", name.text, parameter.text));
        };
        if lowered.iter().any(|(earlier, _)| *earlier == parameter.text) {
            return error_at(parameter.at, format!("`{}` is given twice", parameter.text));
        }
        let (at, value) = (value.at, scope.operand(value, &kind)?);
        if kind == Kind::Integer && value.typing.may_have_fraction() {
            let advice = "write `round(...)` or `int(...)`";
            scope
                .faults
                .warn(at, format!("`{}` takes an integer, so a fraction here is dropped; {advice}", parameter.text));
        }
        let is_whole = kind != Kind::Integer || matches!(value.constant(), Some(Constant::Integer(_)));
        let phrase = value.formula.phrase.clone();
        let formula =
            if is_whole { value.formula } else { Formula { form: Form::Whole(value.formula.into()), phrase } };
        lowered.push((parameter.text.clone(), formula));
    }
    Ok(Act::Command(name.text.clone(), lowered))
}
