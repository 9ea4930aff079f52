//! A deterministic, headless 3D shooter, played on foot or in flight.
//!
//! A [`Level`] is what an author writes. A [`Stage`] is a level made ready for one way of moving, and any number of matches
//! share it. An [`Arena`] is one match, which `tercel_body::Embodied` makes a game.

mod arena;
mod cast;
mod combat;
mod drawing;
mod everyday;
mod explosives;
mod fighter;
mod grid;
mod items;
mod level;
mod movement;
mod perceived;
mod signals;
mod solids;
mod stage;
mod weapons;

pub use arena::{Arena, Day, Rules};
pub use cast::{Cast, CastError};
pub use level::{Level, LevelError};
pub use movement::Movement;
pub use stage::Stage;
