//! Agents: their lives, their stacks and their reasons.

use std::{ffi::c_char, sync::Arc};

use serde_json::json;
use tercel::json::{JsonRoster, RosterError};

use crate::{
    handles::{
        AgentSensors, NamedKnowledge, Population, Resource, TercelAgent, TercelKnowledge, TercelPopulation, register,
        release,
    },
    status::{Outcome, TercelStatus, call, give, give_text, optional_text, text},
};

/// Makes a handle for the agent that `add` puts on the population's roster.
fn join(
    population: TercelPopulation,
    name: &str,
    knowledge: TercelKnowledge,
    add: impl FnOnce(&mut JsonRoster, &NamedKnowledge) -> Result<(), RosterError>,
) -> Outcome<TercelAgent> {
    let knowledge = knowledge.get()?;
    let name = Arc::<str>::from(name);
    population.with(|it| {
        add(&mut it.roster, &knowledge)?;
        let handle = register(Resource::Agent(population, name.clone()));
        it.agents.insert(name, AgentSensors { handle, sensors: json!({}), has_changed: false });
        Ok(TercelAgent { id: handle })
    })
}

/// Adds an agent, whose name no other of the population has. The same knowledge, seed and sensors give the same decisions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_agent_new(
    population: TercelPopulation,
    name: *const c_char,
    knowledge: TercelKnowledge,
    seed: u64,
    out: *mut TercelAgent,
) -> TercelStatus {
    unsafe {
        give(out, || {
            let name = text(name, "name")?;
            join(population, name, knowledge, |roster, knowledge| {
                roster.add(name, &knowledge.loaded.knowledge, &knowledge.name, Some(seed))
            })
        })
    }
}

/// An agent's whole state, with its rate and its part in a brain, as text to save. The sensors that have been set are the game's to set again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_agent_snapshot(agent: TercelAgent, out: *mut *const c_char) -> TercelStatus {
    unsafe { give_text(out, || agent.with(|it, name| Ok(it.roster.snapshot(name)?))) }
}

/// Adds the agent of a snapshot, which goes on exactly as the first would have. The knowledge must be what it had, unless it `adapts`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_agent_restore(
    population: TercelPopulation,
    name: *const c_char,
    knowledge: TercelKnowledge,
    snapshot: *const c_char,
    adapts: bool,
    out: *mut TercelAgent,
) -> TercelStatus {
    unsafe {
        give(out, || {
            let name = text(name, "name")?;
            let snapshot = text(snapshot, "snapshot")?.as_bytes();
            join(population, name, knowledge, |roster, knowledge| {
                roster.restore(name, &knowledge.loaded.knowledge, &knowledge.name, snapshot, adapts)
            })
        })
    }
}

/// Takes an agent out of its population, and frees it.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_agent_free(agent: TercelAgent) -> TercelStatus {
    call(|| {
        agent.with(|it, name| {
            release(agent.id);
            it.agents.remove(name);
            Ok(it.roster.remove(name)?)
        })
    })
}

/// Swaps its knowledge. What it remembers stays, and so does all that unchanged rules support. One that has stopped
/// starts afresh, with what it has learned.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_agent_reload(agent: TercelAgent, knowledge: TercelKnowledge) -> TercelStatus {
    call(|| agent.with(|it, name| Ok(it.roster.reload(name, &knowledge.get()?.loaded.knowledge)?)))
}

/// Asks for so many turns in a step of its population: above 0 and at most 1, which it is at first.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_agent_set_rate(agent: TercelAgent, rate: f64) -> TercelStatus {
    call(|| agent.with(|it, name| Ok(it.roster.set_rate(name, rate)?)))
}

/// One tick of its population, in which only this agent thinks.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_agent_step(agent: TercelAgent) -> TercelStatus {
    call(|| {
        agent.with(|it, name| {
            it.send_sensors(name)?;
            Ok(tercel::fork_safe(|| it.roster.step_one(name))?)
        })
    })
}

/// Whether it had a turn in the last step. If not it has no commands, and those that it held still stand.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_agent_has_thought(agent: TercelAgent, out: *mut bool) -> TercelStatus {
    unsafe { give(out, || agent.with(|it, name| Ok(it.roster.has_thought(name)?))) }
}

/// Why it has stopped, as words that follow its name, or an empty string if it has not. One that has halted or spent a
/// budget gives no commands until it is reloaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_agent_stopped(agent: TercelAgent, out: *mut *const c_char) -> TercelStatus {
    unsafe { give_text(out, || agent.with(|it, name| Ok(it.roster.stopped(name)?.unwrap_or_default()))) }
}

/// Its selected operators, such as `engage/strike`, with ` + ` between those that run side by side.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_agent_stack(agent: TercelAgent, out: *mut *const c_char) -> TercelStatus {
    let lanes = |it: &mut Population, name: &str| {
        Ok(it.roster.agent(name)?.lanes().iter().map(ToString::to_string).collect::<Vec<_>>().join(" + "))
    };
    unsafe { give_text(out, || agent.with(lanes)) }
}

/// What its rules printed in the last step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_agent_speech(agent: TercelAgent, out: *mut *const c_char) -> TercelStatus {
    unsafe { give_text(out, || agent.with(|it, name| Ok(it.roster.speech(name)?.into()))) }
}

/// Why the operator of this name or path is selected, or is not, as indented lines. If it is null, why each selected one is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_agent_why(
    agent: TercelAgent,
    name: *const c_char,
    out: *mut *const c_char,
) -> TercelStatus {
    let reasons = |it: &mut Population, own: &str| {
        let reasons = it.roster.why(own, unsafe { optional_text(name, "name") }?)?;
        Ok(reasons.iter().map(|reason| format!("{reason}\n")).collect())
    };
    unsafe { give_text(out, || agent.with(reasons)) }
}
