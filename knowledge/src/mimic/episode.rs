//! What one player sensed, meant and did, taken from a log.

use std::{
    io::{Read, Seek},
    sync::Arc,
};

use foldhash::HashSet;
use indexmap::IndexSet;
use tercel_engine::{
    Impasse, Status, Vocabulary,
    log::{Call, Datum, Log, Order, Reading, Step, StepRecord, Turn},
};

use super::error::{MAX_TICKS, MimicError};

/// How many of a log's agents an error offers.
const MAX_NAMES: usize = 256;

/// Goals, from the top down.
pub(super) type Stack = Vec<Arc<str>>;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Observation {
    pub(super) reading: Reading,
    pub(super) goals: Vec<Stack>,
    /// Those that the game did not refuse.
    pub(super) commands: Vec<Order>,
    /// Whether it is the player's first, so that nothing before it is remembered.
    pub(super) is_first: bool,
}

/// One player's turns in one log: sensors, goals and commands, and nothing of its knowledge.
#[derive(Clone, Debug, PartialEq)]
pub struct Episode {
    pub(super) vocabulary: Option<Vocabulary>,
    pub(super) observations: Vec<Observation>,
}

/// Follows a player from turn to turn.
#[derive(Default)]
struct Follower {
    reading: Reading,
    /// The operators that its decisions have selected.
    stack: Stack,
    /// Its lanes, once the log has begun to tell them.
    told: Option<Vec<Stack>>,
    has_played: bool,
}

fn name(datum: &Datum) -> Arc<str> {
    match datum {
        Datum::Text(text) => text.clone(),
        // Each operator would be a goal of its own.
        Datum::Identifier(_) => "unnamed".into(),
        number => number.to_string().into(),
    }
}

fn stacks(lanes: &[Vec<Datum>]) -> Vec<Stack> {
    lanes.iter().map(|lane| lane.iter().map(name).collect()).collect()
}

impl Follower {
    /// Returns the stack as it stood after the last selection, if there was one.
    fn think(&mut self, thought: &StepRecord) -> Option<Stack> {
        let mut selected = None;
        for step in &thought.steps {
            match *step {
                // Below a tie, operators are imagined, and are no goals.
                Step::Operator(depth, ref operator) if depth <= self.stack.len() => {
                    self.stack.truncate(depth);
                    self.stack.push(operator.as_ref().map_or("unnamed".into(), name));
                    selected = Some(self.stack.clone());
                }
                Step::Wait(depth) | Step::Impasse(depth, Impasse::OperatorNoChange) => self.stack.truncate(depth),
                Step::Impasse(depth, _) => self.stack.truncate(depth.saturating_sub(1)),
                _ => {}
            }
        }
        selected
    }

    fn follow(&mut self, turn: &Turn) -> Option<Observation> {
        let mut commands = Vec::new();
        let mut selected = None;
        let mut has_thought = false;
        for call in &turn.calls {
            match call {
                Call::Sense(reading) => self.reading = reading.clone(),
                Call::Think(thought) => {
                    selected = self.think(thought).or(selected);
                    has_thought = true;
                }
                Call::Commands(orders) => commands.extend_from_slice(orders),
                Call::Goals(lanes) => self.told = Some(stacks(lanes)),
                _ => {}
            }
        }
        let goals = match (turn.demonstration(), &self.told) {
            (Some(shown), _) => {
                commands.clone_from(&shown.commands);
                stacks(&shown.goals)
            }
            _ if !has_thought => return None,
            (None, Some(lanes)) if !lanes.is_empty() => lanes.clone(),
            (None, None) if !self.stack.is_empty() => vec![self.stack.clone()],
            // An operator that gave its command and was done within the tick is still what the tick was for.
            _ => selected.into_iter().collect(),
        };
        // Several rules may give the very same command, which to a game is one.
        let mut seen = HashSet::default();
        commands.retain(|order| order.status != Status::Error && seen.insert(order.to_string()));
        let is_first = !std::mem::replace(&mut self.has_played, true);
        Some(Observation { reading: self.reading.clone(), goals, commands, is_first })
    }
}

impl Episode {
    /// Reads the turns of the agent with this name, from a log that has just been opened.
    pub fn read<R: Read + Seek>(log: &mut Log<R>, agent: &str) -> Result<Self, MimicError> {
        let wanted = agent.to_owned();
        log.only(move |member| member.name == wanted);
        let mut observations = Vec::new();
        let mut follower = None;
        let mut others = IndexSet::new();
        while let Some(tick) = log.next_tick()? {
            if !tick.joined.is_empty() {
                follower = Some(Follower::default());
            }
            match &mut follower {
                Some(follower) => observations.extend(tick.turns.iter().filter_map(|turn| follower.follow(turn))),
                None if others.len() < MAX_NAMES => {
                    others.extend(log.members().take(MAX_NAMES).map(|member| member.name.clone()));
                }
                None => {}
            }
            if observations.len() > MAX_TICKS {
                return Err(MimicError::TooLong);
            }
        }
        if follower.is_none() {
            Err(MimicError::UnknownAgent { name: agent.into(), known: others.into_iter().collect() })
        } else if observations.iter().all(|observation| observation.goals.is_empty()) {
            Err(MimicError::NoAnnotations(agent.into()))
        } else {
            Ok(Self { vocabulary: log.about().vocabulary.clone(), observations })
        }
    }

    /// How many turns it has.
    pub fn ticks(&self) -> usize {
        self.observations.len()
    }

    /// The game's sensors and commands, if the log tells them.
    pub fn vocabulary(&self) -> Option<&Vocabulary> {
        self.vocabulary.as_ref()
    }

    /// Takes off up to this many of its last turns, as an episode of their own.
    #[must_use]
    pub fn split_off_last(&mut self, ticks: usize) -> Self {
        let mut observations = self.observations.split_off(self.observations.len().saturating_sub(ticks));
        for observation in observations.iter_mut().take(1) {
            observation.is_first = true;
        }
        Self { vocabulary: self.vocabulary.clone(), observations }
    }
}
