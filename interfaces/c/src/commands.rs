//! Reading an agent's commands.

use std::ffi::c_char;

use serde_json::Value;
use tercel::Status;

use crate::{
    handles::{Population, TercelAgent},
    status::{Outcome, TercelStatus, call, give, give_text, optional_text},
};

fn command<'a>(population: &'a Population, name: &str, index: usize) -> Outcome<&'a Value> {
    let commands = population.ensemble.commands(name)?;
    let missing = || format!("there is no command {index}, since `{name}` gave {}", commands.len());
    commands.get(index).ok_or_else(|| TercelStatus::Argument.because(missing()))
}

unsafe fn parameter<T>(
    (agent, index, path): (TercelAgent, usize, *const c_char),
    wanted: &str,
    read: impl FnOnce(&Value) -> Option<T>,
) -> Outcome<T> {
    let path = unsafe { optional_text(path, "parameter") }?;
    agent.with(|population, name| {
        let command = command(population, name, index)?;
        let found = match path {
            Some(path) => command["parameters"].pointer(&format!("/{}", path.replace('.', "/"))),
            None => command.get("value"),
        };
        let (name, path) = (command["name"].as_str().unwrap_or_default(), path.unwrap_or("value"));
        let value = found.ok_or_else(|| TercelStatus::Absent.because(format_args!("`{name}` has no `{path}`")))?;
        read(value)
            .ok_or_else(|| TercelStatus::Argument.because(format_args!("`{name}.{path}` is {value}, not {wanted}")))
    })
}

/// How many commands it gave in the last step: the new ones, and those that it holds. They are numbered from 0, oldest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_count(agent: TercelAgent, out: *mut usize) -> TercelStatus {
    unsafe { give(out, || agent.with(|it, name| Ok(it.ensemble.commands(name)?.len()))) }
}

fn field(agent: TercelAgent, index: usize, field: &str) -> Outcome<String> {
    agent.with(|it, name| Ok(command(it, name, index)?[field].as_str().unwrap_or_default().into()))
}

/// A command's name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_name(
    agent: TercelAgent,
    index: usize,
    out: *mut *const c_char,
) -> TercelStatus {
    unsafe { give_text(out, || field(agent, index, "name")) }
}

/// Its id, by which it can be answered in a later tick. A plain value, as in `^thrust forward`, has an empty one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_id(agent: TercelAgent, index: usize, out: *mut *const c_char) -> TercelStatus {
    unsafe { give_text(out, || field(agent, index, "id")) }
}

/// One of its parameters, by a name or a path such as `to.x`, or its plain value if that is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_number(
    agent: TercelAgent,
    index: usize,
    path: *const c_char,
    out: *mut f64,
) -> TercelStatus {
    unsafe { give(out, || parameter((agent, index, path), "a number", Value::as_f64)) }
}

/// The same for an integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_integer(
    agent: TercelAgent,
    index: usize,
    path: *const c_char,
    out: *mut i64,
) -> TercelStatus {
    unsafe { give(out, || parameter((agent, index, path), "an integer", Value::as_i64)) }
}

/// The same for a choice of `yes` and `no`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_flag(
    agent: TercelAgent,
    index: usize,
    path: *const c_char,
    out: *mut bool,
) -> TercelStatus {
    unsafe { give(out, || parameter((agent, index, path), "a flag", Value::as_bool)) }
}

/// The same for a string or another choice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_command_text(
    agent: TercelAgent,
    index: usize,
    path: *const c_char,
    out: *mut *const c_char,
) -> TercelStatus {
    unsafe { give_text(out, || parameter((agent, index, path), "a string", |it| it.as_str().map(String::from))) }
}

/// All its commands as a JSON list. Each has a `name`, and either an `id`, `held` and `parameters`, or a plain `value`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_commands_json(agent: TercelAgent, out: *mut *const c_char) -> TercelStatus {
    unsafe { give_text(out, || agent.with(|it, name| Ok(Value::from(it.ensemble.commands(name)?).to_string()))) }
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
            Ok(it.ensemble.answer(name, unsafe { crate::status::text(id, "id") }?, status).map(drop)?)
        })
    })
}
