//! One agent's body: the senses, navigator and servos that lie between the agent and the game.

pub(crate) mod snapshot;

use std::sync::Arc;

use glam::Vec3;
use tercel_api::{Command, Random, Senses, Status};
use tercel_reflex::Signal;

use crate::{
    commands::{Commands, Refused},
    context::Context,
    controls::{AXES, Controls, Keys},
    geometry::{elevation, heading, wrapped},
    graph::Graph,
    intent::{Intent, Place, TRIGGERS, Travel, posture_key},
    navigator::Navigator,
    order::Order,
    quaternion::Rotation,
    reflexes::stimuli,
    senses::{Eyes, Group, Perception, report_self},
    servos::{DirectionServo, PositionServo, Target, push, walk},
    settings::{Build, Settings, SettingsError},
    world::World,
};

/// Whose body it is, its limits, and its clock.
#[derive(Clone, Debug)]
struct Basics {
    player: usize,
    build: Arc<Build>,
    settings: Settings,
    ticks: u64,
}

impl Basics {
    fn now(&self) -> f64 {
        self.ticks as f64 * self.build.tick
    }

    fn context<'a, W: World>(&'a self, world: &'a W) -> Context<'a, W> {
        let Self { player: index, build, settings, ticks } = self;
        let now = self.now();
        Context { world, index: *index, player: world.player(*index), build, settings, now, ticks: *ticks }
    }
}

/// Senses, a navigator and servos for one player. In each tick call [`sense`](Self::sense), then
/// [`command`](Self::command) for each of its agent's commands, and then [`drive`](Self::drive).
///
/// A game that implements [`Simulation`](crate::Simulation) can leave all that to [`Embodied`](crate::Embodied).
#[derive(Clone, Debug)]
pub struct Body {
    basics: Basics,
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
        build.check()?;
        settings.check()?;
        Ok(Self {
            navigator: Navigator::new(&build),
            basics: Basics { player, build, settings, ticks: 0 },
            random: Random::new(seed),
            perception: Perception::default(),
            commands: Commands::default(),
            position: PositionServo::default(),
            direction: DirectionServo::default(),
        })
    }

    /// Starts on another level. It forgets what it has sensed, learned and been told, but its clock runs on.
    pub fn enter_level(&mut self, build: Arc<Build>) -> Result<(), SettingsError> {
        let Basics { player, settings, ticks, .. } = self.basics;
        let has_reflexes = self.perception.has_reflexes;
        *self = Self::new(player, build, settings, self.random.bits())?;
        self.basics.ticks = ticks;
        self.perception.has_reflexes = has_reflexes;
        Ok(())
    }

    /// Changes its limits, say to make one opponent easier.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), SettingsError> {
        settings.check()?;
        self.basics.settings = settings;
        Ok(())
    }

    /// Its limits.
    pub fn settings(&self) -> &Settings {
        &self.basics.settings
    }

    /// The navigation graph that it goes by: the game's, or as much as it has learned.
    pub fn graph(&self) -> &Graph {
        self.navigator.graph()
    }

    /// Where its head points.
    pub fn gaze(&self, world: &impl World) -> Vec3 {
        self.direction.gaze(&self.basics.context(world)) * Vec3::X
    }

    /// Writes all that it senses now.
    pub fn sense(&mut self, world: &impl World, senses: &mut Senses) {
        let cx = &self.basics.context(world);
        let eyes = &Eyes::new(cx, self.direction.gaze(cx));
        report_self(cx, senses);
        if self.perception.see(cx, eyes, senses) {
            self.navigator.forget_items();
        }
        self.perception.hear(cx, senses, |place| self.navigator.hear_pickup(cx, place));
        self.perception.feel(cx, senses);
        if !cx.player.entity.is_dead && (self.perception.attends(Group::Item) || senses.reads("supply")) {
            self.navigator.observe_items(cx, eyes, &self.perception.sight);
        }
        self.navigator.report(cx, senses);
        self.position.report(cx, &self.navigator, senses);
        senses.object("gun").set("blocked", self.direction.is_blocked());
        let mut acquired = senses.object("acquired");
        for (name, label) in [("position", self.position.acquired()), ("direction", self.direction.acquired())] {
            if let Some(label) = label {
                acquired.set(name, label);
            }
        }
    }

    /// Takes one command of the [vocabulary](crate::vocabulary). It is an error if it lacks a parameter, or needs a key or
    /// a weapon that is not there.
    pub fn command(&mut self, world: &impl World, command: Command<'_>) -> Status {
        let cx = &self.basics.context(world);
        let locate = |id| self.perception.find(cx, id).map(|sighting| sighting.entity.position);
        match self.commands.accept(cx, command, locate) {
            Ok(()) => Status::Complete,
            Err(Refused) => Status::Error,
        }
    }

    /// Puts an order of the host's in its commander slot, in place of any other.
    pub fn order(&mut self, order: &Order) {
        self.perception.slot.receive(self.basics.now(), order);
    }

    /// Reads what it knows into the processor's cache. Fetches that are asked for together overlap.
    pub(crate) fn warm(&self) {
        std::hint::black_box((self.perception.sight.warm(), self.navigator.warm(), self.commands.warm()));
    }

    pub(crate) fn enable_reflexes(&mut self) {
        self.perception.has_reflexes = true;
    }

    pub(crate) fn stimuli(&self, world: &impl World) -> [Signal; 3] {
        stimuli(&self.basics.context(world), &self.perception)
    }

    /// Runs the navigator and the servos, and moves its clock on by a tick.
    pub fn drive(&mut self, world: &impl World) -> Controls {
        let (mut intent, mut controls) = self.commands.take();
        let cx = &self.basics.context(world);
        if std::mem::take(&mut self.commands.dismisses) {
            self.perception.slot.dismiss();
        }
        if cx.player.entity.is_dead
            || !(cx.player.entity.position.is_finite() && cx.player.entity.orientation.is_finite())
        {
            // A death ends its commands and goals, but it keeps what it knows of the level.
            self.commands = Commands::default();
            self.position = PositionServo::default();
            self.direction = DirectionServo::default();
            self.navigator.die(cx.now);
        } else {
            let perception = &self.perception;
            let navigator = &mut self.navigator;
            let random = &mut self.random;
            navigator.observe_terrain(cx, std::mem::take(&mut self.commands.drops_node));
            let locate = |place: Option<Place>| Some(Target::on(cx, perception, place?)?.position);
            navigator.answer(cx, locate(intent.cover_from), locate(intent.hideout_over), random);

            navigator.predict(cx, &intent);

            let manoeuvre = self.position.run(cx, intent.travel, perception, navigator, random);
            let is_crossing = navigator.link().is_some();
            if is_crossing {
                intent.give_way_to_link(manoeuvre.look);
            }
            let going = if manoeuvre.is_push { cx.player.entity.velocity.with_z(0.0) } else { manoeuvre.velocity };
            let gun = self.direction.run(cx, &intent, going, perception, random, &mut controls);
            controls.keys |= (manoeuvre.keys | Keys::RUN) & (cx.build.keys | !Keys::all());
            if manoeuvre.is_push {
                push(cx, manoeuvre.velocity, gun, &mut controls);
            } else if intent.travel.is_some() || is_crossing {
                walk(cx, manoeuvre.velocity, gun, &mut controls);
            }
            press_commanded_keys(&intent, &mut controls);
            if intent.travel.is_some() && !is_crossing {
                self.position.keep_footing(cx, gun, &mut controls);
            }
            if let Some(standing) = &mut self.commands.standing {
                drop_finished_commands(standing, &self.position, gun.ahead());
            }
        }
        self.basics.ticks += 1;
        controls
    }
}

/// Presses the keys that were commanded by name, which take precedence over the position servo's.
fn press_commanded_keys(intent: &Intent, controls: &mut Controls) {
    for (axis, amount) in intent.axes[..3].iter().enumerate() {
        if let Some(amount) = amount.filter(|&amount| amount != 0) {
            controls.keys.remove(AXES[axis][0] | AXES[axis][1]);
            controls.keys |= Keys::along(axis, amount.into());
            controls.legs = 0.0;
        }
    }
    for (trigger, fires) in TRIGGERS.into_iter().zip(intent.fires) {
        if fires == Some(true) {
            controls.keys |= trigger;
        }
    }
    controls.keys |= posture_key(intent.posture.unwrap_or_default());
    if intent.runs == Some(false) {
        controls.keys.remove(Keys::RUN);
    }
}

/// Drops the standing commands that have been carried out.
fn drop_finished_commands(standing: &mut Intent, position: &PositionServo, ahead: Vec3) {
    for (wanted, angle) in standing.angles.iter_mut().zip([heading(ahead), elevation(ahead)]) {
        *wanted = wanted.filter(|wanted| wrapped(wanted - angle).abs() > 0.1);
    }
    if matches!(standing.travel, Some(Travel::Go(go) | Travel::Flee(go)) if position.has_ended(go.label)) {
        standing.travel = None;
    }
}
