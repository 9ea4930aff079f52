//! Sensors and commands as plain structs and enums, through serde.
//!
//! A struct is an object, a sequence is a set, an enum of bare variants is a choice, a `bool` is `yes` or `no`, and `None`
//! is not sensed. Serde's attributes, such as `rename_all = "kebab-case"`, give the names.

mod command;
mod sensed;
mod shape;

use std::fmt::Display;

use serde::{Serialize, de, de::DeserializeOwned, ser};

pub use self::sensed::Sensed;
use crate::{agent::Agent, budget::Until, link::Status};

/// How deeply structs may nest. A type or a command that leads back to itself has no end.
const DEEPEST: usize = 32;

/// A Rust type or value that has no counterpart on a link, or a command that does not fit its type.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", if path.is_empty() { String::new() } else { format!("in `{path}`: ") })]
pub struct TypeError {
    path: String,
    cause: String,
}

impl TypeError {
    fn new(cause: impl Display) -> Self {
        Self { path: String::new(), cause: cause.to_string() }
    }

    fn under(self, name: impl Display) -> Self {
        Self { path: if self.path.is_empty() { name.to_string() } else { format!("{name}.{}", self.path) }, ..self }
    }
}

impl ser::Error for TypeError {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

impl de::Error for TypeError {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

impl Agent {
    /// One whole tick: it senses a struct, thinks [until settled](Until::Settled), and returns its new and held commands.
    ///
    /// A command that does not fit is answered with an error, and the first such is returned in place of them all.
    /// [`end`](Self::end) says if it has stopped for good.
    pub fn tick<C: DeserializeOwned>(&mut self, sensors: &impl Serialize) -> Result<Vec<C>, TypeError> {
        let (sensed, mut commands) = (Sensed::of(sensors)?, Vec::new());
        self.sense(|senses| sensed.write(senses));
        self.step(Until::Settled, &mut ());
        self.take_commands(|command| {
            let parsed = command.parse();
            let status = if parsed.is_ok() { Status::Complete } else { Status::Error };
            commands.push(parsed);
            status
        });
        commands.into_iter().collect()
    }
}
