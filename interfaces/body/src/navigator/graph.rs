//! Waypoints and the ways between them, laid by a designer or found by the walk test.

use arrayvec::ArrayVec;
use foldhash::HashMap;
use glam::{IVec2, Vec3};
use petgraph::{
    graph::{DiGraph, NodeIndex},
    visit::EdgeRef,
};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::walk::{KERB, Verdict, WalkTest, leads_to};
use crate::{settings::Build, world::Terrain};

/// Where a waypoint looks for neighbours: at the lattice points round it and at its own, and for a flyer above and below.
/// The opposite of each is the one whose place differs in the last bit.
const PROBES: [[i32; 3]; 11] = [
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
const VERTICAL: u16 = 0b11 << 8;
const OWN: u16 = 1 << 10;
/// A drop cannot be taken back, so a route takes one only if it saves this many metres.
const DROP_COST: f32 = 2.0;

/// A place in a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waypoint(pub(super) NodeIndex);

/// It is stored as its number.
impl Serialize for Waypoint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(self.0.index() as u32)
    }
}

impl<'de> Deserialize<'de> for Waypoint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u32::deserialize(deserializer).map(|number| Self(number.into()))
    }
}

#[derive(Clone, Debug)]
struct Node {
    position: Vec3,
    /// The probes that have yet to be made from it, a bit for each.
    untried: u16,
    /// The next in the same column of the lattice.
    next: NodeIndex,
}

/// The ways through a level. Any number of bodies can share one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "StoredGraph", try_from = "StoredGraph")]
pub struct Graph {
    ways: DiGraph<Node, f32>,
    columns: HashMap<IVec2, NodeIndex>,
    spacing: f32,
}

/// Both lists are in the order of their making, which settles ties in a search.
#[derive(Serialize, Deserialize)]
struct StoredGraph {
    spacing: f32,
    /// Each with the probes that have yet to be made from it.
    waypoints: Vec<(Vec3, u16)>,
    /// From, to, and the cost.
    ways: Vec<(Waypoint, Waypoint, f32)>,
}

impl From<Graph> for StoredGraph {
    fn from(Graph { ways, spacing, .. }: Graph) -> Self {
        let waypoints = ways.node_weights().map(|node| (node.position, node.untried)).collect();
        let ways = ways.edge_references().map(|way| (Waypoint(way.source()), Waypoint(way.target()), *way.weight()));
        Self { spacing, waypoints, ways: ways.collect() }
    }
}

impl TryFrom<StoredGraph> for Graph {
    type Error = &'static str;

    fn try_from(StoredGraph { spacing, waypoints, ways }: StoredGraph) -> Result<Self, Self::Error> {
        let mut graph = Self::new(spacing);
        for (position, untried) in waypoints {
            let waypoint = graph.add(position);
            graph.ways[waypoint.0].untried = untried & (2 * OWN - 1);
        }
        for (from, to, cost) in ways {
            graph.ways.try_add_edge(from.0, to.0, cost).map_err(|_| "a way leads to no waypoint")?;
        }
        Ok(graph)
    }
}

impl Graph {
    /// A graph with no waypoints yet. Every place that a player can reach should get one within `spacing` of it.
    pub fn new(spacing: f32) -> Self {
        Self { ways: DiGraph::default(), columns: HashMap::default(), spacing }
    }

    /// Finds every way that can be reached from these places, on the build's lattice. It gives up with `None` past
    /// `most` waypoints, as it would in a level with a leak.
    pub fn survey(
        terrain: &impl Terrain,
        build: &Build,
        starts: impl IntoIterator<Item = Vec3>,
        most: usize,
    ) -> Option<Self> {
        let (mut graph, mut done) = (Self::new(build.spacing), 0);
        for start in starts {
            graph.open(build, start);
            while done < graph.len() {
                graph.probe(terrain, build, Waypoint(NodeIndex::new(done)), &mut { u32::MAX });
                done += 1;
                if graph.len() > most {
                    return None;
                }
            }
        }
        graph.ways.shrink_to_fit();
        Some(graph)
    }

    /// Adds a waypoint where a player's feet can be.
    pub fn add(&mut self, position: Vec3) -> Waypoint {
        let index = NodeIndex::new(self.len());
        let next = self.columns.insert(self.column(position), index).unwrap_or_else(NodeIndex::end);
        Waypoint(self.ways.add_node(Node { position, untried: 0, next }))
    }

    /// Says that a player can go straight from one waypoint to another. The way back is a link of its own.
    ///
    /// # Panics
    /// If a waypoint is another graph's.
    pub fn link(&mut self, from: Waypoint, to: Waypoint) {
        self.ways.update_edge(from.0, to.0, self.position(from).distance(self.position(to)));
    }

    /// How many waypoints it has.
    pub fn len(&self) -> usize {
        self.ways.node_count()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where its waypoints are.
    pub fn places(&self) -> impl Iterator<Item = Vec3> {
        self.ways.node_weights().map(|node| node.position)
    }

    /// Checks that a level is connected, so that a game can refuse one in which a player could be trapped.
    ///
    /// Returns the first of `places` that has no route to or from `places[0]`. If they all have both, it returns a
    /// waypoint that lacks one, such as the floor of a pit. `None` means that there is no such place.
    pub fn first_cut_off(&self, terrain: &impl Terrain, build: &Build, places: &[Vec3]) -> Option<Vec3> {
        let mut regions = vec![0; self.len()];
        for (region, members) in petgraph::algo::kosaraju_scc(&self.ways).iter().enumerate() {
            members.iter().for_each(|member| regions[member.index()] = region);
        }
        let region = |&place: &Vec3| Some(regions[self.beside(terrain, build, place)?.0.index()]);
        let first = region(places.first()?);
        let trap =
            || self.since(0).find(|waypoint| Some(regions[waypoint.0.index()]) != first).map(|it| self.position(it));
        places.iter().copied().find(|place| first.is_none() || region(place) != first).or_else(trap)
    }

    /// The waypoints of a surveyed graph that stand off the corner of an obstacle. They serve as [helper nodes](Build::helper_nodes).
    pub fn corners(&self) -> Vec<Vec3> {
        let is_corner = |&waypoint: &Waypoint| {
            let (here, mut is_open) = (self.column(self.position(waypoint)), [[false; 3]; 3]);
            for (neighbour, _) in self.neighbours(waypoint) {
                let way = (self.column(self.position(neighbour)) - here).signum() + 1;
                is_open[way.x as usize][way.y as usize] |=
                    (self.position(neighbour).z - self.position(waypoint).z).abs() <= KERB;
            }
            [(0, 0), (0, 2), (2, 0), (2, 2)].into_iter().any(|(x, y)| !is_open[x][y] && is_open[x][1] && is_open[1][y])
        };
        self.since(0).filter(is_corner).map(|waypoint| self.position(waypoint)).collect()
    }

    pub(super) fn has(&self, waypoint: Waypoint) -> bool {
        waypoint.0.index() < self.len()
    }

    pub(super) fn spacing(&self) -> f32 {
        self.spacing
    }

    pub(super) fn close(&mut self, waypoint: Waypoint) {
        self.ways[waypoint.0].untried = 0;
    }

    pub(super) fn position(&self, waypoint: Waypoint) -> Vec3 {
        self.ways[waypoint.0].position
    }

    /// Whether there may be ways from it that are not known yet.
    pub(super) fn is_open(&self, waypoint: Waypoint) -> bool {
        self.ways[waypoint.0].untried != 0
    }

    pub(super) fn neighbours(&self, of: Waypoint) -> impl Iterator<Item = (Waypoint, f32)> {
        self.ways.edges(of.0).map(|edge| (Waypoint(edge.target()), *edge.weight()))
    }

    /// The waypoints from this number on.
    pub(super) fn since(&self, first: usize) -> impl Iterator<Item = Waypoint> + use<> {
        (first..self.len()).map(|index| Waypoint(NodeIndex::new(index)))
    }

    fn column(&self, position: Vec3) -> IVec2 {
        (position.truncate() / self.spacing).round().as_ivec2()
    }

    fn in_column(&self, column: IVec2) -> impl Iterator<Item = Waypoint> {
        let next = |index: &NodeIndex| Some(self.ways[*index].next).filter(|&next| next != NodeIndex::end());
        std::iter::successors(self.columns.get(&column).copied(), next).map(Waypoint)
    }

    /// The few waypoints nearest to a place, nearest first. They may be behind a wall.
    pub(super) fn around(&self, place: Vec3) -> impl Iterator<Item = Waypoint> + use<> {
        const FEW: usize = 6;
        let (centre, mut nearest) = (self.column(place), ArrayVec::<(f32, Waypoint), FEW>::new());
        for reach in 1..=2 {
            let square = (-reach..=reach).flat_map(|x| (-reach..=reach).map(move |y| IVec2::new(x, y)));
            for waypoint in square.flat_map(|offset| self.in_column(centre.saturating_add(offset))) {
                let distance = self.position(waypoint).distance_squared(place);
                let rank = nearest.partition_point(|&(other, _)| other <= distance);
                if rank < FEW {
                    nearest.truncate(FEW - 1);
                    nearest.insert(rank, (distance, waypoint));
                }
            }
            if !nearest.is_empty() {
                break;
            }
        }
        nearest.into_iter().map(|(_, waypoint)| waypoint)
    }

    /// The nearest waypoint from which a player can go straight to a place.
    pub(super) fn beside(&self, terrain: &impl Terrain, build: &Build, place: Vec3) -> Option<Waypoint> {
        self.around(place).find(|&waypoint| leads_to(terrain, build, self.position(waypoint), place))
    }

    /// The waypoint at a place. A new one is open.
    pub(super) fn open(&mut self, build: &Build, position: Vec3) -> Waypoint {
        let is_same = |&waypoint: &Waypoint| {
            let offset = self.position(waypoint) - position;
            offset.truncate().length() < 0.01 * self.spacing && offset.z.abs() < (self.spacing / 2.0).min(KERB)
        };
        if let Some(known) = self.in_column(self.column(position)).find(is_same) {
            return known;
        }
        let waypoint = self.add(position);
        self.ways[waypoint.0].untried = (2 * OWN - 1) & if build.is_flying { !0 } else { !VERTICAL };
        waypoint
    }

    /// Looks for the ways from an open waypoint, for as long as there are steps left.
    pub(super) fn probe(&mut self, terrain: &impl Terrain, build: &Build, from: Waypoint, steps: &mut u32) {
        let start = self.position(from);
        let mut home = (start / self.spacing).round() * self.spacing;
        home.z = if build.is_flying { home.z } else { start.z };
        let is_on_lattice = home.distance(start) < 0.01 * self.spacing;
        while self.is_open(from) && *steps > 0 {
            let probe = self.ways[from.0].untried.trailing_zeros() as usize;
            self.ways[from.0].untried &= !(1 << probe);
            let goal = home + glam::IVec3::from(PROBES[probe]).as_vec3() * self.spacing;
            // A probe is short, so one that has begun is finished.
            let (mut test, mut left) = (WalkTest::new(build, start, goal), u32::MAX);
            let verdict = test.run(terrain, &mut left);
            *steps = steps.saturating_sub(u32::MAX - left);
            let Verdict::Clear(end) = verdict else { continue };
            let to = self.open(build, if build.is_flying { goal } else { goal.with_z(end.z) });
            if to == from {
                continue;
            }
            let length = start.distance(end);
            self.ways.add_edge(from.0, to.0, if test.has_dropped { length + DROP_COST } else { length });
            let (back, is_level) = (1 << (probe ^ 1), build.is_flying || !test.has_dropped && end.z == start.z);
            if !is_on_lattice && leads_to(terrain, build, end, start) {
                self.ways.add_edge(to.0, from.0, length);
            } else if is_on_lattice && is_level && self.ways[to.0].untried & back != 0 {
                self.ways[to.0].untried &= !back;
                self.ways.add_edge(to.0, from.0, length);
            }
        }
    }
}
