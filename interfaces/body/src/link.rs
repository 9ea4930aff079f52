//! The ways through a level that take more than walking.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// A one-way passage that is not simply walked. A survey finds the drops, jumps and climbs itself. A game lists its
/// lifts, teleporters, jump pads and doors in [`Build::links`](crate::Build::links).
///
/// ```
/// use tercel_body::{Link, LinkKind, Vec3};
///
/// let mut lift = Link::new(LinkKind::Lift, Vec3::ZERO, Vec3::new(0.0, 0.0, 4.0));
/// lift.radius = 1.0;
/// lift.seconds = 2.0;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Link {
    /// How it is crossed.
    pub kind: LinkKind,
    /// Where a player's feet are as it begins: in the teleporter, on the pad, on the lowered lift, or at the button.
    pub from: Vec3,
    /// Where they are as it ends. For a lift that is on the raised platform.
    pub to: Vec3,
    /// Half the width of the teleporter, the pad or the platform.
    pub radius: f32,
    /// How long it takes, with any waiting. A route counts that as the distance that could be run meanwhile.
    pub seconds: f32,
}

/// How a [`Link`] is crossed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LinkKind {
    /// By stepping off a ledge.
    Drop,
    /// By a jump, over a gap or on to something.
    Jump,
    /// By facing a ladder or the edge of a pool, and holding the keys for forward and up.
    Climb,
    /// By stepping on a jump pad.
    Launch {
        /// The level direction in which to push while in the air, or zero to go where the pad throws.
        push: Vec3,
    },
    /// By waiting for a platform to come down, and standing in its middle.
    Lift,
    /// By walking into a teleporter.
    Teleport,
    /// By pressing a button, and then going to a door and through it.
    Door {
        /// The middle of the button.
        button: Vec3,
        /// How it is pressed.
        press: Press,
        /// Where a player stands before the door.
        threshold: Vec3,
    },
}

/// How a button is pressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Press {
    /// By running into it.
    Touch,
    /// With the key `use`.
    Use,
    /// With a shot.
    Shoot,
}

impl Link {
    /// A link that begins at a point and takes no time.
    pub fn new(kind: LinkKind, from: Vec3, to: Vec3) -> Self {
        Self { kind, from, to, radius: 0.0, seconds: 0.0 }
    }

    pub(crate) fn lasting(self, seconds: f32) -> Self {
        Self { seconds, ..self }
    }
}

impl LinkKind {
    /// What the sensor `route.link` calls each kind, and last what it calls swimming.
    pub(crate) const NAMES: [&str; 8] = ["drop", "jump", "climb", "launch", "lift", "teleport", "door", "swim"];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[match self {
            Self::Drop => 0,
            Self::Jump => 1,
            Self::Climb => 2,
            Self::Launch { .. } => 3,
            Self::Lift => 4,
            Self::Teleport => 5,
            Self::Door { .. } => 6,
        }]
    }
}
