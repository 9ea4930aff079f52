//! A map made ready for bots: its shape, its devices, where its movers are now, and its navigation graph.

use std::sync::Arc;

use tercel_body::{Agility, Build, Graph, Keys, Terrain, Vec3};
use tercel_quake::{Collision, Devices, Ground, Liquid, METRE, MapEntity, Role, Sweep, links};

use crate::{
    FRAME_RATE,
    map::{Map, Probe},
};

/// Contents: what stops a shot; that and what stops only players; the three liquids.
const SOLID: i32 = 1;
const IMPASSABLE: i32 = SOLID | 0x1_0000;
const LIQUIDS: i32 = 8 | 16 | 32;
const HEIGHT: f32 = 56.0 / METRE;
/// From a player's feet up to its origin.
pub(crate) const ORIGIN_HEIGHT: f32 = 24.0 / METRE;
const MAX_WAYPOINTS: usize = 1_000_000;

/// The server's settings that bear on how a map is played.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    pub(crate) frame_rate: f32,
    pub(crate) gravity: f32,
    pub(crate) speed: f32,
    pub(crate) has_teams: bool,
    /// The seconds after which a weapon comes back.
    pub(crate) weapon_respawn: f32,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            frame_rate: FRAME_RATE as f32,
            gravity: 800.0 / METRE,
            speed: 320.0 / METRE,
            has_teams: false,
            weapon_respawn: 5.0,
        }
    }
}

impl Rules {
    /// What a player is like, on any map.
    pub(crate) fn build(&self) -> Build {
        let mut build = Build::walker(1.0 / f64::from(self.frame_rate), self.speed);
        build.keys |=
            Keys::UP | Keys::DOWN | Keys::RUN | Keys::JUMP | Keys::CROUCH | Keys::USE_INVENTORY | Keys::DISCONNECT;
        // A command moves a player at any angle to its view, as a joystick does.
        build.twist = 22.5;
        build.deepest_drop = 14.0;
        build.item_respawn = Some(35.0);
        build.agility = Some(self.agility());
        build
    }

    fn agility(&self) -> Agility {
        let mut agility = Agility::default();
        agility.gravity = self.gravity;
        agility.air_control = self.speed;
        agility
    }

    /// Whether the game puts an entity of the map into a match of this kind.
    fn admits(&self, entity: &MapEntity) -> bool {
        let [kind, exclusion] = if self.has_teams { ["team", "notteam"] } else { ["ffa", "notfree"] };
        entity.number(exclusion).is_none() && entity.get("gametype").is_none_or(|kinds| kinds.contains(kind))
    }
}

#[derive(Debug)]
pub(crate) struct Level {
    pub(crate) rules: Rules,
    pub(crate) build: Arc<Build>,
    map: Map,
    devices: Devices,
    /// For each mover, how far it is from where it was built, as it was last seen. A restless one is nowhere until then.
    shifts: Vec<Option<Vec3>>,
}

/// The level's solids, with its movers where they are now.
#[derive(Clone, Copy)]
pub(crate) struct Shape<'a>(&'a Level);

impl Level {
    /// Reads a map's file and surveys it, or says why it cannot.
    pub(crate) fn new(bytes: &[u8], rules: Rules) -> Result<Self, &'static str> {
        let mut map = Map::read(bytes).ok_or("its file is damaged")?;
        map.entities.retain(|entity| rules.admits(entity));
        let devices = Devices::new(&map.entities, &|model| Some(map.models.get(model)?.0), rules.gravity);
        let shifts = devices.movers.iter().map(|mover| (mover.role != Role::Restless).then_some(mover.rest)).collect();
        let mut level = Self { rules, build: Arc::new(rules.build()), map, devices, shifts };
        let (ground, mut build) = (level.ground(), rules.build());
        build.links = links(&ground, rules.agility()).into();
        let is_start = |entity: &&MapEntity| {
            let class = entity.class();
            class.starts_with("info_player_") && !class.ends_with("intermission") || class.starts_with("team_CTF_")
        };
        // The game lifts a new player by 9 units. A start may be in the air.
        let origins = level.map.entities.iter().filter(is_start).map(|start| start.origin() + Vec3::Z * 9.0 / METRE);
        let starts = origins.map(|origin| origin - Vec3::Z * ORIGIN_HEIGHT).filter_map(|feet| ground.step(feet, feet));
        build.graph =
            Some(Graph::survey(&ground, &build, starts, MAX_WAYPOINTS).ok_or("it is too large to survey")?.into());
        level.build = Arc::new(build);
        Ok(level)
    }

    pub(crate) fn ground(&self) -> Ground<'_, Shape<'_>> {
        Ground { collision: Shape(self), devices: &self.devices }
    }

    pub(crate) fn waypoints(&self) -> impl Iterator<Item = Vec3> {
        self.build.graph.iter().flat_map(|graph| graph.places())
    }

    /// Puts the movers where a frame shows them. Those that it does not show are taken to be at rest.
    pub(crate) fn move_to(&mut self, seen: &[(usize, Vec3)]) {
        for (mover, shift) in self.devices.movers.iter().zip(&mut self.shifts) {
            let resting = (mover.role != Role::Restless).then_some(mover.rest);
            *shift = seen.iter().find(|(model, _)| *model == mover.model).map(|&(_, shift)| shift).or(resting);
        }
    }
}

impl Shape<'_> {
    fn trace(&self, mut probe: Probe, passes: impl Fn(Role) -> bool) -> Probe {
        let Level { map, devices, shifts, .. } = self.0;
        let from = probe.from;
        map.models[0].1.trace(&mut probe);
        for (mover, shift) in devices.movers.iter().zip(shifts).filter(|(mover, _)| !passes(mover.role)) {
            let Some(shift) = shift else { continue };
            probe.from = from - shift;
            map.models[mover.model].1.trace(&mut probe);
        }
        probe
    }
}

fn player_probe(from: Vec3, to: Vec3, radius: f32, mask: i32) -> Probe {
    let half_size = Vec3::new(radius, radius, HEIGHT / 2.0);
    Probe::new(from + Vec3::Z * half_size.z, to + Vec3::Z * half_size.z, half_size, mask)
}

impl Collision for Shape<'_> {
    const RADIUS: f32 = 15.0 / METRE;

    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        let probe = self.trace(Probe::new(from, to, Vec3::ZERO, SOLID), |_| false);
        if probe.stuck_in != 0 { Some(0.0) } else { probe.hit.map(|(fraction, _)| fraction) }
    }

    fn sweep(&self, from: Vec3, to: Vec3, radius: f32) -> Option<Sweep> {
        let probe = self.trace(player_probe(from, to, radius, IMPASSABLE), |role| role == Role::Opening);
        let (fraction, normal) = probe.hit.unwrap_or((1.0, Vec3::ZERO));
        (!probe.starts_inside).then_some(Sweep { fraction, normal, is_ladder: false })
    }

    fn liquid(&self, at: Vec3) -> Option<Liquid> {
        let mut probe = Probe::new(at, at, Vec3::ZERO, LIQUIDS);
        self.0.map.models[0].1.trace(&mut probe);
        Liquid::of(probe.stuck_in)
    }

    fn touches(&self, model: usize, from: Vec3, to: Vec3, radius: f32) -> bool {
        let mut probe = player_probe(from, to, radius, !0);
        self.0.map.models[model].1.trace(&mut probe);
        probe.starts_inside || probe.hit.is_some()
    }
}
