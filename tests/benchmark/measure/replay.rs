//! Times a session of TankSoar bots whose game is a recording.

use std::time::Duration;

use clap::value_parser;
use serde_json::json;
use tercel::{Command, Events, Game, Senses, Session, Status, Until, Vocabulary};

use crate::{
    Outcome, firings,
    recording::{self, Reading, Recording},
    threads, tick,
};

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    recording: recording::Options,
    /// How many agents think in each tick. If there are more streams, further sessions play the rest
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(1..))]
    agents: u32,
    /// How many of the first ticks to leave out of the figures
    #[arg(long, default_value_t = 5)]
    warm_up: usize,
}

struct Replay<'a> {
    /// By player.
    streams: Vec<&'a [Reading]>,
    vocabulary: Vocabulary,
    tick: usize,
    commands: u64,
}

impl Game for Replay<'_> {
    /// How many commands the player gave.
    type Controls = u64;

    fn vocabulary(&self) -> Vocabulary {
        self.vocabulary.clone()
    }

    fn players(&self) -> usize {
        self.streams.len()
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        self.streams[player][self.tick].write(senses);
    }

    fn command(&self, _player: usize, _command: Command, given: &mut u64) -> Status {
        *given += 1;
        Status::Complete
    }

    fn advance(&mut self, given: &[u64], _events: &mut Events) {
        self.tick += 1;
        self.commands += given.iter().sum::<u64>();
    }

    fn until(&self) -> Until {
        Until::Output
    }
}

pub(crate) fn measure(options: &Options) -> Outcome {
    let Some(ticks) = options.recording.ticks.checked_sub(options.warm_up) else {
        return Err("the warm-up is longer than the recording".into());
    };
    let Recording { scenario, knowledge, readings, .. } = recording::record(&options.recording)?;
    let agents = options.agents as usize;
    let (mut time, mut work, mut agent_ticks) = (Duration::ZERO, [0; 3], 0);
    let totals = |session: &Session<Replay>| [session.decisions(), firings(session), session.game().commands];
    threads(1)?.install(|| -> Outcome<()> {
        for first in (0..readings.len()).step_by(agents) {
            let streams = readings.iter().cycle().skip(first).take(agents).map(Vec::as_slice).collect();
            let game = Replay { streams, vocabulary: scenario.vocabulary(), tick: 0, commands: 0 };
            // Not the recording's seed: these agents must no more foresee the stream than Soar's do.
            let mut session = Session::new(game, &vec![knowledge.clone(); agents], 2 + first as u64)?;
            (0..options.warm_up).try_for_each(|_| tick(&mut session))?;
            let (time_before, work_before) = (session.thinking_time(), totals(&session));
            (0..ticks).try_for_each(|_| tick(&mut session))?;
            time += session.thinking_time() - time_before;
            let work_after = totals(&session);
            work = std::array::from_fn(|index| work[index] + work_after[index] - work_before[index]);
            agent_ticks += agents * ticks;
        }
        Ok(())
    })?;
    let [decisions, firings, commands] = work;
    Ok(json!({
        "seconds": time.as_secs_f64(),
        "agent_ticks": agent_ticks,
        "decisions": decisions,
        "firings": firings,
        "commands": commands,
    }))
}
