//! Eaters, as a scenario sets it up.

use serde::Deserialize;
use tercel_api::{Game, SideBySide};
use tercel_engine::Vocabulary;
use tercel_grid::{Eaters, Map};
use tercel_text::Diagnostic;

use crate::scenario::{any_game::AnyGame, file::FieldError, setup::GameSetup};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename = "Eaters")]
pub(in crate::scenario) struct EatersSetup {
    /// One string for each row.
    map: Vec<String>,
}

impl GameSetup for EatersSetup {
    fn vocabulary(&self) -> Vocabulary {
        self.start(0, 1, 0).map(|game| game.vocabulary()).unwrap_or_default()
    }

    fn start(&self, players: usize, seats: usize, seed: u64) -> Result<AnyGame, Diagnostic> {
        let matches = Map::new(&self.map)
            .and_then(|map| SideBySide::new(players, seats, seed, |players, seed| Eaters::new(&map, players, seed)));
        matches.map(AnyGame::new).map_err(|error| Diagnostic::error(error.to_string()))
    }

    fn check(&self, seats: usize) -> Result<(), FieldError> {
        // Starting a full match shows whether the map has room for it.
        let full_match = Map::new(&self.map).and_then(|map| Eaters::new(&map, seats, 0));
        full_match.map(drop).map_err(|error| FieldError::in_map(&error))
    }
}
