//! The servos, which turn goals into keys and turns. The legs, the gun and the head each have their own.

mod direction;
mod legs;
mod position;

pub(crate) use self::{direction::DirectionServo, legs::walk, position::PositionServo};
use crate::{
    body::Moment,
    intent::Place,
    senses::{Perception, Sighting},
};

/// What is known of a place that is a point or an entity.
#[derive(Clone, Copy)]
pub(crate) struct Fix<'a> {
    pub(crate) position: glam::Vec3,
    pub(crate) sighting: Option<&'a Sighting>,
}

impl<'a> Fix<'a> {
    /// `None` for an entity that is not sensed, so that no command can follow one through a wall.
    pub(crate) fn on<W>(at: &Moment<'_, W>, perception: &'a Perception, place: Place) -> Option<Self> {
        match place {
            Place::Point(position) => Some(Self { position, sighting: None }),
            Place::Target(id) => {
                perception.find(at, id).map(|it| Self { position: it.entity.position, sighting: Some(it) })
            }
            Place::Spot(_) => None,
        }
    }
}
