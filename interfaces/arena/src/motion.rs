//! A player's body as physics has it: running, jumping, swimming, climbing and flying.

use glam::{Quat, Vec3};
use tercel_body::{Controls, Keys, Posture};

use crate::{
    movement::{CRUISE_SPEED, Movement, RUN, STEP, TICK},
    solids::{Solids, Surroundings, bounds},
    terrain::Ground,
};

const SUBSTEPS: u8 = 4;
const SUBSTEP: f32 = TICK / SUBSTEPS as f32;

const CROUCH_SPEED: f32 = 100.0 / 32.0;
const JUMP: f32 = 270.0 / 32.0;
pub(crate) const GRAVITY: f32 = 800.0 / 32.0;
/// Acceleration and friction are in multiples of a speed, for each second.
const GROUND_ACCELERATION: f32 = 10.0;
const AIR_ACCELERATION: f32 = 1.0;
const FRICTION: f32 = 6.0;

/// A player swims in water that comes this far above its feet.
const WAIST: f32 = 0.9;
const SWIM_SPEED: f32 = RUN / 2.0;
const WATER_DRAG: f32 = 6.0;
/// The upward speed with which a swimmer pushes off a bank, and that of one who climbs a ladder.
const WATER_JUMP: f32 = 9.5;
const CLIMB_SPEED: f32 = 4.0;

const DRAG: f32 = 3.0;
const MAX_SPEED: f32 = 40.0;

fn height_of(posture: Posture) -> f32 {
    match posture {
        Posture::Crouch => 1.0,
        Posture::Prone => 0.5,
        _ => Movement::Foot.size()[1],
    }
}

/// A player's body, as physics has it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Motion {
    pub(crate) position: Vec3,
    pub(crate) velocity: Vec3,
    pub(crate) orientation: Quat,
    pub(crate) posture: Posture,
    pub(crate) radius: f32,
    pub(crate) height: f32,
    pub(crate) is_on_ground: bool,
    /// The direction of a wall that it met in the last tick.
    pub(crate) bump: Option<Vec3>,
    /// The speed at which it landed in the last tick, or 0.
    pub(crate) landing: f32,
}

impl Motion {
    pub(crate) fn new(movement: Movement, position: Vec3, orientation: Quat) -> Self {
        let [radius, height] = movement.size();
        let is_on_ground = movement == Movement::Foot;
        let (velocity, posture) = (Vec3::ZERO, Posture::Stand);
        Self { position, velocity, orientation, posture, radius, height, is_on_ground, bump: None, landing: 0.0 }
    }

    pub(crate) fn centre(&self) -> Vec3 {
        self.position + Vec3::Z * self.height / 2.0
    }

    /// Moves on by a tick. `deflect` takes from a velocity what would carry the body into another.
    pub(crate) fn advance(&mut self, ground: Ground<'_>, controls: &Controls, mut deflect: impl FnMut(&mut Self)) {
        let Ground { movement, solids, devices, movers } = ground;
        let was_blocked = self.bump.is_some();
        self.bump = None;
        self.landing = 0.0;
        if movement == Movement::Foot {
            self.change_posture(solids, controls.keys);
        }
        let wish = if movement == Movement::Foot {
            controls.walking(self.orientation)
        } else {
            controls.flying(self.orientation)
        };
        // No substep is faster than the limit, but for what gravity adds, or climbs more than a stair along each axis.
        let reach = MAX_SPEED * TICK;
        let rise = reach + f32::from(SUBSTEPS) * (2.0 * STEP + GRAVITY * SUBSTEP * SUBSTEP) + STEP;
        let region = bounds(self.position - Vec3::Z * rise, self.radius + reach + 0.1, self.height + 2.0 * rise);
        let solids = &solids.gather(region, movers);
        for _ in 0..SUBSTEPS {
            let is_afloat = devices.is_water(self.position + Vec3::Z * WAIST);
            let is_climbing = controls.keys.contains(Keys::UP) && devices.is_on_ladder(self.position);
            match movement {
                Movement::Foot if is_afloat => {
                    let is_at_bank = was_blocked && !devices.is_water(self.position + Vec3::Z * (WAIST + 0.3));
                    self.swim(wish, controls.keys, is_at_bank);
                }
                Movement::Foot => self.run(wish, controls.keys),
                Movement::Flight => self.velocity += (wish * CRUISE_SPEED - self.velocity) * DRAG * SUBSTEP,
            }
            if is_climbing {
                self.velocity.z = CLIMB_SPEED;
                self.is_on_ground = false;
            }
            deflect(self);
            self.velocity = self.velocity.clamp_length_max(MAX_SPEED);
            self.move_along(solids, 0);
            self.move_along(solids, 1);
            self.fall(solids, movement, !(is_afloat || is_climbing));
        }
    }

    fn change_posture(&mut self, solids: &Solids, keys: Keys) {
        let wanted = if keys.contains(Keys::PRONE) {
            Posture::Prone
        } else if keys.contains(Keys::CROUCH) {
            Posture::Crouch
        } else {
            Posture::Stand
        };
        if wanted != self.posture && solids.is_free(bounds(self.position, self.radius, height_of(wanted))) {
            self.posture = wanted;
            self.height = height_of(wanted);
        }
    }

    fn run(&mut self, wish: Vec3, keys: Keys) {
        let top_speed = match self.posture {
            Posture::Crouch => CROUCH_SPEED,
            Posture::Prone => CROUCH_SPEED / 3.0,
            _ if keys.contains(Keys::RUN) => RUN,
            _ => RUN / 2.0,
        };
        if self.is_on_ground {
            let speed = self.velocity.truncate().length();
            let slower = (speed - speed.max(CROUCH_SPEED.min(top_speed)) * FRICTION * SUBSTEP).max(0.0);
            self.velocity = (self.velocity.truncate().normalize_or_zero() * slower).extend(self.velocity.z);
        }
        let acceleration = if self.is_on_ground { GROUND_ACCELERATION } else { AIR_ACCELERATION };
        let gain = acceleration * top_speed * SUBSTEP;
        self.velocity += wish * (top_speed - self.velocity.dot(wish)).clamp(0.0, gain);
        if self.is_on_ground && keys.contains(Keys::JUMP) && self.posture == Posture::Stand {
            self.velocity.z = JUMP;
        }
        if self.velocity.z > 0.0 {
            self.is_on_ground = false;
        }
    }

    /// One who swims up against a bank, with its head above the water, pushes off and out.
    fn swim(&mut self, wish: Vec3, keys: Keys, is_at_bank: bool) {
        let rise = f32::from(keys.intersects(Keys::UP | Keys::JUMP)) - f32::from(keys.contains(Keys::DOWN));
        self.velocity += (wish.with_z(rise).normalize_or_zero() * SWIM_SPEED - self.velocity) * WATER_DRAG * SUBSTEP;
        if is_at_bank && rise > 0.0 {
            self.velocity.z = WATER_JUMP;
        }
        self.is_on_ground &= self.velocity.z <= 0.0;
    }

    /// Moves along one axis as far as it can, and returns how far that was.
    #[inline(always)]
    fn slide(&mut self, solids: &Surroundings, axis: usize, distance: f32) -> f32 {
        let moved = solids.sweep(bounds(self.position, self.radius, self.height), axis, distance);
        self.position[axis] += moved;
        moved
    }

    /// Moves along a level axis for one substep, up a stair if need be.
    #[inline(always)]
    fn move_along(&mut self, solids: &Surroundings, axis: usize) {
        let distance = self.velocity[axis] * SUBSTEP;
        let mut left = distance - self.slide(solids, axis, distance);
        if left != 0.0 && self.is_on_ground {
            let lift = self.slide(solids, 2, STEP);
            left -= self.slide(solids, axis, left);
            self.slide(solids, 2, -lift);
        }
        if left != 0.0 {
            self.bump = Some(Vec3::AXES[axis] * distance.signum());
            self.velocity[axis] = 0.0;
        }
    }

    #[inline(always)]
    fn fall(&mut self, solids: &Surroundings, movement: Movement, has_weight: bool) {
        if self.is_on_ground {
            // It keeps its feet going down stairs.
            let drop = solids.sweep(bounds(self.position, self.radius, self.height), 2, -STEP);
            self.is_on_ground = drop > -STEP;
            if self.is_on_ground {
                self.position.z += drop;
                self.velocity.z = 0.0;
                return;
            }
        }
        if movement == Movement::Foot && has_weight {
            self.velocity.z -= GRAVITY * SUBSTEP;
        }
        let distance = self.velocity.z * SUBSTEP;
        if self.slide(solids, 2, distance) != distance {
            self.is_on_ground = movement == Movement::Foot && distance < 0.0;
            self.landing = if self.is_on_ground { -self.velocity.z } else { 0.0 };
            self.velocity.z = 0.0;
        }
    }
}
