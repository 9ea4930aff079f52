//! Plays any scenario, to show how costs grow with rules and with ticks.

use std::path::PathBuf;

use clap::value_parser;
use serde_json::json;
use tercel::{
    KnowledgeBase, Session,
    scenario::{AnyGame, Scenario},
};

use crate::{Outcome, firings, heap, idle_rules, load_for, peak_resident_bytes, threads, tick};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A built-in scenario or a file
    scenario: PathBuf,
    /// Every player's knowledge: a built-in name or a file
    knowledge: PathBuf,
    /// How many play
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(1..))]
    agents: u32,
    /// How many ticks to play
    #[arg(long, default_value_t = 100)]
    ticks: u64,
    /// How many idle rules to add for each of its own
    #[arg(long, default_value_t = 0)]
    idle_rules: usize,
    /// Find the heap's peak too, which slows the run
    #[arg(long)]
    heap: bool,
}

pub(crate) fn measure(options: &Options) -> Outcome {
    let scenario = Scenario::load(&options.scenario)?;
    let mut knowledge = load_for(&scenario, &options.knowledge)?;
    if options.idle_rules > 0 {
        knowledge = KnowledgeBase::new(idle_rules::added_to(knowledge.program(), options.idle_rules))?;
    }
    let (players, pool) = (vec![knowledge.clone(); options.agents as usize], threads(1)?);
    let play = || pool.install(|| run(scenario.start(&players, 1)?, options.ticks));
    let mut figures = if options.heap {
        let (figures, usage) = heap::count(play);
        let mut figures = figures?;
        figures["peak_heap_bytes"] = json!(usage.peak_bytes);
        figures["peak_resident_bytes"] = json!(peak_resident_bytes()?);
        figures
    } else {
        play()?
    };
    figures["rules"] = json!(knowledge.program().rules.len());
    Ok(figures)
}

fn run(mut session: Session<AnyGame>, ticks: u64) -> Outcome {
    (0..ticks).try_for_each(|_| tick(&mut session))?;
    Ok(json!({
        "seconds": session.thinking_time().as_secs_f64(),
        "decisions": session.decisions(),
        "firings": firings(&session),
        "digest": session.digest(),
    }))
}
