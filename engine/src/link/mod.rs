//! The input and output links: where an agent meets its game.

mod input;
mod names;
mod output;
mod unread;

pub(crate) use {
    input::{Focus, Reading, Sensed},
    names::Names,
    unread::UnreadCalls,
};
pub use {
    input::{Senses, Spot},
    output::{Command, Status},
};
