//! The trait through which a scenario knows its game.

use std::path::{Path, PathBuf};

use tercel_engine::Vocabulary;
use tercel_reflex::{Circuit, CircuitError};
use tercel_text::Diagnostic;

use super::{
    any_game::AnyGame,
    file::{FieldError, ScenarioFile},
};

/// The most players in a scenario.
pub const MAX_PLAYERS: usize = 1_000_000;

/// One game's settings, as a scenario's `game` field gives them.
///
/// Loading a scenario calls [`check`](Self::check) and then [`load`](Self::load), once each. No game is started with
/// settings that have not passed both.
pub(super) trait GameSetup {
    /// The game's sensors and commands.
    fn vocabulary(&self) -> Vocabulary;

    /// Starts the game for this many players, in matches of at most `seats`.
    fn start(&self, players: usize, seats: usize, seed: u64) -> Result<AnyGame, Diagnostic>;

    /// Checks the settings, for matches of `seats` players, without reading any file.
    fn check(&self, _seats: usize) -> Result<(), FieldError> {
        Ok(())
    }

    /// Whether another map can take the place of the scenario's, as with `--map`.
    fn accepts_map(&self) -> bool {
        false
    }

    /// Finds or reads the files that the settings name. `map` is given only to a game that [accepts one](Self::accepts_map).
    fn load(&mut self, _file: &ScenarioFile, _map: Option<&Path>) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// The skill of the game's own bots, if it has such a setting, for `--skill` to change.
    fn skill(&mut self) -> Option<&mut u8> {
        None
    }

    /// The files that the settings name, which a command must not write over.
    fn files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Takes the overrides that have a meaning of their own in this game. The scenario applies what is left.
    fn take_overrides(&mut self, _overrides: &mut PlayerOverrides) {}

    /// How many players a match holds, if the game decides that and the scenario does not.
    fn fixed_seats(&self) -> Option<usize> {
        None
    }

    /// Has the game open its own window when it starts, if it has one.
    fn show_window(&mut self) {}

    /// The pace at which a person can watch the game.
    fn ticks_per_second(&self) -> u32 {
        10
    }

    /// What the game requires of a reflex circuit, if it runs them.
    fn circuit_host() -> Option<CircuitHost>
    where
        Self: Sized,
    {
        None
    }
}

/// What a user asks for in place of a scenario's own players, as with `--with` and `--count`.
pub(super) struct PlayerOverrides {
    /// If this is empty, the scenario keeps its players.
    pub(super) players: Vec<PathBuf>,
    pub(super) count: Option<usize>,
}

/// A game that runs reflex circuits.
pub(super) struct CircuitHost {
    /// The name in the game's vocabulary.
    pub(super) game: &'static str,
    /// Checks that the game has all of a circuit's sensors.
    pub(super) check: fn(&Circuit) -> Result<(), CircuitError>,
}
