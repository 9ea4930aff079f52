//! What a match tells its players' bodies.

use glam::Vec3;
use tercel_body::{Carried, Class, Details, Entity, Feeling, Player, Sound, Terrain, Weapon, World};

use crate::{
    arena::Arena,
    combat::{BARREL, BARREL_BLAST, LOUDEST},
    explosives::EXPLOSIVES,
    fighter::Life,
    items::ITEM,
    level::Prop,
    movement::Movement,
};

/// The height of a walker who has fallen, and the width of a projectile.
const CORPSE: f32 = 0.5;
const CALIBRE: f32 = 0.3;
/// The radius and height of a piece of furniture.
pub(crate) const FURNITURE: [f32; 2] = [0.6, 0.8];
/// Others' health shows only in steps of this much.
const WOUND: u32 = 25;

fn sized(id: u32, class: Class, position: Vec3, [radius, height]: [f32; 2], glow: f32) -> Entity {
    let mut entity = Entity::new(id, class, position);
    (entity.radius, entity.height, entity.glow) = (radius, height, glow);
    entity
}

impl Arena {
    fn actor(&self, player: usize) -> Entity {
        let (fighter, motion) = (&self.fighters[player], &self.fighters[player].motion);
        let height = if fighter.is_alive() || self.stage.movement == Movement::Flight { motion.height } else { CORPSE };
        let glow = f32::from(fighter.lit_until > self.tick);
        let mut entity = sized(player as u32, Class::Actor, motion.position, [motion.radius, height], glow);
        (entity.velocity, entity.orientation, entity.team) = (motion.velocity, motion.orientation, fighter.team);
        entity.is_dead = !fighter.is_alive();
        entity
    }

    fn barrel(&self, barrel: usize) -> Entity {
        sized(self.barrel_id(barrel), Class::Object, self.stage.barrels[barrel], BARREL, 0.0)
    }

    fn looks(&self, player: usize) -> Details<'_> {
        let (fighter, is_on_foot) = (&self.fighters[player], self.stage.movement == Movement::Foot);
        let mut details = Details::default();
        (details.name, details.classname) = (Some(fighter.name.as_str()), Some("player"));
        (details.skin, details.model) = (
            Some(fighter.person.skin.as_deref().unwrap_or(self.colour(player).0)),
            Some(if is_on_foot { "soldier" } else { "ship" }),
        );
        (details.health, details.activity) = (Some(fighter.health), Some(self.activity(player)));
        details.weapon = fighter.hands[0]
            .weapon
            .filter(|_| !fighter.person.is_holstered)
            .map(|weapon| self.stage.movement.guns()[weapon].name);
        details.team = fighter.team.map(|team| &*self.teams[team as usize]);
        details.posture = is_on_foot.then_some(fighter.motion.posture);
        details
    }
}

impl Terrain for Arena {
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        self.stage.ray(from, to)
    }

    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        self.stage.step(from, to)
    }

    fn light(&self, at: Vec3) -> f32 {
        self.stage.light(at)
    }
}

impl World for Arena {
    fn player(&self, player: usize) -> Player<'_> {
        let (fighter, mut own) = (&self.fighters[player], Player::new(self.actor(player)));
        (own.details, own.eye) = (self.looks(player), fighter.eye(self.stage.movement));
        (own.armour, own.frags) = (Some(fighter.armour), Some(fighter.score()));
        own.commander = fighter.person.leader.map(|leader| self.actor(leader));
        own.is_on_ground = (self.stage.movement == Movement::Foot).then_some(fighter.motion.is_on_ground);
        own
    }

    fn entities(&self, class: Class, near: Vec3, radius: f32, visit: impl FnMut(Entity)) {
        match class {
            Class::Actor => {
                // One that has left is nowhere, but one that is dead for good lies where it fell.
                let is_there =
                    |&player: &usize| self.fighters[player].life != Life::Gone || self.fighters[player].health == 0;
                self.fighter_grid.near(near, radius).filter(is_there).map(|player| self.actor(player)).for_each(visit);
            }
            Class::Item => {
                let item = |item: usize| {
                    sized((self.fighters.len() + item) as u32, class, self.stage.items[item].0, ITEM, 0.6)
                };
                self.stage
                    .item_grid
                    .near(near, radius)
                    .filter(|&item| self.items[item] <= self.tick)
                    .map(item)
                    .for_each(visit);
            }
            Class::Projectile => {
                let entity = |index: usize| {
                    let projectile = &self.projectiles[index];
                    let underside = projectile.position - Vec3::Z * CALIBRE / 2.0;
                    let mut entity = sized(projectile.id, class, underside, [CALIBRE / 2.0, CALIBRE], 1.0);
                    entity.velocity = projectile.velocity;
                    entity
                };
                self.projectile_grid.near(near, radius).map(entity).for_each(visit);
            }
            Class::Object => {
                let barrels =
                    self.stage.barrel_grid.near(near, radius).filter(|&barrel| self.barrels[barrel] <= self.tick);
                let prop = |prop: usize| {
                    sized(self.barrel_id(self.barrels.len() + prop), class, self.stage.props[prop].0, FURNITURE, 0.0)
                };
                barrels
                    .map(|barrel| self.barrel(barrel))
                    .chain(self.stage.prop_grid.near(near, radius).map(prop))
                    .for_each(visit);
            }
            _ => {}
        }
    }

    fn details(&self, entity: &Entity) -> Details<'_> {
        let (id, mut details) = (entity.id as usize, Details::default());
        match entity.class {
            Class::Actor => {
                details = self.looks(id);
                details.health = details.health.map(|health| health.unsigned_abs().next_multiple_of(WOUND) as i32);
            }
            Class::Item => {
                let (kind, name) = self.stage.items[id - self.fighters.len()].1.describe(self.stage.movement);
                (details.kind, details.classname) = (Some(kind), Some(name));
            }
            Class::Projectile => {
                let near = self.projectile_grid.near(entity.position, CALIBRE).map(|index| &self.projectiles[index]);
                let shot =
                    near.into_iter().find(|projectile| projectile.id == entity.id).map(|projectile| projectile.shot);
                (details.classname, details.blast) =
                    (shot.map(|shot| shot.name), shot.and_then(|shot| Some(shot.blast?.radius)));
            }
            _ => match id.checked_sub(self.barrel_id(self.barrels.len()) as usize) {
                Some(prop) => {
                    let (_, kind) = self.stage.props[prop];
                    details.classname = Some(kind.name());
                    details.activity =
                        (kind == Prop::Chest).then_some(if self.opened[prop] { "open" } else { "closed" });
                }
                None => (details.classname, details.blast) = (Some("barrel"), Some(BARREL_BLAST.radius)),
            },
        }
        details
    }

    fn weapons<'a>(&'a self, player: usize, mut visit: impl FnMut(Weapon<'a>)) {
        let fighter = &self.fighters[player];
        for (index, (gun, shots)) in self.stage.movement.guns().iter().zip(fighter.shots).enumerate() {
            let (Some(shots), mut weapon) = (shots, Weapon::new(index as u32, gun.name)) else { continue };
            (weapon.slot, weapon.is_selected) = (gun.slot, fighter.hands[gun.slot as usize].weapon == Some(index));
            (weapon.ammo, weapon.power, weapon.range) = (gun.ammo.map(|(_, most)| (shots, most)), gun.power, gun.range);
            weapon.rounds =
                self.rules.magazine.map(|magazine| magazine.saturating_sub(fighter.hands[gun.slot as usize].spent));
            if let Some(shot) = gun.shot {
                (weapon.speed, weapon.gravity) = (Some(shot.speed), shot.gravity);
                weapon.blast = shot.blast.map_or(0.0, |blast| blast.radius);
            }
            visit(weapon);
        }
    }

    fn inventory<'a>(&'a self, player: usize, visit: impl FnMut(Carried<'a>)) {
        let carried = EXPLOSIVES.iter().zip(self.fighters[player].person.carried).zip(0..);
        carried.map(|((shot, count), id)| Carried::new(id, shot.name, count)).filter(|it| it.count > 0).for_each(visit);
    }

    fn sounds(&self, near: Vec3, visit: impl FnMut(Sound)) {
        self.sound_grid.near(near, LOUDEST).map(|index| self.sounds[index]).for_each(visit);
    }

    fn feelings<'a>(&'a self, player: usize, mut visit: impl FnMut(Feeling<'a>)) {
        let fighter = &self.fighters[player];
        if let (amount @ 1.., _, from) = fighter.hurt {
            visit(Feeling::Damage { amount, from });
        }
        fighter.motion.bump.into_iter().for_each(|towards| visit(Feeling::Touch { entity: None, towards }));
        if let Some((id, towards)) = fighter.touched {
            let barrel = id.checked_sub(self.barrel_id(0)).map(|barrel| self.barrel(barrel as usize));
            visit(Feeling::Touch { entity: Some(barrel.unwrap_or_else(|| self.actor(id as usize))), towards });
        }
        for (sender, speech) in fighter.inbox.iter().map(|&number| &self.messages[number as usize]) {
            let (from, sender) = (&self.fighters[*sender].name, Some(self.actor(*sender)));
            visit(Feeling::Message { from, text: &speech.text, is_for_team: speech.is_for_team, sender });
        }
        fighter.person.order.iter().for_each(|order| visit(Feeling::Order(order)));
    }
}
