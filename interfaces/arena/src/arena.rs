//! One match, and what happens in a tick of it.

use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;
use serde::Deserialize;
use tercel_api::{Draw, Events, PLAYER_COLOURS, Picture, Random, Scene, Senses, Standing, Vocabulary};
use tercel_body::{Build, Controls, Keys, Posture, Simulation, Sound, Speech, Terrain, heading, orientation};

use crate::{
    cast::Due,
    combat::{BARREL, Projectile, Tracer},
    everyday::{self, SLEEP},
    fighter::{Fighter, Life},
    grid::Grid,
    items::{Goods, ITEM, RESPAWN},
    movement::{Motion, Movement},
    stage::Stage,
};

const NAME: &str = "arena";
/// How far the sounds of moving carry, and how far speech does.
pub(crate) const FOOTSTEPS: f32 = 16.0;
pub(crate) const EARSHOT: f32 = 30.0;
/// Slower than this, a player makes no sound.
const STEALTHY: f32 = 5.5;
/// Landing faster than this hurts, by this much for each metre a second.
const HARD_LANDING: (f32, f32) = (15.0, 4.0);
/// How many starts are drawn for a player that comes back. It gets the one farthest from an enemy.
const DRAWS: usize = 3;
/// Fewer players than this are not worth waking another thread for.
const SMALLEST_SHARE: usize = 128;

/// The rules of a match.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Rules {
    /// How many teams the players are dealt into, in turn. With fewer than two, it is each for itself.
    pub teams: u8,
    /// Whether a player can hurt its own team.
    pub friendly_fire: bool,
    /// The ticks until the dead come back, if they do.
    pub respawn: Option<u32>,
    /// Whether bodies are given the level's graph. If not, each learns its own.
    pub charted: bool,
    /// The shots that a weapon fires before it must be reloaded, if it must be.
    pub magazine: Option<u32>,
    /// The time of day, if there is one.
    pub day: Option<Day>,
}

/// How a day goes.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Day {
    /// The ticks in an hour.
    pub hour: u32,
    /// The hour at which the match starts.
    pub start: f64,
    /// The hours at which jukeboxes start and stop.
    #[serde(default)]
    pub music: Option<(f64, f64)>,
}

impl Rules {
    /// Each team has a colour, and there are this many. More teams count as this many.
    pub const MOST_TEAMS: u8 = PLAYER_COLOURS.len() as u8;
}

impl Default for Rules {
    fn default() -> Self {
        Self { teams: 0, friendly_fire: true, respawn: Some(20), charted: true, magazine: None, day: None }
    }
}

/// One match. Entities are numbered with the players first, then the items, the barrels and the furniture.
#[derive(Clone, Debug)]
pub struct Arena {
    pub(crate) stage: Arc<Stage>,
    pub(crate) rules: Rules,
    pub(crate) random: Random,
    pub(crate) tick: u64,
    pub(crate) fighters: Vec<Fighter>,
    /// The teams' names.
    pub(crate) teams: Vec<String>,
    /// How many of the players are of a cast, the places that all of them know, and the host's orders to come.
    pub(crate) cast_size: usize,
    pub(crate) places: Vec<(String, Vec3)>,
    pub(crate) cues: Vec<Due>,
    /// By piece of furniture.
    pub(crate) opened: Vec<bool>,
    /// Each one's body before this tick's move. All move against these, so the order in which they do is of no account.
    pub(crate) before: Vec<Option<Motion>>,
    /// The tick from which each item is there, and each barrel.
    pub(crate) items: Vec<u64>,
    pub(crate) barrels: Vec<u64>,
    /// Barrels that are about to go off, each with the player to blame.
    pub(crate) burning: Vec<(usize, usize)>,
    pub(crate) projectiles: Vec<Projectile>,
    pub(crate) launched: u32,
    /// Of the last tick.
    pub(crate) sounds: Vec<Sound>,
    pub(crate) messages: Vec<(usize, Speech)>,
    pub(crate) tracers: Vec<Tracer>,
    pub(crate) radio_calls: [usize; PLAYER_COLOURS.len()],
    pub(crate) fighter_grid: Grid,
    pub(crate) projectile_grid: Grid,
    pub(crate) sound_grid: Grid,
}

impl Arena {
    /// A match that is about to begin. Players are named after colours.
    pub fn new(stage: &Arc<Stage>, rules: Rules, players: usize, seed: u64) -> Self {
        let (fighters, before, burning, projectiles, sounds, messages, tracers) = Default::default();
        let (places, cues, radio_calls) = Default::default();
        let teams = PLAYER_COLOURS
            .iter()
            .take(if rules.teams > 1 { rules.teams.into() } else { 0 })
            .map(|colour| colour.0.into())
            .collect();
        let grid = Grid::new(stage.extent());
        let mut arena = Self {
            stage: stage.clone(),
            rules: Rules { teams: rules.teams.min(Rules::MOST_TEAMS), ..rules },
            random: Random::new(seed),
            tick: 0,
            fighters,
            teams,
            cast_size: 0,
            places,
            cues,
            opened: vec![false; stage.props.len()],
            radio_calls,
            before,
            items: vec![0; stage.items.len()],
            barrels: vec![0; stage.barrels.len()],
            burning,
            projectiles,
            launched: 0,
            sounds,
            messages,
            tracers,
            fighter_grid: grid.clone(),
            projectile_grid: grid.clone(),
            sound_grid: grid,
        };
        arena.seat(players);
        arena
    }

    /// The sensors and commands of any match.
    pub fn vocabulary(movement: Movement) -> Vocabulary {
        everyday::extend(tercel_body::vocabulary(NAME, &movement.build()))
    }

    fn seat(&mut self, players: usize) {
        let (teams, mut order) = (usize::from(self.rules.teams), Vec::from_iter(0..self.stage.spawns.len()));
        (1..order.len()).for_each(|last| order.swap(last, self.random.below(last as u64 + 1) as usize));
        let mut next = 0;
        for player in 0..players {
            let team = (teams > 1).then(|| (player % teams) as u32);
            let (colours, is_numbered) =
                if teams > 1 { (teams, true) } else { (PLAYER_COLOURS.len(), players > PLAYER_COLOURS.len()) };
            let number = if is_numbered { (player / colours + 1).to_string() } else { String::new() };
            let starts = (next..next + order.len()).map(|turn| (turn, order[turn % order.len()]));
            let (turn, start) = starts.clone().find(|&(_, start)| self.admits(start, team)).unwrap_or((next, order[0]));
            next = turn + 1;
            let motion = self.entrance(start);
            self.fighters.push(Fighter::new(format!("{}{number}", PLAYER_COLOURS[player % colours].0), team, motion));
        }
        self.index();
    }

    /// A team keeps to its own starts and the common ones. Without teams, all are common.
    fn admits(&self, start: usize, team: Option<u32>) -> bool {
        self.stage.spawns[start].1.zip(team).is_none_or(|(owner, team)| owner == team)
    }

    /// A body at a start, facing the longest open way.
    fn entrance(&mut self, start: usize) -> Motion {
        let place = self.stage.spawns[start].0;
        // Two that start together are set a little apart, so that each has a direction to leave the other in.
        let place = place + orientation(360.0 * self.random.fraction() as f32, 0.0) * Vec3::X * 0.2;
        let ways = (0..8_u8).map(|eighth| orientation(45.0 * f32::from(eighth), 0.0));
        let room = |way| self.stage.ray(place + Vec3::Z, place + Vec3::Z + way * Vec3::X * 40.0).unwrap_or(1.0);
        let way = ways.max_by(|&one, &other| room(one).total_cmp(&room(other))).unwrap_or_default();
        Motion::new(self.stage.movement, place, way)
    }

    /// Stands a player still at a place, facing a heading.
    ///
    /// # Panics
    /// If there is no such player.
    pub fn place(&mut self, player: usize, position: Vec3, heading: f32) {
        self.fighters[player].motion = Motion::new(self.stage.movement, position, orientation(heading, 0.0));
        self.index();
    }

    /// Gives a player what an item of this marker holds. Returns false if that does it no good, or there is no such item.
    ///
    /// # Panics
    /// If there is no such player.
    pub fn give(&mut self, player: usize, marker: char) -> bool {
        Goods::marked(marker).is_some_and(|goods| goods.give(&mut self.fighters[player], self.stage.movement))
    }

    /// Sets a player's health, to 1 or more.
    ///
    /// # Panics
    /// If there is no such player.
    pub fn set_health(&mut self, player: usize, health: i32) {
        self.fighters[player].health = health.max(1);
    }

    pub(crate) fn index(&mut self) {
        self.fighter_grid.fill(self.fighters.iter().map(|fighter| fighter.motion.position));
    }

    /// The players, starting from another in each tick, so that none always wins a tie.
    fn turns(&self) -> impl Iterator<Item = usize> + use<> {
        let (players, tick) = (self.fighters.len(), self.tick as usize);
        (0..players).map(move |turn| (turn + tick) % players)
    }

    pub(crate) fn sound(&mut self, kind: &'static str, player: usize, radius: f32) {
        let mut sound = Sound::new(kind, self.fighters[player].motion.centre(), radius);
        (sound.source, sound.team) = (Some(player as u32), self.fighters[player].team);
        self.sounds.push(sound);
    }

    /// A sound that those ahead of the player can tell is aimed at them.
    pub(crate) fn aimed_sound(&mut self, kind: &'static str, player: usize, radius: f32) {
        let (muzzle, ahead) = (self.muzzle(player), self.fighters[player].motion.orientation * Vec3::X);
        self.sound(kind, player, radius);
        self.sounds.last_mut().into_iter().for_each(|sound| (sound.position, sound.direction) = (muzzle, Some(ahead)));
    }

    pub(crate) fn barrel_id(&self, barrel: usize) -> u32 {
        (self.fighters.len() + self.items.len() + barrel) as u32
    }

    fn move_fighters(&mut self, controls: &[Controls]) {
        self.before.clear();
        self.before.extend(self.fighters.iter().map(|fighter| fighter.is_alive().then_some(fighter.motion)));
        let (mut fighters, idle, mut lying) =
            (std::mem::take(&mut self.fighters), Controls::default(), Controls::default());
        lying.keys = Keys::PRONE;
        let first_barrel = fighters.len() + self.items.len();
        let step = |(player, (fighter, controls)): (usize, (&mut Fighter, &Controls))| {
            let controls = if fighter.person.pastime == Some(SLEEP) { &lying } else { controls };
            let (Fighter { motion, touched, .. }, place) =
                (&mut *fighter, self.before[player].map(|motion| motion.position));
            let others =
                place.into_iter().flat_map(|place| self.fighter_grid.near(place, 3.0)).filter(|&other| other != player);
            let others =
                others.filter_map(|other| self.before[other].map(|it| (other, it.position, [it.radius, it.height])));
            let barrels =
                self.stage.barrel_grid.near(motion.position, 3.0).filter(|&barrel| self.barrels[barrel] <= self.tick);
            let barrels = barrels.map(|barrel| (first_barrel + barrel, self.stage.barrels[barrel], BARREL));
            let near: arrayvec::ArrayVec<_, 8> = others.chain(barrels).take(8).collect();
            motion.advance(self.stage.movement, &self.stage.solids, place.map_or(&idle, |_| controls), |motion| {
                for &(id, position, size) in &near {
                    *touched = deflect(motion, position, size).map(|towards| (id as u32, towards)).or(*touched);
                }
            });
            if fighter.is_alive() {
                fighter.note_progress(controls.keys);
            }
        };
        if fighters.len() < 2 * SMALLEST_SHARE {
            fighters.iter_mut().zip(controls).enumerate().for_each(step);
        } else {
            fighters.par_iter_mut().zip(controls).enumerate().with_min_len(SMALLEST_SHARE).for_each(step);
        }
        self.fighters = fighters;
        self.index();
    }

    /// What follows from a move: noise, a hard landing, and items.
    fn arrive(&mut self, player: usize, events: &mut Events) {
        let (motion, stage) = (self.fighters[player].motion, self.stage.clone());
        let is_flying = stage.movement == Movement::Flight;
        let is_loud = motion.velocity.length() > STEALTHY
            && (is_flying || motion.is_on_ground && motion.posture == Posture::Stand);
        if is_loud && (self.tick + player as u64).is_multiple_of(4) {
            self.sound(if is_flying { "engine" } else { "footsteps" }, player, FOOTSTEPS);
        }
        // It is the whole way that counts, since a runner covers more than an item's width in a tick.
        let start = self.before[player].map_or(motion.centre(), |before| before.centre());
        for item in stage.item_grid.near(motion.position, 5.0) {
            let (position, goods) = stage.items[item];
            let (offset, way) = (position + Vec3::Z * motion.height / 2.0 - start, motion.centre() - start);
            let passing = offset - way * (offset.dot(way) / way.length_squared().max(1e-6)).clamp(0.0, 1.0);
            let is_touched = self.items[item] <= self.tick && passing.length() < motion.radius + ITEM[0] + 0.2;
            if is_touched && goods.give(&mut self.fighters[player], stage.movement) {
                self.items[item] = self.tick + u64::from(RESPAWN);
                self.fighters[player].record.items += 1;
                self.sound("pickup", player, FOOTSTEPS);
            }
        }
        if motion.landing > HARD_LANDING.0 {
            self.wound(
                player,
                player,
                ((motion.landing - HARD_LANDING.0) * HARD_LANDING.1).ceil() as i32,
                None,
                events,
            );
        }
    }

    fn respawn(&mut self, player: usize) {
        let (team, starts) = (self.fighters[player].team, self.stage.spawns.len());
        let mut best = (-1.0, 0);
        for _ in 0..DRAWS {
            let drawn = self.random.below(starts as u64) as usize;
            let start = (drawn..starts).chain(0..drawn).find(|&start| self.admits(start, team)).unwrap_or(drawn);
            let place = self.stage.spawns[start].0;
            let near = self.fighter_grid.near(place, EARSHOT).map(|other| &self.fighters[other]);
            let enemies = near.filter(|other| other.is_alive() && !other.is_with(&self.fighters[player]));
            let room = enemies.map(|enemy| enemy.motion.position.distance(place)).fold(EARSHOT, f32::min);
            best = if room > best.0 { (room, start) } else { best };
        }
        let motion = self.entrance(best.1);
        self.fighters[player].revive(motion, self.stage.movement);
    }
}

/// Turns a body aside from an upright cylinder that it has met, and returns the direction of that.
fn deflect(motion: &mut Motion, position: Vec3, [radius, height]: [f32; 2]) -> Option<Vec3> {
    let offset = position - motion.position;
    let depth = motion.radius + radius - offset.truncate().length();
    if depth <= 0.0 || offset.z >= motion.height || -offset.z >= height {
        return None;
    }
    let towards = orientation(heading(offset), 0.0) * Vec3::X;
    motion.velocity -= towards * (motion.velocity.dot(towards) + 4.0 * depth).max(0.0);
    Some(towards)
}

impl Simulation for Arena {
    fn name(&self) -> &str {
        NAME
    }

    fn build(&self) -> Build {
        let mut build = self.stage.build();
        build.graph = build.graph.filter(|_| self.rules.charted);
        build
    }

    fn players(&self) -> usize {
        self.fighters.len()
    }

    fn advance(&mut self, controls: &[Controls], events: &mut Events) {
        self.tick += 1;
        self.sounds.clear();
        self.messages.clear();
        self.tracers.clear();
        self.radio_calls.fill(0);
        for (fighter, controls) in self.fighters.iter_mut().zip(controls) {
            (fighter.hurt, fighter.touched, fighter.person.order) = Default::default();
            fighter.inbox.clear();
            let turn = if self.stage.movement == Movement::Foot { Controls::turn_walker } else { Controls::turn_flyer };
            if fighter.is_alive() && [controls.yaw, controls.pitch, controls.roll] != [0.0; 3] {
                fighter.motion.orientation = turn(controls, fighter.motion.orientation);
            }
        }
        // Whoever was alive when it chose to fire does so, so two can kill each other.
        self.before.clear();
        self.before.extend(self.fighters.iter().map(|fighter| fighter.is_alive().then_some(fighter.motion)));
        for player in self.turns() {
            if self.before[player].is_some() {
                self.handle_weapons(player, &controls[player], events);
                self.handle_explosives(player, &controls[player], events);
                self.live(player, &controls[player], events);
                self.signal(player, &controls[player], events);
            }
        }
        self.move_fighters(controls);
        self.move_projectiles(events);
        self.tick_fuses();
        self.play_music();
        self.cue(events);
        for player in self.turns() {
            match self.fighters[player].life {
                Life::Alive => self.arrive(player, events),
                Life::Dead(until) if until <= self.tick => self.respawn(player),
                _ => {}
            }
        }
        self.index();
        self.projectile_grid.fill(self.projectiles.iter().map(|projectile| projectile.position));
        self.sound_grid.fill(self.sounds.iter().map(|sound| sound.position));
    }

    fn extend(&self, vocabulary: Vocabulary) -> Vocabulary {
        everyday::extend(vocabulary)
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        self.sense_everyday(player, senses);
    }

    fn is_playing(&self, player: usize) -> bool {
        self.fighters[player].life != Life::Gone
    }

    fn standing(&self, player: usize) -> Standing {
        let (fighter, record) = (&self.fighters[player], self.fighters[player].record);
        let mut standing = Standing::new(&fighter.name, fighter.score() as f64).with([
            ("frags", record.frags),
            ("deaths", record.deaths),
            ("damage", record.damage),
            ("items", record.items),
            ("stuck", record.stuck),
        ]);
        standing.team = fighter.team.map(|team| self.teams[team as usize].clone());
        standing
    }

    fn map(&self, scene: &mut Scene) {
        self.stage.draw_map(scene);
    }

    fn scene(&self, scene: &mut Scene) {
        self.draw_scene(scene);
    }
}

impl Draw for Arena {
    fn draw(&self) -> Picture {
        self.draw_picture()
    }
}
