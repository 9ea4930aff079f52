//! Strings and wide integers, stored once each so that values compare by their bits.
//!
//! The knowledge base has a table of every constant in its rules. An agent has another for what arises as it runs.

use std::{
    hash::{Hash, Hasher},
    ops::Deref,
    sync::Arc,
};

use foldhash::fast::FixedState;
use indexmap::{Equivalent, IndexMap, IndexSet};
use smol_str::SmolStr;

use crate::symbol::{Symbol, Value};

#[derive(Clone, PartialEq, Eq)]
enum Entry<Text = Box<str>> {
    Text(Text),
    Integer(i64),
}

/// An [`Entry`] that borrows its text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Key<'a> {
    Text(&'a str),
    Integer(i64),
}

impl<Text: Deref<Target = str>> Entry<Text> {
    fn key(&self) -> Key<'_> {
        match self {
            Self::Text(text) => Key::Text(text),
            Self::Integer(integer) => Key::Integer(*integer),
        }
    }

    fn symbol(&self) -> Symbol<'_> {
        match self {
            Self::Text(text) => Symbol::Text(text),
            Self::Integer(integer) => Symbol::Integer(*integer),
        }
    }

    fn bytes(&self) -> usize {
        64 + self.symbol().as_text().map_or(0, str::len)
    }
}

impl<Text: Deref<Target = str>> Hash for Entry<Text> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl<Text: Deref<Target = str>> Equivalent<Entry<Text>> for Key<'_> {
    fn equivalent(&self, entry: &Entry<Text>) -> bool {
        *self == entry.key()
    }
}

impl<'a, Text: From<&'a str>> From<Key<'a>> for Entry<Text> {
    fn from(key: Key<'a>) -> Self {
        match key {
            Key::Text(text) => Self::Text(text.into()),
            Key::Integer(integer) => Self::Integer(integer),
        }
    }
}

/// A constant's value if it fits in eight bytes, or else what to look up.
pub(crate) fn inline_or_key(constant: Symbol<'_>) -> Result<Value, Key<'_>> {
    match constant {
        Symbol::Float(float) => Ok(Value::float(float)),
        Symbol::Integer(integer) => Value::small_integer(integer).ok_or(Key::Integer(integer)),
        Symbol::Text(text) => Err(Key::Text(text)),
        Symbol::Identifier(_) => unreachable!("callers pass constants only"),
    }
}

macro_rules! architecture_words {
    ($($name:ident = $text:literal,)*) => {
        /// The strings that the architecture itself uses. They open every shared table.
        pub(crate) mod word {
            use crate::symbol::Value;

            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Index { $($name,)* }
            $(pub(crate) const $name: Value = Value::shared(Index::$name as u32);)*
            pub(super) const ALL: &[&str] = &[$($text,)*];
        }
    };
}

architecture_words! {
    NAME = "name", SUPERSTATE = "superstate", IMPASSE = "impasse", ATTRIBUTE = "attribute", CHOICES = "choices",
    OPERATOR = "operator", STATE = "state", TYPE = "type", NIL = "nil", QUIESCENCE = "quiescence", T = "t",
    NONE = "none", MULTIPLE = "multiple", TIE = "tie", CONFLICT = "conflict", NO_CHANGE = "no-change",
    CONSTRAINT_FAILURE = "constraint-failure", ITEM = "item", ITEM_COUNT = "item-count", NON_NUMERIC = "non-numeric",
    NON_NUMERIC_COUNT = "non-numeric-count", IO = "io", INPUT_LINK = "input-link", OUTPUT_LINK = "output-link",
    REWARD_LINK = "reward-link", EPMEM = "epmem", SMEM = "smem", COMMAND = "command", RESULT = "result",
    PRESENT_ID = "present-id", STATUS = "status", COMPLETE = "complete", ERROR = "error", NEWLINE = "\n",
    ACTIVITY = ":activity", RUNNING = ":running", CLAIMS = ":claims", HELD = ":held", SETTLES = ":settles",
    REWARD = "reward", VALUE = "value", TASK = ":task", SCORE = ":score",
    GROUP = ":group", KEY = ":key", CANDIDATE = ":candidate", CHOSEN = ":chosen", PASSED_OVER = ":passed-over",
    OWNER = ":owner", DISPLACED = ":displaced", SUBSTATE = ":substate", KNOWN = ":known", GROUPS = ":groups",
    QUERY = "query", NEG_QUERY = "neg-query", MATH_QUERY = "math-query", RETRIEVE = "retrieve", STORE = "store",
    STORE_NEW = "store-new", PROHIBIT = "prohibit", DEPTH = "depth", LINK_TO_LTM = "link-to-ltm",
    LINK_TO_NEW_LTM = "link-to-new-ltm", NEXT = "next", PREVIOUS = "previous", BEFORE = "before", AFTER = "after",
    SUCCESS = "success", FAILURE = "failure", BAD_CMD = "bad-cmd", RETRIEVED = "retrieved",
    DEPTH_RETRIEVED = "depth-retrieved", NO_MEMORY = "no-memory", MEMORY_ID = "memory-id", CUE_SIZE = "cue-size",
    MATCH_CARDINALITY = "match-cardinality", MATCH_SCORE = "match-score",
    NORMALIZED_MATCH_SCORE = "normalized-match-score", GRAPH_MATCH = "graph-match", MAPPING = "mapping",
    NODE = "node", CUE = "cue",
}

/// The constants of a knowledge base.
#[derive(Clone)]
pub(crate) struct SharedSymbols {
    entries: Arc<IndexSet<Entry, FixedState>>,
    /// In one agent's copy: its own symbols that rules which it has learned mention. They keep their values.
    adopted: IndexMap<Entry, Value, FixedState>,
}

impl Default for SharedSymbols {
    fn default() -> Self {
        let words = word::ALL.iter().map(|text| Key::Text(text).into());
        Self { entries: Arc::new(words.collect()), adopted: IndexMap::default() }
    }
}

impl SharedSymbols {
    pub(crate) fn bytes(&self) -> usize {
        self.entries.iter().map(Entry::bytes).sum()
    }

    pub(crate) fn intern(&mut self, constant: Symbol<'_>) -> Value {
        inline_or_key(constant).unwrap_or_else(|key| {
            let known = self.compiled(key);
            known.unwrap_or_else(|| Value::shared(Arc::make_mut(&mut self.entries).insert_full(key.into()).0 as u32))
        })
    }

    /// What a constant compiles to, if it has been [interned](Self::intern).
    pub(crate) fn value(&self, constant: Symbol<'_>) -> Option<Value> {
        inline_or_key(constant).map_or_else(|key| self.compiled(key), Some)
    }

    fn compiled(&self, key: Key<'_>) -> Option<Value> {
        self.find(key).or_else(|| self.adopted.get(&key).copied())
    }

    /// Makes `constant` compile to `value`, which the agent's own table must keep from now on.
    pub(crate) fn adopt(&mut self, constant: Symbol<'_>, value: Value) {
        self.adopted.extend(inline_or_key(constant).err().map(|key| (key.into(), value)));
    }

    pub(crate) fn find(&self, key: Key<'_>) -> Option<Value> {
        self.entries.get_index_of(&key).map(|index| Value::shared(index as u32))
    }

    pub(crate) fn get(&self, index: u32) -> Symbol<'_> {
        self.entries[index as usize].symbol()
    }
}

/// A small agent sweeps its own symbols before it has more than this, so that they never have to grow.
const FIRST_ROOM: usize = 14;
/// A sweep over this many records costs too little to wait for.
const FEW_RECORDS: usize = 640;

/// The constants that one agent has made or sensed and that its rules do not mention.
#[derive(Clone, Default)]
pub(crate) struct OwnSymbols {
    /// Names come and go from sight all the time, and a short one is kept without allocating.
    numbers: IndexMap<Entry<SmolStr>, u32, FixedState>,
    /// For each number, its place in `numbers`. Numbers outlast a sweep; places do not.
    places: Vec<u32>,
    unused: Vec<u32>,
    bytes: usize,
    bytes_after_sweep: usize,
}

impl OwnSymbols {
    pub(crate) fn find(&self, key: Key<'_>) -> Option<Value> {
        self.numbers.get(&key).map(|&number| Value::own(number))
    }

    /// `key` must be in neither table.
    pub(crate) fn insert(&mut self, key: Key<'_>) -> Value {
        if self.places.is_empty() {
            self.numbers.reserve_exact(FIRST_ROOM);
            self.places.reserve_exact(FIRST_ROOM);
            self.unused.reserve_exact(FIRST_ROOM);
        }
        let entry = Entry::<SmolStr>::from(key);
        self.bytes += entry.bytes();
        let number = self.unused.pop().unwrap_or_else(|| {
            self.places.push(0);
            self.places.len() as u32 - 1
        });
        self.places[number as usize] = self.numbers.insert_full(entry, number).0 as u32;
        Value::own(number)
    }

    pub(crate) fn get(&self, number: u32) -> Symbol<'_> {
        let (entry, _) = self.numbers.get_index(self.places[number as usize] as usize).expect("a used symbol is kept");
        entry.symbol()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether enough has been added to pay for a sweep that reads `records` records.
    pub(crate) fn wants_sweep(&self, records: usize) -> bool {
        self.bytes > 2 * self.bytes_after_sweep + 2 * records.saturating_sub(FEW_RECORDS) + 256
    }

    /// Forgets every symbol that is not among `used`.
    pub(crate) fn sweep(&mut self, used: impl Iterator<Item = Value>) {
        // The places are about to change anyway, so they serve as marks.
        self.places.fill(0);
        for number in used.filter_map(Value::as_own) {
            self.places[number as usize] = 1;
        }
        self.numbers.retain(|_, number| {
            let keep = self.places[*number as usize] == 1;
            if !keep {
                self.unused.push(*number);
            }
            keep
        });
        for (place, &number) in self.numbers.values().enumerate() {
            self.places[number as usize] = place as u32;
        }
        self.bytes = self.numbers.keys().map(Entry::bytes).sum();
        self.bytes_after_sweep = self.bytes;
    }
}
