//! Arithmetic on quaternions that gives the same bits on every processor.
//!
//! `glam`'s own adds its terms in one order with SSE2, in another with NEON and in a third without either. Its feature
//! `scalar-math` would cure that, but Cargo would turn it on for the host's code too.

use glam::{Quat, Vec3};

/// What a game uses in place of `glam`'s `*` on a [`Quat`], if it is to play out the same on every processor.
pub trait Rotation: Copy {
    /// The vector, turned by this rotation.
    fn rotate(self, vector: Vec3) -> Vec3;

    /// This rotation, and then `turn` about the axes that it has turned.
    #[must_use]
    fn compose(self, turn: Self) -> Self;

    /// The direction that something with this orientation faces, which is its own x.
    #[inline]
    fn ahead(self) -> Vec3 {
        self.rotate(Vec3::X)
    }
}

impl Rotation for Quat {
    #[inline]
    fn rotate(self, vector: Vec3) -> Vec3 {
        let (axis, w) = (self.xyz(), self.w);
        vector * (w * w - axis.dot(axis)) + axis * (vector.dot(axis) * 2.0) + axis.cross(vector) * (w * 2.0)
    }

    #[inline]
    fn compose(self, turn: Self) -> Self {
        let [x, y, z, w] = self.to_array();
        Self::from_xyzw(
            (w * turn.x + x * turn.w) + (y * turn.z - z * turn.y),
            (w * turn.y - x * turn.z) + (y * turn.w + z * turn.x),
            (w * turn.z + x * turn.y) + (z * turn.w - y * turn.x),
            (w * turn.w - x * turn.x) + (-(y * turn.y) - z * turn.z),
        )
    }
}

/// The same rotation, with the length of 1 that rounding has taken from it.
pub(crate) fn normalized(rotation: Quat) -> Quat {
    let [x, y, z, w] = rotation.to_array();
    let length = ((x * x + z * z) + (y * y + w * w)).sqrt();
    Quat::from_xyzw(x / length, y / length, z / length, w / length)
}

#[cfg(test)]
mod tests {
    use tercel_api::Random;

    use super::*;

    #[test]
    fn it_is_the_arithmetic_of_glam_but_for_rounding() {
        let mut random = Random::new(1);
        let mut number = || random.fraction() as f32 * 2.0 - 1.0;
        for _ in 0..1000 {
            let [one, other] = [(); 2].map(|()| Quat::from_array([(); 4].map(|()| number())));
            assert!(normalized(one).abs_diff_eq(one.normalize(), 1e-6));
            let (one, other, vector) = (normalized(one), normalized(other), Vec3::new(number(), number(), number()));
            assert!(one.compose(other).abs_diff_eq(one * other, 1e-6));
            assert!(one.rotate(vector).abs_diff_eq(one * vector, 1e-6));
        }
    }
}
