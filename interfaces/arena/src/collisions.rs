//! Moving all the players through a tick, and what they run into on the way.
//!
//! A player moves against the others as they were before the move, so the result is the same on any number of threads.

use arrayvec::ArrayVec;
use glam::Vec3;
use rayon::prelude::*;
use tercel_api::Events;
use tercel_body::{Controls, Keys, Posture, Rotation, heading, orientation};

use crate::{
    fighter::{Fighter, Pastime},
    items::{ITEM, RESPAWN},
    motion::Motion,
    movement::Movement,
    stage::BARREL,
    state::{FOOTSTEPS, MatchState},
};

/// Slower than this, a player makes no sound.
const SILENT_SPEED: f32 = 5.5;
/// Landing faster than this hurts.
const SAFE_LANDING_SPEED: f32 = 15.0;
/// The damage for each metre a second beyond that.
const LANDING_DAMAGE: f32 = 4.0;
/// Fewer players than this are not worth waking another thread for.
const MIN_PER_THREAD: usize = 128;
/// A player can run into only so many others and barrels in one tick.
const MAX_OBSTACLES: usize = 8;

pub(crate) fn move_fighters(state: &mut MatchState, controls: &[Controls]) {
    state.remember_motions();
    let first_barrel = state.barrel_id(0) as usize;
    let mut fighters = std::mem::take(&mut state.fighters);
    let idle = Controls::default();
    let mut lying = Controls::default();
    lying.keys = Keys::PRONE;
    let step = |(player, (fighter, controls)): (usize, (&mut Fighter, &Controls))| {
        let controls = if !fighter.is_alive() {
            &idle
        } else if fighter.person.pastime == Some(Pastime::Sleep) {
            &lying
        } else {
            controls
        };
        let position = fighter.motion.position;
        // Each is an entity's id, its position, and its radius and height.
        let mut obstacles = ArrayVec::<_, MAX_OBSTACLES>::new();
        if fighter.is_alive() {
            let others = state.fighter_grid.near(position, 3.0).filter(|&other| other != player);
            let others = others
                .filter_map(|other| state.before[other].map(|body| (other, body.position, [body.radius, body.height])));
            obstacles.extend(others.take(MAX_OBSTACLES));
        }
        let barrels = state.stage.barrel_grid.near(position, 3.0).filter(|&barrel| state.is_barrel_present(barrel));
        let barrels = barrels.map(|barrel| (first_barrel + barrel, state.stage.barrels[barrel], BARREL));
        obstacles.extend(barrels.take(obstacles.remaining_capacity()));
        fighter.motion.advance(state.ground(), controls, |motion| {
            for &(id, position, size) in &obstacles {
                if let Some(towards) = deflect(motion, position, size) {
                    fighter.touched = Some((id as u32, towards));
                }
            }
        });
        if fighter.is_alive() {
            fighter.note_progress(controls.keys);
        }
    };
    if fighters.len() < 2 * MIN_PER_THREAD {
        fighters.iter_mut().zip(controls).enumerate().for_each(step);
    } else {
        fighters.par_iter_mut().zip(controls).enumerate().with_min_len(MIN_PER_THREAD).for_each(step);
    }
    state.fighters = fighters;
    state.index_fighters();
}

/// Turns a body aside from an upright cylinder that it has met, and returns the cylinder's direction.
fn deflect(motion: &mut Motion, position: Vec3, [radius, height]: [f32; 2]) -> Option<Vec3> {
    let offset = position - motion.position;
    let depth = motion.radius + radius - offset.truncate().length();
    if depth <= 0.0 || offset.z >= motion.height || -offset.z >= height {
        return None;
    }
    let towards = orientation(heading(offset), 0.0).ahead();
    motion.velocity -= towards * (motion.velocity.dot(towards) + 4.0 * depth).max(0.0);
    Some(towards)
}

/// Applies what follows from a living player's move: its noise, the items on its way, and a hard landing.
pub(crate) fn finish_move(state: &mut MatchState, player: usize, events: &mut Events) {
    let motion = state.fighters[player].motion;
    let stage = state.stage.clone();
    let is_flying = stage.movement == Movement::Flight;
    let is_upright = motion.is_on_ground && motion.posture == Posture::Stand;
    let is_loud = motion.velocity.length() > SILENT_SPEED && (is_flying || is_upright);
    if is_loud && (state.tick + player as u64).is_multiple_of(4) {
        state.make_sound(if is_flying { "engine" } else { "footsteps" }, player, FOOTSTEPS);
    }
    // It is the whole way that counts, since a runner covers more than an item's width in a tick.
    let start = state.before[player].map_or(motion.centre(), |before| before.centre());
    let way = motion.centre() - start;
    for item in stage.item_grid.near(motion.position, 5.0) {
        let (position, pickup) = stage.items[item];
        let offset = position + Vec3::Z * motion.height / 2.0 - start;
        let closest = offset - way * (offset.dot(way) / way.length_squared().max(1e-6)).clamp(0.0, 1.0);
        let is_touched = state.is_item_present(item) && closest.length() < motion.radius + ITEM[0] + 0.2;
        if is_touched && state.fighters[player].pick_up(pickup, stage.movement) {
            state.items[item] = state.tick + u64::from(RESPAWN);
            state.fighters[player].stats.items += 1;
            state.make_sound("pickup", player, FOOTSTEPS);
        }
    }
    if motion.landing > SAFE_LANDING_SPEED {
        let damage = ((motion.landing - SAFE_LANDING_SPEED) * LANDING_DAMAGE).ceil() as i32;
        state.wound(player, player, damage, None, events);
    }
}
