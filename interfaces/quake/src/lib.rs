//! What the games of Quake's family have in common: their maps' entities, the way that their players move, and the
//! console at which a server's owner manages bots. `tercel-quake2` and `tercel-openarena` are built on it.

mod bots;
mod console;
mod devices;
pub mod drawing;
mod entities;
mod links;
mod terrain;

pub use bots::{Bot, Bots, ChatMessage};
pub use console::{Host, Officer, execute};
pub use devices::{Devices, Mover, Role};
pub use entities::{MapEntity, parse_entities};
pub use links::links;
pub use terrain::{Collision, Ground, Liquid, Sweep};

/// Quake's units in a metre, which makes its player 1.75 m tall.
pub const METRE: f32 = 32.0;

/// The opposite corners of a box.
pub type Bounds = [tercel_body::Vec3; 2];

/// What a panic said, for a module to print once it has caught that.
pub fn panic_text(panic: &(dyn std::any::Any + Send)) -> &str {
    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied()).unwrap_or("no reason")
}
