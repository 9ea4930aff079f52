//! The navigation graph: waypoints and the ways between them, laid by a designer or found by a survey.
//!
//! A waypoint is open while a survey has yet to try all the ways from it. Waypoints are only ever added, so a
//! [`Waypoint`] stays valid. A [`Link`] is a waypoint too, between its start and its ends, but one that is in no column.

use std::{num::NonZeroU32, sync::OnceLock};

use arrayvec::ArrayVec;
use foldhash::HashMap;
use glam::{IVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{
    distances::DistanceCache,
    link::Link,
    waypoint::{Way, Waypoint},
};

/// The bits of all the probes that a survey can make from a waypoint.
pub(crate) const ALL_PROBES: u16 = (1 << 11) - 1;

/// Ends a column of the lattice.
const END: Waypoint = Waypoint(u32::MAX);

#[derive(Clone, Debug)]
struct Node {
    position: Vec3,
    /// The probes that have yet to be made from it, a bit for each.
    untried: u16,
    /// The next in the same column of the lattice, or [`END`].
    next: Waypoint,
    /// If it stands for a link, that link's place in the graph's list, counted from 1.
    link: Option<NonZeroU32>,
    /// The ways from it, newest first. A search reads them with the node, which has room for a walker's eight.
    ways: SmallVec<[Way; 8]>,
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
    nodes: Vec<Node>,
    /// The first waypoint of each column of the lattice, by blocks of columns, so that neighbours are found together.
    columns: HashMap<IVec2, [Waypoint; 16]>,
    spacing: f32,
    links: Vec<Link>,
    /// The ways into each waypoint for which they differ from the ways out of it. Few do.
    unlike_ways_in: OnceLock<HashMap<Waypoint, Vec<Way>>>,
    pub(crate) distances: DistanceCache,
}

/// The waypoints, and the ways from each, are in the order of their making, which settles ties in a search.
#[derive(Serialize, Deserialize)]
struct StoredGraph {
    spacing: f32,
    /// Each with the probes that have yet to be made from it.
    waypoints: Vec<(Vec3, u16)>,
    /// From, to, and the cost.
    ways: Vec<(Waypoint, Waypoint, f32)>,
    /// The waypoints that stand for links, in order.
    #[serde(default)]
    links: Vec<(Waypoint, Link)>,
}

impl From<Graph> for StoredGraph {
    fn from(graph: Graph) -> Self {
        let waypoints = graph.nodes.iter().map(|node| (node.position, node.untried)).collect();
        let ways_from = |from| graph.ways(from).iter().rev().map(move |&(to, cost)| (from, to, cost));
        let links = graph.since(0).filter_map(|waypoint| Some((waypoint, *graph.link_at(waypoint)?))).collect();
        Self { spacing: graph.spacing, waypoints, ways: graph.since(0).flat_map(ways_from).collect(), links }
    }
}

impl TryFrom<StoredGraph> for Graph {
    type Error = &'static str;

    fn try_from(StoredGraph { spacing, waypoints, ways, links }: StoredGraph) -> Result<Self, Self::Error> {
        let mut graph = Self::new(spacing);
        let mut links = links.into_iter().peekable();
        for (position, untried) in waypoints {
            let waypoint = match links.next_if(|(waypoint, _)| waypoint.index() == graph.len()) {
                Some((_, link)) => graph.add_link(link),
                None => graph.add(position),
            };
            *graph.untried(waypoint) = untried & ALL_PROBES;
        }
        for (from, to, cost) in ways {
            if !(graph.has(from) && graph.has(to)) {
                return Err("a way leads to no waypoint");
            }
            graph.add_way(from, to, cost);
        }
        Ok(graph)
    }
}

impl Graph {
    /// A graph with no waypoints yet. Every place that a player can reach should get one within `spacing` of it.
    pub fn new(spacing: f32) -> Self {
        Self {
            nodes: Vec::new(),
            columns: HashMap::default(),
            spacing,
            links: Vec::new(),
            unlike_ways_in: OnceLock::new(),
            distances: DistanceCache::default(),
        }
    }

    /// Adds a waypoint where a player's feet can be.
    pub fn add(&mut self, position: Vec3) -> Waypoint {
        let waypoint = Waypoint(self.len() as u32);
        let next = self.enter_in_column(position, waypoint);
        self.nodes.push(Node { position, untried: 0, next, link: None, ways: SmallVec::new() });
        waypoint
    }

    fn add_link(&mut self, link: Link) -> Waypoint {
        self.links.push(link);
        let number = NonZeroU32::new(self.links.len() as u32);
        self.nodes.push(Node { position: link.from, untried: 0, next: END, link: number, ways: SmallVec::new() });
        Waypoint(self.len() as u32 - 1)
    }

    /// Makes a waypoint the first of its column, and returns the one that was.
    fn enter_in_column(&mut self, position: Vec3, waypoint: Waypoint) -> Waypoint {
        let (block, place) = block_of(self.column(position));
        std::mem::replace(&mut self.columns.entry(block).or_insert([END; _])[place], waypoint)
    }

    /// Says that a player can go straight from one waypoint to another. The way back is a link of its own.
    ///
    /// # Panics
    /// If a waypoint is another graph's.
    pub fn link(&mut self, from: Waypoint, to: Waypoint) {
        self.nodes[from.index()].ways.retain(|(other, _)| *other != to);
        self.add_way(from, to, self.position(from).distance(self.position(to)));
    }

    /// Says that a player can get from one waypoint to any of some others by a link. It needs [agility](crate::Agility)
    /// for that. `speed` is a player's, by which the link's seconds count as metres.
    ///
    /// # Panics
    /// If a waypoint is another graph's.
    pub fn link_by(&mut self, link: Link, from: Waypoint, ends: &[Waypoint], speed: f32) {
        let middle = self.add_link(link);
        self.add_way(from, middle, self.position(from).distance(link.from) + (link.seconds * speed).max(0.0));
        for &end in ends {
            self.add_way(middle, end, self.position(end).distance(link.to));
        }
    }

    /// Removes the ways that are not wanted.
    pub(crate) fn retain_ways(&mut self, is_wanted: impl Fn(Waypoint, Waypoint) -> bool) {
        self.unlike_ways_in.take();
        self.distances.clear();
        for (from, node) in self.since(0).zip(&mut self.nodes) {
            node.ways.retain(|&mut (to, _)| is_wanted(from, to));
        }
    }

    pub(crate) fn add_way(&mut self, from: Waypoint, to: Waypoint, cost: f32) {
        self.unlike_ways_in.take();
        self.distances.clear();
        let ways = &mut self.nodes[from.index()].ways;
        // A flyer has only a few more than there is room for.
        if ways.len() == ways.capacity() {
            ways.reserve_exact(ways.len() / 4);
        }
        ways.insert(0, (to, cost));
    }

    /// Gives back its spare room. A large graph is also numbered afresh, district by district, so that a search finds
    /// neighbouring waypoints together in memory. No [`Waypoint`] of it may have been kept.
    pub(crate) fn compact(&mut self) {
        const LARGE: usize = 1 << 14;
        self.nodes.shrink_to_fit();
        if self.len() < LARGE {
            return;
        }
        let spacing = self.spacing;
        let order = |position: Vec3| {
            let IVec2 { x, y } = column(position, spacing);
            [y >> 5, x >> 5, y >> 3, x >> 3, y, x]
        };
        let mut old_numbers = Vec::from_iter(self.since(0));
        old_numbers.sort_by_cached_key(|&waypoint| order(self.position(waypoint)));
        let mut new_numbers = vec![END; self.len()];
        for (new, old) in self.since(0).zip(old_numbers) {
            new_numbers[old.index()] = new;
        }
        self.nodes.sort_by_cached_key(|node| order(node.position));
        self.columns.clear();
        for waypoint in self.since(0) {
            let is_place = self.link_at(waypoint).is_none();
            let next = if is_place { self.enter_in_column(self.position(waypoint), waypoint) } else { END };
            let node = &mut self.nodes[waypoint.index()];
            node.next = next;
            node.ways.iter_mut().for_each(|(to, _)| *to = new_numbers[to.index()]);
        }
    }

    /// How many waypoints it has.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where its waypoints are.
    pub fn places(&self) -> impl Iterator<Item = Vec3> {
        self.nodes.iter().filter(|node| node.link.is_none()).map(|node| node.position)
    }

    /// Its links. One that can be entered from several waypoints comes once for each.
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// The link that a waypoint stands for, if it is not a place.
    #[inline]
    pub(crate) fn link_at(&self, waypoint: Waypoint) -> Option<&Link> {
        self.nodes[waypoint.index()].link.map(|number| &self.links[number.get() as usize - 1])
    }

    pub(crate) fn has(&self, waypoint: Waypoint) -> bool {
        waypoint.index() < self.len()
    }

    pub(crate) fn spacing(&self) -> f32 {
        self.spacing
    }

    /// The probes that have yet to be made from a waypoint, a bit for each.
    pub(crate) fn untried(&mut self, waypoint: Waypoint) -> &mut u16 {
        &mut self.nodes[waypoint.index()].untried
    }

    #[inline]
    pub(crate) fn position(&self, waypoint: Waypoint) -> Vec3 {
        self.nodes[waypoint.index()].position
    }

    /// Whether there may be ways from it that are not known yet.
    #[inline]
    pub(crate) fn is_open(&self, waypoint: Waypoint) -> bool {
        self.nodes[waypoint.index()].untried != 0
    }

    /// The ways from a waypoint, newest first.
    #[inline]
    pub(crate) fn ways(&self, from: Waypoint) -> &[Way] {
        &self.nodes[from.index()].ways
    }

    /// The ways into a waypoint, each with the waypoint that it starts at.
    pub(crate) fn ways_into(&self, to: Waypoint) -> &[Way] {
        self.unlike_ways_in.get_or_init(|| self.find_unlike_ways_in()).get(&to).map_or(self.ways(to), Vec::as_slice)
    }

    fn find_unlike_ways_in(&self) -> HashMap<Waypoint, Vec<Way>> {
        let all = || self.since(0).flat_map(|from| self.ways(from).iter().map(move |&(to, cost)| (from, to, cost)));
        let one_way = all().filter(|&(from, to, cost)| !self.ways(to).contains(&(from, cost)));
        let mut unlike = HashMap::from_iter(one_way.flat_map(|(from, to, _)| [(from, Vec::new()), (to, Vec::new())]));
        for (from, to, cost) in all() {
            if let Some(ways) = unlike.get_mut(&to) {
                ways.push((from, cost));
            }
        }
        unlike
    }

    /// The waypoints from this number on.
    pub(crate) fn since(&self, first: usize) -> impl Iterator<Item = Waypoint> + use<> {
        (first..self.len()).map(|index| Waypoint(index as u32))
    }

    pub(crate) fn column(&self, position: Vec3) -> IVec2 {
        column(position, self.spacing)
    }

    pub(crate) fn in_column(&self, column: IVec2) -> impl Iterator<Item = Waypoint> {
        let (block, place) = block_of(column);
        let first = self.columns.get(&block).map(|firsts| firsts[place]).filter(|&first| first != END);
        std::iter::successors(first, |last| Some(self.nodes[last.index()].next).filter(|&next| next != END))
    }

    /// The few waypoints nearest to a place, nearest first. They may be behind a wall.
    pub(crate) fn around(&self, place: Vec3) -> impl Iterator<Item = Waypoint> + use<> {
        const FEW: usize = 6;
        let centre = self.column(place);
        let mut nearest = ArrayVec::<(f32, Waypoint), FEW>::new();
        for reach in 1..=2 {
            nearest.clear();
            let square = (-reach..=reach).flat_map(|x| (-reach..=reach).map(move |y| IVec2::new(x, y)));
            for waypoint in square.flat_map(|offset| self.in_column(centre.saturating_add(offset))) {
                let distance = self.position(waypoint).distance_squared(place);
                let rank = nearest.partition_point(|&(other, _)| other <= distance);
                if rank < FEW {
                    nearest.truncate(FEW - 1);
                    nearest.insert(rank, (distance, waypoint));
                }
            }
            // Those of the nearest columns may all be on other floors.
            if nearest.first().is_some_and(|&(distance, _)| distance <= 4.0 * self.spacing * self.spacing) {
                break;
            }
        }
        nearest.into_iter().map(|(_, waypoint)| waypoint)
    }
}

fn column(position: Vec3, spacing: f32) -> IVec2 {
    // This rounds without a call of the library.
    let columns = position.truncate() / spacing;
    (columns + Vec2::splat(0.5).copysign(columns)).as_ivec2()
}

/// The block of four by four columns that a column is in, and its place there.
fn block_of(column: IVec2) -> (IVec2, usize) {
    (column >> 2, (4 * (column.y & 3) + (column.x & 3)) as usize)
}
