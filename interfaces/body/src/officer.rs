//! The place that an officer means by an order.

use glam::Vec3;

use crate::{entity::Entity, order::Order, quaternion::Rotation, world::Terrain};

/// How far off an officer can point.
const POINTING: f32 = 100.0;

impl Order {
    /// Gives an order the place that an officer means by it: `defend` is about where the officer stands, and `attack`
    /// and `demolish` about where the officer is looking.
    #[must_use]
    pub fn given_by(mut self, officer: &Entity, terrain: &impl Terrain) -> Self {
        match &*self.name {
            "defend" => self.position = Some(officer.position),
            "attack" | "demolish" => {
                let eyes = officer.position + Vec3::Z * 0.82 * officer.height;
                let way = officer.orientation.ahead();
                let reach = POINTING * terrain.ray(eyes, eyes + way * POINTING).unwrap_or(1.0);
                let short = eyes + way * (reach - 1.0).max(0.0);
                let depth = POINTING * terrain.ray(short, short - Vec3::Z * POINTING).unwrap_or(0.0);
                self.position = Some(short - Vec3::Z * depth);
            }
            _ => {}
        }
        self
    }
}
