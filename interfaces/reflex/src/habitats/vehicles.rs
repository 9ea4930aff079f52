//! Braitenberg's vehicles, on a floor with one lamp that goes out now and then.

use std::ops::Range;

use glam::Vec2;
use tercel_api::{Colour, Random};

use super::habitat::{Habitat, Pose, mean, names};
use crate::signal::Signal;

const SIDE: f32 = 40.0;
/// The light is half as bright at this distance.
const GLOW: f32 = 10.0;
const SPEED: f32 = 0.3;
const TURN: f32 = 0.35;
/// In each period of this many ticks, the lamp is out for the last few. After every fourth it is lit somewhere else.
const BLACKOUT: (u32, u32) = (150, 15);

/// The sensor is `light`, and the actuator `motor`. The floor wraps round.
#[derive(Clone, Debug)]
pub struct Vehicles {
    poses: Vec<Pose>,
    lamp: Vec2,
    tick: u32,
    random: Random,
}

impl Vehicles {
    /// Vehicles at random places.
    pub fn new(count: usize, seed: u64) -> Self {
        let mut random = Random::new(seed);
        Self {
            poses: (0..count).map(|_| Pose::random(SIDE, &mut random)).collect(),
            lamp: Vec2::splat(SIDE / 2.0),
            tick: 0,
            random,
        }
    }

    /// Where the lamp is.
    pub fn lamp(&self) -> Vec2 {
        self.lamp
    }

    /// Whether it is lit.
    pub fn is_lit(&self) -> bool {
        self.tick % BLACKOUT.0 < BLACKOUT.0 - BLACKOUT.1
    }
}

const LIT_COLOUR: Colour = 0xFFF2B0;
const DARK_COLOUR: Colour = 0x555A66;

impl Habitat for Vehicles {
    const NAME: &str = "vehicles";

    fn ports() -> [Vec<String>; 2] {
        [names(&["light"]), names(&["motor"])]
    }

    fn creatures(&self) -> usize {
        self.poses.len()
    }

    fn sense(&self, creature: usize, sensors: &mut [Signal]) {
        let pose = self.poses[creature];
        let towards = self.lamp - self.poses[creature].place;
        let light = Signal::steered(1.0 / (1.0 + towards.length_squared() / (GLOW * GLOW)), pose.steering(towards));
        sensors[0] = if self.is_lit() { light } else { Signal::default() };
    }

    fn advance(&mut self, motors: &[Signal], _: &mut dyn FnMut(usize, &'static str)) {
        for (pose, motor) in self.poses.iter_mut().zip(motors) {
            pose.drive(motor.steering * TURN, motor.activation * SPEED);
            pose.place = pose.place.rem_euclid(Vec2::splat(SIDE));
        }
        self.tick = self.tick.wrapping_add(1);
        if self.tick.is_multiple_of(4 * BLACKOUT.0) {
            self.lamp = Pose::random(SIDE - 16.0, &mut self.random).place + 8.0;
        }
    }

    fn measures(&self, creatures: Range<usize>) -> Vec<(&'static str, f64)> {
        vec![("range", mean(self.poses[creatures].iter().map(|pose| pose.place.distance(self.lamp))))]
    }

    fn pose(&self, creature: usize) -> Pose {
        self.poses[creature]
    }

    fn side(&self) -> f32 {
        SIDE
    }

    fn legend(&self) -> &[(Colour, &str)] {
        &[(LIT_COLOUR, "lamp"), (DARK_COLOUR, "lamp, out")]
    }

    fn discs(&self, visit: &mut dyn FnMut(Vec2, f32, Colour)) {
        visit(self.lamp, if self.is_lit() { 1.5 } else { 0.4 }, if self.is_lit() { LIT_COLOUR } else { DARK_COLOUR });
    }
}
