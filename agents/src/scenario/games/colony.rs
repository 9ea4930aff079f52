//! The colony, as a scenario sets it up. All its players live in one colony, whatever the scenario's `seats`.

use serde::Deserialize;
use tercel_api::Game;
use tercel_engine::Vocabulary;
use tercel_grid::{Colony, ColonyError, Ingredient, Recipe};
use tercel_text::Diagnostic;

use crate::scenario::{any_game::AnyGame, file::FieldError, setup::GameSetup};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename = "Colony")]
pub(in crate::scenario) struct ColonySetup {
    recipes: Vec<Recipe>,
    /// What a job may ask for.
    wants: Vec<Ingredient>,
    /// How many jobs the board has for each villager.
    jobs_each: f64,
}

impl ColonySetup {
    fn colony(&self, villagers: usize, seed: u64) -> Result<Colony, ColonyError> {
        Colony::new(&self.recipes, &self.wants, villagers, (self.jobs_each * villagers as f64).ceil() as usize, seed)
    }
}

impl GameSetup for ColonySetup {
    fn vocabulary(&self) -> Vocabulary {
        self.colony(0, 0).map(|game| game.vocabulary()).unwrap_or_default()
    }

    fn start(&self, players: usize, _seats: usize, seed: u64) -> Result<AnyGame, Diagnostic> {
        self.colony(players, seed).map(AnyGame::new).map_err(|error| Diagnostic::error(error.to_string()))
    }

    fn check(&self, _seats: usize) -> Result<(), FieldError> {
        if !(self.jobs_each.is_finite() && self.jobs_each > 0.0) {
            return Err(FieldError::new("jobs_each", "`jobs_each` is a number above 0"));
        } else if self.wants.is_empty() {
            return Err(FieldError::new("wants", "a colony needs something for its jobs to ask for"));
        }
        self.colony(1, 0).map(drop).map_err(|error| FieldError::new(error.field, error.to_string()))
    }
}
