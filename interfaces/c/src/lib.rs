//! Tercel's agents behind a C interface. `include/tercel.h` is made from these comments, and states the rules for
//! ownership and threads.
//!
//! Every function is `unsafe` for one reason: each pointer must be null, or point to what its type says, and a string must
//! end in a zero.
#![expect(unsafe_code, clippy::missing_safety_doc, clippy::undocumented_unsafe_blocks)]

mod agent;
mod brains;
mod commands;
mod diagnostics;
mod functions;
mod handles;
mod knowledge;
mod loader;
mod path;
mod population;
mod sensors;
mod sharing;
mod status;
#[cfg(test)]
mod tests;

pub use agent::*;
pub use brains::*;
pub use commands::*;
pub use diagnostics::*;
pub use functions::{TercelFunction, TercelRelease, TercelValue, TercelValueKind};
pub use handles::{
    TercelAgent, TercelKnowledge, TercelLoader, TercelPopulation, TercelVocabulary, tercel_live_handles,
};
pub use knowledge::*;
pub use loader::*;
pub use population::*;
pub use sensors::*;
pub use sharing::*;
pub use status::{TercelStatus, tercel_error_message};
