//! The input link: turns "this is all that I sense now" into changes to working memory.
//!
//! The link keeps the last reading, in the order in which it was written. Each sensor of the new reading *claims* its
//! element from the old one, and replaces it only if its value differs. What is unclaimed at the end is removed.
//! The elements change at once, and the matcher sees them when the agent next thinks, in `cycle`'s `match_pending_input`.
//!
//! A game writes much the same in much the same order each tick, so the next entry is nearly always the one wanted, and
//! an unchanged sensor costs two comparisons and no hashing.

use super::unread::UnreadCalls;
use crate::{
    decide::Decider,
    memory::{ObjectId, Origin, WmeId, object_of},
    symbol::{Symbol, Value},
};

/// One element of a reading. Its key tells it from others of the same object and attribute.
#[derive(Clone, Copy)]
pub(crate) struct InputEntry {
    pub(crate) key: u64,
    /// The entry counts among its references.
    pub(crate) element: WmeId,
    /// Whether the value is an object that belongs to this element, rather than a constant or a link.
    pub(crate) owns: bool,
}

#[derive(Clone, Default)]
pub(crate) struct InputLink {
    pub(crate) object: ObjectId,
    /// The last reading. An entry loses its element when the new reading claims it.
    pub(crate) entries: Vec<InputEntry>,
    /// The entry that the next sensor is expected to claim.
    next: usize,
    /// Whether to leave out what no rule could read.
    pub(crate) is_selective: bool,
    pub(crate) scratch: InputScratch,
}

/// The reading that is being written. It is empty between the host's calls.
#[derive(Clone, Default)]
pub(crate) struct InputScratch {
    entries: Vec<InputEntry>,
    pub(super) unread: UnreadCalls,
}

impl InputScratch {
    pub(crate) fn clear(&mut self) {
        self.entries.clear();
        self.unread.clear();
    }
}

/// What a sensor has found in the readings.
#[derive(Clone, Copy)]
pub(super) enum Claim {
    /// It has an element already, at this place in the new reading.
    Found(usize),
    /// It has none. This is its attribute.
    Missing(Value),
}

/// Writes one reading into working memory, with the parts of an agent that this takes.
pub(crate) struct InputWriter<'a> {
    pub(super) link: &'a mut InputLink,
    pub(super) decider: Decider<'a>,
}

impl<'a> InputWriter<'a> {
    pub(crate) fn new(link: &'a mut InputLink, decider: Decider<'a>) -> Self {
        link.next = 0;
        link.scratch.unread.clear();
        Self { link, decider }
    }

    /// Removes what the new reading has not claimed, and keeps that reading for the next.
    pub(super) fn finish(&mut self) {
        let InputLink { entries, scratch, .. } = self.link;
        for entry in &*entries {
            if entry.element.is_some() {
                remove(&mut self.decider, entry.element);
            }
        }
        entries.clear();
        entries.reserve_exact(scratch.entries.len().next_multiple_of(16));
        entries.append(&mut scratch.entries);
    }

    /// An entry of the new reading.
    #[inline(always)]
    pub(super) fn entry(&self, index: usize) -> InputEntry {
        self.link.scratch.entries[index]
    }

    /// The value of an entry of the new reading.
    #[inline(always)]
    pub(super) fn value_at(&self, index: usize) -> Value {
        self.decider.memory.elements[self.entry(index).element].value
    }

    /// The object that an entry of the new reading leads to. Without an entry, it is the input link itself.
    #[inline]
    pub(super) fn object_at(&self, index: Option<u32>) -> ObjectId {
        let entry = index.and_then(|index| self.link.scratch.entries.get(index as usize));
        entry.and_then(|entry| object_of(self.decider.memory.elements[entry.element].value)).unwrap_or(self.link.object)
    }

    #[inline(always)]
    pub(super) fn symbol(&self, value: Value) -> Symbol<'_> {
        self.decider.memory.symbol(&self.decider.knowledge.symbols, value)
    }

    /// An identifier from elsewhere means nothing to this agent, so it is sensed as its name.
    #[inline(always)]
    pub(super) fn intern(&mut self, symbol: Symbol<'_>) -> Value {
        let Decider { knowledge, memory, .. } = &mut self.decider;
        match symbol {
            Symbol::Identifier(name) => memory.constant(&knowledge.symbols, Symbol::Text(&name.to_string())),
            constant => memory.constant(&knowledge.symbols, constant),
        }
    }

    /// Finds an object's element with this attribute and key, in the old reading or the new. `known` is the attribute's
    /// value, if that has been looked up already.
    #[inline(always)]
    pub(super) fn claim(&mut self, object: ObjectId, attribute: &str, known: Option<Value>, key: u64) -> Claim {
        let next = self.link.next;
        if let Some(entry) = self.link.entries.get(next)
            && entry.key == key
            && entry.element.is_some()
        {
            let element = &self.decider.memory.elements[entry.element];
            let has_attribute = || match known {
                Some(known) => known == element.attribute,
                None => self.symbol(element.attribute) == Symbol::Text(attribute),
            };
            if element.object == object && element.is_present() && has_attribute() {
                return Claim::Found(self.take_over(next));
            }
        }
        let attribute = known.unwrap_or_else(|| self.intern(Symbol::Text(attribute)));
        self.search(object, attribute, key)
    }

    fn search(&mut self, object: ObjectId, attribute: Value, key: u64) -> Claim {
        let memory = &*self.decider.memory;
        let found = memory.present(object, attribute).find_map(|element| {
            let index = memory.elements[element].reading_index()?;
            let is_in = |entries: &[InputEntry]| {
                entries.get(index).is_some_and(|entry| entry.element == element && entry.key == key)
            };
            let is_old = is_in(&self.link.entries);
            (is_old || is_in(&self.link.scratch.entries)).then_some((index, is_old))
        });
        match found {
            Some((index, true)) => Claim::Found(self.take_over(index)),
            Some((index, false)) => Claim::Found(index),
            None => Claim::Missing(attribute),
        }
    }

    /// Moves an entry from the old reading to the new, and returns its place there.
    #[inline(always)]
    fn take_over(&mut self, old: usize) -> usize {
        let link = &mut *self.link;
        let entry = link.entries[old];
        let index = link.scratch.entries.len();
        link.entries[old].element = WmeId::NONE;
        link.next = old + 1;
        self.decider.memory.elements[entry.element].set_reading_index(index);
        link.scratch.entries.push(entry);
        index
    }

    /// Adds a sensor's element to working memory, in place of the claimed one if there is one. Returns its place in the
    /// new reading.
    pub(super) fn put(&mut self, object: ObjectId, claim: Claim, key: u64, value: Value, owns: bool) -> usize {
        let memory = &mut *self.decider.memory;
        let entries = &mut self.link.scratch.entries;
        let (index, attribute) = match claim {
            Claim::Found(index) => (index, memory.elements[entries[index].element].attribute),
            Claim::Missing(attribute) => (entries.len(), attribute),
        };
        let element = memory.add(object, attribute, value, Origin::Input);
        memory.hold(element);
        memory.elements[element].set_reading_index(index);
        let entry = InputEntry { key, element, owns };
        match entries.get_mut(index) {
            Some(place) => remove(&mut self.decider, std::mem::replace(place, entry).element),
            None => entries.push(entry),
        }
        index
    }
}

/// Lets go of an entry's element. The garbage collector may have removed it already, since a reading can overwrite an
/// object that it has filled.
fn remove(decider: &mut Decider, element: WmeId) {
    if decider.memory.elements[element].is_present() {
        decider.remove_input(element);
    }
    decider.memory.release(element);
}
