//! Notices that a body is getting nowhere, and gets it moving again.

use arrayvec::ArrayVec;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::Random;

use super::course::Leg;
use crate::{
    context::Context,
    geometry::{direction, heading},
    walk_test::can_walk,
    world::Terrain,
};

/// A body should gain this many metres in [`PROGRESS_SECONDS`].
const PROGRESS_METRES: f32 = 0.25;
const PROGRESS_SECONDS: f64 = 0.7;
const WRIGGLE_SECONDS: f64 = 0.4;
/// After this many setbacks in one place, the goal counts as out of reach.
const MAX_SETBACKS: u32 = 3;
const SAME_PLACE: f32 = 3.0;
/// What it costs a route, in metres, to pass a snag: a place where the body was lately stuck.
const SNAG_COST: f32 = 25.0;
/// How long a snag is remembered.
const SNAG_SECONDS: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum RecoveryAction {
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
    /// How often it has failed to make progress in one place, and that place.
    setbacks: (u32, Vec3),
    /// The direction in which it is working loose, and until when.
    wriggle: Option<(Vec3, f64)>,
    /// Each with the time at which it is forgotten.
    snags: ArrayVec<(Vec3, f64), 4>,
}

impl Recovery {
    /// The body has stopped travelling, so standing still is no fault.
    pub(super) fn rest(&mut self) {
        self.best = None;
        self.wriggle = None;
    }

    pub(super) fn is_stuck(&self) -> bool {
        self.wriggle.is_some()
    }

    pub(super) fn penalty<W>(&self, cx: &Context<'_, W>, place: Vec3) -> f32 {
        SNAG_COST * self.snags_on(cx, place, place) as f32
    }

    /// How many places where the body was lately stuck lie on a line. The walk test knows nothing of what stopped it there.
    pub(super) fn snags_on<W>(&self, cx: &Context<'_, W>, from: Vec3, to: Vec3) -> usize {
        let gap = |snag: Vec3| {
            let along = (snag - from).dot(to - from) / from.distance_squared(to).max(f32::EPSILON);
            snag.distance(from.lerp(to, along.clamp(0.0, 1.0)))
        };
        self.snags
            .iter()
            .filter(|&&(snag, until)| cx.now < until && gap(snag) < 0.6 * cx.build.spacing.max(1.0))
            .count()
    }

    pub(super) fn watch(&mut self, cx: &Context<'_, impl Terrain>, leg: Leg, random: &mut Random) -> RecoveryAction {
        let feet = cx.player.entity.position;
        match self.wriggle {
            Some((way, until)) if cx.now < until => return RecoveryAction::Wriggle(way),
            Some(_) => {
                self.rest();
                return RecoveryAction::Replan;
            }
            None => {}
        }
        let (shortest, since, then) = *self.best.get_or_insert((leg.length, cx.now, feet));
        // A goal that moves away makes the route longer, so covering ground counts too.
        if leg.length < shortest - PROGRESS_METRES || feet.distance(then) > SAME_PLACE {
            self.best = None;
            return RecoveryAction::None;
        } else if cx.now - since < PROGRESS_SECONDS.max(3.0 * cx.build.tick) {
            return RecoveryAction::None;
        }
        self.best = None;
        let (count, place) = &mut self.setbacks;
        if place.distance(feet) < SAME_PLACE {
            *count += 1;
        } else {
            *count = 1;
            *place = feet;
        }
        // Most often it has only been knocked off its path.
        if *count == 1 {
            return RecoveryAction::Replan;
        }
        let is_hopeless = *count > MAX_SETBACKS;
        if is_hopeless {
            *count = 1;
        }
        let ahead = (leg.to - feet).normalize_or_zero();
        if self.snags.is_full() {
            self.snags.remove(0);
        }
        self.snags.push((feet + ahead * cx.build.spacing / 2.0, cx.now + SNAG_SECONDS));
        let side = if random.below(2) == 0 { 1.0 } else { -1.0 };
        let pitch = if cx.build.is_flying { 80.0 * random.fraction() as f32 - 40.0 } else { 0.0 };
        let ways = [70.0, -70.0, 120.0, -120.0, 180.0].map(|turn| direction(heading(ahead) + side * turn, pitch));
        let way = ways.into_iter().find(|&way| can_walk(cx, way)).unwrap_or(ways[random.below(5) as usize]);
        self.wriggle = Some((way, cx.now + WRIGGLE_SECONDS));
        if is_hopeless { RecoveryAction::GiveUp } else { RecoveryAction::Wriggle(way) }
    }
}
