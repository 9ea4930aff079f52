//! Scenarios: a built-in game, its settings and its players, as a RON file gives them.
//!
//! A [`Scenario`] that has loaded is valid: its fields are in range, and its paths no longer depend on where its file is.
//! This module knows each game only through the trait `GameSetup`, in `setup.rs`.
//!
//! A game is one file in `games/`, of which `eaters.rs` is the shortest. `docs/architecture.md` has the steps to add one.

mod any_game;
mod circuits;
mod file;
mod games;
mod setup;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Deserialize;
use tercel_api::{Game, Session};
use tercel_engine::{Budget, KnowledgeBase, Vocabulary, log::Recording};
use tercel_knowledge::builtins;
use tercel_text::{Diagnostic, FileKind, LoadError, Source, closest};

pub use self::{
    any_game::{AnyGame, Squad},
    circuits::{circuits, is_circuit, load_circuit},
    games::load_circuit_for,
    setup::MAX_PLAYERS,
};
use self::{
    file::{FieldError, ScenarioFile, is_file_of},
    games::AnySetup,
    setup::PlayerOverrides,
};

/// The newest version of the format.
const VERSION: u32 = 1;

macro_rules! built_in {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../scenarios/", $name, ".ron")))),*] };
}

/// The built-in scenarios, by name.
const BUILT_IN: &[(&str, &str)] = built_in!(
    "deathmatch",
    "flight",
    "crowd",
    "dodging",
    "squad-attack",
    "squad-demolish",
    "skirmish",
    "platoon",
    "marauders",
    "town-day",
    "stealth",
    "colony",
    "vehicles",
    "boids",
    "hexapod",
    "cockroach",
    "eaters",
    "tanks",
    "doom-deathmatch",
    "doom-defend",
    "doom-health",
    "doom-corridor",
    "doom-maze",
    "openarena"
);

/// A game and who plays it.
///
/// ```
/// use tercel::{Loader, scenario::Scenario};
///
/// let scenario = Scenario::load("tanks")?;
/// let loader = Loader::new().game(scenario.vocabulary());
/// let mut players = Vec::new();
/// for name in &scenario.players {
///     players.push(loader.load(name)?.knowledge);
/// }
/// let mut session = scenario.start(&players, 1)?;
/// session.tick();
/// assert_eq!(session.ticks(), 1);
/// # Ok::<(), tercel::LoadError>(())
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Scenario {
    /// The built-in name, or the file's without its ending.
    #[serde(skip)]
    pub name: String,
    #[serde(default = "first_version")]
    version: u32,
    /// One line about it.
    #[serde(default)]
    pub description: String,
    /// Each player's knowledge: a built-in name or a path. A file's paths are relative to its own folder.
    pub players: Vec<PathBuf>,
    /// How many play, if the players are to be repeated.
    #[serde(default)]
    pub count: Option<usize>,
    /// How long it lasts, unless the game ends sooner.
    pub ticks: u64,
    /// How many players one match holds. More play further matches side by side.
    #[serde(default = "default_seats")]
    pub seats: usize,
    /// Replaces the game's budget for each agent's tick.
    #[serde(default)]
    pub budget: Option<Budget>,
    game: AnySetup,
    /// The file that it was read from, unless it is built in.
    #[serde(skip)]
    file: Option<ScenarioFile>,
}

fn first_version() -> u32 {
    1
}

fn default_seats() -> usize {
    4
}

/// The text of the built-in scenario that has this name.
fn built_in_text(name: &Path) -> Option<&'static str> {
    BUILT_IN.iter().find(|(built_in, _)| name.as_os_str() == *built_in).map(|&(_, text)| text)
}

/// Reads the built-in scenario of this name or, if there is none, the file at this path.
fn read_source(path: &Path) -> Result<Source, Diagnostic> {
    let name = path.display().to_string();
    if let Some(text) = built_in_text(path) {
        return Ok(Source::new(&name, text));
    }
    if path.extension().is_none() && !path.exists() {
        let hint = closest(&name, BUILT_IN.iter().map(|(name, _)| *name));
        return Err(Diagnostic::error(format!("`{name}` is neither a file nor a built-in scenario{hint}")));
    }
    Source::read(path).map_err(|error| Diagnostic::error(format!("cannot read {name}: {error}")))
}

impl Scenario {
    /// The built-in scenarios.
    pub fn builtins() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().map(|(name, _)| Self::load(name).expect("the tests load every built-in scenario"))
    }

    /// The arena's built-in levels, each with a line about it.
    pub fn levels() -> impl Iterator<Item = (&'static str, String)> {
        games::built_in_levels()
    }

    /// Whether this is a built-in scenario's name, or a file with a scenario's fields. Such a file may still fail to load.
    pub fn is_scenario(name: impl AsRef<Path>) -> bool {
        let path = name.as_ref();
        built_in_text(path).is_some() || is_file_of(FileKind::Scenario, path)
    }

    /// Loads the built-in scenario of this name or, if there is none, the file at this path.
    pub fn load(name: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::load_on(name, None)
    }

    /// Loads a scenario as [`load`](Self::load) does, with `map` in place of its own map if one is given. For the arena
    /// that is a built-in level or a level file, and for Doom and OpenArena a map's name. The other games refuse one.
    pub fn load_on(name: impl AsRef<Path>, map: Option<&Path>) -> Result<Self, LoadError> {
        let path = name.as_ref();
        let source = read_source(path)?;
        let mut scenario: Self = source.parse_ron()?;
        let mut file = ScenarioFile::new(path, source);
        scenario.name = path.file_stem().unwrap_or_default().display().to_string();
        scenario.check().map_err(|error| file.error(error))?;
        if map.is_some() && !scenario.game.accepts_map() {
            return Err(Diagnostic::error(format!("the map of `{}` is part of the scenario", scenario.name)).into());
        }
        scenario.game.load(&file, map)?;
        for player in &mut scenario.players {
            if !builtins().iter().any(|builtin| Path::new(builtin.name) == player) {
                *player = file.resolve(player);
            }
        }
        if built_in_text(path).is_none() {
            file.players = scenario.players.clone();
            scenario.file = Some(file);
        }
        // A game may fix the numbers of players and seats, whatever the file says.
        scenario.override_players(&[], None);
        Ok(scenario)
    }

    fn check(&self) -> Result<(), FieldError> {
        if self.version > VERSION {
            let message =
                format!("this scenario is of version {}, but the newest known here is {VERSION}", self.version);
            return Err(FieldError::new("version", message));
        }
        if self.players.is_empty() {
            return Err(FieldError::new("players", "a scenario needs at least one player"));
        }
        if self.seats == 0 {
            return Err(FieldError::new("seats", "a match needs at least one seat"));
        }
        if self.seats > MAX_PLAYERS {
            return Err(FieldError::new("seats", format!("a match has at most {MAX_PLAYERS} seats")));
        }
        if let Some(budget) = &self.budget {
            check_budget(budget).map_err(|error| error.within("budget"))?;
        }
        if self.count.is_some_and(|count| !(1..=MAX_PLAYERS).contains(&count)) {
            return Err(FieldError::new("count", format!("`count` is from 1 to {MAX_PLAYERS}")));
        }
        self.game.check(self.seats).map_err(|error| error.within("game"))
    }

    /// Replaces its players, if any are given, and their number, if that is given. In a habitat, the circuits among
    /// `players` replace its circuits, and `count` is the number of creatures.
    pub fn override_players(&mut self, players: &[PathBuf], count: Option<usize>) {
        let mut overrides = PlayerOverrides { players: players.to_vec(), count };
        self.game.take_overrides(&mut overrides);
        if !overrides.players.is_empty() {
            self.players = overrides.players;
        }
        self.count = overrides.count.or(self.count);
        self.seats = self.game.fixed_seats().unwrap_or(self.seats);
    }

    /// Sets the skill of the game's own bots. Only OpenArena has one, which is from 1 to 5.
    pub fn set_skill(&mut self, skill: u8) -> Result<(), LoadError> {
        let mut game = self.game.clone();
        *game.skill().ok_or_else(|| Diagnostic::error(format!("`{}` has no bots with a skill to set", self.name)))? =
            skill;
        game.check(self.seats).map_err(|error| Diagnostic::error(error.message))?;
        self.game = game;
        Ok(())
    }

    /// Adds a position to an error in loading one of its players, such as a missing file, if the error has none. The
    /// position is where the scenario's file names that player.
    pub fn locate_player_error(&self, player: &Path, error: LoadError) -> LoadError {
        match &self.file {
            Some(file) => file.locate_at_player(player, error),
            None => error,
        }
    }

    /// The files that it is made of: its own, its level, its circuits and Doom's configuration, but not its players'.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = self.game.files();
        if let Some(file) = &self.file {
            files.insert(0, file.path().to_owned());
        }
        files
    }

    /// Has the game open a window of its own when it starts, if it has one and there is a display. Only Doom has one.
    pub fn show_window(&mut self) {
        self.game.show_window();
    }

    /// The pace at which a person can watch its game.
    pub fn ticks_per_second(&self) -> u32 {
        self.game.ticks_per_second()
    }

    /// The default settings for a log of it, with the length of its ticks.
    pub fn recording(&self) -> Recording {
        let mut recording = Recording::default();
        recording.tick_length = Some(Duration::from_secs(1) / self.ticks_per_second());
        recording
    }

    /// Its game's sensors and commands.
    pub fn vocabulary(&self) -> Vocabulary {
        self.game.vocabulary()
    }

    /// Starts a session with one player for each knowledge base.
    pub fn start(&self, knowledge: &[KnowledgeBase], seed: u64) -> Result<Session<AnyGame>, LoadError> {
        let game = self.game.start(knowledge.len(), self.seats, seed)?;
        let budget = self.budget.unwrap_or_else(|| game.budget());
        Ok(Session::budgeted(game, knowledge, seed, budget).map_err(|error| Diagnostic::error(error.to_string()))?)
    }
}

fn check_budget(budget: &Budget) -> Result<(), FieldError> {
    let amounts = [
        ("decisions", budget.decisions.into()),
        ("waves", budget.waves.into()),
        ("matches", budget.matches),
        ("memory", budget.memory as u64),
        ("goal_depth", budget.goal_depth.into()),
    ];
    for (field, amount) in amounts {
        if amount == 0 {
            return Err(FieldError::new(field, format!("no agent can think with a budget whose `{field}` is 0")));
        }
    }
    if budget.memory > 1 << 30 {
        return Err(FieldError::new("memory", "a budget's `memory` is at most 1 GiB"));
    }
    Ok(())
}
