//! Doom, as a scenario sets it up. Each player has a match, and so a Doom, of its own.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use tercel_api::SideBySide;
use tercel_doom::{Doom, Setup, TICS};
use tercel_engine::Vocabulary;
use tercel_text::Diagnostic;

use crate::scenario::{
    any_game::AnyGame,
    file::{FieldError, ScenarioFile},
    setup::GameSetup,
};

/// Each player takes two processes: a Doom and a Python.
const MAX_PLAYERS: usize = 32;

#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub(in crate::scenario) struct DoomSetup(Setup);

impl GameSetup for DoomSetup {
    fn vocabulary(&self) -> Vocabulary {
        Doom::vocabulary()
    }

    fn start(&self, players: usize, _seats: usize, seed: u64) -> Result<AnyGame, Diagnostic> {
        if players > MAX_PLAYERS {
            return Err(Diagnostic::error(format!(
                "each player has a Doom of its own, so there are at most {MAX_PLAYERS}"
            )));
        }
        let mut setup = self.0.clone();
        let matches = SideBySide::new(players, 1, seed, |_, seed| {
            let doom = Doom::start(&setup, seed);
            // Only the first match has a window.
            setup.is_shown = false;
            doom
        });
        matches.map(AnyGame::new).map_err(|error| Diagnostic::error(error.to_string()))
    }

    fn check(&self, _seats: usize) -> Result<(), FieldError> {
        self.0.check().map_err(|error| FieldError::new(error.field, error.to_string()))
    }

    fn accepts_map(&self) -> bool {
        true
    }

    fn load(&mut self, file: &ScenarioFile, map: Option<&Path>) -> Result<(), Diagnostic> {
        let setup = &mut self.0;
        if !setup.has_stock_config() {
            setup.config = file.resolve(&setup.config);
        }
        if let Some(map) = map {
            setup.map = Some(map.display().to_string());
            setup.check().map_err(|error| Diagnostic::error(error.to_string()))?;
        }
        Ok(())
    }

    fn files(&self) -> Vec<PathBuf> {
        if self.0.has_stock_config() { Vec::new() } else { vec![self.0.config.clone()] }
    }

    fn fixed_seats(&self) -> Option<usize> {
        Some(1)
    }

    fn show_window(&mut self) {
        let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
        self.0.is_shown = cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
    }

    fn ticks_per_second(&self) -> u32 {
        TICS
    }
}
