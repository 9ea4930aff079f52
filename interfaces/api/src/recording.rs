//! A session's log: its file, and the sections that tell of the game.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::Path,
};

use serde::Serialize;
use tercel_engine::{
    Agent,
    log::{MAGIC, RecordError, Recorder},
};

use crate::{
    game::{Events, Game},
    scene::Scene,
    session::Notice,
};

/// Makes a file for a log. It replaces an older log or an empty file, and refuses to replace anything else.
pub fn create_log(path: impl AsRef<Path>) -> io::Result<File> {
    let path = path.as_ref();
    // A pipe or a device has nothing to lose, and reading it could wait for ever.
    if path.is_file() {
        let mut start = Vec::new();
        File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
        if !MAGIC.starts_with(&start) {
            return Err(io::Error::new(
                io::ErrorKind::AlreadyExists,
                "it exists and is not a log, so it was left alone",
            ));
        }
    }
    File::create(path)
}

pub(crate) type Sink = Box<dyn Write + Send + Sync>;

#[derive(Serialize)]
struct Told<'a> {
    agent: &'a str,
    event: String,
}

pub(crate) struct Chronicler {
    pub(crate) recorder: Recorder<Sink>,
    /// The players' names, and those of their knowledge, which repeat as often as needed.
    names: Vec<String>,
    knowledge: Vec<String>,
    scene: Scene,
    scores: Vec<i64>,
}

impl Chronicler {
    pub(crate) fn new(
        mut recorder: Recorder<Sink>,
        knowledge: Vec<String>,
        game: &impl Game,
    ) -> Result<Self, RecordError> {
        let names: Vec<_> = (0..game.players()).map(|player| game.standing(player).name).collect();
        let mut scene = Scene::default();
        game.map(&mut scene);
        recorder.section("players", &names)?;
        recorder.section("map", &scene)?;
        Ok(Self { recorder, names, knowledge, scene, scores: Vec::new() })
    }

    pub(crate) fn enrol(&mut self, player: usize, agent: &mut Agent) -> Result<(), RecordError> {
        let knowledge = player.checked_rem(self.knowledge.len()).map_or("", |place| &self.knowledge[place]);
        self.recorder.enrol(agent, &self.names[player], knowledge)
    }

    /// The world as the agents have just sensed it.
    pub(crate) fn before_advance(&mut self, game: &impl Game) -> Result<(), RecordError> {
        self.scene.clear();
        game.scene(&mut self.scene);
        self.recorder.section("scene", &self.scene)
    }

    pub(crate) fn end_tick<'a>(
        &mut self,
        game: &impl Game,
        (notices, events): (&[Notice], &Events),
        agents: impl Iterator<Item = &'a mut Agent>,
    ) -> Result<(), RecordError> {
        self.scores.clear();
        self.scores.extend((0..game.players()).map(|player| game.score(player)));
        self.recorder.section("scores", &self.scores)?;
        let mut probes = Vec::new();
        game.probes(&mut probes);
        if !probes.is_empty() {
            self.recorder.section("circuits", &probes)?;
        }
        let name = |player: usize| self.names.get(player).map_or("", String::as_str);
        let notices = notices.iter().map(|notice| Told { agent: name(notice.player), event: notice.text.clone() });
        let events = events.iter().map(|event| Told { agent: name(event.player), event: event.words(name) });
        self.recorder.section("events", &notices.chain(events).collect::<Vec<_>>())?;
        self.recorder.end_tick(agents)
    }
}
