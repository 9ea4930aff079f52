//! Learning operators by watching: from the sensors, commands and annotated goals in logs, to an operator file.
//!
//! [Read](Episode::read) a player's episodes, [learn](Mimic::learn) from some, and find the [agreement](Mimic::agreement)
//! on the others. `docs/mimic.md` is the manual.
//!
//! Learning goes in this order. `tables` and `features` turn the sensors into columns of values, and `literals` turns those
//! into tests. `goals` orders the teacher's goals, and has `induce` find a condition for each. `attribution` gives each
//! command to a goal, and `writer` writes the file.

mod actions;
mod agreement;
mod arguments;
mod attribution;
mod choice;
mod commands;
mod episode;
mod error;
mod examples;
mod features;
mod focus;
mod goals;
mod induce;
mod learner;
mod literals;
mod spelling;
mod tables;
mod ticks;
mod writer;

pub use self::{
    agreement::{Agreement, Overlap},
    episode::Episode,
    error::{MAX_GOALS, MAX_TICKS, MimicError},
    learner::Mimic,
};
