//! A reading as the host wrote it, call by call, stored as its difference from the last.
//!
//! It is the calls that are kept, not their effect on working memory, so other knowledge can be given the same reading
//! and take from it what it needs.

use xxhash_rust::xxh3::xxh3_128;

use crate::{store::Encoder, symbol::Symbol};

/// The method of [`Senses`](super::Senses) that was called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SenseOp {
    Set,
    Renew,
    Add,
    Object,
    Member,
    Link,
}

/// A log stores each by its place here.
pub(crate) const SENSE_OPS: [SenseOp; 6] =
    [SenseOp::Set, SenseOp::Renew, SenseOp::Add, SenseOp::Object, SenseOp::Member, SenseOp::Link];

/// An edit is one number: its kind in the two lowest bits, and a count or an operation above them. 0 ends the reading.
pub(crate) mod edit {
    pub(crate) const COPY: u64 = 0;
    pub(crate) const SKIP: u64 = 1;
    /// Copies its count of entries, and then one more with another value.
    pub(crate) const CHANGE: u64 = 2;
    pub(crate) const NEW: u64 = 3;
}

/// How far ahead in the last reading an entry is looked for.
const WINDOW: usize = 48;

/// Where in a reading a call belongs, apart from its attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    /// A member's key, or the number of a link's object.
    pub(crate) key: u64,
    /// How many entries back its object was made, or 0 for the input link. That stays the same when entries before
    /// both come and go.
    pub(crate) back: u32,
    pub(crate) operation: SenseOp,
}

/// A string or a value in two words, so that comparing takes no call and follows no pointer. The top byte is the length of
/// a string that fits whole, or else says what the rest is.
type Digest = [u64; 2];

#[inline(always)]
fn digest(text: &str) -> Digest {
    let bytes = text.as_bytes();
    let [first, last] = if bytes.len() > 15 {
        // Two strings are less likely to share 120 bits of a hash than the machine is to flip a bit.
        let hash = xxh3_128(bytes);
        [hash as u64, (hash >> 72) as u64]
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        [u64::from_le_bytes(*first), u64::from_le_bytes(*last) >> 8]
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        [u32::from_le_bytes(*first), u32::from_le_bytes(*last)].map(u64::from)
    } else if let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) {
        [u64::from(first) << 8 | u64::from(last), bytes[bytes.len() / 2].into()]
    } else {
        [0, 0]
    };
    [first, last | (bytes.len().min(16) as u64) << 56]
}

#[derive(Clone, Copy)]
struct Fingerprint {
    /// The shape and the attribute.
    place: [u64; 4],
    value: Digest,
}

impl Fingerprint {
    #[inline(always)]
    fn new(shape: Shape, attribute: &str, value: Option<Symbol>) -> Self {
        let [first, last] = digest(attribute);
        let value = match value {
            Some(Symbol::Text(text)) => digest(text),
            Some(Symbol::Integer(integer)) => [integer as u64, 17 << 56],
            Some(Symbol::Float(float)) => [float.to_bits(), 18 << 56],
            Some(Symbol::Identifier(name)) => [name.number(), 19 << 56 | u64::from(name.letter())],
            None => [0, 20 << 56],
        };
        Self { place: [first, last, shape.key, u64::from(shape.back) << 8 | shape.operation as u64], value }
    }
}

/// Word by word and without branches, since a wide load of what has just been stored in narrow pieces stalls.
#[inline(always)]
fn same<const N: usize>(one: &[u64; N], other: &[u64; N]) -> bool {
    one.iter().zip(other).fold(0, |differences, (one, other)| differences | one ^ other) == 0
}

/// Writes readings.
#[derive(Default)]
pub(crate) struct InputDelta {
    pub(crate) encoder: Encoder,
    /// Whether it also takes the sensors that no rule reads.
    pub(crate) takes_all: bool,
    /// The new reading up to `written`, then a gap, and from `next` what is left of the last one. While nothing comes or
    /// goes there is no gap, and nothing is moved.
    entries: Vec<Fingerprint>,
    written: usize,
    next: usize,
    /// How many have been as expected since the last edit.
    copied: u64,
}

impl InputDelta {
    /// One that also takes the sensors that no rule reads.
    pub(crate) fn of_everything() -> Self {
        Self { takes_all: true, ..Self::default() }
    }

    /// Takes down one call, made on the object of number `owner`, and returns its own number. The input link's is 0.
    #[inline(always)]
    pub(crate) fn note(
        &mut self,
        operation: SenseOp,
        owner: u32,
        attribute: &str,
        key: u64,
        value: Option<Symbol>,
    ) -> u32 {
        let number = self.written as u32 + 1;
        let shape = Shape { key, back: if owner == 0 { 0 } else { number - owner }, operation };
        let entry = Fingerprint::new(shape, attribute, value);
        let is_same = |it: &Fingerprint| same(&it.place, &entry.place) & same(&it.value, &entry.value);
        if self.entries.get(self.next).is_some_and(is_same) {
            if self.written != self.next {
                self.entries[self.written] = self.entries[self.next];
            }
            self.next += 1;
            self.copied += 1;
        } else {
            self.edit(shape, attribute, value);
        }
        self.written += 1;
        number
    }

    /// [`note`](Self::note), for callers whose own work is too short to have it inlined beside.
    #[inline(never)]
    pub(crate) fn note_out_of_line(
        &mut self,
        operation: SenseOp,
        owner: u32,
        attribute: &str,
        key: u64,
        value: Option<Symbol>,
    ) -> u32 {
        self.note(operation, owner, attribute, key, value)
    }

    /// Takes down an entry that is not just the next of the last reading.
    #[inline(never)]
    fn edit(&mut self, shape: Shape, attribute: &str, value: Option<Symbol>) {
        let entry = Fingerprint::new(shape, attribute, value);
        let mut ahead = self.entries[self.next..].iter().take(WINDOW);
        if let Some(skipped) = ahead.position(|it| it.place[3] == entry.place[3] && same(&it.place, &entry.place)) {
            if skipped > 0 {
                self.end_copy();
                self.encoder.number((skipped as u64) << 2 | edit::SKIP);
            }
            self.next += skipped + 1;
            if same(&self.entries[self.next - 1].value, &entry.value) {
                self.copied += 1;
            } else {
                self.encoder.number(std::mem::take(&mut self.copied) << 2 | edit::CHANGE);
                self.encoder.maybe(value);
            }
        } else {
            self.end_copy();
            self.encoder.numbers([(shape.operation as u64) << 2 | edit::NEW, shape.back.into(), shape.key]);
            self.encoder.text(attribute);
            self.encoder.maybe(value);
            if self.written == self.next {
                let gap = 4 + (self.entries.len() - self.next) / 8;
                self.entries.splice(self.next..self.next, std::iter::repeat_n(entry, gap));
                self.next += gap;
            }
        }
        self.entries[self.written] = entry;
    }

    fn end_copy(&mut self) {
        if self.copied > 0 {
            self.encoder.number(std::mem::take(&mut self.copied) << 2 | edit::COPY);
        }
    }

    pub(crate) fn end_reading(&mut self) {
        self.end_copy();
        self.encoder.number(0);
        self.entries.truncate(self.written);
        self.written = 0;
        self.next = 0;
    }

    /// What follows can be read without what came before.
    pub(crate) fn forget(&mut self) {
        self.entries.clear();
    }
}
