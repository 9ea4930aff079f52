//! The log of a session or a roster: its recorder, and the sections that tell of the game.

use std::io::Write;

use serde::{Serialize, Serializer};
use tercel_engine::{
    Agent, Vocabulary,
    log::{About, RecordError, Recorder, Recording},
};

use crate::{game::Events, scene::Scene, session::Notice};

type Sink = Box<dyn Write + Send + Sync>;

struct Score(f64);

/// A whole number is stored as an integer, and so is what is no number, as 0.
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
struct Told<'a> {
    agent: &'a str,
    event: String,
}

/// Keeps a log, if there is one. A failure ends the log and is kept to be told, so that the game goes on.
pub(crate) struct Chronicler {
    recorder: Result<Option<Recorder<Sink>>, RecordError>,
    scene: Scene,
    scores: Vec<Score>,
}

impl Default for Chronicler {
    fn default() -> Self {
        Self { recorder: Ok(None), scene: Scene::default(), scores: Vec::new() }
    }
}

impl Chronicler {
    pub(crate) fn start(
        &mut self,
        out: impl Write + Send + Sync + 'static,
        (title, seed, vocabulary): (&str, u64, &Vocabulary),
        settings: Recording,
    ) -> Result<(), RecordError> {
        let mut about = About::new(title);
        (about.seed, about.vocabulary) = (Some(seed), Some(vocabulary.clone()));
        self.recorder = Ok(Some(Recorder::<Sink>::new(Box::new(out), &about, settings)?.in_background()?));
        Ok(())
    }

    /// A forked child is not recording its parent's log, and so may start one of its own.
    pub(crate) fn is_recording(&self) -> bool {
        matches!(&self.recorder, Ok(Some(recorder)) if !recorder.is_inherited())
    }

    pub(crate) fn error(&self) -> Option<&RecordError> {
        self.recorder.as_ref().err()
    }

    /// Hands over the failure, if there has been one, for a caller that can still refuse to go on.
    pub(crate) fn take_error(&mut self) -> Result<(), RecordError> {
        if self.is_recording() { Ok(()) } else { self.finish() }
    }

    pub(crate) fn finish(&mut self) -> Result<(), RecordError> {
        std::mem::replace(&mut self.recorder, Ok(None))?.map_or(Ok(()), Recorder::finish)
    }

    pub(crate) fn write(&mut self, write: impl FnOnce(&mut Recorder<Sink>) -> Result<(), RecordError>) {
        if let Ok(Some(recorder)) = &mut self.recorder
            && let Err(error) = write(recorder)
        {
            self.recorder = Err(error);
        }
    }

    pub(crate) fn draw(&mut self, section: &str, draw: impl FnOnce(&mut Scene)) {
        let mut scene = std::mem::take(&mut self.scene);
        self.write(|recorder| {
            scene.clear();
            draw(&mut scene);
            recorder.section(section, &scene)
        });
        self.scene = scene;
    }

    /// `names` and `scores` are by player.
    pub(crate) fn end_tick<'a>(
        &mut self,
        (names, scores): (&[String], impl Iterator<Item = f64>),
        (notices, events): (&[Notice], &Events),
        agents: impl Iterator<Item = &'a mut Agent>,
    ) {
        let mut gathered = std::mem::take(&mut self.scores);
        self.write(|recorder| {
            gathered.clear();
            gathered.extend(scores.map(Score));
            recorder.section("scores", &gathered)?;
            let name = |player: usize| names.get(player).map_or("", String::as_str);
            let notices = notices.iter().map(|notice| Told { agent: name(notice.player), event: notice.text.clone() });
            let events = events.iter().map(|event| Told { agent: name(event.player), event: event.words(name) });
            recorder.section("events", &notices.chain(events).collect::<Vec<_>>())?;
            recorder.end_tick(agents)
        });
        self.scores = gathered;
    }
}
