//! A level's solid boxes, in a bounding volume hierarchy.

use glam::Vec3;
use parry3d::{
    bounding_volume::Aabb,
    partitioning::{Bvh, BvhBuildStrategy},
    query::{Ray, RayCast},
};

/// Boxes that overlap by less than this only touch.
const SKIN: f32 = 0.002;

#[derive(Clone, Debug)]
pub(crate) struct Solids {
    pub(crate) boxes: Vec<Aabb>,
    tree: Bvh,
}

/// The box of something that stands here.
pub(crate) fn bounds(feet: Vec3, radius: f32, height: f32) -> Aabb {
    Aabb::new(feet - Vec3::new(radius, radius, 0.0), feet + Vec3::new(radius, radius, height))
}

/// The fraction of the way at which a line enters a box.
pub(crate) fn entry(solid: &Aabb, from: Vec3, to: Vec3) -> Option<f32> {
    solid.cast_local_ray(&Ray::new(from, to - from), 1.0, true)
}

impl Solids {
    pub(crate) fn new(boxes: Vec<Aabb>) -> Self {
        Self { tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes), boxes }
    }

    fn first_hit(&self, from: Vec3, to: Vec3) -> Option<(u32, f32)> {
        self.tree.cast_ray(&Ray::new(from, to - from), 1.0, |index, _| entry(&self.boxes[index as usize], from, to))
    }

    /// The fraction of the way at which a line meets a box.
    pub(crate) fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        self.first_hit(from, to).map(|(_, fraction)| fraction)
    }

    /// The fraction of the way at which a line meets a box, and the direction that the surface there faces.
    pub(crate) fn impact(&self, from: Vec3, to: Vec3) -> Option<(f32, Vec3)> {
        let (index, fraction) = self.first_hit(from, to)?;
        let hit = self.boxes[index as usize].cast_local_ray_and_get_normal(&Ray::new(from, to - from), 1.0, true);
        Some((fraction, hit.map_or(Vec3::Z, |hit| hit.normal)))
    }

    /// Visits the boxes that do more than touch a region.
    pub(crate) fn within(&self, region: Aabb, mut visit: impl FnMut(&Aabb)) {
        let inner = Aabb::new(region.mins + SKIN, region.maxs - SKIN);
        for index in self.tree.intersect_aabb(&inner) {
            visit(&self.boxes[index as usize]);
        }
    }

    pub(crate) fn is_free(&self, region: Aabb) -> bool {
        let mut is_free = true;
        self.within(region, |_| is_free = false);
        is_free
    }

    /// How much of a move along one axis a box can make.
    pub(crate) fn sweep(&self, moving: Aabb, axis: usize, distance: f32) -> f32 {
        if distance == 0.0 {
            return 0.0;
        }
        let (mut path, mut room) = (moving, distance.abs());
        if distance > 0.0 {
            path.maxs[axis] += distance + SKIN
        } else {
            path.mins[axis] += distance - SKIN
        }
        self.within(path, |solid| {
            let gap = if distance > 0.0 {
                solid.mins[axis] - moving.maxs[axis]
            } else {
                moving.mins[axis] - solid.maxs[axis]
            };
            // A box that it is already inside does not hold it there.
            if gap > -2.0 * SKIN {
                room = room.min(gap.max(0.0));
            }
        });
        room.copysign(distance)
    }
}
