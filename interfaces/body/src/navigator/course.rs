//! The navigator's answer to the position servo.

use glam::Vec3;

/// What the legs should do about a goal.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Course {
    Follow(Leg),
    /// Stand still, while a walk test goes on.
    Wait,
    /// Work loose, in this direction.
    Wriggle(Vec3),
    NoWay,
}

/// Where to head for now.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leg {
    pub(crate) to: Vec3,
    /// The length of all that is left.
    pub(crate) length: f32,
}
