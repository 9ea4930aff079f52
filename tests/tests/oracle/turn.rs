//! What goes into an agent's turn, and what comes out.

use std::fmt::{self, Display, Formatter};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    generate::REASONS,
    model::{Constant, Name},
    print::{commas, named},
};

/// All that is sensed in one tick.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    pub(crate) values: Vec<(Name, Constant)>,
    /// In the order in which they are written. Events and the members of the shared world are among them.
    pub(crate) objects: Vec<Object>,
}

#[derive(Clone)]
pub(crate) struct Object {
    pub(crate) sensor: Name,
    /// Only a member of a set has one.
    pub(crate) key: Option<u64>,
    pub(crate) fields: Vec<(Name, Constant)>,
}

/// What the engine and the interpreter must agree on after each tick.
#[derive(PartialEq)]
pub(crate) struct Outcome {
    pub(crate) lanes: Vec<String>,
    pub(crate) commands: Vec<String>,
    /// The commands of `do`, which are sorted.
    pub(crate) requests: Vec<String>,
}

/// What a game says of a command.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Answer {
    Pending,
    Complete,
    Failed(Option<Name>),
}

impl Answer {
    /// The answer that a command of `do` gets in a tick, from the engine's host and from the interpreter's alike.
    pub(crate) fn to(request: &str, tick: u64) -> Self {
        match xxh3_64_with_seed(request.as_bytes(), tick) % 12 {
            0..6 => Self::Pending,
            6..9 => Self::Complete,
            other => Self::Failed(REASONS.get(other as usize - 9).copied()),
        }
    }
}

/// A command as text that is the same for equal commands, however their parameters are ordered.
pub(crate) fn command_text(name: &str, mut parameters: Vec<(String, String)>) -> String {
    parameters.sort();
    format!("{name}({})", named(&parameters))
}

/// A number as text that is the same for equal numbers. Adding zero drops the sign of a negative zero.
pub(crate) fn number_text(number: f64) -> String {
    (number + 0.0).to_string()
}

impl Display for Reading {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", named(&self.values))?;
        self.objects.iter().try_for_each(|object| write!(f, "; {}({})", object.sensor, named(&object.fields)))
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "    lanes: [{}]", commas(&self.lanes))?;
        self.commands.iter().chain(&self.requests).try_for_each(|command| write!(f, "\n    {command}"))
    }
}
