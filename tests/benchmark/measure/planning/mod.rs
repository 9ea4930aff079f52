//! Times Tercel's planner beside the GOAP crates, on the same problems.

#[cfg(feature = "goap-crates")]
mod crates;
mod ours;
mod problems;

use std::time::{Duration, Instant};

use serde_json::{Map, json};

use crate::Outcome;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// For how long each planner plans each problem again and again
    #[arg(long, default_value_t = 100)]
    milliseconds: u64,
}

/// A planner that has been given a problem.
struct Planner<'a> {
    name: &'static str,
    /// The names of the actions in the plan that it finds.
    plan: Vec<String>,
    /// Plans once more, and says whether it has found a plan.
    run: Box<dyn FnMut() -> bool + 'a>,
}

pub(crate) fn measure(options: &Options) -> Outcome {
    let mut figures = Map::new();
    for problem in &problems::all() {
        let mut planners = Map::new();
        let all = [ours::planner(problem)?].into_iter();
        #[cfg(feature = "goap-crates")]
        let all = all.chain(crates::planners(problem));
        for Planner { name, plan, mut run } in all {
            let failure = || format!("{name} has no plan that works for {}", problem.name);
            let cost = problem.cost_of(&plan).ok_or_else(failure)?;
            let (started, mut runs) = (Instant::now(), 0_u32);
            while runs == 0 || started.elapsed() < Duration::from_millis(options.milliseconds) {
                runs += run().then_some(1).ok_or_else(failure)?;
            }
            let seconds = started.elapsed().as_secs_f64() / f64::from(runs);
            planners.insert(name.into(), json!({"seconds": seconds, "cost": cost, "steps": plan.len()}));
        }
        figures.insert(problem.name.into(), json!({"actions": problem.actions.len(), "planners": planners}));
    }
    Ok(figures.into())
}
