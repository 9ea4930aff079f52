//! What a body does in one tick: a player's keys, and its mouse.

use bitflags::bitflags;
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{
    geometry::{heading, orientation, rotation, turned},
    order::Order,
    quaternion::Rotation,
};

bitflags! {
    /// The 128 action flags. The upper 64 are [the game's own](Keys::own).
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Keys: u128 {
        /// Move ahead.
        const FORWARD = 1;
        /// Move back.
        const BACKWARD = 1 << 1;
        /// Step to the left.
        const LEFT = 1 << 2;
        /// Step to the right.
        const RIGHT = 1 << 3;
        /// Climb, swim or thrust upwards.
        const UP = 1 << 4;
        /// Climb, swim or thrust downwards.
        const DOWN = 1 << 5;
        /// Turn to the left. Like the next five, it is down while [`Controls`] turn that way at half the full rate or more.
        const TURN_LEFT = 1 << 6;
        /// Turn to the right.
        const TURN_RIGHT = 1 << 7;
        /// Pitch up.
        const LOOK_UP = 1 << 8;
        /// Pitch down.
        const LOOK_DOWN = 1 << 9;
        /// Bank to the right.
        const ROLL_RIGHT = 1 << 10;
        /// Bank to the left.
        const ROLL_LEFT = 1 << 11;
        /// Move at full speed.
        const RUN = 1 << 12;
        /// Jump.
        const JUMP = 1 << 13;
        /// Crouch, while it is down.
        const CROUCH = 1 << 14;
        /// Lie flat, while it is down.
        const PRONE = 1 << 15;
        /// Fire the primary weapon.
        const FIRE = 1 << 16;
        /// Fire the secondary weapon.
        const FIRE_SECONDARY = 1 << 17;
        /// Open, press or use.
        const USE = 1 << 18;
        /// Leave the game.
        const DISCONNECT = 1 << 19;
        /// Use the item that [`Controls::item`] has chosen.
        const USE_INVENTORY = 1 << 20;
        /// Reload.
        const RELOAD = 1 << 21;
    }
}

/// The keys that move along a player's own x, y and z, and that yaw, pitch and roll. The positive one comes first.
pub(crate) const AXES: [[Keys; 2]; 6] = [
    [Keys::FORWARD, Keys::BACKWARD],
    [Keys::LEFT, Keys::RIGHT],
    [Keys::UP, Keys::DOWN],
    [Keys::TURN_LEFT, Keys::TURN_RIGHT],
    [Keys::LOOK_UP, Keys::LOOK_DOWN],
    [Keys::ROLL_RIGHT, Keys::ROLL_LEFT],
];

impl Keys {
    /// The key at this place in [`Build::own_keys`](crate::Build::own_keys). There is none from 64 up.
    pub const fn own(place: usize) -> Self {
        if place < 64 { Self::from_bits_retain(1 << (64 + place)) } else { Self::empty() }
    }

    /// The key of an axis that goes with the sign of a number.
    pub(crate) fn along(axis: usize, amount: f32) -> Self {
        if amount == 0.0 { Self::empty() } else { AXES[axis][usize::from(amount < 0.0)] }
    }

    /// -1, 0 or 1 along each of a player's own axes.
    pub(crate) fn thrust(self) -> Vec3 {
        let amount = |[more, less]: [Self; 2]| f32::from(self.contains(more)) - f32::from(self.contains(less));
        Vec3::new(amount(AXES[0]), amount(AXES[1]), amount(AXES[2]))
    }
}

/// Words for other players.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Speech {
    /// The words.
    pub text: String,
    /// Whether only the team is to get them.
    pub is_for_team: bool,
}

/// All that a player does in one tick. The game turns it first, then fires, and then moves it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Controls {
    /// The keys that are down.
    pub keys: Keys,
    /// Degrees to turn the gun to the left.
    pub yaw: f32,
    /// Degrees to raise it.
    pub pitch: f32,
    /// Degrees to bank to the right.
    pub roll: f32,
    /// How far the legs point to the left of the gun. The keys move a walker as its legs point.
    pub legs: f32,
    /// How far the head looks to the left of the gun, and above it.
    pub head: [f32; 2],
    /// The [id](crate::Weapon::id) of the primary weapon to change to.
    pub primary: Option<u32>,
    /// The [id](crate::Weapon::id) of the secondary weapon to change to.
    pub secondary: Option<u32>,
    /// The [id](crate::Carried::id) of the item to take in hand.
    pub item: Option<u32>,
    /// Orders for its squad.
    pub orders: Vec<Order>,
    /// The number of a gesture.
    pub wave: Option<i64>,
    /// Something to say.
    pub speech: Option<Speech>,
}

impl Controls {
    /// A walker's orientation after this tick's turn.
    pub fn turn_walker(&self, from: Quat) -> Quat {
        turned(from, [self.yaw, self.pitch], false)
    }

    /// A flyer's orientation after this tick's turn, which is about its own axes.
    pub fn turn_flyer(&self, from: Quat) -> Quat {
        turned(from, [self.yaw, self.pitch], true).compose(rotation(Vec3::X, self.roll))
    }

    /// The level direction in which the keys move a walker that has turned. It is a unit vector, or zero.
    pub fn walking(&self, gun: Quat) -> Vec3 {
        orientation(heading(gun.ahead()) + self.legs, 0.0).rotate(self.keys.thrust().with_z(0.0).normalize_or_zero())
    }

    /// The sum of a flyer's three thrusters, each of which gives a unit vector or nothing.
    pub fn flying(&self, ship: Quat) -> Vec3 {
        ship.rotate(self.keys.thrust())
    }
}
