//! Populations: their steps and their logs.

use std::{
    collections::HashMap,
    ffi::c_char,
    io,
    sync::{Arc, Mutex, PoisonError},
};

use tercel::{create_log, fork_safe, json::JsonRoster};

use crate::{
    handles::{Population, Resource, TercelPopulation, TercelVocabulary, register, release},
    status::{TercelStatus, call, give, give_text, text},
};

const MOST_THREADS: u32 = 1024;

/// Sets how many threads all populations think on, in place of one for each core. Call it before the first step, if at all.
/// The threads last as long as the process, so the library must not be unloaded.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_set_threads(threads: u32) -> TercelStatus {
    call(|| {
        if !(1..=MOST_THREADS).contains(&threads) {
            return Err(TercelStatus::Argument.because(format_args!("`threads` is from 1 to {MOST_THREADS}")));
        }
        let built = fork_safe(|| rayon::ThreadPoolBuilder::new().num_threads(threads as usize).build_global());
        built.map_err(|error| TercelStatus::Argument.because(format_args!("the threads cannot be set: {error}")))
    })
}

/// Makes a population with no agents.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_population_new(
    vocabulary: TercelVocabulary,
    out: *mut TercelPopulation,
) -> TercelStatus {
    let new = || {
        let population = Population {
            roster: JsonRoster::new((*vocabulary.get()?).clone(), 0),
            agents: HashMap::new(),
            brain_file: None,
        };
        Ok(TercelPopulation { id: register(Resource::Population(Arc::new(Mutex::new(population)))) })
    };
    unsafe { give(out, new) }
}

/// Frees a population and its agents, and ends its log.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_population_free(population: TercelPopulation) -> TercelStatus {
    call(|| {
        let shared = population.get()?;
        release(population.id);
        let mut population = shared.lock().unwrap_or_else(PoisonError::into_inner);
        for (_, agent) in population.agents.drain() {
            release(agent.handle);
        }
        Ok(())
    })
}

/// Whether its agents may think on the library's threads, as they may at first. If not, they think and call the game's
/// functions on the thread that steps them. It changes no decision.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_population_set_parallel(population: TercelPopulation, is_parallel: bool) -> TercelStatus {
    call(|| {
        population.with(|it| {
            it.roster.set_parallel(is_parallel);
            Ok(())
        })
    })
}

/// Limits the work of each step, so that only some agents may have a turn in it. A turn's work is 1, and 1 more for each
/// decision and each firing of a rule. 0 is no limit.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_population_set_frame_budget(population: TercelPopulation, work: u64) -> TercelStatus {
    call(|| {
        population.with(|it| {
            it.roster.set_frame_budget((work > 0).then_some(work));
            Ok(())
        })
    })
}

/// What its agents share, as text to save beside their own snapshots: the frame budget, the brains, the teams and the tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_population_snapshot(
    population: TercelPopulation,
    out: *mut *const c_char,
) -> TercelStatus {
    unsafe { give_text(out, || population.with(|it| Ok(it.roster.shared_snapshot(None)?))) }
}

/// Makes a population with no agents go on from a snapshot. Once its agents are restored under their old names, all
/// goes on exactly as it would have.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_population_restore(
    population: TercelPopulation,
    snapshot: *const c_char,
) -> TercelStatus {
    call(|| {
        population.with(|it| {
            it.roster.restore_shared(unsafe { text(snapshot, "snapshot") }?.as_bytes())?;
            if let Some(file) = &mut it.brain_file {
                file.resume(it.roster.brains());
            }
            Ok(())
        })
    })
}

/// Leaves commands of this name with no `^status` until `tercel_command_answer` gives one. Any other is `complete` at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_population_leave_pending(
    population: TercelPopulation,
    command: *const c_char,
) -> TercelStatus {
    call(|| population.with(|it| Ok(it.roster.leave_pending(unsafe { text(command, "command") }?)?)))
}

/// One tick, in which all its agents whose turn it is sense, think and give their commands, in parallel.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_population_step(population: TercelPopulation) -> TercelStatus {
    call(|| {
        population.with(|it| {
            it.send_all_sensors()?;
            fork_safe(|| it.roster.step());
            Ok(())
        })
    })
}

/// The agents' new troubles in the last step, a line each: an interrupt, a spent budget, or a command outside the vocabulary.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_population_notices(
    population: TercelPopulation,
    out: *mut *const c_char,
) -> TercelStatus {
    let lines = |it: &mut Population| Ok(it.roster.notices().map(|(name, text)| format!("{name} {text}\n")).collect());
    unsafe { give_text(out, || population.with(lines)) }
}

/// Records a log from now on, for `tercel replay`, `why` and `view`. It replaces an older log, and no other file.
/// A log that another recorder is writing is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_population_record(population: TercelPopulation, path: *const c_char) -> TercelStatus {
    call(|| {
        let path = unsafe { text(path, "path") }?;
        let open = || create_log(path).map_err(|error| io::Error::other(format!("cannot record to {path}: {error}")));
        population.with(|it| Ok(fork_safe(|| it.roster.record(open, &it.roster.vocabulary().name.clone()))?))
    })
}

/// Ends the log, if there is one, and says whether all of it was written. A log that fails does not stop the steps.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_population_finish_recording(population: TercelPopulation) -> TercelStatus {
    call(|| population.with(|it| Ok(it.roster.finish_recording()?)))
}
