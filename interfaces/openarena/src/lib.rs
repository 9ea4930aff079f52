//! OpenArena for Tercel's agents, on its unmodified server.
//!
//! A bot knows what a client knows: the map's file, and what the server sends in each frame. That is a [`Game`], which
//! talks to a [`Server`] through a small wrapper in C. [`OpenArena`] starts a server in another process and plays a match on
//! it. The package `tercel-openarena-module` puts the same `Game` inside a server that people play on.
//!
//! A metre is 32 of Quake's units, and a tick is a server frame.

mod client;
mod drawing;
mod frame;
mod game;
mod level;
mod map;
mod process;
mod server;
mod setup;
mod simulation;
mod state;
mod things;

pub use game::Game;
pub use process::OpenArenaError;
pub use server::{Call, Channel, Server};
pub use setup::{Setup, SetupError};
pub use simulation::OpenArena;

/// The game's name in its vocabulary.
pub const NAME: &str = "openarena";

/// The frames in a second of a match.
pub const FRAME_RATE: u32 = 20;
