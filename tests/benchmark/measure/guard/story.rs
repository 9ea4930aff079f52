//! What a guard senses and what it orders, whichever way it is written.

use serde::Deserialize;

/// A reading on each line.
pub(super) const STORY: &str = include_str!("../../../guard/story.jsonl");

/// The parameters of `guard.ron`.
const REACH: f64 = 2.0;
const WOUNDED: f64 = 50.0;

/// One tick of the story.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Situation {
    pub(super) health: f64,
    pub(super) at_alarm: bool,
    pub(super) alarm_ringing: bool,
    pub(super) intruder: Option<Intruder>,
}

#[derive(Deserialize)]
pub(super) struct Intruder {
    pub(super) name: String,
    pub(super) distance: f64,
    pub(super) attacking: bool,
    pub(super) entering: bool,
    pub(super) rude: bool,
}

impl Situation {
    pub(super) fn story() -> serde_json::Result<Vec<Self>> {
        STORY.lines().map(serde_json::from_str).collect()
    }

    pub(super) fn is_provoked(&self) -> bool {
        self.intruder.as_ref().is_some_and(|intruder| intruder.attacking || intruder.entering || intruder.rude)
    }

    pub(super) fn is_in_reach(&self) -> bool {
        self.intruder.as_ref().is_some_and(|intruder| intruder.distance <= REACH)
    }

    pub(super) fn could_raise_alarm(&self) -> bool {
        self.is_provoked() && !self.alarm_ringing
    }

    pub(super) fn needs_help(&self) -> bool {
        self.could_raise_alarm() && self.health < WOUNDED
    }
}

/// One tick's commands.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Orders {
    pub(super) stand: bool,
    pub(super) aim: bool,
    pub(super) shout: bool,
    pub(super) strike: bool,
    pub(super) run_to_intruder: bool,
    pub(super) run_to_alarm: bool,
    pub(super) pull_alarm: bool,
}

/// A guard that is written in Rust.
pub(super) trait Guard {
    fn new() -> Self;

    /// `toss` settles the one random choice: true to ring the alarm, false to fight.
    fn tick(&mut self, situation: &Situation, toss: impl FnMut() -> bool) -> Orders;
}
