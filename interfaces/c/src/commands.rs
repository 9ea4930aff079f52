//! Reading an agent's commands.

use std::ffi::c_char;

use serde_json::json;
use tercel::{CommandValue, OwnedCommand, Status};

use crate::{
    handles::{Population, TercelAgent},
    status::{Outcome, TercelStatus, call, give, give_text, optional_text, text},
};

fn command<'a>(population: &'a Population, name: &str, index: usize) -> Outcome<&'a OwnedCommand> {
    let commands = population.roster.commands(name)?;
    let missing = || format!("there is no command {index}, since `{name}` gave {}", commands.len());
    commands.get(index).ok_or_else(|| TercelStatus::Argument.because(missing()))
}

/// Reads a command's parameter, or its plain value if `path` is null. `wanted` names what `read` accepts.
unsafe fn parameter<T>(
    agent: TercelAgent,
    index: usize,
    path: *const c_char,
    wanted: &str,
    read: impl FnOnce(&CommandValue) -> Option<T>,
) -> Outcome<T> {
    let path = unsafe { optional_text(path, "parameter") }?;
    agent.with(|population, name| {
        let command = command(population, name, index)?;
        let found = match path {
            Some(path) => command.value.get(path),
            None if command.id.is_none() => Some(&command.value),
            None => None,
        };
        let name = &command.name;
        let path = path.unwrap_or("value");
        let value = found.ok_or_else(|| TercelStatus::Absent.because(format_args!("`{name}` has no `{path}`")))?;
        let other_kind = || format!("`{name}.{path}` is {}, not {wanted}", json!(value));
        read(value).ok_or_else(|| TercelStatus::Argument.because(other_kind()))
    })
}

/// How many commands it gave in the last step: the new ones, and those that it holds. They are numbered from 0, oldest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_count(agent: TercelAgent, out: *mut usize) -> TercelStatus {
    unsafe { give(out, || agent.with(|it, name| Ok(it.roster.commands(name)?.len()))) }
}

/// A command's name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_name(
    agent: TercelAgent,
    index: usize,
    out: *mut *const c_char,
) -> TercelStatus {
    unsafe { give_text(out, || agent.with(|it, name| Ok(command(it, name, index)?.name.clone()))) }
}

/// Its id, by which it can be answered in a later tick. A plain value, as in `^thrust forward`, has an empty one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_id(agent: TercelAgent, index: usize, out: *mut *const c_char) -> TercelStatus {
    let id =
        |it: &mut Population, name: &str| Ok(command(it, name, index)?.id.map(|id| id.to_string()).unwrap_or_default());
    unsafe { give_text(out, || agent.with(id)) }
}

/// Whether it is given again in every step, until its operator ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_is_held(agent: TercelAgent, index: usize, out: *mut bool) -> TercelStatus {
    unsafe { give(out, || agent.with(|it, name| Ok(command(it, name, index)?.is_held))) }
}

/// One of its parameters, by a name or a path such as `to.x`, or its plain value if that is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_number(
    agent: TercelAgent,
    index: usize,
    path: *const c_char,
    out: *mut f64,
) -> TercelStatus {
    unsafe { give(out, || parameter(agent, index, path, "a number", |value| value.as_symbol()?.as_number())) }
}

/// A parameter that is an integer, found as by `tercel_command_number`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_integer(
    agent: TercelAgent,
    index: usize,
    path: *const c_char,
    out: *mut i64,
) -> TercelStatus {
    let read = |value: &CommandValue| match value {
        CommandValue::Integer(integer) => Some(*integer),
        _ => None,
    };
    unsafe { give(out, || parameter(agent, index, path, "an integer", read)) }
}

/// A parameter that is a choice of `yes` and `no`, found as by `tercel_command_number`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_flag(
    agent: TercelAgent,
    index: usize,
    path: *const c_char,
    out: *mut bool,
) -> TercelStatus {
    let read = |value: &CommandValue| match value {
        CommandValue::Flag(flag) => Some(*flag),
        _ => None,
    };
    unsafe { give(out, || parameter(agent, index, path, "a flag", read)) }
}

/// A parameter that is a string or any other choice, found as by `tercel_command_number`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_text(
    agent: TercelAgent,
    index: usize,
    path: *const c_char,
    out: *mut *const c_char,
) -> TercelStatus {
    let read = |value: &CommandValue| match value {
        CommandValue::Text(text) => Some(text.clone()),
        _ => None,
    };
    unsafe { give_text(out, || parameter(agent, index, path, "a string", read)) }
}

/// How many members or fields a parameter has that is a set or an object. A member's path ends in its number, as in `ways.0`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_length(
    agent: TercelAgent,
    index: usize,
    path: *const c_char,
    out: *mut usize,
) -> TercelStatus {
    let read = |value: &CommandValue| match value {
        CommandValue::Set(members) => Some(members.len()),
        CommandValue::Object(fields) => Some(fields.len()),
        _ => None,
    };
    unsafe { give(out, || parameter(agent, index, path, "a set or an object", read)) }
}

/// All its commands as a JSON list. Each has a `name`, and either an `id`, `held` and `parameters`, or a plain `value`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_commands_json(agent: TercelAgent, out: *mut *const c_char) -> TercelStatus {
    unsafe { give_text(out, || agent.with(|it, name| Ok(json!(it.roster.commands(name)?).to_string()))) }
}

/// Gives the command with this id `^status complete` or `^status error`. One that has been withdrawn is passed over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_answer(
    agent: TercelAgent,
    id: *const c_char,
    has_succeeded: bool,
) -> TercelStatus {
    let status = if has_succeeded { Status::Complete } else { Status::Error };
    call(|| {
        agent.with(|it, name| {
            it.roster.answer(name, unsafe { text(id, "id") }?, status)?;
            Ok(())
        })
    })
}

/// Answers the command with this id with an error, and gives the operator that waits for it this reason.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_fail(
    agent: TercelAgent,
    id: *const c_char,
    reason: *const c_char,
) -> TercelStatus {
    call(|| {
        let (id, reason) = unsafe { (text(id, "id")?, text(reason, "reason")?) };
        agent.with(|it, name| Ok(it.roster.fail(name, id, reason).map(drop)?))
    })
}
