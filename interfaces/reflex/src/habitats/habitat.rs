//! The trait of a world for circuits, and what the built-in ones share.

use std::ops::Range;

use glam::Vec2;
use tercel_api::{Colour, Random};

use crate::signal::Signal;

/// A world of creatures, which are numbered from 0. Its x runs to the right and its y down the page.
pub trait Habitat: Sync {
    /// The game's name.
    const NAME: &str;

    /// The sensors that it offers, and the actuators that it heeds.
    fn ports() -> [Vec<String>; 2];

    /// How many creatures there are.
    fn creatures(&self) -> usize;

    /// Writes what a creature senses, in the order of the sensors.
    fn sense(&self, creature: usize, sensors: &mut [Signal]);

    /// Moves the world on by a tick, given each creature's actuators in turn. `tell` takes a creature and an event.
    fn advance(&mut self, actuators: &[Signal], tell: &mut dyn FnMut(usize, &'static str));

    /// How some of the creatures are doing.
    fn measures(&self, creatures: Range<usize>) -> Vec<(&'static str, f64)>;

    /// Where a creature is.
    fn pose(&self, creature: usize) -> Pose;

    /// The side of the square that is drawn, from the origin.
    fn side(&self) -> f32;

    /// Visits all else that is drawn, as discs with a radius and a colour.
    fn discs(&self, _visit: &mut dyn FnMut(Vec2, f32, Colour)) {}

    /// What the discs of each colour stand for.
    fn legend(&self) -> &[(Colour, &str)] {
        &[]
    }
}

/// A place, and a unit vector for a heading.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// Where it is.
    pub place: Vec2,
    /// Which way it faces.
    pub heading: Vec2,
}

pub(super) fn fraction(random: &mut Random) -> f32 {
    random.fraction() as f32
}

fn unit(radians: f32) -> Vec2 {
    Vec2::new(libm::cosf(radians), libm::sinf(radians))
}

pub(super) fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

pub(super) fn mean(values: impl ExactSizeIterator<Item = f32>) -> f64 {
    let count = values.len().max(1);
    values.map(f64::from).sum::<f64>() / count as f64
}

impl Pose {
    /// At this place, with a unit vector for its heading.
    pub fn new(place: Vec2, heading: Vec2) -> Self {
        Self { place, heading }
    }

    pub(super) fn random(side: f32, random: &mut Random) -> Self {
        Self {
            place: Vec2::new(fraction(random), fraction(random)) * side,
            heading: unit(fraction(random) * std::f32::consts::TAU),
        }
    }

    /// The steering that would turn it to a direction. Whatever is abeam or behind is hard over.
    pub(super) fn steering(&self, towards: Vec2) -> f32 {
        let right = self.heading.perp_dot(towards.normalize_or_zero());
        if self.heading.dot(towards) < 0.0 { 1f32.copysign(right) } else { right }
    }

    /// Turns to the right by about this many radians, and goes ahead.
    pub(super) fn drive(&mut self, turn: f32, distance: f32) {
        self.heading = (self.heading + self.heading.perp() * turn).normalize_or(self.heading);
        self.place += self.heading * distance;
    }
}
