//! JSON values as what agents sense, are sent and share.

use serde_json::{Map, Value};
use tercel_engine::{Sensed, Symbol, Vocabulary, World, program::Constant};

use super::error::RosterError;

/// Checks what the agent of this name senses.
pub(super) fn read_sensors(name: &str, sensors: &Value, vocabulary: &Vocabulary) -> Result<Sensed, RosterError> {
    Sensed::of_data(sensors, Some(vocabulary))
        .map_err(|error| RosterError::Sensors(format!("in what `{name}` senses, {error}")))
}

/// Checks an event for the agent of this name. Null is no values.
pub(super) fn read_event(
    name: &str,
    event: &str,
    values: &Value,
    vocabulary: &Vocabulary,
) -> Result<Sensed, RosterError> {
    let none = Value::Object(Map::new());
    Sensed::of_event(event, if values.is_null() { &none } else { values }, vocabulary)
        .map_err(|error| RosterError::Sensors(format!("in an event for `{name}`, {error}")))
}

pub(super) fn read_world(world: &Value, vocabulary: &Vocabulary) -> Result<World, RosterError> {
    World::of_data(world, Some(vocabulary)).map_err(|error| RosterError::Sensors(format!("in the world, {error}")))
}

/// The value for the trait or the team variable of this name.
pub(super) fn read_constant(name: &str, value: &Value) -> Result<Constant, RosterError> {
    let symbol = match value {
        Value::Bool(flag) => Some(Symbol::from(*flag)),
        Value::Number(number) => number.as_i64().map(Symbol::Integer).or(number.as_f64().map(Symbol::Float)),
        Value::String(text) => Some(Symbol::Text(text)),
        _ => None,
    };
    let unfit = || RosterError::Argument(format!("`{name}` can only be a number, a string or a boolean"));
    symbol.and_then(Symbol::to_constant).ok_or_else(unfit)
}

pub(super) fn constant_value(constant: &Constant) -> Value {
    match Symbol::from(constant) {
        Symbol::Integer(integer) => integer.into(),
        Symbol::Float(float) => float.into(),
        Symbol::Text("yes") => true.into(),
        Symbol::Text("no") => false.into(),
        other => other.to_string().into(),
    }
}
