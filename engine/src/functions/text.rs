//! Functions on strings, and those that print.

use std::fmt::Write;

use super::{ANY, Builtin, Invocation, MAX_TEXT, Outcome, Use, builtin, too_long};
use crate::symbol::{Symbol, word};

pub(super) static ALL: &[Builtin] = &[
    builtin("write", 0..=ANY, Use::Effect, |call| print(call, 0)),
    builtin("log", 1..=ANY, Use::Effect, |call| match call.integer(0)? {
        1..=100 => print(call, 1),
        _ => Err(call.wrong(0, "a channel from 1 to 100")),
    }),
    // Soar prints these only at the trace level that they name, and its default level is 1.
    builtin("trace", 1..=ANY, Use::Effect, |call| match call.integer(0)? {
        1 => print(call, 1),
        0..=5 => Ok(None),
        _ => Err(call.wrong(0, "a trace level from 0 to 5")),
    }),
    builtin("crlf", 0..=0, Use::Value, |_| Ok(Some(word::NEWLINE))),
    builtin("concat", 0..=ANY, Use::Value, |call| {
        join(call, 0)?;
        give_text(call)
    })
    .with_free_arguments(),
    builtin("string", 1..=1, Use::Value, to_string),
    builtin("strlen", 1..=1, Use::Value, |call| {
        join(call, 0)?;
        call.give(call.text.len() as i64)
    })
    .with_free_arguments(),
    builtin("trim", 1..=1, Use::Value, |call| {
        let trimmed = call.string(0)?.trim_matches([' ', '\t', '\n']).to_owned();
        call.give(trimmed.as_str())
    })
    .with_free_arguments(),
    builtin("capitalize-symbol", 1..=1, Use::Value, |call| {
        let mut rest = call.string(0)?.chars();
        let capitalized: String = rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).collect();
        call.give(capitalized.as_str())
    })
    .with_free_arguments(),
    builtin("make-constant-symbol", 0..=ANY, Use::Value, make_constant).with_free_arguments(),
];

/// Puts the arguments from `first` on, as they print, in the call's buffer.
fn join(call: &mut Invocation, first: usize) -> Result<(), String> {
    call.text.clear();
    for &argument in &call.arguments[first..] {
        _ = write!(call.text, "{}", call.memory.symbol(call.symbols, argument));
        if call.text.len() > MAX_TEXT {
            return Err(too_long());
        }
    }
    Ok(())
}

fn give_text(call: &mut Invocation) -> Outcome {
    Ok(Some(call.memory.constant(call.symbols, Symbol::Text(call.text))))
}

fn print(call: &mut Invocation, first: usize) -> Outcome {
    if call.effects.wants_text() {
        join(call, first)?;
        call.effects.write(call.text);
    }
    Ok(None)
}

/// A float gets seventeen decimals, as in Soar, or as many more as it takes to read back the same.
fn to_string(call: &mut Invocation) -> Outcome {
    join(call, 0)?;
    if let Symbol::Float(float) = call.symbol(0) {
        let fixed = format!("{float:.17}");
        *call.text = if fixed.parse() == Ok(float) { fixed } else { float.to_string() };
    }
    give_text(call)
}

/// Only the rules' own constants are avoided: which others the agent still stores depends on when it last swept them.
fn make_constant(call: &mut Invocation) -> Outcome {
    join(call, 0)?;
    if call.arguments.is_empty() {
        call.text.push_str("constant");
    }
    let stem = call.text.len();
    loop {
        call.registers.constants += 1;
        call.text.truncate(stem);
        _ = write!(call.text, "{}", call.registers.constants);
        if call
            .memory
            .find_constant(call.symbols, Symbol::Text(call.text))
            .is_none_or(|value| value.as_shared().is_none())
        {
            return give_text(call);
        }
    }
}
