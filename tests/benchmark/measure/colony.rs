//! Measures the `colony` scenario, on one thread.

use clap::value_parser;
use serde_json::json;
use tercel::{Agent, Game, scenario::Scenario};

use crate::{Outcome, heap, load_for, threads, tick};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many villagers there are; the board has twice as many jobs
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(1..))]
    agents: u32,
    /// How many ticks to play
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(2..))]
    ticks: u32,
}

pub(crate) fn measure(options: &Options) -> Outcome {
    let scenario = Scenario::load("colony")?;
    let villager = load_for(&scenario, &scenario.players[0])?;
    let players = options.agents as usize;
    threads(1)?.install(|| {
        let mut session = scenario.start(&vec![villager.clone(); players], 1)?;
        let (mut thinking, mut built) = (Vec::new(), 0);
        for _ in 0..options.ticks {
            let before = session.thinking_time();
            tick(&mut session)?;
            thinking.push((session.thinking_time() - before).as_secs_f64());
            built += session.events().iter().filter(|event| event.text == "built").count();
        }
        let double_claims = session.game().measures()[0].1;

        // What an agent takes is what dropping it frees, with the room that the agent itself has.
        let agents = Vec::from_iter((0..players).map(|player| session.replace_agent(player, Agent::new(&villager, 0))));
        let ((), usage) = heap::count(|| drop(agents));
        let bytes = -usage.bytes as f64 / players as f64;
        Ok(json!({"thinking": thinking, "bytes": bytes, "built": built, "double_claims": double_claims}))
    })
}
