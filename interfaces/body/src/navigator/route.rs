//! The way to one goal: straight if the walk test allows it, and otherwise by A*, cutting corners on the way.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{chart::KnownGraph, course::Leg, recovery::Recovery};
use crate::{
    context::Context,
    geometry::level,
    search::Search,
    walk_test::{HEADROOM, Verdict, WalkTest},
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
}

impl Default for Route {
    fn default() -> Self {
        Self { plan: None, path: Vec::with_capacity(MAX_PATH + 1), short_cut: None, tries: 0 }
    }
}

impl Route {
    pub(super) fn clear(&mut self) {
        self.plan = None;
    }

    pub(super) fn warm(&self) -> u32 {
        self.path.iter().step_by(5).fold(0, |sum, place| sum ^ place.x.to_bits())
    }

    /// The next leg of the way to a goal, or `None` if there is no way.
    pub(super) fn follow(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        chart: &KnownGraph,
        goal: Vec3,
        recovery: &Recovery,
    ) -> Option<Leg> {
        let feet = cx.player.entity.position;
        let mut steps = cx.settings.walk_steps;
        let range = feet.distance(goal);
        let (planned, mut stage) = match self.plan {
            Some((planned, stage)) if planned.distance(goal) <= (0.2 * range).max(1.0) => (planned, stage),
            _ if range > MAX_WALK_TEST || recovery.snags_on(cx, feet, goal) > 0 => {
                (goal, self.search(cx, chart, goal, recovery))
            }
            _ => (goal, Stage::Testing(WalkTest::new(cx.build, feet, goal))),
        };
        if let Stage::Testing(test) = &mut stage {
            match test.run_to(cx.world, planned, &mut steps) {
                Verdict::Pending => {}
                Verdict::Clear(_) => stage = Stage::Straight,
                Verdict::Blocked => stage = self.search(cx, chart, planned, recovery),
            }
        }
        if let Stage::Path(end) = stage {
            self.pass_waypoints(cx);
            if self.path.is_empty() && end == End::Unknown {
                stage = self.search(cx, chart, planned, recovery);
                self.pass_waypoints(cx);
            }
            self.cut_corner(cx, recovery, &mut steps);
        }
        self.plan = Some((planned, stage));
        match (stage, self.path.last()) {
            (Stage::Path(_), Some(&to)) => {
                let between: f32 = self.path.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
                Some(Leg { to, length: feet.distance(to) + between + self.path[0].distance(goal) })
            }
            (Stage::Path(End::Nearest), None) => None,
            _ => Some(Leg { to: goal, length: range }),
        }
    }

    fn pass_waypoints(&mut self, cx: &Context<'_, impl Terrain>) {
        let own = &cx.player.entity;
        let near = (0.7 * own.velocity.length() * cx.build.tick as f32).max(0.3 * cx.build.spacing.min(2.0));
        let is_passed = |waypoint: &mut Vec3| {
            let offset = *waypoint - own.position;
            level(offset, cx.build.is_flying).length() < near && offset.z.abs() < HEADROOM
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

    fn search(&mut self, cx: &Context<'_, impl Terrain>, chart: &KnownGraph, goal: Vec3, recovery: &Recovery) -> Stage {
        self.path.clear();
        self.short_cut = None;
        self.tries = 0;
        let Some(start) = chart.start(cx) else { return Stage::Straight };
        let graph = chart.graph();
        let is_given = matches!(chart, KnownGraph::Given(_));
        let beside = graph.beside(cx.world, cx.build, goal);
        // With nothing left to discover, a goal that is in a wall or off the floor is worth no wide search.
        let last = beside.or_else(|| graph.around(goal).next().filter(|_| is_given));
        let weight = if goal.distance(cx.player.entity.position) > FAR { FAR_HEURISTIC_WEIGHT } else { 1.0 };
        Search::from(graph, start, |search| {
            let mut best = (f32::INFINITY, start, End::Nearest);
            for expanded in 0.. {
                let Some((waypoint, cost)) =
                    search.next(graph, |place| [recovery.penalty(cx, place), weight * place.distance(goal)])
                else {
                    break;
                };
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
            let way = search.back_from(best.1);
            let surplus = way.clone().count().saturating_sub(MAX_PATH);
            self.path.extend(way.skip(surplus).map(|waypoint| graph.position(waypoint)));
            if best.2 == End::Goal && surplus == 0 {
                self.path.insert(0, goal);
            }
            Stage::Path(if surplus > 0 { End::Unknown } else { best.2 })
        })
    }
}
