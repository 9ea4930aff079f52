//! What a roster notes of one agent while it thinks: its digest, its troubles, its speech and its selections.

use std::fmt;

use serde::{Deserialize, Serialize};
use tercel_engine::{
    Agent, Change, Command, Decision, Frame, Lane, Notices, Observer, Stop, Symbol, TurnObserver, Warning,
};

use super::{
    digest::{hash_command, hash_number, hash_symbol},
    selections::Selections,
};

/// Once an agent has written this many bytes in a turn, the rest is dropped.
const LONGEST_SPEECH: usize = 1 << 16;

/// The observer of one player's turns.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) history: History,
    /// Present if the host wants them counted, as a session does.
    pub(crate) selections: Option<Selections>,
    pub(crate) notices: Notices,
    /// What the agent has written in this turn, if the host listens.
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

/// A trouble of one agent's, such as an interrupt, a bad command or a spent budget. Each of its first eight is told
/// once, and the rest are counted, in a notice at 1, 10, 100 and so on. That it has stopped is always told.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notice {
    /// The player whose agent it is.
    pub player: usize,
    /// Words that follow the player's name.
    pub text: String,
}

impl Tally {
    pub(super) fn begin_turn(&mut self, agent: &Agent) {
        if let Some(speech) = &mut self.speech {
            speech.clear();
        }
        // The host may have revived the agent directly, without the roster's knowing.
        if agent.end().is_none() && self.history.stopped.is_some() {
            self.forget_troubles();
        }
    }

    /// The agent's new troubles in this tick. It can stop in any of its host's calls, so that is looked for only now.
    pub(super) fn take_notices(&mut self, agent: &Agent, tick: u64) -> Vec<String> {
        if self.notices.add_end(agent.end()) && self.history.stopped.is_none() {
            self.history.stopped = agent.end().map(|reason| Box::new(Stopped { tick, reason: reason.clone() }));
        }
        self.notices.take_new()
    }

    pub(super) fn stopped(&self, agent: &Agent) -> Option<&Stopped> {
        self.history.stopped.as_deref().filter(|_| agent.end().is_some())
    }

    /// Lets the troubles of another agent, or of other knowledge, be told.
    pub(super) fn forget_troubles(&mut self) {
        self.history.stopped = None;
        self.notices.start_afresh();
    }

    /// Counts a selection of the operator at the end of this path, and returns the path's hash.
    fn count_selection<'a>(&mut self, path: impl Iterator<Item = Symbol<'a>> + Clone) -> u64 {
        let hash = path.clone().fold(0, hash_symbol);
        if let Some(selections) = &mut self.selections {
            selections.count(hash, || path.map(|name| name.to_string()).collect::<Vec<_>>().join("/"));
        }
        hash
    }
}

/// What a state adds to the path of operators.
fn path_step(frame: Frame<'_>) -> Option<Symbol<'_>> {
    frame.operator_name().or_else(|| frame.operator().map(|_| Symbol::Text("(unnamed)")))
}

impl Observer for Tally {
    fn decided(&mut self, decision: Decision<'_>) {
        let outcome = match decision.change() {
            Change::Operator => self.count_selection(decision.stack().filter_map(path_step)),
            Change::Impasse(impasse) => 1 + impasse as u64,
            _ => 0,
        };
        self.history.digest = hash_number(self.history.digest ^ decision.frame().depth() as u64, outcome);
    }

    fn started(&mut self, lane: &Lane<'_>) {
        self.history.digest = hash_number(self.history.digest, self.count_selection(lane.names()));
    }

    fn wants_text(&self) -> bool {
        self.speech.is_some()
    }

    fn wrote(&mut self, text: &str) {
        if let Some(speech) = &mut self.speech
            && speech.len() < LONGEST_SPEECH
        {
            speech.push_str(text);
        }
    }

    fn warned(&mut self, warning: Warning) {
        self.notices.warned(warning);
    }
}

impl TurnObserver for Tally {
    fn step_ended(&mut self, stop: &Stop) {
        if let Stop::Interrupted(_) = stop {
            self.history.interrupts = self.history.interrupts.saturating_add(1);
        }
        self.notices.step_ended(stop);
    }

    fn command_given(&mut self, command: Command<'_>) {
        self.history.digest = hash_command(self.history.digest, command);
    }

    fn command_refused(&mut self, words: fmt::Arguments<'_>) {
        self.notices.command_refused(words);
    }
}
