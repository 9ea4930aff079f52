//! Whether a shot may be fired: it must hit no friend, and must not go off so near that its blast does the body much harm.

use glam::Vec3;

use crate::{
    context::Context,
    entity::{Entity, Weapon},
    senses::{Group, Perception},
    world::Terrain,
};

/// Half the width that is allowed for a shot that explodes, with the error of aim that it has had time for.
const SHOT_RADIUS: f32 = 0.45;
/// A shot is held that would take more than this share of the body's health, if its blast takes 100 at its centre.
const BEARABLE: f32 = 0.5;

/// How far along a line of fire an entity is, if it is within `reach` and the shot could hit it.
fn distance_in_line(entity: &Entity, from: Vec3, way: Vec3, reach: f32) -> Option<f32> {
    let offset = entity.centre() - from;
    let along = offset.dot(way);
    let is_hit = (0.0..reach).contains(&along) && (offset - way * along).length() < 2.0 * entity.radius;
    (is_hit && !entity.is_dead).then_some(along)
}

/// Whether a shot along this line, to its goal, would hit no friend that is in sight.
pub(super) fn spares_friends<W>(cx: &Context<'_, W>, perception: &Perception, shot: Vec3, blast: f32) -> bool {
    let is_hit = |friend: &Entity| {
        distance_in_line(friend, cx.player.eyes(), shot.normalize_or_zero(), shot.length() + blast).is_some()
    };
    !perception.attended(cx, Group::Friend).any(|sighting| is_hit(&sighting.entity))
}

/// Whether a shot in this direction, which leaves after `delay`, would go off far enough from the body.
pub(super) fn spares_itself(
    cx: &Context<'_, impl Terrain>,
    perception: &Perception,
    way: Vec3,
    weapon: &Weapon<'_>,
    delay: f32,
) -> bool {
    if weapon.blast <= 0.0 {
        return true;
    }
    let (own, eyes) = (&cx.player.entity, cx.player.eyes());
    let drift = own.velocity.with_z(0.0) * delay;
    let muzzle = eyes + drift * cx.world.ray(eyes, eyes + drift).map_or(1.0, |fraction| 0.7 * fraction);
    // A body that runs after its shot is nearer when that goes off.
    let closing = weapon.speed.map_or(0.0, |speed| (own.velocity.dot(way) / speed).clamp(0.0, 0.6));
    let reach = (weapon.blast + own.radius) / (1.0 - closing);
    let side = way.cross(Vec3::Z).normalize_or_zero() * SHOT_RADIUS.min(weapon.blast / 4.0);
    let is_open = |offset: Vec3| {
        cx.world.is_clear(muzzle, muzzle + offset + way * reach)
            && cx.world.is_clear(muzzle + offset, muzzle + offset + way * reach / 2.0)
    };
    // An enemy is worth some harm, but not the body's life.
    let health = cx.player.details.health.unwrap_or(100) as f32;
    let nearest = reach * (1.0 - BEARABLE * health / 100.0).max(0.0);
    let is_too_near = |enemy: &Entity| {
        let later = Entity { position: enemy.position + enemy.velocity.with_z(0.0) * delay, ..*enemy };
        distance_in_line(&later, muzzle, way, nearest + enemy.radius).is_some()
    };
    [side, -side].into_iter().all(is_open) && !perception.attended(cx, Group::Enemy).any(|it| is_too_near(&it.entity))
}
