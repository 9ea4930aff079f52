//! A match against the game's own bots, on a server that waits for the agents in each frame.

use std::io;

use tercel_api::{Draw, Events, PLAYER_COLOURS, Picture, Scene, Standing, Vocabulary};
use tercel_body::{
    Build, Carried, Class, Controls, Details, Embodied, Entity, Feeling, Keys, Player, Simulation, Sound, Terrain,
    Vec3, Weapon, World,
};

use crate::{
    NAME, drawing,
    game::Game,
    process::{AFTER_MAP, OpenArenaError, Process},
    server::{Call, Server},
    setup::{STOCK_BOTS, Setup},
};

/// The server runs some frames while it is still loading a map. Bots join after so many.
const LOADING_FRAMES: u32 = 5;
/// The game's own bots have come after so many frames more.
const JOINING_FRAMES: usize = 12;
/// A living player who keeps within this of one place counts as stuck.
const SAME_PLACE: f32 = 3.0;

/// What is counted of one player.
#[derive(Clone, Copy, Debug, Default)]
struct Stats {
    frags: i64,
    deaths: i64,
    suicides: i64,
    /// The most frames on end for which it has been stuck, and the place and length of its present stay.
    stuck: i64,
    stay: (Vec3, i64),
    has_left: bool,
}

/// A running match. The agents have the first slots, and the game's own bots the rest.
///
/// ```no_run
/// use tercel_api::Game;
/// use tercel_openarena::{OpenArena, Setup};
///
/// let game = OpenArena::start(&Setup::new("oa_dm3"), 1, 7)?;
/// assert_eq!((game.players(), game.rivals().len()), (1, 3));
/// # Ok::<(), tercel_openarena::OpenArenaError>(())
/// ```
#[derive(Debug)]
pub struct OpenArena {
    server: Server<Process>,
    game: Game,
    map: String,
    agents: usize,
    /// By slot.
    stats: Vec<Stats>,
    fault: Option<OpenArenaError>,
}

/// Lets the server go on until it is about to run a frame, and returns that frame's time.
fn next_frame(server: &mut Server<Process>, mut game: Option<&mut Game>) -> io::Result<i32> {
    loop {
        let actions = server.take_actions();
        server.channel.resume(&actions)?;
        match (server.channel.next_call()?, &mut game) {
            (Call::Frame(time), _) => return Ok(time),
            (Call::ClientCommand(speaker), Some(game)) => game.listen(server, Some(speaker))?,
            // A server that has lost its map would wait for its console for ever.
            (Call::Stop, _) => server.append_command("quit")?,
            _ => {}
        }
    }
}

fn agent_name(agent: usize) -> String {
    let colour = PLAYER_COLOURS[agent % PLAYER_COLOURS.len()].0;
    if agent < PLAYER_COLOURS.len() { colour.into() } else { format!("{colour}{}", agent / PLAYER_COLOURS.len() + 1) }
}

/// Waits for the map, and has everybody join.
fn begin(server: &mut Server<Process>, setup: &Setup, agents: usize) -> io::Result<Game> {
    server.channel.next_call()?;
    server.set_variable(AFTER_MAP, "")?;
    for _ in 0..LOADING_FRAMES {
        next_frame(server, None)?;
    }
    let mut game = Game::new(server)?;
    if setup.bots > 0 && server.file(&format!("maps/{}.aas", setup.map))?.is_none() {
        return Err(io::Error::other(format!("`{}` has no navigation data for the game's own bots", setup.map)));
    }
    // One joins in each frame, since the news of many would overflow the clients' queues of messages.
    for player in 0..agents + setup.bots + JOINING_FRAMES {
        if player < agents {
            let slot = server.allocate("free")?.filter(|&slot| slot == player);
            game.join(server, slot.ok_or(io::Error::other("the server has no room"))?, &agent_name(player), "smarine")?;
        } else if let Some(name) = STOCK_BOTS[..setup.bots].get(player - agents) {
            server.append_command(&format!("addbot {name} {}", setup.skill))?;
        }
        let time = next_frame(server, Some(&mut game))?;
        game.observe(server, time)?;
    }
    match (0..agents + setup.bots).find(|&slot| game.identity(slot).is_none()) {
        Some(slot) => Err(io::Error::other(format!("the game has not let player {} in", slot + 1))),
        None => Ok(game),
    }
}

impl OpenArena {
    /// Starts a server, and gives each of so many agents a player and a body.
    pub fn start(setup: &Setup, agents: usize, seed: u64) -> Result<Embodied<Self>, OpenArenaError> {
        let failed = |what: &dyn std::fmt::Display| OpenArenaError::Failed(what.to_string());
        setup.check().map_err(|error| failed(&error))?;
        if !(1..=Setup::MAX_AGENTS).contains(&agents) {
            return Err(failed(&format_args!("a match has 1 to {} agents", Setup::MAX_AGENTS)));
        }
        let slots = agents + setup.bots;
        let mut server = Server::new(Process::start(&setup.map, slots, seed)?);
        let game = begin(&mut server, setup, agents).map_err(|error| server.channel.explain(&error, &setup.map))?;
        let world =
            Self { server, game, map: setup.map.clone(), agents, stats: vec![Stats::default(); slots], fault: None };
        Embodied::new(world, setup.body, seed).map_err(|error| failed(&error))
    }

    /// Its sensors and commands, which need no server.
    pub fn vocabulary() -> Vocabulary {
        tercel_body::vocabulary(NAME, &Game::usual_build())
    }

    fn play_frame(&mut self, controls: &[Controls], events: &mut Events) -> io::Result<()> {
        let Self { server, game, stats, agents, .. } = self;
        game.act(server, controls.iter().enumerate());
        for (slot, _) in controls.iter().enumerate().filter(|(_, controls)| controls.keys.contains(Keys::DISCONNECT)) {
            stats[slot].has_left = true;
            game.leave(server, slot)?;
        }
        let time = next_frame(server, Some(game))?;
        game.observe(server, time)?;
        game.tell(|slot| (slot < *agents).then_some(slot), events);
        for &[victim, killer] in game.frame.deaths.iter().filter(|[victim, _]| *victim < game.identities.len()) {
            stats[victim].deaths += 1;
            match stats.get_mut(killer).filter(|_| killer != victim) {
                Some(killer) => killer.frags += 1,
                None => stats[victim].suicides += 1,
            }
        }
        for (slot, stats) in stats.iter_mut().enumerate() {
            let (post, frames) = stats.stay;
            stats.stay = match game.entity(slot).filter(|player| !player.is_dead) {
                Some(player) if player.position.distance(post) < SAME_PLACE => (post, frames + 1),
                player => (player.map_or(Vec3::INFINITY, |player| player.position), 0),
            };
            stats.stuck = stats.stuck.max(stats.stay.1);
        }
        Ok(())
    }
}

impl Terrain for OpenArena {
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        self.game.ray(from, to)
    }

    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        self.game.step(from, to)
    }

    fn has_room(&self, from: Vec3, to: Vec3) -> bool {
        self.game.has_room(from, to)
    }

    fn is_water(&self, at: Vec3) -> bool {
        self.game.is_water(at)
    }
}

impl World for OpenArena {
    fn player(&self, player: usize) -> Player<'_> {
        self.game.player(player)
    }

    fn entities(&self, class: Class, near: Vec3, radius: f32, visit: impl FnMut(Entity)) {
        self.game.entities(class, near, radius, visit);
    }

    fn details(&self, entity: &Entity) -> Details<'_> {
        self.game.details(entity)
    }

    fn weapons<'a>(&'a self, player: usize, visit: impl FnMut(Weapon<'a>)) {
        self.game.weapons(player, visit);
    }

    fn inventory<'a>(&'a self, player: usize, visit: impl FnMut(Carried<'a>)) {
        self.game.inventory(player, visit);
    }

    fn sounds(&self, near: Vec3, visit: impl FnMut(Sound)) {
        self.game.sounds(near, visit);
    }

    fn feelings<'a>(&'a self, player: usize, visit: impl FnMut(Feeling<'a>)) {
        self.game.feelings(player, visit);
    }
}

impl Simulation for OpenArena {
    fn name(&self) -> &str {
        NAME
    }

    fn build(&self) -> Build {
        Build::clone(self.game.build())
    }

    fn players(&self) -> usize {
        self.agents
    }

    fn advance(&mut self, controls: &[Controls], events: &mut Events) {
        if self.fault.is_none()
            && let Err(error) = self.play_frame(controls, events)
        {
            self.fault = Some(self.server.channel.explain(&error, &self.map));
        }
    }

    fn standing(&self, slot: usize) -> Standing {
        let Stats { frags, deaths, suicides, stuck, .. } = self.stats[slot];
        let name = slot.checked_sub(self.agents).map_or_else(|| agent_name(slot), |stock| STOCK_BOTS[stock].into());
        let score = self.game.states.get(slot).map_or(0, |state| state.score);
        Standing::new(name, score.into()).with([
            ("frags", frags),
            ("deaths", deaths),
            ("suicides", suicides),
            ("stuck", stuck),
        ])
    }

    fn rivals(&self) -> Vec<Standing> {
        (self.agents..self.stats.len()).map(|slot| self.standing(slot)).collect()
    }

    fn is_playing(&self, player: usize) -> bool {
        self.fault.is_none() && !self.stats[player].has_left
    }

    fn fault(&self) -> Option<String> {
        self.fault.as_ref().map(OpenArenaError::to_string)
    }

    fn map(&self, scene: &mut Scene) {
        tercel_quake::drawing::floor(self.game.level.waypoints(), scene);
    }

    fn scene(&self, scene: &mut Scene) {
        for entity in self.game.drawn() {
            let agent = Some(entity.id as usize).filter(|&slot| slot < self.agents);
            tercel_quake::drawing::entity(&entity, agent, scene);
        }
    }
}

impl Draw for OpenArena {
    fn draw(&self) -> Picture {
        drawing::picture(&Vec::from_iter(self.game.level.waypoints()), self.game.drawn(), self.agents)
    }
}
