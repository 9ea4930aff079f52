//! A search for the cheapest plan, by A*. It can be paused between any two states.

use std::{cmp::Reverse, collections::BinaryHeap};

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{
    estimate::Estimate,
    problem::{Problem, State, Step, Test, hash_state},
    reduction::Reduction,
    terms::Value,
};

/// Most searches meet fewer states than this.
const USUAL_STATES: usize = 28;

/// A state that has been reached.
#[derive(Clone, Copy)]
struct Node {
    cost: f64,
    /// The state before it and the action that led here, on the cheapest way that is known.
    parent: u32,
    action: u32,
}

#[derive(Clone)]
pub(crate) struct Search {
    pub(crate) problem: Problem,
    reduction: Reduction,
    estimate: Estimate,
    nodes: Vec<Node>,
    /// The nodes' states, one after another.
    states: Vec<Value>,
    /// The nodes, by the hashes of their states.
    known: HashMap<u64, u32>,
    open: BinaryHeap<Entry>,
}

/// A node to expand. Of those that promise the same, the one that has come furthest goes first, and then the oldest.
///
/// Costs are never negative, so their bits are in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// The least that a plan through it could cost, without the last bits, in which equal sums may differ.
    promise: Reverse<u64>,
    cost: u64,
    node: Reverse<u32>,
}

impl Entry {
    fn new(node: u32, cost: f64, rest: f64) -> Self {
        let promise = ((cost + rest).to_bits() + (1 << 7)) >> 8;
        Self { promise: Reverse(promise), cost: cost.to_bits(), node: Reverse(node) }
    }
}

pub(crate) enum Progress {
    /// The steps, last first.
    Found(Vec<Step>),
    Unfinished,
    Impossible,
}

impl Search {
    pub(crate) fn new(problem: Problem) -> Self {
        let mut search = Self {
            reduction: Reduction::new(&problem),
            estimate: Estimate::new(&problem),
            nodes: Vec::with_capacity(USUAL_STATES),
            states: Vec::with_capacity(USUAL_STATES * problem.start.len()),
            known: HashMap::with_capacity_and_hasher(USUAL_STATES, Default::default()),
            open: BinaryHeap::with_capacity(USUAL_STATES),
            problem,
        };
        // Where an action can be repeated for ever, the search itself would never find out that there is no plan.
        if search.unreachable(&search.problem.goal).is_none() {
            search.nodes.push(Node { cost: 0.0, parent: 0, action: 0 });
            search.states.extend(&search.problem.start);
            search.known.insert(hash_state(0, &search.problem.start), 0);
            search.open.push(Entry::new(0, 0.0, 0.0));
        }
        search
    }

    /// The first of some tests that no sequence of actions could make true, even if none undid the work of another.
    pub(crate) fn unreachable<'a>(&self, tests: &'a [Test]) -> Option<&'a Test> {
        let is_possible = self.reduction.possible_actions(&self.problem);
        tests.iter().find(|test| !self.reduction.is_reachable(&self.problem, test, &is_possible))
    }

    /// How much work it has done. A new search of the same problem that is advanced so far is in the same state.
    pub(crate) fn work(&self) -> u64 {
        self.reduction.work
    }

    /// Goes on until it has done at least so much work in all.
    pub(crate) fn advance(&mut self, limit: u64) -> Progress {
        let width = self.problem.start.len();
        let work_per_action = 1 + width / 4 + self.estimate.work();
        let (mut actions, mut next) = (SmallVec::new(), State::from_slice(&self.problem.start));
        let mut state = next.clone();
        while self.work() < limit {
            let Some(Entry { cost, node: Reverse(node), .. }) = self.open.pop() else { return Progress::Impossible };
            if cost != self.nodes[node as usize].cost.to_bits() {
                continue;
            }
            state.copy_from_slice(&self.states[node as usize * width..][..width]);
            let Some(unmet) = self.problem.goal.iter().find(|test| !self.problem.holds(test, &state)) else {
                return Progress::Found(self.steps_to(node));
            };
            self.reduction.actions(&self.problem, &state, unmet, &mut actions);
            // This bounds its memory too.
            self.reduction.work += (1 + actions.len() * work_per_action) as u64;
            for &index in &actions {
                let action = &self.problem.actions[index as usize];
                if let Some(own) = self.problem.cost(action, &state) {
                    next.copy_from_slice(&state);
                    self.problem.apply(action, &state, &mut next);
                    self.reach(&next, Node { cost: f64::from_bits(cost) + own, parent: node, action: index });
                }
            }
        }
        Progress::Unfinished
    }

    #[inline]
    fn reach(&mut self, state: &[Value], way: Node) {
        let new = self.nodes.len() as u32;
        let node = *self.known.entry(hash_state(0, state)).or_insert(new);
        if node == new {
            self.nodes.push(way);
            self.states.extend_from_slice(state);
        } else if way.cost < self.nodes[node as usize].cost {
            self.nodes[node as usize] = way;
        } else {
            return;
        }
        self.open.push(Entry::new(node, way.cost, self.estimate.of(state)));
    }

    fn steps_to(&self, last: u32) -> Vec<Step> {
        let nodes = std::iter::successors(Some(last), |&node| Some(self.nodes[node as usize].parent));
        let ways = nodes.take_while(|&node| node != 0).map(|node| self.nodes[node as usize]);
        ways.map(|way| self.problem.actions[way.action as usize].step).collect()
    }
}
