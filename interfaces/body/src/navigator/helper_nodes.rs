//! Navigation by helper nodes, as in SpecOps II. With no straight way to its goal, a body goes to the helper node that it can walk to and has visited
//! least recently, and of those to the nearest to the goal. It needs no links, and tries every node in the end.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::course::{Course, Leg};
use crate::{
    context::Context,
    geometry::level,
    walk_test::{HEADROOM, Verdict, WalkTest},
    world::Terrain,
};

/// Only so many of the nearest nodes are tried.
const MAX_CANDIDATES: usize = 48;
/// Only nodes within this range are tried.
const CANDIDATE_RANGE: f32 = 40.0;
/// A goal that has moved this far is another goal, for which no node has been visited.
const ANOTHER_GOAL: f32 = 8.0;
/// When the best node is one that it has been to this often, it has been everywhere.
const MAX_ROUNDS: u32 = 3;
const MAX_VISITS: usize = 256;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Stage {
    /// The straight way to the goal is being tested.
    Testing(WalkTest),
    Straight,
    /// The way to the last of the candidates is being tested.
    Choosing(Option<WalkTest>),
    /// It is on its way to this node.
    Bound(usize),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct NodeVisit {
    node: usize,
    time: f64,
    count: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct HelperRoute {
    goal: Vec3,
    stage: Option<Stage>,
    /// The best is last.
    candidates: Vec<usize>,
    visits: Vec<NodeVisit>,
}

impl HelperRoute {
    /// Whether all that a restored route names is among so many nodes.
    pub(super) fn fits(&self, nodes: usize) -> bool {
        let bound = if let Some(Stage::Bound(node)) = self.stage { Some(node) } else { None };
        self.candidates.iter().chain(&bound).all(|&node| node < nodes)
    }

    /// Starts again, with no node visited.
    pub(super) fn clear(&mut self) {
        self.stage = None;
        self.visits.clear();
    }

    /// Gives up the node that it was bound for, since the body has been held up.
    pub(super) fn replan(&mut self, now: f64) {
        if let Some(Stage::Bound(node)) = self.stage.take() {
            self.visit(node, now);
        }
    }

    fn visited(&self, node: usize) -> Option<&NodeVisit> {
        self.visits.iter().find(|visit| visit.node == node)
    }

    fn visit(&mut self, node: usize, time: f64) {
        let count = self.visited(node).map_or(1, |visit| visit.count.saturating_add(1));
        self.visits.retain(|visit| visit.node != node);
        self.visits.drain(..self.visits.len().saturating_sub(MAX_VISITS));
        self.visits.push(NodeVisit { node, time, count });
    }

    /// The course to a goal. With `flees`, the goal is a place to get away from, and the farthest node is the best.
    pub(super) fn follow(&mut self, cx: &Context<'_, impl Terrain>, goal: Vec3, flees: bool) -> Course {
        let feet = cx.player.entity.position;
        let helpers = &cx.build.helper_nodes;
        let mut steps = cx.settings.walk_steps;
        let moved = self.goal.distance(goal);
        if moved > ANOTHER_GOAL {
            self.clear();
        }
        if self.stage.is_none()
            || moved > (0.2 * feet.distance(goal)).max(1.0) && !matches!(self.stage, Some(Stage::Bound(_)))
        {
            self.goal = goal;
            self.stage = Some(self.start(cx, flees));
        }
        let reach = (0.7 * cx.player.entity.velocity.length() * cx.build.tick as f32).max(0.5);
        let is_at =
            |node: Vec3| level(node - feet, cx.build.is_flying).length() < reach && (node.z - feet.z).abs() < HEADROOM;
        let straight = Course::Follow(Leg { to: goal, length: feet.distance(goal) });
        while let Some(mut stage) = self.stage {
            let (next, course) = match &mut stage {
                Stage::Straight => return straight,
                Stage::Testing(test) => match test.run_to(cx.world, self.goal, &mut steps) {
                    Verdict::Pending => (stage, Some(straight)),
                    Verdict::Clear(_) => (Stage::Straight, None),
                    Verdict::Blocked => (self.list_candidates(cx, flees), None),
                },
                Stage::Bound(node) if is_at(helpers[*node]) => {
                    self.visit(*node, cx.now);
                    (self.start(cx, flees), None)
                }
                Stage::Bound(node) => {
                    let to = helpers[*node];
                    return Course::Follow(Leg { to, length: feet.distance(to) + to.distance(goal) });
                }
                Stage::Choosing(test) => {
                    let Some(&node) = self.candidates.last() else { break };
                    let test = test.get_or_insert_with(|| WalkTest::new(cx.build, feet, helpers[node]));
                    match test.run_to(cx.world, helpers[node], &mut steps) {
                        Verdict::Pending => (stage, Some(Course::Wait)),
                        Verdict::Clear(_) if self.visited(node).is_some_and(|visit| visit.count >= MAX_ROUNDS) => {
                            break;
                        }
                        Verdict::Clear(_) if !is_at(helpers[node]) => (Stage::Bound(node), None),
                        _ => {
                            self.candidates.pop();
                            (Stage::Choosing(None), None)
                        }
                    }
                }
            };
            self.stage = Some(next);
            if let Some(course) = course {
                return course;
            }
        }
        // If it is asked again, it tries afresh.
        self.clear();
        Course::NoWay
    }

    fn start<W>(&mut self, cx: &Context<'_, W>, flees: bool) -> Stage {
        if flees {
            self.list_candidates(cx, flees)
        } else {
            Stage::Testing(WalkTest::new(cx.build, cx.player.entity.position, self.goal))
        }
    }

    /// Lists the nodes to try, with the best last. Testing them best first finds the same one as testing them all, and sooner.
    fn list_candidates<W>(&mut self, cx: &Context<'_, W>, flees: bool) -> Stage {
        let feet = cx.player.entity.position;
        let helpers = &cx.build.helper_nodes;
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.clear();
        candidates.extend((0..helpers.len()).filter(|&node| helpers[node].distance(feet) < CANDIDATE_RANGE));
        candidates.sort_by(|&one, &other| helpers[one].distance(feet).total_cmp(&helpers[other].distance(feet)));
        candidates.truncate(MAX_CANDIDATES);
        let time = |node| self.visited(node).map_or(f64::MIN, |visit| visit.time);
        let distance = |node: usize| helpers[node].distance(self.goal) * if flees { -1.0 } else { 1.0 };
        candidates
            .sort_by(|&one, &other| time(other).total_cmp(&time(one)).then(distance(other).total_cmp(&distance(one))));
        self.candidates = candidates;
        Stage::Choosing(None)
    }
}
