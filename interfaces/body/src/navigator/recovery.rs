//! Notices that a body is getting nowhere, and gets it moving again.

use arrayvec::ArrayVec;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Random;

use super::{route::Leg, walk::can_walk};
use crate::{
    body::Moment,
    geometry::{direction, heading},
    world::Terrain,
};

/// A body should gain this many metres in this many seconds.
const PROGRESS: (f32, f64) = (0.25, 0.7);
const WRIGGLE_SECONDS: f64 = 0.4;
/// After this many setbacks in one place, the goal counts as out of reach.
const MOST_SETBACKS: u32 = 3;
const SAME_PLACE: f32 = 3.0;
/// What it costs, in metres, to pass a place where the body was lately stuck, and for how long.
const TOLL: (f32, f64) = (25.0, 8.0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Remedy {
    None,
    Replan,
    /// Move this way, jump, and try whatever is in front.
    Wriggle(Vec3),
    GiveUp,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Recovery {
    /// The shortest that the route has been, and when. Where the body was then.
    best: Option<(f32, f64, Vec3)>,
    setbacks: (u32, Vec3),
    wriggle: Option<(Vec3, f64)>,
    /// Each with when its toll ends.
    snags: ArrayVec<(Vec3, f64), 4>,
}

impl Recovery {
    /// The body has stopped travelling, so standing still is no fault.
    pub(super) fn rest(&mut self) {
        (self.best, self.wriggle) = (None, None);
    }

    pub(super) fn is_stuck(&self) -> bool {
        self.wriggle.is_some()
    }

    pub(super) fn toll<W>(&self, at: &Moment<'_, W>, place: Vec3) -> f32 {
        TOLL.0 * self.snags_on(at, place, place) as f32
    }

    /// How many places where the body was lately stuck lie on a line. The walk test knows nothing of what stopped it there.
    pub(super) fn snags_on<W>(&self, at: &Moment<'_, W>, from: Vec3, to: Vec3) -> usize {
        let gap = |snag: Vec3| {
            let along = (snag - from).dot(to - from) / from.distance_squared(to).max(f32::EPSILON);
            snag.distance(from.lerp(to, along.clamp(0.0, 1.0)))
        };
        self.snags
            .iter()
            .filter(|&&(snag, until)| at.now < until && gap(snag) < 0.6 * at.build.spacing.max(1.0))
            .count()
    }

    pub(super) fn watch(&mut self, at: &Moment<'_, impl Terrain>, leg: Leg, random: &mut Random) -> Remedy {
        let feet = at.player.entity.position;
        match self.wriggle {
            Some((way, until)) if at.now < until => return Remedy::Wriggle(way),
            Some(_) => {
                self.rest();
                return Remedy::Replan;
            }
            None => {}
        }
        let (shortest, since, then) = *self.best.get_or_insert((leg.length, at.now, feet));
        // A goal that moves away makes the route longer, so covering ground counts too.
        if leg.length < shortest - PROGRESS.0 || feet.distance(then) > SAME_PLACE {
            self.best = None;
            return Remedy::None;
        } else if at.now - since < PROGRESS.1.max(3.0 * at.build.tick) {
            return Remedy::None;
        }
        self.best = None;
        let (count, place) = &mut self.setbacks;
        (*count, *place) = if place.distance(feet) < SAME_PLACE { (*count + 1, *place) } else { (1, feet) };
        // Most often it has only been knocked off its path.
        if *count == 1 {
            return Remedy::Replan;
        }
        let is_hopeless = *count > MOST_SETBACKS;
        *count = if is_hopeless { 1 } else { *count };
        let ahead = (leg.to - feet).normalize_or_zero();
        if self.snags.is_full() {
            self.snags.remove(0);
        }
        self.snags.push((feet + ahead * at.build.spacing / 2.0, at.now + TOLL.1));
        let side = if random.below(2) == 0 { 1.0 } else { -1.0 };
        let pitch = if at.build.is_flying { 80.0 * random.fraction() as f32 - 40.0 } else { 0.0 };
        let ways = [70.0, -70.0, 120.0, -120.0, 180.0].map(|turn| direction(heading(ahead) + side * turn, pitch));
        let way = ways.into_iter().find(|&way| can_walk(at, way)).unwrap_or(ways[random.below(5) as usize]);
        self.wriggle = Some((way, at.now + WRIGGLE_SECONDS));
        if is_hopeless { Remedy::GiveUp } else { Remedy::Wriggle(way) }
    }
}
