//! The arena, as a scenario sets it up, and the level that the scenario names.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::Deserialize;
use tercel_api::SideBySide;
use tercel_arena::{Arena, Cast, Level, Movement, Rules, Stage};
use tercel_body::{Embodied, Order, Settings};
use tercel_engine::Vocabulary;
use tercel_reflex::Circuit;
use tercel_text::{Diagnostic, Source, closest};

use crate::scenario::{
    any_game::{AnyGame, Squad},
    circuits,
    file::{FieldError, ScenarioFile},
    setup::{CircuitHost, GameSetup},
};

/// The most players in the trial match with which loading checks a cast.
const MAX_TRIAL_PLAYERS: usize = 1000;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::scenario) struct ArenaSetup {
    level: PathBuf,
    #[serde(default)]
    movement: Movement,
    /// The level repeats until it has no more than this many players for each copy.
    #[serde(default)]
    players_per_tile: Option<usize>,
    #[serde(default)]
    rules: Rules,
    #[serde(default)]
    body: Settings,
    #[serde(default)]
    cast: Cast,
    /// Every body's reflexes.
    #[serde(default)]
    circuit: Option<PathBuf>,
    /// The files that `level` and `circuit` have led to. Loading sets this field and the two below.
    #[serde(skip)]
    files: Vec<PathBuf>,
    #[serde(skip)]
    reflexes: Option<Circuit>,
    #[serde(skip)]
    loaded: Option<Arc<LoadedLevel>>,
}

#[derive(Debug)]
struct LoadedLevel {
    /// What errors call it.
    name: String,
    level: Level,
    /// The stage of a single copy of the level.
    stage: Arc<Stage>,
}

/// The built-in levels, each with a line about it.
pub(in crate::scenario) fn built_in_levels() -> impl Iterator<Item = (&'static str, String)> {
    Level::BUILT_IN.iter().map(|&(name, text)| {
        (name, Source::new(name, text).parse_ron::<Level>().expect("the tests load every built-in level").description)
    })
}

fn built_in_level(name: &str) -> Option<&'static str> {
    Level::BUILT_IN.iter().find(|(built_in, _)| *built_in == name).map(|&(_, text)| text)
}

/// Reads the built-in level called `name` or, if there is none, the file at `path`.
fn read_level(name: &str, path: &Path) -> Result<Source, String> {
    if let Some(text) = built_in_level(name) {
        return Ok(Source::new(name, text));
    }
    if path.extension().is_none() && !path.exists() {
        let hint = closest(name, Level::BUILT_IN.iter().map(|(name, _)| *name));
        return Err(format!("`{name}` is neither a file nor a built-in level{hint}"));
    }
    Source::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

impl LoadedLevel {
    fn new(source: &Source, movement: Movement) -> Result<Self, Diagnostic> {
        let level = source.parse_ron()?;
        let stage =
            Stage::new(&level, movement, 1).map_err(|error| source.error_at(error.place(), error.to_string()))?;
        Ok(Self { name: source.name().to_string(), level, stage })
    }
}

impl ArenaSetup {
    /// Checks that the level called `name` has what the teams and the cast need.
    fn check_level(&self, file: &ScenarioFile, name: &str, stage: &Arc<Stage>) -> Result<(), Diagnostic> {
        if let Some(team) = (0..self.rules.teams.into()).find(|&team| !stage.has_start_for(team)) {
            let message = format!("`{name}` has no start for team {}; it needs an `S`", team + 1);
            return Err(file.error_at_field("rules.teams", message));
        }
        let trial = Arena::new(stage, self.rules, self.cast.len().min(MAX_TRIAL_PLAYERS), 0);
        match trial.with_cast(&self.cast) {
            Ok(_) => Ok(()),
            Err(error) if error.near == "cast" => Err(file.error_at_field("cast", error.to_string())),
            Err(error) => Err(file.error_at_string("cast", &error.near, error.to_string())),
        }
    }

    /// The stage for a match of this many players: a square of as many copies of the level as they need.
    fn stage_for(&self, players: usize) -> Result<Arc<Stage>, Diagnostic> {
        let Some(loaded) = &self.loaded else {
            return Err(Diagnostic::error("the scenario was not loaded with its level"));
        };
        let copies = self.players_per_tile.map_or(1, |most| players.div_ceil(most.max(1)));
        let tiles = (copies as f64).sqrt().ceil() as usize;
        if tiles <= 1 {
            return Ok(loaded.stage.clone());
        }
        Stage::new(&loaded.level, self.movement, tiles).map_err(|error| {
            let name = &loaded.name;
            Diagnostic::error(format!("{players} players need {tiles} by {tiles} copies of {name}, but then {error}"))
        })
    }

    fn start_match(&self, stage: &Arc<Stage>, players: usize, seed: u64) -> Result<Embodied<Arena>, String> {
        let arena = Arena::new(stage, self.rules, players, seed);
        let arena = arena.with_cast(&self.cast).map_err(|error| error.to_string())?;
        let game = Embodied::new(arena, self.body, seed).map_err(|error| error.to_string())?;
        match &self.reflexes {
            Some(circuit) => game.with_reflexes(circuit).map_err(|error| error.to_string()),
            None => Ok(game),
        }
    }
}

impl Squad for Arena {
    fn soldiers(&self) -> Vec<&str> {
        self.teammates(0).collect()
    }

    fn order(&mut self, order: &Order) {
        self.give_order(0, order);
    }
}

impl GameSetup for ArenaSetup {
    fn vocabulary(&self) -> Vocabulary {
        Arena::vocabulary(self.movement)
    }

    fn start(&self, players: usize, seats: usize, seed: u64) -> Result<AnyGame, Diagnostic> {
        let stage = self.stage_for(players.min(seats))?;
        let matches = SideBySide::new(players, seats, seed, |players, seed| self.start_match(&stage, players, seed));
        Ok(AnyGame::with_squad(matches.map_err(Diagnostic::error)?, |matches| Some(matches.first_mut().world_mut())))
    }

    fn check(&self, _seats: usize) -> Result<(), FieldError> {
        if self.players_per_tile == Some(0) {
            return Err(FieldError::new("players_per_tile", "a tile holds at least one player"));
        }
        if self.rules.teams > Rules::MAX_TEAMS {
            return Err(FieldError::new("rules.teams", format!("there are at most {} teams", Rules::MAX_TEAMS)));
        }
        if self.rules.magazine == Some(0) {
            return Err(FieldError::new("rules.magazine", "a magazine holds at least one shot"));
        }
        if let Some(day) = self.rules.day {
            let is_hour = |hour: f64| (0.0..=24.0).contains(&hour);
            let is_music_valid = day.music.is_none_or(|(from, until)| is_hour(from) && is_hour(until));
            if day.hour == 0 || !is_hour(day.start) || !is_music_valid {
                let message = "an `hour` has at least one tick, and the hours of a day are from 0 to 24";
                return Err(FieldError::new("rules.day", message));
            }
        }
        self.body.check().map_err(|error| FieldError::new(format!("body.{}", error.field), error.to_string()))
    }

    fn accepts_map(&self) -> bool {
        true
    }

    fn load(&mut self, file: &ScenarioFile, map: Option<&Path>) -> Result<(), Diagnostic> {
        let name = map.unwrap_or(&self.level).display().to_string();
        let path = map.map_or_else(|| file.resolve(&self.level), Path::to_owned);
        let source = read_level(&name, &path).map_err(|message| match map {
            Some(_) => Diagnostic::error(message),
            None => file.error_at_field("level", message),
        })?;
        let loaded = LoadedLevel::new(&source, self.movement)?;
        self.check_level(file, &name, &loaded.stage)?;
        self.loaded = Some(Arc::new(loaded));
        if built_in_level(&name).is_none() {
            self.files.push(path);
        }
        if let Some(circuit) = &self.circuit {
            let circuit = circuits::resolve(file, circuit);
            self.reflexes = Some(circuits::load_checked(&circuit, Embodied::<Arena>::check_reflexes)?);
            if !circuits::is_built_in(&circuit) {
                self.files.push(circuit);
            }
        }
        Ok(())
    }

    fn files(&self) -> Vec<PathBuf> {
        self.files.clone()
    }

    fn circuit_host() -> Option<CircuitHost> {
        Some(CircuitHost { game: "arena", check: Embodied::<Arena>::check_reflexes })
    }
}
