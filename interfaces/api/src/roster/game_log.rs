//! A roster's log: its recorder, and the sections that tell of the game.
//!
//! A failure to write ends the log and is kept to be reported, so that the game goes on.

use std::io::Write;

use serde::{Serialize, Serializer};
use tercel_engine::{
    Agent,
    log::{About, RecordError, Recorder, Recording},
};

use super::{players::Players, tally::Notice};
use crate::{game::Events, scene::Scene};

type Sink = Box<dyn Write + Send + Sync>;

struct Score(f64);

/// A whole number is stored as an integer. So is NaN, as 0.
impl Serialize for Score {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.fract().abs() > 0.0 {
            serializer.serialize_f64(self.0)
        } else {
            serializer.serialize_i64(self.0 as i64)
        }
    }
}

#[derive(Serialize)]
struct LoggedEvent<'a> {
    agent: &'a str,
    event: String,
}

/// Keeps a log, if there is one.
pub(super) struct GameLog {
    recorder: Result<Option<Recorder<Sink>>, RecordError>,
    /// Whether the `players` section has the names as they are now.
    has_names: bool,
    /// These two are kept only so that their memory is used again.
    scene: Scene,
    scores: Vec<Score>,
}

impl Default for GameLog {
    fn default() -> Self {
        Self { recorder: Ok(None), has_names: false, scene: Scene::default(), scores: Vec::new() }
    }
}

impl GameLog {
    /// A log that was being recorded is left cut off.
    pub(super) fn start(&mut self, out: Sink, about: &About, settings: Recording) -> Result<(), RecordError> {
        self.recorder = Ok(Some(Recorder::new(out, about, settings)?.in_background()?));
        self.has_names = false;
        Ok(())
    }

    /// A forked child is not recording its parent's log, and so may start one of its own.
    pub(super) fn is_recording(&self) -> bool {
        matches!(&self.recorder, Ok(Some(recorder)) if !recorder.is_inherited())
    }

    pub(super) fn error(&self) -> Option<&RecordError> {
        self.recorder.as_ref().err()
    }

    /// Hands over the failure, if there has been one, for a caller that can still refuse to go on.
    pub(super) fn take_error(&mut self) -> Result<(), RecordError> {
        if self.is_recording() { Ok(()) } else { self.finish() }
    }

    pub(super) fn finish(&mut self) -> Result<(), RecordError> {
        match std::mem::replace(&mut self.recorder, Ok(None))? {
            Some(recorder) => recorder.finish(),
            None => Ok(()),
        }
    }

    /// Calls `write` if there is a log.
    pub(super) fn write(&mut self, write: impl FnOnce(&mut Recorder<Sink>) -> Result<(), RecordError>) {
        if let Ok(Some(recorder)) = &mut self.recorder
            && let Err(error) = write(recorder)
        {
            self.recorder = Err(error);
        }
    }

    pub(super) fn draw(&mut self, section: &str, draw: impl FnOnce(&mut Scene)) {
        let mut scene = std::mem::take(&mut self.scene);
        self.write(|recorder| {
            scene.clear();
            draw(&mut scene);
            recorder.section(section, &scene)
        });
        self.scene = scene;
    }

    /// Notes that a player has joined or left.
    pub(super) fn names_have_changed(&mut self) {
        self.has_names = false;
    }

    /// Writes the players' names, unless the log has them as they are.
    pub(super) fn write_names(&mut self, players: &Players) {
        if !self.has_names {
            self.write(|recorder| recorder.section("players", &players.names()));
            self.has_names = true;
        }
    }

    pub(super) fn end_tick<'a>(
        &mut self,
        players: &Players,
        notices: &[Notice],
        events: &Events,
        agents: impl Iterator<Item = &'a mut Agent>,
    ) {
        self.write_names(players);
        let mut scores = std::mem::take(&mut self.scores);
        self.write(|recorder| {
            scores.clear();
            scores.extend(players.scores().map(Score));
            recorder.section("scores", &scores)?;
            let name = |player: usize| players.names().get(player).map_or("", String::as_str);
            let notices = notices.iter().map(|it| LoggedEvent { agent: name(it.player), event: it.text.clone() });
            let events = events.iter().map(|it| LoggedEvent { agent: name(it.player), event: it.words(name) });
            recorder.section("events", &notices.chain(events).collect::<Vec<_>>())?;
            recorder.end_tick(agents)
        });
        self.scores = scores;
    }
}

/// A log that its host never finishes is finished here, unless a panic has cut the game short.
impl Drop for GameLog {
    fn drop(&mut self) {
        if !std::thread::panicking()
            && let Err(error) = self.finish()
        {
            tracing::warn!(%error, "a log was not written whole");
        }
    }
}
