//! The input and output links, where an agent meets its game, and the views through which a host reads an agent.
//!
//! A host writes a whole *reading* through [`Senses`] in every tick, and `input` turns it into the few changes to
//! working memory that it amounts to. `output` hands the host each new [`Command`]. `typed` is the bridge to serde, on both.
//! None of this runs the matcher: what they
//! change waits in working memory until the agent next commits.

pub(crate) mod delta;
mod input;
mod lane;
mod output;
mod senses;
mod typed;
mod unread;
mod view;

pub(crate) use {
    delta::{InputDelta, SenseOp},
    input::{InputEntry, InputLink, InputScratch, InputWriter},
    output::OutputLink,
    view::{MemoryView, StackView},
};
pub use {
    lane::Lane,
    output::{Command, Status},
    senses::{Senses, Spot},
    typed::{CommandValue, OwnedCommand, PathStep, Sensed, ValueError},
    view::{Change, Decision, Frame, Object, Wme},
};
