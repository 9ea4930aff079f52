//! The direction servos: turn the gun and the head to their goals, no faster or truer than a person could.

use glam::{Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use tercel_api::Random;

use super::{
    safety::{spares_friends, spares_itself},
    target::Target,
};
use crate::{
    context::Context,
    controls::{Controls, Keys},
    entity::{Slot, Weapon},
    geometry::{angle_off, atan2, direction, elevation, heading, level, roll, turned},
    intent::{Intent, Label, Point},
    quaternion::Rotation,
    senses::Perception,
    world::World,
};

/// How long an error of aim lasts before it has wandered elsewhere.
const AIM_ERROR_SECONDS: f32 = 0.3;
/// The aim error doubles for a target that crosses the view at this many degrees a second, and again at full speed.
const HARD_TO_TRACK: f32 = 40.0;
/// The least tolerance of aim, in degrees, so that no goal is too small to acquire.
const MIN_TOLERANCE: f32 = 1.0;
/// A shot that takes longer than this is not led any further.
const MAX_LEAD_SECONDS: f32 = 1.5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct DirectionServo {
    acquired: Option<Label>,
    /// Whether it is on its goal, but holds its fire.
    is_blocked: bool,
    /// The error of aim, in standard deviations.
    error: Vec2,
    /// How far the head is turned from the gun.
    head: [f32; 2],
    /// The time by which a shot will have left whose trigger has been pulled.
    #[serde(default)]
    shot_due: Option<f64>,
}

fn selected<'a>(cx: &Context<'a, impl World>, slot: Slot) -> Option<Weapon<'a>> {
    let mut found = None;
    cx.world.weapons(cx.index, |weapon| {
        if found.is_none() && weapon.is_selected && weapon.slot == slot {
            found = Some(weapon);
        }
    });
    found
}

/// The line to aim along: from the eyes to a goal, allowing for the flight and the fall of the weapon's shot.
fn line_to(cx: &Context<'_, impl World>, point: &Point, fix: Target<'_>, weapon: Option<Weapon<'_>>) -> Vec3 {
    let height = point.height.or(fix.sighting.map(|sighting| sighting.showing)).unwrap_or(0.0);
    let eyes = cx.player.eyes();
    let place = fix.position + Vec3::Z * height;
    let Some((speed, weapon)) = weapon.and_then(|weapon| Some((weapon.speed?.max(0.1), weapon))) else {
        return place - eyes;
    };
    let drift =
        fix.sighting.filter(|_| point.leads).map_or(Vec3::ZERO, |sighting| level(sighting.drift, cx.build.is_flying));
    let flight = |to: Vec3| (to.distance(eyes) / speed).min(MAX_LEAD_SECONDS);
    let meeting = (0..3).fold(place, |guess, _| place + drift * flight(guess));
    // The target will not run through a wall.
    let meeting = cx.world.ray(place, meeting).map_or(meeting, |fraction| place.lerp(meeting, 0.85 * fraction));
    let seconds = flight(meeting);
    meeting - eyes + Vec3::Z * weapon.gravity * (seconds * seconds) / 2.0
}

/// The turn that is nearest to the `wanted` one and keeps the gun where a shot that is about to leave would do no harm.
fn turn_to_safety(cx: &Context<'_, impl World>, perception: &Perception, wanted: Vec2) -> Vec2 {
    let Some(weapon) = selected(cx, Slot::Primary) else { return wanted };
    let next = wanted.clamp_length_max(cx.settings.turn_rate * cx.build.tick as f32);
    let is_safe = |turn: &Vec2| {
        let way = turned(cx.player.entity.orientation, (*turn).into(), cx.build.is_flying) * Vec3::X;
        spares_itself(cx, perception, way, &weapon, cx.build.tick as f32)
    };
    let aside = [0.0, 10.0, -10.0, 20.0, -20.0, 35.0, -35.0, 55.0, -55.0].map(|degrees| Vec2::X * degrees);
    if is_safe(&next) { wanted } else { aside.into_iter().find(is_safe).unwrap_or(Vec2::ZERO) }
}

impl DirectionServo {
    /// Turns the gun to its goal or, with none, the way that the body is going. Returns its new orientation.
    pub(crate) fn run(
        &mut self,
        cx: &Context<'_, impl World>,
        intent: &Intent,
        going: Vec3,
        perception: &Perception,
        random: &mut Random,
        controls: &mut Controls,
    ) -> Quat {
        let build = cx.build;
        let gun = cx.player.entity.orientation;
        self.update_aim_error(build.tick as f32, random);
        let goal = intent.point.and_then(|point| {
            let fix = Target::on(cx, perception, point.place)?;
            let slot = if point.action == Keys::FIRE_SECONDARY { Slot::Secondary } else { Slot::Primary };
            let weapon = selected(cx, slot).filter(|_| point.leads || !point.action.is_empty());
            let line = line_to(cx, &point, fix, weapon);
            Some((point, line, self.aim_offset(cx, fix, line), weapon))
        });
        let mut wanted = match goal {
            Some((_, line, aim_offset, _)) => Vec2::from(angle_off(gun, line, build.is_flying)) + aim_offset,
            None if going != Vec3::ZERO => angle_off(gun, going, build.is_flying).into(),
            None => Vec2::ZERO,
        };
        if intent.angles != [None; 2] {
            let ahead = gun.ahead();
            let to =
                direction(intent.angles[0].unwrap_or(heading(ahead)), intent.angles[1].unwrap_or(elevation(ahead)));
            let off = angle_off(gun, to, build.is_flying);
            for axis in (0..2).filter(|&axis| build.is_flying || intent.angles[axis].is_some()) {
                wanted[axis] = off[axis];
            }
        }
        self.shot_due = self.shot_due.filter(|&due| cx.now <= due);
        if self.shot_due.is_some() {
            wanted = turn_to_safety(cx, perception, wanted);
        }
        // A flyer levels its wings, unless it is looping, or points too steeply for that to mean anything.
        let is_steep = elevation(gun.ahead()).abs() > 70.0 || intent.axes[4].is_some_and(|amount| amount != 0);
        let wanted = wanted.extend(if build.is_flying && !is_steep { -roll(gun) / 3.0 } else { 0.0 });
        self.turn(cx, intent, wanted, controls);

        self.acquired = None;
        self.is_blocked = false;
        let after = if build.is_flying { controls.turn_flyer(gun) } else { controls.turn_walker(gun) };
        if let Some((point, line, aim_offset, weapon)) = goal {
            let mut miss = Vec2::from(angle_off(after, line, build.is_flying)) + aim_offset;
            if !build.has(Keys::LOOK_UP) {
                miss.y = 0.0;
            }
            if miss.length() <= atan2(point.tolerance, line.length()).max(MIN_TOLERANCE) {
                self.acquired = Some(point.label);
                let fires = point.action.intersects(Keys::FIRE | Keys::FIRE_SECONDARY);
                let way = after * Vec3::X;
                self.is_blocked = fires
                    && !(spares_friends(
                        cx,
                        perception,
                        way * line.length(),
                        weapon.map_or(0.0, |weapon| weapon.blast),
                    ) && weapon.is_none_or(|weapon| spares_itself(cx, perception, way, &weapon, weapon.delay)));
                if let Some(weapon) = weapon.filter(|weapon| fires && !self.is_blocked && weapon.delay > 0.0) {
                    self.shot_due = Some(cx.now + f64::from(weapon.delay) + cx.build.tick);
                }
                if !self.is_blocked {
                    controls.keys |= point.action;
                }
            }
        }
        self.glance(cx, intent, perception, after);
        controls.head = self.head;
        after
    }

    fn turn<W>(&self, cx: &Context<'_, W>, intent: &Intent, wanted: Vec3, controls: &mut Controls) {
        let most = cx.settings.turn_rate * cx.build.tick as f32;
        let mut turn = wanted.truncate().clamp_length_max(most).extend(wanted.z.clamp(-most, most));
        for axis in 0..3 {
            // A key turns at half the rate of a flick of the mouse.
            let by_key =
                intent.axes[3 + axis].filter(|&amount| amount != 0).map(|amount| f32::from(amount) * most / 2.0);
            let amount = by_key.unwrap_or(turn[axis]);
            let key = Keys::along(3 + axis, amount);
            turn[axis] = if cx.build.has(key) && amount.is_finite() { amount } else { 0.0 };
            if turn[axis].abs() >= most / 2.0 {
                controls.keys |= key;
            }
        }
        [controls.yaw, controls.pitch, controls.roll] = turn.to_array();
    }

    /// Moves the error of aim on by a tick. It is a random walk that is drawn back to zero, with a standard deviation of 1.
    fn update_aim_error(&mut self, tick: f32, random: &mut Random) {
        let kept = libm::expf(-tick / AIM_ERROR_SECONDS);
        let mut jolt = || 2.0 * ((0..3).map(|_| random.fraction() as f32).sum::<f32>() - 1.5);
        self.error = self.error * kept + Vec2::new(jolt(), jolt()) * (1.0 - kept * kept).sqrt();
    }

    /// The error of aim now, in degrees.
    fn aim_offset<W>(&self, cx: &Context<'_, W>, fix: Target<'_>, line: Vec3) -> Vec2 {
        let own = &cx.player.entity;
        let velocity = fix.sighting.map_or(Vec3::ZERO, |sighting| sighting.entity.velocity);
        let crossing =
            (velocity.reject_from_normalized(line.normalize_or_zero()).length() / line.length().max(1.0)).to_degrees();
        self.error * cx.settings.aim_error * (1.0 + crossing / HARD_TO_TRACK + own.velocity.length() / cx.build.speed)
    }

    /// Turns the head to its goal or, with none, back to the gun.
    fn glance(&mut self, cx: &Context<'_, impl World>, intent: &Intent, perception: &Perception, gun: Quat) {
        let line =
            intent.glance.and_then(|point| Some(line_to(cx, &point, Target::on(cx, perception, point.place)?, None)));
        let wanted = line.map_or(Vec2::ZERO, |line| angle_off(gun, line, cx.build.is_flying).into());
        let head = Vec2::from(self.head);
        let neck = Vec2::splat(cx.build.neck);
        let most = cx.settings.turn_rate * cx.build.tick as f32;
        self.head = (head + (wanted.clamp(-neck, neck) - head).clamp_length_max(most)).into();
    }

    /// Where the head points.
    pub(crate) fn gaze<W>(&self, cx: &Context<'_, W>) -> Quat {
        let gun = cx.player.entity.orientation;
        if self.head == [0.0; 2] { gun } else { turned(gun, self.head, cx.build.is_flying) }
    }

    pub(crate) fn is_blocked(&self) -> bool {
        self.is_blocked
    }

    pub(crate) fn acquired(&self) -> Option<&str> {
        self.acquired.as_deref()
    }
}
