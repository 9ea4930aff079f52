//! What a match tells its players' bodies: its implementation of [`World`].

use glam::Vec3;
use tercel_body::{Carried, Class, Details, Entity, Feeling, Player, Sound, Terrain, Weapon, World};

use crate::{
    arena::Arena,
    combat::BARREL_BLAST,
    entities::{self, PROJECTILE_WIDTH},
    explosives::EXPLOSIVES,
    level::layout::Prop,
    movement::Movement,
    state::{FOOTSTEPS, LOUDEST},
};

/// Others' health shows only in steps of this much.
const HEALTH_STEP: u32 = 25;

impl Terrain for Arena {
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        self.state.ground().ray(from, to)
    }

    #[inline]
    fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        self.state.ground().is_clear(from, to)
    }

    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        self.state.ground().step(from, to)
    }

    fn has_room(&self, from: Vec3, to: Vec3) -> bool {
        self.state.ground().has_room(from, to)
    }

    fn is_water(&self, at: Vec3) -> bool {
        self.state.ground().is_water(at)
    }

    fn is_ladder(&self, from: Vec3, to: Vec3) -> bool {
        self.state.ground().is_ladder(from, to)
    }

    fn light(&self, at: Vec3) -> f32 {
        self.state.stage.light(at)
    }
}

impl World for Arena {
    #[inline]
    fn player(&self, player: usize) -> Player<'_> {
        let state = &self.state;
        let fighter = &state.fighters[player];
        let mut own = Player::new(entities::actor(state, player));
        own.details = entities::actor_details(state, player);
        own.eye = fighter.eye(state.stage.movement);
        own.armour = Some(fighter.armour);
        own.frags = Some(fighter.score());
        own.commander = fighter.person.leader.map(|leader| entities::actor(state, leader));
        own.is_on_ground = (state.stage.movement == Movement::Foot).then_some(fighter.motion.is_on_ground);
        own
    }

    fn entities(&self, class: Class, near: Vec3, radius: f32, mut visit: impl FnMut(Entity)) {
        let Self { state, combat, .. } = self;
        match class {
            Class::Actor => {
                self.actors.around(near, radius).for_each(|&(_, actor)| visit(actor));
            }
            Class::Item => {
                let items = state.stage.item_grid.near(near, radius).filter(|&item| state.is_item_present(item));
                items.map(|item| entities::item(state, item)).for_each(visit);
            }
            Class::Projectile => {
                let projectiles = combat.projectile_grid.near(near, radius);
                projectiles.map(|index| entities::projectile(&combat.projectiles[index])).for_each(visit);
            }
            Class::Object => {
                let barrels =
                    state.stage.barrel_grid.near(near, radius).filter(|&barrel| state.is_barrel_present(barrel));
                let props = state.stage.prop_grid.near(near, radius).map(|prop| entities::prop(state, prop));
                barrels.map(|barrel| entities::barrel(state, barrel)).chain(props).for_each(visit);
            }
            _ => {}
        }
    }

    fn details(&self, entity: &Entity) -> Details<'_> {
        let Self { state, combat, .. } = self;
        let id = entity.id as usize;
        let mut details = Details::default();
        match entity.class {
            Class::Actor => {
                details = entities::actor_details(state, id);
                details.health =
                    details.health.map(|health| health.unsigned_abs().next_multiple_of(HEALTH_STEP) as i32);
            }
            Class::Item => {
                let (kind, name) = state.stage.items[id - state.fighters.len()].1.describe(state.stage.movement.guns());
                details.kind = Some(kind);
                details.classname = Some(name);
            }
            Class::Projectile => {
                let near = combat.projectile_grid.near(entity.position, PROJECTILE_WIDTH);
                let mut projectiles = near.map(|index| &combat.projectiles[index]);
                if let Some(projectile) = projectiles.find(|projectile| projectile.id == entity.id) {
                    details.classname = Some(projectile.shot.name);
                    details.blast = projectile.shot.blast.map(|blast| blast.radius);
                }
            }
            _ => match id.checked_sub(state.prop_id(0) as usize) {
                Some(prop) => {
                    let (_, kind) = state.stage.props[prop];
                    details.classname = Some(kind.name());
                    if kind == Prop::Chest {
                        details.activity = Some(if self.everyday.opened[prop] { "open" } else { "closed" });
                    }
                }
                None => {
                    details.classname = Some("barrel");
                    details.blast = Some(BARREL_BLAST.radius);
                }
            },
        }
        details
    }

    fn weapons<'a>(&'a self, player: usize, mut visit: impl FnMut(Weapon<'a>)) {
        let fighter = &self.state.fighters[player];
        for (index, (gun, shots)) in self.state.stage.movement.guns().iter().zip(fighter.shots).enumerate() {
            let Some(shots) = shots else { continue };
            let mut weapon = Weapon::new(index as u32, gun.name);
            weapon.slot = gun.slot;
            weapon.is_selected = fighter.hands[gun.slot as usize].weapon == Some(index);
            weapon.ammo = gun.ammo.map(|(_, most)| (shots, most));
            weapon.power = gun.power;
            weapon.range = gun.range;
            weapon.rounds = self
                .state
                .rules
                .magazine
                .map(|magazine| magazine.saturating_sub(fighter.hands[gun.slot as usize].spent));
            if let Some(shot) = gun.shot {
                weapon.speed = Some(shot.speed);
                weapon.gravity = shot.gravity;
                weapon.blast = shot.blast.map_or(0.0, |blast| blast.radius);
            }
            visit(weapon);
        }
    }

    fn inventory<'a>(&'a self, player: usize, visit: impl FnMut(Carried<'a>)) {
        let carried = EXPLOSIVES.iter().zip(self.state.fighters[player].person.carried).zip(0..);
        carried.map(|((shot, count), id)| Carried::new(id, shot.name, count)).filter(|it| it.count > 0).for_each(visit);
    }

    fn sounds(&self, near: Vec3, mut visit: impl FnMut(Sound)) {
        // The loud come first, so that fewer of the rest are worth a ray.
        for (grid, reach) in [(&self.state.loud_sounds, LOUDEST), (&self.state.quiet_sounds, FOOTSTEPS)] {
            grid.within(near, reach).copied().for_each(&mut visit);
        }
    }

    fn feelings<'a>(&'a self, player: usize, mut visit: impl FnMut(Feeling<'a>)) {
        let fighter = &self.state.fighters[player];
        if fighter.damage.total > 0 {
            visit(Feeling::Damage { amount: fighter.damage.total, from: fighter.damage.from });
        }
        if let Some(towards) = fighter.motion.bump {
            visit(Feeling::Touch { entity: None, towards });
        }
        if let Some((id, towards)) = fighter.touched {
            let entity = match id.checked_sub(self.state.barrel_id(0)) {
                Some(barrel) => entities::barrel(&self.state, barrel as usize),
                None => entities::actor(&self.state, id as usize),
            };
            visit(Feeling::Touch { entity: Some(entity), towards });
        }
        for (speaker, speech) in fighter.inbox.iter().map(|&index| self.messages.get(index)) {
            let from = &self.state.fighters[*speaker].name;
            let sender = Some(entities::actor(&self.state, *speaker));
            visit(Feeling::Message { from, text: &speech.text, is_for_team: speech.is_for_team, sender });
        }
        if let Some(order) = &fighter.person.order {
            visit(Feeling::Order(order));
        }
    }
}
