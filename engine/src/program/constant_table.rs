//! The constants of a long-term memory, each stored once and known by its place.

use std::hash::{Hash, Hasher};

use foldhash::fast::FixedState;
use indexmap::{Equivalent, IndexSet};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::symbol::Symbol;

/// What an entry takes besides its text, with its part of the index.
const ENTRY_BYTES: usize = 48;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Entry<Text = Box<str>> {
    Text(Text),
    Integer(i64),
    /// Its bits, which every format keeps exactly.
    Float(u64),
}

/// An entry that borrows its text.
struct Key<'a>(Entry<&'a str>);

impl<'a> Key<'a> {
    fn new(constant: Symbol<'a>) -> Self {
        Self(match constant {
            Symbol::Text(text) => Entry::Text(text),
            Symbol::Integer(integer) => Entry::Integer(integer),
            // The two zeros are one symbol.
            Symbol::Float(float) => Entry::Float((float + 0.0).to_bits()),
            Symbol::Identifier(_) => unreachable!("callers pass constants only"),
        })
    }
}

impl Hash for Key<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl Equivalent<Entry> for Key<'_> {
    fn equivalent(&self, entry: &Entry) -> bool {
        self.0 == Key::new(entry.symbol()).0
    }
}

impl Entry {
    fn symbol(&self) -> Symbol<'_> {
        match *self {
            Self::Text(ref text) => Symbol::Text(text),
            Self::Integer(integer) => Symbol::Integer(integer),
            Self::Float(bits) => Symbol::Float(f64::from_bits(bits)),
        }
    }

    fn bytes(&self) -> usize {
        ENTRY_BYTES + self.symbol().as_text().map_or(0, str::len)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ConstantTable {
    entries: IndexSet<Entry, FixedState>,
    bytes: usize,
}

impl ConstantTable {
    pub(crate) fn find(&self, constant: Symbol<'_>) -> Option<u32> {
        self.entries.get_index_of(&Key::new(constant)).map(|place| place as u32)
    }

    pub(crate) fn intern(&mut self, constant: Symbol<'_>) -> u32 {
        self.find(constant).unwrap_or_else(|| {
            let entry = match Key::new(constant).0 {
                Entry::Text(text) => Entry::Text(text.into()),
                Entry::Integer(integer) => Entry::Integer(integer),
                Entry::Float(bits) => Entry::Float(bits),
            };
            self.bytes += entry.bytes();
            self.entries.insert_full(entry).0 as u32
        })
    }

    pub(crate) fn get(&self, place: u32) -> Symbol<'_> {
        self.entries[place as usize].symbol()
    }

    pub(crate) fn has(&self, place: u32) -> bool {
        (place as usize) < self.len()
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// A value as its memory's users see it.
    pub(crate) fn read(&self, target: Target) -> StoredValue<'_> {
        match target {
            Target::Constant(place) => StoredValue::Constant(self.get(place)),
            Target::Object(number) => StoredValue::Object(number),
        }
    }

    /// `None` for a constant that it does not have.
    pub(crate) fn find_target(&self, value: StoredValue<'_>) -> Option<Target> {
        match value {
            StoredValue::Constant(constant) => self.find(constant).map(Target::Constant),
            StoredValue::Object(number) => Some(Target::Object(number)),
        }
    }

    pub(crate) fn intern_target(&mut self, value: StoredValue<'_>) -> Target {
        match value {
            StoredValue::Constant(constant) => Target::Constant(self.intern(constant)),
            StoredValue::Object(number) => Target::Object(number),
        }
    }
}

impl Serialize for ConstantTable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.entries.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ConstantTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entries = IndexSet::<Entry, FixedState>::deserialize(deserializer)?;
        Ok(Self { bytes: entries.iter().map(Entry::bytes).sum(), entries })
    }
}

/// A value in a long-term memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StoredValue<'a> {
    /// A string or a number. It is never an identifier.
    Constant(Symbol<'a>),
    /// In semantic memory a concept, by its long-term identifier. In episodic memory a node, by its number.
    Object(u32),
}

/// A [`StoredValue`] whose constant is a place in a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Target {
    Constant(u32),
    Object(u32),
}

impl Target {
    pub(crate) fn object(self) -> Option<u32> {
        if let Self::Object(number) = self { Some(number) } else { None }
    }
}
