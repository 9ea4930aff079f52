//! The player's own status, and the scoreboard.

use glam::Vec3;
use tercel_body::{Class, Entity, orientation};

use crate::{METRE, TICS};

const NAMED: [&str; 18] = [
    "POSITION_X",
    "POSITION_Y",
    "POSITION_Z",
    "VELOCITY_X",
    "VELOCITY_Y",
    "VELOCITY_Z",
    "ANGLE",
    "PITCH",
    "HEALTH",
    "ARMOR",
    "DEAD",
    "ON_GROUND",
    "SELECTED_WEAPON",
    "FRAGCOUNT",
    "DEATHCOUNT",
    "KILLCOUNT",
    "PLAYER_NUMBER",
    "PLAYER_COUNT",
];
pub(crate) const SLOTS: usize = 7;
const PLAYERS: usize = 16;
pub(crate) const VARIABLES: usize = NAMED.len() + 2 * SLOTS + PLAYERS;

/// Doom numbers what it shows from 0 up.
const OWN_ID: u32 = u32::MAX;

/// ViZDoom's names for what [`Status::read`] takes.
pub(crate) fn variables() -> Vec<String> {
    let slots = ["WEAPON", "AMMO"].into_iter().flat_map(|what| (1..=SLOTS).map(move |slot| format!("{what}{slot}")));
    let scores = (1..=PLAYERS).map(|player| format!("PLAYER{player}_FRAGCOUNT"));
    NAMED.into_iter().map(String::from).chain(slots).chain(scores).collect()
}

/// From Doom's units.
pub(crate) fn place(position: [f32; 3]) -> Vec3 {
    Vec3::from(position) / METRE
}

/// From units a tic.
pub(crate) fn motion(velocity: [f32; 3]) -> Vec3 {
    place(velocity) * TICS as f32
}

#[derive(Clone, Debug)]
pub(crate) struct Status {
    pub(crate) entity: Entity,
    pub(crate) health: i32,
    pub(crate) armour: i32,
    pub(crate) is_on_ground: bool,
    /// The slot of the weapon in hand, from 1.
    pub(crate) selected: u32,
    /// For each slot that has a weapon, its ammunition.
    pub(crate) slots: [Option<u32>; SLOTS],
    pub(crate) frags: i64,
    pub(crate) deaths: i64,
    pub(crate) kills: i64,
    /// The other players' frags.
    pub(crate) rivals: Vec<i64>,
}

impl Status {
    /// `values` has one for each of the [`variables`].
    pub(crate) fn read(values: &[f32]) -> Self {
        let (named, rest) = values.split_first_chunk::<{ NAMED.len() }>().expect("the bridge counts the values");
        let [x, y, z, east, north, up, angle, pitch, health, armour, dead, on_ground, selected, ..] = *named;
        let [.., frags, deaths, kills, own, players] = *named;
        let weapons = &rest[..SLOTS];
        let ammo = &rest[SLOTS..];
        let scores = &rest[2 * SLOTS..];
        let mut entity = Entity::new(OWN_ID, Class::Actor, place([x, y, z]));
        // Doom's pitch grows downwards.
        entity.velocity = motion([east, north, up]);
        entity.orientation = orientation(angle, -pitch);
        entity.is_dead = dead != 0.0;
        let rivals = scores.iter().take(players as usize).enumerate().filter(|&(player, _)| player != own as usize);
        Self {
            entity,
            health: health as i32,
            armour: armour as i32,
            is_on_ground: on_ground != 0.0,
            selected: selected as u32,
            slots: std::array::from_fn(|slot| (weapons[slot] > 0.0).then_some(ammo[slot] as u32)),
            frags: frags as i64,
            deaths: deaths as i64,
            kills: kills as i64,
            rivals: rivals.map(|(_, &frags)| frags as i64).collect(),
        }
    }
}
