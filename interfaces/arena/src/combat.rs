//! Firing, projectiles and explosions.

use glam::Vec3;
use tercel_api::Events;
use tercel_body::{Controls, Keys, Posture, Rotation, Sound, Terrain, orientation};

use crate::{
    fighter::Hand,
    grid::Grid,
    items::RESPAWN,
    keys::DRAW,
    movement::TICK,
    solids::{bounds, entry},
    stage::{BARREL, Stage},
    state::{FIGHTING, FOOTSTEPS, LOUDEST, MatchState},
    weapons::{Blast, Gun, Shot},
};

pub(crate) const BARREL_BLAST: Blast = Blast { radius: 5.0, damage: 110.0 };
/// The range of a weapon that hits at once.
const HITSCAN_RANGE: f32 = 120.0;
const WEAPON_CHANGE_TICKS: u64 = 3;
const MUZZLE_FLASH_TICKS: u64 = 5;
const RELOAD_TICKS: u64 = 12;
/// The speed that a point of blast damage gives.
const KNOCKBACK: f32 = 0.08;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Projectile {
    pub(crate) id: u32,
    pub(crate) owner: usize,
    pub(crate) position: Vec3,
    pub(crate) velocity: Vec3,
    pub(crate) shot: Shot,
    /// The damage of a direct hit.
    damage: i32,
    /// The tick in which it goes off or fades.
    pub(crate) ends: u64,
}

/// What the last tick's picture shows of the fighting.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Tracer {
    /// A player, and the ends of the line that it shot along.
    Shot(usize, [Vec3; 2]),
    /// A centre and a radius.
    Explosion(Vec3, f32),
}

/// What a shot can hit, besides a wall.
#[derive(Clone, Copy)]
enum Target {
    Fighter(usize),
    Barrel(usize),
}

/// All that is in the air or about to explode.
#[derive(Clone, Debug)]
pub(crate) struct Combat {
    pub(crate) projectiles: Vec<Projectile>,
    /// The projectiles as they were at the end of the last tick.
    pub(crate) projectile_grid: Grid,
    /// How many projectiles there have been.
    launched: u32,
    /// Barrels that are about to go off, each with the player to blame.
    burning: Vec<(usize, usize)>,
    pub(crate) tracers: Vec<Tracer>,
}

impl Combat {
    pub(crate) fn new(stage: &Stage) -> Self {
        Self {
            projectiles: Vec::new(),
            projectile_grid: Grid::new(stage.extent()),
            launched: 0,
            burning: Vec::new(),
            tracers: Vec::new(),
        }
    }

    pub(crate) fn index_projectiles(&mut self) {
        self.projectile_grid.fill(self.projectiles.iter().map(|projectile| projectile.position));
    }

    /// For each of a player's triggers, changes, reloads or fires its weapon as the controls say.
    pub(crate) fn use_weapons(
        &mut self,
        state: &mut MatchState,
        player: usize,
        controls: &Controls,
        events: &mut Events,
    ) {
        let guns = state.stage.movement.guns();
        let tick = state.tick;
        let triggers = [(controls.primary, Keys::FIRE), (controls.secondary, Keys::FIRE_SECONDARY)];
        for (slot, (wanted, trigger)) in triggers.into_iter().enumerate() {
            let fighter = &mut state.fighters[player];
            let hand = &mut fighter.hands[slot];
            let is_loaded = |&weapon: &usize| match (guns.get(weapon), fighter.shots.get(weapon)) {
                (Some(gun), Some(&Some(shots))) => gun.slot as usize == slot && (shots > 0 || gun.ammo.is_none()),
                _ => false,
            };
            // It takes the weapon that it asks for, or else the one in hand. An empty weapon gives way to the first that is not.
            let mut choices = [wanted.map(|id| id as usize), hand.weapon].into_iter().flatten().chain(0..guns.len());
            let Some(weapon) = choices.find(is_loaded) else { continue };
            let draws = fighter.person.is_holstered && controls.keys.intersects(trigger | DRAW);
            if draws {
                fighter.person.is_holstered = false;
            }
            if hand.weapon != Some(weapon) || draws {
                *hand = Hand { weapon: Some(weapon), ready: hand.ready.max(tick + WEAPON_CHANGE_TICKS), ..*hand };
                continue;
            }
            if hand.ready > tick {
                continue;
            }
            let magazine = state.rules.magazine;
            if controls.keys.contains(Keys::RELOAD) && hand.spent > 0 {
                hand.ready = tick + RELOAD_TICKS;
                hand.spent = 0;
                events.tell(player, "reloaded");
                state.make_sound("reload", player, FOOTSTEPS);
            } else if controls.keys.contains(trigger) && magazine.is_none_or(|magazine| hand.spent < magazine) {
                hand.ready = tick + u64::from(guns[weapon].period);
                if magazine.is_some() {
                    hand.spent += 1;
                }
                if let Some(shots) = &mut fighter.shots[weapon] {
                    *shots = shots.saturating_sub(1);
                }
                fighter.lit_until = tick + MUZZLE_FLASH_TICKS;
                let starts_burst = fighter.person.fired.is_none_or(|then| tick >= then + FIGHTING);
                fighter.person.fired = Some(tick);
                if starts_burst && state.cast_size > 0 {
                    events.tell(player, "fired");
                }
                self.fire(state, player, &guns[weapon], events);
            }
        }
    }

    /// Adds a projectile that leaves `position` in `direction` in this tick.
    pub(crate) fn launch(&mut self, tick: u64, owner: usize, shot: Shot, damage: i32, position: Vec3, direction: Vec3) {
        self.launched = self.launched.wrapping_add(1);
        // The id is scrambled, so that it does not tell how many shots were fired out of sight.
        let id = 1 << 31 | self.launched.wrapping_mul(0x2545_F491);
        let velocity = direction * shot.speed;
        let ends = tick + u64::from(shot.fuse);
        self.projectiles.push(Projectile { id, owner, position, velocity, shot, damage, ends });
    }

    fn fire(&mut self, state: &mut MatchState, player: usize, gun: &Gun, events: &mut Events) {
        let motion = state.fighters[player].motion;
        let from = state.muzzle(player);
        let steadiness = match motion.posture {
            Posture::Crouch => 0.6,
            Posture::Prone => 0.35,
            _ => 1.0,
        };
        state.make_aimed_sound("gunfire", player, LOUDEST);
        for pellet in 0..gun.pellets {
            let mut stray = || (2.0 * state.random.fraction() as f32 - 1.0) * gun.spread * steadiness;
            let direction = motion.orientation.compose(orientation(stray(), stray())).ahead();
            if let Some(shot) = gun.shot {
                self.launch(state.tick, player, shot, gun.damage, from, direction);
                continue;
            }
            let far = from + direction * HITSCAN_RANGE;
            let wall = from.lerp(far, state.ground().ray(from, far).unwrap_or(1.0));
            let hit = first_hit(state, player, [from, wall], false);
            if pellet % 4 == 0 {
                let end = from.lerp(wall, hit.map_or(1.0, |(fraction, _)| fraction));
                self.tracers.push(Tracer::Shot(player, [from, end]));
            }
            if let Some((_, target)) = hit {
                self.strike(state, target, player, gun.damage, -direction, events);
            }
        }
    }

    fn strike(
        &mut self,
        state: &mut MatchState,
        target: Target,
        by: usize,
        damage: i32,
        from: Vec3,
        events: &mut Events,
    ) {
        match target {
            Target::Fighter(victim) => state.wound(victim, by, damage, Some(from), events),
            Target::Barrel(barrel) => self.ignite(state, barrel, by),
        }
    }

    fn ignite(&mut self, state: &mut MatchState, barrel: usize, by: usize) {
        if state.is_barrel_present(barrel) {
            state.barrels[barrel] = state.tick + u64::from(RESPAWN);
            self.burning.push((barrel, by));
        }
    }

    /// Moves the projectiles on by a tick, and then sets off every barrel that has been hit, and those that they reach.
    pub(crate) fn move_projectiles(&mut self, state: &mut MatchState, events: &mut Events) {
        let mut projectiles = std::mem::take(&mut self.projectiles);
        projectiles.retain_mut(|projectile| self.fly(state, projectile, events));
        self.projectiles = projectiles;
        while let Some((barrel, by)) = self.burning.pop() {
            let centre = barrel_centre(&state.stage, barrel);
            self.explode(state, centre, BARREL_BLAST, by, events);
        }
    }

    /// Moves a projectile on by a tick. Returns whether it is still in the air.
    fn fly(&mut self, state: &mut MatchState, projectile: &mut Projectile, events: &mut Events) -> bool {
        let Projectile { owner, shot, position: from, .. } = *projectile;
        if shot.homing > 0.0 {
            steer_to_enemy(state, projectile);
        }
        let fall = Vec3::NEG_Z * shot.gravity * TICK;
        let to = from + (projectile.velocity + fall / 2.0) * TICK;
        projectile.velocity += fall;
        let wall = state.ground().impact(from, to);
        let hit = first_hit(state, owner, [from, to], true)
            .filter(|hit| !shot.is_timed && wall.is_none_or(|wall| hit.0 <= wall.0));
        projectile.position = match (hit, wall) {
            (Some((fraction, _)), _) => from.lerp(to, fraction),
            (None, Some((fraction, normal))) => from.lerp(to, fraction) + normal * 0.05,
            (None, None) => to,
        };
        let bounces = shot.gravity > 0.0;
        if let Some((_, target)) = hit {
            self.strike(state, target, owner, projectile.damage, -projectile.velocity, events);
        } else if projectile.ends > state.tick && (wall.is_none() || bounces) {
            if let Some((_, normal)) = wall {
                projectile.velocity = projectile.velocity.reflect(normal) * 0.45;
            }
            return true;
        }
        if shot.is_timed {
            events.tell(owner, if shot.speed == 0.0 { "exploded" } else { "had a grenade go off" });
        }
        if let Some(blast) = shot.blast {
            self.explode(state, projectile.position, blast, owner, events);
        }
        false
    }

    fn explode(&mut self, state: &mut MatchState, at: Vec3, blast: Blast, by: usize, events: &mut Events) {
        state.sounds.push(Sound::new("explosion", at, LOUDEST));
        self.tracers.push(Tracer::Explosion(at, blast.radius));
        let stage = state.stage.clone();
        // The grid is set aside, so that the state can change while it is searched. Wounding does not use it.
        let grid = std::mem::take(&mut state.fighter_grid);
        for victim in grid.near(at, blast.radius + 1.0) {
            let motion = &mut state.fighters[victim].motion;
            let body = bounds(motion.position, motion.radius, motion.height);
            let damage = blast.damage * (1.0 - at.clamp(body.mins, body.maxs).distance(at) / blast.radius);
            if damage > 0.0 && stage.ground(&state.movers).ray(at, motion.centre()).is_none() {
                let towards = at - motion.centre();
                motion.velocity -= towards.normalize_or_zero() * damage * KNOCKBACK;
                let damage = if victim == by { damage / 2.0 } else { damage };
                state.wound(victim, by, damage as i32, Some(towards), events);
            }
        }
        state.fighter_grid = grid;
        for barrel in stage.barrel_grid.near(at, blast.radius / 2.0) {
            if state.ground().ray(at, barrel_centre(&stage, barrel)).is_none() {
                self.ignite(state, barrel, by);
            }
        }
    }
}

fn barrel_centre(stage: &Stage, barrel: usize) -> Vec3 {
    stage.barrels[barrel] + Vec3::Z * BARREL[1] / 2.0
}

/// What a shot along a line hits first, and at what fraction of the way. If the shot `takes_time`, it travels for the whole
/// tick, during which the players move too.
fn first_hit(state: &MatchState, owner: usize, [from, to]: [Vec3; 2], takes_time: bool) -> Option<(f32, Target)> {
    let middle = from.midpoint(to);
    let reach = from.distance(to) / 2.0 + 3.0;
    let fighters =
        state.fighter_grid.near(middle, reach).filter(|&other| other != owner && state.fighters[other].is_alive());
    let fighters = fighters.filter_map(|other| {
        let now = state.fighters[other].motion;
        let before = state.before[other]?;
        let moved = if takes_time { now.position - before.position } else { Vec3::ZERO };
        Some((entry(&bounds(before.position, now.radius, now.height), from, to - moved)?, Target::Fighter(other)))
    });
    let barrels = state.stage.barrel_grid.near(middle, reach).filter(|&barrel| state.is_barrel_present(barrel));
    let barrels = barrels.filter_map(|barrel| {
        Some((entry(&bounds(state.stage.barrels[barrel], BARREL[0], BARREL[1]), from, to)?, Target::Barrel(barrel)))
    });
    fighters.chain(barrels).min_by(|one, other| one.0.total_cmp(&other.0))
}

/// Turns a homing projectile towards the nearest enemy that is ahead of it and in plain view.
fn steer_to_enemy(state: &MatchState, projectile: &mut Projectile) {
    let from = projectile.position;
    let direction = projectile.velocity.normalize_or_zero();
    let owner = &state.fighters[projectile.owner];
    let near = state.fighter_grid.near(from, 30.0).filter(|&other| other != projectile.owner);
    let enemies =
        near.map(|other| &state.fighters[other]).filter(|other| other.is_alive() && !other.is_teammate_of(owner));
    let ahead = enemies
        .map(|enemy| enemy.motion.centre())
        .filter(|&at| (at - from).normalize_or_zero().dot(direction) > 0.7 && state.ground().ray(from, at).is_none());
    if let Some(target) = ahead.min_by(|one, other| one.distance(from).total_cmp(&other.distance(from))) {
        let max_turn = (projectile.shot.homing * TICK).to_radians();
        let turn = ((target - from).normalize_or_zero() - direction).clamp_length_max(max_turn);
        projectile.velocity = (direction + turn).normalize_or_zero() * projectile.shot.speed;
    }
}
