//! Runs typed productions: an operator file's code on an agent's blackboard, with any Soar rules beside it.
//!
//! `tick` has the order of things, and `budget` bounds it. `evaluator`, with `functions`, `queries` and `actions`, works out formulas, and
//! `memories` keeps records. `candidates`, `preferences` and `choice` make a group's choice through the decision procedure,
//! and `endings` ends runs. `bridge`, with `mirror`, `provided` and `sites`, is all that Soar rules see of this.

mod actions;
mod bridge;
mod budget;
pub(crate) mod candidates;
mod choice;
mod endings;
mod evaluator;
mod expansion;
mod functions;
mod lanes;
pub(crate) mod learning;
mod memories;
mod mirror;
pub(crate) mod preferences;
mod provided;
mod queries;
mod sites;
mod state;
mod subject;
mod tick;

pub(crate) use {
    evaluator::{Evaluator, Focus, Registers},
    expansion::evaluate_on_copy,
    sites::Sites,
    state::OperatorState,
    subject::Subject,
};
