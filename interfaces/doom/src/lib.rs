//! Doom, through [ViZDoom](https://vizdoom.farama.org), as a world for one [body](tercel_body).
//!
//! A Python script relays the engine's state and buttons. The player senses what is on its screen, its own status and
//! the level's geometry. A metre is 32 of Doom's units, and a tick is one of its tics.

mod bridge;
mod buttons;
mod doom;
mod drawing;
mod ears;
mod level;
mod setup;
mod status;
mod things;

pub use bridge::DoomError;
pub use doom::Doom;
pub use setup::{Setup, SetupError};

/// Doom's units in a metre, which makes its player 1.75 m tall.
const METRE: f32 = 32.0;

/// Doom's tics in a second.
pub const TICS: u32 = 35;
