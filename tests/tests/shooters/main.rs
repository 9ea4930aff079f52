//! The body, the arena and the shooter.

mod arena;
mod bout;
mod levels;
mod navigation;
mod senses;
mod servos;
mod tactics;
mod whole_matches;
