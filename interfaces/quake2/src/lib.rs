//! A game module for an unmodified Quake II server on Unix. It loads the server's own module behind it, and adds
//! Tercel's agents as players.
//!
//! It reads only what the server itself reads of the game, and what the game sends to clients, so it needs nothing of
//! the game's private data. A metre is 32 of Quake's units, and a tick is a server frame.
#![cfg(unix)]

mod bot;
mod bots;
mod console;
#[expect(unsafe_code)]
mod entries;
mod extensions;
#[expect(unsafe_code)]
mod foreign;
mod frame;
mod level;
mod module;
mod network;
mod status;
mod things;

use tercel_quake::METRE;

/// The seconds in a server frame.
const FRAME: f32 = 0.1;
