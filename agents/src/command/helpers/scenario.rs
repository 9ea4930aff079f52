//! Setting a scenario up from a command line, for `play`, `view` and `shell`.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use clap::builder::RangedU64ValueParser;
use indexmap::IndexMap;
use tercel::{
    Game, KnowledgeBase, Loaded, Loader, Session,
    scenario::{AnyGame, MAX_PLAYERS, Scenario},
};

use super::{
    failure::Failure,
    knowledge::{knowledge_name, load},
    learned::protect_knowledge,
    logs,
    paths::Outputs,
    progress::Progress,
    terminal::shell_quote,
};

/// Who plays a scenario, and for how long.
#[derive(clap::Args)]
pub(crate) struct ScenarioOptions {
    /// Replace the scenario's players, one each, or its circuits: a built-in name or a file
    #[arg(long, value_name = "KNOWLEDGE")]
    with: Vec<PathBuf>,
    /// Repeat the players up to this many; those that one match cannot hold play more matches side by side
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_PLAYERS as u64))]
    count: Option<usize>,
    /// Stop after this many ticks [default: as the scenario says]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// Play on this map: in the arena, a built-in level or a level file; in Doom or OpenArena, a name such as map02 or oa_dm3
    #[arg(long, value_name = "MAP")]
    map: Option<PathBuf>,
    /// Give OpenArena's own bots this skill, from 1 to 5
    #[arg(long, value_name = "N")]
    skill: Option<u8>,
}

/// The knowledge of a scenario's players.
pub(crate) struct Players {
    pub(crate) loader: Loader,
    /// Each distinct knowledge base, with the name that it was asked for by.
    pub(crate) loaded: Vec<(PathBuf, Loaded)>,
    /// One for each player.
    pub(crate) knowledge: Vec<KnowledgeBase>,
    /// The names of the players' knowledge. If there are more players than names, the names repeat.
    pub(crate) names: Vec<String>,
}

impl Players {
    /// Refuses outputs that would replace a file of the scenario or of its players.
    pub(crate) fn protect_files(&self, scenario: &Scenario, outputs: &Outputs) -> Result<(), Failure> {
        outputs.protect(scenario.files())?;
        let source = scenario.players.first().map_or(Path::new(""), PathBuf::as_path);
        for (_, loaded) in &self.loaded {
            protect_knowledge(outputs, loaded, source)?;
        }
        Ok(())
    }
}

impl ScenarioOptions {
    /// Whether none of the flags was given.
    pub(crate) fn is_empty(&self) -> bool {
        self.with.is_empty()
            && self.count.is_none()
            && self.ticks.is_none()
            && self.map.is_none()
            && self.skill.is_none()
    }

    /// The flags that were given, as they would be typed again.
    pub(crate) fn to_flags(&self) -> Vec<String> {
        let quote = |path: &PathBuf| shell_quote(&path.display().to_string());
        let mut flags: Vec<_> = self.with.iter().map(|with| format!("--with {}", quote(with))).collect();
        if let Some(count) = self.count {
            flags.push(format!("--count {count}"));
        }
        if let Some(ticks) = self.ticks {
            flags.push(format!("--ticks {ticks}"));
        }
        if let Some(map) = &self.map {
            flags.push(format!("--map {}", quote(map)));
        }
        if let Some(skill) = self.skill {
            flags.push(format!("--skill {skill}"));
        }
        flags
    }

    /// Loads a scenario, applies the flags to it, and loads its players.
    pub(crate) fn load(&self, name: &Path) -> Result<(Scenario, Players), Failure> {
        let mut scenario = Scenario::load_on(name, self.map.as_deref())?;
        scenario.override_players(&self.with, self.count);
        if let Some(skill) = self.skill {
            scenario.set_skill(skill)?;
        }
        scenario.ticks = self.ticks.unwrap_or(scenario.ticks);
        let loader = Loader::new().game(scenario.vocabulary());
        let mut loaded = IndexMap::new();
        for player in &scenario.players {
            if loaded.contains_key(player) {
                continue;
            }
            let mut result = load(&loader, player);
            if self.with.is_empty() {
                result = result.map_err(|error| scenario.locate_player_error(player, error));
            }
            loaded.insert(player.clone(), result?);
        }
        let seated = scenario.players.iter().cycle().take(scenario.count.unwrap_or(scenario.players.len()));
        let knowledge = seated.map(|player| loaded[player].knowledge.clone()).collect();
        let names = scenario.players.iter().map(|player| knowledge_name(player)).collect();
        Ok((scenario, Players { loader, loaded: loaded.into_iter().collect(), knowledge, names }))
    }

    /// Plays a scenario only for its log, which is a temporary file.
    pub(crate) fn record_temporary_log(&self, name: &Path, seed: u64, outputs: &Outputs) -> Result<File, Failure> {
        let (scenario, players) = self.load(name)?;
        players.protect_files(&scenario, outputs)?;
        let log = tempfile::tempfile().map_err(|error| Failure::input(format_args!("no temporary file: {error}")))?;
        let cannot_record = |error| Failure::input(format_args!("cannot keep the match in a temporary file: {error}"));
        let mut session = scenario.start(&players.knowledge, seed)?;
        let mut progress = Progress::new(Some(scenario.ticks), "ticks", true);
        session
            .record(log.try_clone()?, &scenario.name, &players.names, logs::at_full_speed(scenario.recording()))
            .map_err(cannot_record)?;
        while session.ticks() < scenario.ticks && !session.is_over() && session.recording_error().is_none() {
            session.tick();
            progress.set_position(session.ticks());
        }
        session.finish_recording().map_err(cannot_record)?;
        check_game(&session)?;
        Ok(log)
    }
}

/// Fails if the game has broken down, since such a match has no result.
pub(crate) fn check_game(session: &Session<AnyGame>) -> Result<(), Failure> {
    match session.game().fault() {
        Some(fault) => Err(Failure::input(format_args!("tick {}: {fault}", session.ticks()))),
        None => Ok(()),
    }
}
