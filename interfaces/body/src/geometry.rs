//! Angles and rotations. The trigonometry is `libm`'s or plain arithmetic, so it gives the same bits on every platform.

use std::hint::select_unpredictable;

use glam::{Quat, Vec3};

use crate::quaternion::{Rotation, normalized};

/// A walker cannot look quite straight up or down, where it would lose its heading.
pub(crate) const STEEPEST: f32 = 89.0;

pub(crate) fn sin_cos(degrees: f32) -> (f32, f32) {
    libm::sincosf(degrees.to_radians())
}

/// It is right to a millionth of a degree. Unlike `libm`'s it has no branch to mispredict, and a body needs dozens in a tick.
#[inline]
pub(crate) fn atan2(y: f32, x: f32) -> f32 {
    // The series is number 4.4.49 in Abramowitz and Stegun's Handbook of Mathematical Functions.
    const TERMS: [f64; 9] = [
        0.002_866_225_7,
        -0.016_165_736_7,
        0.042_909_613_8,
        -0.075_289_64,
        0.106_562_639_3,
        -0.142_088_994_4,
        0.199_935_508_5,
        -0.333_331_452_8,
        1.0,
    ];
    let (across, along) = (f64::from(y.abs()), f64::from(x.abs()));
    let is_steep = across > along;
    let (short, long) = if is_steep { (along, across) } else { (across, along) };
    let slope = short / (long + f64::MIN_POSITIVE);
    let series = TERMS[1..].iter().fold(TERMS[0], |sum, term| sum * (slope * slope) + term);
    let angle = (slope * series).to_degrees();
    let angle = select_unpredictable(is_steep, 90.0 - angle, angle);
    (select_unpredictable(x.is_sign_negative(), 180.0 - angle, angle) as f32).copysign(y)
}

/// The nearest whole number, and of two the even one. Without newer instructions, `round` is a call.
#[inline(always)]
pub(crate) fn nearest_whole(number: f64) -> f64 {
    // From this size on a float has no fraction, so adding it rounds one away.
    const WHOLE: f64 = 1.5 * (1_u64 << 52) as f64;
    number + WHOLE - WHOLE
}

/// An angle, brought into the range from -180 to 180.
#[inline]
pub(crate) fn wrapped(degrees: f32) -> f32 {
    degrees - 360.0 * nearest_whole(f64::from(degrees / 360.0)) as f32
}

pub(crate) fn rotation(axis: Vec3, degrees: f32) -> Quat {
    let (sin, cos) = sin_cos(degrees / 2.0);
    Quat::from_xyzw(axis.x * sin, axis.y * sin, axis.z * sin, cos)
}

/// The orientation of something upright that faces this heading and looks up by this pitch. Its own x is ahead and its
/// own y is to its left.
pub fn orientation(heading: f32, pitch: f32) -> Quat {
    rotation(Vec3::Z, heading).compose(rotation(Vec3::Y, -pitch))
}

/// The heading of a direction, from -180 to 180.
#[inline]
pub fn heading(direction: Vec3) -> f32 {
    atan2(direction.y, direction.x)
}

#[inline]
pub(crate) fn elevation(direction: Vec3) -> f32 {
    atan2(direction.z, direction.truncate().length())
}

/// The unit vector of a heading and a pitch.
pub(crate) fn direction(heading: f32, pitch: f32) -> Vec3 {
    let (left, ahead) = sin_cos(heading);
    let (up, level) = sin_cos(pitch);
    Vec3::new(ahead * level, left * level, up)
}

/// How far an orientation is rolled to the right.
pub(crate) fn roll(orientation: Quat) -> f32 {
    atan2(orientation.rotate(Vec3::Y).z, orientation.rotate(Vec3::Z).z)
}

/// How far to the left and up something must turn to face a direction. A flyer turns about its own axes, and a walker
/// about the vertical.
#[inline]
pub(crate) fn angle_off(orientation: Quat, towards: Vec3, is_flying: bool) -> [f32; 2] {
    if is_flying {
        let local = orientation.inverse().rotate(towards);
        [heading(local), elevation(local)]
    } else {
        let ahead = orientation.ahead();
        [wrapped(heading(towards) - heading(ahead)), elevation(towards) - elevation(ahead)]
    }
}

/// The reverse of [`angle_off`].
pub(crate) fn turned(from: Quat, [left, up]: [f32; 2], is_flying: bool) -> Quat {
    if is_flying {
        normalized(from.compose(orientation(left, up)))
    } else {
        let ahead = from.ahead();
        orientation(heading(ahead) + left, (elevation(ahead) + up).clamp(-STEEPEST, STEEPEST))
    }
}

/// What is left of a vector for one who cannot leave the ground.
pub(crate) fn level(vector: Vec3, is_flying: bool) -> Vec3 {
    if is_flying { vector } else { vector.with_z(0.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arctangent_is_that_of_the_library() {
        for tenth in -1800..=1800_i16 {
            let (y, x) = sin_cos(f32::from(tenth) / 10.0);
            let exact = libm::atan2(y.into(), x.into()).to_degrees();
            assert!((f64::from(atan2(y, x)) - exact).abs() < 1e-5, "{tenth}");
        }
        assert_eq!(
            [(0.0, 0.0), (2.0, 2.0), (-3.0, 0.0), (0.0, -1.0)].map(|(y, x)| atan2(y, x)),
            [0.0, 45.0, -90.0, 180.0]
        );
    }

    #[test]
    fn turning_by_the_angle_off_faces_the_direction() {
        let towards = Vec3::new(-3.0, 2.0, 1.5).normalize();
        let banked = orientation(40.0, -20.0) * rotation(Vec3::X, 70.0);
        for (from, is_flying) in [(orientation(40.0, -20.0), false), (banked, true)] {
            let ahead = turned(from, angle_off(from, towards, is_flying), is_flying) * Vec3::X;
            assert!(ahead.abs_diff_eq(towards, 1e-5), "{ahead}");
        }
        assert!((roll(banked) - 70.0).abs() < 1e-3);
        assert!((orientation(90.0, 30.0) * Vec3::X).abs_diff_eq(direction(90.0, 30.0), 1e-6));
    }
}
