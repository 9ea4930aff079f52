//! The input and output links, where an agent meets its game, and the views through which a host reads an agent.
//!
//! A host writes a whole *reading* through [`Senses`] in every tick, and `input` turns it into the few changes to
//! working memory that it amounts to. An agent that has operators takes it on its blackboard instead.
//! `output` hands the host each new [`Command`]. `typed` is the bridge to serde, on both.
//! None of this runs the matcher: what they
//! change waits in working memory until the agent next commits.

mod decision;
pub(crate) mod delta;
mod input;
mod lane;
mod object;
mod output;
mod rule_senses;
mod senses;
mod typed;
mod unread;
mod view;

pub use {
    decision::{Change, Decision, Frame},
    lane::Lane,
    object::{Object, Wme},
    output::{Command, Status},
    senses::{Senses, Spot},
    typed::{CommandValue, OwnedCommand, PathStep, Sensed, ValueError},
};
pub(crate) use {
    decision::{DeclaredRun, Expansion},
    delta::{InputDelta, SenseOp},
    input::{InputEntry, InputLink, InputScratch, InputWriter},
    output::OutputLink,
    typed::write_rows,
    view::{MemoryView, StackView},
};
