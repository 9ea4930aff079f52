//! OpenArena, as a scenario sets it up. Each match has a server of its own.

use std::path::Path;

use serde::Deserialize;
use tercel_api::SideBySide;
use tercel_engine::Vocabulary;
use tercel_openarena::{FRAME_RATE, OpenArena, Setup};
use tercel_text::Diagnostic;

use crate::scenario::{
    any_game::AnyGame,
    file::{FieldError, ScenarioFile},
    setup::GameSetup,
};

const MAX_SERVERS: usize = 32;

#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub(in crate::scenario) struct OpenArenaSetup(Setup);

impl GameSetup for OpenArenaSetup {
    fn vocabulary(&self) -> Vocabulary {
        OpenArena::vocabulary()
    }

    fn start(&self, players: usize, seats: usize, seed: u64) -> Result<AnyGame, Diagnostic> {
        if players.div_ceil(seats) > MAX_SERVERS {
            let most = MAX_SERVERS * seats;
            return Err(Diagnostic::error(format!(
                "each match has a server of its own, so there are at most {most} players"
            )));
        }
        let matches = SideBySide::new(players, seats, seed, |players, seed| OpenArena::start(&self.0, players, seed));
        matches.map(AnyGame::new).map_err(|error| Diagnostic::error(error.to_string()))
    }

    fn check(&self, seats: usize) -> Result<(), FieldError> {
        if seats > Setup::MAX_AGENTS {
            return Err(FieldError::new(
                "map",
                format!("a match of OpenArena has at most {} `seats`", Setup::MAX_AGENTS),
            ));
        }
        self.0.check().map_err(|error| FieldError::new(error.field.clone(), error.to_string()))
    }

    fn accepts_map(&self) -> bool {
        true
    }

    fn load(&mut self, _: &ScenarioFile, map: Option<&Path>) -> Result<(), Diagnostic> {
        if let Some(map) = map {
            self.0.map = map.display().to_string();
        }
        self.0.check().map_err(|error| Diagnostic::error(error.to_string()))
    }

    fn skill(&mut self) -> Option<&mut u8> {
        Some(&mut self.0.skill)
    }

    fn ticks_per_second(&self) -> u32 {
        FRAME_RATE
    }
}
