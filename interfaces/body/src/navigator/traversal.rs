//! A body's use of links: the one that it is crossing, the door that it has opened, and those that have failed it.

use arrayvec::ArrayVec;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{
    course::Course,
    crossing::{Crossing, Progress},
};
use crate::{agility::is_afloat, context::Context, link::Link, walk_test::MAX_STEP_DOWN, world::Terrain};

/// What each failure adds to the cost of a link, and of those like it that start within [`ALIKE`].
const FAILURE_COST: f32 = 40.0;
const ALIKE: f32 = 2.0;
/// How long a failure is remembered. Often it was only that somebody was in the way.
const FAILURE_SECONDS: f64 = 90.0;
/// A body that is this far from where its velocity should have taken it has been teleported.
const TELEPORTED: f32 = 3.0;
/// A goal that has moved this far is another, for which an open door may be no use.
const ANOTHER_GOAL: f32 = 8.0;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct OpenDoor {
    crossing: Crossing,
    threshold: Vec3,
    /// The goal for which it was opened.
    goal: Vec3,
    until: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Traversal {
    /// With the goal for which it was begun.
    crossing: Option<(Crossing, Vec3)>,
    door: Option<OpenDoor>,
    /// Each with the time at which it is forgotten.
    failures: ArrayVec<(Link, f64), 16>,
    /// Where the body was in the last tick, and where it last stood or swam.
    last: Option<[Vec3; 2]>,
}

impl Traversal {
    /// Notes where the body is. Returns whether a fall, a blast or a teleporter has just set it down somewhere else.
    pub(super) fn is_displaced(&mut self, cx: &Context<'_, impl Terrain>) -> bool {
        let own = &cx.player.entity;
        let feet = own.position;
        let [before, footing] = self.last.unwrap_or([feet; 2]);
        let has_footing = cx.player.is_on_ground != Some(false) || is_afloat(cx.world, feet);
        self.last = Some([feet, if has_footing { feet } else { footing }]);
        let has_flown = has_footing
            && footing != before
            && ((feet.z - footing.z).abs() > MAX_STEP_DOWN || feet.distance(footing) > TELEPORTED);
        has_flown || feet.distance(before) > TELEPORTED + own.velocity.length() * cx.build.tick as f32
    }

    pub(super) fn link(&self) -> Option<&Link> {
        self.crossing.as_ref().map(|(crossing, _)| &crossing.link)
    }

    pub(super) fn is_underway(&self) -> bool {
        self.crossing.is_some_and(|(crossing, _)| crossing.is_underway())
    }

    pub(super) fn begin(&mut self, crossing: Crossing, goal: Vec3) {
        self.crossing = Some((crossing, goal));
    }

    /// The place to find a route to: the goal or, on the way there, the door that has been opened.
    pub(super) fn aim<W>(&mut self, cx: &Context<'_, W>, goal: Vec3) -> Vec3 {
        let feet = cx.player.entity.position;
        let is_for_goal = |old: Vec3| old.distance(goal) < ANOTHER_GOAL.min(0.5 * feet.distance(goal)).max(1.0);
        self.crossing = self.crossing.filter(|&(crossing, old)| crossing.is_underway() || is_for_goal(old));
        if let Some(late) = self.door.take_if(|door| door.until < cx.now) {
            self.fail(late.crossing.link, cx.now);
        }
        self.door = self.door.filter(|door| is_for_goal(door.goal));
        if let Some(door) = self.door.take_if(|door| door.threshold.distance(feet) < 1.0) {
            self.begin(door.crossing.through_door(), goal);
        }
        self.door.map_or(goal, |door| door.threshold)
    }

    /// Goes on with the crossing. `None` if there is none, or it has just ended.
    pub(super) fn advance(&mut self, cx: &Context<'_, impl Terrain>) -> Option<Course> {
        let (mut crossing, goal) = self.crossing.take()?;
        match crossing.advance(cx, cx.build.agility()?) {
            Progress::Going(manoeuvre) => {
                self.crossing = Some((crossing, goal));
                return Some(Course::Cross(manoeuvre, crossing.length));
            }
            Progress::Opened(threshold) => {
                let until = cx.now + 3.0 + 2.0 * f64::from(crossing.link.seconds);
                self.door = Some(OpenDoor { crossing, threshold, goal, until });
            }
            Progress::Failed => {
                self.fail(crossing.link, cx.now);
                // It was taken though it had failed before, so the goal has no good way.
                return (self.penalty(cx.now, &crossing.link) > FAILURE_COST).then_some(Course::NoWay);
            }
            Progress::Done => {}
        }
        None
    }

    fn fail(&mut self, link: Link, now: f64) {
        if self.failures.is_full() {
            self.failures.remove(0);
        }
        self.failures.push((link, now + FAILURE_SECONDS));
    }

    /// What a link costs a route beyond its length.
    pub(super) fn penalty(&self, now: f64, link: &Link) -> f32 {
        let is_alike = |failed: &Link| {
            failed.kind.name() == link.kind.name()
                && failed.from.distance(link.from) < ALIKE
                && failed.to.distance(link.to) < 2.0 * ALIKE
        };
        FAILURE_COST * self.failures.iter().filter(|(failed, until)| now < *until && is_alike(failed)).count() as f32
    }

    /// Drops what can be dropped, since the body has no goal to travel to.
    pub(super) fn rest(&mut self) {
        self.crossing = self.crossing.filter(|(crossing, _)| crossing.is_underway());
    }

    /// A death in mid-flight may well be the link's fault.
    pub(super) fn die(&mut self, now: f64) {
        if let Some((crossing, _)) = self.crossing.take().filter(|(crossing, _)| crossing.is_underway()) {
            self.fail(crossing.link, now);
        }
        self.door = None;
        self.last = None;
    }
}
