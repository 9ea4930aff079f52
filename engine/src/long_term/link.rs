//! A state's link to one memory: noticing that its command has changed, and putting an answer on it.
//!
//! An answer is an instantiation of no rule, whose trace is the command. So backtraces pass through it to whatever made
//! the command, and it goes with its state.

use serde::{Deserialize, Serialize};

use super::Turn;
use crate::{
    compile::plan::PreferenceKind,
    memory::{Level, Memory, ObjectId, Origin, PreferenceId, TOP, WmeId, object_of, value_of},
    program::Support,
    support::{Instantiation, InstantiationFlags, PreferenceRecord, RETRIEVAL},
    symbol::{Symbol, Value, word},
};

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) level: Level,
    pub(super) command: ObjectId,
    pub(super) result: ObjectId,
}

/// The object that the architecture has put under an attribute, unless a rule has displaced it.
pub(super) fn built_in(memory: &Memory, object: ObjectId, attribute: Value) -> Option<ObjectId> {
    let mut records = memory.present(object, attribute).map(|element| &memory.elements[element]);
    object_of(records.find(|record| record.origin == Origin::Rule && record.first_preference.is_none())?.value)
}

impl Link {
    /// `name` is `smem` or `epmem`.
    pub(super) fn of(memory: &Memory, level: Level, name: Value) -> Option<Self> {
        let link = built_in(memory, memory.state(level), name)?;
        Some(Self {
            level,
            command: built_in(memory, link, word::COMMAND)?,
            result: built_in(memory, link, word::RESULT)?,
        })
    }

    /// Withdraws the last answer. What was retrieved stays for as long as anything else leads to it.
    pub(super) fn clear(self, turn: &mut Turn) {
        let memory = &mut *turn.decider.memory;
        for element in memory.augmentations(self.result) {
            turn.decider.supports.withdraw_where(memory, element, |maker| maker.rule == RETRIEVAL);
        }
    }
}

/// What a command was like when it was last looked at. Snapshots store it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seen {
    /// The latest timetag that any of its elements has had.
    timetag: u64,
    elements: u32,
}

impl Seen {
    pub(super) fn with(self, memory: &Memory, elements: &[WmeId]) -> Self {
        let timetags = elements.iter().map(|&element| memory.elements[element].timetag);
        Self { timetag: timetags.fold(self.timetag, u64::max), elements: elements.len() as u32 }
    }

    /// Returns whether the command has changed.
    pub(super) fn update(&mut self, memory: &Memory, elements: &[WmeId]) -> bool {
        std::mem::replace(self, self.with(memory, elements)) != *self
    }
}

/// The record of the state at a level, in a list by level. It starts afresh when another state has taken that place.
pub(super) fn record_of<'a, T: Default>(records: &'a mut Vec<(u64, T)>, memory: &Memory, level: Level) -> &'a mut T {
    let index = usize::from(level - TOP);
    let number = memory.objects[memory.state(level)].name.number();
    if records.len() <= index {
        records.resize_with(index + 1, Default::default);
    }
    if records[index].0 != number {
        records[index] = (number, T::default());
    }
    &mut records[index].1
}

/// As [`record_of`], for a reader.
pub(super) fn peek_record<T: Default + Copy>(records: &[(u64, T)], memory: &Memory, level: Level) -> T {
    let number = memory.objects[memory.state(level)].name.number();
    records.get(usize::from(level - TOP)).filter(|record| record.0 == number).map(|record| record.1).unwrap_or_default()
}

type Triple = (ObjectId, Value, Value);

/// An answer in the making.
pub(super) struct Answer {
    pub(super) link: Link,
    /// The elements of the command that it rests on.
    pub(super) grounds: Vec<WmeId>,
    /// What is said of the command, and what has been retrieved.
    pub(super) status: Vec<Triple>,
    pub(super) contents: Vec<Triple>,
}

impl Answer {
    pub(super) fn new(link: Link, grounds: Vec<WmeId>) -> Self {
        Self { link, grounds, status: Vec::new(), contents: Vec::new() }
    }

    /// Puts an attribute and a value on the link's `^result`.
    pub(super) fn say(&mut self, attribute: Value, value: Value) {
        self.status.push((self.link.result, attribute, value));
    }

    pub(super) fn say_of(&mut self, attribute: Value, objects: impl IntoIterator<Item = ObjectId>) {
        for object in objects {
            self.say(attribute, value_of(object));
        }
    }

    pub(super) fn say_number(&mut self, turn: &mut Turn, attribute: Value, number: impl Into<Symbol<'static>>) {
        self.say(attribute, turn.decider.memory.constant(&turn.decider.knowledge.symbols, number.into()));
    }

    /// The answer must go on to mention it.
    pub(super) fn new_object(&self, memory: &mut Memory, letter: u8) -> ObjectId {
        memory.new_object(letter, memory.objects[self.link.result].level)
    }

    /// Puts its preferences in force. Working memory has yet to follow.
    pub(super) fn assert(self, turn: &mut Turn) {
        let crate::decide::Decider { knowledge, memory, supports, .. } = turn.decider;
        let level = self.link.level;
        let mut flags = InstantiationFlags::empty();
        flags.set(InstantiationFlags::O_SUPPORT, turn.support == Support::Operator);
        flags.set(InstantiationFlags::UNLEARNABLE, !knowledge.program.settings.chunking.allow_opaque);
        let grounds = self.grounds.iter().filter(|_| level > TOP);
        let trace: Vec<_> = grounds.map(|&element| supports.entry_for(memory, element, level)).collect();
        for triples in [self.status, self.contents].into_iter().filter(|triples| !triples.is_empty()) {
            let instantiation = supports.add_instantiation(Instantiation::new(RETRIEVAL, level, flags));
            let mut last = PreferenceId::NONE;
            for (object, attribute, value) in triples {
                let element = supports.subject(memory, object, attribute, value);
                let (kind, action) = (PreferenceKind::Acceptable, PreferenceRecord::COPIED);
                last = supports.add_preference(memory, instantiation, last, element, kind, action);
            }
            supports.set_trace(memory, instantiation, &trace);
            supports.scratch.fired.push(instantiation);
            supports.assert_fired(memory);
            // No match holds it.
            supports.release(instantiation);
        }
    }
}
