//! Communal brains: teaching them, and keeping them in a file.

use std::ffi::c_char;

use tercel::{BrainFile, Feedback};

use crate::{
    handles::{TercelAgent, TercelPopulation},
    status::{TercelStatus, call, text},
};

fn instruct(agent: TercelAgent, feedback: Feedback) -> TercelStatus {
    call(|| agent.with(|it, name| Ok(it.roster.instruct(name, feedback)?)))
}

/// Tells its personality's communal brain, if it has one, that it has won a fight or lost one.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_agent_judge(agent: TercelAgent, is_victory: bool) -> TercelStatus {
    instruct(agent, if is_victory { Feedback::Victory } else { Feedback::Defeat })
}

/// Rewards that brain for what the agent has lately been doing or, below 0, punishes it. 1 is as much as a victory.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_agent_reward(agent: TercelAgent, amount: f64) -> TercelStatus {
    instruct(agent, Feedback::Reward(amount))
}

/// Replaces its communal brains with those of a file, or with none if there is no such file yet. Brains that `are_frozen`
/// are only used: they learn nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_population_open_brains(
    population: TercelPopulation,
    path: *const c_char,
    are_frozen: bool,
) -> TercelStatus {
    call(|| {
        let file = BrainFile::open(unsafe { text(path, "path") }?);
        let file = file.map_err(|error| TercelStatus::Brains.because(error))?;
        let mut brains = file.brains().clone();
        brains.are_frozen = are_frozen;
        population.with(|it| {
            it.roster.set_brains(brains);
            it.brain_file = Some(file);
            Ok(())
        })
    })
}

/// Adds what its brains have learned to the file that they were opened from, which other games may share. The file is
/// replaced whole or not at all. Nothing else saves them.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_population_save_brains(population: TercelPopulation) -> TercelStatus {
    call(|| {
        population.with(|it| {
            let unopened = || TercelStatus::Argument.because("no file of brains has been opened");
            let file = it.brain_file.as_mut().ok_or_else(unopened)?;
            file.save(it.roster.brains()).map_err(|error| TercelStatus::Brains.because(error))
        })
    })
}
