//! Sensors, commands and scenes as JSON values, for games in other languages.
//!
//! The vocabulary gives each value its form, in both directions: a [`Set`](crate::Kind::Set) is a list, a
//! [flag](crate::Kind::flag) is a boolean, and a [`Float`](crate::Kind::Float) is a float however it was spelled.

mod ensemble;
mod output;
mod reading;
mod shape;

use std::fmt;

pub use ensemble::{Ensemble, Refusal};
pub use output::{command, stack, take_commands};
pub use reading::{LONGEST_LIST, Reading};
pub use shape::Drawing;

/// How deeply the objects of a reading or a command may nest.
pub const DEEPEST: usize = 32;

/// A value that does not fit, and the path to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit {
    /// Built from the inside out, so that a value that fits costs no path.
    path: String,
    cause: String,
}

impl Misfit {
    /// `cause` follows the path.
    fn new(cause: impl Into<String>) -> Self {
        Self { path: String::new(), cause: cause.into() }
    }

    fn under(self, step: impl fmt::Display) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        Self { path: format!("{step}{dot}{}", self.path), ..self }
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.path {
            "" => write!(f, "it {}", self.cause),
            path => write!(f, "`{path}` {}", self.cause),
        }
    }
}

impl std::error::Error for Misfit {}
