//! Thinking again from a log's inputs, and checking the outcome against it.

use std::{
    collections::BTreeMap,
    fmt,
    io::{Read, Seek},
    sync::Arc,
};

use foldhash::{HashMap, HashSet};

use super::{
    Call, Datum, HostCall, Log, LogError, Member, Order, StepRecord, Tick, edits::EditReplay, reader::unpack,
    turn::Decoder,
};
use crate::{
    agent::{Agent, Controls},
    compile::KnowledgeBase,
    cycle::{Extent, Listener, Listeners, Observer},
    explain::Inspector,
    functions::HostResult,
    io::Status,
    journal::{Journal, PANICKED},
    snapshot::{RestoreError, Saved, operators::stored::Operators, version_1},
    symbol::{Identifier, Symbol},
};

/// The most of what an agent writes in one tick that is kept.
const MOST_SPEECH: usize = 1 << 16;

/// The first place where a replay parts from its log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// When.
    pub tick: u64,
    /// Who.
    pub agent: String,
    /// What it did in the log, as words that follow its name.
    pub recorded: String,
    /// What it did this time.
    pub replayed: String,
    /// The first call of a host function that it has made and the log has no result for, which may be the cause.
    pub unrecorded: Option<String>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tick, agent, recorded, replayed, unrecorded } = self;
        write!(f, "at tick {tick}, {agent} {replayed}, but in the log it {recorded}")?;
        match unrecorded {
            Some(call) => write!(f, "; the log has no result for its call {call}"),
            None => Ok(()),
        }
    }
}

/// Why a replay cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// The log cannot be read.
    #[error(transparent)]
    Log(#[from] LogError),
    /// An agent has not done as it did.
    #[error("{0}")]
    Parted(Box<Difference>),
    /// An agent cannot take up its state or its knowledge.
    #[error("{agent} cannot be restored: {error}")]
    Restore {
        /// Who.
        agent: String,
        /// Why not.
        error: RestoreError,
    },
}

/// An agent of a replay.
pub struct Player {
    member: Arc<Member>,
    agent: Agent,
    knowledge: u64,
    /// What looks into it from its next turn on, if anything.
    pub inspector: Option<Inspector>,
    speech: Speech,
    /// Whether it has other knowledge than the log's, and so ignores the log's reloads.
    is_substitute: bool,
    /// Its own names for the log's commands, where they differ.
    aliases: HashMap<Identifier, Identifier>,
    edits: EditReplay,
    /// Those before the last restart that has been replayed.
    earlier_decisions: u64,
    unrecorded: Option<String>,
}

/// What an inspected agent writes.
struct Speech(Option<String>);

impl Observer for Speech {
    fn wants_text(&self) -> bool {
        self.0.is_some()
    }

    fn wrote(&mut self, text: &str) {
        for speech in self.0.iter_mut().filter(|speech| speech.len() < MOST_SPEECH) {
            speech.push_str(text);
        }
    }
}

/// Answers calls of host functions with the results that the log has for this step.
struct RecordedCalls<'a> {
    calls: &'a [HostCall],
    next: usize,
    unrecorded: &'a mut Option<String>,
}

impl Observer for RecordedCalls<'_> {}

impl Listener for RecordedCalls<'_> {
    fn call(&mut self, function: &str, arguments: &[Symbol<'_>], body: &mut dyn FnMut() -> HostResult) -> HostResult {
        let is_same = |&index: &usize| {
            let call = &self.calls[index];
            *call.function == *function
                && call.arguments.len() == arguments.len()
                && call.arguments.iter().zip(arguments).all(|(recorded, &given)| recorded.is_like(given))
        };
        let Some(index) = (self.next..self.calls.len()).chain(0..self.next).find(is_same) else {
            let words = arguments.iter().map(|argument| format!(" {}", argument.spelled()));
            let call = || format!("({function}{})", words.collect::<String>());
            // A question to the agent's team has no words that an author would know.
            if !function.starts_with(':') {
                self.unrecorded.get_or_insert_with(call);
            }
            return body();
        };
        self.next = index + 1;
        match &self.calls[index].result {
            Ok(value) => Ok(value.as_ref().and_then(|value| value.symbol().to_constant())),
            Err(cause) => Err(cause.to_string()),
        }
    }
}

/// What a fresh journal has noted. Reading a replay back as a log is read makes the two comparable.
fn read_back(journal: &Journal) -> Option<Call> {
    Decoder::default().calls(&journal.delta.encoder.0, &[], &[]).ok()?.pop()
}

/// The words for the log and for the replay, if they differ.
type Divergence = Option<(String, String)>;

impl Player {
    /// Who it is.
    pub fn member(&self) -> &Member {
        &self.member
    }

    /// The agent, as the last tick left it.
    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    /// The number of the [knowledge](Log::knowledge) that it had in the log at the end of the last tick.
    pub fn knowledge_number(&self) -> u64 {
        self.knowledge
    }

    /// The agent's [decisions](Agent::decisions), with those before any [restart](Controls::restart) that was replayed.
    pub fn decisions(&self) -> u64 {
        self.earlier_decisions.saturating_add(self.agent.decisions())
    }

    /// What it wrote in the last tick, if it has an inspector.
    pub fn speech(&self) -> &str {
        self.speech.0.as_deref().unwrap_or_default()
    }

    fn think(&mut self, recorded: &StepRecord, is_checked: bool) -> Divergence {
        if recorded.stop == PANICKED {
            // The host's panic cannot be brought about again.
            self.agent.mind.abandon();
            return None;
        }
        let mut echo = Journal::default();
        let mut recorded_calls =
            RecordedCalls { calls: &recorded.host_calls, next: 0, unrecorded: &mut self.unrecorded };
        // A run has a step for each decision. One more shows a difference, however many the log claims were asked for.
        let extent = match recorded.extent {
            Extent::Decisions(asked) if is_checked => Extent::Decisions(asked.min(recorded.steps.len() as u64 + 1)),
            extent => extent,
        };
        echo.think(extent);
        let mut host = Listeners::new(&mut self.speech);
        let mut prompted = host.with(&mut recorded_calls);
        let listeners = prompted.with(&mut echo);
        let stop = match &mut self.inspector {
            Some(inspector) => inspector.think(&mut self.agent, extent, listeners),
            None => self.agent.think(extent, listeners),
        };
        drop(prompted);
        echo.stop(&stop);
        let Some(Call::Think(replayed)) = read_back(&echo) else { unreachable!("a journal reads back") };
        let is_like = |(one, other): &(&super::Step, &super::Step)| one.is_like(other);
        let same = recorded.steps.iter().zip(&replayed.steps).take_while(is_like).count();
        let words = |thought: &StepRecord| match thought.steps.get(same) {
            Some(step) => step.to_string(),
            None => format!("decided no more ({})", thought.stop),
        };
        let is_same = same == recorded.steps.len().max(replayed.steps.len()) && recorded.stop == replayed.stop;
        (is_checked && !is_same).then(|| (words(recorded), words(&replayed)))
    }

    fn command(&mut self, recorded: &[Order]) -> Divergence {
        let mut echo = Journal::default();
        let mut statuses = recorded.iter().map(|order| order.status);
        echo.commands(|noted| self.agent.take_commands(noted), |_| statuses.next().unwrap_or(Status::Pending));
        let Some(Call::Commands(replayed)) = read_back(&echo) else { unreachable!("a journal reads back") };
        if recorded.len() != replayed.len() || !recorded.iter().zip(&replayed).all(|(one, other)| one.is_like(other)) {
            let words = |orders: &[Order]| match orders {
                [] => "gave no command".into(),
                _ => format!("commanded {}", orders.iter().map(Order::to_string).collect::<Vec<_>>().join(", ")),
            };
            return Some((words(recorded), words(&replayed)));
        }
        self.aliases.retain(|_, own| self.agent.has_command(*own));
        for pair in recorded.iter().zip(&replayed).map(|(one, other)| (&one.value, &other.value)) {
            if let (&Datum::Identifier(logged), &Datum::Identifier(own)) = pair {
                if logged == own {
                    self.aliases.remove(&logged)
                } else {
                    self.aliases.insert(logged, own)
                };
            }
        }
        None
    }
}

type Substitution = Box<dyn Fn(&Member) -> Option<KnowledgeBase> + Send + Sync>;

/// A log's agents, thinking again with no game.
pub struct Replay<R> {
    log: Log<R>,
    players: BTreeMap<u64, Player>,
    /// A tick that has been read and not yet replayed.
    next: Option<Tick>,
    substitution: Option<Substitution>,
    checks_decisions: bool,
    /// What each agent that joins is given.
    inspector: Option<Inspector>,
}

impl<R: Read + Seek> Replay<R> {
    /// Replays a log that has just been opened or has just [sought](Log::seek).
    pub fn new(log: Log<R>) -> Self {
        Self { log, players: BTreeMap::new(), next: None, substitution: None, checks_decisions: true, inspector: None }
    }

    /// Gives other knowledge to each agent for which `choose` has some.
    #[must_use]
    pub fn with(self, choose: impl Fn(&Member) -> Option<KnowledgeBase> + Send + Sync + 'static) -> Self {
        Self { substitution: Some(Box::new(choose)), ..self }
    }

    /// Lets decisions differ as long as the commands do not, which suits knowledge that has been rearranged.
    #[must_use]
    pub fn only_commands(self) -> Self {
        Self { checks_decisions: false, ..self }
    }

    /// The log.
    pub fn log(&mut self) -> &mut Log<R> {
        &mut self.log
    }

    /// Gives each agent, and each that joins later, a copy of this inspector in place of any that it had.
    pub fn inspect(&mut self, inspector: Option<Inspector>) {
        for player in self.players.values_mut() {
            player.inspector.clone_from(&inspector);
        }
        self.inspector = inspector;
    }

    /// The agents that were in the last tick, in the order of their joining.
    pub fn players(&self) -> impl Iterator<Item = &Player> {
        self.players.values()
    }

    /// Makes `tick` the next, by thinking from the snapshots before it. If the log ends sooner, it stops there.
    pub fn seek(&mut self, tick: u64) -> Result<(), ReplayError> {
        self.log.seek(tick)?;
        self.players.clear();
        self.next = Default::default();
        while self.log.position() + 1 < tick && self.next_tick()?.is_some() {}
        Ok(())
    }

    /// Reads the next tick and seats the agents that join in it, without yet replaying it.
    pub fn prepare(&mut self) -> Result<(), ReplayError> {
        if self.next.is_none() {
            self.players.retain(|&number, _| self.log.has_member(number));
            let Some(mut tick) = self.log.next_tick()? else { return Ok(()) };
            for (member, (knowledge, state)) in tick.joined.iter().zip(std::mem::take(&mut tick.states)) {
                let player = self.seat(member, knowledge, &state)?;
                self.players.insert(member.number, player);
            }
            // One that left before doing anything may already have a successor of its name.
            let turns = tick.turns.iter().filter(|_| !tick.left.is_empty());
            let active: HashSet<_> = turns.map(|turn| turn.agent.number).collect();
            for member in tick.left.iter().filter(|member| !active.contains(&member.number)) {
                self.players.remove(&member.number);
            }
            self.next = Some(tick);
        }
        Ok(())
    }

    /// Replays the next tick and returns what the log says of it, or `None` at the end. After an error, only a
    /// [seek](Self::seek) makes sense.
    pub fn next_tick(&mut self) -> Result<Option<Tick>, ReplayError> {
        self.prepare()?;
        let Some(tick) = self.next.take() else { return Ok(None) };
        for player in self.players.values_mut() {
            player.speech.0 =
                player.inspector.as_mut().map(|inspector| inspector.begin(tick.number)).map(|()| "".into());
        }
        for turn in &tick.turns {
            let Some(player) = self.players.get_mut(&turn.agent.number) else { continue };
            for call in &turn.calls {
                if let Call::Reload(knowledge) | Call::Revival(knowledge) | Call::Revision { knowledge, .. } = *call {
                    player.knowledge = knowledge;
                }
                let mut parting = None;
                match *call {
                    Call::Sense(ref reading) => player.agent.sense(|senses| reading.write(senses)),
                    Call::Think(ref thought) => parting = player.think(thought, self.checks_decisions),
                    Call::Commands(ref orders) => parting = player.command(orders),
                    Call::Answer(command, status) => {
                        player.agent.answer(player.aliases.get(&command).copied().unwrap_or(command), status);
                    }
                    Call::Fail(command, ref reason) => {
                        player.agent.fail(player.aliases.get(&command).copied().unwrap_or(command), reason);
                    }
                    Call::Event(ref name, ref reading) => player.agent.send_reading(name, &|it| reading.write(it)),
                    Call::Trait(ref name, ref value) => {
                        // Other knowledge may lack it.
                        _ = value.symbol().to_constant().map(|value| player.agent.set_trait(name, value));
                    }
                    Call::World(ref shared) => player.agent.share(&shared.1),
                    Call::Goals(_) | Call::Demonstration(_) => {}
                    Call::Edits(ref edits) => player.edits.make(edits, &mut player.agent, &player.aliases),
                    Call::Restart => {
                        player.edits = EditReplay::default();
                        player.earlier_decisions = player.decisions();
                        Controls::of(&mut player.agent).restart();
                    }
                    Call::Reseed(seed) => Controls::of(&mut player.agent).reseed(seed),
                    Call::Reload(_) | Call::Revision { .. } if player.is_substitute => {}
                    Call::Revision { knowledge, ref removed, keeps_episodes } => {
                        let knowledge = self.log.knowledge(knowledge)?;
                        let outcome = Controls::of(&mut player.agent).revise(&knowledge, removed, keeps_episodes);
                        outcome.map_err(|error| unrestored(&turn.agent, error))?;
                    }
                    Call::Reload(number) => {
                        let knowledge = self.log.knowledge(number)?;
                        player.agent.swap_knowledge(&knowledge).map_err(|error| unrestored(&turn.agent, error))?;
                    }
                    Call::Revival(number) => {
                        let own = player.is_substitute.then(|| player.agent.knowledge().clone());
                        let knowledge = own.map_or_else(|| self.log.knowledge(number), Ok)?;
                        player.agent.revive(&knowledge).map_err(|error| unrestored(&turn.agent, error))?;
                    }
                }
                if let Some((recorded, replayed)) = parting {
                    let agent = turn.agent.name.clone();
                    let unrecorded = player.unrecorded.take();
                    let difference = Difference { tick: tick.number, agent, recorded, replayed, unrecorded };
                    return Err(ReplayError::Parted(Box::new(difference)));
                }
            }
        }
        Ok(Some(tick))
    }

    fn seat(&mut self, member: &Arc<Member>, number: u64, state: &[u8]) -> Result<Player, ReplayError> {
        let knowledge = self.log.knowledge(number)?;
        let operators = |state, details| Saved::Operators(Box::new(Operators { details, ..state }));
        let saved = match (&knowledge.0.operators, self.log.version()) {
            (None, ..=4) => unpack(state).map(Saved::Rules),
            (None, _) => unpack(state).map(|(state, memories)| Saved::Rules(state).with_memories(memories)),
            (Some(_), ..=3) => unpack(state).map(Saved::Operators),
            (Some(_), 4) => unpack(state).map(|(state, details)| operators(state, details)),
            (Some(_), _) => {
                unpack(state).map(|(state, details, memories)| operators(state, details).with_memories(memories))
            }
        };
        let mut saved = saved.map_err(|error| self.log.damage(error))?;
        if let (1, Saved::Rules(state)) = (self.log.version(), &mut saved) {
            version_1::widen_budget(state, &knowledge);
        }
        let substitute = self.substitution.as_ref().and_then(|choose| choose(member));
        let agent = match (&substitute, saved.as_newborn()) {
            // One that has yet to think starts exactly as it would have with this knowledge.
            (Some(knowledge), Some((budget, is_selective))) => {
                let agent = Agent::new(knowledge, saved.seed()).with_budget(budget);
                Ok(if is_selective { agent.selective() } else { agent })
            }
            (substitute, _) => Agent::from_saved(substitute.as_ref().unwrap_or(&knowledge), saved),
        };
        Ok(Player {
            member: member.clone(),
            agent: agent.map_err(|error| unrestored(member, error))?,
            knowledge: number,
            inspector: self.inspector.clone(),
            speech: Speech(None),
            is_substitute: substitute.is_some(),
            aliases: HashMap::default(),
            edits: EditReplay::default(),
            earlier_decisions: 0,
            unrecorded: None,
        })
    }
}

fn unrestored(member: &Member, error: RestoreError) -> ReplayError {
    ReplayError::Restore { agent: member.name.clone(), error }
}
