//! Makes a game of a world, by giving each of its players a body.

pub(crate) mod snapshot;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glam::Vec3;
use rayon::prelude::*;
use tercel_api::{
    Command, Draw, Events, Game, Picture, Point, Probe, Random, Scene, Senses, Standing, Status, Vocabulary,
};
use tercel_reflex::{Circuit, CircuitError, Port, Signal, Swarm};

use crate::{
    body::Body,
    controls::Controls,
    entity::Entity,
    geometry::{direction, heading},
    quaternion::Rotation,
    reflexes::{LEGS, SENSORS, override_legs},
    settings::{Build, Settings, SettingsError},
    vocabulary::vocabulary,
    world::World,
};

/// Fewer bodies than this are not worth waking another thread for.
const MIN_PER_THREAD: usize = 32;
/// With this many bodies, none is still in the processor's cache at its next turn.
const CROWD: usize = 512;
/// The side of a [`Game::area`], which is about as far as a body sees.
const AREA_SIDE: f32 = 48.0;
/// With more players than this, a scene leaves out their fields of view. A log has the circuits of only so many.
const MAX_VIEWS: usize = 16;
/// The rays in a drawn field of view.
const VIEW_RAYS: u8 = 12;
/// How far a field of view is drawn.
const VIEW_LENGTH: f32 = 14.0;

/// A world that moves on, tick by tick, as its players' controls say.
pub trait Simulation: World + Sync {
    /// The game's name.
    fn name(&self) -> &str;

    /// What its players are like.
    fn build(&self) -> Build;

    /// How many there are.
    fn players(&self) -> usize;

    /// Moves the world on by one tick.
    fn advance(&mut self, controls: &[Controls], events: &mut Events);

    /// A player's name and score.
    fn standing(&self, player: usize) -> Standing {
        let own = self.player(player);
        let name = own.details.name.map_or_else(|| format!("player-{}", player + 1), String::from);
        Standing::new(name, own.frags.unwrap_or(0) as f64)
    }

    /// The standings of those whom the game itself plays, such as its own bots.
    fn rivals(&self) -> Vec<Standing> {
        Vec::new()
    }

    /// Whether a player still takes part.
    fn is_playing(&self, _player: usize) -> bool {
        true
    }

    /// Why the game cannot go on, if it has broken down.
    fn fault(&self) -> Option<String> {
        None
    }

    /// Adds sensors of the game's own to the shooter vocabulary.
    fn extend(&self, vocabulary: Vocabulary) -> Vocabulary {
        vocabulary
    }

    /// Writes those sensors.
    fn sense(&self, _player: usize, _senses: &mut Senses) {}

    /// Draws what never changes, for a log's viewer. Places go [`on_page`].
    fn map(&self, _scene: &mut Scene) {}

    /// Draws the rest. The players' fields of view are drawn for it.
    fn scene(&self, scene: &mut Scene) {
        for player in 0..self.players() {
            let own = self.player(player).entity;
            scene.body(player, on_page(own.position), on_page(own.orientation.ahead()), own.radius, 0xD8DEE9);
        }
    }
}

/// Where a place is in a scene, whose y runs down the page.
pub fn on_page(place: Vec3) -> Point {
    [place.x, -place.y]
}

/// The text of a player's glyph, for a world that implements [`Draw`]: two characters that show which way it faces, or
/// that it is dead.
pub fn arrow(player: &Entity) -> &'static str {
    let eighth = (heading(player.orientation.ahead()) / 45.0 + 8.5) as usize % 8;
    if player.is_dead { "x " } else { ["@→", "@↗", "@↑", "↖@", "←@", "↙@", "@↓", "@↘"][eighth] }
}

/// A simulation and a [`Body`] for each of its players, which together are a `Game`.
///
/// This is the smallest world that will do: one player on an endless floor.
///
/// ```
/// use tercel_api::{Events, Game};
/// use tercel_body::{Build, Class, Controls, Embodied, Entity, Player, Settings, Simulation, Terrain, Vec3, World};
///
/// struct Plain(Entity);
///
/// impl Terrain for Plain {
///     fn ray(&self, _from: Vec3, _to: Vec3) -> Option<f32> {
///         None
///     }
///     fn step(&self, _from: Vec3, to: Vec3) -> Option<Vec3> {
///         Some(to.with_z(0.0))
///     }
/// }
///
/// impl World for Plain {
///     fn player(&self, _player: usize) -> Player<'_> {
///         Player::new(self.0)
///     }
///     fn entities(&self, _class: Class, _near: Vec3, _radius: f32, _visit: impl FnMut(Entity)) {}
/// }
///
/// impl Simulation for Plain {
///     fn name(&self) -> &str {
///         "plain"
///     }
///     fn build(&self) -> Build {
///         Build::walker(0.1, 5.0)
///     }
///     fn players(&self) -> usize {
///         1
///     }
///     fn advance(&mut self, controls: &[Controls], _events: &mut Events) {
///         self.0.orientation = controls[0].turn_walker(self.0.orientation);
///         self.0.velocity = controls[0].walking(self.0.orientation) * 5.0;
///         self.0.position += self.0.velocity * 0.1;
///     }
/// }
///
/// let world = Plain(Entity::new(0, Class::Actor, Vec3::ZERO));
/// let game = Embodied::new(world, Settings::default(), 1)?;
/// assert!(game.vocabulary().commands.contains_key("go"));
/// # Ok::<(), tercel_body::SettingsError>(())
/// ```
pub struct Embodied<W> {
    world: W,
    build: Arc<Build>,
    /// A session senses and commands through a shared reference, but for one player on one thread, so nobody waits.
    bodies: Vec<Mutex<Body>>,
    /// The controls of each body that has already been driven in this tick.
    driven: Vec<Mutex<Option<Controls>>>,
    controls: Vec<Controls>,
    /// The bodies' reflex circuits, and for a log the first few players' circuit states from before the last step.
    reflexes: Option<(Swarm, Vec<Vec<f32>>)>,
}

impl<W: Simulation> Embodied<W> {
    /// Each body gets a seed of its own, made from `seed`.
    pub fn new(world: W, settings: Settings, seed: u64) -> Result<Self, SettingsError> {
        let build = Arc::new(world.build());
        let mut seeds = Random::new(seed.rotate_left(17) ^ 2);
        let body = |player| Body::new(player, build.clone(), settings, seeds.bits()).map(Mutex::new);
        let bodies: Vec<_> = (0..world.players()).map(body).collect::<Result<_, _>>()?;
        let driven = bodies.iter().map(|_| Mutex::default()).collect();
        Ok(Self { driven, controls: vec![Controls::default(); bodies.len()], world, build, bodies, reflexes: None })
    }

    /// Checks that a circuit has no sensor but a body's: `projectile`, `enemy` and `wall`.
    pub fn check_reflexes(circuit: &Circuit) -> Result<(), CircuitError> {
        circuit.check_sensors("a body", &SENSORS)
    }

    /// Gives every body a reflex circuit. Its actuator `legs` overrides the position servo while it is active.
    pub fn with_reflexes(mut self, circuit: &Circuit) -> Result<Self, CircuitError> {
        Self::check_reflexes(circuit)?;
        for player in 0..self.bodies.len() {
            self.body(player).enable_reflexes();
        }
        let watched = vec![circuit.first_state(); self.bodies.len().min(MAX_VIEWS)];
        self.reflexes = Some((Swarm::new(circuit, self.bodies.len()), watched));
        Ok(self)
    }

    fn step_reflexes(&mut self, tunings: &[Vec<(Port, Signal)>]) {
        let Some((swarm, watched)) = &mut self.reflexes else { return };
        let sensors = SENSORS.map(|name| swarm.circuit().sensor(name));
        for (player, (body, tunings)) in self.bodies.iter_mut().zip(tunings).enumerate() {
            let stimuli = body.get_mut().unwrap_or_else(PoisonError::into_inner).stimuli(&self.world);
            let sensed = sensors.into_iter().zip(stimuli).filter_map(|(port, signal)| Some((port?, signal)));
            for (port, signal) in sensed.chain(tunings.iter().copied()) {
                swarm.set(player, port, signal);
            }
        }
        for (player, state) in watched.iter_mut().enumerate() {
            swarm.copy_state(player, state);
        }
        swarm.step();
    }

    /// The world.
    pub fn world(&self) -> &W {
        &self.world
    }

    /// The world, to change between ticks. Its number of players must stay the same.
    pub fn world_mut(&mut self) -> &mut W {
        &mut self.world
    }

    /// A player's body.
    ///
    /// # Panics
    /// If there is no such player.
    pub fn body(&self, player: usize) -> MutexGuard<'_, Body> {
        self.bodies[player].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What each player did in the last tick.
    pub fn controls(&self) -> &[Controls] {
        &self.controls
    }

    fn draw_view(&self, player: usize, scene: &mut Scene) {
        let body = self.body(player);
        let eyes = self.world.player(player).eyes();
        let ahead = heading(body.gaze(&self.world));
        let width = body.settings().field_of_view;
        let mut outline = [on_page(eyes); VIEW_RAYS as usize + 2];
        for (ray, corner) in (0..=VIEW_RAYS).zip(&mut outline) {
            let end =
                eyes + direction(ahead + width * (f32::from(ray) / f32::from(VIEW_RAYS) - 0.5), 0.0) * VIEW_LENGTH;
            // Coarse numbers make a smaller log.
            *corner = on_page((eyes.lerp(end, self.world.ray(eyes, end).unwrap_or(1.0)) * 8.0).round() / 8.0);
        }
        scene.sight(player, &outline);
    }
}

impl<W: Simulation> Game for Embodied<W> {
    type Controls = Vec<(Port, Signal)>;

    fn vocabulary(&self) -> Vocabulary {
        self.world.extend(vocabulary(self.world.name(), &self.build))
    }

    fn players(&self) -> usize {
        self.bodies.len()
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        let mut body = self.body(player);
        if self.players() >= CROWD {
            body.warm();
        }
        body.sense(&self.world, senses);
        if let Some((swarm, _)) = &self.reflexes {
            swarm.sense(player..player + 1, senses);
        }
        self.world.sense(player, senses);
    }

    fn command(&self, player: usize, command: Command, tunings: &mut Self::Controls) -> Status {
        if let Some((swarm, _)) = &self.reflexes
            && command.is("tune")
            && let Some(tuning) = swarm.circuit().tuning(command)
        {
            tunings.push(tuning);
            return Status::Complete;
        }
        self.body(player).command(&self.world, command)
    }

    /// Reflexes, and the fields of view in a small game's scene, are worked out from bodies that have yet to be driven.
    fn end_turn(&self, player: usize) {
        if self.reflexes.is_none() && self.players() > MAX_VIEWS {
            let mut driven = self.driven[player].lock().unwrap_or_else(PoisonError::into_inner);
            driven.get_or_insert_with(|| self.body(player).drive(&self.world));
        }
    }

    /// The areas are squares, in strips from south to north.
    fn area(&self, player: usize) -> Option<u32> {
        let square = (self.world.player(player).entity.position / AREA_SIDE).floor().as_ivec3();
        Some((square.y << 16).wrapping_add(square.x) as u32)
    }

    fn advance(&mut self, tunings: &[Self::Controls], events: &mut Events) {
        self.step_reflexes(tunings);
        let drive = |((body, driven), controls): ((&mut Mutex<Body>, &mut Mutex<Option<_>>), &mut Controls)| {
            let driven = driven.get_mut().unwrap_or_else(PoisonError::into_inner).take();
            *controls =
                driven.unwrap_or_else(|| body.get_mut().unwrap_or_else(PoisonError::into_inner).drive(&self.world));
        };
        if self.bodies.len() < 2 * MIN_PER_THREAD {
            self.bodies.iter_mut().zip(&mut self.driven).zip(&mut self.controls).for_each(drive);
        } else {
            let bodies = self.bodies.par_iter_mut().zip(&mut self.driven);
            bodies.zip(&mut self.controls).with_min_len(MIN_PER_THREAD).for_each(drive);
        }
        if let Some((swarm, _)) = &self.reflexes
            && let Some(legs) = swarm.circuit().actuator(LEGS)
        {
            for (player, controls) in self.controls.iter_mut().enumerate() {
                override_legs(swarm.get(player, legs), self.build.keys, controls);
            }
        }
        self.world.advance(&self.controls, events);
    }

    fn probes(&self, probes: &mut Vec<Probe>) {
        if let Some((swarm, watched)) = &self.reflexes {
            probes.extend(watched.iter().enumerate().map(|(player, state)| swarm.circuit().probe(player, state)));
        }
    }

    fn is_playing(&self, player: usize) -> bool {
        self.world.is_playing(player)
    }

    fn fault(&self) -> Option<String> {
        self.world.fault()
    }

    fn standing(&self, player: usize) -> Standing {
        self.world.standing(player)
    }

    fn rivals(&self) -> Vec<Standing> {
        self.world.rivals()
    }

    fn score(&self, player: usize) -> f64 {
        self.world.player(player).frags.map_or_else(|| self.world.standing(player).score, |frags| frags as f64)
    }

    fn map(&self, scene: &mut Scene) {
        self.world.map(scene);
    }

    fn scene(&self, scene: &mut Scene) {
        self.world.scene(scene);
        if self.players() > MAX_VIEWS {
            return;
        }
        for player in 0..self.players() {
            if !self.world.player(player).entity.is_dead {
                self.draw_view(player, scene);
            }
        }
    }
}

impl<W: Draw> Draw for Embodied<W> {
    fn draw(&self) -> Picture {
        self.world.draw()
    }
}
