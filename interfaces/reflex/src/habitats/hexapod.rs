//! Six-legged walkers. A leg swings fore and aft and its foot goes up and down, and the feet on the ground move the body.

use std::ops::Range;

use glam::Vec2;
use tercel_api::{Colour, Random};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::habitat::{Habitat, Pose, fraction, mean};
use crate::signal::Signal;

const LEGS: [&str; 6] = ["left-front", "left-middle", "left-hind", "right-front", "right-middle", "right-hind"];
const SIDE: f32 = 24.0;
/// In a tick at full activation: how far a leg swings or pushes, of its range from -1 to 1, and how far a foot rises or falls.
const SWING: f32 = 0.25;
const PUSH: f32 = 0.16;
const LIFT: f32 = 0.25;
/// How far a foot is from its place at rest, at the end of its range; and how far apart the two sides' feet are.
const REACH: f32 = 0.35;
const TRACK: f32 = 2.0;

#[derive(Clone, Copy, Debug)]
struct Leg {
    angle: f32,
    /// The foot's height, from 0 to 1.
    height: f32,
    is_down: bool,
    is_gone: bool,
}

#[derive(Clone, Debug)]
struct Walker {
    pose: Pose,
    legs: [Leg; 6],
    distance: f32,
    turned: f32,
}

/// Each leg has the sensors `load`, `fore` and `aft`, and the actuators `lift`, `depress`, `swing` and `push`, behind its name
/// and a dot: `left-front.load`, down to `right-hind.push`. The ground wraps round.
#[derive(Clone, Debug)]
pub struct Hexapods {
    walkers: Vec<Walker>,
    roughness: f32,
    seed: u64,
}

impl Walker {
    fn foot(&self, leg: usize) -> Vec2 {
        let ahead = 1.0 - (leg % 3) as f32 + self.legs[leg].angle * REACH;
        let right = if leg < 3 { -0.5 } else { 0.5 } * TRACK;
        self.pose.place + self.pose.heading * ahead + self.pose.heading.perp() * right
    }
}

impl Hexapods {
    /// Walkers that stand with their legs at random angles. The ground's bumps are up to `roughness` times as high as a foot can go.
    pub fn new(count: usize, seed: u64, roughness: f32) -> Self {
        let mut random = Random::new(seed);
        let walker = |_| {
            let legs = [(); 6].map(|()| Leg {
                angle: fraction(&mut random) - 0.5,
                height: 0.0,
                is_down: true,
                is_gone: false,
            });
            Walker { pose: Pose::random(SIDE, &mut random), legs, distance: 0.0, turned: 0.0 }
        };
        Self { walkers: (0..count).map(walker).collect(), roughness: roughness.clamp(0.0, 0.9), seed }
    }

    /// Which of a walker's feet are off the ground: the left side's from front to hind, and then the right's.
    pub fn lifted(&self, walker: usize) -> [bool; 6] {
        self.walkers[walker].legs.map(|leg| !leg.is_down && !leg.is_gone)
    }

    /// Takes a leg, in that order, from every walker. Its sensors fall silent.
    pub fn amputate(&mut self, leg: usize) {
        let legs = self.walkers.iter_mut().filter_map(|walker| walker.legs.get_mut(leg));
        for leg in legs {
            leg.is_gone = true;
            leg.is_down = false;
        }
    }
}

const DOWN_COLOUR: Colour = 0xE8ECF2;
const UP_COLOUR: Colour = 0x667085;

impl Habitat for Hexapods {
    const NAME: &str = "hexapod";

    fn ports() -> [Vec<String>; 2] {
        let each = |ports: &[&str]| {
            LEGS.iter().flat_map(|leg| ports.iter().map(move |port| format!("{leg}.{port}"))).collect()
        };
        [each(&["load", "fore", "aft"]), each(&["lift", "depress", "swing", "push"])]
    }

    fn creatures(&self) -> usize {
        self.walkers.len()
    }

    fn sense(&self, creature: usize, sensors: &mut [Signal]) {
        let legs = &self.walkers[creature].legs;
        // A foot bears its share of the weight, and a foot of a tripod all that it can.
        let share = 3.0 / legs.iter().filter(|leg| leg.is_down).count().max(3) as f32;
        for (leg, sensors) in legs.iter().zip(sensors.as_chunks_mut().0) {
            let felt = [f32::from(leg.is_down) * share, leg.angle.max(0.0), (-leg.angle).max(0.0)];
            *sensors = felt.map(|amount| Signal::plain(if leg.is_gone { 0.0 } else { amount }));
        }
    }

    fn advance(&mut self, actuators: &[Signal], _: &mut dyn FnMut(usize, &'static str)) {
        let ground = |place: Vec2| {
            let square = (place * 2.0).floor().as_ivec2();
            self.roughness * (xxh3_64_with_seed(&(square.x ^ square.y << 16).to_le_bytes(), self.seed) % 256) as f32
                / 255.0
        };
        for (walker, actuators) in self.walkers.iter_mut().zip(actuators.as_chunks::<24>().0) {
            let mut efforts = [(0.0, 0.0_f32); 2];
            for (number, muscles) in actuators.as_chunks::<4>().0.iter().enumerate() {
                let [lift, depress, swing, push] = muscles.map(|signal| signal.activation);
                let floor = ground(walker.foot(number));
                let leg = &mut walker.legs[number];
                let (rise, before) = ((lift - depress) * LIFT, *leg);
                leg.height = (if leg.is_down { floor } else { leg.height } + rise).min(1.0);
                leg.is_down = !leg.is_gone && rise <= 0.0 && leg.height <= floor;
                if leg.is_down && before.is_down && leg.angle > -1.0 {
                    efforts[number / 3] = (efforts[number / 3].0 + push * PUSH, efforts[number / 3].1 + 1.0);
                } else if !leg.is_down {
                    leg.angle = (leg.angle + swing * SWING).clamp(-1.0, 1.0);
                    // A foot that meets a bump stops there, until it has been lifted higher.
                    if walker.legs[number].height < ground(walker.foot(number)) {
                        walker.legs[number].angle = before.angle;
                    }
                }
            }
            // The feet of one side are on the same ground, so they move together. One at the end of its range is dragged.
            let [left, right] = efforts.map(|(sum, feet)| sum / feet.max(1.0));
            for (number, leg) in walker.legs.iter_mut().enumerate().filter(|(_, leg)| leg.is_down) {
                leg.angle = (leg.angle - [left, right][number / 3]).clamp(-1.0, 1.0);
            }
            let turn = (left - right) * REACH / TRACK;
            let ahead = (left + right) / 2.0 * REACH;
            walker.pose.drive(turn, ahead);
            walker.pose.place = walker.pose.place.rem_euclid(Vec2::splat(SIDE));
            walker.distance += ahead;
            walker.turned += turn.to_degrees();
        }
    }

    fn measures(&self, creatures: Range<usize>) -> Vec<(&'static str, f64)> {
        let walkers = &self.walkers[creatures];
        vec![
            ("distance", mean(walkers.iter().map(|it| it.distance))),
            ("turned", mean(walkers.iter().map(|it| it.turned))),
        ]
    }

    fn pose(&self, creature: usize) -> Pose {
        self.walkers[creature].pose
    }

    fn side(&self) -> f32 {
        SIDE
    }

    fn legend(&self) -> &[(Colour, &str)] {
        &[(DOWN_COLOUR, "foot down"), (UP_COLOUR, "foot up")]
    }

    fn discs(&self, visit: &mut dyn FnMut(Vec2, f32, Colour)) {
        for walker in self.walkers.iter().take(64) {
            for (number, leg) in walker.legs.iter().enumerate().filter(|(_, leg)| !leg.is_gone) {
                visit(walker.foot(number), 0.25, if leg.is_down { DOWN_COLOUR } else { UP_COLOUR });
            }
        }
    }
}
