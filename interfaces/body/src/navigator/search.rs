//! Bounded best-first search of a graph: A*, and with no estimate a flood.
//!
//! `petgraph`'s own searches allocate, and cannot stop early with the best so far.

use std::{cell::RefCell, cmp::Reverse, collections::BinaryHeap};

use glam::Vec3;
use petgraph::graph::NodeIndex;

use crate::graph::{Graph, Waypoint};

#[derive(Clone, Copy)]
struct Mark {
    /// The number of the search that set it. A mark from an earlier search counts as unset.
    round: u64,
    cost: f32,
    before: Waypoint,
    is_closed: bool,
}

/// A waypoint that waits to be expanded. Its estimated cost is in the high half and its index in the low, so that the
/// heap compares two of them in one step. Positive floats are in the same order as their bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Open(u64);

impl Open {
    fn new(estimate: f32, waypoint: Waypoint) -> Self {
        Self(u64::from(estimate.to_bits()) << 32 | waypoint.0.index() as u64)
    }

    fn index(self) -> NodeIndex {
        NodeIndex::new(self.0 as u32 as usize)
    }
}

/// A search in progress. What it holds is as large as the graph, so each thread has one, and not each body.
#[derive(Default)]
pub(super) struct Search {
    marks: Vec<Mark>,
    round: u64,
    open: BinaryHeap<Reverse<Open>>,
}

thread_local! {
    static SEARCH: RefCell<Search> = RefCell::default();
}

impl Search {
    pub(super) fn from<T>(graph: &Graph, start: Waypoint, then: impl FnOnce(&mut Self) -> T) -> T {
        SEARCH.with_borrow_mut(|search| {
            search.round += 1;
            let first = Mark { round: search.round, cost: 0.0, before: start, is_closed: false };
            if search.marks.len() < graph.len() {
                search.marks.resize(graph.len(), Mark { round: 0, ..first });
            }
            search.marks[start.0.index()] = first;
            search.open.clear();
            search.open.push(Reverse(Open::new(0.0, start)));
            then(search)
        })
    }

    /// The next waypoint and the cost of getting there. `weigh` gives a place's extra cost, and the heuristic from there.
    pub(super) fn next(&mut self, graph: &Graph, weigh: impl Fn(Vec3) -> [f32; 2]) -> Option<(Waypoint, f32)> {
        let mut index = self.open.pop()?.0.index();
        while std::mem::replace(&mut self.marks[index.index()].is_closed, true) {
            index = self.open.pop()?.0.index();
        }
        let here = Waypoint(index);
        let so_far = self.marks[index.index()].cost;
        for (neighbour, length) in graph.neighbours(here) {
            let mark = &mut self.marks[neighbour.0.index()];
            let to_beat = if mark.round == self.round { mark.cost } else { f32::INFINITY };
            if so_far + length >= to_beat || mark.round == self.round && mark.is_closed {
                continue;
            }
            let [penalty, estimate] = weigh(graph.position(neighbour));
            let cost = so_far + length + penalty;
            if cost < to_beat {
                *mark = Mark { round: self.round, cost, before: here, is_closed: false };
                self.open.push(Reverse(Open::new(cost + estimate, neighbour)));
            }
        }
        Some((here, so_far))
    }

    /// The waypoints in the order of their cost.
    pub(super) fn flood(&mut self, graph: &Graph) -> impl Iterator<Item = (Waypoint, f32)> {
        std::iter::from_fn(move || self.next(graph, |_| [0.0; 2]))
    }

    pub(super) fn cost(&self, to: Waypoint) -> Option<f32> {
        Some(self.marks[to.0.index()]).filter(|mark| mark.round == self.round).map(|mark| mark.cost)
    }

    /// The way to a waypoint that has been reached, from it back to the start.
    pub(super) fn back_from(&self, end: Waypoint) -> impl Iterator<Item = Waypoint> + Clone {
        std::iter::successors(Some(end), |last| Some(self.marks[last.0.index()].before).filter(|before| before != last))
    }
}
