//! An order to a soldier.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// An order, from a commander or from the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Order {
    /// Such as `attack`, `defend`, `demolish`, `formation` or `hit-the-dirt`.
    pub name: String,
    /// The name of the one soldier that it is for. Otherwise it is for the whole squad.
    pub to: Option<String>,
    /// The entity that it is about, which the soldier need not see.
    pub target: Option<u32>,
    /// Where that is, or the place that it is about.
    pub position: Option<Vec3>,
}

impl Order {
    /// An order about nothing in particular.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}
