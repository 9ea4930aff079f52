//! The level as an enemy finds it: how far the items are from where it was, and where it could be met on its way to one.
//!
//! It uses only what the body knows of the level. What the enemy would want is for knowledge to decide.

use arrayvec::ArrayVec;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Senses;

use super::{chart::KnownGraph, supplies::Supplies};
use crate::{
    context::Context,
    entity::ItemKind,
    geometry::direction,
    graph::Graph,
    intent::{Imagine, Intent},
    search::Search,
    senses::{coordinates, rounded},
    walk_test::leads_to,
    waypoint::Waypoint,
    world::Terrain,
};

/// How far along its routes an enemy is followed.
const HORIZON: f32 = 45.0;
/// A search goes through at most so many waypoints.
const MAX_SEARCHED: usize = 6_000;
/// An enemy is imagined this far ahead of where it was, so that what lies behind it seems farther.
const MOMENTUM: [f32; 2] = [4.0, 2.0];
/// An imagined place that has moved less than this is the same.
const SAME_PLACE: f32 = 1.5;
/// The least time between two searches of one kind.
const SEARCH_SECONDS: f64 = 0.5;
/// The most points that are kept of a route, and the least distance between them.
const MAX_POINTS: usize = 16;
const POINT_SPACING: f32 = 2.5;

/// The item of one kind that is worth most for the way to it from the imagined place.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Prospect {
    id: u32,
    kind: ItemKind,
    position: Vec3,
    worth: f32,
    range: f32,
    /// The route there, as places with their distance along it. The first `points` of them are in use.
    route: [(Vec3, f32); MAX_POINTS],
    points: usize,
}

/// What follows if the enemy goes to one item.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Forecast {
    id: u32,
    /// The length of the body's own route to each point of the enemy's.
    own_ranges: [f32; MAX_POINTS],
    /// The first point that the enemy has yet to pass and that the body can see.
    view: Option<Vec3>,
    measured: f64,
    /// How far the enemy has gone by now.
    travelled: f32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Prediction {
    /// The place that is imagined, and when that began.
    from: Option<(Vec3, f64)>,
    prospects: Vec<Prospect>,
    forecast: Option<Forecast>,
}

impl Prospect {
    fn route(&self) -> &[(Vec3, f32)] {
        &self.route[..self.points.min(MAX_POINTS)]
    }

    /// Keeps evenly spaced points of the way that a search has found to a waypoint, of which the last is the item.
    fn lay_route(&mut self, graph: &Graph, search: &Search, end: Waypoint) {
        let spacing = POINT_SPACING.max(self.range / (MAX_POINTS - 1) as f32);
        let mut points = ArrayVec::<_, MAX_POINTS>::from_iter([(self.position, self.range)]);
        for waypoint in search.back_from(end).filter(|&waypoint| graph.link_at(waypoint).is_none()) {
            let cost = search.cost(waypoint).unwrap_or(0.0);
            if points[points.len() - 1].1 - cost >= spacing {
                _ = points.try_push((graph.position(waypoint), cost));
            }
        }
        points.reverse();
        self.points = points.len();
        self.route[..points.len()].copy_from_slice(&points);
    }

    /// Where one is who has gone this far along the route.
    fn place_after(&self, travelled: f32) -> Vec3 {
        let route = self.route();
        match route.windows(2).find(|pair| travelled < pair[1].1) {
            Some(&[(from, before), (to, after)]) => from.lerp(to, ((travelled - before) / (after - before)).max(0.0)),
            _ => self.position,
        }
    }
}

impl Prediction {
    pub(super) fn update(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        chart: &KnownGraph,
        supplies: &Supplies,
        intent: &Intent,
    ) {
        let Some(imagine) = intent.imagine else {
            self.from = None;
            self.prospects.clear();
            self.forecast = None;
            return;
        };
        let is_due = |(place, since): (Vec3, f64)| {
            place.distance(imagine.place) > SAME_PLACE && cx.now - since >= SEARCH_SECONDS
        };
        if self.from.is_none_or(is_due) {
            self.from = Some((imagine.place, cx.now));
            self.find_prospects(cx, chart.graph(), supplies, imagine);
            self.forecast = None;
        }
        self.forecast = intent.intercept.and_then(|(id, seconds)| {
            let prospect = self.prospects.iter().find(|prospect| prospect.id == id)?;
            let travelled = seconds * cx.build.speed;
            let known = self.forecast.filter(|it| it.id == id && cx.now - it.measured < SEARCH_SECONDS);
            Some(Forecast { travelled, ..known.or_else(|| Forecast::new(cx, chart, prospect, travelled))? })
        });
    }

    fn find_prospects(&mut self, cx: &Context<'_, impl Terrain>, graph: &Graph, supplies: &Supplies, imagine: Imagine) {
        self.prospects.clear();
        let feet = cx.world.step(imagine.place, imagine.place).unwrap_or(imagine.place);
        let onward = imagine.bearing.map(|bearing| MOMENTUM.map(|length| feet + direction(bearing, 0.0) * length));
        let ahead = onward.into_iter().flatten().find(|&ahead| leads_to(cx.world, cx.build, feet, ahead));
        let place = ahead.unwrap_or(feet);
        let Some(start) = graph.beside(cx.world, cx.build, place).or_else(|| graph.around(place).next()) else {
            return;
        };
        Search::from(graph, start, |search| {
            search.flood(graph).take(MAX_SEARCHED).take_while(|&(_, cost)| cost < HORIZON).for_each(drop);
            let mut best = [None::<(Prospect, Waypoint)>; ItemKind::ALL.len()];
            for item in supplies.items() {
                let mut reached = graph.around(item.position).filter_map(|it| Some((it, search.cost(it)?)));
                let Some((end, range)) =
                    reached.next().filter(|(it, _)| graph.position(*it).distance(item.position) < 2.0)
                else {
                    continue;
                };
                let is_there = item.due <= cx.now + f64::from(range / cx.build.speed);
                let best = &mut best[item.kind as usize];
                let is_better =
                    |(other, _): (Prospect, _)| item.worth * (other.range + 5.0) > other.worth * (range + 5.0);
                if is_there && best.is_none_or(is_better) {
                    let (id, kind, position, worth) = (item.id, item.kind, item.position, item.worth);
                    let route = [(position, range); MAX_POINTS];
                    *best = Some((Prospect { id, kind, position, worth, range, route, points: 1 }, end));
                }
            }
            for (mut prospect, end) in best.into_iter().flatten() {
                prospect.lay_route(graph, search, end);
                self.prospects.push(prospect);
            }
        });
    }

    /// Writes `enemy-supply` and `forecast`.
    pub(super) fn report<W>(&self, cx: &Context<'_, W>, senses: &mut Senses) {
        for prospect in &self.prospects {
            let supply = &mut senses.member("enemy-supply", prospect.id.into());
            supply.set("id", prospect.id).set("kind", prospect.kind.name()).set("worth", rounded(prospect.worth));
            coordinates(prospect.position, supply.set("range", rounded(prospect.range.round())));
        }
        let Some(forecast) = &self.forecast else { return };
        let Some(prospect) = self.prospects.iter().find(|prospect| prospect.id == forecast.id) else { return };
        // The seconds for which the body would wait for the enemy at a point. Tenths are as fine as the guess is.
        let seconds = |metres: f32| rounded((10.0 * metres / cx.build.speed).round() / 10.0);
        let lead = |point: usize| prospect.route()[point].1 - forecast.travelled - forecast.own_ranges[point];
        let senses = &mut senses.object("forecast");
        senses.set("id", prospect.id).set("arrival", seconds(prospect.range - forecast.travelled));
        coordinates(prospect.place_after(forecast.travelled), senses);
        let Some(last) = prospect.route().len().checked_sub(1) else { return };
        if forecast.own_ranges[last].is_finite() {
            senses.set("lead", seconds(lead(last)));
        }
        if let Some(view) = forecast.view {
            coordinates(view, &mut senses.object("view"));
        }
        if let Some(point) = (0..=last).find(|&point| lead(point) >= 0.0) {
            let meeting = &mut senses.object("meeting");
            meeting.set("lead", seconds(lead(point))).set("range", rounded(forecast.own_ranges[point].round()));
            coordinates(prospect.route()[point].0, meeting);
        }
    }
}

impl Forecast {
    fn new(cx: &Context<'_, impl Terrain>, chart: &KnownGraph, prospect: &Prospect, travelled: f32) -> Option<Self> {
        let graph = chart.graph();
        let mut own_ranges = [f32::INFINITY; MAX_POINTS];
        Search::from(graph, chart.start(cx)?, |search| {
            // From any farther it would come after the enemy had been and gone.
            let farthest = prospect.range - travelled + 10.0;
            search.flood(graph).take(MAX_SEARCHED).take_while(|&(_, cost)| cost < farthest).for_each(drop);
            for (range, &(place, _)) in own_ranges.iter_mut().zip(prospect.route()) {
                *range = graph.around(place).next().and_then(|waypoint| search.cost(waypoint)).unwrap_or(f32::INFINITY);
            }
        });
        let ahead = prospect.route().iter().filter(|&&(_, along)| along >= travelled.min(prospect.range));
        let view = ahead.map(|&(place, _)| place).find(|&place| cx.world.is_clear(cx.player.eyes(), place + Vec3::Z));
        Some(Self { id: prospect.id, own_ranges, view, measured: cx.now, travelled })
    }
}
