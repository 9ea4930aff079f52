//! Episodic memory: what the top state led to in each episode, found again by time or by a cue.
//!
//! Only changes are stored. Each element that was ever recorded is an *edge* between numbered *nodes*, with the intervals in
//! which it held. `graph` keeps those, and `recorder` brings them up to date with working memory. A query reads its `cue`,
//! and then `search` goes back in time, stopping only where one of the cue's edges changes.

mod cue;
mod graph;
mod graph_match;
mod recorder;
mod search;
mod timeline;

pub(crate) use {
    cue::{Cue, TooDeep},
    graph::Graph,
    recorder::{Bindings, Recorder},
    search::{Match, Window},
};
