//! How a walker moves when its feet leave the ground.

use glam::Vec3;

use crate::world::Terrain;

/// A player swims in water that comes this far above its feet.
const WAIST: f32 = 0.9;

/// A walker's jump and fall. With these a body's routes jump, drop, swim, climb and take the game's [links](crate::Link).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Agility {
    /// How fast a falling player gathers speed, in metres a second each second.
    pub gravity: f32,
    /// The upward speed with which a jump starts, or 0 if players cannot jump.
    pub jump: f32,
    /// How fast the movement keys change the speed of a player who is in the air.
    pub air_control: f32,
    /// The highest stair. A swimmer can climb out on to a bank that is this far above the water.
    pub stair: f32,
}

impl Default for Agility {
    /// Quake's numbers, at 32 of its units to the metre.
    fn default() -> Self {
        Self { gravity: 25.0, jump: 270.0 / 32.0, air_control: 300.0 / 32.0, stair: 18.0 / 32.0 }
    }
}

impl Agility {
    /// How long it is until one who rises at this speed comes down to a height above its own, if it gets so high.
    pub(crate) fn flight(&self, rising: f32, height: f32) -> Option<f32> {
        let square = rising * rising - 2.0 * self.gravity * height;
        (square >= 0.0).then(|| (rising + square.sqrt()) / self.gravity).filter(|&seconds| seconds > 0.0)
    }

    pub(crate) fn jump_height(&self) -> f32 {
        self.jump * self.jump / (2.0 * self.gravity)
    }

    /// How far a jump's level speed may be from what it needs, for the keys to make that good during its flight.
    pub(crate) fn leeway(&self, flight: f32) -> f32 {
        0.35 * self.air_control * flight + 0.3
    }
}

/// Whether a player whose feet are here is swimming.
pub(crate) fn is_afloat(terrain: &impl Terrain, feet: Vec3) -> bool {
    terrain.is_water(feet + Vec3::Z * WAIST)
}
