//! How a host hears what an agent does.

use std::fmt;

use crate::{
    cycle::RuleRef,
    io::{Decision, Lane},
    long_term::Retrieval,
};

/// Listens to an agent as it thinks. Listening changes no decision. `()` hears nothing.
#[allow(unused_variables)]
pub trait Observer {
    /// Called after each decision.
    fn decided(&mut self, decision: Decision<'_>) {}

    /// Called when an activity starts on its channels, with the lane that ends in it.
    fn started(&mut self, lane: &Lane<'_>) {}

    /// Whether to call [`wrote`](Self::wrote). If not, the text is never put together.
    fn wants_text(&self) -> bool {
        false
    }

    /// Called with the text of each `write`.
    fn wrote(&mut self, text: &str) {}

    /// Whether to call [`retrieved`](Self::retrieved). If not, its reasons are never worked out.
    fn wants_retrievals(&self) -> bool {
        false
    }

    /// Called when semantic or episodic memory has answered a command to retrieve something.
    fn retrieved(&mut self, retrieval: &Retrieval) {}

    /// Called when something goes wrong that the agent survives.
    fn warned(&mut self, warning: Warning) {}
}

impl Observer for () {}

/// Something that went wrong in a rule, such as a division by zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Warning {
    /// The rule.
    pub source: RuleRef,
    /// What happened, and what the agent did about it.
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: in rule `{}`: {}", self.source.position, self.source.rule, self.message)
    }
}
