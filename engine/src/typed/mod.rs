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
use crate::{agent::Agent, brain::Brains, budget::Until, link::Status};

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
    /// The error is for sensors that have no counterpart on the input link. The agent's own troubles are its
    /// [`notices`](Self::notices): a command that does not fit, which is answered with an error and left out; a fault
    /// in a rule; a spent budget; or that it has [stopped](Self::end).
    pub fn tick<C: DeserializeOwned>(&mut self, sensors: &impl Serialize) -> Result<Vec<C>, TypeError> {
        self.tick_with(sensors, &Brains::default())
    }

    /// A [`tick`](Self::tick) with the weights that its personality's communal brain has [learned](Self::instruct).
    pub fn tick_with<C: DeserializeOwned>(
        &mut self,
        sensors: &impl Serialize,
        brains: &Brains,
    ) -> Result<Vec<C>, TypeError> {
        let (sensed, mut commands) = (Sensed::of(sensors)?, Vec::new());
        let mut notices = self.notices.take().unwrap_or_default();
        notices.new.clear();
        if self.end().is_none() {
            self.sense_with(brains, |senses| sensed.write(senses));
            let stop = self.step(Until::Settled, &mut *notices);
            notices.add_pause(&stop);
            self.update_eligibility();
            self.take_commands(|command| match command.parse() {
                Ok(command) => {
                    commands.push(command);
                    Status::Complete
                }
                Err(error) => {
                    notices.add(format_args!("gave a bad command: {error}"));
                    Status::Error
                }
            });
        }
        notices.add_end(self.end());
        notices.new.iter().for_each(|notice| tracing::warn!("an agent {notice}"));
        self.notices = Some(notices);
        Ok(commands)
    }

    /// Its new troubles in the last [`tick`](Self::tick), as words that follow its name. Each of its first eight is
    /// told once, and the rest are counted. They are also `tracing`'s warnings.
    pub fn notices(&self) -> &[String] {
        self.notices.as_ref().map_or(&[], |notices| &notices.new)
    }
}
