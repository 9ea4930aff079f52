//! What every part of a body is given to work with in a tick.

use crate::{
    agility::is_afloat,
    entity::Player,
    settings::{Build, Settings},
    world::Terrain,
};

/// The world, one of its players, and that player's limits, at one tick.
pub(crate) struct Context<'a, W> {
    pub(crate) world: &'a W,
    /// The player's number in the world.
    pub(crate) index: usize,
    pub(crate) player: Player<'a>,
    pub(crate) build: &'a Build,
    pub(crate) settings: &'a Settings,
    /// The body's clock, in seconds.
    pub(crate) now: f64,
    /// The body's clock, in ticks.
    pub(crate) ticks: u64,
}

impl<W> Context<'_, W> {
    /// The latest time whose events have been noticed: now, less the reaction time. A little is added for rounding.
    pub(crate) fn noticed_by(&self) -> f64 {
        self.now - f64::from(self.settings.reaction) + 1e-4
    }

    /// The key of a set's member that lasts one tick, such as a sound. It differs in each tick, so that rules take each
    /// such member for new.
    pub(crate) fn key(&self, number: usize) -> u64 {
        self.ticks << 8 | number as u64
    }
}

impl<W: Terrain> Context<'_, W> {
    pub(crate) fn is_swimming(&self) -> bool {
        self.build.agility().is_some() && is_afloat(self.world, self.player.entity.position)
    }
}
