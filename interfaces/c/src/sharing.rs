//! What agents are given besides their sensors: events, a shared world, teams and traits.

use std::ffi::c_char;

use serde_json::Value;

use crate::{
    handles::{Population, TercelAgent, TercelPopulation},
    status::{Outcome, TercelStatus, call, give_text, optional_text, text},
};

/// A null pointer is JSON's null.
unsafe fn value(json: *const c_char) -> Outcome<Value> {
    let unreadable = |error| TercelStatus::Argument.because(format_args!("`json` is not JSON: {error}"));
    unsafe { optional_text(json, "json") }?
        .map_or(Ok(Value::Null), |json| serde_json::from_str(json).map_err(unreadable))
}

/// Queues a declared event for its next turn. `json` is an object of the event's values, or null if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_agent_send(
    agent: TercelAgent,
    event: *const c_char,
    json: *const c_char,
) -> TercelStatus {
    call(|| agent.with(|it, name| unsafe { Ok(it.roster.send(name, text(event, "event")?, &value(json)?)?) }))
}

/// Sets the whole of the world that all its agents read, from a JSON object. A snapshot does not have the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_population_share(population: TercelPopulation, json: *const c_char) -> TercelStatus {
    call(|| population.with(|it| Ok(it.roster.share(&unsafe { value(json) }?)?)))
}

/// Moves it to the team of this name. All start in the team whose name is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_agent_set_team(agent: TercelAgent, team: *const c_char) -> TercelStatus {
    call(|| agent.with(|it, name| Ok(it.roster.set_team(name, unsafe { text(team, "team") }?)?)))
}

/// Sets a team's variable to a number, a string or a boolean, which is written as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_team_set(
    population: TercelPopulation,
    team: *const c_char,
    variable: *const c_char,
    json: *const c_char,
) -> TercelStatus {
    call(|| {
        let (team, variable, value) = unsafe { (text(team, "team")?, text(variable, "variable")?, value(json)?) };
        population.with(|it| Ok(it.roster.set_team_variable(team, variable, &value)?))
    })
}

/// The variables that the game or a member has set in a team, as a JSON object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_team_variables(
    population: TercelPopulation,
    team: *const c_char,
    out: *mut *const c_char,
) -> TercelStatus {
    let variables =
        |it: &mut Population| Ok(Value::from(it.roster.team_variables(unsafe { text(team, "team") }?)).to_string());
    unsafe { give_text(out, || population.with(variables)) }
}

/// One of those variables, as JSON. It is `null` if it has not been set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_team_value(
    population: TercelPopulation,
    team: *const c_char,
    variable: *const c_char,
    out: *mut *const c_char,
) -> TercelStatus {
    let value = |it: &mut Population| {
        let (team, variable) = unsafe { (text(team, "team")?, text(variable, "variable")?) };
        Ok(it.roster.team_variables(team).get(variable).unwrap_or(&Value::Null).to_string())
    };
    unsafe { give_text(out, || population.with(value)) }
}

/// Gives one of its file's `traits` a value of its own: a number, a string or a boolean, which is written as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_agent_set_trait(
    agent: TercelAgent,
    name: *const c_char,
    json: *const c_char,
) -> TercelStatus {
    call(|| agent.with(|it, own| unsafe { Ok(it.roster.set_trait(own, text(name, "name")?, &value(json)?)?) }))
}

/// The value of a variable, a meter, a fact or anything else that its file defines, as JSON. It is `null` if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_agent_value(
    agent: TercelAgent,
    name: *const c_char,
    out: *mut *const c_char,
) -> TercelStatus {
    unsafe { give_text(out, || agent.with(|it, own| Ok(it.roster.value(own, text(name, "name")?)?.to_string()))) }
}
