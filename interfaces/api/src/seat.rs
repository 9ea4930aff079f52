//! One player's place at a session or on a roster: its turn in the loop, and the tally of what it has done.

use std::fmt::{self, Write};

use tercel_engine::{
    Agent, Budget, Change, Command, Decision, Frame, KnowledgeBase, Lane, Object, Observer, Senses, Status, Stop,
    Symbol, Until, Vocabulary, Warning,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    brain::{Brains, Pupil},
    pacing::Pace,
    selections::Selections,
    session::Notice,
};

/// A player's first troubles say what is wrong; thousands more would not.
const MOST_NOTICES: usize = 8;
/// How far down a command's parameters count towards the digest.
const COMMAND_DEPTH: usize = 3;

pub(crate) struct Seat<State> {
    pub(crate) player: usize,
    /// What is kept beside the agent, such as its controls.
    pub(crate) state: State,
    pub(crate) tally: Tally,
    pub(crate) pace: Pace,
    pub(crate) pupil: Option<Box<Pupil>>,
}

#[derive(Default)]
pub(crate) struct Tally {
    /// A hash of every decision and command so far.
    pub(crate) digest: u64,
    /// If anyone asks.
    pub(crate) selections: Option<Selections>,
    pub(crate) interrupts: u64,
    /// Troubles that have yet to be passed on.
    notices: Vec<String>,
    /// The hashes of those already told.
    told: Vec<u64>,
    /// What the agent has written this tick, if anyone listens.
    pub(crate) speech: Option<String>,
}

/// One agent's part in a tick of a [`Roster`](crate::Roster): it senses, and then it acts.
///
/// An agent that does not act sits the tick out, and one that acts without sensing keeps its last reading.
pub struct Turn<'a> {
    player: usize,
    agent: &'a mut Agent,
    tally: &'a mut Tally,
    pupil: Option<&'a mut Pupil>,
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
        Self { player, state, tally: Tally::default(), pace: Pace::default(), pupil: None }
    }

    pub(crate) fn turn<'a>(
        &'a mut self,
        agent: &'a mut Agent,
        (vocabulary, brains): (&'a Vocabulary, &'a Brains),
        until: Until,
    ) -> (&'a mut State, Turn<'a>) {
        self.tally.speech.iter_mut().for_each(String::clear);
        Pupil::follow(&mut self.pupil, agent);
        let (player, pupil) = (self.player, self.pupil.as_deref_mut());
        (&mut self.state, Turn { player, agent, tally: &mut self.tally, pupil, vocabulary, brains, until })
    }

    pub(crate) fn take_notices(&mut self) -> impl Iterator<Item = Notice> {
        std::mem::take(&mut self.tally.notices).into_iter().map(|text| Notice { player: self.player, text })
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
        self.tally.notice(text.into());
    }

    /// Tells the agent all that it senses now.
    pub fn sense(&mut self, write: impl for<'a, 'reading> FnOnce(&mut Senses<'a, 'reading>)) {
        self.agent.sense(|senses| {
            write(senses);
            self.pupil.iter().for_each(|pupil| pupil.sense(self.brains, senses));
        });
    }

    /// Thinks within its budget, and gives `obey` each new or held command, which may lack a parameter. One that is
    /// outside the vocabulary is a notice instead. An agent that has stopped for good does nothing.
    pub fn act(&mut self, mut obey: impl FnMut(Command<'_>) -> Status) {
        if self.agent.end().is_some() {
            return;
        }
        let stop = self.agent.step(self.until, self.tally);
        self.tally.note_stop(&stop);
        self.pupil.iter_mut().for_each(|pupil| pupil.watch(self.agent));
        self.agent.take_commands(|command| {
            self.tally.digest = hash_command(self.tally.digest, command);
            if let Err(mismatch) = self.vocabulary.check_command(command) {
                self.tally.notice(format_args!("gave a bad command: {mismatch}"));
                return Status::Error;
            }
            let status = obey(command);
            // Any other refusal may be the game's ordinary answer, as when a target has just gone.
            if status == Status::Error && lacks_all_parameters(command, self.vocabulary) {
                self.tally
                    .notice(format_args!("gave `{}` with no parameters, and the game refused it", command.name()));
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
    fn note_stop(&mut self, stop: &Stop) {
        self.interrupts += u64::from(matches!(stop, Stop::Interrupted(_)));
        if stop.is_final() {
            self.notices.push(stop.to_string());
        } else if matches!(stop, Stop::Interrupted(_) | Stop::Paused(_)) {
            self.notice(stop);
        }
    }

    /// A trouble may come again in every tick, so the words are only hashed until they prove to be new.
    fn notice(&mut self, text: impl fmt::Display) {
        if self.told.len() < MOST_NOTICES {
            let mut words = Words(0);
            _ = write!(words, "{text}");
            if !self.told.contains(&words.0) {
                self.told.push(words.0);
                self.notices.push(text.to_string());
            }
        }
    }

    fn count<'a>(&mut self, names: impl Iterator<Item = Symbol<'a>> + Clone) -> u64 {
        let hash = names.clone().fold(0, hash_symbol);
        if let Some(selections) = &mut self.selections {
            selections.count(hash, || names.map(|name| name.to_string()).collect::<Vec<_>>().join("/"));
        }
        hash
    }
}

/// A hash of the pieces of text that have been written to it.
struct Words(u64);

impl fmt::Write for Words {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.0 = xxh3_64_with_seed(piece.as_bytes(), self.0);
        Ok(())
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
        self.digest = hash_number(self.digest ^ decision.frame().depth() as u64, what);
    }

    fn started(&mut self, lane: &Lane<'_>) {
        self.digest = hash_number(self.digest, self.count(lane.names()));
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
        self.notice(format_args!("had a fault at {warning}"));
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
