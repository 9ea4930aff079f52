//! One match, and the order of what happens in a tick of it.

use std::sync::Arc;

use glam::Vec3;
use tercel_api::{Draw, Events, Picture, Scene, Senses, Standing, Vocabulary};
use tercel_body::{Build, Controls, Entity, Keys, Order, Simulation, orientation};

use crate::{
    cast::{self, Cast, CastError, Schedule},
    collisions,
    combat::Combat,
    drawing, entities,
    everyday::{self, Everyday},
    explosives,
    fighter::Life,
    grid::Grid,
    items::Pickup,
    machinery::Machinery,
    messages::Messages,
    motion::Motion,
    movement::Movement,
    rules::Rules,
    spawning,
    stage::Stage,
    state::MatchState,
};

const NAME: &str = "arena";
/// Fewer players than this are not worth waking another thread for.
const CROWD: usize = 1_000;

/// One match.
///
/// ```
/// use tercel_api::Events;
/// use tercel_arena::{Arena, Level, Movement, Rules, Stage};
/// use tercel_body::{Controls, Keys, Simulation, Vec3, World};
///
/// let stage = Stage::new(&Level::new(&[".S.........."]), Movement::Foot, 1)?;
/// let mut arena = Arena::new(&stage, Rules::default(), 1, 7);
/// arena.place(0, Vec3::ZERO, 0.0);
///
/// let mut controls = [Controls::default()];
/// controls[0].keys = Keys::FORWARD;
/// for _ in 0..10 {
///     arena.advance(&controls, &mut Events::default());
/// }
/// assert!(arena.player(0).entity.position.x > 3.0);
/// # Ok::<(), tercel_arena::LevelError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Arena {
    pub(crate) state: MatchState,
    pub(crate) combat: Combat,
    pub(crate) everyday: Everyday,
    pub(crate) messages: Messages,
    /// The players as others see them. It must be [refilled](Self::index_actors) whenever one has changed.
    pub(crate) actors: Grid<Entity>,
    schedule: Schedule,
    machinery: Machinery,
    /// Who has been given an order by the host since the last tick, and its name.
    ordered: Vec<(usize, String)>,
}

impl Arena {
    /// A match that is about to begin. Players are named after colours.
    pub fn new(stage: &Arc<Stage>, rules: Rules, players: usize, seed: u64) -> Self {
        let mut state = MatchState::new(stage, rules, seed);
        spawning::add_players(&mut state, players);
        let mut arena = Self {
            state,
            actors: Grid::new(stage.extent()),
            combat: Combat::new(stage),
            everyday: Everyday::new(stage),
            messages: Messages::default(),
            schedule: Schedule::default(),
            machinery: Machinery::new(&stage.devices),
            ordered: Vec::new(),
        };
        arena.index_actors();
        arena
    }

    /// Makes its first players the members of a cast, before the match begins. From then on it tells more of what happens.
    pub fn with_cast(mut self, cast: &Cast) -> Result<Self, CastError> {
        cast::apply(cast, &mut self.state, &mut self.everyday, &mut self.schedule)?;
        self.index_actors();
        Ok(self)
    }

    /// The sensors and commands of any match.
    pub fn vocabulary(movement: Movement) -> Vocabulary {
        everyday::extend(tercel_body::vocabulary(NAME, &movement.build()))
    }

    /// Stands a player still at a place, facing a heading.
    ///
    /// # Panics
    /// If there is no such player.
    pub fn place(&mut self, player: usize, position: Vec3, heading: f32) {
        self.state.fighters[player].motion =
            Motion::new(self.state.stage.movement, position, orientation(heading, 0.0));
        self.state.index_fighters();
        self.index_actors();
    }

    /// Gives a player what an item of this marker holds. Returns false if that does it no good, or there is no such item.
    ///
    /// # Panics
    /// If there is no such player.
    pub fn give(&mut self, player: usize, marker: char) -> bool {
        Pickup::marked(marker)
            .is_some_and(|pickup| self.state.fighters[player].pick_up(pickup, self.state.stage.movement))
    }

    /// Sets a player's health, to 1 or more.
    ///
    /// # Panics
    /// If there is no such player.
    pub fn set_health(&mut self, player: usize, health: i32) {
        self.state.fighters[player].health = health.max(1);
        self.index_actors();
    }

    /// The names of the others of a player's team.
    ///
    /// # Panics
    /// If there is no such player.
    pub fn teammates(&self, player: usize) -> impl Iterator<Item = &str> {
        let (own, others) = (&self.state.fighters[player], self.state.fighters.iter().enumerate());
        others.filter(move |&(other, it)| other != player && it.is_teammate_of(own)).map(|(_, it)| &*it.name)
    }

    /// Has a player give an order to those of its team whom that is for, and become their leader.
    ///
    /// # Panics
    /// If there is no such player.
    pub fn give_order(&mut self, officer: usize, order: &Order) {
        let order = order.clone().given_by(&entities::actor(&self.state, officer), self);
        let team = self.state.fighters[officer].team;
        for (player, soldier) in self.state.fighters.iter_mut().enumerate() {
            if player != officer && team.is_some() && soldier.team == team && order.is_for(&soldier.name) {
                soldier.person.leader = Some(officer);
                soldier.person.order = Some(order.clone());
                self.ordered.push((player, order.name.clone()));
            }
        }
    }

    /// Makes all the indexes follow a tick's changes. In a crowd, the largest is left to another thread.
    fn index_all(&mut self) {
        let Self { state, combat, actors, .. } = self;
        state.index_sounds();
        let mut fighter_grid = std::mem::take(&mut state.fighter_grid);
        let mut index_actors = || Self::fill_actors(actors, state);
        let mut index_rest = || {
            fighter_grid.fill(state.fighters.iter().map(|fighter| fighter.motion.position));
            combat.index_projectiles();
        };
        if state.fighters.len() < CROWD {
            index_actors();
            index_rest();
        } else {
            rayon::join(index_actors, index_rest);
        }
        state.fighter_grid = fighter_grid;
    }

    fn index_actors(&mut self) {
        Self::fill_actors(&mut self.actors, &self.state);
    }

    fn fill_actors(grid: &mut Grid<Entity>, state: &MatchState) {
        // One that has left is nowhere, but one that is dead for good lies where it fell.
        let is_there =
            |&player: &usize| state.fighters[player].life != Life::Gone || state.fighters[player].health == 0;
        let actors = (0..state.fighters.len()).filter(is_there).map(|player| entities::actor(state, player));
        grid.fill_with(actors.map(|actor| (actor.position, actor)));
    }

    /// Forgets the last tick's events, and turns the players.
    fn begin_tick(&mut self, controls: &[Controls]) {
        let state = &mut self.state;
        state.tick += 1;
        state.sounds.clear();
        self.messages.clear();
        self.combat.tracers.clear();
        let turn = if state.stage.movement == Movement::Foot { Controls::turn_walker } else { Controls::turn_flyer };
        for (fighter, controls) in state.fighters.iter_mut().zip(controls) {
            fighter.begin_tick();
            if fighter.is_alive() && [controls.yaw, controls.pitch, controls.roll] != [0.0; 3] {
                fighter.motion.orientation = turn(controls, fighter.motion.orientation);
            }
        }
    }

    /// Does all that a player's controls say, except to turn and to move.
    fn act(&mut self, player: usize, controls: &Controls, events: &mut Events) {
        let state = &mut self.state;
        self.combat.use_weapons(state, player, controls, events);
        explosives::use_explosives(&mut self.combat, state, player, controls, events);
        everyday::update_pastime(state, player, controls.keys, events);
        everyday::put_weapons_away(state, player, controls.keys, events);
        if controls.keys.contains(Keys::USE) && !explosives::throw_back(&mut self.combat, state, player, events) {
            self.everyday.search(state, player, events);
        }
        everyday::trade(state, player, controls.keys, events);
        everyday::watch_formation(state, player, events);
        self.messages.send(state, player, controls, events);
    }
}

impl Simulation for Arena {
    fn name(&self) -> &str {
        NAME
    }

    fn build(&self) -> Build {
        let mut build = self.state.stage.build();
        if !self.state.rules.charted {
            build.graph = None;
        }
        build
    }

    fn players(&self) -> usize {
        self.state.fighters.len()
    }

    fn advance(&mut self, controls: &[Controls], events: &mut Events) {
        self.ordered.drain(..).for_each(|(player, order)| events.tell(player, format!("was ordered: {order}")));
        self.begin_tick(controls);
        // Whoever was alive when it chose to fire does so, so two can kill each other.
        self.state.remember_motions();
        for player in self.state.turn_order() {
            if self.state.before[player].is_some() {
                self.act(player, &controls[player], events);
            }
        }
        let state = &mut self.state;
        collisions::move_fighters(state, controls);
        self.combat.move_projectiles(state, events);
        explosives::sound_fuses(&self.combat, state);
        everyday::play_music(state);
        self.schedule.give_due(state, events);
        for player in state.turn_order() {
            match state.fighters[player].life {
                Life::Alive => collisions::finish_move(state, player, events),
                Life::Dead(until) if until <= state.tick => spawning::respawn(state, player),
                _ => {}
            }
        }
        self.machinery.advance(state, controls, events);
        self.index_all();
    }

    fn extend(&self, vocabulary: Vocabulary) -> Vocabulary {
        everyday::extend(vocabulary)
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        self.everyday.sense(&self.state, player, senses);
    }

    fn is_playing(&self, player: usize) -> bool {
        self.state.fighters[player].life != Life::Gone
    }

    fn standing(&self, player: usize) -> Standing {
        let fighter = &self.state.fighters[player];
        let stats = fighter.stats;
        let mut standing = Standing::new(&fighter.name, fighter.score() as f64).with([
            ("frags", stats.frags),
            ("deaths", stats.deaths),
            ("damage", stats.damage),
            ("items", stats.items),
            ("stuck", stats.stuck),
        ]);
        standing.team = fighter.team.map(|team| self.state.teams[team as usize].clone());
        standing
    }

    fn map(&self, scene: &mut Scene) {
        self.state.stage.draw_map(scene);
    }

    fn scene(&self, scene: &mut Scene) {
        drawing::draw_scene(&self.state, &self.combat, scene);
    }
}

impl Draw for Arena {
    fn draw(&self) -> Picture {
        let players = (0..self.state.fighters.len()).map(|player| entities::actor(&self.state, player));
        drawing::draw_picture(&self.state, &self.combat, players)
    }
}
