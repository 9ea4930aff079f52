//! Replaying a log to one moment of one agent, for `why` and the shell.

use std::fs::File;

use tercel::{
    Agent, Status,
    explain::Inspector,
    log::{Call, Order, Replay, Tick, Turn},
};

use super::{
    explanation::{Explanation, Idleness},
    failure::Failure,
    logs::{LogFile, out_of_play, player_names},
};

/// How many ticks before the one asked for are watched at least, to see what has ended and when things began.
const LOOKBACK: u64 = 100;

/// One agent at one moment of a log.
pub(crate) struct AgentAtTick {
    pub(crate) knowledge: String,
    /// The agent at the moment that was asked for.
    pub(crate) agent: Agent,
    /// The agent at the end of that tick.
    pub(crate) agent_after_tick: Agent,
    pub(crate) inspector: Inspector,
    commands: Vec<String>,
    speech: String,
    /// The tick in which the agent stopped, if it has, and that was among the ticks that were watched.
    stopped_in: Option<u64>,
    pub(crate) idleness: Option<Idleness>,
}

/// The commands of a tick, each with its status unless that is `complete`.
pub(crate) fn commands(tick: &Tick, agent: &str) -> Vec<String> {
    let calls = tick.turns.iter().filter(|turn| turn.agent.name == agent).flat_map(|turn| &turn.calls);
    let orders = calls.flat_map(|call| match call {
        Call::Commands(orders) => &orders[..],
        Call::Demonstration(shown) => &shown.commands,
        _ => &[],
    });
    let words = |order: &Order| match order.status {
        Status::Complete => order.to_string(),
        status => format!("{order}: {}", status.name()),
    };
    orders.map(words).collect()
}

/// The names of the goals in each lane, if the host played this agent's turn itself.
pub(crate) fn demonstrated_goals(tick: &Tick, agent: &str) -> Option<Vec<Vec<String>>> {
    let shown = tick.turns.iter().filter(|turn| turn.agent.name == agent).find_map(Turn::demonstration)?;
    Some(shown.goals.iter().map(|lane| lane.iter().map(|name| name.symbol().to_string()).collect()).collect())
}

/// Whether an agent thought in a tick, or its host played in its place.
pub(crate) fn has_turn(tick: &Tick, agent: &str) -> bool {
    let mut calls = tick.turns.iter().filter(|turn| turn.agent.name == agent).flat_map(|turn| &turn.calls);
    calls.any(|call| matches!(call, Call::Think(_) | Call::Demonstration(_)))
}

/// Leaves out all other agents, from the next seek on.
pub(crate) fn replay_only(replay: &mut Replay<File>, agent: &str) {
    let name = agent.to_owned();
    replay.log().only(move |member| member.name == name);
}

impl AgentAtTick {
    /// Replays to just after `decision` in `tick` or, with no decision, to the last choice in that tick.
    pub(crate) fn new(
        file: &LogFile,
        replay: &mut Replay<File>,
        agent: &str,
        tick: u64,
        decision: Option<u64>,
        inspector: Inspector,
    ) -> Result<Self, Failure> {
        replay_only(replay, agent);
        replay.inspect(Some(inspector.with_endings().with_moment(decision)));
        replay.seek(tick.saturating_sub(LOOKBACK)).map_err(|error| file.fault(error))?;
        let has_stopped = |replay: &Replay<File>| replay.players().last().is_some_and(|it| it.agent().end().is_some());
        let (mut stopped_in, mut last_turn) = (None, None);
        let recorded = loop {
            let had_stopped = has_stopped(replay);
            let Some(recorded) = replay.next_tick().map_err(|error| file.fault(error))? else {
                return Err(file.too_short(replay.log(), tick));
            };
            if has_stopped(replay) && !had_stopped {
                stopped_in = Some(recorded.number);
            }
            if has_turn(&recorded, agent) {
                last_turn = Some(recorded.number);
            }
            if recorded.number == tick {
                break recorded;
            }
        };
        let number = player_names(replay.log()).iter().position(|name| name == agent);
        let is_out_of_play = number.is_some_and(|it| out_of_play(replay.log()).contains(&it));
        let is_idle = last_turn != Some(tick) && (is_out_of_play || !has_stopped(replay));
        let Some(player) = replay.players().last() else {
            let members = replay.log().members().map(|member| &*member.name);
            return Err(Failure::unknown(agent, &format!("an agent at tick {tick}"), members));
        };
        if let Some(goals) = demonstrated_goals(&recorded, agent) {
            let listed = |items: Vec<String>| if items.is_empty() { "none".into() } else { items.join(", ") };
            return Err(Failure::input(format_args!(
                "{agent} was played by its host at tick {tick}, so the log has no reasons\nnote: goals: {}; commands: {}",
                listed(goals.iter().map(|lane| lane.join("/")).collect()),
                listed(commands(&recorded, agent)),
            )));
        }
        let inspector = player.inspector.clone().unwrap_or_default();
        if let Some(decision) = decision.filter(|_| inspector.moment().is_none()) {
            let made = match inspector.marks() {
                [] => "none".into(),
                [only] => format!("only {}", only.decision),
                [first, .., last] => format!("{} to {}", first.decision, last.decision),
            };
            return Err(Failure::input(format_args!(
                "{agent} made no decision {decision} in tick {tick}; it made {made}"
            )));
        }
        Ok(Self {
            knowledge: player.member().knowledge.clone(),
            agent: inspector.moment().unwrap_or(player.agent()).clone(),
            agent_after_tick: player.agent().clone(),
            inspector,
            commands: commands(&recorded, agent),
            speech: player.speech().into(),
            stopped_in,
            idleness: is_idle.then_some(Idleness { is_out_of_play, last_turn }),
        })
    }

    pub(crate) fn explanation(&self) -> Explanation {
        let mut explanation = Explanation::new(&self.agent, &self.inspector, "tick");
        explanation.commands = self.commands.clone();
        explanation.speech = self.speech.clone();
        explanation.stopped_in = self.stopped_in;
        self.idleness.into_iter().for_each(|idleness| explanation.set_idle(idleness));
        explanation
    }
}

/// Reads a tick's number.
pub(crate) fn parse_tick(word: &str) -> Result<u64, &'static str> {
    word.parse().ok().filter(|&tick| tick > 0).ok_or("a tick is a whole number, counted from 1")
}
