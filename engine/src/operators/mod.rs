//! Runs typed productions: an operator file's code on an agent's blackboard, with any Soar rules beside it.
//!
//! `tick` has the order of things, and `budget` bounds it. `evaluator`, with `functions`, `queries` and `actions`, works out
//! formulas, `sets` and `bounds` search sets, and `memories` keeps records. `candidates`, `picks`, `preferences` and `choice`
//! make a group's choice through the decision procedure. `endings` ends runs, with `outcomes` and `progress` for those that
//! can fail, wait or repeat, and `grounding` and `planning` for those that plan. `world` and `teamwork` are what agents
//! share. `bridge`, with `mirror`, `provided` and `sites`, is all that Soar rules see of this.

mod actions;
mod bounds;
mod bridge;
mod budget;
pub(crate) mod candidates;
mod choice;
mod endings;
mod evaluator;
mod expansion;
mod functions;
pub(crate) mod grounding;
mod lanes;
pub(crate) mod learning;
mod memories;
mod mirror;
mod outcomes;
mod picks;
mod planning;
pub(crate) mod preferences;
mod progress;
mod prologue;
mod provided;
mod queries;
mod sets;
mod sites;
mod state;
mod subject;
pub(crate) mod teamwork;
mod tick;
mod world;

pub use world::World;
pub(crate) use {
    evaluator::{Evaluator, Focus, Registers},
    expansion::evaluate_on_copy,
    progress::fill_locals,
    sites::Sites,
    state::OperatorState,
    subject::Subject,
};
