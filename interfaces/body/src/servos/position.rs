//! The position servo: the velocity that takes a body to its goal, or round it.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tercel_api::{Random, Senses};

use super::Fix;
use crate::{
    body::Moment,
    controls::Keys,
    geometry::{direction, heading, level, sin_cos},
    intent::{Go, Label, Orbit, Place, Spot, Travel},
    navigator::{Course, HEADROOM, Navigator, can_walk},
    senses::{Group, Perception, rounded},
    world::Terrain,
};

/// The speed at which a goal is neared, for each metre that is left.
const EAGERNESS: f32 = 4.0;
/// How far beyond its radius a flight goes before it ends.
const MARGIN: f32 = 0.5;
/// How far ahead an orbit looks for obstacles, in seconds at full speed.
const CAUTION: f32 = 0.2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct PositionServo {
    acquired: Option<Label>,
    failed: Option<Label>,
    length: Option<f32>,
    circle: Option<Circle>,
}

/// An orbit under way.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Circle {
    /// The way and the tilt that were asked for.
    asked: [f32; 2],
    /// It goes clockwise about this, and turns it over where it meets an obstacle.
    axis: Vec3,
}

/// What the legs are to do.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stride {
    pub(crate) velocity: Vec3,
    pub(crate) keys: Keys,
}

impl PositionServo {
    pub(crate) fn run(
        &mut self,
        at: &Moment<'_, impl Terrain>,
        travel: Option<Travel>,
        (perception, navigator): (&Perception, &mut Navigator),
        random: &mut Random,
    ) -> Stride {
        let before = std::mem::take(self);
        if !matches!(travel, Some(Travel::Go(Go { place: Place::Spot(Spot::Frontier), .. }))) {
            navigator.stop_exploring();
        }
        let stride = match travel {
            Some(Travel::Go(go)) => {
                self.go(at, &go, before.acquired == Some(go.label), (perception, navigator), random)
            }
            Some(Travel::Flee(go)) => {
                let danger = Fix::on(at, perception, go.place).map(|fix| fix.position);
                danger.and_then(|danger| {
                    self.flee(at, &go, before.acquired == Some(go.label), (danger, navigator), random)
                })
            }
            Some(Travel::Orbit(orbit)) => {
                navigator.rest();
                let centre = Fix::on(at, perception, orbit.place).map(|fix| fix.position);
                centre.map(|centre| self.orbit(at, &orbit, centre, before.circle))
            }
            None => None,
        };
        if stride.is_none() && self.failed.is_none() {
            navigator.rest();
        }
        stride.unwrap_or_default()
    }

    fn go(
        &mut self,
        at: &Moment<'_, impl Terrain>,
        go: &Go,
        was_acquired: bool,
        (perception, navigator): (&Perception, &mut Navigator),
        random: &mut Random,
    ) -> Option<Stride> {
        let id = if let Place::Target(id) = go.place { Some(id) } else { None };
        let item = id.filter(|_| perception.attends(Group::Item)).and_then(|id| navigator.item(id));
        let goal = match go.place {
            Place::Spot(spot) => navigator.find(at, spot, random),
            place => Fix::on(at, perception, place).map(|fix| fix.position).or(item),
        };
        let Some(goal) = goal else {
            navigator.rest();
            self.failed = Some(go.label);
            return None;
        };
        let (feet, is_flying, speed) = (at.player.entity.position, at.build.is_flying, at.build.speed);
        let offset = goal - feet;
        let distance = level(offset, is_flying || offset.z.abs() > HEADROOM).length();
        // The outer radius keeps a body that has arrived from starting and stopping at the boundary.
        if distance <= if was_acquired { go.outer } else { go.inner } {
            self.acquired = Some(go.label);
            navigator.rest();
            return Some(Stride { velocity: Vec3::ZERO, keys: if was_acquired { Keys::empty() } else { go.action } });
        }
        let runs_through = item.is_some() || go.place == Place::Spot(Spot::Frontier);
        let course = navigator.steer(at, goal, random);
        if matches!(course, Course::NoWay) {
            navigator.give_up(at.now, id);
        }
        self.keep_to(at, course, go.label, |left| if runs_through { speed } else { (left - go.inner) * EAGERNESS })
    }

    fn flee(
        &mut self,
        at: &Moment<'_, impl Terrain>,
        go: &Go,
        was_acquired: bool,
        (danger, navigator): (Vec3, &mut Navigator),
        random: &mut Random,
    ) -> Option<Stride> {
        if at.player.entity.position.distance(danger) >= go.inner + if was_acquired { 0.0 } else { MARGIN } {
            self.acquired = Some(go.label);
            return None;
        }
        let course = navigator.flee(at, danger, go.inner + MARGIN, random);
        self.keep_to(at, course, go.label, |_| at.build.speed)
    }

    /// `pace` is the speed for the length that is left.
    fn keep_to<W>(
        &mut self,
        at: &Moment<'_, W>,
        course: Course,
        label: Label,
        pace: impl Fn(f32) -> f32,
    ) -> Option<Stride> {
        let (speed, keys) = (at.build.speed, Keys::empty());
        match course {
            Course::Follow(leg) => {
                self.length = Some(leg.length);
                let way = level(leg.to - at.player.entity.position, at.build.is_flying).normalize_or_zero();
                Some(Stride { velocity: way * pace(leg.length).clamp(0.3 * speed, speed), keys })
            }
            Course::Wait => Some(Stride::default()),
            Course::Wriggle(way) => {
                Some(Stride { velocity: way * speed, keys: (Keys::JUMP | Keys::USE) & at.build.keys })
            }
            Course::NoWay => {
                self.failed = Some(label);
                None
            }
        }
    }

    fn orbit(&mut self, at: &Moment<'_, impl Terrain>, orbit: &Orbit, centre: Vec3, before: Option<Circle>) -> Stride {
        let (is_flying, speed, asked) = (at.build.is_flying, at.build.speed, [orbit.way, orbit.tilt]);
        let offset = level(centre - at.player.entity.position, is_flying);
        let inward = offset.try_normalize().unwrap_or(Vec3::X);
        let left = direction(heading(inward) + 90.0, 0.0);
        let axis_of = |tilt: f32| {
            let (rise, run) = sin_cos(if is_flying { tilt } else { 0.0 });
            inward.cross(left * run * orbit.way + inward.cross(left) * rise)
        };
        let axis =
            before.filter(|circle| circle.asked == asked).map_or_else(|| axis_of(orbit.tilt), |circle| circle.axis);
        // A body that is steered along the tangent drifts outwards, so it leans in a little even on the circle.
        let lean = (0.15 + (offset.length() - orbit.radius) / 4.0).clamp(-1.0, 1.0);
        let way_round =
            |axis: Vec3, lean: f32| (axis.cross(inward).normalize_or_zero() + inward * lean).normalize_or_zero();
        // A flyer that meets the floor or the roof keeps going round, but rises where it fell.
        let (mirrored, flat) = (Vec3::new(-axis.x, -axis.y, axis.z), axis_of(0.0) * (axis.z * orbit.way).signum());
        let all =
            [(axis, lean), (mirrored, lean), (flat, lean), (axis, 1.0), (-axis, lean), (-flat, lean), (-axis, 1.0)];
        let is_open = |&(axis, lean): &(Vec3, f32)| can_walk(at, way_round(axis, lean) * speed * CAUTION);
        let open = all.into_iter().enumerate().filter(|(place, _)| is_flying || ![1, 2, 5].contains(place));
        let found = open.map(|(_, way)| way).find(is_open);
        self.circle = Some(Circle { asked, axis: found.map_or(axis, |(axis, _)| axis) });
        let way = found.map_or(inward * lean.signum(), |(axis, lean)| way_round(axis, lean));
        Stride { velocity: way * speed, keys: Keys::empty() }
    }

    pub(crate) fn acquired(&self) -> Option<&str> {
        self.acquired.as_deref()
    }

    pub(crate) fn has_ended(&self, label: Label) -> bool {
        self.acquired.or(self.failed) == Some(label)
    }

    /// Writes `route`.
    pub(crate) fn report(&self, navigator: &Navigator, senses: &mut Senses) {
        let mut route = senses.object("route");
        route.set("stuck", navigator.is_stuck());
        self.length.into_iter().for_each(|length| _ = route.set("length", rounded(length)));
        self.failed.into_iter().for_each(|label| _ = route.set("failed", &*label));
    }
}
