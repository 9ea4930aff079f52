//! Charges and hand grenades: what a player plants, throws, and throws back.

use glam::Vec3;
use tercel_api::Events;
use tercel_body::{Controls, Keys, Sound};

use crate::{
    arena::Arena,
    everyday::REACH,
    weapons::{Blast, Shot},
};

/// In the order in which a player carries them.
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
/// The ticks that a hand is busy for.
const THROW: u64 = 8;
/// How far a fuse is heard.
const TICKING: f32 = 16.0;

impl Arena {
    pub(crate) fn handle_explosives(&mut self, player: usize, controls: &Controls, events: &mut Events) {
        let fighter = &mut self.fighters[player];
        let own = &mut fighter.person;
        own.in_hand =
            controls.item.map(|item| item as usize).filter(|&item| item < EXPLOSIVES.len()).unwrap_or(own.in_hand);
        if controls.keys.contains(Keys::USE_INVENTORY) && own.carried[own.in_hand] > 0 && own.busy_until <= self.tick {
            own.carried[own.in_hand] -= 1;
            own.busy_until = self.tick + THROW;
            let (shot, motion) = (EXPLOSIVES[own.in_hand], fighter.motion);
            events.tell(player, if shot.speed == 0.0 { "planted" } else { "threw a grenade" });
            let from = if shot.speed == 0.0 { motion.position + Vec3::Z * 0.2 } else { self.muzzle(player) };
            self.launch(player, shot, 0, from, motion.orientation * Vec3::X);
        }
    }

    /// Throws a grenade that lies within reach the way that the player faces. Its fuse burns on.
    pub(crate) fn throw_back(&mut self, player: usize, events: &mut Events) -> bool {
        let (motion, from) = (self.fighters[player].motion, self.muzzle(player));
        let near = self.projectile_grid.near(motion.position, REACH).find(|&index| {
            let it = &self.projectiles[index];
            let is_at_hand =
                it.position.distance(motion.position) < REACH && self.stage.solids.ray(from, it.position).is_none();
            it.shot.name == GRENADE.name && it.velocity.length() < GRENADE.speed / 3.0 && is_at_hand
        });
        let Some(grenade) = near.map(|index| &mut self.projectiles[index]) else { return false };
        (grenade.owner, grenade.position, grenade.velocity) =
            (player, from, motion.orientation * Vec3::X * GRENADE.speed);
        events.tell(player, "threw a grenade back");
        true
    }

    pub(crate) fn tick_fuses(&mut self) {
        let timed = self.projectiles.iter().filter(|it| it.shot.is_timed && (it.ends - self.tick).is_multiple_of(3));
        self.sounds.extend(timed.map(|it| Sound::new("ticking", it.position, TICKING)));
    }
}
