//! The component of an entity that thinks.

use std::sync::Arc;

use bevy_asset::Handle;
use bevy_ecs::prelude::*;
use serde::Serialize;
use tercel::{Identifier, Loaded, Pace, RateError, Sensed, Snapshot, Stop, ValueError, program::Constant};

use crate::{asset::Knowledge, sensors::Sensors};

/// One of a tick's commands, as the game's own enum.
pub(crate) struct ParsedCommand<C> {
    pub(crate) command: C,
    pub(crate) is_held: bool,
    /// What to answer it by, if it awaits an answer.
    pub(crate) pending: Option<Identifier>,
}

/// Where a mind's agent comes from.
pub(crate) enum Origin {
    /// With its own seed, or one made from the plugin's.
    New(Option<u64>),
    /// To be restored under the knowledge that it had.
    Saved(Box<Snapshot>),
    /// To be restored under any knowledge.
    Adapted(Box<Snapshot>),
}

/// What a game has given a mind, which waits until that has an agent.
pub(crate) enum Delivery {
    Event(String, Sensed),
    Trait(String, Constant),
    Team(String),
}

/// Makes an entity think about its component `S`, as soon as its knowledge has loaded.
///
/// Its agent ends when this is removed or replaced, and sleeps while the entity is `Disabled`.
#[derive(Component)]
pub struct Mind<S: Sensors> {
    pub(crate) knowledge: Handle<Knowledge<S>>,
    pub(crate) origin: Origin,
    /// What it was last told to ask for. Until then a restored mind has its old rate.
    pub(crate) rate: Option<f64>,
    /// Its place in the order of spawning, which does not depend on how long knowledge takes to load.
    pub(crate) serial: Option<u64>,
    /// The knowledge that its snapshot did not fit, so that it is not tried in every tick.
    pub(crate) refused: Option<Arc<Loaded>>,
    pub(crate) deliveries: Vec<Delivery>,
    pub(crate) is_awake: bool,
    pub(crate) stopped: Option<Stop>,
    pub(crate) commands: Vec<ParsedCommand<S::Command>>,
}

impl<S: Sensors> Mind<S> {
    /// A new mind. Its seed is made from the plugin's and from how many minds were spawned before it.
    pub fn new(knowledge: Handle<Knowledge<S>>) -> Self {
        Self {
            knowledge,
            origin: Origin::New(None),
            rate: None,
            serial: None,
            refused: None,
            deliveries: Vec::new(),
            is_awake: false,
            stopped: None,
            commands: Vec::new(),
        }
    }

    /// A new mind with this seed.
    pub fn seeded(knowledge: Handle<Knowledge<S>>, seed: u64) -> Self {
        Self { origin: Origin::New(Some(seed)), ..Self::new(knowledge) }
    }

    /// A mind that goes on exactly from a snapshot. With other knowledge than it had, it gives a notice and waits.
    pub fn restored(knowledge: Handle<Knowledge<S>>, snapshot: Snapshot) -> Self {
        Self { origin: Origin::Saved(Box::new(snapshot)), ..Self::new(knowledge) }
    }

    /// A mind that goes on from a snapshot under any knowledge, as after a reload.
    pub fn restored_under(knowledge: Handle<Knowledge<S>>, snapshot: Snapshot) -> Self {
        Self { origin: Origin::Adapted(Box::new(snapshot)), ..Self::new(knowledge) }
    }

    /// What it thinks with, or is waiting for.
    pub fn knowledge(&self) -> &Handle<Knowledge<S>> {
        &self.knowledge
    }

    /// Swaps its knowledge as a reload does, once the new has loaded.
    pub fn set_knowledge(&mut self, knowledge: Handle<Knowledge<S>>) {
        self.knowledge = knowledge;
    }

    /// Asks for so many turns a tick: 0.25 is one in four ticks. At first it is 1, or what its snapshot had.
    pub fn set_rate(&mut self, rate: f64) -> Result<(), RateError> {
        Pace::default().set_rate(rate, 0)?;
        self.rate = Some(rate);
        Ok(())
    }

    /// Queues an event for its next turn, with the fields of a struct as its values. The vocabulary must declare it.
    pub fn send(&mut self, event: &str, values: &impl Serialize) -> Result<(), ValueError> {
        self.deliveries.push(Delivery::Event(event.into(), Sensed::of(values)?));
        Ok(())
    }

    /// Gives one of its file's `traits` a value of its own, before its next turn. If there is no such trait, that is a
    /// notice.
    pub fn set_trait(&mut self, name: &str, value: impl Into<Constant>) {
        self.deliveries.push(Delivery::Trait(name.into(), value.into()));
    }

    /// Moves it to the team of this name, before its next turn. All start in the team whose name is empty.
    pub fn set_team(&mut self, team: &str) {
        self.deliveries.push(Delivery::Team(team.into()));
    }

    /// Whether it has begun to think.
    pub fn is_awake(&self) -> bool {
        self.is_awake
    }

    /// Why it has stopped, if it has halted or spent a budget. It then gives no commands until its knowledge reloads.
    pub fn stopped(&self) -> Option<&Stop> {
        self.stopped.as_ref()
    }

    /// This tick's commands, oldest first: the new and the held. In a tick without a turn, the held ones go on.
    pub fn commands(&self) -> impl Iterator<Item = &S::Command> {
        self.commands.iter().map(|parsed| &parsed.command)
    }

    /// This tick's commands that [`Sensors::status`] left pending, each with what to [answer](crate::Minds::answer) it by.
    pub fn pending(&self) -> impl Iterator<Item = (Identifier, &S::Command)> {
        self.commands.iter().filter_map(|parsed| Some((parsed.pending?, &parsed.command)))
    }
}
