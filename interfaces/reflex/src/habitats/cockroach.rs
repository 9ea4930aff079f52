//! Beer's cockroach, in a yard with stones and food. Now and then the food is taken from under its nose.

use std::ops::Range;

use glam::Vec2;
use tercel_api::{Colour, Random};

use super::habitat::{Habitat, Pose, fraction, mean, names};
use crate::signal::Signal;

const SIDE: f32 = 30.0;
const STONES: [(Vec2, f32); 3] =
    [(Vec2::new(9.0, 10.0), 2.5), (Vec2::new(21.0, 13.0), 2.0), (Vec2::new(14.0, 22.0), 2.5)];
const SPEED: f32 = 0.25;
const TURN: f32 = 0.4;
const FEELERS: f32 = 2.0;
const MOUTH: f32 = 1.0;
/// The energy that a tick takes, and that a tick of eating gives.
const ENERGY_PER_TICK: f32 = 0.0008;
const ENERGY_PER_BITE: f32 = 0.006;
/// Every third meal is taken away after this many bites.
const THEFT: (u32, u32) = (3, 8);

#[derive(Clone, Debug)]
struct Roach {
    pose: Pose,
    energy: f32,
    whim: f32,
    /// Each has its own, so that none spoils another's meal.
    food: Vec2,
    meals: u32,
    bites: u32,
}

/// The sensors are `wander`, `smell`, `obstacle`, `hunger` and `mouth`, and the actuators `legs` and `jaws`.
#[derive(Clone, Debug)]
pub struct Cockroaches {
    roaches: Vec<Roach>,
    random: Random,
}

/// How far it is to the nearest wall or stone, and the direction away from all that can be felt, which leads out of a corner.
fn clearance(place: Vec2) -> (f32, Vec2) {
    let walls = [(place.x, Vec2::X), (place.y, Vec2::Y), (SIDE - place.x, Vec2::NEG_X), (SIDE - place.y, Vec2::NEG_Y)];
    let stones =
        STONES.map(|(centre, radius)| (place.distance(centre) - radius, (place - centre).normalize_or(Vec2::X)));
    let add = |(nearest, sum): (f32, Vec2), (gap, away): (f32, Vec2)| {
        (nearest.min(gap), sum + away * (FEELERS - gap).max(0.0))
    };
    let (nearest, away) = walls.into_iter().chain(stones).fold((SIDE, Vec2::ZERO), add);
    (nearest, away.normalize_or_zero())
}

fn somewhere(random: &mut Random, is_fit: impl Fn(Vec2) -> bool) -> Pose {
    loop {
        let pose = Pose::random(SIDE, random);
        if clearance(pose.place).0 > FEELERS && is_fit(pose.place) {
            return pose;
        }
    }
}

impl Cockroaches {
    /// Cockroaches that have just fed, at random places.
    pub fn new(count: usize, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let roach = |_| {
            let pose = somewhere(&mut random, |_| true);
            let food = somewhere(&mut random, |_| true).place;
            Roach { pose, energy: 1.0, whim: 0.0, food, meals: 0, bites: 0 }
        };
        let roaches = (0..count).map(roach).collect();
        Self { roaches, random }
    }

    /// A cockroach's energy, from 0 to 1, and where its food is.
    pub fn larder(&self, creature: usize) -> (f32, Vec2) {
        (self.roaches[creature].energy, self.roaches[creature].food)
    }
}

const STONE_COLOUR: Colour = 0x667085;
const FOOD_COLOUR: Colour = 0x5FD68B;

impl Habitat for Cockroaches {
    const NAME: &str = "cockroach";

    fn ports() -> [Vec<String>; 2] {
        [names(&["wander", "smell", "obstacle", "hunger", "mouth"]), names(&["legs", "jaws"])]
    }

    fn creatures(&self) -> usize {
        self.roaches.len()
    }

    fn sense(&self, creature: usize, sensors: &mut [Signal]) {
        let Roach { pose, energy, whim, food, .. } = self.roaches[creature];
        let (gap, away) = clearance(pose.place);
        let range = food.distance(pose.place);
        let nearness = (1.0 - gap / FEELERS).max(0.0) * f32::from(pose.heading.dot(away) < 0.2);
        sensors.copy_from_slice(&[
            Signal::steered(0.6, whim),
            Signal::steered(1.0 - range / (4.0 * SIDE), pose.steering(food - pose.place)),
            Signal::steered(nearness, nearness * pose.steering(away)),
            Signal::plain(1.0 - energy),
            Signal::plain(1.0 - range / MOUTH),
        ]);
    }

    fn advance(&mut self, actuators: &[Signal], tell: &mut dyn FnMut(usize, &'static str)) {
        for (creature, (roach, [legs, jaws])) in self.roaches.iter_mut().zip(actuators.as_chunks().0).enumerate() {
            roach.pose.drive(legs.steering * TURN, legs.activation * SPEED);
            let (gap, away) = clearance(roach.pose.place);
            roach.pose.place += away * (0.3 - gap).max(0.0);
            roach.whim = 0.9 * roach.whim + 0.3 * (fraction(&mut self.random) - 0.5);
            let eats = jaws.activation > 0.5 && roach.food.distance(roach.pose.place) < MOUTH;
            roach.energy = (roach.energy + if eats { ENERGY_PER_BITE } else { -ENERGY_PER_TICK }).clamp(0.0, 1.0);
            if eats != (roach.bites > 0) {
                tell(creature, if eats { "eats" } else { "stops eating" });
            }
            roach.meals += u32::from(eats && roach.bites == 0);
            roach.bites = if eats { roach.bites + 1 } else { 0 };
            if roach.meals.is_multiple_of(THEFT.0) && roach.bites == THEFT.1 {
                roach.food = somewhere(&mut self.random, |place| place.distance(roach.pose.place) > 8.0).place;
                roach.bites = 0;
                tell(creature, "had its food taken away");
            }
        }
    }

    fn measures(&self, creatures: Range<usize>) -> Vec<(&'static str, f64)> {
        let roaches = &self.roaches[creatures];
        vec![
            ("energy", mean(roaches.iter().map(|it| it.energy))),
            ("meals", mean(roaches.iter().map(|it| it.meals as f32))),
        ]
    }

    fn pose(&self, creature: usize) -> Pose {
        self.roaches[creature].pose
    }

    fn side(&self) -> f32 {
        SIDE
    }

    fn legend(&self) -> &[(Colour, &str)] {
        &[(STONE_COLOUR, "stone"), (FOOD_COLOUR, "food")]
    }

    fn discs(&self, visit: &mut dyn FnMut(Vec2, f32, Colour)) {
        for (centre, radius) in STONES {
            visit(centre, radius, STONE_COLOUR);
        }
        for roach in self.roaches.iter().take(64) {
            visit(roach.food, 0.45, FOOD_COLOUR);
        }
    }
}
