//! Snapshots of agents that have operators.

mod capture;
mod leftovers;
pub(super) mod migration;
mod restore;
pub(crate) mod stored;
mod value_rules;

pub(crate) use {capture::capture, restore::restore};
