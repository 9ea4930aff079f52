//! The JSON front of a roster, for games in other languages. The socket, C and Python are layers over [`JsonRoster`].
//!
//! The vocabulary gives each value its form, in both directions: a [`Set`](crate::Kind::Set) is a list, a
//! [flag](crate::Kind::flag) is a boolean, and a [`Float`](crate::Kind::Float) is a float however it was spelled.

mod drawing;
mod error;
mod mailbox;
mod roster;
mod tick;
mod values;

pub use drawing::Drawing;
pub use error::RosterError;
pub use mailbox::TurnReport;
pub use roster::JsonRoster;
pub use tick::{
    AgentEvent, AgentFeedback, Answer, AnswerStatus, DemonstratedCommand, DemonstratedTurn, SentEvent, Tick,
};
