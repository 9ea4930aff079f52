//! One agent's body: what lies between its mind and the game.

mod snapshot;

use std::sync::Arc;

use glam::Vec3;
use tercel_api::{Command, Random, Senses, Status};
use tercel_reflex::Signal;

pub use self::snapshot::BodySnapshot;
use crate::{
    commands::Commands,
    controls::{AXES, Controls, Keys},
    entity::Player,
    geometry::{elevation, heading, wrapped},
    intent::{Intent, TRIGGERS, Travel, posture_key},
    navigator::{Graph, Navigator},
    reflexes::stimuli,
    senses::{Eyes, Group, Order, Perception, know_self},
    servos::{DirectionServo, Fix, PositionServo, walk},
    settings::{Build, Settings, SettingsError},
    world::World,
};

/// One player in one tick, and all that is fixed about it.
pub(crate) struct Moment<'a, W> {
    pub(crate) world: &'a W,
    pub(crate) index: usize,
    pub(crate) player: Player<'a>,
    pub(crate) build: &'a Build,
    pub(crate) settings: &'a Settings,
    pub(crate) now: f64,
    ticks: u64,
}

impl<W> Moment<'_, W> {
    /// What happened at this time or before has reached the mind. The slack is for rounding.
    pub(crate) fn noticed_by(&self) -> f64 {
        self.now - f64::from(self.settings.reaction) + 1e-4
    }

    /// A key for something that lasts one tick, so that rules take each for new.
    pub(crate) fn key(&self, number: usize) -> u64 {
        self.ticks << 8 | number as u64
    }
}

#[derive(Clone, Debug)]
struct Nature {
    player: usize,
    build: Arc<Build>,
    settings: Settings,
    ticks: u64,
}

impl Nature {
    fn now(&self) -> f64 {
        self.ticks as f64 * self.build.tick
    }

    fn moment<'a, W: World>(&'a self, world: &'a W) -> Moment<'a, W> {
        let Self { player: index, build, settings, ticks } = self;
        let now = self.now();
        Moment { world, index: *index, player: world.player(*index), build, settings, now, ticks: *ticks }
    }
}

/// Senses, a navigator and servos for one player. In each tick call [`sense`](Self::sense), then
/// [`command`](Self::command) for each of its agent's commands, and then [`drive`](Self::drive).
#[derive(Clone, Debug)]
pub struct Body {
    nature: Nature,
    random: Random,
    perception: Perception,
    commands: Commands,
    navigator: Navigator,
    position: PositionServo,
    direction: DirectionServo,
}

impl Body {
    /// The body of one of a world's players. Its clock starts at 0.
    pub fn new(player: usize, build: Arc<Build>, settings: Settings, seed: u64) -> Result<Self, SettingsError> {
        build.check().and(settings.check())?;
        let (perception, commands, position, direction) = Default::default();
        let (navigator, nature) = (Navigator::new(&build), Nature { player, build, settings, ticks: 0 });
        Ok(Self { nature, random: Random::new(seed), perception, commands, navigator, position, direction })
    }

    /// Starts on another level. It forgets what it has sensed, learned and been told, but its clock runs on.
    pub fn enter_level(&mut self, build: Arc<Build>) -> Result<(), SettingsError> {
        let Nature { player, settings, ticks, .. } = self.nature;
        let has_reflexes = self.perception.has_reflexes;
        *self = Self::new(player, build, settings, self.random.bits())?;
        (self.nature.ticks, self.perception.has_reflexes) = (ticks, has_reflexes);
        Ok(())
    }

    /// Changes its limits, say to make one opponent easier.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), SettingsError> {
        settings.check().map(|()| self.nature.settings = settings)
    }

    /// Its limits.
    pub fn settings(&self) -> &Settings {
        &self.nature.settings
    }

    /// The ways that it knows.
    pub fn graph(&self) -> &Graph {
        self.navigator.graph()
    }

    /// Where its head points.
    pub fn gaze(&self, world: &impl World) -> Vec3 {
        self.direction.gaze(&self.nature.moment(world)) * Vec3::X
    }

    /// Writes all that it senses now.
    pub fn sense(&mut self, world: &impl World, senses: &mut Senses) {
        let at = &self.nature.moment(world);
        let eyes = &Eyes { position: at.player.eyes(), inward: self.direction.gaze(at).inverse() };
        know_self(at, senses);
        if self.perception.see(at, eyes, senses) {
            self.navigator.forget_items();
        }
        self.perception.hear(at, senses);
        self.perception.feel(at, senses);
        if !at.player.entity.is_dead && (self.perception.attends(Group::Item) || senses.reads("supply")) {
            self.navigator.observe_items(at, eyes, &self.perception.sight);
        }
        self.navigator.report(at, senses);
        self.position.report(&self.navigator, senses);
        senses.object("gun").set("blocked", self.direction.is_blocked());
        let mut acquired = senses.object("acquired");
        for (name, label) in [("position", self.position.acquired()), ("direction", self.direction.acquired())] {
            label.into_iter().for_each(|label| _ = acquired.set(name, label));
        }
    }

    /// Takes one command of the [vocabulary](crate::vocabulary). It is an error if it lacks a parameter, or needs a key or
    /// a weapon that is not there.
    pub fn command(&mut self, world: &impl World, command: Command<'_>) -> Status {
        let at = &self.nature.moment(world);
        let locate = |id| self.perception.find(at, id).map(|sighting| sighting.entity.position);
        self.commands.obey(at, command, locate).map_or(Status::Error, |()| Status::Complete)
    }

    /// Puts an order of the host's in its commander slot, in place of any other.
    pub fn order(&mut self, order: &Order) {
        self.perception.slot.receive(self.nature.now(), order);
    }

    pub(crate) fn grow_reflexes(&mut self) {
        self.perception.has_reflexes = true;
    }

    pub(crate) fn stimuli(&self, world: &impl World) -> [Signal; 3] {
        stimuli(&self.nature.moment(world), &self.perception)
    }

    /// Runs the navigator and the servos, and moves its clock on by a tick.
    pub fn drive(&mut self, world: &impl World) -> Controls {
        let (intent, mut controls) = self.commands.take();
        let at = &self.nature.moment(world);
        if std::mem::take(&mut self.commands.dismisses) {
            self.perception.slot.dismiss();
        }
        if at.player.entity.is_dead
            || !(at.player.entity.position.is_finite() && at.player.entity.orientation.is_finite())
        {
            // What it knows of the level outlives it.
            (self.commands, self.position, self.direction) = Default::default();
            self.navigator.answer(at, [None; 2], &mut self.random);
            self.navigator.rest();
        } else {
            let (perception, navigator, random) = (&self.perception, &mut self.navigator, &mut self.random);
            navigator.look_about(at, std::mem::take(&mut self.commands.drops_node));
            let asked = [intent.cover_from, intent.hideout_over];
            navigator.answer(at, asked.map(|place| Some(Fix::on(at, perception, place?)?.position)), random);

            let stride = self.position.run(at, intent.travel, (perception, navigator), random);
            let gun = self.direction.run(at, (&intent, stride.velocity), perception, random, &mut controls);
            controls.keys |= stride.keys | at.build.keys & Keys::RUN;
            if intent.travel.is_some() {
                walk(at, stride.velocity, gun, &mut controls);
            }
            press(&intent, &mut controls);
            settle(&mut self.commands.standing, &self.position, gun * Vec3::X);
        }
        self.nature.ticks += 1;
        controls
    }
}

/// Keys that are commanded by name come before the servo's.
fn press(intent: &Intent, controls: &mut Controls) {
    for (axis, amount) in intent.axes[..3].iter().enumerate() {
        if let Some(amount) = amount.filter(|&amount| amount != 0) {
            controls.keys.remove(AXES[axis][0] | AXES[axis][1]);
            controls.keys |= Keys::along(axis, amount.into());
            controls.legs = 0.0;
        }
    }
    for (trigger, _) in TRIGGERS.into_iter().zip(intent.fires).filter(|(_, fires)| *fires == Some(true)) {
        controls.keys |= trigger;
    }
    controls.keys |= posture_key(intent.posture.unwrap_or_default());
    if intent.runs == Some(false) {
        controls.keys.remove(Keys::RUN);
    }
}

/// Drops the standing commands that have been carried out.
fn settle(standing: &mut Intent, position: &PositionServo, ahead: Vec3) {
    for (wanted, angle) in standing.angles.iter_mut().zip([heading(ahead), elevation(ahead)]) {
        *wanted = wanted.filter(|wanted| wrapped(wanted - angle).abs() > 0.1);
    }
    if matches!(standing.travel, Some(Travel::Go(go) | Travel::Flee(go)) if position.has_ended(go.label)) {
        standing.travel = None;
    }
}
