//! The decision cycle, and the state of an agent that it works on.
//!
//! [`AgentState`] is a struct of the parts that the modules below define. The code here decides only what happens
//! when: `phases` runs input, proposal, decision, application and output; `waves` picks the state whose matches fire
//! next; `firing` and `actions` fire them; and `limits` stops an agent that has spent its [`Budget`].

mod actions;
mod budget;
mod companion;
mod firing;
mod limits;
mod listener;
mod observer;
mod phases;
mod state;
mod view;
mod waves;
mod workspace;

pub(crate) use {
    budget::Extent,
    companion::{Cause, Companion, Failure, OperatorView, Twin},
    listener::{Listener, Listeners},
    state::AgentState,
    view::View,
    workspace::Workspace,
};
pub use {
    budget::{Budget, Overrun, Resource, RuleRef, Stop, Stride, Until},
    observer::{Observer, Warning},
    phases::Phase,
};
