//! What an agile walker can do where the walk test fails: squeeze through, drop, jump, climb, swim, or take a link.

use glam::Vec3;

use crate::{
    agility::{Agility, is_afloat},
    link::{Link, LinkKind},
    settings::Build,
    walk_test::{MAX_STEP_DOWN, Verdict, WalkTest},
    world::Terrain,
};

/// A body is tried this far above a floor, so that it does not scrape along it.
const CLEARANCE: f32 = 0.06;
/// A jump is planned to use only this share of a player's speed, and of the height of its jump.
const MARGIN: f32 = 0.88;
/// The run that brings a player up to speed.
pub(crate) const RUN_UP: f32 = 1.0;
/// The straight pieces in which the arc of a jump is tried.
const ARC_PIECES: u8 = 6;
/// The seconds that a route counts for the risk of a jump, and of one over nothing that could be landed on.
const JUMP_RISK: [f32; 2] = [0.5, 2.0];
const TALLEST_LADDER: f32 = 32.0;
/// How far below a floor a pad or a teleporter may be, for a player to run off the edge into it.
const DEEPEST_ENTRANCE: f32 = 3.0;

/// Finds passages from one waypoint.
pub(crate) struct Passages<'a, T> {
    pub(crate) terrain: &'a T,
    pub(crate) build: &'a Build,
    pub(crate) agility: Agility,
    pub(crate) start: Vec3,
    /// The point of the lattice that is nearest to `start`, at the same height.
    pub(crate) home: Vec3,
}

impl<T: Terrain> Passages<'_, T> {
    /// Where a walk from one place towards another ends.
    pub(crate) fn walk(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        match WalkTest::new(self.build, from, to).run(self.terrain, &mut { u32::MAX }) {
            Verdict::Clear(end) => Some(to.with_z(end.z)),
            _ => None,
        }
    }

    fn has_room(&self, from: Vec3, to: Vec3) -> bool {
        self.terrain.has_room(from + Vec3::Z * CLEARANCE, to + Vec3::Z * CLEARANCE)
    }

    /// Where a player comes to rest who is let go at a place: on the floor, or afloat at the top of the lattice.
    fn settle(&self, place: Vec3) -> Option<Vec3> {
        let floor = self.terrain.step(place, place).filter(|floor| floor.is_finite())?;
        if !is_afloat(self.terrain, floor) {
            return Some(floor);
        }
        let spacing = self.build.spacing;
        let layers = (floor.z / spacing).ceil() as i32..=(place.z / spacing).floor() as i32;
        let afloat = layers.map(|layer| place.with_z(layer as f32 * spacing));
        Some(afloat.take_while(|&place| is_afloat(self.terrain, place)).last().unwrap_or(floor))
    }

    /// Two places beside the lattice that lead through a gap which the lattice itself misses. `way` is along an axis.
    pub(crate) fn squeeze(&self, way: Vec3) -> Option<[Vec3; 2]> {
        [way.cross(Vec3::Z), Vec3::Z.cross(way)].into_iter().find_map(|side| {
            let entry = self.walk(self.start, self.home + side / 3.0)?;
            let exit = self.walk(entry, entry + way)?;
            // The gap is wide if the lattice's next row goes through it.
            let is_wide = self.walk(entry, self.home + side).and_then(|it| self.walk(it, it + way)).is_some();
            (!is_wide).then_some([entry, exit])
        })
    }

    /// The links that lead on from here in a direction that cannot be walked.
    pub(crate) fn links(&self, way: Vec3) -> [Option<Link>; 2] {
        if !self.has_room(self.start, self.home + way) {
            return [self.jump_up(way).or_else(|| self.ladder(way)), None];
        }
        let drop = self.drop(way);
        [drop, self.jump_across(way, drop.map(|drop| drop.to.z))]
    }

    /// At the first point of the lattice a player may still be held up by the ledge, so the second is tried too.
    fn drop(&self, way: Vec3) -> Option<Link> {
        let above = [1.0, 2.0].map(|points| self.home + way * points);
        let is_drop = |landing: &Vec3| {
            let depth = self.start.z - landing.z;
            depth > MAX_STEP_DOWN && (depth <= self.build.deepest_drop || is_afloat(self.terrain, *landing))
        };
        let open = above.into_iter().take_while(|&above| self.has_room(self.start, above));
        let landing = open.filter_map(|above| self.settle(above)).find(is_drop)?;
        let seconds = self.agility.flight(0.0, landing.z - self.start.z)?;
        Some(Link::new(LinkKind::Drop, self.start, landing).lasting(seconds + 0.3))
    }

    /// The place one or two points of the lattice on that can be stepped on to from a height above the start.
    fn ledge(&self, way: Vec3, height: f32) -> Option<Vec3> {
        let raised = Vec3::Z * height;
        let above = [1.0, 2.0].map(|points| self.home + way * points + raised);
        let open = above.into_iter().take_while(|&above| self.has_room(self.start + raised, above));
        open.filter_map(|above| self.settle(above)).find(|ledge| ledge.z <= self.start.z + height + CLEARANCE)
    }

    fn jump_up(&self, way: Vec3) -> Option<Link> {
        let highest = MARGIN * self.agility.jump_height();
        let heights = [highest, 0.7 * highest].into_iter().filter(|&height| height > self.agility.stair);
        let mut open = heights.filter(|&height| self.has_room(self.start, self.start + Vec3::Z * height));
        let landing = open.find_map(|height| self.ledge(way, height))?;
        let seconds = self.agility.flight(self.agility.jump, landing.z - self.start.z)?;
        (self.start.z - landing.z <= self.build.deepest_drop)
            .then(|| Link::new(LinkKind::Jump, self.start, landing).lasting(seconds + JUMP_RISK[0]))
    }

    fn ladder(&self, way: Vec3) -> Option<Link> {
        let mut height = 0.0;
        while height < TALLEST_LADDER && (way.x == 0.0 || way.y == 0.0) {
            let rung = self.start + Vec3::Z * height;
            height += self.agility.stair.max(0.1);
            let next = self.start + Vec3::Z * height;
            if !(self.terrain.is_ladder(rung, (self.home + way).with_z(rung.z)) && self.has_room(rung, next)) {
                break;
            } else if let Some(top) = self.ledge(way, height) {
                return Some(Link::new(LinkKind::Climb, self.start, top).lasting(0.5 + height / 4.0));
            }
        }
        None
    }

    /// A jump to the other side of a gap, whose floor, if it has one, is at the height `bottom`.
    fn jump_across(&self, way: Vec3, bottom: Option<f32>) -> Option<Link> {
        let Self { agility, build, start, .. } = *self;
        let top = start + Vec3::Z * MARGIN * agility.jump_height();
        let lowest = bottom.map_or(f32::MIN, |bottom| bottom + agility.jump_height()).max(start.z - build.deepest_drop);
        if agility.jump == 0.0 || lowest > top.z || !self.has_room(start, top) {
            return None;
        }
        let has_run_up = self.walk(start, start - way.normalize() * RUN_UP).is_some();
        let reach = |flight: f32| flight * if has_run_up { MARGIN * build.speed } else { agility.leeway(flight) };
        let farthest = reach(agility.flight(agility.jump, lowest - start.z)?);
        let above = (2..u8::MAX).map(|points| (self.home + way * f32::from(points)).with_z(top.z));
        let above = above.take_while(|&above| above.distance(top) <= farthest && self.has_room(above - way, above));
        let landings = above.filter_map(|above| self.settle(above)).filter(|landing| landing.z > lowest);
        let is_reached = |landing: Vec3| {
            let flight = agility.flight(agility.jump, landing.z - start.z)?;
            let is_near = (landing - start).truncate().length() <= reach(flight);
            (is_near && self.is_arc_clear(landing, flight)).then_some((landing, flight))
        };
        // The second landing is farther from the edge.
        let (landing, flight) = landings.take(2).filter_map(is_reached).last()?;
        Some(Link::new(LinkKind::Jump, start, landing).lasting(flight + JUMP_RISK[usize::from(bottom.is_none())]))
    }

    fn is_arc_clear(&self, landing: Vec3, flight: f32) -> bool {
        let point = |piece: u8| {
            let share = f32::from(piece) / f32::from(ARC_PIECES);
            let seconds = share * flight;
            let height = (self.agility.jump - self.agility.gravity * seconds / 2.0) * seconds;
            self.start.lerp(landing, share).with_z(self.start.z + height)
        };
        (0..ARC_PIECES).all(|piece| self.has_room(point(piece), point(piece + 1)))
    }

    /// The next place to swim to in a direction: on the lattice or, where that has no room, on the floor.
    pub(crate) fn swim(&self, way: Vec3) -> Option<Vec3> {
        let spacing = self.build.spacing;
        let goal = self.home.with_z((self.start.z / spacing).round() * spacing) + way;
        if is_afloat(self.terrain, goal) && self.has_room(self.start, goal) && self.terrain.has_room(goal, goal) {
            Some(goal)
        } else if way.z < 0.0 {
            self.terrain.step(self.start, self.start).filter(|floor| self.start.z - floor.z < 2.0 * spacing)
        } else if way.z == 0.0 {
            self.walk(self.start, goal)
        } else {
            None
        }
    }

    /// The way out of the water on to a bank.
    pub(crate) fn climb_out(&self, way: Vec3) -> Option<Link> {
        let mut heights =
            (0..).map(|tenths: u16| f32::from(tenths) / 10.0).take_while(|&it| it < self.build.spacing + 1.1);
        let depth = heights.find(|&height| !self.terrain.is_water(self.start + Vec3::Z * height))?;
        // Under a low roof there is a way on to a bank that is itself under water.
        let heights = [depth + self.agility.stair - 0.1, depth, depth - 0.5].into_iter();
        let mut open = heights.filter(|&height| self.has_room(self.start, self.start + Vec3::Z * height));
        let bank = open.find_map(|height| self.ledge(way, height)).filter(|&bank| !is_afloat(self.terrain, bank))?;
        Some(Link::new(LinkKind::Climb, self.start, bank).lasting(1.0))
    }

    /// The game's links that can be entered from here.
    pub(crate) fn entrances(&self) -> impl Iterator<Item = Link> {
        let (start, stair, leap) = (self.start, self.agility.stair, MARGIN * self.agility.jump_height());
        self.build.links.iter().copied().filter(move |link| {
            let offset = link.from - start;
            let beyond = offset.truncate().abs().max_element() - link.radius;
            let deepest = if link.kind == LinkKind::Lift { stair } else { DEEPEST_ENTRANCE };
            let highest = (1.5 * stair).max(if link.kind == LinkKind::Teleport { leap } else { 0.0 });
            let fall = self.agility.flight(0.0, offset.z).filter(|_| offset.z < -2.0 * stair).unwrap_or(0.0);
            // One who waits for a lift must not be under it.
            let is_near = beyond <= 0.6 + self.build.spacing + 0.25 * fall * self.build.speed
                && (link.kind != LinkKind::Lift || beyond > 0.5)
                && (-deepest..=highest).contains(&offset.z);
            let level = start.z.max(link.from.z);
            let heights = [level, level + stair];
            is_near && heights.into_iter().any(|z| self.has_room(start.with_z(z), link.from.with_z(z)))
        })
    }

    /// Where a link leaves a player. From a lift it steps off to any side that has a floor.
    pub(crate) fn exits(&self, link: &Link) -> Vec<Vec3> {
        if link.kind != LinkKind::Lift {
            return Vec::from_iter(self.settle(link.to));
        }
        let (spacing, stair) = (self.build.spacing, self.agility.stair);
        let points = ((link.radius + 0.6) / spacing).ceil() as i32 + 1;
        let middle = (link.to / spacing).round().with_z(0.0) * spacing + Vec3::Z * (link.to.z + stair);
        let square = (-points..=points).flat_map(|x| (-points..=points).map(move |y| glam::ivec3(x, y, 0).as_vec3()));
        let is_off = |above: &Vec3| {
            let beyond = (*above - link.to).truncate().abs().max_element() - link.radius;
            (0.3..0.6 + spacing).contains(&beyond) && self.has_room(link.to.with_z(above.z), *above)
        };
        let floors = square.map(|offset| middle + offset * spacing).filter(is_off).filter_map(|it| self.settle(it));
        floors.filter(|floor| (floor.z - link.to.z).abs() <= MAX_STEP_DOWN).collect()
    }
}
