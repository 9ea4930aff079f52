//! The graph that one body goes by: the game's, or its own, which grows over what it sees.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{
    agility::is_afloat, context::Context, graph::Graph, settings::Build, walk_test::leads_to, waypoint::Waypoint,
    world::Terrain,
};

/// The most waypoints that a body learns.
const MAX_LEARNED: usize = 50_000;
/// How far away a body can tell where the floor goes.
const SURVEY_RANGE: f32 = 14.0;
/// Learning gets this many times the steps of a route's walk test.
const SURVEY_STEP_FACTOR: u32 = 6;
/// How many open waypoints are looked at in a tick.
const WAYPOINTS_PER_TICK: usize = 24;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum KnownGraph {
    /// A snapshot leaves the game's graph out, and it is [put back](Self::reattach).
    Given(#[serde(skip, default = "empty_graph")] Arc<Graph>),
    Learned {
        graph: Box<Graph>,
        open: Vec<Waypoint>,
    },
}

fn empty_graph() -> Arc<Graph> {
    Arc::new(Graph::new(1.0))
}

impl KnownGraph {
    pub(super) fn new(build: &Build) -> Self {
        let learned = || Self::Learned { graph: Box::new(Graph::new(build.spacing)), open: Vec::new() };
        build.graph.clone().map_or_else(learned, Self::Given)
    }

    /// Gives a restored chart the game's graph. Returns whether it is one that a body of this build could have.
    pub(super) fn reattach(&mut self, build: &Build) -> bool {
        match (self, &build.graph) {
            (Self::Given(graph), Some(given)) => {
                *graph = given.clone();
                true
            }
            (Self::Learned { graph, open }, None) => {
                graph.spacing() == build.spacing && open.iter().all(|&waypoint| graph.has(waypoint))
            }
            _ => false,
        }
    }

    pub(super) fn graph(&self) -> &Graph {
        match self {
            Self::Given(graph) => graph,
            Self::Learned { graph, .. } => graph,
        }
    }

    /// The waypoint that a body would start from. Where it stands too close to something for the walk test, one in sight serves.
    pub(super) fn start(&self, cx: &Context<'_, impl Terrain>) -> Option<Waypoint> {
        let (graph, own) = (self.graph(), &cx.player.entity);
        let is_in_sight = |&waypoint: &Waypoint| {
            let place = graph.position(waypoint);
            let knee = Vec3::Z * own.height * 0.4;
            cx.world.is_clear(own.position + knee, place + knee)
        };
        self.within_reach(cx).or_else(|| graph.around(own.position).find(is_in_sight))
    }

    fn within_reach(&self, cx: &Context<'_, impl Terrain>) -> Option<Waypoint> {
        let graph = self.graph();
        let feet = cx.player.entity.position;
        let is_swimming = cx.is_swimming();
        graph.around(feet).find(|&waypoint| {
            let place = graph.position(waypoint);
            if is_swimming {
                cx.world.has_room(feet, place + Vec3::Z * 0.05)
            } else {
                leads_to(cx.world, cx.build, feet, place)
            }
        })
    }

    /// Probes from the nearest open waypoints that are in sight. It lays one underfoot if told to, or if there is none near.
    pub(super) fn learn(&mut self, cx: &Context<'_, impl Terrain>, drops_node: bool) {
        if matches!(self, Self::Given(_)) || self.graph().len() >= MAX_LEARNED {
            return;
        }
        let is_standing = cx.build.is_flying
            || cx.player.is_on_ground != Some(false)
            || is_afloat(cx.world, cx.player.entity.position);
        let lays = is_standing && (drops_node || self.within_reach(cx).is_none());
        let Self::Learned { graph, open } = self else { return };
        let feet = cx.player.entity.position;
        let eyes = cx.player.eyes();
        let mut known = graph.len();
        if lays {
            graph.open(cx.build, feet);
        }
        open.extend(graph.since(known));
        let distance = |graph: &Graph, waypoint| graph.position(waypoint).distance_squared(feet);
        let mut steps = SURVEY_STEP_FACTOR * cx.settings.walk_steps;
        for looked in 0..WAYPOINTS_PER_TICK {
            let nearer =
                |&one: &usize, &other: &usize| distance(graph, open[one]).total_cmp(&distance(graph, open[other]));
            let Some(nearest) = (looked..open.len()).min_by(nearer) else { break };
            open.swap(looked, nearest);
            let waypoint = open[looked];
            let range = distance(graph, open[looked]).sqrt();
            if steps == 0 || range > SURVEY_RANGE {
                break;
            }
            let spot = graph.position(waypoint) + Vec3::Z * cx.player.eye / 2.0;
            if range < cx.build.spacing.max(1.0) || cx.world.is_clear(eyes, spot) {
                known = graph.len();
                graph.probe(cx.world, cx.build, waypoint, &mut steps);
                open.extend(graph.since(known));
            }
        }
        // At its limit the graph ends here, and what lies beyond must not draw the body for ever.
        if graph.len() >= MAX_LEARNED {
            for &waypoint in open.iter() {
                *graph.untried(waypoint) = 0;
            }
        }
        open.retain(|&waypoint| graph.is_open(waypoint));
    }
}
