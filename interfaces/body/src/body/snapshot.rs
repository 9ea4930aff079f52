//! Saving a body, and going on from there.

use serde::{Deserialize, Serialize};
use tercel_api::{Random, RestoreError, Sealed};

use super::{Basics, Body};
use crate::{
    commands::Commands,
    navigator::Navigator,
    senses::Perception,
    servos::{DirectionServo, PositionServo},
    settings::{Build, Settings},
};

/// A [`Body`] between two ticks: what it has sensed and been told, its route, and what it has learned of its level.
/// It saves and loads through any serde format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct BodySnapshot(Stored);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Stored {
    /// Versions 1 and 2 lack only fields that have defaults.
    #[serde(rename = "tercel-body-3", alias = "tercel-body-2", alias = "tercel-body-1")]
    Body(Sealed),
}

/// The parts are stored by their fields' names, so a change to one of those makes a new version.
#[derive(Serialize, Deserialize)]
struct State {
    level: Level,
    settings: Settings,
    ticks: u64,
    random: Random,
    perception: Perception,
    commands: Commands,
    navigator: Navigator,
    position: PositionServo,
    direction: DirectionServo,
}

/// Enough of a build to tell most levels apart.
#[derive(PartialEq, Serialize, Deserialize)]
struct Level {
    is_flying: bool,
    waypoints: Option<usize>,
    helper_nodes: usize,
}

impl Level {
    fn of(build: &Build) -> Self {
        let waypoints = build.graph.as_ref().map(|graph| graph.len());
        Self { is_flying: build.is_flying, waypoints, helper_nodes: build.helper_nodes.len() }
    }
}

impl Body {
    /// All of its state but its [`Build`], to save.
    pub fn snapshot(&self) -> BodySnapshot {
        let Self { basics, random, perception, commands, navigator, position, direction } = self.clone();
        let level = Level::of(&basics.build);
        let Basics { settings, ticks, .. } = basics;
        let state = State { level, settings, ticks, random, perception, commands, navigator, position, direction };
        BodySnapshot(Stored::Body(Sealed::new(&state)))
    }

    /// Goes on from a snapshot exactly as its body would have. It must be on the same level. An error changes nothing.
    pub fn restore(&mut self, BodySnapshot(Stored::Body(sealed)): &BodySnapshot) -> Result<(), RestoreError> {
        let State { level, settings, ticks, random, perception, commands, mut navigator, position, direction } =
            sealed.open()?;
        if level != Level::of(&self.basics.build) || !navigator.reattach(&self.basics.build) {
            return Err(RestoreError::Unfit("it is of a body on another level"));
        } else if settings.check().is_err() || ticks >= 1 << 55 {
            return Err(RestoreError::Damaged("a body's numbers are out of range"));
        }
        let basics = Basics { settings, ticks, ..self.basics.clone() };
        *self = Self { basics, random, perception, commands, navigator, position, direction };
        Ok(())
    }
}
