//! Bounded best-first search of a graph: A*, and with no estimate a flood.

use std::{cell::RefCell, cmp::Reverse, collections::BinaryHeap};

use crate::{
    graph::Graph,
    waypoint::{Way, Waypoint},
};

#[derive(Clone, Copy)]
struct Mark {
    /// The number of the search that set it, which is even, and 1 more once the waypoint has been expanded. A mark from an
    /// earlier search counts as unset.
    round: u32,
    cost: f32,
    before: Waypoint,
}

/// A waypoint that waits to be expanded. Its estimated cost is in the high half and its index in the low, so that the
/// heap compares two of them in one step. Positive floats are in the same order as their bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Open(u64);

impl Open {
    fn new(estimate: f32, waypoint: Waypoint) -> Self {
        Self(u64::from(estimate.to_bits()) << 32 | u64::from(waypoint.0))
    }

    fn waypoint(self) -> Waypoint {
        Waypoint(self.0 as u32)
    }
}

/// A search in progress. What it holds is as large as the graph, so each thread has one, and not each body.
#[derive(Default)]
pub(crate) struct Search {
    marks: Vec<Mark>,
    round: u32,
    open: BinaryHeap<Reverse<Open>>,
}

thread_local! {
    static SEARCH: RefCell<Search> = RefCell::default();
}

impl Search {
    pub(crate) fn from<T>(graph: &Graph, start: Waypoint, then: impl FnOnce(&mut Self) -> T) -> T {
        SEARCH.with_borrow_mut(|search| {
            if search.round >= u32::MAX - 3 {
                *search = Self::default();
            }
            search.round += 2;
            let first = Mark { round: search.round, cost: 0.0, before: start };
            if search.marks.len() < graph.len() {
                search.marks.resize(graph.len(), Mark { round: 0, ..first });
            }
            search.marks[start.index()] = first;
            search.open.clear();
            search.open.push(Reverse(Open::new(0.0, start)));
            then(search)
        })
    }

    /// The next waypoint and the cost of getting there. `weigh` gives one's extra cost, and the heuristic from there.
    pub(crate) fn next(&mut self, graph: &Graph, weigh: impl Fn(Waypoint) -> [f32; 2]) -> Option<(Waypoint, f32)> {
        self.expand(|from| graph.ways(from), weigh)
    }

    #[inline]
    fn expand<'a>(
        &mut self,
        ways: impl Fn(Waypoint) -> &'a [Way],
        weigh: impl Fn(Waypoint) -> [f32; 2],
    ) -> Option<(Waypoint, f32)> {
        let (marks, round) = (&mut self.marks[..], self.round);
        let mut here = self.open.pop()?.0.waypoint();
        while std::mem::replace(&mut marks[here.index()].round, round + 1) != round {
            here = self.open.pop()?.0.waypoint();
        }
        let so_far = marks[here.index()].cost;
        for &(neighbour, length) in ways(here) {
            let mark = &mut marks[neighbour.index()];
            let to_beat = if mark.round >= round { mark.cost } else { f32::INFINITY };
            if (so_far + length >= to_beat) | (mark.round > round) {
                continue;
            }
            let [penalty, estimate] = weigh(neighbour);
            let cost = so_far + length + penalty;
            if cost < to_beat {
                *mark = Mark { round, cost, before: here };
                self.open.push(Reverse(Open::new(cost + estimate, neighbour)));
            }
        }
        Some((here, so_far))
    }

    /// The waypoints in the order of the cost of getting to them, without those that stand for links.
    pub(crate) fn flood(&mut self, graph: &Graph) -> impl Iterator<Item = (Waypoint, f32)> {
        std::iter::from_fn(move || self.expand(|from| graph.ways(from), |_| [0.0; 2]))
            .filter(|&(waypoint, _)| graph.link_at(waypoint).is_none())
    }

    /// All the waypoints in the order of the cost of getting from them to the start.
    pub(crate) fn flood_back(&mut self, graph: &Graph) -> impl Iterator<Item = (Waypoint, f32)> {
        std::iter::from_fn(move || self.expand(|to| graph.ways_into(to), |_| [0.0; 2]))
    }

    pub(crate) fn cost(&self, to: Waypoint) -> Option<f32> {
        Some(self.marks[to.index()]).filter(|mark| mark.round >= self.round).map(|mark| mark.cost)
    }

    /// The way to a waypoint that has been reached, from it back to the start.
    pub(crate) fn back_from(&self, end: Waypoint) -> impl Iterator<Item = Waypoint> + Clone {
        std::iter::successors(Some(end), |last| Some(self.marks[last.index()].before).filter(|before| before != last))
    }
}
