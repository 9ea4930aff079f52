//! Reynolds's boids, in a sky that wraps round and grows with their number.

use std::ops::Range;

use glam::Vec2;
use tercel_api::Random;

use super::habitat::{Habitat, Pose, names};
use crate::signal::Signal;

const AREA_EACH: f32 = 25.0;
/// How far a boid sees its flock, how near is too near, and how near is a collision.
const SIGHT: f32 = 7.0;
const ROOM: f32 = 3.0;
const TOUCH: f32 = 0.4;
/// With no activation, and what full activation adds.
const SPEED: [f32; 2] = [0.16, 0.04];
const TURN: f32 = 0.3;

/// The sensors are `centre`, `match` and `crowding`, and the actuator is `motor`.
#[derive(Clone, Debug)]
pub struct Boids {
    poses: Vec<Pose>,
    side: f32,
    /// The squares of a grid along one side. The boids are copied square by square, with where each square's start.
    squares: usize,
    sorted: Vec<Pose>,
    starts: Vec<u32>,
    /// For each boid, whether it is touching another, and how often it has begun to.
    contacts: Vec<(bool, u32)>,
}

impl Boids {
    /// Boids at random places, with random headings.
    pub fn new(count: usize, seed: u64) -> Self {
        let side = (count as f32 * AREA_EACH).sqrt().max(3.0 * SIGHT);
        let mut random = Random::new(seed);
        let (poses, squares): (Vec<_>, _) =
            ((0..count).map(|_| Pose::random(side, &mut random)).collect(), (side / SIGHT) as usize);
        let starts = vec![0; squares * squares + 1];
        let contacts = vec![(true, 0); count];
        let mut boids = Self { sorted: poses.clone(), poses, side, squares, starts, contacts };
        // Boids that are near in number are then near in the sky, at least at first, which the cache likes.
        boids.sort();
        boids.poses.copy_from_slice(&boids.sorted);
        boids
    }

    fn square(&self, place: Vec2) -> [usize; 2] {
        (place / self.side * self.squares as f32).to_array().map(|along| (along as usize).min(self.squares - 1))
    }

    fn sort(&mut self) {
        let number = |boids: &Self, pose: &Pose| {
            boids.square(pose.place).into_iter().rfold(0, |number, along| number * boids.squares + along)
        };
        self.starts.fill(0);
        for boid in 0..self.poses.len() {
            let square = number(self, &self.poses[boid]);
            self.starts[square] += 1;
        }
        for square in 1..self.starts.len() {
            self.starts[square] += self.starts[square - 1];
        }
        for boid in 0..self.poses.len() {
            let square = number(self, &self.poses[boid]);
            self.starts[square] -= 1;
            self.sorted[self.starts[square] as usize] = self.poses[boid];
        }
    }

    /// Visits the offset and the heading of each other boid within a range.
    fn neighbours(&self, place: Vec2, range: f32, mut visit: impl FnMut(Vec2, Vec2)) {
        let squares = self.squares as i32;
        let [low, high] =
            [place - range, place + range].map(|corner| (corner / self.side * squares as f32).floor().as_ivec2());
        for (x, y) in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| (x, y))) {
            let shift = Vec2::new(x.div_euclid(squares) as f32, y.div_euclid(squares) as f32) * self.side - place;
            let square = (y.rem_euclid(squares) * squares + x.rem_euclid(squares)) as usize;
            for other in &self.sorted[self.starts[square] as usize..self.starts[square + 1] as usize] {
                let offset = other.place + shift;
                if offset.length_squared() < range * range && other.place != place {
                    visit(offset, other.heading);
                }
            }
        }
    }
}

impl Habitat for Boids {
    const NAME: &str = "boids";

    fn ports() -> [Vec<String>; 2] {
        [names(&["centre", "match", "crowding"]), names(&["motor"])]
    }

    fn creatures(&self) -> usize {
        self.poses.len()
    }

    fn sense(&self, creature: usize, sensors: &mut [Signal]) {
        let pose = self.poses[creature];
        let mut count = 0.0_f32;
        let mut nearest = ROOM * ROOM;
        let [mut centre, mut heading, mut away] = [Vec2::ZERO; 3];
        self.neighbours(pose.place, SIGHT, |offset, other| {
            count += 1.0;
            centre += offset;
            heading += other;
            // What counts is where the other is about to be.
            let soon = offset + (other - pose.heading) * offset.length().min(1.0) * 0.5;
            let square = offset.length_squared();
            if square < ROOM * ROOM {
                nearest = nearest.min(soon.length_squared());
                away -= offset / (square * square).max(1e-4);
            }
        });
        let is_seen = count.min(1.0);
        sensors[0] = Signal::steered(centre.length() / count.max(1.0) / SIGHT, is_seen * pose.steering(centre));
        sensors[1] = Signal::steered(heading.length() / count.max(1.0), is_seen * pose.steering(heading));
        sensors[2] = Signal::steered(1.0 - nearest.sqrt() / ROOM, pose.heading.perp_dot(away.normalize_or_zero()));
    }

    fn advance(&mut self, motors: &[Signal], _: &mut dyn FnMut(usize, &'static str)) {
        for (pose, motor) in self.poses.iter_mut().zip(motors) {
            pose.drive(motor.steering * TURN, SPEED[0] + SPEED[1] * motor.activation);
            pose.place = pose.place.rem_euclid(Vec2::splat(self.side));
        }
        self.sort();
        for boid in 0..self.poses.len() {
            let mut is_touching = false;
            self.neighbours(self.poses[boid].place, TOUCH, |_, _| is_touching = true);
            let (was_touching, collisions) = self.contacts[boid];
            self.contacts[boid] = (is_touching, collisions + u32::from(is_touching && !was_touching));
        }
    }

    fn measures(&self, creatures: Range<usize>) -> Vec<(&'static str, f64)> {
        let headings: glam::DVec2 = self.poses[creatures.clone()].iter().map(|pose| pose.heading.as_dvec2()).sum();
        let collisions = self.contacts[creatures.clone()].iter().map(|&(_, collisions)| f64::from(collisions)).sum();
        vec![("alignment", headings.length() / creatures.len().max(1) as f64), ("collisions", collisions)]
    }

    fn pose(&self, creature: usize) -> Pose {
        self.poses[creature]
    }

    fn side(&self) -> f32 {
        self.side
    }
}
