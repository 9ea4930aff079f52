//! A Soar program with no game, timed after some first decisions. Its memory leaves out code, and what the process had before.

use std::{path::PathBuf, time::Instant};

use serde_json::json;
use tercel::{Agent, Budget, Loader};

use crate::{Outcome, bytes_of_process, peak_resident_bytes};

#[derive(clap::Args)]
pub(crate) struct Options {
    file: PathBuf,
    /// How many decisions are made before those that are timed
    #[arg(long, default_value_t = 0)]
    first: u64,
    #[arg(long)]
    decisions: u64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub(crate) fn measure(options: &Options) -> Outcome {
    let data_bytes = || -> Outcome<u64> { Ok(peak_resident_bytes()? - bytes_of_process("RssFile:")?) };
    let (before, started) = (data_bytes()?, Instant::now());
    let knowledge = Loader::new().seed(options.seed).file(&options.file)?.knowledge;
    let mut agent = Agent::new(&knowledge, options.seed).with_budget(Budget::GENEROUS);
    let load_seconds = started.elapsed().as_secs_f64();
    let mut run = |decisions| {
        let started = Instant::now();
        agent.run(decisions, &mut ());
        started.elapsed().as_secs_f64()
    };
    let (first_seconds, run_seconds) = (run(options.first), run(options.decisions));
    Ok(json!({
        "load_seconds": load_seconds,
        "first_seconds": first_seconds,
        "run_seconds": run_seconds,
        "decisions": agent.decisions(),
        "firings": agent.firings(),
        "chunks": agent.rules().iter().filter(|rule| rule.learned).count(),
        "peak_resident_bytes": data_bytes()?.saturating_sub(before),
    }))
}
