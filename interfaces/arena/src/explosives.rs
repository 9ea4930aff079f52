//! Charges and hand grenades: what a player plants, throws, and throws back.

use glam::Vec3;
use tercel_api::Events;
use tercel_body::{Controls, Keys, Rotation, Sound, Terrain};

use crate::{
    combat::Combat,
    state::{MatchState, REACH},
    weapons::{Blast, Shot},
};

/// The charge and the grenade, in the order in which a player counts them.
pub(crate) const EXPLOSIVES: [Shot; 2] = [
    Shot { name: "charge", speed: 0.0, fuse: 80, blast: Some(Blast { radius: 9.0, damage: 300.0 }), ..GRENADE },
    GRENADE,
];
const GRENADE: Shot = Shot {
    name: "grenade",
    speed: 14.0,
    gravity: 12.0,
    fuse: 45,
    blast: Some(Blast { radius: 5.0, damage: 110.0 }),
    homing: 0.0,
    is_timed: true,
};
/// The ticks from one throw to the next.
const THROW_TICKS: u64 = 8;
/// How far a fuse is heard.
const TICKING: f32 = 16.0;

/// Plants or throws what a player has in hand, if its controls say so.
pub(crate) fn use_explosives(
    combat: &mut Combat,
    state: &mut MatchState,
    player: usize,
    controls: &Controls,
    events: &mut Events,
) {
    let fighter = &mut state.fighters[player];
    let person = &mut fighter.person;
    if let Some(item) = controls.item
        && (item as usize) < EXPLOSIVES.len()
    {
        person.in_hand = item as usize;
    }
    if !controls.keys.contains(Keys::USE_INVENTORY)
        || person.carried[person.in_hand] == 0
        || person.busy_until > state.tick
    {
        return;
    }
    person.carried[person.in_hand] -= 1;
    person.busy_until = state.tick + THROW_TICKS;
    let shot = EXPLOSIVES[person.in_hand];
    let motion = fighter.motion;
    let is_planted = shot.speed == 0.0;
    events.tell(player, if is_planted { "planted" } else { "threw a grenade" });
    let from = if is_planted { motion.position + Vec3::Z * 0.2 } else { state.muzzle(player) };
    combat.launch(state.tick, player, shot, 0, from, motion.orientation.ahead());
}

/// Throws a grenade that lies within reach the way that the player faces. Its fuse burns on. Returns whether there was one.
pub(crate) fn throw_back(combat: &mut Combat, state: &MatchState, player: usize, events: &mut Events) -> bool {
    let motion = state.fighters[player].motion;
    let from = state.muzzle(player);
    let found = combat.projectile_grid.near(motion.position, REACH).find(|&index| {
        let projectile = &combat.projectiles[index];
        projectile.shot.name == GRENADE.name
            && projectile.velocity.length() < GRENADE.speed / 3.0
            && projectile.position.distance(motion.position) < REACH
            && state.ground().ray(from, projectile.position).is_none()
    });
    let Some(index) = found else { return false };
    let grenade = &mut combat.projectiles[index];
    grenade.owner = player;
    grenade.position = from;
    grenade.velocity = motion.orientation.ahead() * GRENADE.speed;
    events.tell(player, "threw a grenade back");
    true
}

/// Has each burning fuse make its sound, in every third tick.
pub(crate) fn sound_fuses(combat: &Combat, state: &mut MatchState) {
    for projectile in &combat.projectiles {
        if projectile.shot.is_timed && (projectile.ends - state.tick).is_multiple_of(3) {
            state.sounds.push(Sound::new("ticking", projectile.position, TICKING));
        }
    }
}
