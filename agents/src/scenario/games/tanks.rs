//! TankSoar, as a scenario sets it up.

use serde::Deserialize;
use tercel_api::{Game, SideBySide};
use tercel_engine::Vocabulary;
use tercel_grid::{Map, Tanks};
use tercel_text::Diagnostic;

use crate::scenario::{any_game::AnyGame, file::FieldError, setup::GameSetup};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename = "Tanks")]
pub(in crate::scenario) struct TanksSetup {
    /// One string for each row.
    map: Vec<String>,
    #[serde(default)]
    winning_score: Option<i64>,
}

impl GameSetup for TanksSetup {
    fn vocabulary(&self) -> Vocabulary {
        self.start(0, 1, 0).map(|game| game.vocabulary()).unwrap_or_default()
    }

    fn start(&self, players: usize, seats: usize, seed: u64) -> Result<AnyGame, Diagnostic> {
        let winning_score = self.winning_score.unwrap_or(Tanks::WINNING_SCORE);
        let matches = Map::new(&self.map).and_then(|map| {
            SideBySide::new(players, seats, seed, |players, seed| {
                Tanks::new(&map, players, seed).map(|game| game.with_winning_score(winning_score))
            })
        });
        matches.map(AnyGame::new).map_err(|error| Diagnostic::error(error.to_string()))
    }

    fn check(&self, seats: usize) -> Result<(), FieldError> {
        if self.winning_score.is_some_and(|score| score < 1) {
            return Err(FieldError::new("winning_score", "`winning_score` is at least 1"));
        }
        // Starting a full match shows whether the map has room for it.
        let full_match = Map::new(&self.map).and_then(|map| Tanks::new(&map, seats, 0));
        full_match.map(drop).map_err(|error| FieldError::in_map(&error))
    }
}
