//! Writing a log.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    sync::{Arc, Weak},
};

use foldhash::HashSet;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{
    About, Journal, RecordError,
    frame::{FrameWriter, Kind},
    wire::{put_bytes, put_number},
};
use crate::{
    agent::Agent,
    knowledge::{Knowledge, KnowledgeBase},
    program::Program,
};

/// What each record of a frame starts with.
pub(super) mod record {
    pub(crate) const END_OF_TICK: u64 = 0;
    pub(crate) const TURN: u64 = 1;
    pub(crate) const SECTION: u64 = 2;
    /// An agent's state: when it joins, and in each key frame.
    pub(crate) const SNAPSHOT: u64 = 3;
    pub(crate) const LEFT: u64 = 4;
}

/// A frame is closed once it holds this many bytes, even in the middle of a tick.
const FULL: usize = 1 << 18;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredKnowledge<P> {
    pub(super) name: String,
    pub(super) functions: Vec<String>,
    pub(super) program: P,
}

/// How a log is recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recording {
    /// How many ticks are gathered for each write, which a crash would lose. More makes a log smaller and quicker.
    pub ticks_per_write: u64,
    /// The ticks between snapshots, which is the most that are thought through again to reach any one.
    pub ticks_per_snapshot: u64,
    /// Whether to take the sensors that no rule reads. Without them, other knowledge may not replay as it would have
    /// played.
    pub every_sensor: bool,
}

impl Default for Recording {
    fn default() -> Self {
        Self { ticks_per_write: 1, ticks_per_snapshot: 500, every_sensor: true }
    }
}

struct Enrolled {
    name: String,
    knowledge: u64,
    knowledge_name: Arc<str>,
    /// The last tick that it was in.
    seen: u64,
}

/// Writes a log of any agents, tick by tick. Its memory does not grow with the log.
///
/// If it is dropped without being [finished](Self::finish), the log has every whole tick and counts as cut off.
pub struct Recorder<W: Write> {
    frames: FrameWriter<W>,
    settings: Recording,
    /// The journals of its agents watch this.
    life: Arc<()>,
    /// The tick that is being recorded, counted from 1.
    tick: u64,
    /// The records of the next frame, its kind, and the tick in which it starts.
    pending: Vec<u8>,
    frame: (Kind, u64),
    members: BTreeMap<u64, Enrolled>,
    names: HashSet<String>,
    next_member: u64,
    /// The knowledge in the log that an agent could still take up, with its number and name.
    known: Vec<(Weak<Knowledge>, u64, Arc<str>)>,
    next_knowledge: u64,
    sections: IndexMap<String, Vec<u8>>,
    scratch: Vec<u8>,
    is_finished: bool,
}

fn pack(bytes: &mut Vec<u8>, value: &impl Serialize) -> Result<(), rmp_serde::encode::Error> {
    bytes.clear();
    rmp_serde::encode::write_named(bytes, value)
}

impl<W: Write> Recorder<W> {
    /// Starts a log. The writer needs no buffer.
    pub fn new(out: W, about: &About, settings: Recording) -> Result<Self, RecordError> {
        let (mut frames, mut scratch) = (FrameWriter::new(out)?, Vec::new());
        pack(&mut scratch, about).map_err(io::Error::other)?;
        frames.write(Kind::About, 0, &scratch)?;
        let (life, pending, members, names, known, sections) = Default::default();
        Ok(Self {
            frames,
            settings,
            life,
            tick: 1,
            pending,
            frame: (Kind::Key, 1),
            members,
            names,
            next_member: 0,
            known,
            next_knowledge: 0,
            sections,
            scratch,
            is_finished: false,
        })
    }

    /// Records an agent from now on, under a name, with a name for its knowledge. It leaves any other recorder's log.
    pub fn enrol(&mut self, agent: &mut Agent, name: &str, knowledge_name: &str) -> Result<(), RecordError> {
        if self.names.contains(name) {
            return Err(RecordError::NameTaken(name.into()));
        }
        let (knowledge, knowledge_name) = self.introduce(agent.knowledge(), knowledge_name)?;
        let (number, recorder) = (self.next_member, Arc::downgrade(&self.life));
        self.next_member += 1;
        self.names.insert(name.into());
        self.members.insert(number, Enrolled { name: name.into(), knowledge, knowledge_name, seen: self.tick - 1 });
        let journal = agent.journal.0.insert(Box::new(Journal { recorder, number, ..Journal::default() }));
        (journal.name, journal.tape.takes_all) = (name.into(), self.settings.every_sensor);
        Ok(self.snapshot(agent, number)?)
    }

    /// Writes the knowledge, unless the log has it. Returns its number and its name there.
    fn introduce(&mut self, knowledge: &KnowledgeBase, name: &str) -> io::Result<(u64, Arc<str>)> {
        let handle = Arc::downgrade(&knowledge.0);
        if let Some((_, number, name)) = self.known.iter().find(|(known, ..)| known.ptr_eq(&handle)) {
            return Ok((*number, name.clone()));
        }
        let functions = knowledge.0.functions.names().map(String::from).collect();
        let stored = StoredKnowledge::<&Program> { name: name.into(), functions, program: knowledge.program() };
        pack(&mut self.scratch, &stored).map_err(io::Error::other)?;
        self.frames.write(Kind::Knowledge, self.next_knowledge, &self.scratch)?;
        self.known.retain(|(known, ..)| known.strong_count() > 0);
        let (_, number, name) = self.known.push_mut((handle, self.next_knowledge, name.into()));
        self.next_knowledge += 1;
        Ok((*number, name.clone()))
    }

    fn snapshot(&mut self, agent: &Agent, number: u64) -> io::Result<()> {
        self.scratch.clear();
        rmp_serde::encode::write(&mut self.scratch, &agent.mind.capture(&agent.knowledge().0))
            .map_err(io::Error::other)?;
        let member = &self.members[&number];
        [record::SNAPSHOT, number, member.knowledge].into_iter().for_each(|it| put_number(&mut self.pending, it));
        for part in [member.name.as_bytes(), member.knowledge_name.as_bytes(), &self.scratch] {
            put_bytes(&mut self.pending, part);
        }
        self.close_if_full()
    }

    /// Sets a part of the game's own state, such as positions for drawing. It holds from this tick until it is set
    /// again, and an unchanged value takes no room.
    pub fn section(&mut self, name: &str, value: &impl Serialize) -> Result<(), RecordError> {
        pack(&mut self.scratch, value)
            .map_err(|error| RecordError::Section { name: name.into(), cause: error.to_string() })?;
        let place = self.sections.get_index_of(name);
        let place = place.unwrap_or_else(|| self.sections.insert_full(name.into(), Vec::new()).0);
        if self.sections[place] != self.scratch {
            self.sections[place].clone_from(&self.scratch);
            self.write_section(place)?;
        }
        Ok(())
    }

    fn write_section(&mut self, place: usize) -> io::Result<()> {
        let (name, value) = self.sections.get_index(place).expect("sections are never removed");
        put_number(&mut self.pending, record::SECTION);
        [name.as_bytes(), value].into_iter().for_each(|part| put_bytes(&mut self.pending, part));
        self.close_if_full()
    }

    /// Ends a tick, and takes all that the enrolled agents have done in it. One that is not among `agents` has left.
    pub fn end_tick<'a>(&mut self, agents: impl IntoIterator<Item = &'a mut Agent>) -> Result<(), RecordError> {
        let wants_snapshots = self.tick.is_multiple_of(self.settings.ticks_per_snapshot);
        let (mut present, mut snapshots, mut stranger) = (0, Vec::new(), None);
        for agent in agents {
            let own = agent.journal.0.take_if(|journal| std::ptr::eq(journal.recorder.as_ptr(), &*self.life));
            let Some(mut journal) = own else { continue };
            if !self.members.contains_key(&journal.number) {
                stranger = Some(journal.name);
                continue;
            }
            self.collect(&mut journal)?;
            present += 1;
            let number = journal.number;
            if wants_snapshots {
                journal.tape.forget();
            }
            agent.journal.0 = Some(journal);
            snapshots.extend(wants_snapshots.then_some((&*agent, number)));
        }
        if present < self.members.len() {
            for (number, member) in self.members.extract_if(.., |_, member| member.seen < self.tick) {
                self.names.remove(&member.name);
                [record::LEFT, number].into_iter().for_each(|it| put_number(&mut self.pending, it));
            }
        }
        put_number(&mut self.pending, record::END_OF_TICK);
        self.tick += 1;
        if wants_snapshots || self.tick - self.frame.1 >= self.settings.ticks_per_write {
            self.close()?;
        }
        if wants_snapshots {
            self.frame.0 = Kind::Key;
            snapshots.into_iter().try_for_each(|(agent, number)| self.snapshot(agent, number))?;
            (0..self.sections.len()).try_for_each(|place| self.write_section(place))?;
        }
        stranger.map_or(Ok(()), |name| Err(RecordError::Left(name)))
    }

    fn collect(&mut self, journal: &mut Journal) -> io::Result<()> {
        let mut reloads = Vec::new();
        for knowledge in journal.reloads.drain(..) {
            let name = self.members[&journal.number].knowledge_name.clone();
            reloads.push(self.introduce(&knowledge, &name)?.0);
        }
        let member = self.members.get_mut(&journal.number).expect("the caller has checked");
        (member.seen, member.knowledge) = (self.tick, reloads.last().copied().unwrap_or(member.knowledge));
        let calls = &mut journal.tape.pen.bytes;
        if !calls.is_empty() {
            let start = [record::TURN, journal.number, reloads.len() as u64];
            start.into_iter().chain(reloads).for_each(|it| put_number(&mut self.pending, it));
            put_bytes(&mut self.pending, calls);
            calls.clear();
        }
        self.close_if_full()
    }

    fn close_if_full(&mut self) -> io::Result<()> {
        if self.pending.len() >= FULL { self.close() } else { Ok(()) }
    }

    fn close(&mut self) -> io::Result<()> {
        if !self.pending.is_empty() {
            let written = self.frames.write(self.frame.0, self.frame.1, &self.pending);
            self.pending.clear();
            self.frame.0 = Kind::Ticks;
            written?;
        }
        self.frame.1 = self.tick;
        Ok(())
    }

    /// Writes the ticks that have been [gathered](Recording::ticks_per_write).
    pub fn flush(&mut self) -> Result<(), RecordError> {
        Ok(self.close()?)
    }

    /// The writer.
    pub fn get_ref(&self) -> &W {
        self.frames.get_ref()
    }

    /// Ends the log after its last whole tick, and marks it as whole.
    pub fn finish(mut self) -> Result<(), RecordError> {
        self.is_finished = true;
        // Snapshots that no tick follows are of no use.
        if self.frame != (Kind::Key, self.tick) || self.tick == 1 {
            self.close()?;
        }
        Ok(self.frames.write(Kind::End, self.tick, &[])?)
    }
}

impl<W: Write> Drop for Recorder<W> {
    fn drop(&mut self) {
        if !self.is_finished
            && let Err(error) = self.close()
        {
            tracing::warn!(%error, "the last ticks of a log were not written");
        }
    }
}
