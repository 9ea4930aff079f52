//! Finds the cheapest sequence of actions that reaches a goal.
//!
//! A [`Problem`] is plain data that names nothing of an agent's, so a [`Search`] can go on over many ticks and be saved. Its
//! *fluents* are the values that actions change, and a *state* has one value for each. `terms` has the formulas over them,
//! `reduction` picks the actions that are worth trying in a state, and `estimate` the states that are worth trying first.

mod estimate;
mod problem;
mod reduction;
mod search;
mod terms;

pub(crate) use {
    problem::{Action, Effect, Problem, Step, Test},
    search::{Progress, Search},
    terms::{Term, TermId, Terms, Value},
};

/// An operator's way to its goal, as far as it has come.
#[derive(Clone, Default)]
pub(crate) struct Plan {
    /// The step that is running, or is about to.
    pub(crate) current: Option<Step>,
    /// Those that follow it, last first.
    pub(crate) rest: Vec<Step>,
    /// The fingerprint that the problem will have after the current step, if all goes as planned.
    pub(crate) expected: u64,
    /// The steps that have failed, which are not tried again.
    pub(crate) failed: Vec<Step>,
    pub(crate) search: Option<Box<Search>>,
}
