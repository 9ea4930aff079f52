//! Small worlds for circuits. A [`Terrarium`] makes one a game, in which each circuit's swarm is one player.
//!
//! That player's agent is its keeper: its rules sense the swarm's actuators, and tune its settings.

mod boids;
mod cockroach;
mod habitat;
mod hexapod;
mod terrarium;
mod vehicles;

pub use self::{
    boids::Boids,
    cockroach::Cockroaches,
    habitat::{Habitat, Pose},
    hexapod::Hexapods,
    terrarium::Terrarium,
    vehicles::Vehicles,
};
