//! A match's players and things, as the entities that a body senses.

use glam::Vec3;
use tercel_body::{Class, Details, Entity};

use crate::{
    combat::Projectile,
    everyday::activity,
    items::ITEM,
    movement::Movement,
    stage::{BARREL, FURNITURE},
    state::MatchState,
};

/// The height of a walker who has fallen.
const CORPSE_HEIGHT: f32 = 0.5;
pub(crate) const PROJECTILE_WIDTH: f32 = 0.3;

#[inline]
fn sized(id: u32, class: Class, position: Vec3, [radius, height]: [f32; 2], glow: f32) -> Entity {
    let mut entity = Entity::new(id, class, position);
    entity.radius = radius;
    entity.height = height;
    entity.glow = glow;
    entity
}

#[inline]
pub(crate) fn actor(state: &MatchState, player: usize) -> Entity {
    let fighter = &state.fighters[player];
    let motion = &fighter.motion;
    let is_lying_dead = !fighter.is_alive() && state.stage.movement == Movement::Foot;
    let height = if is_lying_dead { CORPSE_HEIGHT } else { motion.height };
    let glow = f32::from(fighter.lit_until > state.tick);
    let mut entity = sized(player as u32, Class::Actor, motion.position, [motion.radius, height], glow);
    entity.velocity = motion.velocity;
    entity.orientation = motion.orientation;
    entity.team = fighter.team;
    entity.is_dead = !fighter.is_alive();
    entity
}

/// A player's details, with its exact health.
#[inline]
pub(crate) fn actor_details(state: &MatchState, player: usize) -> Details<'_> {
    let fighter = &state.fighters[player];
    let is_on_foot = state.stage.movement == Movement::Foot;
    let mut details = Details::default();
    details.name = Some(fighter.name.as_str());
    details.classname = Some("player");
    details.skin = Some(fighter.person.skin.as_deref().unwrap_or(state.colour(player).0));
    details.model = Some(if is_on_foot { "soldier" } else { "ship" });
    details.health = Some(fighter.health);
    details.activity = Some(activity(state, player));
    if !fighter.person.is_holstered {
        details.weapon = fighter.hands[0].weapon.map(|weapon| state.stage.movement.guns()[weapon].name);
    }
    details.team = fighter.team.map(|team| &*state.teams[team as usize]);
    if !state.stage.devices.pools.is_empty() {
        let is_wet = |share: &f32| {
            state.stage.devices.is_water(fighter.motion.position + Vec3::Z * fighter.motion.height * share)
        };
        let depth = [0.02, 0.5, 0.82].into_iter().take_while(is_wet).count();
        details.waterlevel = Some(depth as i32);
        details.watertype = (depth > 0).then_some("water");
    }
    details.posture = is_on_foot.then_some(fighter.motion.posture);
    details
}

#[inline]
pub(crate) fn item(state: &MatchState, item: usize) -> Entity {
    sized((state.fighters.len() + item) as u32, Class::Item, state.stage.items[item].0, ITEM, 0.6)
}

pub(crate) fn barrel(state: &MatchState, barrel: usize) -> Entity {
    sized(state.barrel_id(barrel), Class::Object, state.stage.barrels[barrel], BARREL, 0.0)
}

pub(crate) fn prop(state: &MatchState, prop: usize) -> Entity {
    sized(state.prop_id(prop), Class::Object, state.stage.props[prop].0, FURNITURE, 0.0)
}

pub(crate) fn projectile(projectile: &Projectile) -> Entity {
    let underside = projectile.position - Vec3::Z * PROJECTILE_WIDTH / 2.0;
    let size = [PROJECTILE_WIDTH / 2.0, PROJECTILE_WIDTH];
    let mut entity = sized(projectile.id, Class::Projectile, underside, size, 1.0);
    entity.velocity = projectile.velocity;
    entity
}
