//! The names that a navigation graph gives its places.

use serde::{Deserialize, Serialize};

/// A place in a [`Graph`](crate::Graph).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Waypoint(pub(crate) u32);

impl Waypoint {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The waypoint at the other end of a way, and what the way costs.
pub(crate) type Way = (Waypoint, f32);
