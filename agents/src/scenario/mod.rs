//! Scenario files: a game, its map and its players.

mod any_game;
mod arena;
mod circuit;
mod doom;
mod habitat;
mod start;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::Deserialize;
use tercel_engine::Budget;
use tercel_grid::Map;
use tercel_knowledge::{Diagnostic, FileKind, LoadError, Source, builtins, closest};

pub use self::{
    any_game::AnyGame,
    circuit::{circuits, is_circuit, load_circuit, load_circuit_for},
};
use self::{arena::ArenaSetup, habitat::HabitatSetup};

/// The most players in a scenario.
pub const MOST_PLAYERS: usize = 1_000_000;

const WATCHING_RATE: u32 = 10;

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
    "marauders",
    "town-day",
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
    "doom-maze"
);

/// A game and who plays it.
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
    #[serde(default = "usual_seats")]
    pub seats: usize,
    /// Replaces the game's budget for each agent's tick.
    #[serde(default)]
    pub budget: Option<Budget>,
    game: Setup,
    /// Where it was read from, and the text, unless it is built in.
    #[serde(skip)]
    file: Option<(PathBuf, Arc<Source>)>,
}

fn first_version() -> u32 {
    1
}

fn usual_seats() -> usize {
    4
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
enum Setup {
    Eaters {
        map: Map,
    },
    Tanks {
        map: Map,
        #[serde(default)]
        winning_score: Option<i64>,
    },
    Arena(Box<ArenaSetup>),
    Doom(tercel_doom::Setup),
    Vehicles(HabitatSetup),
    Boids(HabitatSetup),
    Hexapod(HabitatSetup),
    Cockroach(HabitatSetup),
}

impl Setup {
    fn habitat(&mut self) -> Option<&mut HabitatSetup> {
        match self {
            Self::Vehicles(habitat) | Self::Boids(habitat) | Self::Hexapod(habitat) | Self::Cockroach(habitat) => {
                Some(habitat)
            }
            _ => None,
        }
    }
}

/// A pipe is left unread, since its reader would then find it empty.
fn is_file_of(kind: FileKind, path: &Path) -> bool {
    path.is_file() && Source::read(path).is_ok_and(|source| source.kind() == Some(kind))
}

impl Scenario {
    /// The built-in scenarios.
    pub fn builtins() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().map(|(name, _)| Self::load(name).expect("the tests load every built-in scenario"))
    }

    /// Whether this is a built-in scenario's name, or a file that is meant as a scenario, be it sound or not.
    #[doc(hidden)] // Public only for the command.
    pub fn is_one(name: impl AsRef<Path>) -> bool {
        let path = name.as_ref();
        BUILT_IN.iter().any(|(name, _)| Path::new(name) == path) || is_file_of(FileKind::Scenario, path)
    }

    /// Loads the built-in scenario of this name or, if there is none, the file at this path.
    pub fn load(name: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::load_on(name, None)
    }

    /// The same, but on another map if one is given: for the arena, a built-in level or a level file; for Doom, a name.
    pub fn load_on(name: impl AsRef<Path>, map: Option<&Path>) -> Result<Self, LoadError> {
        let path = name.as_ref();
        let shown = path.display().to_string();
        let source = match BUILT_IN.iter().find(|(name, _)| *name == shown) {
            Some((name, text)) => Source::new(name, text),
            None if path.extension().is_none() && !path.exists() => {
                let hint = closest(&shown, BUILT_IN.iter().map(|(name, _)| *name));
                return Err(
                    Diagnostic::error(format!("`{shown}` is neither a file nor a built-in scenario{hint}")).into()
                );
            }
            None => Source::read(path).map_err(|error| Diagnostic::error(format!("cannot read {shown}: {error}")))?,
        };
        let (mut scenario, source): (Self, _) = (source.parse_ron()?, Arc::new(source));
        scenario.name = path.file_stem().unwrap_or_default().display().to_string();
        scenario.file = BUILT_IN.iter().all(|(name, _)| *name != shown).then(|| (path.to_owned(), source.clone()));
        for player in &mut scenario.players {
            if !builtins().iter().any(|builtin| Path::new(builtin.name) == player) {
                *player = path.with_file_name(player.display().to_string().replace('\\', "/"));
            }
        }
        let blame = |words: &str, message: String| {
            let offset = source.text().find(words).unwrap_or(0);
            Diagnostic::error(message).at(source.position(offset)).quoting(&source)
        };
        if let Some((field, message)) = scenario.fault() {
            return Err(blame(&format!("{field}:"), message).into());
        } else if let Setup::Arena(arena) = &mut scenario.game {
            arena.load(path, map, blame)?;
        } else if let Setup::Doom(setup) = &mut scenario.game {
            doom::locate(setup, path, map)?;
            scenario.seats = 1;
        } else if map.is_some() {
            return Err(Diagnostic::error(format!("the map of `{}` is part of the scenario", scenario.name)).into());
        }
        scenario.game.habitat().into_iter().for_each(|habitat| habitat.locate(path));
        scenario.recast(&[], None);
        Ok(scenario)
    }

    /// Replaces its players, if any are given, and their number. In a habitat, circuits among them replace its circuits, and the
    /// number is of creatures.
    pub fn recast(&mut self, with: &[PathBuf], count: Option<usize>) {
        let (circuits, players): (Vec<_>, Vec<_>) =
            with.iter().cloned().partition(|name| self.game.habitat().is_some() && is_circuit(name));
        if !players.is_empty() {
            self.players = players;
        }
        self.count = match self.game.habitat() {
            Some(habitat) => {
                habitat.creatures = count.unwrap_or(habitat.creatures);
                self.seats = habitat.recast(circuits);
                Some(self.seats)
            }
            None => count.or(self.count),
        };
    }

    /// Points an error that has no place at the line of its file that names this player, if one does.
    #[doc(hidden)] // Public only for the command.
    pub fn blame_player(&self, player: &Path, error: LoadError) -> LoadError {
        let Some((_, source)) = &self.file else { return error };
        let name = player.file_name().unwrap_or_default().display();
        let Some(offset) = source.text().find(&format!("{name}\"")) else { return error };
        error.placed(|it| it.at(source.position(offset)).quoting(source))
    }

    /// Has the game show a window of its own, if it has one and there is a display. Returns the ticks in a second of watching.
    #[doc(hidden)] // Public only for the command.
    pub fn show(&mut self) -> u32 {
        if let Setup::Doom(setup) = &mut self.game { doom::show(setup) } else { WATCHING_RATE }
    }

    /// The arena's built-in levels, each with a line about it.
    pub fn levels() -> impl Iterator<Item = (&'static str, String)> {
        arena::built_in_levels()
    }

    /// The field that is wrong, and how.
    fn fault(&mut self) -> Option<(&'static str, String)> {
        if self.version > VERSION {
            Some((
                "version",
                format!("this scenario is of version {}, but the newest known here is {VERSION}", self.version),
            ))
        } else if self.players.is_empty() {
            Some(("players", "a scenario needs at least one player".into()))
        } else if self.seats == 0 {
            Some(("seats", "a match needs at least one seat".into()))
        } else if self.seats > MOST_PLAYERS {
            Some(("seats", format!("a match has at most {MOST_PLAYERS} seats")))
        } else if let Some(fault) = self.budget.as_ref().and_then(budget_fault) {
            Some(fault)
        } else if matches!(self.game, Setup::Tanks { winning_score: Some(..=0), .. }) {
            Some(("winning_score", "`winning_score` is at least 1".into()))
        } else if self.count.is_some_and(|count| !(1..=MOST_PLAYERS).contains(&count)) {
            Some(("count", format!("`count` is from 1 to {MOST_PLAYERS}")))
        } else if let Setup::Arena(arena) = &self.game {
            arena.fault()
        } else if let Setup::Doom(setup) = &self.game {
            setup.fault()
        } else if let Some(habitat) = self.game.habitat() {
            habitat.fault()
        } else {
            self.try_map().err().map(|error| ("map", error.message))
        }
    }

    /// The files that it is made of: its own, its level, its circuits and Doom's configuration, but not its players'.
    pub fn files(&self) -> Vec<PathBuf> {
        let named = match &self.game {
            Setup::Eaters { .. } | Setup::Tanks { .. } => Vec::new(),
            Setup::Arena(arena) => arena.files.clone(),
            Setup::Doom(setup) => Vec::from_iter((!setup.is_stock()).then(|| setup.config.clone())),
            Setup::Vehicles(it) | Setup::Boids(it) | Setup::Hexapod(it) | Setup::Cockroach(it) => it.files(),
        };
        self.file.iter().map(|(path, _)| path.clone()).chain(named).collect()
    }
}

/// The field that is wrong, and how.
fn budget_fault(budget: &Budget) -> Option<(&'static str, String)> {
    let fields = [
        ("decisions", budget.decisions.into()),
        ("waves", budget.waves.into()),
        ("matches", budget.matches),
        ("memory", budget.memory as u64),
        ("goal_depth", budget.goal_depth.into()),
    ];
    match fields.into_iter().find(|&(_, amount)| amount == 0) {
        Some((field, _)) => Some((field, format!("no agent can think with a budget whose `{field}` is 0"))),
        None => (budget.memory > 1 << 30).then(|| ("memory", "a budget's `memory` is at most 1 GiB".into())),
    }
}
