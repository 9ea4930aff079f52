//! A scenario's settings for Doom.

use std::{env, path::Path};

use tercel_api::SideBySide;
use tercel_body::Embodied;
use tercel_doom::{Doom, Setup, TICS};
use tercel_knowledge::Diagnostic;

/// Each player has a Doom and a Python of its own.
const MOST_PLAYERS: usize = 32;

/// Finds the configuration from the scenario's file, and takes another map if one is given.
pub(super) fn locate(setup: &mut Setup, scenario: &Path, map: Option<&Path>) -> Result<(), Diagnostic> {
    if !setup.is_stock() {
        setup.config = scenario.with_file_name(setup.config.display().to_string().replace('\\', "/"));
    }
    setup.map = map.map(|map| map.display().to_string()).or(setup.map.take());
    setup.fault().map_or(Ok(()), |(_, message)| Err(Diagnostic::error(message)))
}

/// Returns Doom's own pace.
pub(super) fn show(setup: &mut Setup) -> u32 {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    setup.is_shown = cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
    TICS
}

/// Only the first has a window.
pub(super) fn matches(setup: &Setup, players: usize, seed: u64) -> Result<SideBySide<Embodied<Doom>>, Diagnostic> {
    if players > MOST_PLAYERS {
        return Err(Diagnostic::error(format!(
            "each player has a Doom of its own, so there are at most {MOST_PLAYERS}"
        )));
    }
    let mut setup = setup.clone();
    let start = |_, seed| Doom::start(&setup, seed).inspect(|_| setup.is_shown = false);
    SideBySide::new(players, 1, seed, start).map_err(|error| Diagnostic::error(error.to_string()))
}
