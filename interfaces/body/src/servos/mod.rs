//! The servos, which turn goals into keys and turns. The legs, the gun and the head each have their own.

mod direction;
mod footing;
mod legs;
mod position;
mod safety;
mod target;

pub(crate) use self::{
    direction::DirectionServo,
    legs::{push, walk},
    position::PositionServo,
    target::Target,
};
