//! What a game tells its bodies.

use glam::Vec3;

use crate::entity::{Carried, Class, Details, Entity, Feeling, Player, Sound, Weapon};

/// The shape of a level. Bodies and other things that move are no part of it.
pub trait Terrain {
    /// The fraction of the way at which a ray meets something solid, or `None` if it is clear.
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32>;

    /// Whether a ray meets nothing. Most rays ask only that, and a game may be able to tell it sooner.
    fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        self.ray(from, to).is_none()
    }

    /// The walk test: where a player's feet come to rest after one step of at most half a metre, or `None` if an obstacle
    /// is in the way or there is no floor. A walker ends above or below `to`, however far it falls. A flyer ends at it.
    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3>;

    /// Whether a standing player could pass straight from one place to another without meeting anything solid. There need
    /// be no floor. A game whose players have [agility](crate::Agility) must answer this.
    fn has_room(&self, _from: Vec3, _to: Vec3) -> bool {
        false
    }

    /// Whether a point is in water that can be swum.
    fn is_water(&self, _at: Vec3) -> bool {
        false
    }

    /// Whether a player who goes straight from one place towards another is stopped by a ladder.
    fn is_ladder(&self, _from: Vec3, _to: Vec3) -> bool {
        false
    }

    /// How well lit a place is, from 0 to 1.
    fn light(&self, _at: Vec3) -> f32 {
        1.0
    }
}

/// All that is in a level, whether a player could sense it or not: the body decides that. Players are numbered from 0.
pub trait World: Terrain {
    /// What a player knows of itself.
    fn player(&self, player: usize) -> Player<'_>;

    /// Visits the entities of a class within `radius` of a place, in a repeatable order. It may visit others too.
    fn entities(&self, class: Class, near: Vec3, radius: f32, visit: impl FnMut(Entity));

    /// What a close look at an entity shows. This is asked only about those that are in sight.
    fn details(&self, _entity: &Entity) -> Details<'_> {
        Details::default()
    }

    /// Visits the weapons that a player carries.
    fn weapons<'a>(&'a self, _player: usize, _visit: impl FnMut(Weapon<'a>)) {}

    /// Visits what else it carries.
    fn inventory<'a>(&'a self, _player: usize, _visit: impl FnMut(Carried<'a>)) {}

    /// Visits the last tick's sounds that might carry to a place. It may visit others too.
    fn sounds(&self, _near: Vec3, _visit: impl FnMut(Sound)) {}

    /// Visits what happened to a player in the last tick.
    fn feelings<'a>(&'a self, _player: usize, _visit: impl FnMut(Feeling<'a>)) {}
}
