//! The body, the arena, and the knowledge that plays there: the shooter, directives and cards.

mod arena;
mod bout;
mod levels;
mod navigation;
mod senses;
mod servos;
mod squads;
mod story;
mod tactics;
mod town;
mod whole_matches;
