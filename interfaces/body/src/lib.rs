//! A body for agents in any shooter: senses, a navigator, and servos that press a player's keys.
//!
//! A game supplies ray casts and a walk test ([`Terrain`]) and its entities ([`World`]). If it also implements
//! [`Simulation`], then [`Embodied`] makes it a `Game`. A host with a loop of its own keeps a [`Body`] for each agent.
//!
//! Lengths are metres, times seconds and angles degrees. Z is up. A heading of 0 is along x, and headings grow to the left.

mod agility;
mod body;
mod commands;
mod context;
mod controls;
mod distances;
mod embodied;
mod entity;
mod geometry;
mod graph;
mod intent;
mod link;
mod navigator;
mod need;
mod officer;
mod order;
mod passages;
mod quaternion;
mod reflexes;
mod search;
mod senses;
mod servos;
mod settings;
mod survey;
mod vocabulary;
mod walk_test;
mod waypoint;
mod world;

pub use agility::Agility;
pub use body::{Body, snapshot::BodySnapshot};
pub use controls::{Controls, Keys, Speech};
pub use embodied::{Embodied, Simulation, arrow, on_page, snapshot::EmbodiedSnapshot};
pub use entity::{Carried, Class, Details, Entity, Feeling, ItemKind, Player, Posture, Slot, Sound, Weapon};
pub use geometry::{heading, orientation};
pub use glam::{Quat, Vec3};
pub use graph::Graph;
pub use link::{Link, LinkKind, Press};
pub use order::{Order, OrderError};
pub use quaternion::Rotation;
pub use settings::{Build, Navigation, Settings, SettingsError};
pub use vocabulary::vocabulary;
pub use waypoint::Waypoint;
pub use world::{Terrain, World};
