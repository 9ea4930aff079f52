//! The map's shape, by the server's own traces.

use std::{
    ffi::c_int,
    sync::{Mutex, MutexGuard, PoisonError},
};

use tercel::body::Vec3;
use tercel_quake::{Collision, Devices, Ground, Liquid, Role, Sweep, parse_entities};

use crate::{METRE, foreign::server::Server, network::Names};

/// Contents: walls and windows; those and what stops only players; what can be climbed.
const SOLID: c_int = 1 | 2;
const IMPASSABLE: c_int = SOLID | 0x1_0000;
const LADDER: c_int = 0x2000_0000;
/// The flag of an entity that is left out of a deathmatch.
const NOT_IN_DEATHMATCH: u32 = 2048;
/// A standing player's height, in Quake's units.
const HEIGHT: f32 = 56.0;

pub(crate) type Level<'a> = Ground<'a, Shape>;

pub(crate) struct Shape {
    /// Bots think in parallel, and the server traces for one at a time.
    server: Mutex<Server>,
    /// The edicts of the doors that open for whoever comes near.
    doors: Vec<usize>,
}

/// The edicts that are parts of the map, each with the number of its model.
fn map_parts(server: &Server, names: &Names) -> impl Iterator<Item = (usize, usize)> {
    let model = |number| names.model(server.edict(number)?.state.model).strip_prefix('*')?.parse().ok();
    (1..server.edict_count()).filter_map(move |number| Some((number, model(number)?)))
}

/// The devices of a map that has just been started, from its list of entities.
pub(crate) fn devices(server: &Server, names: &Names, entities: &str, gravity: f32) -> Devices {
    let mut entities = parse_entities(entities);
    entities.retain(|entity| !entity.has_flag(NOT_IN_DEATHMATCH));
    let parts: Vec<_> = map_parts(server, names).collect();
    // The server makes a model's bounds a unit larger each way.
    let bounds = |model| {
        let edict = server.edict(parts.iter().find(|part| part.1 == model)?.0)?;
        Some([(Vec3::from(edict.mins) + 1.0) / METRE, (Vec3::from(edict.maxs) - 1.0) / METRE])
    };
    Devices::new(&entities, &bounds, gravity)
}

pub(crate) fn level<'a>(server: &Server, names: &Names, devices: &'a Devices) -> Level<'a> {
    let is_door = |model| devices.movers.iter().any(|mover| mover.model == model && mover.role == Role::Opening);
    let doors = map_parts(server, names).filter(|&(_, model)| is_door(model)).map(|(edict, _)| edict).collect();
    Ground { collision: Shape { server: Mutex::new(*server), doors }, devices }
}

impl Shape {
    fn server(&self) -> MutexGuard<'_, Server> {
        self.server.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Collision for Shape {
    const RADIUS: f32 = 16.0 / METRE;

    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        let (trace, _) = self.server().trace([from, to].map(|end| (end * METRE).into()), [[0.0; 3]; 2], None, SOLID);
        (trace.fraction < 1.0).then_some(trace.fraction)
    }

    fn sweep(&self, from: Vec3, to: Vec3, radius: f32) -> Option<Sweep> {
        let (server, side) = (self.server(), radius * METRE);
        let (way, size) = ([from, to].map(|end| (end * METRE).into()), [[-side, -side, 0.0], [side, side, HEIGHT]]);
        let door = |met: Option<usize>| met.filter(|edict| self.doors.contains(edict));
        let (mut trace, met) = server.trace(way, size, None, IMPASSABLE);
        if let Some(half) = door(met) {
            let (past, met) = server.trace(way, size, Some(half), IMPASSABLE);
            // A trace can pass only one edict. Between a door's two halves, the way is taken to be open and level.
            if door(met).is_some() {
                return Some(Sweep { fraction: f32::from(to.z >= from.z), normal: Vec3::Z, is_ladder: false });
            }
            trace = past;
        }
        let is_ladder = trace.fraction < 1.0 && trace.contents & LADDER != 0;
        (trace.is_all_solid | trace.starts_solid == 0).then(|| Sweep {
            fraction: trace.fraction,
            normal: trace.normal.into(),
            is_ladder,
        })
    }

    fn liquid(&self, at: Vec3) -> Option<Liquid> {
        Liquid::of(self.server().contents((at * METRE).into()))
    }
}
