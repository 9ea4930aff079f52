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
    map: Map,
}

impl GameSetup for EatersSetup {
    fn vocabulary(&self) -> Vocabulary {
        self.start(0, 1, 0).map(|game| game.vocabulary()).unwrap_or_default()
    }

    fn start(&self, players: usize, seats: usize, seed: u64) -> Result<AnyGame, Diagnostic> {
        let matches = SideBySide::new(players, seats, seed, |players, seed| Eaters::new(&self.map, players, seed));
        matches.map(AnyGame::new).map_err(|error| Diagnostic::error(error.to_string()))
    }

    fn check(&self, seats: usize) -> Result<(), FieldError> {
        // Starting a full match shows whether the map has room for it.
        match self.start(seats, seats, 0) {
            Ok(_) => Ok(()),
            Err(error) => Err(FieldError::new("map", error.message)),
        }
    }
}
