//! Writing a log.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    mem::replace,
    sync::{Arc, Weak},
    time::Duration,
};

use foldhash::{HashSet, fast::FixedState};
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;

use super::{
    About, RecordError,
    frame::{FrameWriter, Kind},
    sink::{Frame, FrameSink},
};
use crate::{
    agent::Agent,
    compile::{Knowledge, KnowledgeBase},
    io::InputDelta,
    journal::Journal,
    operators::World,
    store::wire::Encoder,
};

/// What each record of a frame starts with.
pub(super) mod record {
    pub(crate) const END_OF_TICK: u64 = 0;
    pub(crate) const TURN: u64 = 1;
    pub(crate) const SECTION: u64 = 2;
    /// An agent's state: when it joins, and in each key frame.
    pub(crate) const SNAPSHOT: u64 = 3;
    pub(crate) const LEFT: u64 = 4;
    /// A world, in place of the one that has had its place.
    pub(crate) const WORLD: u64 = 5;
    /// The places of the worlds that the next turn names.
    pub(crate) const WORLDS_OF_TURN: u64 = 6;
}

/// A frame is closed once it holds this many bytes, even in the middle of a tick.
const FULL: usize = 1 << 18;
/// Snapshots are taken in parallel, this many at a time.
const BATCH: usize = 64;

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
    /// How much of the game's time a tick is, if that is fixed. With it the viewer can give times in seconds.
    pub tick_length: Option<Duration>,
}

impl Default for Recording {
    fn default() -> Self {
        Self { ticks_per_write: 1, ticks_per_snapshot: 512, every_sensor: true, tick_length: None }
    }
}

struct Enrolled {
    name: String,
    knowledge: u64,
    knowledge_name: Arc<str>,
    /// The last tick that it was in.
    seen: u64,
}

/// A world that the log has. The next to take its place is stored as its difference from it.
struct LoggedWorld {
    world: World,
    delta: InputDelta,
    /// The last tick in which a turn named it.
    named: u64,
}

/// Writes a log of any agents, tick by tick. Its memory does not grow with the log.
///
/// If it is dropped without being [finished](Self::finish), the log has every whole tick and counts as cut off.
pub struct Recorder<W: Write> {
    frames: FrameSink<W>,
    settings: Recording,
    /// The journals of its agents watch this.
    life: Arc<()>,
    /// The tick that is being recorded, counted from 1.
    tick: u64,
    /// The records of the next frame, its kind, and the tick in which it starts.
    pending: Encoder,
    frame: (Kind, u64),
    members: BTreeMap<u64, Enrolled>,
    names: HashSet<String>,
    next_member: u64,
    /// The knowledge in the log that an agent could still take up, with its number and name.
    known: Vec<(Weak<Knowledge>, u64, Arc<str>)>,
    next_knowledge: u64,
    sections: IndexMap<String, Vec<u8>, FixedState>,
    /// Those since the last snapshots.
    worlds: Vec<LoggedWorld>,
    scratch: Vec<u8>,
}

fn pack(bytes: &mut Vec<u8>, value: &impl Serialize) -> Result<(), rmp_serde::encode::Error> {
    bytes.clear();
    rmp_serde::encode::write_named(bytes, value)
}

impl<W: Write> Recorder<W> {
    /// Starts a log. The writer needs no buffer.
    pub fn new(out: W, about: &About, settings: Recording) -> Result<Self, RecordError> {
        let mut frames = FrameWriter::new(out)?;
        let mut scratch = Vec::new();
        let tick_seconds = settings.tick_length.map(|length| length.as_secs_f64()).or(about.tick_seconds);
        pack(&mut scratch, &About { tick_seconds, ..about.clone() }).map_err(io::Error::other)?;
        frames.write(Kind::About, 0, &scratch)?;

        Ok(Self {
            frames: FrameSink::new(frames),
            settings,
            life: Default::default(),
            tick: 1,
            pending: Default::default(),
            frame: (Kind::Key, 1),
            members: Default::default(),
            names: Default::default(),
            next_member: 0,
            known: Default::default(),
            next_knowledge: 0,
            sections: Default::default(),
            worlds: Vec::new(),
            scratch,
        })
    }

    /// Compresses and writes on a thread of its own from now on, so that a tick does not wait for the disk. A failure is
    /// then reported a few writes later, or by [`finish`](Self::finish). In WebAssembly it changes nothing.
    pub fn in_background(mut self) -> Result<Self, RecordError>
    where
        W: Send + 'static,
    {
        self.frames.move_to_background()?;
        Ok(self)
    }

    /// Whether this is the copy that a forked child has of its parent's recorder. The log stays the parent's: the copy
    /// fails when it has anything to write, and to finish or drop it does nothing.
    pub fn is_inherited(&self) -> bool {
        self.frames.is_inherited()
    }

    /// Records an agent from now on, under a name, with a name for its knowledge. It leaves any other recorder's log.
    pub fn enrol(&mut self, agent: &mut Agent, name: &str, knowledge_name: &str) -> Result<(), RecordError> {
        if self.names.contains(name) {
            return Err(RecordError::NameTaken(name.into()));
        }
        let (knowledge, knowledge_name) = self.introduce(agent.knowledge(), knowledge_name)?;
        let number = self.next_member;
        let recorder = Arc::downgrade(&self.life);
        self.next_member += 1;
        self.names.insert(name.into());
        self.members.insert(number, Enrolled { name: name.into(), knowledge, knowledge_name, seen: self.tick - 1 });
        let has_goals = !agent.lanes().is_empty();
        let has_operators = agent.mind.operators().is_some();
        let journal = agent.journal.0.insert(Box::new(Journal { recorder, number, ..Journal::default() }));
        journal.tells_goals = has_goals || has_operators;
        journal.may_have_new_goals = has_goals;
        journal.name = name.into();
        journal.delta.takes_all = self.settings.every_sensor;
        Ok(self.snapshots(&[(agent, number)])?)
    }

    /// Stops recording an agent at once, so that its name is free for another in the same tick.
    pub fn dismiss(&mut self, agent: &mut Agent) -> Result<(), RecordError> {
        if let Some(mut journal) = self.journal_of(agent).filter(|journal| self.members.contains_key(&journal.number)) {
            self.collect(&mut journal)?;
            self.see_off(journal.number);
        }
        Ok(())
    }

    fn journal_of(&self, agent: &mut Agent) -> Option<Box<Journal>> {
        agent.journal.0.take_if(|journal| std::ptr::eq(journal.recorder.as_ptr(), &*self.life))
    }

    fn see_off(&mut self, number: u64) {
        if let Some(member) = self.members.remove(&number) {
            self.names.remove(&member.name);
        }
        self.pending.numbers([record::LEFT, number]);
    }

    /// Writes the knowledge, unless the log has it. Returns its number and its name there.
    fn introduce(&mut self, knowledge: &KnowledgeBase, name: &str) -> io::Result<(u64, Arc<str>)> {
        let handle = Arc::downgrade(&knowledge.0);
        if let Some((_, number, name)) = self.known.iter().find(|(known, ..)| known.ptr_eq(&handle)) {
            return Ok((*number, name.clone()));
        }
        self.frames.write(Frame::Knowledge(self.next_knowledge, name.into(), knowledge.clone()))?;
        self.known.retain(|(known, ..)| known.strong_count() > 0);
        let (_, number, name) = self.known.push_mut((handle, self.next_knowledge, name.into()));
        self.next_knowledge += 1;
        Ok((*number, name.clone()))
    }

    fn snapshots(&mut self, agents: &[(&Agent, u64)]) -> io::Result<()> {
        let capture = |&(agent, _): &(&Agent, u64)| rmp_serde::to_vec(&agent.capture());
        for batch in agents.chunks(BATCH) {
            let states: Result<Vec<_>, _> = if agents.len() < BATCH {
                batch.iter().map(capture).collect()
            } else {
                batch.par_iter().map(capture).collect()
            };
            let states = states.map_err(io::Error::other)?;
            batch.iter().zip(states).try_for_each(|(&(_, number), state)| self.snapshot(number, &state))?;
        }
        Ok(())
    }

    fn snapshot(&mut self, number: u64, state: &[u8]) -> io::Result<()> {
        let member = &self.members[&number];
        self.pending.numbers([record::SNAPSHOT, number, member.knowledge]);
        for part in [member.name.as_bytes(), member.knowledge_name.as_bytes(), state] {
            self.pending.bytes(part);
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
        self.pending.number(record::SECTION);
        for part in [name.as_bytes(), value] {
            self.pending.bytes(part);
        }
        self.close_if_full()
    }

    /// Ends a tick, and takes all that the enrolled agents have done in it. One that is not among `agents` has left.
    pub fn end_tick<'a>(&mut self, agents: impl IntoIterator<Item = &'a mut Agent>) -> Result<(), RecordError> {
        let wants_snapshots = self.tick.is_multiple_of(self.settings.ticks_per_snapshot);
        let mut present = 0;
        let mut snapshots = Vec::new();
        let mut stranger = None;
        for agent in agents {
            let Some(mut journal) = self.journal_of(agent) else { continue };
            if !self.members.contains_key(&journal.number) {
                stranger = Some(journal.name);
                continue;
            }
            self.collect(&mut journal)?;
            present += 1;
            let number = journal.number;
            if wants_snapshots {
                journal.delta.forget();
                journal.world = None;
            }
            agent.journal.0 = Some(journal);
            snapshots.extend(wants_snapshots.then_some((&*agent, number)));
        }
        if present < self.members.len() {
            let absent = self.members.iter().filter(|(_, member)| member.seen < self.tick).map(|(&number, _)| number);
            for number in absent.collect::<Vec<_>>() {
                self.see_off(number);
            }
        }
        self.pending.number(record::END_OF_TICK);
        self.tick += 1;
        if wants_snapshots || self.tick - self.frame.1 >= self.settings.ticks_per_write {
            self.close()?;
        }
        if wants_snapshots {
            self.frame.0 = Kind::Key;
            self.worlds.clear();
            self.snapshots(&snapshots)?;
            (0..self.sections.len()).try_for_each(|place| self.write_section(place))?;
        }
        stranger.map_or(Ok(()), |name| Err(RecordError::Left(name)))
    }

    /// Writes a world, unless the log has it. Returns its place there.
    fn introduce_world(&mut self, world: World) -> u64 {
        let place = self.worlds.iter().position(|known| known.world.is(&world)).unwrap_or_else(|| {
            let free = self.worlds.iter().position(|known| known.named < self.tick).unwrap_or(self.worlds.len());
            if free == self.worlds.len() {
                self.worlds.push(LoggedWorld { world: world.clone(), delta: InputDelta::of_everything(), named: 0 });
            }
            let logged = &mut self.worlds[free];
            world.log(&mut logged.delta);
            logged.world = world;
            self.pending.numbers([record::WORLD, free as u64]);
            self.pending.0.append(&mut logged.delta.encoder.0);
            free
        });
        self.worlds[place].named = self.tick;
        place as u64
    }

    fn collect(&mut self, journal: &mut Journal) -> io::Result<()> {
        if !journal.worlds.is_empty() {
            let places = Vec::from_iter(journal.worlds.drain(..).map(|world| self.introduce_world(world)));
            self.pending.numbers([record::WORLDS_OF_TURN, places.len() as u64].into_iter().chain(places));
        }
        let mut reloads = Vec::new();
        for knowledge in journal.reloads.drain(..) {
            let name = self.members[&journal.number].knowledge_name.clone();
            reloads.push(self.introduce(&knowledge, &name)?.0);
        }
        let member = self.members.get_mut(&journal.number).expect("the caller has checked");
        member.seen = self.tick;
        if let Some(&latest) = reloads.last() {
            member.knowledge = latest;
        }
        let calls = &mut journal.delta.encoder.0;
        if !calls.is_empty() {
            let start = [record::TURN, journal.number, reloads.len() as u64];
            self.pending.numbers(start.into_iter().chain(reloads));
            self.pending.bytes(calls);
            calls.clear();
        }
        self.close_if_full()
    }

    fn close_if_full(&mut self) -> io::Result<()> {
        if self.pending.0.len() >= FULL { self.close() } else { Ok(()) }
    }

    fn close(&mut self) -> io::Result<()> {
        if !self.pending.0.is_empty() {
            let room = Vec::with_capacity(self.pending.0.len() * 3 / 2);
            let kind = replace(&mut self.frame.0, Kind::Ticks);
            let content = replace(&mut self.pending.0, room);
            self.frames.write(Frame::Packed(kind, self.frame.1, content))?;
        }
        self.frame.1 = self.tick;
        Ok(())
    }

    /// Writes the ticks that have been [gathered](Recording::ticks_per_write).
    pub fn flush(&mut self) -> Result<(), RecordError> {
        Ok(self.close()?)
    }

    /// Ends the log after its last whole tick, and marks it as whole.
    pub fn finish(mut self) -> Result<(), RecordError> {
        if self.is_inherited() && !self.frames.is_closed() {
            return Ok(());
        }
        // Snapshots that no tick follows are of no use.
        if self.frame != (Kind::Key, self.tick) || self.tick == 1 {
            self.close()?;
        }
        self.frames.write(Frame::Packed(Kind::End, self.tick, Vec::new()))?;
        Ok(self.frames.close()?)
    }
}

impl<W: Write> Drop for Recorder<W> {
    fn drop(&mut self) {
        if self.is_inherited() {
            _ = self.frames.close();
        } else if !self.frames.is_closed()
            && let Err(error) = self.close().and_then(|()| self.frames.close())
        {
            tracing::warn!(%error, "the last ticks of a log were not written");
        }
    }
}
