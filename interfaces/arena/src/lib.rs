//! A deterministic, headless 3D shooter, played on foot or in flight.
//!
//! A [`Level`] is what an author writes. A [`Stage`] is a level made ready for one way of moving, and any number of matches
//! share it. An [`Arena`] is one match, which `tercel_body::Embodied` makes a game.
//!
//! Inside, a match is a `MatchState`, which all its parts borrow, and those parts: `Combat`, `Everyday`, `Machinery`, `Messages` and a
//! cast's `Schedule`. `Arena::advance` calls them in the order of a tick.

mod arena;
mod cast;
mod collisions;
mod combat;
mod devices;
mod drawing;
mod entities;
mod everyday;
mod explosives;
mod fighter;
mod grid;
mod items;
mod keys;
mod level;
mod machinery;
mod messages;
mod motion;
mod movement;
mod rules;
mod solids;
mod spawning;
mod stage;
mod state;
mod terrain;
mod weapons;
mod world;

pub use arena::Arena;
pub use cast::{Cast, CastError};
pub use level::{Level, LevelError};
pub use movement::Movement;
pub use rules::{Day, Rules};
pub use stage::Stage;
