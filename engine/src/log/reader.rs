//! Reading a log, tick by tick.

use std::{
    collections::BTreeMap,
    io::{Read, Seek},
    sync::Arc,
};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize, Serializer, de::DeserializeOwned};

use super::{
    About, LogError, SharedReading, Turn,
    frame::{FrameReader, Header, Kind, Place},
    recorder::record,
    sink::StoredKnowledge,
    turn::{Decoder, MOST_SENSED},
};
use crate::{
    compile::KnowledgeBase,
    functions::HostFunctions,
    platform::with_large_stack,
    program::{Program, operators::Formula},
    store::wire::{Cursor, Fault},
};

/// Deeper nesting than this is refused, so that reading cannot overflow the stack.
const DEEPEST: usize = 256;
/// The same for knowledge, in which one level of a formula takes up to six.
const DEEPEST_KNOWLEDGE: usize = DEEPEST + 6 * Formula::MAX_DEPTH;
/// Readers that share a knowledge base keep it alive for one another, so they share only this many.
const MOST_LEARNED: usize = 16;

/// An agent of a log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// No other agent has it at the same time.
    pub name: String,
    /// The name of its knowledge.
    pub knowledge: String,
    /// No other agent of the log ever has it.
    pub(super) number: u64,
}

/// What happened in one tick.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tick {
    /// Counted from 1.
    pub number: u64,
    /// The agents that joined in it. Those already there count too, in the first tick after a seek.
    pub joined: Vec<Arc<Member>>,
    /// What each agent did, if anything.
    pub turns: Vec<Turn>,
    /// The agents that left at its end.
    pub left: Vec<Arc<Member>>,
    /// As [`joined`](Self::joined), with the agents that are [left out](Log::only) too.
    pub all_joined: Vec<Arc<Member>>,
    /// As [`left`](Self::left), with the agents that are left out too.
    pub all_left: Vec<Arc<Member>>,
    /// The names of the [sections](Log::section) that changed.
    pub changed: Vec<Arc<str>>,
    /// For each that joined, the number of its knowledge and its stored state.
    pub(super) states: Vec<(u64, Vec<u8>)>,
}

/// A part of the game's own state. It serialises as the value that was recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section(Vec<u8>);

impl Section {
    /// Its value as it is stored, in MessagePack.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Its value, unless that is of another type.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        unpack(&self.0).ok()
    }
}

impl Serialize for Section {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_transcode::transcode(&mut unpacker(&self.0), serializer)
    }
}

fn unpacker(bytes: &[u8]) -> rmp_serde::Deserializer<rmp_serde::decode::ReadRefReader<'_, [u8]>> {
    let mut unpacker = rmp_serde::Deserializer::from_read_ref(bytes);
    unpacker.set_max_depth(DEEPEST);
    unpacker
}

pub(super) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, rmp_serde::decode::Error> {
    T::deserialize(&mut unpacker(bytes))
}

/// How a log ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Completeness {
    /// Its recorder finished it.
    Whole,
    /// It stops short, as after a crash. The ticks that it has are true.
    CutOff,
}

type Sections = Vec<(Arc<str>, Section)>;
type Filter = Box<dyn Fn(&Member) -> bool + Send + Sync>;

/// A log that is being read. It holds one frame in memory at a time.
pub struct Log<R> {
    frames: FrameReader<R>,
    about: About,
    /// The frames of the knowledge met so far, by number, and the last few that were compiled.
    library: Vec<Header>,
    compiled: IndexMap<u64, KnowledgeBase>,
    filter: Option<Filter>,
    /// The frame in hand, its content, and how much of that has been read.
    frame: Header,
    content: Vec<u8>,
    read: usize,
    /// The next frame.
    next: Place,
    /// The key frames met so far, in order.
    keys: Vec<Header>,
    /// What has been read of a tick in which the log ends, with the sections that it sets.
    unfinished: Option<(Tick, Sections)>,
    /// The number of the next tick.
    tick: u64,
    /// An agent that the filter leaves out has no decoder.
    members: BTreeMap<u64, (Arc<Member>, Option<Decoder>)>,
    sections: IndexMap<Arc<str>, Section>,
    /// Those since the last snapshots, by their places.
    worlds: Vec<SharedReading>,
    completeness: Option<Completeness>,
}

impl<R: Read + Seek> Log<R> {
    /// Opens a log at its first tick. The reader needs no buffer.
    pub fn new(source: R) -> Result<Self, LogError> {
        let mut frames = FrameReader::new(source)?;
        let frame = frames.header(frames.first())?.ok_or(LogError::Empty)?;
        if frame.kind != Kind::About {
            return Err(frame.place.damage("it does not say what it is of"));
        }
        let about = unpack(&frames.content(&frame)?.ok_or(LogError::Empty)?).map_err(|it| frame.place.damage(it))?;

        let next = frame.next;
        let read = 0;
        let tick = 1;
        Ok(Self {
            frames,
            about,
            library: Default::default(),
            compiled: Default::default(),
            filter: Default::default(),
            frame,
            content: Default::default(),
            read,
            next,
            keys: Vec::new(),
            unfinished: None,
            tick,
            members: Default::default(),
            sections: Default::default(),
            worlds: Vec::new(),
            completeness: Default::default(),
        })
    }

    /// Takes over what another reader of the same log has found out: where its snapshots are, and its compiled knowledge.
    /// A [seek](Self::seek) to any tick that the other has passed is then quick.
    pub fn learn_from(&mut self, other: &Self) {
        self.keys.extend(other.keys.iter().skip(self.keys.len()));
        self.library.extend(other.library.iter().skip(self.library.len()));
        let room = MOST_LEARNED.saturating_sub(self.compiled.len());
        for (&number, knowledge) in other.compiled.iter().take(room) {
            self.compiled.entry(number).or_insert_with(|| knowledge.clone());
        }
    }

    /// Lets a log that was cut off be read on, in case its recorder has written more since.
    pub fn resume(&mut self) {
        self.completeness.take_if(|completeness| *completeness == Completeness::CutOff);
    }

    /// Whether the file no longer has what has been read from it, as when another match has been recorded over it.
    pub fn is_overwritten(&mut self) -> bool {
        // A header's checksum covers every frame before it.
        !self.frames.header(self.frame.place).is_ok_and(|header| header == Some(self.frame))
    }

    /// Leaves out the agents for which `wanted` is false, from their next joining or the next seek.
    pub fn only(&mut self, wanted: impl Fn(&Member) -> bool + Send + Sync + 'static) {
        self.filter = Some(Box::new(wanted));
    }

    /// What it is of.
    pub fn about(&self) -> &About {
        &self.about
    }

    /// The version of the format that it was written in.
    pub fn version(&self) -> u32 {
        self.frames.version
    }

    /// The number of the last tick that was read or passed over, or 0.
    pub fn position(&self) -> u64 {
        self.tick - 1
    }

    /// How it ends, once its end has been reached.
    pub fn completeness(&self) -> Option<Completeness> {
        self.completeness
    }

    /// Whether its end has been reached, and it was [cut off](Completeness::CutOff) there.
    pub fn is_cut_off(&self) -> bool {
        self.completeness == Some(Completeness::CutOff)
    }

    /// The agents that are there now, also those that are [left out](Self::only), in the order of their joining.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.values().map(|(member, _)| &**member)
    }

    pub(super) fn has_member(&self, number: u64) -> bool {
        self.members.contains_key(&number)
    }

    /// A section as it stands now.
    pub fn section(&self, name: &str) -> Option<&Section> {
        self.sections.get(name)
    }

    /// Knowledge that an agent had by now, numbered from 0. Outside a [replay](super::Replay), its host functions fail.
    pub fn knowledge(&mut self, number: u64) -> Result<KnowledgeBase, LogError> {
        if let Some(knowledge) = self.compiled.get(&number) {
            return Ok(knowledge.clone());
        }
        let frame = usize::try_from(number).ok().and_then(|number| self.library.get(number)).copied();
        let frame = frame.ok_or_else(|| self.damage("it lacks knowledge that it names"))?;
        let content = self.frames.content(&frame)?.ok_or_else(|| frame.place.damage("its knowledge is cut short"))?;
        let stored = with_large_stack(|| {
            let mut unpacker = unpacker(&content);
            unpacker.set_max_depth(DEEPEST_KNOWLEDGE);
            StoredKnowledge::<Program>::deserialize(&mut unpacker)
        })?;
        let stored = stored.map_err(|error| frame.place.damage(error))?;
        let functions = HostFunctions::recorded(stored.functions);
        let knowledge = KnowledgeBase::with_functions(stored.program, functions)
            .map_err(|it| frame.place.damage(it))?
            .with_sources(move || stored.sources.clone());
        // Agents hold what they use, so what only this holds has been reloaded away.
        self.compiled.retain(|_, known| Arc::strong_count(&known.0) > 1);
        self.compiled.insert(number, knowledge.clone());
        Ok(knowledge)
    }

    /// Stands in for the host functions of the knowledge met so far, so that other knowledge that calls them can load.
    pub fn host_functions(&mut self) -> Result<HostFunctions, LogError> {
        let mut names = Vec::new();
        for number in 0..self.library.len() as u64 {
            names.extend(self.knowledge(number)?.0.functions.names().map(String::from));
        }
        Ok(HostFunctions::recorded(names))
    }

    pub(super) fn damage(&self, cause: impl ToString) -> LogError {
        self.frame.place.damage(cause)
    }

    /// Notes knowledge and key frames on the way.
    fn header(&mut self, place: Place) -> Result<Option<Header>, LogError> {
        let header = self.frames.header(place)?;
        let is_new = |header: &Header| header.kind == Kind::Knowledge && header.index == self.library.len() as u64;
        self.library.extend(header.filter(is_new));
        let is_further = self.keys.last().is_none_or(|last| last.place.offset < place.offset);
        self.keys.extend(header.filter(|header| header.kind == Kind::Key && is_further));
        Ok(header)
    }

    /// Goes back or on to the last snapshots at or before a tick. It reads only the headers of the frames between.
    pub fn seek(&mut self, tick: u64) -> Result<(), LogError> {
        // The last key frame that would do may have no whole tick after it, but the one before that has.
        let reached = self.keys.partition_point(|key| key.index <= tick);
        let mut key = reached.checked_sub(2).map(|place| self.keys[place]);
        let mut place = key.map_or(self.frames.first(), |key| key.next);
        let mut earlier = None;
        // Snapshots count only if a tick after them is whole, as the start of a later frame shows.
        let mut is_proved = true;
        while let Some(header) = self.header(place)? {
            let counts_ticks = matches!(header.kind, Kind::Key | Kind::Ticks | Kind::End);
            is_proved |= counts_ticks && key.is_some_and(|key| header.index > key.index);
            if header.kind == Kind::End || counts_ticks && header.index > tick {
                break;
            } else if header.kind == Kind::Key {
                earlier = key;
                key = Some(header);
                is_proved = false;
            }
            place = header.next;
        }
        let key = if is_proved { key } else { earlier };
        (self.next, self.tick) = key.map_or((self.frames.first(), 1), |key| (key.place, key.index.max(1)));
        self.read = self.content.len();
        self.completeness = None;
        self.unfinished = None;
        self.members.clear();
        self.sections.clear();
        Ok(())
    }

    /// Takes up the next frame of records. Returns false at the end.
    fn next_frame(&mut self) -> Result<bool, LogError> {
        while self.completeness.is_none() {
            let Some(header) = self.header(self.next)? else { break };
            if header.kind == Kind::End {
                if self.frames.has_more(header.next)? {
                    return Err(header.next.damage("there is more after its end"));
                }
                self.completeness = Some(Completeness::Whole);
            } else if matches!(header.kind, Kind::Key | Kind::Ticks) {
                if header.index != self.tick {
                    return Err(header.place.damage("its ticks are out of order"));
                }
                let Some(content) = self.frames.content(&header)? else { break };
                if header.kind == Kind::Key {
                    self.worlds.clear();
                }
                self.frame = header;
                self.content = content;
                self.read = 0;
                self.next = header.next;
                return Ok(true);
            }
            self.next = header.next;
        }
        self.completeness.get_or_insert(Completeness::CutOff);
        Ok(false)
    }

    /// The next whole tick, or `None` at the end.
    pub fn next_tick(&mut self) -> Result<Option<Tick>, LogError> {
        let fresh = || (Tick { number: self.tick, ..Tick::default() }, Vec::new());
        let (mut tick, mut sections) = self.unfinished.take().unwrap_or_else(fresh);
        loop {
            if self.read == self.content.len() && !self.next_frame()? {
                self.unfinished = Some((tick, sections));
                return Ok(None);
            }
            let content = std::mem::take(&mut self.content);
            let mut cursor = Cursor(&content[self.read..]);
            let is_whole = self.records(&mut cursor, &mut tick, &mut sections);
            self.read = content.len() - cursor.0.len();
            self.content = content;
            if is_whole.map_err(|fault| self.damage(fault))? {
                break;
            }
        }
        for (name, section) in sections {
            if self.sections.get(&name) != Some(&section) {
                tick.changed.extend((!tick.changed.contains(&name)).then(|| name.clone()));
                self.sections.insert(name, section);
            }
        }
        self.tick = self.tick.saturating_add(1);
        Ok(Some(tick))
    }

    /// Returns whether the tick has ended. If not, it goes on in the next frame.
    fn records(&mut self, cursor: &mut Cursor, tick: &mut Tick, sections: &mut Sections) -> Result<bool, Fault> {
        const STRANGER: Fault = "it tells of an agent that has not joined";
        let mut worlds = Vec::new();
        while !cursor.0.is_empty() {
            match cursor.number()? {
                record::END_OF_TICK => return Ok(true),
                record::TURN => {
                    let (agent, decoder) = self.members.get_mut(&cursor.number()?).ok_or(STRANGER)?;
                    let reloads = cursor.list(Cursor::number)?;
                    let bytes = cursor.bytes()?;
                    let worlds = std::mem::take(&mut worlds);
                    if let Some(decoder) = decoder {
                        tick.turns.push(Turn { agent: agent.clone(), calls: decoder.calls(bytes, &reloads, &worlds)? });
                    }
                }
                record::WORLD => {
                    let place = cursor.number()?.min(self.worlds.len() as u64) as usize;
                    let last = self.worlds.get(place).map(|last| last.reading().clone()).unwrap_or_default();
                    let world = SharedReading::new(last.edited_tree(cursor, &mut { MOST_SENSED })?);
                    self.worlds.splice(place..self.worlds.len().min(place + 1), [world]);
                }
                record::WORLDS_OF_TURN => {
                    let world = |cursor: &mut Cursor| {
                        let known = usize::try_from(cursor.number()?).ok().and_then(|place| self.worlds.get(place));
                        known.cloned().ok_or("a turn names a world that the log lacks")
                    };
                    worlds = cursor.list(world)?;
                }
                record::SECTION => sections.push((cursor.string()?.into(), Section(cursor.bytes()?.into()))),
                record::SNAPSHOT => self.join(cursor, tick)?,
                record::LEFT => {
                    let (agent, decoder) = self.members.remove(&cursor.number()?).ok_or(STRANGER)?;
                    tick.left.extend(decoder.map(|_| agent.clone()));
                    tick.all_left.push(agent);
                }
                _ => return Err("a record is of an unknown kind"),
            }
        }
        Ok(false)
    }

    fn join(&mut self, cursor: &mut Cursor, tick: &mut Tick) -> Result<(), Fault> {
        let number = cursor.number()?;
        let knowledge = cursor.number()?;
        let member = Member { name: cursor.string()?.into(), knowledge: cursor.string()?.into(), number };
        let state = cursor.bytes()?;
        if let Some((_, decoder)) = self.members.get_mut(&number) {
            for decoder in decoder.iter_mut() {
                *decoder = Decoder::default();
            }
            return Ok(());
        }
        let is_wanted = self.filter.as_ref().is_none_or(|wanted| wanted(&member));
        let member = Arc::new(member);
        tick.all_joined.push(member.clone());
        if is_wanted {
            tick.joined.push(member.clone());
            tick.states.push((knowledge, state.into()));
        }
        self.members.insert(number, (member, is_wanted.then(Decoder::default)));
        Ok(())
    }
}
