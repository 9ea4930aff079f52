//! The commands that have been given to a goal, with their parameters and their timing.

use super::{arguments::Value, choice::Choice, induce::Condition};

pub(super) enum Parameter {
    Value(Value),
    /// The goal's [`Choice`].
    Chosen,
}

pub(super) enum Timing {
    Always,
    While(Condition),
    OnStart,
}

pub(super) struct Action {
    pub(super) name: String,
    pub(super) parameters: Vec<(String, Parameter)>,
    pub(super) timing: Timing,
    /// The choice that a [`Parameter::Chosen`] needs, until it is moved to the goal's [`Actions`].
    pub(super) choice: Option<Choice>,
}

#[derive(Default)]
pub(super) struct Actions {
    pub(super) list: Vec<Action>,
    pub(super) choice: Option<Choice>,
}
