//! Functions that steer the agent itself.

use super::{ANY, Builtin, Invocation, Outcome, Use, builtin};
use crate::memory::ObjectFlags;

pub(super) static ALL: &[Builtin] = &[
    builtin("halt", 0..=0, Use::Effect, |call| {
        call.registers.halt = true;
        Ok(None)
    }),
    builtin("interrupt", 0..=0, Use::Effect, |call| {
        call.registers.interrupt = true;
        Ok(None)
    }),
    builtin("dc", 0..=0, Use::Value, |call| call.give_integer(call.registers.decisions.try_into().ok())),
    builtin("ifeq", 4..=4, Use::Value, |call| {
        Ok(Some(call.arguments[2 + usize::from(call.arguments[0] != call.arguments[1])]))
    })
    .with_free_arguments(),
    builtin("force-learn", 1..=1, Use::Effect, |call| flag(call, ObjectFlags::FORCE_LEARN)),
    builtin("dont-learn", 1..=1, Use::Effect, |call| flag(call, ObjectFlags::DONT_LEARN)),
    builtin("exec", 1..=ANY, Use::Either, execute),
    // In Soar these two sleep and keep statistics. Neither changes a decision.
    builtin("wait", 1..=1, Use::Effect, |_| Ok(None)),
    builtin("count", 0..=ANY, Use::Effect, |_| Ok(None)),
];

fn flag(call: &mut Invocation, flag: ObjectFlags) -> Outcome {
    let state = call.object(0)?;
    call.memory.objects[state].flags |= flag;
    Ok(None)
}

/// With no such function, the value is Soar's own error text, on which published programs' results depend.
fn execute(call: &mut Invocation) -> Outcome {
    let name = call.string(0)?;
    match call.host.index_of(name) {
        Some(index) => call.call_host(index, 1),
        None => call.give(format!("Error: Nobody was registered to implement rhs function {name}").as_str()),
    }
}
