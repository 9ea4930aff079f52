//! Blocks of minds: for one agent, a [packed](super::packer) array with a frame for each tick.
//!
//! A frame is an array, which is empty while the agent is not in the log. Each level of [`Detail`] adds items to its end.

use std::{collections::HashSet, ops::RangeInclusive};

use tercel::{
    Agent, Probe,
    explain::{Candidate, CandidateStatus, Choice, Inspector, Level, Outline, Reason},
    log::{Call, Log, Player, Replay, ReplayError, Section, Tick},
};

use super::{memory::MemoryTracker, packer::Packer, shared_file::SharedFile};
use crate::command::helpers::{
    explanation::describe_steps,
    logs::{has_changed, out_of_play, player_names},
    moment::{commands, demonstrated_goals, has_turn},
};

/// How much of a mind a block has. Each level costs several times as much as the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    Lanes,
    Memory,
    Reasons,
}

/// What the game's sections say of the players.
#[derive(Default)]
struct Players {
    /// For each agent that is asked for, its number.
    numbers: Vec<Option<usize>>,
    scores: Vec<f64>,
    out_of_play: Vec<usize>,
    probes: Vec<Probe>,
}

impl Players {
    /// Reads the sections for which `is_due` is true.
    fn update(&mut self, log: &Log<SharedFile>, agents: &[String], is_due: impl Fn(&str) -> bool) {
        if is_due("players") {
            let names = player_names(log);
            self.numbers = agents.iter().map(|agent| names.iter().position(|name| name == agent)).collect();
        }
        if is_due("scores") {
            self.scores = log.section("scores").and_then(Section::read).unwrap_or_default();
        }
        if is_due("out_of_play") {
            self.out_of_play = out_of_play(log);
        }
        if is_due("circuits") {
            self.probes = log.section("circuits").and_then(Section::read).unwrap_or_default();
        }
    }
}

/// The blocks of some agents for the same ticks.
pub(super) struct MindBlocks {
    /// One for each agent.
    pub(super) blocks: Vec<String>,
    /// The numbers of the knowledge that they name.
    pub(super) knowledge: HashSet<u64>,
    /// Why they end before their last tick, if the log does not.
    pub(super) fault: Option<ReplayError>,
}

impl MindBlocks {
    /// The replay must have only these agents, and be just before the first of the ticks.
    pub(super) fn new(
        replay: &mut Replay<SharedFile>,
        agents: &[String],
        ticks: RangeInclusive<u64>,
        detail: Detail,
    ) -> Self {
        let inspector = Inspector::default().with_outlines();
        replay.inspect(Some(match detail {
            Detail::Lanes => inspector,
            Detail::Memory => inspector.with_moment(None),
            Detail::Reasons => inspector.with_moment(None).with_endings(),
        }));
        let mut writers: Vec<_> = agents.iter().map(|_| (Packer::default(), MemoryTracker::default())).collect();
        let (mut players, mut knowledge, mut fault) = (Players::default(), HashSet::new(), None);
        for number in ticks.clone() {
            let Ok(Some(tick)) = replay.next_tick().map_err(|error| fault = Some(error)) else { break };
            players.update(replay.log(), agents, |name| number == *ticks.start() || has_changed(&tick, name));
            for ((name, (packer, memory)), &number) in agents.iter().zip(&mut writers).zip(&players.numbers) {
                let player = replay.players().filter(|player| player.member().name == *name).last();
                knowledge.extend(player.map(Player::knowledge_number));
                packer.list(|packer| {
                    let Some((player, inspector)) = player.and_then(|it| Some((it, it.inspector.as_ref()?))) else {
                        return;
                    };
                    Frame { tick: &tick, name, player, inspector, players: &players, number }
                        .write(packer, memory, detail);
                });
            }
        }
        replay.inspect(None);
        Self { blocks: writers.into_iter().map(|(packer, _)| packer.finish()).collect(), knowledge, fault }
    }
}

/// One agent in one tick.
struct Frame<'a> {
    tick: &'a Tick,
    name: &'a str,
    player: &'a Player,
    inspector: &'a Inspector,
    players: &'a Players,
    /// Its number among the players.
    number: Option<usize>,
}

impl Frame<'_> {
    /// The agent as it was just after the tick's last choice.
    fn agent(&self) -> &Agent {
        self.inspector.moment().unwrap_or(self.player.agent())
    }

    fn write(&self, packer: &mut Packer, memory: &mut MemoryTracker, detail: Detail) {
        let goals = demonstrated_goals(self.tick, self.name);
        let status = match () {
            () if self.number.is_some_and(|number| self.players.out_of_play.contains(&number)) => "out",
            () if goals.is_some() => "played",
            () if has_turn(self.tick, self.name) => "thinking",
            () if self.player.agent().end().is_some() => "stopped",
            () => "idle",
        };
        packer.text(status);
        packer.display(self.player.knowledge_number());
        packer.optional(self.number.and_then(|number| self.players.scores.get(number)));
        match (goals, self.inspector.outlines()) {
            _ if status == "out" => packer.list(|_| {}),
            (Some(goals), _) => packer.each(goals, |packer, names| {
                let mut lane = Outline::default();
                lane.levels.extend(names.into_iter().map(Level::Operator));
                write_lane(packer, &lane);
            }),
            (None, Some(lanes)) => packer.each(lanes, write_lane),
            (None, None) => packer.each(&self.player.agent().outlines(), write_lane),
        }
        packer.each(self.inspector.marks().iter().flat_map(|mark| &mark.paths), |packer, path| packer.text(path));
        if detail >= Detail::Memory {
            self.write_values(packer, memory);
        }
        if detail >= Detail::Reasons {
            self.write_reasons(packer, !matches!(status, "out" | "played"));
        }
    }

    fn write_values(&self, packer: &mut Packer, memory: &mut MemoryTracker) {
        let agent = self.agent();
        packer.each(agent.stack(), |packer, frame| packer.display(frame.state().identifier()));
        let calls = self.tick.turns.iter().filter(|turn| turn.agent.name == self.name).flat_map(|turn| &turn.calls);
        for call in calls {
            if let Call::Sense(reading) = call {
                memory.reading = reading.clone();
            }
        }
        memory.write_changes(agent, packer);
        packer.each(agent.timers(), |packer, (name, left)| {
            packer.list(|packer| {
                packer.text(name);
                packer.display(left as f32);
            });
        });
        let probe = self.players.probes.iter().find(|probe| Some(probe.player) == self.number);
        packer.each(probe.into_iter().flat_map(|probe| &probe.units), |packer, (name, signal)| {
            packer.list(|packer| {
                packer.text(name);
                signal.iter().for_each(|part| packer.display(part));
            });
        });
    }

    fn write_reasons(&self, packer: &mut Packer, is_choosing: bool) {
        let (agent, inspector) = (self.agent(), self.inspector);
        let decisions = inspector.marks().iter().map(|it| format!("{}: {}", it.decision, describe_steps(&it.steps)));
        packer.each(&if is_choosing { agent.choices() } else { Vec::new() }, write_choice);
        packer.each(decisions, Packer::display);
        packer.each(commands(self.tick, self.name), Packer::display);
        packer.each(self.player.speech().trim().lines(), Packer::text);
        packer.each(inspector.endings().iter().map(|ending| &ending.reason), write_reason);
        packer.each(inspector.retrievals(), |packer, retrieval| write_reason(packer, &retrieval.into()));
        packer.each(&if has_turn(self.tick, self.name) { agent.events_heard() } else { Vec::new() }, write_reason);
        packer.each(&if is_choosing { agent.plans_and_locals() } else { Vec::new() }, write_reason);
        packer.optional(self.player.agent().end());
    }
}

/// Its channels, and then its levels. An impasse is an array of its name.
fn write_lane(packer: &mut Packer, lane: &Outline) {
    packer.list(|packer| {
        packer.each(&lane.channels, Packer::display);
        for level in &lane.levels {
            match level {
                Level::Operator(name) => packer.text(name),
                Level::Impasse(it) => {
                    packer.list(|packer| packer.display(format_args!("{} {}", it.attribute(), it.name())))
                }
            }
        }
    });
}

/// Its text, its position, and then the reasons behind it.
fn write_reason(packer: &mut Packer, reason: &Reason) {
    packer.list(|packer| {
        packer.text(&reason.text);
        packer.position(reason.position.as_ref());
        reason.because.iter().for_each(|deeper| write_reason(packer, deeper));
    });
}

/// Where it is, why each operator that has no candidate has none, and then its candidates.
fn write_choice(packer: &mut Packer, choice: &Choice) {
    packer.list(|packer| {
        packer.list(|packer| {
            packer.text(&choice.under);
            packer.display(choice.owner);
            packer.optional(choice.impasse.map(|it| format!("{} {}", it.attribute(), it.name())));
            packer.text(if choice.is_side_by_side { "side by side" } else { "" });
        });
        packer.each(&choice.absent, write_reason);
        choice.candidates.iter().for_each(|candidate| write_candidate(packer, candidate));
    });
}

/// What it is and how it fares, its rank, its weight, and then its reasons.
fn write_candidate(packer: &mut Packer, candidate: &Candidate) {
    packer.list(|packer| {
        packer.list(|packer| {
            packer.text(&candidate.path);
            packer.text(&candidate.label);
            packer.display(candidate.identifier);
            packer.position(candidate.position.as_ref());
            packer.text(match candidate.status {
                CandidateStatus::Selected => "selected",
                status if status.is_unfit() => "unfit",
                _ => "beaten",
            });
            packer.display(candidate.status);
            packer.optional(candidate.winner.as_ref().filter(|_| !candidate.status.is_unfit()));
        });
        packer.optional(candidate.rank.map(|rank| rank as f32));
        packer.optional(candidate.weight.map(|weight| weight as f32));
        candidate.reasons.iter().for_each(|reason| write_reason(packer, reason));
    });
}
