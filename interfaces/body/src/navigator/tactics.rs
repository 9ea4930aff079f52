//! The places that tactics need: cover from a threat, a hidden spot with a view, and safety from a blast.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Random;

use super::chart::KnownGraph;
use crate::{
    context::Context, controls::Keys, entity::Posture, geometry::direction, search::Search, walk_test::leads_to,
    world::Terrain,
};

/// How many of the nearest waypoints each search tries.
const COVER_WAYPOINTS: usize = 160;
const HIDEOUT_WAYPOINTS: usize = 320;
const SAFETY_WAYPOINTS: usize = 2_000;
/// How long the way to cover, and to a hideout, may be.
const COVER_RANGE: f32 = 16.0;
const HIDEOUT_RANGE: f32 = 24.0;
/// Cover any nearer to the threat is only a step from being flanked.
const MIN_COVER_DISTANCE: f32 = 4.0;
/// A hideout's view is from this near to this far.
const VIEW: [f32; 2] = [6.0, 28.0];
/// The heights of the top of the head, standing and crouching, in eye heights of one who stands.
const STATURE: [(Posture, f32); 2] = [(Posture::Stand, 1.15), (Posture::Crouch, 0.7)];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Cover {
    pub(crate) place: Vec3,
    /// The tallest posture in which the body is hidden there.
    pub(crate) posture: Posture,
    /// Where it can stand, a step or two away, and see the threat.
    pub(crate) peek: Option<Vec3>,
}

/// A search for a place with regard to another: a threat, a danger, or a place to watch.
pub(super) struct PlaceSearch<'a, W> {
    pub(super) cx: &'a Context<'a, W>,
    pub(super) chart: &'a KnownGraph,
    /// The height of the eyes when standing.
    pub(super) eye: f32,
    /// The other place, at the height of the feet.
    pub(super) other: Vec3,
}

impl<W: Terrain> PlaceSearch<'_, W> {
    fn is_seen(&self, point: Vec3) -> bool {
        self.cx.world.is_clear(self.other + Vec3::Z * self.eye, point)
    }

    pub(super) fn has_view(&self, place: Vec3) -> bool {
        self.is_seen(place + Vec3::Z * self.eye)
    }

    /// Whether neither side of the head would show.
    pub(super) fn hides(&self, place: Vec3, posture: Posture) -> bool {
        let (_, stature) = STATURE[usize::from(posture != Posture::Stand)];
        let head = place + Vec3::Z * self.eye * stature;
        let side = (place - self.other).cross(Vec3::Z).normalize_or_zero() * self.cx.player.entity.radius;
        place.distance(self.other) > MIN_COVER_DISTANCE && !self.is_seen(head + side) && !self.is_seen(head - side)
    }

    /// The best cover from the other. Near is good, away from the threat is better, and so is a place to peek from.
    pub(super) fn cover(&self) -> Option<Cover> {
        let (cx, graph) = (self.cx, self.chart.graph());
        let range = cx.player.entity.position.distance(self.other);
        let postures = &STATURE[..if cx.build.has(Keys::CROUCH) { 2 } else { 1 }];
        let mut best = (COVER_RANGE, None);
        Search::from(graph, self.chart.start(cx)?, |search| {
            for (waypoint, cost) in search.flood(graph).take(COVER_WAYPOINTS) {
                let place = graph.position(waypoint);
                let cost_with_risk = cost + (range - place.distance(self.other)).max(0.0);
                if cost >= best.0 {
                    break;
                } else if cost_with_risk >= best.0 {
                    continue;
                }
                let Some(&(posture, _)) = postures.iter().find(|(posture, _)| self.hides(place, *posture)) else {
                    continue;
                };
                let beside = graph.ways(waypoint).iter().map(|&(neighbour, _)| graph.position(neighbour));
                let can_peek = |&from: &Vec3| self.has_view(from) && leads_to(cx.world, cx.build, from, place);
                let peek = std::iter::once(place).chain(beside).find(can_peek);
                let cost = cost_with_risk + if peek.is_some() { 0.0 } else { 2.0 };
                if cost < best.0 {
                    best = (cost, Some(Cover { place, posture, peek }));
                }
            }
            best.1
        })
    }

    /// The nearest place beyond a radius from the other or, if none is known, the farthest within it that may lead on.
    pub(super) fn safety(&self, radius: f32) -> Option<Vec3> {
        let graph = self.chart.graph();
        let mut best = (f32::MIN, None);
        Search::from(graph, self.chart.start(self.cx)?, |search| {
            for (waypoint, _) in search.flood(graph).take(SAFETY_WAYPOINTS) {
                let place = graph.position(waypoint);
                let promise = f32::from(graph.is_open(waypoint)) * radius;
                if place.distance(self.other) > radius {
                    return Some(place);
                } else if place.distance(self.other) + promise > best.0 {
                    best = (place.distance(self.other) + promise, Some(place));
                }
            }
            best.1
        })
    }

    /// The darkest and most enclosed place nearby from which the other can be seen.
    pub(super) fn hideout(&self, random: &mut Random) -> Option<Vec3> {
        let (cx, graph) = (self.cx, self.chart.graph());
        let mut best = (0.0, None);
        Search::from(graph, self.chart.start(cx)?, |search| {
            let nearby = search.flood(graph).take(HIDEOUT_WAYPOINTS).take_while(|&(_, cost)| cost < HIDEOUT_RANGE);
            for (waypoint, cost) in nearby {
                let place = graph.position(waypoint);
                let chest = place + Vec3::Z * self.eye * 0.6;
                let dark = 1.0 - cx.world.light(chest).clamp(0.0, 1.0);
                let is_in_open = dark == 0.0 && graph.ways(waypoint).len() >= 8 + 2 * usize::from(cx.build.is_flying);
                if is_in_open || !(VIEW[0]..VIEW[1]).contains(&place.distance(self.other)) || !self.has_view(place) {
                    continue;
                }
                let is_walled =
                    |&way: &u8| !cx.world.is_clear(chest, chest + direction(45.0 * f32::from(way), 0.0) * 2.5);
                let shelter = (0..8).filter(is_walled).count() as f32 / 8.0;
                let worth = (dark + shelter) * (1.0 + 0.2 * random.fraction() as f32 - 0.5 * cost / HIDEOUT_RANGE);
                if worth > best.0 {
                    best = (worth, Some(place));
                }
            }
            best.1
        })
    }
}
