//! The commands that a console leaves to its host.

use crate::soar::{
    commands::Command,
    options::{Arguments, whole},
    training::RUN,
};

/// What a command asks of the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// `run`
    Run(Run),
    /// `soar stop`
    Stop {
        /// Whether other agents go on.
        is_alone: bool,
    },
    /// `soar init`, which [`Console::restart`](super::Console::restart) carries out.
    Restart,
}

/// The options of `run`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// What is counted.
    pub unit: Unit,
    /// How many, or `None` to go on until something stops it.
    pub count: Option<u64>,
    /// How far each of several agents goes in its turn, if that is said.
    pub interleave: Option<Unit>,
    /// Whether other agents stay as they are.
    pub is_alone: bool,
    /// Whether the host's world is to be updated, if that is said.
    pub updates: Option<bool>,
}

/// A length of running, from the shortest to the longest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    /// A wave of firings.
    Elaboration,
    /// A phase.
    Phase,
    /// A decision cycle.
    Decision,
    /// Decision cycles up to one that has output.
    Output,
}

const UNITS: [(&str, Unit); 4] = [
    ("elaboration", Unit::Elaboration),
    ("phase", Unit::Phase),
    ("decision", Unit::Decision),
    ("output", Unit::Output),
];

impl Run {
    pub(super) fn read(command: &Command) -> Result<Self, String> {
        let mut arguments = Arguments::read(&command.texts(), RUN)?;
        if arguments.has("goal") {
            return Err("`run --goal` is not supported".into());
        }
        let mut interleave = None;
        if arguments.has("interleave") {
            let named = |word: &&str| UNITS.into_iter().find(|(name, _)| name.starts_with(*word)).map(|(_, unit)| unit);
            let place = arguments.operands.iter().position(|word| named(word).is_some());
            interleave = named(&arguments.operands.remove(place.ok_or("`--interleave` takes `e`, `p`, `d` or `o`")?));
        }
        let unit = UNITS.into_iter().find(|(name, _)| arguments.has(name)).map(|(_, unit)| unit);
        let count = match arguments.operands[..] {
            [] => unit.map(|_| 1),
            [count] => Some(whole(count)?),
            _ => return Err("`run` takes one number".into()),
        };
        let unit = unit.unwrap_or(Unit::Decision);
        if interleave > Some(unit) {
            return Err("a run cannot be interleaved by more than what it counts".into());
        }
        let updates = (arguments.has("update") || arguments.has("noupdate")).then(|| arguments.has("update"));
        Ok(Self { unit, count, interleave, is_alone: arguments.has("self"), updates })
    }
}
