//! The plugin, and the order of a tick.

use std::marker::PhantomData;

use bevy_app::{App, Plugin, Update};
use bevy_asset::AssetServer;
use bevy_ecs::{
    prelude::*,
    schedule::{InternedScheduleLabel, ScheduleLabel},
};
use tercel::{Budget, FrameBudget, Loader, Roster, Until, ValueError, Vocabulary};

use crate::{
    kinds,
    minds::Minds,
    sensors::Sensors,
    tick::{self, Notice},
};

/// The parts of a tick, in order. Every kind of mind shares them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SystemSet)]
#[non_exhaustive]
pub enum TercelSystems {
    /// For the game's systems that write [`Sensors`].
    Sense,
    /// Minds wake, reload and think.
    Think,
    /// For the game's systems that obey [commands](crate::Mind::commands), and that draw for the log.
    Act,
    /// The log takes the tick.
    Record,
}

/// Runs every [`Mind<S>`](crate::Mind). Add one for each kind of mind, after Bevy's `AssetPlugin`.
pub struct TercelPlugin<S> {
    vocabulary: Vocabulary,
    schedule: InternedScheduleLabel,
    seed: u64,
    budget: Budget,
    frame_budget: FrameBudget,
    until: Until,
    loader: Loader,
    sensors: PhantomData<S>,
}

impl<S: Sensors> TercelPlugin<S> {
    /// A plugin that ticks in `Update`. Messages call the vocabulary `game`. It fails if the types make no vocabulary.
    pub fn new(game: &str) -> Result<Self, ValueError> {
        Ok(Self {
            vocabulary: S::vocabulary(game)?,
            schedule: Update.intern(),
            seed: 0,
            budget: Budget::default(),
            frame_budget: FrameBudget::default(),
            until: Until::Settled,
            loader: Loader::new(),
            sensors: PhantomData,
        })
    }

    /// Ticks in another schedule, such as `FixedUpdate`.
    #[must_use]
    pub fn in_schedule(self, schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern(), ..self }
    }

    /// Sets the seed that those of the minds are made from. At first it is 0.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Limits each mind's turn.
    #[must_use]
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Limits the work of all the minds in a tick, so that only some may have a turn in it.
    #[must_use]
    pub fn with_frame_budget(self, frame_budget: FrameBudget) -> Self {
        Self { frame_budget, ..self }
    }

    /// Sets how long a mind thinks in one turn. At first it is until settled.
    #[must_use]
    pub fn with_until(self, until: Until) -> Self {
        Self { until, ..self }
    }

    /// Loads assets with this loader, such as one that has the game's [functions](Loader::functions).
    #[must_use]
    pub fn with_loader(self, loader: Loader) -> Self {
        Self { loader, ..self }
    }
}

impl<S: Sensors> Plugin for TercelPlugin<S> {
    fn build(&self, app: &mut App) {
        assert!(
            app.world().contains_resource::<AssetServer>(),
            "add `TercelPlugin` after `AssetPlugin`, which is among `DefaultPlugins`"
        );
        let loader = self.loader.clone().game(self.vocabulary.clone());
        kinds::register::<S>(app, &self.vocabulary.name, &loader);
        let roster = Roster::new(self.vocabulary.clone(), self.seed)
            .with_budget(self.budget)
            .with_frame_budget(self.frame_budget.clone())
            .with_until(self.until);
        let parts = (TercelSystems::Sense, TercelSystems::Think, TercelSystems::Act, TercelSystems::Record);
        let think = (tick::dismiss::<S>, tick::wake::<S>, tick::think::<S>).chain();
        app.insert_resource(Minds::<S>::new(roster, self.seed, loader))
            .add_message::<Notice>()
            .configure_sets(self.schedule, parts.chain())
            .add_systems(self.schedule, think.in_set(TercelSystems::Think))
            .add_systems(self.schedule, tick::end::<S>.in_set(TercelSystems::Record));
    }
}
