//! What one decision did, as logs and inspectors keep it.

use std::fmt;

use crate::{
    decide::Impasse,
    io::{Change, Decision},
    symbol::Datum,
};

/// What a decision did. A depth is 0 for the top state. It displays as words that follow an agent's name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// At this depth it selected an operator, which has this name if any.
    Operator(usize, Option<Datum>),
    /// It made a substate at this depth.
    Impasse(usize, Impasse),
    /// It left the state at this depth without an operator.
    Wait(usize),
    /// It started the activity at the end of this lane.
    Activity(Vec<Datum>),
}

impl From<Decision<'_>> for Step {
    fn from(decision: Decision<'_>) -> Self {
        let frame = decision.frame();
        match decision.change() {
            Change::Operator => Self::Operator(frame.depth(), frame.operator_name().map(Datum::from)),
            Change::Impasse(impasse) => Self::Impasse(frame.depth(), impasse),
            Change::Wait => Self::Wait(frame.depth()),
        }
    }
}

impl Step {
    /// Whether they are the same, but for the numbers of identifiers.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Operator(depth, Some(one)), Self::Operator(same, Some(other))) => {
                depth == same && one.is_like(other.symbol())
            }
            _ => self == other,
        }
    }

    /// The operator's name, or the activity's path.
    pub fn operator(&self) -> Option<String> {
        let name = |name: &Datum| name.symbol().to_string();
        match self {
            Self::Operator(_, operator) => Some(operator.as_ref().map_or("(unnamed)".into(), name)),
            Self::Activity(lane) => Some(lane.iter().map(name).collect::<Vec<_>>().join("/")),
            Self::Impasse(..) | Self::Wait(_) => None,
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operator = self.operator().unwrap_or_default();
        match self {
            Self::Operator(0, _) => write!(f, "selected {operator}"),
            Self::Operator(depth, _) => write!(f, "selected {operator} at depth {depth}"),
            Self::Impasse(depth, it) => write!(f, "met an impasse ({} {}) at depth {depth}", it.attribute(), it.name()),
            Self::Wait(depth) => write!(f, "waited at depth {depth}"),
            Self::Activity(_) => write!(f, "started {operator}"),
        }
    }
}
