//! A server's settings, and what it needs from its owner.

use std::{io::Write, time::Duration};

use tercel_api::Brains;
use tercel_engine::{Budget, KnowledgeBase, Vocabulary};

/// Serves agents to clients.
#[derive(Debug)]
#[non_exhaustive]
pub struct Server<P> {
    /// Where knowledge comes from and logs go.
    pub provider: P,
    /// What a client may use.
    pub limits: Limits,
    /// The seed of a client that gives none.
    pub seed: u64,
    /// How many threads one client's agents think on; 0 means one for each core.
    pub threads: usize,
}

impl<P: Provider> Server<P> {
    /// A server with the default limits, and seed 1.
    pub fn new(provider: P) -> Self {
        Self { provider, limits: Limits::default(), seed: 1, threads: 0 }
    }
}

/// What clients may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The bytes of a line, without its ending.
    pub line_bytes: usize,
    /// The agents that one client has at once.
    pub agents: usize,
    /// The clients that are connected at once.
    pub connections: usize,
    /// The bytes of one client's log. There it is cut off, and the game goes on.
    pub log_bytes: u64,
    /// How long a client on TCP may take to send its next whole line, or to take a whole reply.
    pub timeout: Duration,
    /// What each agent may use in a tick.
    pub budget: Budget,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            line_bytes: 4 << 20,
            agents: 10_000,
            connections: 32,
            log_bytes: 16 << 30,
            timeout: Duration::from_secs(300),
            budget: Budget::default(),
        }
    }
}

/// What a server needs from its owner. Clients are numbered from 1, and an error's text is passed on to the client.
pub trait Provider: Sync {
    /// The agents' knowledge, checked against a client's vocabulary. It is asked for again when a client reloads.
    fn knowledge(&self, vocabulary: &Vocabulary) -> Result<Knowledge, String>;

    /// The vocabulary of a game that a client may name instead of declaring its own.
    fn game(&self, name: &str) -> Result<Vocabulary, String> {
        Err(format!("there is no game `{name}`"))
    }

    /// Where to write a client's log, if it is to have one.
    fn log(&self, _client: u64) -> Result<Option<Box<dyn Write + Send + Sync>>, String> {
        Ok(None)
    }

    /// Where a client's communal brains are kept, if they are to outlast it.
    fn brains(&self, _client: u64) -> Result<Option<Box<dyn BrainStore>>, String> {
        Ok(None)
    }

    /// Hears that a client on TCP has come or gone. The words follow the client's name, and may quote what it sent.
    fn report(&self, _client: u64, _news: &str) {}

    /// Whether [`Server::listen`] should see its clients off and return.
    fn is_stopping(&self) -> bool {
        false
    }
}

/// Keeps one client's communal brains.
pub trait BrainStore: Send {
    /// Those that it starts with.
    fn brains(&self) -> Brains;

    /// Whether to save them after so many ticks.
    fn is_due(&self, ticks: u64) -> bool;

    /// Saves them.
    fn save(&mut self, brains: &Brains) -> Result<(), String>;

    /// Saves them for the last time, when the client goes.
    fn finish(&mut self, brains: &Brains) -> Result<(), String> {
        self.save(brains)
    }
}

/// Compiled knowledge, and what a client is told of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Knowledge {
    /// What the client and the log call it.
    pub name: String,
    /// The rules.
    pub base: KnowledgeBase,
    /// What was doubtful when it was checked.
    pub warnings: Vec<String>,
}

impl Knowledge {
    /// This knowledge, with these warnings.
    pub fn new(name: impl Into<String>, base: KnowledgeBase, warnings: Vec<String>) -> Self {
        Self { name: name.into(), base, warnings }
    }
}

/// How a conversation went.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// How many ticks were played.
    pub ticks: u64,
    /// How many lines were answered with an error.
    pub refused: u64,
    /// The first of those errors, with its line's number.
    pub first_refusal: Option<String>,
    /// Why it ended, unless the client said `bye` or closed its end.
    pub failure: Option<String>,
    /// Why its log is not whole, if it is not.
    pub log_failure: Option<String>,
    /// Why its brains were not saved at the end, if they were not.
    pub brain_failure: Option<String>,
}
