//! A search for the cheapest plan, which takes states in the order of their cost and can be paused between any two.

use std::{cmp::Reverse, collections::BinaryHeap};

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{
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
    nodes: Vec<Node>,
    /// The nodes' states, one after another.
    states: Vec<Value>,
    /// The nodes, by the hashes of their states.
    known: HashMap<u64, u32>,
    /// The nodes to expand, by the bits of their costs, which are never negative.
    open: BinaryHeap<Reverse<(u64, u32)>>,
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
            search.open.push(Reverse((0, 0)));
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
        let (mut actions, mut next) = (SmallVec::new(), State::from_slice(&self.problem.start));
        let mut state = next.clone();
        while self.work() < limit {
            let Some(Reverse((cost, node))) = self.open.pop() else { return Progress::Impossible };
            if cost != self.nodes[node as usize].cost.to_bits() {
                continue;
            }
            state.copy_from_slice(&self.states[node as usize * width..][..width]);
            let Some(unmet) = self.problem.goal.iter().find(|test| !self.problem.holds(test, &state)) else {
                return Progress::Found(self.steps_to(node));
            };
            self.reduction.actions(&self.problem, &state, unmet, &mut actions);
            // This bounds its memory too.
            self.reduction.work += (1 + actions.len() * (1 + width / 4)) as u64;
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
        self.open.push(Reverse((way.cost.to_bits(), node)));
    }

    fn steps_to(&self, last: u32) -> Vec<Step> {
        let nodes = std::iter::successors(Some(last), |&node| Some(self.nodes[node as usize].parent));
        let ways = nodes.take_while(|&node| node != 0).map(|node| self.nodes[node as usize]);
        ways.map(|way| self.problem.actions[way.action as usize].step).collect()
    }
}
