//! Tercel's inference machine: Soar's rules, working memory and decision cycle, laid out for speed.
//!
//! A [`Program`](program::Program) is rules as data. It compiles into a [`KnowledgeBase`], which any number of
//! [`Agent`]s share. A host tells an agent what it [senses](Agent::sense), lets it [step](Agent::step), and
//! [takes its commands](Agent::take_commands); a [`Population`] does that for thousands in parallel.
//!
//! The engine opens no file, socket or clock, prints nothing, and has no global state.

#![forbid(unsafe_code)]

mod agent;
mod arena;
mod brain;
mod budget;
mod compile;
pub mod explain;
mod footprint;
mod functions;
mod knowledge;
mod lane;
mod link;
pub mod log;
mod matcher;
mod memory;
mod mind;
mod notices;
mod observer;
mod pacing;
mod packing;
mod plan;
mod population;
pub mod program;
mod random;
mod snapshot;
mod symbol;
mod symbol_table;
mod typed;
mod value;
mod view;
mod vocabulary;
mod witness;

pub use agent::Agent;
pub use brain::{Brain, Brains, Feedback};
pub use budget::{Budget, Culprit, Overrun, Resource, Stop, Until};
pub use compile::{CompileError, MAX_CONDITIONS, MAX_NESTING, RuleError, action_order, check_rule};
pub use functions::{HostFunctions, builtin_functions};
pub use knowledge::KnowledgeBase;
pub use lane::Lane;
pub use link::{Command, Senses, Spot, Status};
pub use mind::Impasse;
pub use notices::{Notices, TurnObserver};
pub use observer::{Observer, Warning};
pub use pacing::{FrameBudget, Pace, RateError};
pub use population::{AgentId, Population, PopulationSnapshot};
pub use random::Random;
pub use snapshot::{RestoreError, Sealed, Snapshot};
pub use symbol::{Identifier, Symbol};
pub use typed::{CommandValue, OwnedCommand, PathStep, Sensed, ValueError};
pub use view::{Augmentation, Change, Decision, Frame, Object};
pub use vocabulary::{Fields, Kind, Vocabulary};
