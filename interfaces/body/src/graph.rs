//! The navigation graph: waypoints and the ways between them, laid by a designer or found by a survey.
//!
//! A waypoint is open while a survey has yet to try all the ways from it. Waypoints are only ever added, so a
//! [`Waypoint`] stays valid.

use arrayvec::ArrayVec;
use foldhash::HashMap;
use glam::{IVec2, Vec3};
use petgraph::{
    graph::{DiGraph, NodeIndex},
    visit::EdgeRef,
};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The bits of all the probes that a survey can make from a waypoint.
pub(crate) const ALL_PROBES: u16 = (1 << 11) - 1;

/// A place in a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waypoint(pub(crate) NodeIndex);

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
pub(crate) struct Node {
    pub(crate) position: Vec3,
    /// The probes that have yet to be made from it, a bit for each.
    pub(crate) untried: u16,
    /// The next in the same column of the lattice.
    next: NodeIndex,
}

/// The ways through a level. Any number of bodies can share one.
///
/// [`survey`](Self::survey) finds them with the walk test. A game that has waypoints of its own lays them itself:
///
/// ```
/// use tercel_body::{Build, Graph, Vec3};
///
/// let mut graph = Graph::new(4.0);
/// let hall = graph.add(Vec3::ZERO);
/// let yard = graph.add(Vec3::new(4.0, 0.0, 0.0));
/// graph.link(hall, yard);
/// graph.link(yard, hall);
/// assert_eq!(graph.len(), 2);
///
/// let mut build = Build::walker(0.1, 5.0);
/// build.graph = Some(graph.into());
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "StoredGraph", try_from = "StoredGraph")]
pub struct Graph {
    pub(crate) ways: DiGraph<Node, f32>,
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
            graph.ways[waypoint.0].untried = untried & ALL_PROBES;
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

    pub(crate) fn has(&self, waypoint: Waypoint) -> bool {
        waypoint.0.index() < self.len()
    }

    pub(crate) fn spacing(&self) -> f32 {
        self.spacing
    }

    pub(crate) fn close(&mut self, waypoint: Waypoint) {
        self.ways[waypoint.0].untried = 0;
    }

    pub(crate) fn position(&self, waypoint: Waypoint) -> Vec3 {
        self.ways[waypoint.0].position
    }

    /// Whether there may be ways from it that are not known yet.
    pub(crate) fn is_open(&self, waypoint: Waypoint) -> bool {
        self.ways[waypoint.0].untried != 0
    }

    pub(crate) fn neighbours(&self, of: Waypoint) -> impl Iterator<Item = (Waypoint, f32)> {
        self.ways.edges(of.0).map(|edge| (Waypoint(edge.target()), *edge.weight()))
    }

    /// The waypoints from this number on.
    pub(crate) fn since(&self, first: usize) -> impl Iterator<Item = Waypoint> + use<> {
        (first..self.len()).map(|index| Waypoint(NodeIndex::new(index)))
    }

    pub(crate) fn column(&self, position: Vec3) -> IVec2 {
        (position.truncate() / self.spacing).round().as_ivec2()
    }

    pub(crate) fn in_column(&self, column: IVec2) -> impl Iterator<Item = Waypoint> {
        let next = |index: &NodeIndex| Some(self.ways[*index].next).filter(|&next| next != NodeIndex::end());
        std::iter::successors(self.columns.get(&column).copied(), next).map(Waypoint)
    }

    /// The few waypoints nearest to a place, nearest first. They may be behind a wall.
    pub(crate) fn around(&self, place: Vec3) -> impl Iterator<Item = Waypoint> + use<> {
        const FEW: usize = 6;
        let centre = self.column(place);
        let mut nearest = ArrayVec::<(f32, Waypoint), FEW>::new();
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
}
