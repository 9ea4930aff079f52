//! The body, the arena, and the knowledge that plays there: the shooter, directives, cards and reflex circuits.

mod anticipation;
mod arena;
mod bout;
mod circuits;
mod habitats;
mod levels;
mod links;
mod navigation;
mod saved_games;
mod senses;
mod servos;
mod squads;
mod story;
mod tactics;
mod town;
mod whole_matches;
