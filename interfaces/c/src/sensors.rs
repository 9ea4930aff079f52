//! Setting what an agent senses.

use std::ffi::c_char;

use serde_json::{Map, Value, json};
use tercel::Sensed;

use crate::{
    handles::{Population, TercelAgent},
    path::{self, Step},
    status::{Outcome, TercelStatus, call, text},
};

/// Tries one sensor by itself, so that a mistake is told by the call that makes it.
fn check(population: &Population, steps: &[Step<'_>], value: Value) -> Outcome {
    let mut alone = json!({});
    path::set(&mut alone, steps, value)?;
    Sensed::of_data(&alone, Some(population.roster.vocabulary()))
        .map_err(|error| TercelStatus::Sensors.because(error))?;
    Ok(())
}

unsafe fn set(agent: TercelAgent, path: *const c_char, value: impl FnOnce() -> Outcome<Value>) -> TercelStatus {
    call(|| {
        let path = unsafe { text(path, "path") }?;
        let value = value()?;
        let steps = path::steps(path)?;
        if steps.last().is_some_and(|step| step.key.is_some()) {
            return Err(TercelStatus::Argument.because(format_args!("`{path}` is a member; set one of its fields")));
        }
        agent.with(|population, name| {
            check(population, &steps, value.clone())?;
            let agent = population.sensors_of(name);
            agent.has_changed = true;
            path::set(&mut agent.sensors, &steps, value)
        })
    })
}

/// Sets a sensor, which stays until it is set again or unset. The path is such as `health`, `intruder.distance` or
/// `enemy[42].range`, where 42 is any number or word that stands for that member for as long as it is sensed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_set_number(agent: TercelAgent, path: *const c_char, value: f64) -> TercelStatus {
    let unfit = || TercelStatus::Sensors.because(format_args!("a sensor cannot be {value}"));
    unsafe { set(agent, path, || value.is_finite().then(|| value.into()).ok_or_else(unfit)) }
}

/// Sets a sensor to an integer, by a path as for `tercel_set_number`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_set_integer(agent: TercelAgent, path: *const c_char, value: i64) -> TercelStatus {
    unsafe { set(agent, path, || Ok(value.into())) }
}

/// Sets a sensor that is a choice of `yes` and `no`, by a path as for `tercel_set_number`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_set_flag(agent: TercelAgent, path: *const c_char, value: bool) -> TercelStatus {
    unsafe { set(agent, path, || Ok(value.into())) }
}

/// Sets a sensor that is a string or any other choice, by a path as for `tercel_set_number`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_set_text(
    agent: TercelAgent,
    path: *const c_char,
    value: *const c_char,
) -> TercelStatus {
    unsafe { set(agent, path, || Ok(text(value, "value")?.into())) }
}

/// Stops sensing a value, an object, a member or a whole set. An empty path unsets all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_unset(agent: TercelAgent, path: *const c_char) -> TercelStatus {
    call(|| {
        let path = unsafe { text(path, "path") }?;
        let steps = if path.is_empty() { Vec::new() } else { path::steps(path)? };
        agent.with(|population, name| {
            check(population, &steps, Value::Null)?;
            let agent = population.sensors_of(name);
            agent.has_changed = true;
            if steps.is_empty() {
                agent.sensors = json!({});
            } else {
                path::remove(&mut agent.sensors, &steps);
            }
            Ok(())
        })
    })
}

/// Replaces all its sensors with those of a JSON object, in which a set is a list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_set_json(agent: TercelAgent, json: *const c_char) -> TercelStatus {
    call(|| {
        let unreadable = |error| TercelStatus::Sensors.because(format_args!("that is not a JSON object: {error}"));
        let sensors: Map<_, _> = serde_json::from_str(unsafe { text(json, "json") }?).map_err(unreadable)?;
        let sensors = Value::Object(sensors);
        agent.with(|population, name| {
            population.roster.sense(name, &sensors)?;
            let agent = population.sensors_of(name);
            agent.sensors = sensors;
            agent.has_changed = false;
            Ok(())
        })
    })
}
