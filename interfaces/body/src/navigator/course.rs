//! The navigator's answer to the position servo.

use glam::Vec3;

use crate::controls::Keys;

/// What the legs should do about a goal.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Course {
    Follow(Leg),
    /// Cross a link, with the length of the route that is left.
    Cross(Manoeuvre, f32),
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

/// What the body is to do in one tick, to get where it is going.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Manoeuvre {
    /// The velocity to move at.
    pub(crate) velocity: Vec3,
    /// Whether `velocity` is instead the direction to push in, however the body is moving. That is how it steers in the air.
    pub(crate) is_push: bool,
    pub(crate) keys: Keys,
    /// A point that the gun must face, with the key to press once it does.
    pub(crate) look: Option<(Vec3, Keys)>,
}

impl Manoeuvre {
    pub(crate) fn at(velocity: Vec3) -> Self {
        Self { velocity, ..Self::default() }
    }

    pub(crate) fn pushing(direction: Vec3) -> Self {
        Self { is_push: true, ..Self::at(direction) }
    }

    /// Goes straight to a place at a speed. A swimmer also rises or dives to it.
    pub(crate) fn towards(feet: Vec3, to: Vec3, speed: f32, is_swimming: bool) -> Self {
        let offset = to - feet;
        if !is_swimming {
            return Self::at(offset.with_z(0.0).normalize_or_zero() * speed);
        }
        let across = Some(offset.with_z(0.0)).filter(|across| across.length() > 0.2).unwrap_or_default();
        let keys = Keys::along(2, if offset.z.abs() > 0.15 { offset.z } else { 0.0 });
        Self { keys, ..Self::at(across.normalize_or_zero() * speed) }
    }
}
