//! The direction servos: turn the gun and the head to their goals, no faster or truer than a person could.

use glam::{Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use tercel_api::Random;

use super::Fix;
use crate::{
    body::Moment,
    controls::{Controls, Keys},
    entity::{Slot, Weapon},
    geometry::{angle_off, atan2, direction, elevation, heading, level, roll, turned},
    intent::{Intent, Label, Point},
    senses::{Group, Perception},
    world::World,
};

/// How long an error of aim lasts before it has wandered elsewhere.
const TREMOR: f32 = 0.3;
/// The aim error doubles for a target that crosses the view at this many degrees a second, and again at full speed.
const HARD_TO_TRACK: f32 = 40.0;
/// No goal is too small to acquire.
const FINEST: f32 = 1.0;
/// A shot that takes longer than this is not led any further.
const LONGEST_LEAD: f32 = 1.5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct DirectionServo {
    acquired: Option<Label>,
    /// Whether it is on its goal, but holds its fire.
    is_blocked: bool,
    /// In standard deviations.
    error: Vec2,
    /// How far the head is turned from the gun.
    head: [f32; 2],
}

fn selected<'a>(at: &Moment<'a, impl World>, slot: Slot) -> Option<Weapon<'a>> {
    let mut found = None;
    at.world.weapons(at.index, |weapon| found = found.or(Some(weapon).filter(|it| it.is_selected && it.slot == slot)));
    found
}

/// From the eyes to a goal.
fn line_to(at: &Moment<'_, impl World>, point: &Point, fix: Fix<'_>, weapon: Option<Weapon<'_>>) -> Vec3 {
    let height = point.height.or(fix.sighting.map(|sighting| sighting.showing)).unwrap_or(0.0);
    let (eyes, place) = (at.player.eyes(), fix.position + Vec3::Z * height);
    let Some((speed, weapon)) = weapon.and_then(|weapon| Some((weapon.speed?.max(0.1), weapon))) else {
        return place - eyes;
    };
    let drift =
        fix.sighting.filter(|_| point.leads).map_or(Vec3::ZERO, |sighting| level(sighting.drift, at.build.is_flying));
    let flight = |to: Vec3| (to.distance(eyes) / speed).min(LONGEST_LEAD);
    let meeting = (0..3).fold(place, |guess, _| place + drift * flight(guess));
    // The target will not run through a wall.
    let meeting = at.world.ray(place, meeting).map_or(meeting, |fraction| place.lerp(meeting, 0.85 * fraction));
    meeting - eyes + Vec3::Z * weapon.gravity * flight(meeting).powi(2) / 2.0
}

/// Whether a shot would hit no friend that is in sight, and no wall within its own blast.
fn is_safe(at: &Moment<'_, impl World>, perception: &Perception, shot: Vec3, blast: f32) -> bool {
    let (eyes, way) = (at.player.eyes(), shot.normalize_or_zero());
    let is_in_line = |friend: &crate::entity::Entity| {
        let offset = friend.centre() - eyes;
        let along = offset.dot(way);
        (0.0..shot.length() + blast).contains(&along) && (offset - way * along).length() < 2.0 * friend.radius
    };
    let mut friends = perception.attended(at, Group::Friend).map(|sighting| &sighting.entity);
    !friends.any(|friend| is_in_line(friend) && !friend.is_dead)
        && (blast <= 0.0 || at.world.ray(eyes, eyes + way * blast).is_none())
}

impl DirectionServo {
    /// Turns the gun to its goal or, with none, the way that the body is going. Returns its new orientation.
    pub(crate) fn run(
        &mut self,
        at: &Moment<'_, impl World>,
        (intent, going): (&Intent, Vec3),
        perception: &Perception,
        random: &mut Random,
        controls: &mut Controls,
    ) -> Quat {
        let (build, gun) = (at.build, at.player.entity.orientation);
        self.tremble(build.tick as f32, random);
        let goal = intent.point.and_then(|point| {
            let fix = Fix::on(at, perception, point.place)?;
            let slot = if point.action == Keys::FIRE_SECONDARY { Slot::Secondary } else { Slot::Primary };
            let weapon = selected(at, slot).filter(|_| point.leads || !point.action.is_empty());
            let line = line_to(at, &point, fix, weapon);
            Some((point, line, self.stray(at, fix, line), weapon.map_or(0.0, |weapon| weapon.blast)))
        });
        let mut wanted = match goal {
            Some((_, line, stray, _)) => Vec2::from(angle_off(gun, line, build.is_flying)) + stray,
            None if going != Vec3::ZERO => angle_off(gun, going, build.is_flying).into(),
            None => Vec2::ZERO,
        };
        if intent.angles != [None; 2] {
            let ahead = gun * Vec3::X;
            let to =
                direction(intent.angles[0].unwrap_or(heading(ahead)), intent.angles[1].unwrap_or(elevation(ahead)));
            let off = angle_off(gun, to, build.is_flying);
            (0..2)
                .filter(|&axis| build.is_flying || intent.angles[axis].is_some())
                .for_each(|axis| wanted[axis] = off[axis]);
        }
        // A flyer levels its wings, unless it is looping, or points too steeply for that to mean anything.
        let is_steep = elevation(gun * Vec3::X).abs() > 70.0 || intent.axes[4].is_some_and(|amount| amount != 0);
        let wanted = wanted.extend(if build.is_flying && !is_steep { -roll(gun) / 3.0 } else { 0.0 });
        self.turn(at, intent, wanted, controls);

        (self.acquired, self.is_blocked) = (None, false);
        let after = if build.is_flying { controls.turn_flyer(gun) } else { controls.turn_walker(gun) };
        if let Some((point, line, stray, blast)) = goal {
            let mut miss = Vec2::from(angle_off(after, line, build.is_flying)) + stray;
            miss.y = if build.has(Keys::LOOK_UP) { miss.y } else { 0.0 };
            if miss.length() <= atan2(point.tolerance, line.length()).max(FINEST) {
                self.acquired = Some(point.label);
                let fires = point.action.intersects(Keys::FIRE | Keys::FIRE_SECONDARY);
                self.is_blocked = fires && !is_safe(at, perception, after * Vec3::X * line.length(), blast);
                controls.keys |= if self.is_blocked { Keys::empty() } else { point.action };
            }
        }
        self.glance(at, intent, perception, after);
        controls.head = self.head;
        after
    }

    fn turn<W>(&self, at: &Moment<'_, W>, intent: &Intent, wanted: Vec3, controls: &mut Controls) {
        let most = at.settings.turn_rate * at.build.tick as f32;
        let mut turn = wanted.truncate().clamp_length_max(most).extend(wanted.z.clamp(-most, most));
        for axis in 0..3 {
            // A key turns at half the rate of a flick of the mouse.
            let by_key =
                intent.axes[3 + axis].filter(|&amount| amount != 0).map(|amount| f32::from(amount) * most / 2.0);
            let amount = by_key.unwrap_or(turn[axis]);
            let key = Keys::along(3 + axis, amount);
            turn[axis] = if at.build.has(key) && amount.is_finite() { amount } else { 0.0 };
            controls.keys |= if turn[axis].abs() >= most / 2.0 { key } else { Keys::empty() };
        }
        [controls.yaw, controls.pitch, controls.roll] = turn.to_array();
    }

    /// A random walk that is drawn back to zero, with a standard deviation of 1.
    fn tremble(&mut self, tick: f32, random: &mut Random) {
        let kept = libm::expf(-tick / TREMOR);
        let mut jolt = || 2.0 * ((0..3).map(|_| random.fraction() as f32).sum::<f32>() - 1.5);
        self.error = self.error * kept + Vec2::new(jolt(), jolt()) * (1.0 - kept * kept).sqrt();
    }

    /// The error of aim now, in degrees.
    fn stray<W>(&self, at: &Moment<'_, W>, fix: Fix<'_>, line: Vec3) -> Vec2 {
        let own = &at.player.entity;
        let velocity = fix.sighting.map_or(Vec3::ZERO, |sighting| sighting.entity.velocity);
        let crossing =
            (velocity.reject_from_normalized(line.normalize_or_zero()).length() / line.length().max(1.0)).to_degrees();
        self.error * at.settings.aim_error * (1.0 + crossing / HARD_TO_TRACK + own.velocity.length() / at.build.speed)
    }

    /// Turns the head to its goal or, with none, back to the gun.
    fn glance(&mut self, at: &Moment<'_, impl World>, intent: &Intent, perception: &Perception, gun: Quat) {
        let line =
            intent.glance.and_then(|point| Some(line_to(at, &point, Fix::on(at, perception, point.place)?, None)));
        let wanted = line.map_or(Vec2::ZERO, |line| angle_off(gun, line, at.build.is_flying).into());
        let (head, neck) = (Vec2::from(self.head), Vec2::splat(at.build.neck));
        let most = at.settings.turn_rate * at.build.tick as f32;
        self.head = (head + (wanted.clamp(-neck, neck) - head).clamp_length_max(most)).into();
    }

    /// Where the head points.
    pub(crate) fn gaze<W>(&self, at: &Moment<'_, W>) -> Quat {
        let gun = at.player.entity.orientation;
        if self.head == [0.0; 2] { gun } else { turned(gun, self.head, at.build.is_flying) }
    }

    pub(crate) fn is_blocked(&self) -> bool {
        self.is_blocked
    }

    pub(crate) fn acquired(&self) -> Option<&str> {
        self.acquired.as_deref()
    }
}
