//! What waits for one agent's next turn, and what its last turn has left for the host.

use serde::Serialize;
use tercel_engine::{Agent, OwnedCommand, Sensed, Status};

use crate::roster::Turn;

/// What one agent did in a [tick](super::JsonRoster::play). A field with nothing to say is not serialized.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TurnReport {
    /// Its new and held commands, oldest first.
    pub commands: Vec<OwnedCommand>,
    /// Its selected operators: for each [lane](Agent::lanes), their names from the top down.
    pub stack: Vec<Vec<String>>,
    /// What its rules wrote.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub wrote: String,
    /// Why it has stopped, if it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    /// Its new troubles.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

pub(super) fn stack(agent: &Agent) -> Vec<Vec<String>> {
    agent.lanes().iter().map(|lane| lane.names().map(|name| name.to_string()).collect()).collect()
}

#[derive(Default)]
pub(super) struct Mailbox {
    /// It is kept after it has been sensed, because an agent that is revived must sense it again.
    reading: Option<Sensed>,
    has_sensed: bool,
    /// Present if the agent had a turn in the last tick.
    report: Option<TurnReport>,
    /// Those that wait for its next report.
    notices: Vec<String>,
}

impl Mailbox {
    pub(super) fn post(&mut self, reading: Sensed) {
        self.reading = Some(reading);
        self.has_sensed = false;
    }

    pub(super) fn sense_again(&mut self) {
        self.has_sensed = false;
    }

    pub(super) fn report(&self) -> Option<&TurnReport> {
        self.report.as_ref()
    }

    pub(super) fn add_notice(&mut self, notice: String) {
        self.notices.push(notice);
    }

    pub(super) fn take_report(&mut self) -> Option<TurnReport> {
        let report = self.report.take()?;
        Some(TurnReport { notices: std::mem::take(&mut self.notices), ..report })
    }

    /// Takes a turn on the last reading, new or not, and reports its commands and speech. Commands that are named in
    /// `pending` are left without a status.
    pub(super) fn take_turn(&mut self, turn: &mut Turn<'_>, pending: &[String]) -> &mut TurnReport {
        if !self.has_sensed
            && let Some(reading) = &self.reading
        {
            turn.sense(|senses| reading.write(senses));
        }
        self.has_sensed = true;
        let vocabulary = turn.vocabulary();
        let mut commands = Vec::new();
        turn.try_act(|command| {
            commands.push(OwnedCommand::new(command, vocabulary)?);
            Ok(if pending.iter().any(|name| command.is(name)) { Status::Pending } else { Status::Complete })
        });
        self.report.insert(TurnReport { commands, wrote: turn.speech().into(), ..TurnReport::default() })
    }

    /// Takes a turn that uses the reading up, and whose report also has the stack. That is read during the turn,
    /// because looking into an agent afterwards could unpack it.
    pub(super) fn take_turn_in_full(&mut self, turn: &mut Turn<'_>, pending: &[String]) {
        let report = self.take_turn(turn, pending);
        report.stack = stack(turn.agent());
        report.stopped = turn.agent().end().map(ToString::to_string);
        self.reading = None;
    }
}
