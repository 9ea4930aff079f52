//! A level's solid boxes, listed by the squares of a grid that they reach into.

use glam::{IVec2, Vec2, Vec3, Vec3A, Vec3Swizzles};
use parry3d::{
    bounding_volume::Aabb,
    query::{Ray, RayCast},
};
use smallvec::SmallVec;

/// Boxes that overlap by less than this only touch.
const SKIN: f32 = 0.002;
/// The side of a square.
const SIDE: f32 = 4.0;
/// A box is listed in each square that it comes this near to, so that no rounding makes a ray miss it.
const MARGIN: f32 = 0.05;
/// How far the grid is shifted against the level's cells, so that a wall's face is not on the edge of a square.
const SHIFT: f32 = 0.15;
/// The thickness of the floor, the ceiling and the outer walls.
const SHELL: f32 = 4.0;

#[derive(Clone, Debug)]
pub(crate) struct Solids {
    /// The level's own, and then the six of its shell.
    pub(crate) boxes: Vec<Aabb>,
    /// The space within the shell.
    inside: Solid,
    shell: [Solid; 6],
    corner: Vec2,
    size: IVec2,
    /// Where each square's boxes start, row by row, and last of all where they end.
    starts: Vec<u32>,
    /// Copies, since a ray is quickest when the boxes of neighbouring squares lie together. The shell is not among them.
    listed: Vec<Solid>,
}

/// A box in the form that vector instructions read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Solid {
    pub(crate) mins: Vec3A,
    pub(crate) maxs: Vec3A,
}

impl From<Aabb> for Solid {
    #[inline(always)]
    fn from(Aabb { mins, maxs }: Aabb) -> Self {
        Self { mins: mins.into(), maxs: maxs.into() }
    }
}

impl Solid {
    #[inline(always)]
    fn touches(&self, other: &Self) -> bool {
        (self.mins.cmple(other.maxs) & self.maxs.cmpge(other.mins)).all()
    }

    /// Whether it does more than touch a region.
    pub(crate) fn is_in(&self, region: Aabb) -> bool {
        self.touches(&Self::from(region).peeled())
    }

    /// Without its skin, a region touches only the boxes that are in it.
    #[inline(always)]
    fn peeled(self) -> Self {
        Self { mins: self.mins + SKIN, maxs: self.maxs - SKIN }
    }
}

/// A line that is ready to be tried against many boxes.
struct Line {
    from: Vec3A,
    /// The fraction of the line that a metre along each axis takes.
    per_metre: Vec3A,
    /// More than the whole line, for an axis that it does not move along. So it stays in a box whose face it runs on.
    slack: Vec3A,
}

impl Line {
    fn new(from: Vec3, to: Vec3) -> Self {
        let per_metre = Vec3A::from(to - from).recip();
        let is_still = per_metre.abs().cmpeq(Vec3A::INFINITY);
        Self {
            from: from.into(),
            per_metre: Vec3A::select(is_still, Vec3A::MAX, per_metre),
            slack: Vec3A::select(is_still, Vec3A::splat(2.0), Vec3A::ZERO),
        }
    }

    /// The fractions of the way at which it comes between a box's faces, and at which it leaves them, for each axis.
    #[inline(always)]
    fn crossings(&self, solid: &Solid) -> [Vec3A; 2] {
        let low = (solid.mins - self.from) * self.per_metre;
        let high = (solid.maxs - self.from) * self.per_metre;
        // A line that ends on a face, as one to a place on the floor does, has not met it.
        [low.min(high).max(Vec3A::ZERO), (low.max(high) + self.slack).min(Vec3A::splat(1_f32.next_down()))]
    }

    #[inline(always)]
    fn meets(&self, solid: &Solid) -> bool {
        let [enters, leaves] = self.crossings(solid);
        enters.max(enters.yzx()).max(enters.zxy()).cmple(leaves).all()
    }

    /// The fraction of the way at which it enters a box, if it does.
    #[inline(always)]
    fn entry(&self, solid: &Solid) -> Option<f32> {
        self.meets(solid).then(|| self.crossings(solid)[0].max_element())
    }
}

/// The box of something that stands here.
pub(crate) fn bounds(feet: Vec3, radius: f32, height: f32) -> Aabb {
    Aabb::new(feet - Vec3::new(radius, radius, 0.0), feet + Vec3::new(radius, radius, height))
}

/// The fraction of the way at which a line enters a box.
pub(crate) fn entry(solid: &Aabb, from: Vec3, to: Vec3) -> Option<f32> {
    solid.cast_local_ray(&Ray::new(from, to - from), 1.0, true)
}

/// The fraction of the way at which a line enters a box, and the direction that the surface there faces.
pub(crate) fn impact(solid: &Aabb, from: Vec3, to: Vec3) -> Option<(f32, Vec3)> {
    solid
        .cast_local_ray_and_get_normal(&Ray::new(from, to - from), 1.0, true)
        .map(|hit| (hit.time_of_impact, hit.normal))
}

impl Solids {
    /// Closes boxes in with a shell round the space `inside`. Seen from above, they must all be within that.
    pub(crate) fn new(mut boxes: Vec<Aabb>, inside: Aabb) -> Self {
        let corner = inside.mins.truncate() - SHIFT;
        let size = ((inside.maxs.truncate() - corner) / SIDE).as_ivec2() + 1;
        let outside = Aabb::new(inside.mins - SHELL, inside.maxs + SHELL);
        let shell: [Aabb; 6] = std::array::from_fn(|side| {
            let (axis, mut wall) = (side / 2, outside);
            if side % 2 == 0 {
                wall.maxs[axis] = inside.mins[axis];
            } else {
                wall.mins[axis] = inside.maxs[axis];
            }
            wall
        });
        let mut solids = Self {
            boxes: Vec::new(),
            inside: inside.into(),
            shell: shell.map(Solid::from),
            corner,
            size,
            starts: Vec::new(),
            listed: Vec::new(),
        };
        let mut entries = Vec::new();
        for (index, solid) in boxes.iter().enumerate() {
            let low = solids.square(solid.mins.truncate() - MARGIN);
            let high = solids.square(solid.maxs.truncate() + MARGIN);
            for y in low.y..=high.y {
                entries.extend((low.x..=high.x).map(|x| (solids.number(IVec2::new(x, y)), index)));
            }
        }
        entries.sort_unstable();
        let start = |square| entries.partition_point(|&(other, _)| other < square) as u32;
        solids.starts = (0..=size.element_product() as usize).map(start).collect();
        solids.listed = entries.iter().map(|&(_, index)| boxes[index].into()).collect();
        boxes.extend(shell);
        Self { boxes, ..solids }
    }

    /// A place beyond the grid counts as on its edge.
    #[inline(always)]
    fn square(&self, place: Vec2) -> IVec2 {
        // Adding this leaves a number's whole part in its lowest bits, which is quicker than a cast that checks its range.
        const SHIFTER: f32 = (1 << 23) as f32;
        let middle = (place - self.corner) / SIDE - 0.5;
        // `Vec2` makes what is no number 0 on every processor, which `Vec3A` does not.
        let shifted = middle.max(Vec2::ZERO).min((self.size - 1).as_vec2()) + SHIFTER;
        IVec2::from([shifted.x, shifted.y].map(|it| (it.to_bits() - SHIFTER.to_bits()) as i32))
    }

    fn number(&self, square: IVec2) -> usize {
        (square.y * self.size.x + square.x) as usize
    }

    /// The parts of the shell that a region may touch.
    #[inline(always)]
    fn shell_near(&self, low: Vec3A, high: Vec3A) -> &[Solid] {
        match (low.cmpgt(self.inside.mins) & high.cmplt(self.inside.maxs)).bitmask() {
            0b111 => &[],
            0b011 => &self.shell[4..],
            _ => &self.shell,
        }
    }

    /// Visits the boxes that a line may meet, a row of squares at a time from its start, until `visit` returns true. That is
    /// also given the fraction of the way before which no other box can be met.
    #[inline(always)]
    fn any_along(&self, from: Vec3, to: Vec3, line: &Line, mut visit: impl FnMut(&[Solid], f32) -> bool) -> bool {
        let [start, end] = [from, to].map(|place| self.square(place.truncate()));
        let step = if end.y > start.y { 1 } else { -1 };
        let (mut row, mut column) = (start.y, start.x);
        while row != end.y {
            let edge = self.corner.y + SIDE * (row + step.max(0)) as f32;
            let fraction = ((edge - from.y) * line.per_metre.y).clamp(0.0, 1.0);
            let next = self.square(Vec2::new(from.x + (to.x - from.x) * fraction, edge)).x;
            if visit(self.in_row(row, column, next), fraction) {
                return true;
            }
            row += step;
            column = next;
        }
        visit(self.in_row(row, column, end.x), 1.0)
    }

    /// The boxes of a row's squares, from one column to another.
    #[inline(always)]
    fn in_row(&self, row: i32, one: i32, other: i32) -> &[Solid] {
        let [first, last] = [one.min(other), one.max(other)].map(|column| self.number(IVec2::new(column, row)));
        &self.listed[self.starts[first] as usize..self.starts[last + 1] as usize]
    }

    /// Whether a line meets no box.
    pub(crate) fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        let line = Line::new(from, to);
        let meets_any = |boxes: &[Solid], _| boxes.iter().any(|solid| line.meets(solid));
        let shell = self.shell_near(line.from.min(to.into()), line.from.max(to.into()));
        !(meets_any(shell, 0.0) || self.any_along(from, to, &line, meets_any))
    }

    fn first_hit(&self, from: Vec3, to: Vec3) -> Option<(f32, Solid)> {
        let line = Line::new(from, to);
        let mut first: Option<(f32, Solid)> = None;
        let mut try_each = |boxes: &[Solid], reached: f32| {
            for solid in boxes {
                if let Some(fraction) = line.entry(solid).filter(|&it| first.is_none_or(|(least, _)| it < least)) {
                    first = Some((fraction, *solid));
                }
            }
            first.is_some_and(|(least, _)| least < reached)
        };
        try_each(self.shell_near(line.from.min(to.into()), line.from.max(to.into())), 0.0);
        self.any_along(from, to, &line, try_each);
        first
    }

    /// The fraction of the way at which a line meets a box.
    pub(crate) fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        self.first_hit(from, to).map(|(fraction, _)| fraction)
    }

    /// The fraction of the way at which a line meets a box, and the direction that the surface there faces.
    pub(crate) fn impact(&self, from: Vec3, to: Vec3) -> Option<(f32, Vec3)> {
        let (fraction, Solid { mins, maxs }) = self.first_hit(from, to)?;
        Some((fraction, impact(&Aabb::new(mins.into(), maxs.into()), from, to).map_or(Vec3::Z, |(_, normal)| normal)))
    }

    /// Visits the boxes that do more than touch a region. One may come more than once.
    #[inline(always)]
    pub(crate) fn within(&self, region: Aabb, mut visit: impl FnMut(&Solid)) {
        let inner = Solid::from(region).peeled();
        let mut visit_each = |boxes: &[Solid]| boxes.iter().filter(|solid| solid.touches(&inner)).for_each(&mut visit);
        visit_each(self.shell_near(inner.mins, inner.maxs));
        let [low, high] = [inner.mins, inner.maxs].map(|corner| self.square(corner.truncate()));
        for row in low.y..high.y + 1 {
            visit_each(self.in_row(row, low.x, high.x));
        }
    }

    pub(crate) fn is_free(&self, region: Aabb) -> bool {
        let mut is_free = true;
        self.within(region, |_| is_free = false);
        is_free
    }

    /// The boxes in a region, with those of `movers`, for many moves within it.
    pub(crate) fn gather(&self, region: Aabb, movers: &[Aabb]) -> Surroundings {
        let mut boxes: SmallVec<_> =
            movers.iter().map(|&mover| Solid::from(mover)).filter(|it| it.is_in(region)).collect();
        self.within(region, |solid| {
            if !boxes.contains(solid) {
                boxes.push(*solid);
            }
        });
        Surroundings(boxes)
    }
}

/// The few boxes round something that moves.
pub(crate) struct Surroundings(SmallVec<[Solid; 24]>);

impl Surroundings {
    /// How much of a move along one axis a box can make.
    #[inline(always)]
    pub(crate) fn sweep(&self, moving: Aabb, axis: usize, distance: f32) -> f32 {
        if distance == 0.0 {
            return 0.0;
        }
        let (moving, mut room) = (Solid::from(moving), distance.abs());
        let way = Vec3A::AXES[axis] * (distance + SKIN.copysign(distance));
        let path =
            Solid { mins: moving.mins + way.min(Vec3A::ZERO), maxs: moving.maxs + way.max(Vec3A::ZERO) }.peeled();
        for solid in self.0.iter().filter(|solid| solid.touches(&path)) {
            let gap = if distance > 0.0 { solid.mins - moving.maxs } else { moving.mins - solid.maxs }[axis];
            // A box that it is already inside does not hold it there.
            if gap > -2.0 * SKIN {
                room = room.min(gap.max(0.0));
            }
        }
        room.copysign(distance)
    }
}

#[cfg(test)]
mod tests {
    use tercel_api::Random;

    use super::*;

    /// Most places are on a lattice, as walls and waypoints are, so that many lines only graze a box.
    fn place(random: &mut Random) -> Vec3 {
        let mut draw =
            |most: u64| random.below(most) as f32 + if random.below(4) == 0 { random.fraction() as f32 } else { 0.0 };
        Vec3::new(draw(44) - 2.0, draw(34) - 2.0, draw(8) - 1.0)
    }

    fn town(random: &mut Random) -> Solids {
        let inside = Aabb::new(Vec3::ZERO, Vec3::new(40.0, 30.0, 6.0));
        let mut solid = || {
            let corner = place(random).clamp(inside.mins, inside.maxs);
            Aabb::new(corner, (corner + place(random).abs() / 8.0).min(inside.maxs))
        };
        Solids::new((0..40).map(|_| solid()).collect(), inside)
    }

    #[test]
    fn a_ray_meets_what_a_search_of_all_boxes_finds() {
        let random = &mut Random::new(1);
        let (solids, mut clear) = (town(random), 0);
        for _ in 0..20_000 {
            let (from, to) = (place(random), place(random));
            let nearest = solids.boxes.iter().filter_map(|solid| entry(solid, from, to)).min_by(f32::total_cmp);
            let nearest = nearest.filter(|&fraction| fraction < 1.0);
            assert_eq!(solids.ray(from, to), nearest, "{from} to {to}");
            assert_eq!(solids.impact(from, to).map(|(fraction, _)| fraction), nearest, "{from} to {to}");
            assert_eq!(solids.is_clear(from, to), nearest.is_none(), "{from} to {to}");
            clear += usize::from(nearest.is_none());
        }
        assert!(clear > 1_000, "{clear}");
    }

    #[test]
    fn a_region_holds_what_a_search_of_all_boxes_finds() {
        let random = &mut Random::new(2);
        let solids = town(random);
        for _ in 0..5_000 {
            let region = bounds(place(random), 3.0 * random.fraction() as f32 + 0.1, 1.75);
            let mut found = Vec::new();
            solids.within(region, |solid| found.push(*solid));
            let is_in =
                |solid: &Aabb| solid.mins.cmple(region.maxs - SKIN).all() && solid.maxs.cmpge(region.mins + SKIN).all();
            assert!(
                solids.boxes.iter().all(|solid| found.contains(&Solid::from(*solid)) == is_in(solid)),
                "{region:?}"
            );
        }
    }
}
