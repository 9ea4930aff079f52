//! The stealth level, as a scenario sets it up.

use serde::Deserialize;
use tercel_api::{Game, SideBySide};
use tercel_engine::Vocabulary;
use tercel_grid::{Beat, Map, Stealth};
use tercel_text::Diagnostic;

use crate::scenario::{any_game::AnyGame, file::FieldError, setup::GameSetup};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename = "Stealth")]
pub(in crate::scenario) struct StealthSetup {
    /// One string for each row.
    map: Vec<String>,
    beats: Vec<Beat>,
}

impl GameSetup for StealthSetup {
    fn vocabulary(&self) -> Vocabulary {
        self.start(0, 1, 0).map(|game| game.vocabulary()).unwrap_or_default()
    }

    fn start(&self, players: usize, seats: usize, seed: u64) -> Result<AnyGame, Diagnostic> {
        let matches = Map::new(&self.map).and_then(|map| {
            SideBySide::new(players, seats, seed, |guards, seed| Stealth::new(&map, &self.beats, guards, seed))
        });
        matches.map(AnyGame::new).map_err(|error| Diagnostic::error(error.to_string()))
    }

    fn check(&self, seats: usize) -> Result<(), FieldError> {
        let full_match = Map::new(&self.map).and_then(|map| Stealth::new(&map, &self.beats, seats, 0));
        full_match.map(drop).map_err(|error| FieldError::in_map(&error))
    }
}
