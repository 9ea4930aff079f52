//! Measures the `crowd` scenario.

use std::time::{Duration, Instant};

use clap::value_parser;
use serde_json::json;
use tercel::{
    Game, KnowledgeBase, Session,
    scenario::{AnyGame, Scenario},
};

use crate::{
    Outcome, heap, load_for, peak_resident_bytes,
    stopwatch::{Stopwatch, Times},
    threads, tick,
};

const SEED: u64 = 1;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many shooters there are
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(3..))]
    agents: u32,
    /// How many ticks to play first, on two threads
    #[arg(long, default_value_t = 40)]
    warm_up: u32,
    /// How many ticks to measure then
    #[arg(long, default_value_t = 64, value_parser = value_parser!(u32).range(2..))]
    ticks: u32,
}

pub(crate) fn ticks(options: &Options) -> Outcome {
    let (scenario, knowledge) = cast(options)?;
    threads(2)?.install(|| time_ticks(scenario.start(&knowledge, SEED)?, options))
}

pub(crate) fn steps(options: &Options) -> Outcome {
    let (scenario, knowledge) = cast(options)?;
    threads(2)?.install(|| time_steps(scenario.start(&knowledge, SEED)?, options, &knowledge))
}

fn cast(options: &Options) -> Outcome<(Scenario, Vec<KnowledgeBase>)> {
    let scenario = Scenario::load("crowd")?;
    let shooter = load_for(&scenario, &scenario.players[0])?;
    Ok((scenario, vec![shooter; options.agents as usize]))
}

fn time_ticks(mut session: Session<AnyGame>, options: &Options) -> Outcome {
    (0..options.warm_up).try_for_each(|_| tick(&mut session))?;
    let alone = threads(1)?;
    let (mut one_thread, mut two_threads) = (Vec::new(), Vec::new());
    for number in 0..options.ticks {
        // They take turns in the Thue-Morse order, which no rhythm of the game's can favour.
        if number.count_ones() % 2 == 0 {
            one_thread.push(alone.install(|| timed_tick(&mut session))?);
        } else {
            two_threads.push(timed_tick(&mut session)?);
        }
    }
    Ok(json!({"one_thread": one_thread, "two_threads": two_threads, "peak_resident_bytes": peak_resident_bytes()?}))
}

fn timed_tick<G: Game>(session: &mut Session<G>) -> Outcome {
    let (thinking, started) = (session.thinking_time(), Instant::now());
    tick(session)?;
    let (whole, thinking) = (started.elapsed(), session.thinking_time() - thinking);
    Ok(json!({"whole": whole.as_secs_f64(), "thinking": thinking.as_secs_f64()}))
}

fn time_steps(holder: Session<AnyGame>, options: &Options, knowledge: &[KnowledgeBase]) -> Outcome {
    let mut session = Session::new(Stopwatch::new(holder, rayon::current_num_threads()), knowledge, SEED)?;
    let (mut steps, mut allocations) = (Vec::new(), Vec::new());
    for _ in 0..options.warm_up {
        tick(&mut session)?;
        session.game_mut().take_times();
    }
    // On one thread, the parts of a tick add up to the whole. Counting slows it down, so that is done in other ticks.
    let (alone, mut parts) = (threads(1)?, Vec::new());
    for _ in 0..options.ticks / 2 {
        let started = Instant::now();
        alone.install(|| tick(&mut session))?;
        let (whole, Times { turns, body, advance }) = (started.elapsed(), session.game_mut().take_times());
        let [mind, body, game] = [whole - body - advance, body, advance].map(|part| part.as_secs_f64());
        parts.push(json!({"mind": mind, "body": body, "game": game}));
        steps.extend(turns);
    }
    for _ in 0..options.ticks / 2 {
        let (outcome, usage) = heap::count(|| tick(&mut session));
        outcome?;
        session.game_mut().take_times();
        let advance = session.game().allocations_in_advance;
        allocations.push(json!({"thinking": usage.allocations - advance, "advance": advance}));
    }
    steps.sort_unstable();
    let percentile = |percent: usize| steps.get(steps.len() * percent / 100).map(Duration::as_secs_f64);
    Ok(json!({
        "median_step": percentile(50),
        "99th_percentile_step": percentile(99),
        "parts": parts,
        "allocations": allocations,
    }))
}
