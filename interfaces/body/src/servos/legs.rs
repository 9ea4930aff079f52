//! Chooses the keys that come nearest to a wanted velocity, wherever the gun points.

use glam::{Quat, Vec3};

use crate::{
    context::Context,
    controls::{Controls, Keys},
    geometry::{heading, level, wrapped},
    quaternion::Rotation,
};

/// A walker that lacks the keys for a direction waits until it has turned to within this of it.
const ALIGNED: f32 = 30.0;

/// Presses the movement keys for a `wanted` velocity. `gun` is the orientation after this tick's turn.
pub(crate) fn walk<W>(cx: &Context<'_, W>, wanted: Vec3, gun: Quat, controls: &mut Controls) {
    let build = cx.build;
    let velocity = level(cx.player.entity.velocity, cx.build.is_flying);
    if build.is_flying {
        // Thrusters are on or off, so each fires while it is needed for much of its strength.
        let push = gun.inverse().rotate(wanted + (wanted - velocity) * 1.5) / build.speed;
        for axis in (0..3).filter(|&axis| push[axis].abs() > 0.45) {
            controls.keys |= Keys::along(axis, push[axis]);
        }
        controls.keys &= build.keys | !Keys::all();
        return;
    }
    let Some(way) = wanted.try_normalize() else { return };
    if velocity.dot(way) > wanted.length() + 0.25 * build.speed {
        return;
    }
    // Leaning against the slip evens out the coarseness of eight directions.
    if push(cx, wanted - velocity.reject_from_normalized(way) * 0.6, gun, controls)
        && wanted.length() < 0.55 * build.speed
    {
        controls.keys.remove(Keys::RUN);
    }
}

/// Presses a walker's keys for a direction, however it is moving. Returns whether it has any.
pub(crate) fn push<W>(cx: &Context<'_, W>, direction: Vec3, gun: Quat, controls: &mut Controls) -> bool {
    let build = cx.build;
    let off = wrapped(heading(direction) - heading(gun.ahead()));
    let ways = (-3..=4_i8).map(|eighth| {
        let angle = 45.0 * f32::from(eighth);
        let [ahead, left] = [2 - eighth.abs(), eighth % 4].map(|amount| f32::from(amount.signum()));
        (wrapped(off - angle), Keys::along(0, ahead) | Keys::along(1, left))
    });
    let nearest = ways.filter(|&(_, keys)| build.has(keys)).min_by(|one, other| one.0.abs().total_cmp(&other.0.abs()));
    let found = nearest.filter(|(rest, _)| rest.abs() <= ALIGNED + build.twist && direction != Vec3::ZERO);
    let Some((rest, keys)) = found else { return false };
    controls.keys |= keys;
    controls.legs = rest.clamp(-build.twist, build.twist);
    true
}
