//! The position servo: the velocity that takes a body to its goal, or round it.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use tercel_api::{Random, Senses};

use super::{footing::Footing, target::Target};
use crate::{
    context::Context,
    controls::{Controls, Keys},
    geometry::{direction, heading, level, sin_cos},
    intent::{Go, Label, Orbit, Place, Spot, Travel},
    navigator::{Course, Manoeuvre, Navigator},
    senses::{Group, Perception, rounded},
    walk_test::{HEADROOM, can_walk},
    world::Terrain,
};

/// The speed at which a goal is neared, for each metre that is left.
const APPROACH_GAIN: f32 = 4.0;
/// How far beyond its radius a flight goes before it ends.
const FLEE_MARGIN: f32 = 0.5;
/// How far ahead an orbit looks for obstacles, in seconds at full speed.
const LOOKAHEAD_SECONDS: f32 = 0.2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct PositionServo {
    acquired: Option<Label>,
    failed: Option<Label>,
    length: Option<f32>,
    circle: Option<OrbitState>,
    #[serde(default)]
    footing: Footing,
}

/// An orbit under way.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct OrbitState {
    /// The way and the tilt that were asked for.
    asked: [f32; 2],
    /// It goes clockwise about this, and turns it over where it meets an obstacle.
    axis: Vec3,
}

impl PositionServo {
    pub(crate) fn run(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        travel: Option<Travel>,
        perception: &Perception,
        navigator: &mut Navigator,
        random: &mut Random,
    ) -> Manoeuvre {
        let before = std::mem::take(self);
        self.footing = before.footing;
        if let Some(Course::Cross(manoeuvre, length)) = navigator.finish_crossing(cx) {
            self.length = Some(length);
            return manoeuvre;
        }
        if !matches!(travel, Some(Travel::Go(Go { place: Place::Spot(Spot::Frontier), .. }))) {
            navigator.stop_exploring();
        }
        let stride = match travel {
            Some(Travel::Go(go)) => self.go(cx, &go, before.acquired == Some(go.label), perception, navigator, random),
            Some(Travel::Flee(go)) => {
                let danger = Target::on(cx, perception, go.place).map(|fix| fix.position);
                danger
                    .and_then(|danger| self.flee(cx, &go, before.acquired == Some(go.label), danger, navigator, random))
            }
            Some(Travel::Orbit(orbit)) => {
                navigator.rest();
                let centre = Target::on(cx, perception, orbit.place).map(|fix| fix.position);
                centre.map(|centre| self.orbit(cx, &orbit, centre, before.circle))
            }
            None => None,
        };
        if stride.is_none() && self.failed.is_none() {
            navigator.rest();
        }
        let mut manoeuvre = stride.unwrap_or_default();
        if cx.build.agility().is_none() {
            return manoeuvre;
        }
        if travel.is_none() || self.acquired.is_some() {
            self.footing.rest();
        } else if navigator.link().is_none()
            && let Some(manoeuvre) = self.footing.break_out(cx, random)
        {
            navigator.rest();
            return manoeuvre;
        }
        // With no route to tell it how deep to swim, it comes up for air.
        if travel.is_some() && self.length.is_none() && cx.is_swimming() {
            manoeuvre.keys |= Keys::UP;
        }
        manoeuvre
    }

    /// Changes the movement keys of an agile body if they would take it over an edge. On a route any edge counts.
    pub(crate) fn keep_footing(&mut self, cx: &Context<'_, impl Terrain>, gun: Quat, controls: &mut Controls) {
        if cx.build.agility().is_some() {
            self.footing.keep(cx, gun, self.length.is_some(), controls);
        }
    }

    fn go(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        go: &Go,
        was_acquired: bool,
        perception: &Perception,
        navigator: &mut Navigator,
        random: &mut Random,
    ) -> Option<Manoeuvre> {
        let id = if let Place::Target(id) = go.place { Some(id) } else { None };
        let item = id.filter(|_| perception.attends(Group::Item)).and_then(|id| navigator.item(id));
        let goal = match go.place {
            Place::Spot(spot) => navigator.find(cx, spot, random),
            place => Target::on(cx, perception, place).map(|fix| fix.position).or(item),
        };
        let Some(goal) = goal else {
            navigator.rest();
            self.failed = Some(go.label);
            return None;
        };
        let feet = cx.player.entity.position;
        let is_flying = cx.build.is_flying;
        let speed = cx.build.speed;
        let offset = goal - feet;
        let dives_for_it = item.is_some() && cx.is_swimming();
        let distance = level(offset, is_flying || dives_for_it || offset.z.abs() > HEADROOM).length();
        // The outer radius keeps a body that has arrived from starting and stopping at the boundary.
        if distance <= if was_acquired { go.outer } else { go.inner } {
            self.acquired = Some(go.label);
            navigator.rest();
            let keys = if was_acquired { Keys::empty() } else { go.action };
            return Some(Manoeuvre { keys, ..Manoeuvre::default() });
        }
        let runs_through = item.is_some() || go.place == Place::Spot(Spot::Frontier);
        let course = navigator.steer(cx, goal, random);
        if matches!(course, Course::NoWay) {
            navigator.give_up(cx.now, id);
        }
        self.follow(cx, course, go.label, |left| if runs_through { speed } else { (left - go.inner) * APPROACH_GAIN })
    }

    fn flee(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        go: &Go,
        was_acquired: bool,
        danger: Vec3,
        navigator: &mut Navigator,
        random: &mut Random,
    ) -> Option<Manoeuvre> {
        if cx.player.entity.position.distance(danger) >= go.inner + if was_acquired { 0.0 } else { FLEE_MARGIN } {
            self.acquired = Some(go.label);
            return None;
        }
        let course = navigator.flee(cx, danger, go.inner + FLEE_MARGIN, random);
        self.follow(cx, course, go.label, |_| cx.build.speed)
    }

    /// Turns a course into a velocity. `pace` gives the speed for the length that is left.
    fn follow(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        course: Course,
        label: Label,
        pace: impl Fn(f32) -> f32,
    ) -> Option<Manoeuvre> {
        let (speed, feet) = (cx.build.speed, cx.player.entity.position);
        match course {
            Course::Follow(leg) => {
                self.length = Some(leg.length);
                let pace = pace(leg.length).clamp(0.3 * speed, speed);
                Some(if cx.build.is_flying {
                    Manoeuvre::at((leg.to - feet).normalize_or_zero() * pace)
                } else {
                    Manoeuvre::towards(feet, leg.to, pace, cx.is_swimming())
                })
            }
            Course::Cross(manoeuvre, length) => {
                self.length = Some(length);
                Some(manoeuvre)
            }
            Course::Wait => Some(Manoeuvre::default()),
            Course::Wriggle(way) => Some(Manoeuvre { keys: Keys::JUMP | Keys::USE, ..Manoeuvre::at(way * speed) }),
            Course::NoWay => {
                self.failed = Some(label);
                None
            }
        }
    }

    fn orbit(
        &mut self,
        cx: &Context<'_, impl Terrain>,
        orbit: &Orbit,
        centre: Vec3,
        before: Option<OrbitState>,
    ) -> Manoeuvre {
        let is_flying = cx.build.is_flying;
        let speed = cx.build.speed;
        let asked = [orbit.way, orbit.tilt];
        let offset = level(centre - cx.player.entity.position, is_flying);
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
        let mirrored = Vec3::new(-axis.x, -axis.y, axis.z);
        let flat = axis_of(0.0) * (axis.z * orbit.way).signum();
        // In order of preference. Those at 1, 2 and 5 change the tilt, which only a flyer can.
        let all =
            [(axis, lean), (mirrored, lean), (flat, lean), (axis, 1.0), (-axis, lean), (-flat, lean), (-axis, 1.0)];
        let is_open = |&(axis, lean): &(Vec3, f32)| can_walk(cx, way_round(axis, lean) * speed * LOOKAHEAD_SECONDS);
        let open = all.into_iter().enumerate().filter(|(place, _)| is_flying || ![1, 2, 5].contains(place));
        let found = open.map(|(_, way)| way).find(is_open);
        self.circle = Some(OrbitState { asked, axis: found.map_or(axis, |(axis, _)| axis) });
        let way = found.map_or(inward * lean.signum(), |(axis, lean)| way_round(axis, lean));
        Manoeuvre::at(way * speed)
    }

    pub(crate) fn acquired(&self) -> Option<&str> {
        self.acquired.as_deref()
    }

    pub(crate) fn has_ended(&self, label: Label) -> bool {
        self.acquired.or(self.failed) == Some(label)
    }

    /// Writes `route`.
    pub(crate) fn report(&self, cx: &Context<'_, impl Terrain>, navigator: &Navigator, senses: &mut Senses) {
        let mut route = senses.object("route");
        route.set("stuck", navigator.is_stuck());
        if let Some(length) = self.length {
            route.set("length", rounded(length));
        }
        let swim = || (self.length.is_some() && cx.is_swimming()).then_some("swim");
        if let Some(link) = navigator.link().map(|link| link.kind.name()).or_else(swim) {
            route.set("link", link);
        }
        if let Some(label) = self.failed {
            route.set("failed", &*label);
        }
    }
}
