//! The games that `--game` can name, as their vocabularies.

use std::{collections::HashSet, path::Path};

use tercel::{Vocabulary, read_vocabulary, scenario::Scenario};
use tercel_text::closest;

use super::failure::Failure;

/// The vocabularies of the built-in games, and of the Quake II module, which has every shooter's.
pub(crate) fn all() -> Vec<Vocabulary> {
    let mut games: Vec<_> = Scenario::builtins().map(|scenario| scenario.vocabulary()).collect();
    let mut seen = HashSet::new();
    games.retain(|game| seen.insert(game.name.clone()));
    games.push(tercel::body::vocabulary("quake2", &tercel::body::Build::walker(0.1, 9.0)));
    games
}

/// A built-in game, or the one whose vocabulary is in a `.json` file.
pub(crate) fn find_or_read(name: &str) -> Result<Vocabulary, Failure> {
    let is_file = Path::new(name).extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
    if is_file { Ok(read_vocabulary(name)?) } else { find(name) }
}

/// A built-in game. It reads no file, so the name may be a client's.
pub(crate) fn find(name: &str) -> Result<Vocabulary, Failure> {
    let games = all();
    if let Some(game) = games.iter().find(|game| game.name == name) {
        return Ok(game.clone());
    }
    let hint = match Scenario::builtins().find(|scenario| scenario.name == name) {
        Some(scenario) => format!("; that is a scenario of the game `{}`", scenario.vocabulary().name),
        None => closest(name, games.iter().map(|game| game.name.as_str())),
    };
    let hint = if hint.is_empty() { "; `tercel list` names them" } else { &hint };
    Err(Failure::input(format_args!("there is no game `{name}`{hint}")))
}
