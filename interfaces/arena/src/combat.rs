//! Firing, projectiles, explosions, wounds and deaths.

use glam::Vec3;
use tercel_api::{Events, Feedback};
use tercel_body::{Controls, Keys, Posture, Sound, orientation};

use crate::{
    arena::{Arena, FOOTSTEPS},
    everyday::{DRAW, FIGHTING},
    fighter::{Hand, Life},
    items::RESPAWN,
    movement::TICK,
    solids::{bounds, entry},
    weapons::{Blast, Gun, Shot},
};

/// A barrel's radius and height.
pub(crate) const BARREL: [f32; 2] = [0.4, 1.1];
pub(crate) const BARREL_BLAST: Blast = Blast { radius: 5.0, damage: 110.0 };
/// How far gunfire and explosions are heard. No sound carries farther.
pub(crate) const LOUDEST: f32 = 50.0;
const LONGEST_SHOT: f32 = 120.0;
/// The ticks that a change of weapon takes, and that a muzzle flash shows.
const CHANGE: u64 = 3;
const FLASH: u64 = 5;
const RELOAD: u64 = 12;
/// The speed that a point of blast damage gives.
const SHOVE: f32 = 0.08;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Projectile {
    pub(crate) id: u32,
    pub(crate) owner: usize,
    pub(crate) position: Vec3,
    pub(crate) velocity: Vec3,
    pub(crate) shot: Shot,
    damage: i32,
    pub(crate) ends: u64,
}

/// What the last tick's picture shows of the fighting.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Tracer {
    Shot(usize, [Vec3; 2]),
    Explosion(Vec3, f32),
}

#[derive(Clone, Copy)]
enum Struck {
    Fighter(usize),
    Barrel(usize),
}

impl Arena {
    pub(crate) fn handle_weapons(&mut self, player: usize, controls: &Controls, events: &mut Events) {
        let guns = self.stage.movement.guns();
        let triggers = [(controls.primary, Keys::FIRE), (controls.secondary, Keys::FIRE_SECONDARY)];
        for (slot, (wanted, trigger)) in triggers.into_iter().enumerate() {
            let fighter = &mut self.fighters[player];
            let (hand, shots) = (&mut fighter.hands[slot], &mut fighter.shots);
            let is_loaded = |weapon: usize, shots: &[Option<u32>]| {
                let (gun, shots) = (guns.get(weapon), shots.get(weapon).copied().flatten());
                gun.zip(shots)
                    .is_some_and(|(gun, shots)| gun.slot as usize == slot && (shots > 0 || gun.ammo.is_none()))
            };
            // An empty weapon gives way to the first that is not.
            let choices = wanted.map(|id| id as usize).into_iter().chain(hand.weapon).chain(0..guns.len());
            let Some(weapon) = choices.into_iter().find(|&weapon| is_loaded(weapon, shots)) else { continue };
            let draws = controls.keys.intersects(trigger | DRAW) && std::mem::take(&mut fighter.person.is_holstered);
            if hand.weapon != Some(weapon) || draws {
                *hand = Hand { weapon: Some(weapon), ready: hand.ready.max(self.tick + CHANGE), ..*hand };
            } else if hand.ready > self.tick {
            } else if controls.keys.contains(Keys::RELOAD) && hand.spent > 0 {
                (hand.ready, hand.spent) = (self.tick + RELOAD, 0);
                events.tell(player, "reloaded");
                self.sound("reload", player, FOOTSTEPS);
            } else if controls.keys.contains(trigger)
                && self.rules.magazine.is_none_or(|magazine| hand.spent < magazine)
            {
                hand.ready = self.tick + u64::from(guns[weapon].period);
                hand.spent += u32::from(self.rules.magazine.is_some());
                shots[weapon] = shots[weapon].map(|shots| shots.saturating_sub(1));
                fighter.lit_until = self.tick + FLASH;
                // A burst is told once.
                if fighter.person.fired.replace(self.tick).is_none_or(|then| self.tick >= then + FIGHTING)
                    && self.cast_size > 0
                {
                    events.tell(player, "fired");
                }
                self.fire(player, &guns[weapon], events);
            }
        }
    }

    pub(crate) fn muzzle(&self, player: usize) -> Vec3 {
        self.fighters[player].motion.position + Vec3::Z * self.fighters[player].eye(self.stage.movement)
    }

    pub(crate) fn launch(&mut self, owner: usize, shot: Shot, damage: i32, position: Vec3, way: Vec3) {
        self.launched = self.launched.wrapping_add(1);
        // Scrambled, so that an id does not tell how many shots were fired out of sight.
        let id = 1 << 31 | self.launched.wrapping_mul(0x2545_F491);
        let (velocity, ends) = (way * shot.speed, self.tick + u64::from(shot.fuse));
        self.projectiles.push(Projectile { id, owner, position, velocity, shot, damage, ends });
    }

    fn fire(&mut self, player: usize, gun: &Gun, events: &mut Events) {
        let (motion, from) = (self.fighters[player].motion, self.muzzle(player));
        let steadiness = match motion.posture {
            Posture::Crouch => 0.6,
            Posture::Prone => 0.35,
            _ => 1.0,
        };
        self.aimed_sound("gunfire", player, LOUDEST);
        for pellet in 0..gun.pellets {
            let mut stray = || (2.0 * self.random.fraction() as f32 - 1.0) * gun.spread * steadiness;
            let way = motion.orientation * orientation(stray(), stray()) * Vec3::X;
            if let Some(shot) = gun.shot {
                self.launch(player, shot, gun.damage, from, way);
                continue;
            }
            let far = from + way * LONGEST_SHOT;
            let wall = from.lerp(far, self.stage.solids.ray(from, far).unwrap_or(1.0));
            let struck = self.first_struck(player, [from, wall], false);
            if pellet % 4 == 0 {
                self.tracers
                    .push(Tracer::Shot(player, [from, from.lerp(wall, struck.map_or(1.0, |(fraction, _)| fraction))]));
            }
            struck.into_iter().for_each(|(_, struck)| self.strike(struck, player, gun.damage, -way, events));
        }
    }

    /// What a line meets first. If it took the tick to travel, those in its way were moving too.
    fn first_struck(&self, owner: usize, [from, to]: [Vec3; 2], takes_time: bool) -> Option<(f32, Struck)> {
        let (middle, reach) = (from.midpoint(to), from.distance(to) / 2.0 + 3.0);
        let fighters =
            self.fighter_grid.near(middle, reach).filter(|&other| other != owner && self.fighters[other].is_alive());
        let fighters = fighters.filter_map(|other| {
            let (now, before) = (self.fighters[other].motion, self.before[other]?);
            let moved = if takes_time { now.position - before.position } else { Vec3::ZERO };
            Some((entry(&bounds(before.position, now.radius, now.height), from, to - moved)?, Struck::Fighter(other)))
        });
        let barrels = self.stage.barrel_grid.near(middle, reach).filter(|&barrel| self.barrels[barrel] <= self.tick);
        let barrels = barrels.filter_map(|barrel| {
            Some((entry(&bounds(self.stage.barrels[barrel], BARREL[0], BARREL[1]), from, to)?, Struck::Barrel(barrel)))
        });
        fighters.chain(barrels).min_by(|one, other| one.0.total_cmp(&other.0))
    }

    fn strike(&mut self, struck: Struck, by: usize, damage: i32, from: Vec3, events: &mut Events) {
        match struck {
            Struck::Fighter(victim) => self.wound(victim, by, damage, Some(from), events),
            Struck::Barrel(barrel) if self.barrels[barrel] <= self.tick => {
                self.barrels[barrel] = self.tick + u64::from(RESPAWN);
                self.burning.push((barrel, by));
            }
            Struck::Barrel(_) => {}
        }
    }

    pub(crate) fn wound(&mut self, victim: usize, by: usize, amount: i32, from: Option<Vec3>, events: &mut Events) {
        let is_own_side = victim == by || self.fighters[victim].is_with(&self.fighters[by]);
        if amount <= 0 || !self.fighters[victim].is_alive() || is_own_side && victim != by && !self.rules.friendly_fire
        {
            return;
        }
        self.fighters[victim].suffer(amount, from);
        self.fighters[by].record.damage += if is_own_side { 0 } else { i64::from(amount) };
        let fallen = &mut self.fighters[victim];
        fallen.person.wounded = Some(self.tick);
        if fallen.health > 0 {
            return;
        }
        fallen.life = self.rules.respawn.map_or(Life::Gone, |ticks| Life::Dead(self.tick + u64::from(ticks.max(1))));
        (fallen.health, fallen.record.deaths) = (0, fallen.record.deaths + 1);
        let killer = &mut self.fighters[by].record;
        *(if is_own_side { &mut killer.blunders } else { &mut killer.frags }) += 1;
        if victim != by {
            events.tell_of(by, if is_own_side { "shot down its friend" } else { "fragged" }, victim);
        }
        if !is_own_side {
            events.judge(by, Feedback::Victory);
        }
        events.tell(victim, "died");
        events.judge(victim, Feedback::Defeat);
    }

    pub(crate) fn move_projectiles(&mut self, events: &mut Events) {
        let mut projectiles = std::mem::take(&mut self.projectiles);
        projectiles.retain_mut(|projectile| self.fly(projectile, events));
        self.projectiles = projectiles;
        while let Some((barrel, by)) = self.burning.pop() {
            self.explode(self.stage.barrels[barrel] + Vec3::Z * BARREL[1] / 2.0, BARREL_BLAST, by, events);
        }
    }

    /// Returns whether it flies on.
    fn fly(&mut self, projectile: &mut Projectile, events: &mut Events) -> bool {
        let Projectile { owner, shot, position: from, .. } = *projectile;
        if shot.homing > 0.0 {
            self.home(projectile);
        }
        let fall = Vec3::NEG_Z * shot.gravity * TICK;
        let to = from + (projectile.velocity + fall / 2.0) * TICK;
        projectile.velocity += fall;
        let wall = self.stage.solids.impact(from, to);
        let struck = self
            .first_struck(owner, [from, to], true)
            .filter(|hit| !shot.is_timed && wall.is_none_or(|wall| hit.0 <= wall.0));
        projectile.position = match (struck, wall) {
            (Some((fraction, _)), _) => from.lerp(to, fraction),
            (None, Some((fraction, normal))) => from.lerp(to, fraction) + normal * 0.05,
            (None, None) => to,
        };
        if let Some((_, struck)) = struck {
            self.strike(struck, owner, projectile.damage, -projectile.velocity, events);
        } else if projectile.ends > self.tick && (wall.is_none() || shot.gravity > 0.0) {
            projectile.velocity =
                wall.map_or(projectile.velocity, |(_, normal)| projectile.velocity.reflect(normal) * 0.45);
            return true;
        }
        if shot.is_timed {
            events.tell(owner, if shot.speed == 0.0 { "exploded" } else { "had a grenade go off" });
        }
        shot.blast.into_iter().for_each(|blast| self.explode(projectile.position, blast, owner, events));
        false
    }

    fn home(&self, projectile: &mut Projectile) {
        let (from, way, owner) =
            (projectile.position, projectile.velocity.normalize_or_zero(), &self.fighters[projectile.owner]);
        let near = self
            .fighter_grid
            .near(from, 30.0)
            .filter(|&other| other != projectile.owner)
            .map(|other| &self.fighters[other]);
        let enemies = near.filter(|other| other.is_alive() && !other.is_with(owner)).map(|enemy| enemy.motion.centre());
        let ahead = enemies
            .filter(|&at| (at - from).normalize_or_zero().dot(way) > 0.7 && self.stage.solids.ray(from, at).is_none());
        if let Some(quarry) = ahead.min_by(|one, other| one.distance(from).total_cmp(&other.distance(from))) {
            let swerve = ((quarry - from).normalize_or_zero() - way)
                .clamp_length_max((projectile.shot.homing * TICK).to_radians());
            projectile.velocity = (way + swerve).normalize_or_zero() * projectile.shot.speed;
        }
    }

    fn explode(&mut self, at: Vec3, blast: Blast, by: usize, events: &mut Events) {
        self.sounds.push(Sound::new("explosion", at, LOUDEST));
        self.tracers.push(Tracer::Explosion(at, blast.radius));
        let (stage, grid) = (self.stage.clone(), std::mem::take(&mut self.fighter_grid));
        for victim in grid.near(at, blast.radius + 1.0) {
            let motion = &mut self.fighters[victim].motion;
            let body = bounds(motion.position, motion.radius, motion.height);
            let damage = blast.damage * (1.0 - at.clamp(body.mins, body.maxs).distance(at) / blast.radius);
            if damage > 0.0 && stage.solids.ray(at, motion.centre()).is_none() {
                let towards = at - motion.centre();
                motion.velocity -= towards.normalize_or_zero() * damage * SHOVE;
                self.wound(
                    victim,
                    by,
                    (if victim == by { damage / 2.0 } else { damage }) as i32,
                    Some(towards),
                    events,
                );
            }
        }
        self.fighter_grid = grid;
        for barrel in stage.barrel_grid.near(at, blast.radius / 2.0) {
            if stage.solids.ray(at, stage.barrels[barrel] + Vec3::Z * BARREL[1] / 2.0).is_none() {
                self.strike(Struck::Barrel(barrel), by, 0, Vec3::ZERO, events);
            }
        }
    }
}
