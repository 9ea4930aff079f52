//! The way to one goal: straight if the walk test allows it, and otherwise by A*, cutting corners on the way.
//!
//! A path ends at the first link of its route. What lies beyond is planned again from where the link has left the body.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{chart::KnownGraph, course::Leg, crossing::Crossing, recovery::Recovery, traversal::Traversal};
use crate::{
    context::Context,
    geometry::level,
    graph::Graph,
    link::LinkKind,
    search::Search,
    walk_test::{HEADROOM, Verdict, WalkTest},
    waypoint::Waypoint,
    world::Terrain,
};

/// A goal farther than this goes straight to A*.
const MAX_WALK_TEST: f32 = 25.0;
/// A search for a goal that is off the graph settles for the most promising way by then.
const MAX_EXPANDED: usize = 4_000;
/// The very shortest way to a goal takes a search that grows with the square of its distance. Beyond `FAR`, a way that is
/// at worst `FAR_HEURISTIC_WEIGHT` times as long will do.
const FAR: f32 = 120.0;
const FAR_HEURISTIC_WEIGHT: f32 = 1.5;
/// Of a longer way only the start is kept, and the rest is planned from there.
const MAX_PATH: usize = 64;
/// How many waypoints a short cut tries to leave out, in turn.
const SKIPS: [usize; 3] = [5, 2, 1];
/// A link's crossing has the legs from this far before its start.
const LINK_APPROACH: f32 = 1.8;
/// A swimmer is at a waypoint when it is this near to its height.
const SWIM_TOLERANCE: f32 = 0.5;
/// How many of the teleporters that lead nearest to a goal the heuristic allows for.
const TELEPORTERS_WEIGHED: usize = 3;

/// What a route asks for now.
pub(super) enum Directions {
    Follow(Leg),
    Cross(Crossing),
    NoWay,
}

/// What makes some ways cost a body more than their length.
#[derive(Clone, Copy)]
pub(super) struct Setbacks<'a> {
    pub(super) recovery: &'a Recovery,
    pub(super) traversal: Option<&'a Traversal>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Stage {
    Testing(WalkTest),
    Straight,
    Path(End),
}

/// What lies at the end of a path.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum End {
    Goal,
    /// More planning.
    Unknown,
    /// The nearest that the body can get.
    Nearest,
    /// The link in [`Route::crossing`].
    Link,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Route {
    /// The goal as it was when the plan was made.
    plan: Option<(Vec3, Stage)>,
    /// The next waypoint is the last.
    path: Vec<Vec3>,
    /// The short cut that is being tested, with the index in the path that it leads to.
    short_cut: Option<(usize, WalkTest)>,
    /// How many of the [`SKIPS`] have been tried.
    tries: usize,
    #[serde(default)]
    crossing: Option<Box<Crossing>>,
}

impl Default for Route {
    fn default() -> Self {
        Self { plan: None, path: Vec::with_capacity(MAX_PATH + 1), short_cut: None, tries: 0, crossing: None }
    }
}

impl Route {
    pub(super) fn clear(&mut self) {
        self.plan = None;
    }

    pub(super) fn warm(&self) -> u32 {
        self.path.iter().step_by(5).fold(0, |sum, place| sum ^ place.x.to_bits())
    }

    /// The next part of the way to a goal.
    pub(super) fn follow(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        chart: &KnownGraph,
        goal: Vec3,
        setbacks: Setbacks<'_>,
    ) -> Directions {
        let recovery = setbacks.recovery;
        let feet = cx.player.entity.position;
        let mut steps = cx.settings.walk_steps;
        let range = feet.distance(goal);
        let (planned, mut stage) = match self.plan {
            Some((planned, stage)) if planned.distance(goal) <= (0.2 * range).max(1.0) => (planned, stage),
            _ if range > MAX_WALK_TEST || recovery.snags_on(cx, feet, goal) > 0 => {
                (goal, self.search(cx, chart, goal, setbacks))
            }
            _ => (goal, Stage::Testing(WalkTest::new(cx.build, feet, goal))),
        };
        if let Stage::Testing(test) = &mut stage {
            match test.run_to(cx.world, planned, &mut steps) {
                Verdict::Pending => {}
                Verdict::Clear(_) => stage = Stage::Straight,
                Verdict::Blocked => stage = self.search(cx, chart, planned, setbacks),
            }
        }
        if let Stage::Path(end) = stage {
            self.pass_waypoints(cx);
            if self.path.is_empty() && end == End::Unknown {
                stage = self.search(cx, chart, planned, setbacks);
                self.pass_waypoints(cx);
            }
            self.cut_corner(cx, recovery, &mut steps);
        }
        self.plan = Some((planned, stage));
        let crossing = self.crossing.as_deref().copied().filter(|_| matches!(stage, Stage::Path(End::Link)));
        match (stage, &self.path[..], crossing) {
            (_, [] | [_], Some(crossing)) if self.path.is_empty() || crossing.start.distance(feet) < LINK_APPROACH => {
                self.plan = None;
                Directions::Cross(crossing)
            }
            (Stage::Path(_), &[.., to], _) => {
                let between: f32 = self.path.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
                let rest = crossing.map_or(self.path[0].distance(goal), |crossing| crossing.length);
                Directions::Follow(Leg { to, length: feet.distance(to) + between + rest })
            }
            (Stage::Path(End::Nearest), [], _) => Directions::NoWay,
            _ => Directions::Follow(Leg { to: goal, length: range }),
        }
    }

    fn pass_waypoints(&mut self, cx: &Context<'_, impl Terrain>) {
        let own = &cx.player.entity;
        let near = (0.7 * own.velocity.length() * cx.build.tick as f32).max(0.3 * cx.build.spacing.min(2.0));
        let is_swimming = cx.is_swimming();
        let is_passed = |waypoint: &mut Vec3| {
            let offset = *waypoint - own.position;
            level(offset, cx.build.is_flying).length() < near
                && offset.z.abs() < if is_swimming { SWIM_TOLERANCE } else { HEADROOM }
        };
        while self.path.pop_if(is_passed).is_some() {}
    }

    fn cut_corner(&mut self, cx: &Context<'_, impl Terrain>, recovery: &Recovery, steps: &mut u32) {
        let feet = cx.player.entity.position;
        let next = self.path.len().saturating_sub(1);
        self.short_cut = self.short_cut.filter(|&(place, _)| place < next);
        // While the next waypoint is far off, the last short cut still serves.
        let is_due = next > 0 && self.path[next].distance(feet) < 3.0 * cx.build.spacing;
        while is_due && self.tries < SKIPS.len() {
            let place = next.saturating_sub(SKIPS[self.tries]);
            let (place, test) = self.short_cut.get_or_insert((place, WalkTest::new(cx.build, feet, self.path[place])));
            match test.run_to(cx.world, self.path[*place], steps) {
                Verdict::Pending => return,
                Verdict::Clear(_) if recovery.snags_on(cx, feet, self.path[*place]) == 0 => {
                    self.path.truncate(*place + 1);
                    self.tries = SKIPS.len();
                }
                _ => self.tries += 1,
            }
            self.short_cut = None;
        }
        self.tries = 0;
    }

    fn search(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        chart: &KnownGraph,
        goal: Vec3,
        setbacks: Setbacks<'_>,
    ) -> Stage {
        self.path.clear();
        self.short_cut = None;
        self.tries = 0;
        let Some(start) = chart.start(cx) else { return Stage::Straight };
        let graph = chart.graph();
        let is_given = matches!(chart, KnownGraph::Given(_));
        let beside = graph.beside(cx.world, cx.build, goal);
        // With nothing left to discover, a goal that is in a wall or off the floor is worth no wide search.
        let floor = || cx.build.agility().and_then(|_| cx.world.step(goal, goal)).unwrap_or(goal);
        let last = beside.or_else(|| graph.around(floor()).next().filter(|_| is_given));
        let weight = if goal.distance(cx.player.entity.position) > FAR { FAR_HEURISTIC_WEIGHT } else { 1.0 };
        let teleporters = teleporters_towards(cx, goal);
        let weigh = |waypoint| {
            let place = graph.position(waypoint);
            // A body that cannot cross links may share a graph that has them.
            let penalty = |link| setbacks.traversal.map_or(f32::INFINITY, |it| it.penalty(cx.now, link));
            let by_teleporter = teleporters.iter().map(|&(from, left)| place.distance(from) + left);
            [
                setbacks.recovery.penalty(cx, place) + graph.link_at(waypoint).map_or(0.0, penalty),
                weight * by_teleporter.fold(place.distance(goal), f32::min),
            ]
        };
        Search::from(graph, start, |search| {
            let mut best = (f32::INFINITY, start, End::Nearest);
            for expanded in 0.. {
                let Some((waypoint, cost)) = search.next(graph, weigh) else { break };
                if graph.link_at(waypoint).is_some() {
                    continue;
                }
                let left = graph.position(waypoint).distance(goal);
                if Some(waypoint) == last {
                    best = (0.0, waypoint, if last == beside { End::Goal } else { End::Nearest });
                    break;
                }
                // Whatever may lead on beats the nearest dead end.
                let (worth, end) =
                    if graph.is_open(waypoint) { (left + cost / 2.0, End::Unknown) } else { (left, End::Nearest) };
                if (end == End::Nearest, worth) < (best.2 == End::Nearest, best.0) {
                    best = (worth, waypoint, end);
                }
                if last.is_none() && expanded >= MAX_EXPANDED && (is_given || best.2 == End::Unknown) {
                    break;
                }
            }
            Stage::Path(self.lay_path(graph, search, (best.1, best.2), goal))
        })
    }

    /// Keeps the start of the way that a search has found to a waypoint, and returns what lies at the end of that.
    fn lay_path(&mut self, graph: &Graph, search: &Search, (mut last, mut end): (Waypoint, End), goal: Vec3) -> End {
        let whole = search.cost(last).unwrap_or(0.0) + graph.position(last).distance(goal);
        let way = search.back_from(last);
        let steps = way.clone().zip(way.clone().skip(1)).zip(way.skip(2));
        let links = steps.filter_map(|((landing, middle), start)| Some((*graph.link_at(middle)?, start, landing)));
        if let Some((link, start, landing)) = (!graph.links().is_empty()).then(|| links.last()).flatten() {
            let ends = [start, landing].map(|waypoint| graph.position(waypoint));
            let crossing = Crossing::new(link, ends, whole - search.cost(start).unwrap_or(0.0));
            **self.crossing.get_or_insert_with(|| Box::new(crossing)) = crossing;
            (last, end) = (start, End::Link);
        }
        let way = search.back_from(last);
        let surplus = way.clone().count().saturating_sub(MAX_PATH);
        self.path.extend(way.skip(surplus).map(|waypoint| graph.position(waypoint)));
        if end == End::Goal && surplus == 0 {
            self.path.insert(0, goal);
        }
        if surplus > 0 { End::Unknown } else { end }
    }
}

/// The entrances of the teleporters that lead nearest to a goal, each with the distance that it leaves.
fn teleporters_towards<W>(cx: &Context<'_, W>, goal: Vec3) -> Vec<(Vec3, f32)> {
    let teleporters = cx.build.links.iter().filter(|link| link.kind == LinkKind::Teleport);
    let mut useful: Vec<_> = teleporters.map(|link| (link.from, link.to.distance(goal))).collect();
    useful.retain(|&(from, left)| left < from.distance(goal));
    useful.sort_by(|one, other| one.1.total_cmp(&other.1));
    useful.truncate(TELEPORTERS_WEIGHED);
    useful
}
