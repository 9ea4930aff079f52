//! Finding where a servo's goal is.

use crate::{
    context::Context,
    intent::Place,
    senses::{Perception, Sighting},
};

/// What is known of a place that is a point or an entity.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub(crate) position: glam::Vec3,
    pub(crate) sighting: Option<&'a Sighting>,
}

impl<'a> Target<'a> {
    /// `None` for an entity that is not sensed, so that no command can follow one through a wall.
    pub(crate) fn on<W>(cx: &Context<'_, W>, perception: &'a Perception, place: Place) -> Option<Self> {
        match place {
            Place::Point(position) => Some(Self { position, sighting: None }),
            Place::Target(id) => {
                perception.find(cx, id).map(|it| Self { position: it.entity.position, sighting: Some(it) })
            }
            Place::Spot(_) => None,
        }
    }
}
