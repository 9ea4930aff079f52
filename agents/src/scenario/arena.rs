//! A scenario's settings for the arena, and the level that it names.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::Deserialize;
use tercel_api::SideBySide;
use tercel_arena::{Arena, Cast, Level, Movement, Rules, Stage};
use tercel_body::{Embodied, Settings};
use tercel_engine::Vocabulary;
use tercel_knowledge::{Diagnostic, Source, closest};
use tercel_reflex::Circuit;

use super::circuit::{beside, is_built_in, load_for};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ArenaSetup {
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
    #[serde(skip)]
    pub(super) files: Vec<PathBuf>,
    #[serde(skip)]
    reflexes: Option<Circuit>,
    #[serde(skip)]
    loaded: Option<Arc<Loaded>>,
}

#[derive(Debug)]
struct Loaded {
    source: Source,
    level: Level,
    /// Of one tile.
    stage: Arc<Stage>,
}

pub(super) fn built_in_levels() -> impl Iterator<Item = (&'static str, String)> {
    Level::BUILT_IN.iter().map(|&(name, text)| {
        (name, Source::new(name, text).parse_ron::<Level>().expect("the tests load every built-in level").description)
    })
}

impl ArenaSetup {
    /// The field that is wrong, and how.
    pub(super) fn fault(&self) -> Option<(&'static str, String)> {
        let is_hour = |hour: f64| (0.0..=24.0).contains(&hour);
        if self.players_per_tile == Some(0) {
            Some(("players_per_tile", "a tile holds at least one player".into()))
        } else if self.rules.teams > Rules::MOST_TEAMS {
            Some(("teams", format!("there are at most {} teams", Rules::MOST_TEAMS)))
        } else if self.rules.magazine == Some(0) {
            Some(("magazine", "a magazine holds at least one shot".into()))
        } else if self.rules.day.is_some_and(|day| {
            day.hour == 0
                || !is_hour(day.start)
                || day.music.is_some_and(|(from, until)| !is_hour(from) || !is_hour(until))
        }) {
            Some(("day", "an `hour` has at least one tick, and the hours of a day are from 0 to 24".into()))
        } else {
            self.body.check().err().map(|error| (error.field, error.to_string()))
        }
    }

    /// Loads the level that a scenario's file names, or `map` in its place. `blame` makes an error where that file has some words.
    pub(super) fn load(
        &mut self,
        scenario: &Path,
        map: Option<&Path>,
        blame: impl Fn(&str, String) -> Diagnostic,
    ) -> Result<(), Diagnostic> {
        let name = map.unwrap_or(&self.level).display().to_string();
        let path = map.map_or_else(|| scenario.with_file_name(name.replace('\\', "/")), Path::to_owned);
        let loaded =
            self.read(
                &name,
                &path,
                |message| if map.is_some() { Diagnostic::error(message) } else { blame("level:", message) },
            )?;
        if let Some(team) = (0..self.rules.teams.into()).find(|&team| !loaded.stage.has_start_for(team)) {
            return Err(blame("teams:", format!("`{name}` has no start for team {}; it needs an `S`", team + 1)));
        }
        let rehearsal = Arena::new(&loaded.stage, self.rules, self.cast.len().min(1000), 0).with_cast(&self.cast);
        rehearsal.map_err(|error| {
            blame(&if error.near == "cast" { "cast:".into() } else { format!("\"{}\"", error.near) }, error.to_string())
        })?;
        let circuit = self.circuit.as_ref().map(|name| beside(scenario, name));
        self.files.extend(Level::BUILT_IN.iter().all(|(own, _)| *own != name).then_some(path));
        self.files.extend(circuit.clone().filter(|name| !is_built_in(name)));
        let circuit = circuit.map(|name| load_for(&name, Embodied::<Arena>::check_reflexes));
        (self.loaded, self.reflexes) = (Some(Arc::new(loaded)), circuit.transpose()?);
        Ok(())
    }

    fn read(&self, name: &str, path: &Path, blame: impl Fn(String) -> Diagnostic) -> Result<Loaded, Diagnostic> {
        let source = match Level::BUILT_IN.iter().find(|(own, _)| *own == name) {
            Some((name, text)) => Source::new(name, text),
            None if path.extension().is_none() && !path.exists() => {
                let hint = closest(name, Level::BUILT_IN.iter().map(|(name, _)| *name));
                return Err(blame(format!("`{name}` is neither a file nor a built-in level{hint}")));
            }
            None => Source::read(path).map_err(|error| blame(format!("cannot read {}: {error}", path.display())))?,
        };
        let level = source.parse_ron()?;
        let stage = Stage::new(&level, self.movement, 1).map_err(|error| {
            Diagnostic::error(error.to_string())
                .at(source.position(error.offset_in(&level, source.text())))
                .quoting(&source)
        })?;
        Ok(Loaded { source, level, stage })
    }

    pub(super) fn vocabulary(&self) -> Vocabulary {
        Arena::vocabulary(self.movement)
    }

    pub(super) fn matches(
        &self,
        players: usize,
        seats: usize,
        seed: u64,
    ) -> Result<SideBySide<Embodied<Arena>>, Diagnostic> {
        let loaded =
            self.loaded.as_ref().ok_or_else(|| Diagnostic::error("the scenario was not loaded with its level"))?;
        let copies = self.players_per_tile.map_or(1, |most| players.min(seats).div_ceil(most.max(1)));
        let stage = match (copies as f64).sqrt().ceil() as usize {
            0 | 1 => loaded.stage.clone(),
            tiles => Stage::new(&loaded.level, self.movement, tiles).map_err(|error| {
                let (players, name) = (players.min(seats), loaded.source.name());
                Diagnostic::error(format!(
                    "{players} players need {tiles} by {tiles} copies of {name}, but then {error}"
                ))
            })?,
        };
        SideBySide::new(players, seats, seed, |players, seed| {
            let arena = Arena::new(&stage, self.rules, players, seed)
                .with_cast(&self.cast)
                .map_err(|error| error.to_string())?;
            let game = Embodied::new(arena, self.body, seed).map_err(|error| error.to_string())?;
            self.reflexes.iter().try_fold(game, Embodied::with_reflexes).map_err(|error| error.to_string())
        })
        .map_err(|message: String| Diagnostic::error(message))
    }
}
