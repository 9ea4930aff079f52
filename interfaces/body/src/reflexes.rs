//! What a body offers a reflex circuit, and how one overrides its position servo.

use tercel_reflex::Signal;

use crate::{
    context::Context,
    controls::{AXES, Controls, Keys},
    geometry::{angle_off, level},
    quaternion::Rotation,
    senses::{Group, Perception, closest_approach},
    world::World,
};

/// The sensors, in the order of [`stimuli`].
pub(crate) const SENSORS: [&str; 3] = ["projectile", "enemy", "wall"];
pub(crate) const LEGS: &str = "legs";

/// A projectile that is this many seconds off gives half the full activation.
const THREAT_SECONDS: f32 = 0.8;
/// How far ahead a wall is sensed.
const WALL_RANGE: f32 = 4.0;

/// The way out of the path of the next projectile, the way to the nearest enemy, and how near a wall is ahead.
pub(crate) fn stimuli(cx: &Context<'_, impl World>, perception: &Perception) -> [Signal; 3] {
    let own = &cx.player.entity;
    let is_flying = cx.build.is_flying;
    let strongest = |best: Signal, other: Signal| if other.activation > best.activation { other } else { best };
    let threats = perception.attended(cx, Group::Projectile).filter_map(|sighting| {
        let (time, clearance) = closest_approach(own, &sighting.entity);
        let reach = 2.0 * own.radius + cx.world.details(&sighting.entity).blast.unwrap_or(0.0) / 2.0;
        let away = own.orientation.inverse().rotate(level(clearance + own.velocity * 0.15, is_flying));
        let pitch = if is_flying { away.z.signum() } else { 0.0 };
        (time >= 0.0 && clearance.length() < reach).then(|| Signal {
            activation: 1.0 - time / (2.0 * THREAT_SECONDS),
            steering: -away.y.signum(),
            pitch,
        })
    });
    let enemies = perception.attended(cx, Group::Enemy).filter(|sighting| !sighting.entity.is_dead).map(|sighting| {
        let towards = sighting.entity.centre() - own.centre();
        let [left, up] = angle_off(own.orientation, towards, is_flying);
        Signal { activation: 1.0 - towards.length() / cx.settings.sight, steering: -left / 90.0, pitch: up / 90.0 }
    });
    let ahead = own.centre() + level(own.orientation.ahead(), is_flying) * WALL_RANGE;
    let wall = Signal::plain(1.0 - cx.world.ray(own.centre(), ahead).unwrap_or(1.0));
    [threats.fold(Signal::default(), strongest), enemies.fold(Signal::default(), strongest), wall]
}

/// Overrides the legs. While it is active, the signal has the keys that step aside, and those that rise and sink.
pub(crate) fn override_legs(legs: Signal, available: Keys, controls: &mut Controls) {
    for (axis, amount) in [(1, -legs.steering), (2, legs.pitch)] {
        if legs.activation > 0.5 && amount.abs() > 0.2 {
            controls.keys.remove(AXES[axis][0] | AXES[axis][1]);
            controls.keys |= Keys::along(axis, amount) & available;
            controls.legs = 0.0;
        }
    }
}
