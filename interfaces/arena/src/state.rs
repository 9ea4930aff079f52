//! The state that every part of a match reads and changes: the players, the level's items and the sounds.
//!
//! Entities are numbered with the players first, then the items, the barrels and the furniture.

use std::sync::Arc;

use glam::Vec3;
use parry3d::bounding_volume::Aabb;
use tercel_api::{Colour, Events, Feedback, PLAYER_COLOURS, Random};
use tercel_body::{Rotation, Sound};

use crate::{
    devices::Door,
    fighter::{Fighter, Life},
    grid::Grid,
    motion::Motion,
    rules::Rules,
    stage::Stage,
    terrain::Ground,
};

/// How far the sounds of moving carry.
pub(crate) const FOOTSTEPS: f32 = 16.0;
/// How far speech carries.
pub(crate) const EARSHOT: f32 = 30.0;
/// How far gunfire and explosions carry. No sound carries farther.
pub(crate) const LOUDEST: f32 = 50.0;
/// How near a player must be to use something.
pub(crate) const REACH: f32 = 2.0;
/// The ticks after a shot for which a player counts as fighting.
pub(crate) const FIGHTING: u64 = 30;

#[derive(Clone, Debug)]
pub(crate) struct MatchState {
    pub(crate) stage: Arc<Stage>,
    pub(crate) rules: Rules,
    pub(crate) random: Random,
    pub(crate) tick: u64,
    pub(crate) fighters: Vec<Fighter>,
    /// It must be [refilled](Self::index_fighters) whenever a player has moved.
    pub(crate) fighter_grid: Grid,
    /// The teams' names.
    pub(crate) teams: Vec<String>,
    /// How many of the players are members of a cast.
    pub(crate) cast_size: usize,
    /// Each living player's body before this tick's move. All move against these, so their order does not matter.
    pub(crate) before: Vec<Option<Motion>>,
    /// For each of the stage's items, the tick from which it is there.
    pub(crate) items: Vec<u64>,
    /// For each of the stage's barrels, the tick from which it is there.
    pub(crate) barrels: Vec<u64>,
    /// The doors that are shut and the lifts that are up.
    pub(crate) movers: Vec<Aabb>,
    /// The sounds of the last tick.
    pub(crate) sounds: Vec<Sound>,
    /// The sounds that carry no farther than footsteps, which are most, and the rest.
    pub(crate) quiet_sounds: Grid<Sound>,
    pub(crate) loud_sounds: Grid<Sound>,
}

impl MatchState {
    /// A match with no players yet.
    pub(crate) fn new(stage: &Arc<Stage>, rules: Rules, seed: u64) -> Self {
        let teams = if rules.teams > 1 { rules.teams.into() } else { 0 };
        Self {
            stage: stage.clone(),
            rules: Rules { teams: rules.teams.min(Rules::MAX_TEAMS), ..rules },
            random: Random::new(seed),
            tick: 0,
            fighters: Vec::new(),
            fighter_grid: Grid::new(stage.extent()),
            teams: PLAYER_COLOURS.iter().take(teams).map(|&(name, ..)| name.into()).collect(),
            cast_size: 0,
            before: Vec::new(),
            items: vec![0; stage.items.len()],
            barrels: vec![0; stage.barrels.len()],
            movers: stage.resting_movers.clone(),
            sounds: Vec::new(),
            quiet_sounds: Grid::new(stage.extent()),
            loud_sounds: Grid::new(stage.extent()),
        }
    }

    #[inline(always)]
    pub(crate) fn ground(&self) -> Ground<'_> {
        self.stage.ground(&self.movers)
    }

    pub(crate) fn index_fighters(&mut self) {
        self.fighter_grid.fill(self.fighters.iter().map(|fighter| fighter.motion.position));
    }

    pub(crate) fn index_sounds(&mut self) {
        for (grid, is_loud) in [(&mut self.quiet_sounds, false), (&mut self.loud_sounds, true)] {
            let sounds = self.sounds.iter().filter(|sound| (sound.radius > FOOTSTEPS) == is_loud);
            grid.fill_with(sounds.map(|sound| (sound.position, *sound)));
        }
    }

    /// Sets [`before`](Self::before) to the players as they are now.
    pub(crate) fn remember_motions(&mut self) {
        self.before.clear();
        self.before.extend(self.fighters.iter().map(|fighter| fighter.is_alive().then_some(fighter.motion)));
    }

    /// The players, starting from another in each tick, so that none always wins a tie.
    pub(crate) fn turn_order(&self) -> impl Iterator<Item = usize> + use<> {
        let players = self.fighters.len();
        let tick = self.tick as usize;
        (0..players).map(move |turn| (turn + tick) % players)
    }

    pub(crate) fn shut_doors(&self) -> impl Iterator<Item = &Door> {
        self.stage.devices.doors.iter().filter(|door| self.movers.contains(&door.bounds))
    }

    pub(crate) fn is_item_present(&self, item: usize) -> bool {
        self.items[item] <= self.tick
    }

    pub(crate) fn is_barrel_present(&self, barrel: usize) -> bool {
        self.barrels[barrel] <= self.tick
    }

    pub(crate) fn barrel_id(&self, barrel: usize) -> u32 {
        (self.fighters.len() + self.items.len() + barrel) as u32
    }

    pub(crate) fn prop_id(&self, prop: usize) -> u32 {
        self.barrel_id(self.barrels.len() + prop)
    }

    /// A player's entry in [`PLAYER_COLOURS`]: its team's, or else its own.
    pub(crate) fn colour(&self, player: usize) -> (&'static str, u8, Colour) {
        PLAYER_COLOURS[self.fighters[player].team.map_or(player, |team| team as usize) % PLAYER_COLOURS.len()]
    }

    pub(crate) fn muzzle(&self, player: usize) -> Vec3 {
        self.fighters[player].motion.position + Vec3::Z * self.fighters[player].eye(self.stage.movement)
    }

    fn sound_of(&self, kind: &'static str, player: usize, position: Vec3, radius: f32) -> Sound {
        let mut sound = Sound::new(kind, position, radius);
        sound.source = Some(player as u32);
        sound.team = self.fighters[player].team;
        sound
    }

    pub(crate) fn make_sound(&mut self, kind: &'static str, player: usize, radius: f32) {
        self.sounds.push(self.sound_of(kind, player, self.fighters[player].motion.centre(), radius));
    }

    /// Makes a sound that those ahead of the player can tell is aimed at them.
    pub(crate) fn make_aimed_sound(&mut self, kind: &'static str, player: usize, radius: f32) {
        let mut sound = self.sound_of(kind, player, self.muzzle(player), radius);
        sound.direction = Some(self.fighters[player].motion.orientation.ahead());
        self.sounds.push(sound);
    }

    /// Damages a player, and scores its death if it dies. `from` is the direction that the blow came from.
    pub(crate) fn wound(&mut self, victim: usize, by: usize, amount: i32, from: Option<Vec3>, events: &mut Events) {
        let is_friend = victim != by && self.fighters[victim].is_teammate_of(&self.fighters[by]);
        let is_enemy = victim != by && !is_friend;
        if amount <= 0 || !self.fighters[victim].is_alive() || (is_friend && !self.rules.friendly_fire) {
            return;
        }
        if is_enemy {
            self.fighters[by].stats.damage += i64::from(amount);
        }
        let fighter = &mut self.fighters[victim];
        fighter.take_damage(amount, from);
        fighter.person.wounded = Some(self.tick);
        if fighter.health > 0 {
            return;
        }
        fighter.life = self.rules.respawn.map_or(Life::Gone, |ticks| Life::Dead(self.tick + u64::from(ticks.max(1))));
        fighter.health = 0;
        fighter.stats.deaths += 1;
        if is_enemy {
            self.fighters[by].stats.frags += 1;
            events.tell_of(by, "fragged", victim);
            events.judge(by, Feedback::Victory);
        } else {
            self.fighters[by].stats.friendly_kills += 1;
            if is_friend {
                events.tell_of(by, "shot down its friend", victim);
            }
        }
        events.tell(victim, "died");
        events.judge(victim, Feedback::Defeat);
    }
}
