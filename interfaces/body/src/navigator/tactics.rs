//! The places that tactics need: cover from a threat, a hidden spot with a view, and safety from a blast.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Random;

use super::{chart::Chart, search::Search, walk::leads_to};
use crate::{body::Moment, controls::Keys, entity::Posture, geometry::direction, world::Terrain};

/// How many of the nearest waypoints are tried, and how far along the way they may be.
const COVER_SEARCH: (usize, f32) = (160, 16.0);
const HIDEOUT_SEARCH: (usize, f32) = (320, 24.0);
const SAFETY_SEARCH: usize = 2_000;
/// Cover any nearer to the threat is only a step from being flanked.
const ARMS_LENGTH: f32 = 4.0;
/// A hideout's view is from this near to this far.
const VIEW: [f32; 2] = [6.0, 28.0];
/// The heights of the top of the head, standing and crouching, in eye heights of one who stands.
const STATURE: [(Posture, f32); 2] = [(Posture::Stand, 1.15), (Posture::Crouch, 0.7)];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Cover {
    pub(crate) place: Vec3,
    /// The tallest in which the body is hidden there.
    pub(crate) posture: Posture,
    /// Where it can stand, a step or two away, and see the threat.
    pub(crate) peek: Option<Vec3>,
}

/// A body of a given stature, and a place that is watched or that watches.
pub(super) struct Outlook<'a, W> {
    pub(super) at: &'a Moment<'a, W>,
    pub(super) chart: &'a Chart,
    /// The height of the eyes when standing.
    pub(super) eye: f32,
    /// Its feet.
    pub(super) other: Vec3,
}

impl<W: Terrain> Outlook<'_, W> {
    fn is_seen(&self, point: Vec3) -> bool {
        self.at.world.ray(self.other + Vec3::Z * self.eye, point).is_none()
    }

    pub(super) fn has_view(&self, place: Vec3) -> bool {
        self.is_seen(place + Vec3::Z * self.eye)
    }

    /// Whether neither side of the head would show.
    pub(super) fn hides(&self, place: Vec3, posture: Posture) -> bool {
        let (_, stature) = STATURE[usize::from(posture != Posture::Stand)];
        let head = place + Vec3::Z * self.eye * stature;
        let side = (place - self.other).cross(Vec3::Z).normalize_or_zero() * self.at.player.entity.radius;
        place.distance(self.other) > ARMS_LENGTH && !self.is_seen(head + side) && !self.is_seen(head - side)
    }

    /// Near is good, away from the threat is better, and so is a place to peek from.
    pub(super) fn cover(&self) -> Option<Cover> {
        let (at, graph) = (self.at, self.chart.graph());
        let range = at.player.entity.position.distance(self.other);
        let postures = &STATURE[..if at.build.has(Keys::CROUCH) { 2 } else { 1 }];
        let mut best = (COVER_SEARCH.1, None);
        Search::from(graph, self.chart.start(at)?, |search| {
            for (waypoint, cost) in search.flood(graph).take(COVER_SEARCH.0) {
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
                let beside = graph.neighbours(waypoint).map(|(neighbour, _)| graph.position(neighbour));
                let can_peek = |&from: &Vec3| self.has_view(from) && leads_to(at.world, at.build, from, place);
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
        let (graph, mut best) = (self.chart.graph(), (f32::MIN, None));
        Search::from(graph, self.chart.start(self.at)?, |search| {
            for (waypoint, _) in search.flood(graph).take(SAFETY_SEARCH) {
                let (place, promise) = (graph.position(waypoint), f32::from(graph.is_open(waypoint)) * radius);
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
        let (at, graph) = (self.at, self.chart.graph());
        let mut best = (0.0, None);
        Search::from(graph, self.chart.start(at)?, |search| {
            let nearby = search.flood(graph).take(HIDEOUT_SEARCH.0).take_while(|&(_, cost)| cost < HIDEOUT_SEARCH.1);
            for (waypoint, cost) in nearby {
                let place = graph.position(waypoint);
                let chest = place + Vec3::Z * self.eye * 0.6;
                let dark = 1.0 - at.world.light(chest).clamp(0.0, 1.0);
                let is_in_open =
                    dark == 0.0 && graph.neighbours(waypoint).count() >= 8 + 2 * usize::from(at.build.is_flying);
                if is_in_open || !(VIEW[0]..VIEW[1]).contains(&place.distance(self.other)) || !self.has_view(place) {
                    continue;
                }
                let is_walled =
                    |&way: &u8| at.world.ray(chest, chest + direction(45.0 * f32::from(way), 0.0) * 2.5).is_some();
                let shelter = (0..8).filter(is_walled).count() as f32 / 8.0;
                let worth = (dark + shelter) * (1.0 + 0.2 * random.fraction() as f32 - 0.5 * cost / HIDEOUT_SEARCH.1);
                if worth > best.0 {
                    best = (worth, Some(place));
                }
            }
            best.1
        })
    }
}
