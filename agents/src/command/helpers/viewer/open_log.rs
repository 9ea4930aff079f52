//! A log that is being served: its index, which grows as it is read, and the replays that make its blocks.

use std::{
    collections::HashMap,
    ops::RangeInclusive,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use serde_json::json;
use tercel::{
    KnowledgeBase,
    log::{Completeness, Log, LogError, Replay, ReplayError},
};

use super::{
    index::Index,
    mind::{Detail, MindBlocks},
    shared_file::SharedFile,
    world::WorldBlock,
};

/// The most ticks of one block, and the most that a replay is run on to reach one, in place of a seek.
const MOST_TICKS: u64 = 512;
const MOST_CURSORS: usize = 8;
/// A game may draw a new map again and again, so only this many are kept.
const MOST_MAPS: usize = 1024;
/// An unfinished log counts as live for this long after it has grown.
const LIVE_FOR: Duration = Duration::from_secs(3);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How far the index has come.
enum Reach {
    Reading,
    /// It is at the end of a log that has not been finished, and has been since this time if the log has ever grown.
    Unfinished(Option<Instant>),
    Whole,
    Damaged(String),
}

/// A replay that is kept where it stopped, since the page mostly goes on from there.
struct Cursor {
    agents: Vec<String>,
    replay: Replay<SharedFile>,
}

pub(super) struct OpenLog {
    source: SharedFile,
    /// How many logs were served from this path before it.
    generation: u64,
    index: Mutex<(Index, Reach)>,
    /// It reads no ticks. Every other reader learns from it, and it from them.
    common: Mutex<Log<SharedFile>>,
    /// The one that was used last is last.
    cursors: Mutex<Vec<Cursor>>,
    maps: Mutex<HashMap<String, String>>,
}

impl OpenLog {
    /// Also returns the reader for [`read_on`](Self::read_on).
    pub(super) fn new(source: SharedFile, generation: u64) -> Result<(Self, Log<SharedFile>), LogError> {
        let mut reader = Log::new(source.clone())?;
        reader.only(|_| false);
        let index = Mutex::new((Index::new(reader.about(), 1), Reach::Reading));
        let common = Mutex::new(Log::new(source.clone())?);
        Ok((Self { source, generation, index, common, cursors: Mutex::default(), maps: Mutex::default() }, reader))
    }

    pub(super) fn source(&self) -> &SharedFile {
        &self.source
    }

    pub(super) fn generation(&self) -> u64 {
        self.generation
    }

    /// Adds to the index all the ticks that the log has so far.
    pub(super) fn read_on(&self, reader: &mut Log<SharedFile>) {
        let start = reader.position();
        let has_grown = match lock(&self.index).1 {
            Reach::Reading => false,
            Reach::Unfinished(_) => true,
            Reach::Whole | Reach::Damaged(_) => return,
        };
        reader.resume();
        let reach = loop {
            match reader.next_tick() {
                Ok(Some(tick)) => {
                    lock(&self.common).learn_from(reader);
                    lock(&self.index).0.add(&tick, reader);
                }
                Ok(None) if reader.completeness() == Some(Completeness::Whole) => break Reach::Whole,
                Ok(None) if has_grown && reader.position() == start => return,
                Ok(None) => break Reach::Unfinished(has_grown.then(Instant::now)),
                Err(error) => break Reach::Damaged(error.to_string()),
            }
        };
        lock(&self.index).1 = reach;
    }

    pub(super) fn summary(&self, known_revision: u64) -> String {
        let (index, reach) = &*lock(&self.index);
        let mut summary = index.summary(known_revision, |_| true);
        summary["generation"] = json!(self.generation);
        summary["state"] = json!(match reach {
            Reach::Reading => "reading",
            Reach::Unfinished(Some(grown)) if grown.elapsed() < LIVE_FOR => "live",
            Reach::Unfinished(_) => "unfinished",
            Reach::Whole => "whole",
            Reach::Damaged(fault) => {
                summary["fault"] = json!(fault);
                "damaged"
            }
        });
        summary.to_string()
    }

    pub(super) fn events(&self, agents: &[String], ticks: RangeInclusive<u64>) -> String {
        lock(&self.index).0.events(agents, ticks)
    }

    /// Whether a block of these ticks can be made.
    pub(super) fn has_block(&self, ticks: &RangeInclusive<u64>) -> bool {
        let (first, last) = (*ticks.start(), *ticks.end());
        (1..=last).contains(&first) && last - first < MOST_TICKS && last <= lock(&self.index).0.last()
    }

    /// A replay of only these agents, whose next tick is `tick`.
    fn take_cursor(&self, agents: &[String], tick: u64) -> Result<Cursor, ReplayError> {
        let mut cursors = lock(&self.cursors);
        let distance = |cursor: &mut Cursor| (tick - 1).checked_sub(cursor.replay.log().position());
        let own = cursors.iter_mut().enumerate().filter(|(_, cursor)| cursor.agents == agents);
        let nearest = own.filter_map(|(place, cursor)| Some((distance(cursor)?, place))).min();
        let nearest = nearest.filter(|&(distance, _)| distance < MOST_TICKS).map(|(_, place)| cursors.remove(place));
        drop(cursors);
        if let Some(mut cursor) = nearest {
            while cursor.replay.log().position() + 1 < tick && cursor.replay.next_tick()?.is_some() {}
            return Ok(cursor);
        }
        let (mut log, wanted) = (Log::new(self.source.clone())?, agents.to_vec());
        log.learn_from(&lock(&self.common));
        log.only(move |member| wanted.contains(&member.name));
        let mut replay = Replay::new(log);
        replay.seek(tick)?;
        Ok(Cursor { agents: agents.into(), replay })
    }

    fn keep_cursor(&self, mut cursor: Cursor) {
        lock(&self.common).learn_from(cursor.replay.log());
        let mut cursors = lock(&self.cursors);
        if cursors.len() == MOST_CURSORS {
            cursors.remove(0);
        }
        cursors.push(cursor);
    }

    /// A block for each agent and, if they end early, why.
    pub(super) fn minds(
        &self,
        agents: &[String],
        ticks: RangeInclusive<u64>,
        detail: Detail,
    ) -> Result<String, ReplayError> {
        let mut cursor = self.take_cursor(agents, *ticks.start())?;
        let MindBlocks { blocks, fault, .. } = MindBlocks::new(&mut cursor.replay, agents, ticks, detail);
        if fault.is_none() {
            self.keep_cursor(cursor);
        }
        Ok(format!(r#"{{"blocks":[{}],"fault":{}}}"#, blocks.join(","), json!(fault.map(|it| it.to_string()))))
    }

    pub(super) fn world(&self, agent: &str, ticks: RangeInclusive<u64>) -> Result<String, ReplayError> {
        let mut cursor = self.take_cursor(&[], *ticks.start())?;
        let world = WorldBlock::new(cursor.replay.log(), agent, ticks, |key| lock(&self.maps).contains_key(key))?;
        self.keep_cursor(cursor);
        let mut maps = lock(&self.maps);
        if maps.len() > MOST_MAPS {
            maps.clear();
        }
        maps.extend(world.maps);
        Ok(world.block)
    }

    /// A map that a block has named.
    pub(super) fn map(&self, key: &str) -> Option<String> {
        lock(&self.maps).get(key).cloned()
    }

    pub(super) fn knowledge(&self, number: u64) -> Result<KnowledgeBase, LogError> {
        lock(&self.common).knowledge(number)
    }
}
