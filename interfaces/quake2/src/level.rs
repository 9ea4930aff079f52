//! The map as terrain, by the server's own traces.

use std::{
    collections::HashSet,
    ffi::c_int,
    sync::{Mutex, PoisonError},
};

use tercel::body::{Entity, Terrain, Vec3};

use crate::{
    METRE,
    foreign::{
        abi::{Trace, Vector},
        server::Server,
    },
    network::Names,
};

/// Contents: walls and windows; those and what stops only players; the liquids.
const SOLID: c_int = 1 | 2;
const IMPASSABLE: c_int = SOLID | 0x1_0000;
const LIQUIDS: [(c_int, &str); 3] = [(8, "lava"), (16, "slime"), (32, "water")];
const HARMFUL: c_int = LIQUIDS[0].0 | LIQUIDS[1].0;

/// A standing player's box, about its feet.
const PLAYER: [Vector; 2] = [[-16.0, -16.0, 0.0], [16.0, 16.0, 56.0]];
const HIGHEST_STEP: f32 = 18.0 / METRE;
/// Feet rest a little above the floor.
const HAIR: f32 = 0.25 / METRE;
/// The least upward part of the normal of a floor that can be stood on.
const STEEPEST: f32 = 0.7;
const DEEPEST: f32 = 16.0;

/// The models of the doors that open for whoever comes near, from a map's list of entities.
pub(crate) fn doors(entities: &str) -> HashSet<String> {
    let door = |entity: &str| {
        let words: Vec<_> = entity.split('"').skip(1).step_by(2).collect();
        let value = |key| words.chunks_exact(2).find(|pair| pair[0] == key).map(|pair| pair[1]);
        let is_automatic = value("targetname").is_none() && value("health").is_none();
        let is_door = matches!(value("classname"), Some("func_door" | "func_door_rotating"));
        value("model").filter(|_| is_door && is_automatic).map(String::from)
    };
    entities.split('}').filter_map(door).collect()
}

pub(crate) struct Level {
    /// Bots think in parallel, and the server traces for one at a time.
    server: Mutex<Server>,
    /// By edict.
    doors: Vec<usize>,
}

impl Level {
    pub(crate) fn new(server: &Server, names: &Names, doors: &HashSet<String>) -> Self {
        let is_door =
            |&number: &usize| server.edict(number).is_some_and(|it| doors.contains(names.model(it.state.model)));
        Self { server: Mutex::new(*server), doors: (1..server.edict_count()).filter(is_door).collect() }
    }

    /// How deep a player stands, from 0 to 3, and in what.
    pub(crate) fn water(server: &Server, player: &Entity) -> (i32, Option<&'static str>) {
        let liquid = |share: f32| {
            let contents = server.contents(((player.position + Vec3::Z * player.height * share) * METRE).into());
            LIQUIDS.into_iter().find(|(bit, _)| contents & bit != 0).map(|(_, name)| name)
        };
        ([0.02, 0.42, 0.82].into_iter().map_while(liquid).count() as i32, liquid(0.02))
    }

    /// Moves a player's box. A door is not in the way, nor is its other half.
    fn sweep(&self, server: &Server, from: Vec3, to: Vec3) -> Option<(Trace, Vec3)> {
        let way = [from, to].map(|end| (end * METRE).into());
        let door = |met: Option<usize>| met.filter(|edict| self.doors.contains(edict));
        let (mut trace, met) = server.trace(way, PLAYER, None, IMPASSABLE);
        if let Some(half) = door(met) {
            let (past, met) = server.trace(way, PLAYER, Some(half), IMPASSABLE);
            trace = past;
            if door(met).is_some() {
                trace.is_all_solid = 0;
                trace.fraction = 1.0;
                trace.normal = Vec3::Z.into();
                return Some((trace, to.with_z(from.z)));
            }
        }
        (trace.is_all_solid == 0).then(|| (trace, Vec3::from(trace.end) / METRE))
    }
}

impl Terrain for Level {
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        // A server's trace may never end if it is given what is no number.
        if !(from.is_finite() && to.is_finite()) {
            return Some(0.0);
        }
        let server = self.server.lock().unwrap_or_else(PoisonError::into_inner);
        let (trace, _) = server.trace([from, to].map(|end| (end * METRE).into()), [[0.0; 3]; 2], None, SOLID);
        (trace.fraction < 1.0).then_some(trace.fraction)
    }

    /// Up, across and down, as the game moves a player over a step.
    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        let server = &*self.server.lock().unwrap_or_else(PoisonError::into_inner);
        let from = Some(from + Vec3::Z * HAIR).filter(|from| from.is_finite() && to.is_finite())?;
        let (_, raised) = self.sweep(server, from, from + Vec3::Z * HIGHEST_STEP)?;
        let across = |start: Vec3| self.sweep(server, start, to.with_z(start.z)).filter(|(it, _)| it.fraction == 1.0);
        // Under a low lintel there is a way at the floor, though none a step higher.
        let (_, over) = across(raised).or_else(|| across(from))?;
        let (floor, end) = self.sweep(server, over, over - Vec3::Z * DEEPEST)?;
        let is_floor = floor.normal[2] >= STEEPEST;
        let is_harmless = server.contents(((end + Vec3::Z * HAIR) * METRE).into()) & HARMFUL == 0;
        (is_floor && is_harmless).then_some(to.with_z(if floor.fraction < 1.0 { end.z } else { from.z - HAIR }))
    }
}
