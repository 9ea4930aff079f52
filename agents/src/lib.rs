//! An AI engine for games: Soar's rules and decision cycle, for thousands of agents.
//!
//! Load knowledge with a [`Loader`] and make [`Agent`]s from it. Either drive them yourself, with
//! [`sense`](Agent::sense), [`step`](Agent::step) and [`take_commands`](Agent::take_commands), or implement [`Game`]
//! and let a [`Session`] do it. A [`Roster`] holds agents that come and go, for a host with a loop of its own.
//!
//! With default features off, this crate brings in no game and no command line.

#[cfg(feature = "command")]
extern crate self as tercel;

#[cfg(feature = "files")]
mod brain_file;
#[cfg(feature = "command")]
pub mod command;
#[cfg(feature = "json")]
pub mod export;
#[cfg(feature = "json")]
pub mod report;
#[cfg(feature = "files")]
mod saving;
#[cfg(feature = "scenarios")]
pub mod scenario;

/// For sensors and commands as [structs and enums](Agent::tick), with `#[serde(crate = "tercel::serde")]` on each.
pub use serde;
#[cfg(feature = "json")]
pub use tercel_api::json;
pub use tercel_api::{
    Colour, Draw, Event, Events, Game, Glyph, LogWriter, NameError, Notice, Overwrite, PLAYER_COLOURS, Picture,
    PlayerCountError, Point, Probe, Roster, RosterSnapshot, Scene, Session, SessionSnapshot, Shape, SideBySide,
    Standing, Stopped, Summary, Turn, create_log, fork_safe,
};
#[cfg(feature = "body")]
pub use tercel_body as body;
pub use tercel_engine::{
    Agent, AgentId, Brain, Brains, Budget, Change, Command, CommandValue, CompileError, Controls, Decision, EditIndex,
    Editor, Feedback, Fields, Frame, FrameBudget, HostFunctions, Identifier, Impasse, Kind, KnowledgeBase, Lane,
    LongTermMemory, Notices, Object, Observer, Overrun, OwnedCommand, Pace, PathStep, Phase, Population,
    PopulationSnapshot, PrintOptions, Random, RateError, Resource, RestoreError, Retrieval, RuleError, RuleRef, Sealed,
    Sensed, Senses, Snapshot, SourceFile, Spot, Status, Stop, Stride, Symbol, Team, TurnObserver, Until, ValueError,
    Vocabulary, Warning, Wme, WorkingMemory, World, builtin_functions, explain, log, program,
};
pub use tercel_knowledge::{
    Builtin, Console, Database, DatabaseError, Diagnostic, LoadError, Loaded, Loader, Severity, Verdict, Verdicts,
    builtins, console, mimic, read_vocabulary, soar_text, vocabulary_text,
};
#[cfg(feature = "reflex")]
pub use tercel_reflex as reflex;
#[cfg(feature = "files")]
pub use {
    brain_file::BrainFile,
    saving::{Replacement, real_path, replace_file},
};
