//! The timeline of one agent of a log, which moves by replaying it.

use std::fs::File;

use tercel::{
    Agent,
    explain::{Cost, Inspector},
    log::{Call, Completeness, Log, Replay, Tick},
};

use super::timeline::{Lookback, Segment, SegmentHandler, Timeline};
use crate::command::helpers::{
    explanation::Explanation,
    failure::Failure,
    logs::{LogFile, title},
    moment::{AgentAtTick, commands, replay_only},
};

/// A moment within a tick.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    /// Before the agent's first tick.
    Start,
    Decision(u64),
    /// After its last choice, which is what `tercel why` explains.
    Choice,
    End,
}

pub(super) struct Recorded {
    file: LogFile,
    replay: Replay<File>,
    title: String,
    /// The agents at the present tick, and which is being followed.
    agents: Vec<String>,
    name: String,
    tick: u64,
    moment: Moment,
    agent: Agent,
}

impl Recorded {
    pub(super) fn new(mut log: Log<File>, file: LogFile, name: Option<&str>) -> Result<Self, Failure> {
        log.only(|_| false);
        let is_wanted = |log: &Log<File>| log.members().any(|member| name.is_none_or(|name| member.name == name));
        while !is_wanted(&log) && log.next_tick().map_err(|error| file.fault(error))?.is_some() {}
        let agents: Vec<_> = log.members().map(|member| member.name.clone()).collect();
        let name = match name.or(agents.first().map(String::as_str)) {
            Some(name) if is_wanted(&log) && log.position() > 0 => name.to_owned(),
            Some(name) if log.position() > 0 => {
                return Err(Failure::unknown(name, "an agent of the log", agents.iter().map(String::as_str)));
            }
            _ => return Err(Failure::input(format_args!("{} has no agent's tick", file.path.display()))),
        };
        let title = title(log.about());
        let tick = log.position();
        let mut replay = Replay::new(log);
        let agent = Self::before(&file, &mut replay, &name, tick)?;
        Ok(Self { file, replay, title, agents, name, tick, moment: Moment::Start, agent })
    }

    /// An agent as it was before a tick.
    fn before(file: &LogFile, replay: &mut Replay<File>, name: &str, tick: u64) -> Result<Agent, Failure> {
        replay_only(replay, name);
        replay.inspect(None);
        replay.seek(tick).and_then(|()| replay.prepare()).map_err(|error| file.fault(error))?;
        let agent = replay.players().last().map(|player| player.agent().clone());
        agent.ok_or_else(|| Failure::input(format_args!("{name} is not there at tick {tick}")))
    }

    fn next_tick(&mut self) -> Result<Option<Tick>, Failure> {
        self.replay.next_tick().map_err(|error| self.file.fault(error))
    }

    fn seek(&mut self, tick: u64, inspector: Inspector) -> Result<(), Failure> {
        replay_only(&mut self.replay, &self.name);
        self.replay.inspect(None);
        self.replay.seek(tick).map_err(|error| self.file.fault(error))?;
        self.replay.inspect(Some(inspector));
        Ok(())
    }

    fn replay_to(&mut self, name: &str, tick: u64, moment: Moment) -> Result<AgentAtTick, Failure> {
        let decision = if let Moment::Decision(decision) = moment { Some(decision) } else { None };
        AgentAtTick::new(&self.file, &mut self.replay, name, tick, decision, Inspector::default())
    }

    fn move_to(&mut self, name: &str, tick: u64, moment: Moment) -> Result<(), Failure> {
        let replayed = self.replay_to(name, tick, moment)?;
        self.agent = if moment == Moment::End { replayed.agent_after_tick } else { replayed.agent };
        self.name = name.into();
        self.tick = tick;
        self.moment = moment;
        self.agents = self.replay.log().members().map(|member| member.name.clone()).collect();
        Ok(())
    }

    /// Tells the handler of what is left of the tick that has just been replayed. Returns where it stopped, if it did.
    fn report_segments(&self, tick: &Tick, handler: &mut SegmentHandler) -> Result<Option<Moment>, Failure> {
        let Some((player, inspector)) = self.replay.players().last().and_then(|it| Some((it, it.inspector.as_ref()?)))
        else {
            return Ok(None);
        };
        let rules = player.agent().rules();
        let segment = Segment {
            tick: Some(tick.number),
            decision: None,
            paths: &[],
            rules,
            fired: &[],
            speech: "",
            commands: &[],
        };
        let is_under_way = tick.number == self.tick && self.moment != Moment::Start;
        for mark in inspector.marks().iter().filter(|mark| !is_under_way || mark.decision > self.agent.decisions()) {
            if handler(Segment {
                decision: Some((mark.decision, &mark.steps)),
                paths: &mark.paths,
                fired: &mark.fired,
                ..segment
            })? {
                return Ok(Some(Moment::Decision(mark.decision)));
            }
        }
        let fired = inspector.fired_since();
        let speech = player.speech();
        let commands = &commands(tick, &self.name);
        Ok(handler(Segment { fired, speech, commands, ..segment })?.then_some(Moment::End))
    }
}

impl Timeline for Recorded {
    fn introduction(&self) -> String {
        format!("{}, following {}.", self.title, self.name)
    }

    fn agent(&self) -> &Agent {
        &self.agent
    }

    fn place(&self) -> String {
        let Self { name, tick, .. } = self;
        match self.moment {
            Moment::Start => format!("{name}, before tick {tick}"),
            Moment::Decision(decision) => format!("{name}, tick {tick}, decision {decision}"),
            Moment::Choice => format!("{name}, tick {tick}"),
            Moment::End => format!("{name}, end of tick {tick}"),
        }
    }

    fn advance(&mut self, handler: &mut SegmentHandler) -> Result<Option<String>, Failure> {
        let (name, mut last) = (self.name.clone(), self.tick);
        self.seek(self.tick + u64::from(self.moment == Moment::End), Inspector::default())?;
        while let Some(tick) = self.next_tick()?.filter(|_| self.replay.players().next().is_some()) {
            last = tick.number;
            if let Some(moment) = self.report_segments(&tick, handler)? {
                return self.move_to(&name, last, moment).map(|()| None);
            }
        }
        let reason = match self.replay.log().completeness() {
            None => format!("{name} left after tick {last}."),
            Some(Completeness::Whole) => format!("The log ends after tick {last}."),
            Some(_) => format!("The log was cut off after tick {last}."),
        };
        self.move_to(&name, last, Moment::End).map(|()| Some(reason))
    }

    fn rewind(&mut self, decision: u64) -> Result<(), Failure> {
        // The decision is in one of the ticks before this one, and most likely near.
        let (name, mut distance) = (self.name.clone(), 0);
        loop {
            let from = self.tick.saturating_sub(distance).max(1);
            self.seek(from, Inspector::default())?;
            let last = self.tick - u64::from(self.moment == Moment::Start && decision > 0);
            // A restart numbers the decisions from 1 again, so only those since the last one count.
            let (mut first, mut found, mut has_restarted) = (None, None, false);
            while let Some(tick) = self.next_tick()?.filter(|tick| tick.number <= last) {
                let Some(player) = self.replay.players().last() else { continue };
                let own = tick.turns.iter().filter(|turn| turn.agent.name == name);
                if own.flat_map(|turn| &turn.calls).any(|call| *call == Call::Restart) {
                    (first, found, has_restarted) = (None, None, true);
                }
                first.get_or_insert(tick.number);
                if player.inspector.iter().flat_map(Inspector::marks).any(|mark| mark.decision == decision) {
                    found = Some(tick.number);
                }
            }
            if let Some(tick) = found {
                return self.move_to(&name, tick, Moment::Decision(decision));
            } else if let Some(first) = first.filter(|&first| first > from || from == 1 || has_restarted) {
                self.agent = Self::before(&self.file, &mut self.replay, &name, first)?;
                self.tick = first;
                self.moment = Moment::Start;
                return Ok(());
            }
            if from == 1 {
                // It is at its first tick already.
                return Ok(());
            }
            distance = distance * 4 + 1;
        }
    }

    fn is_at_decision(&self) -> bool {
        matches!(self.moment, Moment::Decision(_))
    }

    fn look_back(&mut self) -> Result<Lookback, Failure> {
        if self.moment == Moment::Start {
            let inspector = Inspector::default();
            let explanation = Explanation::new(&self.agent, &inspector, "tick");
            return Ok(Lookback { inspector, unit: "tick", explanation });
        }
        let mut replayed = self.replay_to(&self.name.clone(), self.tick, self.moment)?;
        replayed.agent = self.agent.clone();
        let explanation = replayed.explanation();
        Ok(Lookback { inspector: replayed.inspector, unit: "tick", explanation })
    }

    fn costs(&mut self) -> Result<Vec<Cost>, Failure> {
        self.seek(1, Inspector::default().with_costs())?;
        let last = self.tick - u64::from(self.moment == Moment::Start);
        while self.replay.log().position() < last && self.next_tick()?.is_some() {}
        Ok(self.replay.players().last().and_then(|it| it.inspector.as_ref()).map_or_else(Vec::new, Inspector::costs))
    }

    fn agents(&self) -> &[String] {
        &self.agents
    }

    fn next_tick_number(&self) -> u64 {
        self.tick + u64::from(self.moment != Moment::Start)
    }

    fn jump_to(&mut self, agent: Option<&str>, tick: Option<u64>) -> Result<(), Failure> {
        let name = agent.unwrap_or(&self.name).to_owned();
        self.move_to(&name, tick.unwrap_or(self.tick), Moment::Choice)
    }
}
