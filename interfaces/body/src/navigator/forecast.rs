//! An enemy's route to a goal: where it should be by now, where it will come into view, and where it can be met.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Senses;

use super::chart::KnownGraph;
use crate::{
    context::Context,
    graph::Graph,
    search::Search,
    senses::{coordinates, rounded},
    world::Terrain,
};

/// How far along its routes an enemy is followed, and the most waypoints that a search for them goes through.
pub(super) const HORIZON: f32 = 40.0;
const MAX_SEARCHED: usize = 4_000;
/// The least distance between the points that are kept of a route.
const POINT_SPACING: f32 = 2.5;
/// How often the body's own routes to those points are measured.
const MEASURE_SECONDS: f64 = 1.0;
/// The body's own routes are measured up to this length.
const OWN_HORIZON: f32 = 20.0;
/// An enemy may be this far behind where it should be.
const LATE: f32 = 12.0;
/// How often the stretch in which it comes into view is halved.
const HALVINGS: u8 = 3;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct RoutePoint {
    place: Vec3,
    /// Its distance along the enemy's route.
    along: f32,
    /// How much longer than the straight line the body's own way to it was when last measured, if it was short enough to matter.
    own_detour: Option<f32>,
}

impl RoutePoint {
    fn measure(&mut self, feet: Vec3, range: Option<f32>) {
        self.own_detour = range.map(|range| range - self.place.distance(feet));
    }

    fn own_range(&self, feet: Vec3) -> Option<f32> {
        self.own_detour.map(|detour| (detour + self.place.distance(feet)).max(0.0))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Forecast {
    /// It is empty if the enemy has no way to its goal within the horizon.
    route: Vec<RoutePoint>,
    next_measure: f64,
    /// How far the enemy has gone by now.
    travelled: f32,
    /// Where it will come into view, and how far along its route that is.
    view: Option<(Vec3, f32)>,
}

impl Forecast {
    pub(super) fn plan(&mut self, cx: &Context<'_, impl Terrain>, graph: &Graph, start: Vec3, goal: Vec3) {
        self.route.clear();
        self.next_measure = cx.now;
        let [Some(first), Some(last)] = [start, goal].map(|place| graph.nearest(cx.world, cx.build, place)) else {
            return;
        };
        Search::from(graph, first, |search| {
            let expanded = std::iter::from_fn(|| search.next(graph, |it| [0.0, graph.position(it).distance(goal)]));
            if !expanded
                .take(MAX_SEARCHED)
                .take_while(|&(_, cost)| cost < HORIZON)
                .any(|(waypoint, _)| waypoint == last)
            {
                return;
            }
            for waypoint in search.back_from(last).filter(|&waypoint| graph.link_at(waypoint).is_none()) {
                let along = search.cost(waypoint).unwrap_or(0.0);
                if waypoint == first || self.route.last().is_none_or(|next| next.along - along >= POINT_SPACING) {
                    self.route.push(RoutePoint { place: graph.position(waypoint), along, own_detour: None });
                }
            }
        });
        self.route.reverse();
    }

    /// Brings it up to date, for an enemy that has gone so far.
    pub(super) fn advance(&mut self, cx: &Context<'_, impl Terrain>, chart: &KnownGraph, travelled: f32) {
        self.travelled = travelled;
        self.view = self.find_view(cx);
        if cx.now >= self.next_measure {
            self.next_measure = cx.now + MEASURE_SECONDS;
            self.measure(cx, chart);
        }
    }

    /// Finds the lengths of the body's own ways to the points of the route.
    fn measure(&mut self, cx: &Context<'_, impl Terrain>, chart: &KnownGraph) {
        let (Some(&end), feet) = (self.route.last(), cx.player.entity.position) else { return };
        // An enemy who comes for the body is met by going back along its route.
        if end.place.distance(feet) < POINT_SPACING && cx.world.is_clear(cx.player.eyes(), end.place + Vec3::Z) {
            return self.route.iter_mut().for_each(|point| point.measure(feet, Some(end.along - point.along)));
        }
        self.route.iter_mut().for_each(|point| point.own_detour = None);
        // From any farther it would come long after the enemy had been and gone.
        let farthest = OWN_HORIZON.min(end.along - self.travelled + 5.0);
        let is_near = |point: &RoutePoint| point.place.distance(feet) < farthest;
        let Some(start) = self.route.iter().any(is_near).then(|| chart.start(cx)).flatten() else { return };
        let graph = chart.graph();
        Search::from(graph, start, |search| {
            search.flood(graph).take(MAX_SEARCHED).take_while(|&(_, cost)| cost < farthest).for_each(drop);
            for point in self.route.iter_mut().filter(|point| is_near(point)) {
                point.measure(feet, graph.around(point.place).next().and_then(|waypoint| search.cost(waypoint)));
            }
        });
    }

    /// The first place on the rest of the route that the body can see, and that comes after one that it cannot.
    fn find_view(&self, cx: &Context<'_, impl Terrain>) -> Option<(Vec3, f32)> {
        let eyes = cx.player.eyes();
        let shows = |place: Vec3| cx.world.is_clear(eyes, place + Vec3::Z);
        let hidden = self.route.iter().position(|point| point.along >= self.travelled - LATE && !shows(point.place))?;
        let [before, after] = *self.route[hidden..].array_windows().find(|[_, next]| shows(next.place))?;
        let [_, share] = (0..HALVINGS).fold([0.0, 1.0], |[hidden, seen]: [f32; 2], _| {
            let middle = hidden.midpoint(seen);
            if shows(before.place.lerp(after.place, middle)) { [hidden, middle] } else { [middle, seen] }
        });
        Some((before.place.lerp(after.place, share), before.along + share * (after.along - before.along)))
    }

    /// Writes `enemy-forecast`. Tenths of a second are as fine as the guess is.
    pub(super) fn report<W>(&self, cx: &Context<'_, W>, item: Option<u32>, senses: &mut Senses) {
        let (Some(end), feet) = (self.route.last(), cx.player.entity.position) else { return };
        let arrival = |along: f32| rounded((10.0 * (along - self.travelled) / cx.build.speed).round() / 10.0);
        let senses = &mut senses.object("enemy-forecast");
        if let Some(id) = item {
            senses.set("target", id);
        }
        let now = self.route.array_windows().find(|[_, next]| self.travelled < next.along).map_or(
            end.place,
            |[last, next]| {
                last.place.lerp(next.place, ((self.travelled - last.along) / (next.along - last.along)).max(0.0))
            },
        );
        coordinates(now, senses.set("arrival", arrival(end.along)));
        if let Some(range) = end.own_range(feet) {
            senses.set("lead", arrival(end.along - range));
        }
        if let Some((place, along)) = self.view {
            let range = rounded(place.distance(feet).round());
            coordinates(place, senses.object("view").set("arrival", arrival(along)).set("range", range));
        }
        let is_first = |point: &RoutePoint| {
            Some((
                point.place,
                point.along,
                point.own_range(feet).filter(|range| point.along - range >= self.travelled)?,
            ))
        };
        if let Some((place, along, range)) = self.route.iter().find_map(is_first) {
            coordinates(
                place,
                senses.object("meeting").set("lead", arrival(along - range)).set("range", rounded(range.round())),
            );
        }
    }
}
