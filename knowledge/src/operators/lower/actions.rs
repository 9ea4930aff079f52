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

fn act(scope: &mut Scope, action: &Action) -> Checked<Act> {
    Ok(match action {
        Action::Command(name, parameters) => command(scope, name, parameters)?,
        Action::Set(name, value) => {
            let kind = target(scope, name, "variable")?.typing.kind;
            Act::Set(name.text.clone(), scope.operand(value, &kind)?.formula)
        }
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
        let value = scope.operand(value, &kind)?;
        let is_whole = kind != Kind::Integer || matches!(value.constant(), Some(Constant::Integer(_)));
        let phrase = value.formula.phrase.clone();
        let formula =
            if is_whole { value.formula } else { Formula { form: Form::Whole(value.formula.into()), phrase } };
        lowered.push((parameter.text.clone(), formula));
    }
    Ok(Act::Command(name.text.clone(), lowered))
}
