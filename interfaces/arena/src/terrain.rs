//! A stage as terrain, with its doors and lifts where a match has them.

use glam::Vec3;
use parry3d::bounding_volume::Aabb;
use tercel_body::Terrain;

use crate::{
    devices::Devices,
    movement::{Movement, STEP},
    solids::{Solid, Solids, bounds, entry, impact},
};

/// A route keeps this far from walls.
const WALL_CLEARANCE: f32 = 0.1;
/// A route goes only where the ground reaches at least this far under a player's edge.
const LEDGE_OVERLAP: f32 = 0.25;
/// A route keeps this far from a pad or a teleporter that it does not mean to take.
const TRIGGER_CLEARANCE: f32 = 0.3;
/// A body that is less than this far into a box only touches it.
const TOUCHING: f32 = 0.01;

#[derive(Clone, Copy)]
pub(crate) struct Ground<'a> {
    pub(crate) solids: &'a Solids,
    pub(crate) devices: &'a Devices,
    pub(crate) movement: Movement,
    /// The doors that are shut and the lifts that are up.
    pub(crate) movers: &'a [Aabb],
}

impl Ground<'_> {
    /// Visits the boxes that do more than touch a region.
    #[inline(always)]
    fn within(&self, region: Aabb, mut visit: impl FnMut(&Solid)) {
        self.solids.within(region, &mut visit);
        self.movers
            .iter()
            .map(|&mover| Solid::from(mover))
            .filter(|mover| mover.is_in(region))
            .for_each(|mover| visit(&mover));
    }

    /// The fraction of the way at which a line meets a box, and the direction that the surface there faces.
    pub(crate) fn impact(&self, from: Vec3, to: Vec3) -> Option<(f32, Vec3)> {
        let movers = self.movers.iter().filter_map(|mover| impact(mover, from, to));
        self.solids.impact(from, to).into_iter().chain(movers).min_by(|one, other| one.0.total_cmp(&other.0))
    }
}

impl Terrain for Ground<'_> {
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        let movers = self.movers.iter().filter_map(|mover| entry(mover, from, to));
        self.solids.ray(from, to).into_iter().chain(movers).reduce(f32::min)
    }

    #[inline]
    fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        self.solids.is_clear(from, to) && self.movers.iter().all(|mover| entry(mover, from, to).is_none())
    }

    #[inline]
    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        let [radius, height] = self.movement.size();
        if self.movement == Movement::Flight {
            return self.solids.is_free(bounds(to, radius + WALL_CLEARANCE, height)).then_some(to);
        }
        let (mut ground, mut roof) = (f32::MIN, f32::MAX);
        let support = bounds(to, radius - LEDGE_OVERLAP, 0.0);
        self.within(bounds(to.with_z(-1.0), radius + WALL_CLEARANCE, 1.0 + from.z + STEP + height), |solid| {
            if solid.maxs.z > from.z + STEP {
                roof = roof.min(solid.mins.z);
            } else if solid.mins.truncate().cmplt(support.maxs.truncate()).all()
                && solid.maxs.truncate().cmpgt(support.mins.truncate()).all()
            {
                ground = ground.max(solid.maxs.z);
            }
        });
        let mut triggers = self.devices.pads.iter().chain(&self.devices.teleporters);
        let is_free = !triggers.any(|&[foot, _]| Devices::is_on(foot, to.with_z(ground), TRIGGER_CLEARANCE));
        (ground > f32::MIN && roof >= ground.max(from.z) + height && is_free).then_some(to.with_z(ground))
    }

    fn has_room(&self, from: Vec3, to: Vec3) -> bool {
        let [radius, height] = self.movement.size();
        let [below, above] =
            [Vec3::new(radius, radius, height), Vec3::new(radius, radius, 0.0)].map(|it| it - TOUCHING);
        let mut has_room = from.is_finite() && to.is_finite();
        self.within(Aabb::new(from.min(to) - above, from.max(to) + below), |solid| {
            has_room &=
                entry(&Aabb::new(Vec3::from(solid.mins) - below, Vec3::from(solid.maxs) + above), from, to).is_none();
        });
        has_room
    }

    fn is_water(&self, at: Vec3) -> bool {
        self.devices.is_water(at)
    }

    fn is_ladder(&self, from: Vec3, to: Vec3) -> bool {
        self.devices.is_on_ladder(from) && !self.has_room(from, to)
    }
}
