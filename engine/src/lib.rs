//! Tercel's inference machine: Soar's rules, working memory and decision cycle, laid out for speed.
//!
//! A [`Program`](program::Program) is rules as data. It compiles into a [`KnowledgeBase`], which any number of
//! [`Agent`]s share. A host tells an agent what it [senses](Agent::sense), lets it [step](Agent::step), and
//! [takes its commands](Agent::take_commands); a [`Population`] does that for thousands in parallel.
//!
//! The engine opens no file, socket or clock, prints nothing, and keeps no state outside its agents.

#![forbid(unsafe_code)]

// Each module imports only those that are listed above it, and a test holds that. The blank lines keep rustfmt
// from sorting them.
mod platform;

mod symbol;

pub mod program;

mod store;

mod memory;

mod decay;

mod smem;

mod epmem;

mod functions;

mod compile;

mod rete;

mod support;

mod decide;

mod learn;

mod long_term;

mod planner;

mod team;

mod blackboard;

mod io;

mod cycle;

mod operators;

mod snapshot;

mod journal;

mod pacing;

mod brain;

mod agent;

mod population;

pub mod explain;

pub mod log;

pub use agent::{Agent, Controls, EditIndex, Editor, Notices, TurnObserver};
pub use brain::{Brain, Brains, Feedback};
pub use compile::{
    CompileError, KnowledgeBase, MAX_CONDITIONS, MAX_NESTING, RuleError, SourceFile, action_order, check_rule,
};
pub use cycle::{Budget, Observer, Overrun, Phase, Resource, RuleRef, Stop, Stride, Until, Warning};
pub use decide::Impasse;
pub use functions::{HostFunctions, builtin_functions};
pub use io::{Change, Command, Decision, Frame, Lane, Object, Senses, Spot, Status, Wme};
pub use io::{CommandValue, OwnedCommand, PathStep, Sensed, ValueError};
pub use long_term::{LongTermMemory, Retrieval};
pub use memory::{PrintOptions, WorkingMemory};
pub use operators::World;
pub use pacing::{FrameBudget, Pace, RateError};
pub use platform::with_large_stack;
pub use population::{AgentId, Population, PopulationSnapshot};
pub use program::vocabulary::{Fields, Kind, Vocabulary};
pub use snapshot::{RestoreError, Sealed, Snapshot};
pub use symbol::{Identifier, Random, Symbol};
pub use team::Team;
