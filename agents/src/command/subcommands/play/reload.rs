//! `--reload`: noticing that knowledge files have changed.
//!
//! The files are polled, not subscribed to, which also works on shared folders and with editors that save by renaming.

use std::{
    path::PathBuf,
    time::{Duration, Instant, SystemTime},
};

use tercel::{Game, KnowledgeBase, Loaded, Loader, Session};

use crate::command::helpers::terminal::counted;

/// The time between polls. A change counts once two polls have seen it, so that a file is not read half written.
const INTERVAL: Duration = Duration::from_millis(100);

/// Each file's time of modification and length, or `None` if it cannot be read.
type Stamps = Vec<Option<(SystemTime, u64)>>;

struct Watched {
    name: PathBuf,
    knowledge: KnowledgeBase,
    files: Vec<PathBuf>,
    /// The files as they were when they were last read, and at the last poll.
    read: Stamps,
    seen: Stamps,
    /// The players that think with it.
    players: Vec<usize>,
}

fn stamps(files: &[PathBuf]) -> Stamps {
    files.iter().map(|file| file.metadata().ok().and_then(|it| Some((it.modified().ok()?, it.len())))).collect()
}

pub(crate) struct Reloader {
    loader: Loader,
    watched: Vec<Watched>,
    due: Instant,
}

impl Reloader {
    /// `None` if all the knowledge is built in.
    pub(crate) fn new(loader: Loader, loaded: Vec<(PathBuf, Loaded)>, players: &[KnowledgeBase]) -> Option<Self> {
        let watch = |(name, Loaded { knowledge, files, .. }): (PathBuf, Loaded)| {
            let players = (0..players.len()).filter(|&player| players[player].is(&knowledge)).collect();
            Watched { name, knowledge, read: stamps(&files), seen: stamps(&files), files, players }
        };
        let watched: Vec<_> = loaded.into_iter().map(watch).filter(|it| !it.files.is_empty()).collect();
        (!watched.is_empty()).then(|| Self { loader, watched, due: Instant::now() })
    }

    /// Swaps in whatever has changed and still loads. Returns the messages for the user.
    pub(crate) fn poll<G: Game>(&mut self, session: &mut Session<G>) -> Vec<String> {
        if Instant::now() < self.due {
            return Vec::new();
        }
        let mut messages = Vec::new();
        for watched in &mut self.watched {
            let before = std::mem::replace(&mut watched.seen, stamps(&watched.files));
            if watched.seen == before && watched.seen != watched.read {
                watched.read = before;
                watched.reload(&self.loader, session, &mut messages);
            }
        }
        self.due = Instant::now() + INTERVAL;
        messages
    }
}

impl Watched {
    fn reload<G: Game>(&mut self, loader: &Loader, session: &mut Session<G>, messages: &mut Vec<String>) {
        let name = self.name.display();
        let tick = session.ticks() + 1;
        let loaded = match loader.load(&self.name) {
            Ok(loaded) => loaded,
            Err(error) => {
                messages.push(error.to_string());
                messages.push(format!("note: tick {tick}: {name} was not reloaded"));
                return;
            }
        };
        if loaded.files != self.files {
            self.read = stamps(&loaded.files);
            self.seen = stamps(&loaded.files);
            self.files = loaded.files;
        }
        let mut players = self.players.clone();
        if loaded.knowledge.program() == self.knowledge.program() {
            // The same rules do nothing for an agent that runs, but they revive one that has stopped.
            players.retain(|&it| session.stopped(it).is_some());
        }
        if players.is_empty() {
            return;
        }
        messages.extend(loaded.warnings.iter().map(ToString::to_string));
        let errors: Vec<_> = players.iter().filter_map(|&it| session.reload(it, &loaded.knowledge).err()).collect();
        let swapped = counted((players.len() - errors.len()) as u64, "agent");
        messages.push(format!("note: tick {tick}: reloaded {name} under {swapped}"));
        if let Some(error) = errors.first() {
            messages.push(format!("note: the others keep what they had: {error}"));
        }
        self.knowledge = loaded.knowledge;
    }
}
