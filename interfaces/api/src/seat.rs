//! One player's place at a session or on a roster: its turn in the loop, and the tally of what it has done.

use serde::{Deserialize, Serialize};
use tercel_engine::{
    Agent, Brains, Budget, Change, Command, Decision, Frame, KnowledgeBase, Lane, Notices, Object, Observer,
    RestoreError, Senses, Status, Stop, Symbol, Until, Vocabulary, Warning,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{selections::Selections, session::Notice};

/// How far down a command's parameters count towards the digest.
const COMMAND_DEPTH: usize = 3;

pub(crate) struct Seat<State> {
    pub(crate) player: usize,
    /// What is kept beside the agent, such as its controls.
    pub(crate) state: State,
    pub(crate) tally: Tally,
}

#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) history: History,
    /// Only a session keeps them.
    pub(crate) selections: Option<Selections>,
    pub(crate) notices: Notices,
    /// What the agent has written this tick, if anyone listens.
    pub(crate) speech: Option<String>,
}

/// What a snapshot keeps of a player beside its agent.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct History {
    /// A hash of every decision and command so far.
    pub(crate) digest: u64,
    pub(crate) interrupts: u64,
    stopped: Option<Box<Stopped>>,
}

/// When and why an agent stopped. It thinks no more until it is reloaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stopped {
    /// The tick, counted from 1.
    pub tick: u64,
    /// It has halted, or spent a budget.
    pub reason: Stop,
}

/// One agent's part in a tick of a [`Roster`](crate::Roster): it senses, and then it acts.
///
/// An agent that does not act sits the tick out, and one that acts without sensing keeps its last reading.
pub struct Turn<'a> {
    player: usize,
    agent: &'a mut Agent,
    tally: &'a mut Tally,
    vocabulary: &'a Vocabulary,
    brains: &'a Brains,
    until: Until,
}

/// A new agent for a game. `is_tree` is what its [vocabulary says](Vocabulary::is_tree).
pub(crate) fn recruit(knowledge: &KnowledgeBase, seed: u64, budget: Budget, is_tree: bool) -> Agent {
    let agent = Agent::new(knowledge, seed).with_budget(budget);
    if is_tree { agent.selective() } else { agent }
}

impl<State> Seat<State> {
    pub(crate) fn new(player: usize, state: State) -> Self {
        Self { player, state, tally: Tally::default() }
    }

    pub(crate) fn turn<'a>(
        &'a mut self,
        agent: &'a mut Agent,
        (vocabulary, brains): (&'a Vocabulary, &'a Brains),
        until: Until,
    ) -> (&'a mut State, Turn<'a>) {
        self.tally.speech.iter_mut().for_each(String::clear);
        if agent.end().is_none() && self.tally.history.stopped.take().is_some() {
            self.tally.notices.start_afresh();
        }
        (&mut self.state, Turn { player: self.player, agent, tally: &mut self.tally, vocabulary, brains, until })
    }

    /// Its new troubles in this tick. An agent can stop in any of its host's calls, so that is looked for only now.
    pub(crate) fn take_notices(&mut self, agent: &Agent, tick: u64) -> impl Iterator<Item = Notice> {
        let Tally { history, notices, .. } = &mut self.tally;
        if notices.add_end(agent.end()) && history.stopped.is_none() {
            history.stopped = agent.end().map(|reason| Box::new(Stopped { tick, reason: reason.clone() }));
        }
        let player = self.player;
        std::mem::take(&mut notices.new).into_iter().map(move |text| Notice { player, text })
    }

    pub(crate) fn stopped(&self, agent: &Agent) -> Option<&Stopped> {
        self.tally.history.stopped.as_deref().filter(|_| agent.end().is_some())
    }

    pub(crate) fn reload(&mut self, agent: &mut Agent, knowledge: &KnowledgeBase) -> Result<(), RestoreError> {
        agent.reload(knowledge).map(|()| self.forget_troubles())
    }

    /// For another agent, or other knowledge.
    pub(crate) fn forget_troubles(&mut self) {
        self.tally.history.stopped = None;
        self.tally.notices.start_afresh();
    }
}

impl Turn<'_> {
    /// Whose turn it is.
    pub fn player(&self) -> usize {
        self.player
    }

    /// The agent, as it is now.
    pub fn agent(&self) -> &Agent {
        self.agent
    }

    /// What it has written in this turn, if the roster [listens](crate::Roster::listening).
    pub fn speech(&self) -> &str {
        self.tally.speech.as_deref().unwrap_or_default()
    }

    /// Adds a trouble that the host has found to the agent's notices, unless it has been told before.
    pub fn notice(&mut self, text: impl Into<String>) {
        self.tally.notices.add(text.into());
    }

    /// Tells the agent all that it senses now.
    pub fn sense(&mut self, write: impl for<'a, 'reading> FnOnce(&mut Senses<'a, 'reading>)) {
        self.agent.sense_with(self.brains, write);
    }

    /// Thinks within its budget, and gives `obey` each new or held command, which may lack a parameter. One that is
    /// outside the vocabulary is a notice instead. An agent that has stopped does nothing.
    pub fn act(&mut self, mut obey: impl FnMut(Command<'_>) -> Status) {
        if self.agent.end().is_some() {
            return;
        }
        let stop = self.agent.step(self.until, self.tally);
        let Tally { history, notices, .. } = &mut *self.tally;
        history.interrupts = history.interrupts.saturating_add(matches!(stop, Stop::Interrupted(_)).into());
        notices.add_pause(&stop);
        self.agent.update_eligibility();
        self.agent.take_commands(|command| {
            history.digest = hash_command(history.digest, command);
            if let Err(mismatch) = self.vocabulary.check_command(command) {
                notices.add(format_args!("gave a bad command: {mismatch}"));
                return Status::Error;
            }
            let status = obey(command);
            // Any other refusal may be the game's ordinary answer, as when a target has just gone.
            if status == Status::Error && lacks_all_parameters(command, self.vocabulary) {
                notices.add(format_args!("gave `{}` with no parameters, and the game refused it", command.name()));
            }
            status
        });
    }
}

/// Whether a command has none of the parameters that are declared for it, and there are some.
fn lacks_all_parameters(command: Command<'_>, vocabulary: &Vocabulary) -> bool {
    let kind = command.name().as_text().and_then(|name| vocabulary.commands.get(name));
    let declared = kind.and_then(|kind| kind.fields(&vocabulary.commands)).filter(|fields| !fields.is_empty());
    command
        .parameters()
        .zip(declared)
        .is_some_and(|(given, declared)| declared.keys().all(|it| given.get(it).is_none()))
}

impl Tally {
    fn count<'a>(&mut self, names: impl Iterator<Item = Symbol<'a>> + Clone) -> u64 {
        let hash = names.clone().fold(0, hash_symbol);
        if let Some(selections) = &mut self.selections {
            selections.count(hash, || names.map(|name| name.to_string()).collect::<Vec<_>>().join("/"));
        }
        hash
    }
}

/// What a state adds to the path of operators.
fn step_of(frame: Frame<'_>) -> Option<Symbol<'_>> {
    frame.operator_name().or_else(|| frame.operator().map(|_| Symbol::Text("(unnamed)")))
}

impl Observer for Tally {
    fn decided(&mut self, decision: Decision<'_>) {
        let what = match decision.change() {
            Change::Operator => self.count(decision.stack().filter_map(step_of)),
            Change::Impasse(impasse) => 1 + impasse as u64,
            _ => 0,
        };
        self.history.digest = hash_number(self.history.digest ^ decision.frame().depth() as u64, what);
    }

    fn started(&mut self, lane: &Lane<'_>) {
        self.history.digest = hash_number(self.history.digest, self.count(lane.names()));
    }

    fn wants_text(&self) -> bool {
        self.speech.is_some()
    }

    fn wrote(&mut self, text: &str) {
        if let Some(speech) = self.speech.as_mut().filter(|speech| speech.len() < 1 << 16) {
            speech.push_str(text);
        }
    }

    fn warned(&mut self, warning: Warning) {
        self.notices.warned(warning);
    }
}

pub(crate) fn hash_number(seed: u64, number: u64) -> u64 {
    xxh3_64_with_seed(&number.to_le_bytes(), seed)
}

/// An identifier's name is left out, since it means nothing.
fn hash_symbol(seed: u64, symbol: Symbol) -> u64 {
    match symbol {
        Symbol::Identifier(_) => hash_number(seed, 0),
        Symbol::Text(text) => xxh3_64_with_seed(text.as_bytes(), seed),
        Symbol::Integer(integer) => hash_number(!seed, integer as u64),
        Symbol::Float(float) => hash_number(seed.rotate_left(1), float.to_bits()),
    }
}

fn hash_command(seed: u64, command: Command) -> u64 {
    let parameters = command.parameters().map_or(0, |parameters| hash_object(parameters, COMMAND_DEPTH));
    hash_number(hash_symbol(hash_symbol(seed, command.name()), command.value()), parameters)
}

/// A sum, so that the order of the elements does not matter.
fn hash_object(object: Object, depth: usize) -> u64 {
    object.unordered().fold(0, |sum: u64, element| {
        let below = element.object().filter(|_| depth > 1).map_or(0, |inner| hash_object(inner, depth - 1));
        sum.wrapping_add(hash_symbol(hash_symbol(below, element.attribute()), element.value()))
    })
}
