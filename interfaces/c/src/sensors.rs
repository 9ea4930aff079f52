//! Setting what an agent senses.

use std::ffi::c_char;

use serde_json::{Map, Value};
use tercel::json::Reading;

use crate::{
    handles::{Population, TercelAgent},
    path::{self, Step},
    status::{Outcome, TercelStatus, call, text},
};

/// Tries one sensor by itself, so that a mistake is told by the call that makes it.
fn check(population: &Population, steps: &[Step<'_>], value: Value) -> Outcome {
    let mut alone = Map::new();
    path::set(&mut alone, steps, value)?;
    Reading::new(alone.into(), population.ensemble.vocabulary())
        .map(drop)
        .map_err(|it| TercelStatus::Sensors.because(it))
}

unsafe fn set(agent: TercelAgent, path: *const c_char, value: impl FnOnce() -> Outcome<Value>) -> TercelStatus {
    call(|| {
        let (path, value) = (unsafe { text(path, "path") }?, value()?);
        let steps = path::steps(path)?;
        if steps.last().is_some_and(|(_, key)| key.is_some()) {
            return Err(TercelStatus::Argument.because(format_args!("`{path}` is a member; set one of its fields")));
        }
        agent.with(|population, name| {
            check(population, &steps, value.clone())?;
            let sheet = population.sheet(name);
            sheet.has_changed = true;
            path::set(&mut sheet.sensors, &steps, value)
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

/// The same for an integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_set_integer(agent: TercelAgent, path: *const c_char, value: i64) -> TercelStatus {
    unsafe { set(agent, path, || Ok(value.into())) }
}

/// The same for a choice of `yes` and `no`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_set_flag(agent: TercelAgent, path: *const c_char, value: bool) -> TercelStatus {
    unsafe { set(agent, path, || Ok(value.into())) }
}

/// The same for a string or another choice.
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
            let sheet = population.sheet(name);
            sheet.has_changed = true;
            if steps.is_empty() {
                sheet.sensors.clear()
            } else {
                _ = path::remove(&mut sheet.sensors, &steps)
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
        agent.with(|population, name| {
            population.ensemble.sense(name, sensors.clone().into())?;
            let sheet = population.sheet(name);
            (sheet.sensors, sheet.has_changed) = (sensors, false);
            Ok(())
        })
    })
}
