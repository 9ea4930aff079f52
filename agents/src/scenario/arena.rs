//! A scenario's settings for the arena, and the level that it names.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::Deserialize;
use tercel_api::SideBySide;
use tercel_arena::{Arena, Level, Movement, Rules, Stage};
use tercel_body::{Embodied, Settings};
use tercel_engine::Vocabulary;
use tercel_knowledge::{Diagnostic, Source, closest};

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

fn stage(source: &Source, level: &Level, movement: Movement, tiles: usize) -> Result<Arc<Stage>, Diagnostic> {
    Stage::new(level, movement, tiles).map_err(|error| {
        Diagnostic::error(error.to_string()).at(source.position(error.offset_in(level, source.text()))).quoting(source)
    })
}

impl ArenaSetup {
    /// The field that is wrong, and how.
    pub(super) fn fault(&self) -> Option<(&'static str, String)> {
        if self.players_per_tile == Some(0) {
            Some(("players_per_tile", "a tile holds at least one player".into()))
        } else if self.rules.teams > Rules::MOST_TEAMS {
            Some(("teams", format!("there are at most {} teams", Rules::MOST_TEAMS)))
        } else {
            self.body.check().err().map(|error| (error.field, error.to_string()))
        }
    }

    /// Loads the level that a scenario's file names. `blame` makes an error at the place where it does.
    pub(super) fn load(&mut self, scenario: &Path, blame: impl Fn(String) -> Diagnostic) -> Result<(), Diagnostic> {
        let name = self.level.display().to_string();
        self.read(&name, &scenario.with_file_name(name.replace('\\', "/")), blame)
    }

    pub(super) fn set_level(&mut self, name: &Path) -> Result<(), Diagnostic> {
        self.read(&name.display().to_string(), name, Diagnostic::error)
    }

    fn read(&mut self, name: &str, path: &Path, blame: impl Fn(String) -> Diagnostic) -> Result<(), Diagnostic> {
        let source = match Level::BUILT_IN.iter().find(|(own, _)| *own == name) {
            Some((name, text)) => Source::new(name, text),
            None if path.extension().is_none() && !path.exists() => {
                let hint = closest(name, Level::BUILT_IN.iter().map(|(name, _)| *name));
                return Err(blame(format!("`{name}` is neither a file nor a built-in level{hint}")));
            }
            None => Source::read(path).map_err(|error| blame(format!("cannot read {}: {error}", path.display())))?,
        };
        let level = source.parse_ron()?;
        let stage = stage(&source, &level, self.movement, 1)?;
        self.loaded = Some(Arc::new(Loaded { source, level, stage }));
        Ok(())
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
            tiles => stage(&loaded.source, &loaded.level, self.movement, tiles)?,
        };
        let start = |players, seed| Embodied::new(Arena::new(&stage, self.rules, players, seed), self.body, seed);
        SideBySide::new(players, seats, seed, start).map_err(|error| Diagnostic::error(error.to_string()))
    }
}
