//! One player's game of Doom.

use std::sync::Arc;

use glam::{IVec2, Vec3};
use tercel_api::{Draw, Events, Feedback, Picture, Scene, Standing, Vocabulary};
use tercel_body::{
    Build, Class, Controls, Details, Embodied, Entity, Feeling, Graph, Keys, Player, Rotation, Simulation, Sound,
    Terrain, Weapon, World,
};

use crate::{
    METRE, TICS,
    bridge::{Bridge, DoomError, State},
    buttons::Buttons,
    drawing,
    ears::Ears,
    level::Level,
    setup::Setup,
    status::Status,
    things::{Thing, weapon},
};

const NAME: &str = "doom";
const EYE: f32 = 41.0 / METRE;
/// Half a run, in metres a second.
const WALKING: f32 = 25.0 / 3.0 * TICS as f32 / METRE;
/// How far a player can reach to open a door.
const REACH: f32 = 64.0 / METRE;
/// The seconds after which an item comes back in a deathmatch.
const ITEM_RESPAWN: f32 = 30.0;
const MAX_WAYPOINTS: usize = 500_000;

/// A running Doom, with one player for an agent.
///
/// ```no_run
/// use tercel_api::Game;
/// use tercel_doom::{Doom, Setup};
///
/// let game = Doom::start(&Setup::new("defend_the_center"), 1)?;
/// assert_eq!(game.players(), 1);
/// # Ok::<(), tercel_doom::DoomError>(())
/// ```
#[derive(Debug)]
pub struct Doom {
    bridge: Bridge,
    buttons: Buttons,
    level: Level,
    build: Build,
    is_deathmatch: bool,
    status: Status,
    things: Vec<Thing>,
    ears: Ears,
    /// The sound that began in the last tic.
    sound: Option<Sound>,
    /// Whether it has yet to tell that the game has no sound.
    is_deaf: bool,
    /// The health and armour lost in the last tic.
    hurt: i32,
    /// For how many tics it has pushed forward and got nowhere.
    blocked_tics: u32,
    /// How often it has lost a frag, which it does by killing itself.
    suicides: i64,
    reward: f64,
    is_over: bool,
    fault: Option<DoomError>,
}

/// Every place on the lattice where a player can stand is surveyed, since a deathmatch may bring one back anywhere.
fn survey(level: &Level, build: &Build) -> Option<Graph> {
    let [low, high] = level.bounds.map(|corner| (corner / build.spacing).round().as_ivec2());
    let lattice = (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y).as_vec2()));
    let floor = lattice.map(|point| point * build.spacing).filter_map(|at| Some(at.extend(level.footing(at)?)));
    Graph::survey(level, build, floor, MAX_WAYPOINTS)
}

impl Doom {
    /// Starts ViZDoom, in the Python that `TERCEL_PYTHON` names or else in `python3`, and gives its player a body.
    pub fn start(setup: &Setup, seed: u64) -> Result<Embodied<Self>, DoomError> {
        let failed = |what: &str| DoomError::Failed(what.into());
        setup.check().map_err(|error| failed(&error.to_string()))?;
        let (mut bridge, buttons, outlines) = Bridge::open(setup, (seed ^ seed >> 32) as u32)?;
        let buttons = Buttons::new(&buttons);
        let level = Level::new(&outlines).ok_or(failed("the map has no lines"))?;
        let keys = buttons.keys();
        let is_deathmatch = setup.bots.is_some();
        let mut build =
            Build::walker(1.0 / f64::from(TICS), WALKING * if keys.contains(Keys::RUN) { 2.0 } else { 1.0 });
        build.keys = keys;
        build.deepest_drop = 8.0;
        build.item_respawn = is_deathmatch.then_some(ITEM_RESPAWN);
        build.weapons_stay = is_deathmatch;
        build.graph = Some(Arc::new(survey(&level, &build).ok_or(failed("the map is too large to survey"))?));
        let state = bridge.state()?;
        let status = Status::read(&state.values);
        let mut doom = Self {
            bridge,
            buttons,
            level,
            build,
            is_deathmatch,
            status,
            things: Vec::new(),
            ears: Ears::default(),
            sound: None,
            is_deaf: state.power.is_none(),
            hurt: 0,
            blocked_tics: 0,
            suicides: 0,
            reward: 0.0,
            is_over: false,
            fault: None,
        };
        doom.update(state, &mut Events::default());
        Embodied::new(doom, setup.settings(), seed).map_err(|error| failed(&error.to_string()))
    }

    /// Its sensors and commands, which need no ViZDoom.
    pub fn vocabulary() -> Vocabulary {
        tercel_body::vocabulary(NAME, &Build::walker(1.0 / f64::from(TICS), WALKING))
    }

    /// Takes the state after a tic, and tells of what has changed.
    fn update(&mut self, state: State, events: &mut Events) {
        let before = std::mem::replace(&mut self.status, Status::read(&state.values));
        let now = &self.status;
        let lost = (before.health - now.health).max(0) + (before.armour - now.armour).max(0);
        self.suicides += (before.frags - now.frags).max(0);
        self.hurt = if before.entity.is_dead { 0 } else { lost };
        for _ in before.frags..now.frags {
            events.tell(0, "fragged a bot");
            events.judge(0, Feedback::Victory);
        }
        for _ in before.kills..now.kills {
            events.tell(0, "killed a monster");
            events.judge(0, Feedback::Victory);
        }
        if now.entity.is_dead && !before.entity.is_dead {
            events.judge(0, Feedback::Defeat);
            events.tell(0, if now.frags < before.frags { "killed itself" } else { "died" });
        }
        self.things = state.labels.into_iter().filter_map(Thing::new).collect();
        let in_sight = self.things.iter().filter(|it| it.entity.class != Class::Item).map(|it| it.entity.position);
        self.sound = state.power.and_then(|power| self.ears.hear(power, &self.status.entity, in_sight, &self.level));
        self.reward = state.reward;
        self.is_over = state.is_over;
    }

    /// The navigator takes doors for open, so a player who is held up at one opens it. A second press would shut it.
    fn opens_door(&mut self, controls: &Controls) -> bool {
        let own = &self.status.entity;
        let feet = own.position.truncate();
        let ahead = own.orientation.ahead().truncate();
        let is_held_up = controls.keys.contains(Keys::FORWARD) && own.velocity.truncate().dot(ahead) < WALKING / 3.0;
        self.blocked_tics =
            if is_held_up && self.level.has_door(feet, feet + ahead * REACH) { self.blocked_tics + 1 } else { 0 };
        self.blocked_tics == 4
    }
}

impl Terrain for Doom {
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        self.level.ray(from, to)
    }

    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        self.level.step(from, to)
    }
}

impl World for Doom {
    fn player(&self, _: usize) -> Player<'_> {
        let status = &self.status;
        let mut own = Player::new(self.status.entity);
        own.eye = EYE;
        own.armour = Some(status.armour);
        own.is_on_ground = Some(status.is_on_ground);
        own.frags = self.is_deathmatch.then_some(status.frags);
        own.details.name = Some("marine");
        own.details.health = Some(status.health);
        own.details.weapon = weapon(status.selected, 0).map(|weapon| weapon.name);
        own
    }

    fn entities(&self, _: Class, _: Vec3, _: f32, visit: impl FnMut(Entity)) {
        self.things.iter().map(|thing| thing.entity).for_each(visit);
    }

    fn details(&self, entity: &Entity) -> Details<'_> {
        self.things.iter().find(|thing| thing.entity.id == entity.id).map(Thing::details).unwrap_or_default()
    }

    fn weapons<'a>(&'a self, _: usize, mut visit: impl FnMut(Weapon<'a>)) {
        for mut carried in (1..).zip(self.status.slots).filter_map(|(slot, ammo)| weapon(slot, ammo?)) {
            carried.is_selected = carried.id == self.status.selected;
            if carried.is_selected || self.buttons.can_select(carried.id) {
                visit(carried);
            }
        }
    }

    fn sounds(&self, _: Vec3, visit: impl FnMut(Sound)) {
        self.sound.into_iter().for_each(visit);
    }

    /// The status bar shows how much, but not from where.
    fn feelings<'a>(&'a self, _: usize, mut visit: impl FnMut(Feeling<'a>)) {
        if self.hurt > 0 {
            visit(Feeling::Damage { amount: self.hurt, from: None });
        }
    }
}

impl Simulation for Doom {
    fn name(&self) -> &str {
        NAME
    }

    fn build(&self) -> Build {
        self.build.clone()
    }

    fn players(&self) -> usize {
        1
    }

    fn advance(&mut self, controls: &[Controls], events: &mut Events) {
        let Some(mut controls) = controls.first().filter(|_| self.is_playing(0)).cloned() else { return };
        if std::mem::take(&mut self.is_deaf) {
            events.tell(0, "hears nothing, since OpenAL is not installed");
        }
        if self.opens_door(&controls) {
            controls.keys |= Keys::USE;
        }
        self.bridge.send(&self.buttons.press(&controls));
        match self.bridge.state() {
            Ok(state) => self.update(state, events),
            Err(fault) => self.fault = Some(fault),
        }
    }

    fn standing(&self, _: usize) -> Standing {
        let Status { frags, deaths, kills, health, ref rivals, .. } = self.status;
        if self.is_deathmatch {
            let place = 1 + rivals.iter().filter(|&&theirs| theirs >= frags).count() as i64;
            let best = rivals.iter().copied().max().unwrap_or(0);
            Standing::new("marine", frags as f64).with([
                ("deaths", deaths),
                ("suicides", self.suicides),
                ("place", place),
                ("best_bot", best),
            ])
        } else {
            // Doom's numbers have 16 bits after the point, so further digits are only rounding.
            Standing::new("marine", (self.reward * 1e4).round() / 1e4)
                .with([("kills", kills), ("health", health.into())])
        }
    }

    fn is_playing(&self, _: usize) -> bool {
        !self.is_over && self.fault.is_none()
    }

    fn fault(&self) -> Option<String> {
        self.fault.as_ref().map(DoomError::to_string)
    }

    fn map(&self, scene: &mut Scene) {
        drawing::map(&self.level, scene);
    }

    fn scene(&self, scene: &mut Scene) {
        drawing::scene(&self.status.entity, &self.things, scene);
    }
}

impl Draw for Doom {
    fn draw(&self) -> Picture {
        drawing::picture(&self.level, &self.status.entity, &self.things)
    }
}
