//! What a graph needs the walk test for: finding its ways, on a lattice, and joining a place to it.

use glam::Vec3;

use crate::{
    agility::is_afloat,
    graph::{ALL_PROBES, Graph},
    passages::Passages,
    search::Search,
    settings::Build,
    walk_test::{MAX_STEP_DOWN, Verdict, WalkTest, leads_to},
    waypoint::Waypoint,
    world::Terrain,
};

/// Where a waypoint looks for neighbours: at the lattice points round it and at its own, and for a flyer above and below.
/// The opposite of each is the one whose place differs in the last bit.
const PROBES: [[i32; 3]; ALL_PROBES.count_ones() as usize] = [
    [1, 0, 0],
    [-1, 0, 0],
    [0, 1, 0],
    [0, -1, 0],
    [1, 1, 0],
    [-1, -1, 0],
    [1, -1, 0],
    [-1, 1, 0],
    [0, 0, 1],
    [0, 0, -1],
    [0, 0, 0],
];
/// The bits of the two probes that only a flyer or a swimmer makes.
const VERTICAL: u16 = 0b11 << 8;
/// A drop cannot be taken back, so a route takes one only if it saves this many metres.
const DROP_COST: f32 = 2.0;
/// A metre of swimming counts for this many on foot, since it is slow and the breath runs out.
const SWIM_COST: f32 = 3.0;
/// So many of a survey's starts are tried, for the one that has routes to and from the most of the level.
const HUBS_TRIED: usize = 8;
/// The steps of the walk test that a probe for other passages is taken to cost.
const PASSAGE_STEPS: u32 = 8;

impl Graph {
    /// Finds every way that can be reached from these places, on the build's lattice. It gives up with `None` past
    /// `most` waypoints, as it would in a level with a leak. For [agile](crate::Agility) players it leaves out the ways
    /// into places from which there is none back.
    pub fn survey(
        terrain: &impl Terrain,
        build: &Build,
        starts: impl IntoIterator<Item = Vec3>,
        most: usize,
    ) -> Option<Self> {
        let mut graph = Self::new(build.spacing);
        let mut done = 0;
        let mut hubs = Vec::new();
        for start in starts {
            let start = graph.open(build, start);
            hubs.extend((hubs.len() < HUBS_TRIED).then_some(start));
            while done < graph.len() {
                graph.probe(terrain, build, Waypoint(done as u32), &mut { u32::MAX });
                done += 1;
                if graph.len() > most {
                    return None;
                }
            }
        }
        if build.agility().is_some() {
            graph.close_traps(&hubs);
        }
        graph.compact();
        Some(graph)
    }

    /// For each waypoint, whether it has a route from another, and whether it has one back.
    fn routes(&self, hub: Waypoint) -> Vec<[bool; 2]> {
        let mut routes = vec![[false; 2]; self.len()];
        Search::from(self, hub, |search| search.flood(self).for_each(|(to, _)| routes[to.index()][0] = true));
        Search::from(self, hub, |search| search.flood_back(self).for_each(|(from, _)| routes[from.index()][1] = true));
        routes
    }

    fn close_traps(&mut self, hubs: &[Waypoint]) {
        let connected = |routes: &Vec<[bool; 2]>| routes.iter().filter(|&&both| both == [true; 2]).count();
        if let Some(routes) = hubs.iter().map(|&hub| self.routes(hub)).max_by_key(connected) {
            self.retain_ways(|from, to| routes[to.index()][1] || !routes[from.index()][1]);
        }
    }

    /// Checks that a level is connected, so that a game can refuse one in which a player could be trapped.
    ///
    /// Returns the first of `places` that has no route to or from `places[0]`. If they all have both, it returns a
    /// waypoint that lacks one, such as the floor of a pit. `None` means that there is no such place.
    pub fn first_cut_off(&self, terrain: &impl Terrain, build: &Build, places: &[Vec3]) -> Option<Vec3> {
        let first = *places.first()?;
        let Some(start) = self.beside(terrain, build, first) else { return Some(first) };
        let routes = self.routes(start);
        let is_cut_off = |waypoint: Waypoint| routes[waypoint.index()] != [true; 2];
        let can_trap =
            |waypoint: Waypoint| is_cut_off(waypoint) && (build.agility().is_none() || routes[waypoint.index()][0]);
        let trap = || self.since(0).find(|&waypoint| can_trap(waypoint)).map(|it| self.position(it));
        places.iter().copied().find(|&place| self.beside(terrain, build, place).is_none_or(is_cut_off)).or_else(trap)
    }

    /// The waypoints of a surveyed graph that stand off the corner of an obstacle. They serve as [helper nodes](Build::helper_nodes).
    pub fn corners(&self) -> Vec<Vec3> {
        let is_corner = |&waypoint: &Waypoint| {
            let here = self.column(self.position(waypoint));
            let mut is_open = [[false; 3]; 3];
            for &(neighbour, _) in self.ways(waypoint) {
                let way = (self.column(self.position(neighbour)) - here).signum() + 1;
                is_open[way.x as usize][way.y as usize] |=
                    (self.position(neighbour).z - self.position(waypoint).z).abs() <= MAX_STEP_DOWN;
            }
            [(0, 0), (0, 2), (2, 0), (2, 2)].into_iter().any(|(x, y)| !is_open[x][y] && is_open[x][1] && is_open[1][y])
        };
        self.since(0)
            .filter(|&waypoint| self.link_at(waypoint).is_none())
            .filter(is_corner)
            .map(|waypoint| self.position(waypoint))
            .collect()
    }

    /// The nearest waypoint from which a player can go straight to a place.
    pub(crate) fn beside(&self, terrain: &impl Terrain, build: &Build, place: Vec3) -> Option<Waypoint> {
        self.around(place).find(|&waypoint| leads_to(terrain, build, self.position(waypoint), place))
    }

    /// The waypoint [beside](Self::beside) a place or, for one that is in a wall or in the air, the nearest.
    pub(crate) fn nearest(&self, terrain: &impl Terrain, build: &Build, place: Vec3) -> Option<Waypoint> {
        self.beside(terrain, build, place).or_else(|| self.around(place).next())
    }

    /// The waypoint at a place. A new one is open.
    pub(crate) fn open(&mut self, build: &Build, position: Vec3) -> Waypoint {
        let is_same = |&waypoint: &Waypoint| {
            let offset = self.position(waypoint) - position;
            offset.truncate().length() < 0.01 * self.spacing()
                && offset.z.abs() < (self.spacing() / 2.0).min(MAX_STEP_DOWN)
        };
        if let Some(known) = self.in_column(self.column(position)).find(is_same) {
            return known;
        }
        let waypoint = self.add(position);
        *self.untried(waypoint) =
            if build.is_flying || build.agility.is_some() { ALL_PROBES } else { ALL_PROBES & !VERTICAL };
        waypoint
    }

    /// Looks for the ways from an open waypoint, for as long as there are steps left.
    pub(crate) fn probe(&mut self, terrain: &impl Terrain, build: &Build, from: Waypoint, steps: &mut u32) {
        let start = self.position(from);
        let mut home = (start / self.spacing()).round() * self.spacing();
        if !build.is_flying {
            home.z = start.z;
        }
        let is_on_lattice = home.distance(start) < 0.01 * self.spacing();
        while self.is_open(from) && *steps > 0 {
            let probe = self.untried(from).trailing_zeros() as usize;
            *self.untried(from) &= !(1 << probe);
            let way = glam::IVec3::from(PROBES[probe]).as_vec3() * self.spacing();
            if let Some(agility) = build.agility() {
                self.probe_passages(&Passages { terrain, build, agility, start, home }, from, way);
                *steps = steps.saturating_sub(if way.z == 0.0 { PASSAGE_STEPS } else { 0 });
                continue;
            }
            let goal = home + way;
            // A probe is short, so one that has begun is finished.
            let mut test = WalkTest::new(build, start, goal);
            let mut left = u32::MAX;
            let verdict = test.run(terrain, &mut left);
            *steps = steps.saturating_sub(u32::MAX - left);
            let Verdict::Clear(end) = verdict else { continue };
            let to = self.open(build, if build.is_flying { goal } else { goal.with_z(end.z) });
            if to == from {
                continue;
            }
            let length = start.distance(end);
            self.add_way(from, to, if test.has_dropped { length + DROP_COST } else { length });
            let back = 1 << (probe ^ 1);
            let is_level = build.is_flying || !test.has_dropped && end.z == start.z;
            if !is_on_lattice && leads_to(terrain, build, end, start) {
                self.add_way(to, from, length);
            } else if is_on_lattice && is_level && *self.untried(to) & back != 0 {
                *self.untried(to) &= !back;
                self.add_way(to, from, length);
            }
        }
    }

    /// Makes one probe for an agile walker. The probe of its own lattice point also finds the game's links.
    fn probe_passages<T: Terrain>(&mut self, passages: &Passages<'_, T>, from: Waypoint, way: Vec3) {
        let Passages { terrain, build, start, home, .. } = *passages;
        let mut links = [None; 2];
        if is_afloat(terrain, start) {
            match passages.swim(way) {
                Some(end) => _ = self.join(passages, from, end),
                None if way.z == 0.0 && way != Vec3::ZERO => links[0] = passages.climb_out(way),
                None => {}
            }
        } else if way.z != 0.0 {
            return;
        } else if let Some(end) = passages.walk(start, home + way) {
            let to = self.join(passages, from, end);
            // No probe of the lattice leads to a waypoint that is off it.
            if home != start && leads_to(terrain, build, end, start) {
                self.join(passages, to, start);
            }
        } else if way != Vec3::ZERO {
            match (way.x == 0.0 || way.y == 0.0).then(|| passages.squeeze(way)).flatten() {
                Some(places) => _ = places.into_iter().fold(from, |last, next| self.join(passages, last, next)),
                None => links = passages.links(way),
            }
        }
        let entrances = (way == Vec3::ZERO).then(|| passages.entrances()).into_iter().flatten();
        for link in links.into_iter().flatten().chain(entrances) {
            let ends: Vec<_> = passages.exits(&link).into_iter().map(|end| self.open(build, end)).collect();
            if !ends.is_empty() {
                self.link_by(link, from, &ends, build.speed);
            }
        }
    }

    /// Adds the way from a waypoint to a place, unless that is known, and returns the waypoint there.
    fn join<T: Terrain>(&mut self, passages: &Passages<'_, T>, from: Waypoint, place: Vec3) -> Waypoint {
        let to = self.open(passages.build, place);
        if to != from && self.ways(from).iter().all(|&(other, _)| other != to) {
            let effort = if is_afloat(passages.terrain, place) { SWIM_COST } else { 1.0 };
            self.add_way(from, to, effort * self.position(from).distance(place));
        }
        to
    }
}
