//! A reading as the host wrote it, call by call, stored as its difference from the last.
//!
//! It is the calls that are kept, not their effect on working memory, so other knowledge can be given the same reading
//! and take from it what it needs.

use xxhash_rust::xxh3::xxh3_64;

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
    /// Where the number above `NEW` is this and more, the edit copies that many more entries, and then one whose float
    /// has moved by some [hundredths](super::hundredths). Most of a log is these.
    pub(crate) const STEP: u64 = super::SENSE_OPS.len() as u64;
}

/// The nearest whole number of hundredths, within the range of an `i32`. Logs depend on every bit of this.
#[inline(always)]
pub(crate) fn hundredths(float: f64) -> i64 {
    ((float * 100.0 + 0.5_f64.copysign(float)) as i32).into()
}

#[inline(always)]
pub(crate) fn of_hundredths(hundredths: i64) -> f64 {
    hundredths as f64 / 100.0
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

/// Mixes two words so that each bit of either counts throughout.
#[inline(always)]
fn fold(one: u64, other: u64) -> u64 {
    let product = u128::from(one ^ 0x243F_6A88_85A3_08D3) * u128::from(other ^ 0x9E37_79B9_7F4A_7C15);
    product as u64 ^ (product >> 64) as u64
}

/// Two strings are less likely to share this than the machine is to flip a bit. A literal's is worked out when the host is compiled.
#[inline(always)]
fn hash(text: &str) -> u64 {
    let bytes = text.as_bytes();
    let [first, last] = if bytes.len() > 16 {
        return xxh3_64(bytes);
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        [*first, *last].map(u64::from_le_bytes)
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        [*first, *last].map(u32::from_le_bytes).map(u64::from)
    } else if let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) {
        [u64::from(first) << 8 | u64::from(last), bytes[bytes.len() / 2].into()]
    } else {
        [0, 0]
    };
    fold(first, last).wrapping_add(bytes.len() as u64)
}

/// A call in two words, so that a crowd's last readings take little room, and comparing follows no pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Fingerprint {
    /// A hash of the shape and the attribute, above the kind of the value.
    place: u64,
    value: u64,
}

impl Fingerprint {
    const KIND_BITS: u32 = 3;
    const FLOAT: u64 = 3;

    #[inline(always)]
    fn new(shape: Shape, attribute: u64, value: Option<Symbol>) -> Self {
        let (kind, value) = match value {
            None => (0, 0),
            Some(Symbol::Text(text)) => (1, hash(text)),
            Some(Symbol::Integer(integer)) => (2, integer as u64),
            Some(Symbol::Float(float)) => (Self::FLOAT, float.to_bits()),
            Some(Symbol::Identifier(name)) => (4, name.number() << 8 | u64::from(name.letter())),
        };
        let key = if shape.key == 0 { 0 } else { fold(shape.key, 0) };
        let place = fold(attribute ^ key, u64::from(shape.back) << 8 | shape.operation as u64);
        Self { place: place << Self::KIND_BITS | kind, value }
    }

    #[inline(always)]
    fn has_place_of(self, other: Self) -> bool {
        (self.place ^ other.place) >> Self::KIND_BITS == 0
    }

    #[inline(always)]
    fn float(self) -> Option<f64> {
        (self.place % (1 << Self::KIND_BITS) == Self::FLOAT).then(|| f64::from_bits(self.value))
    }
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
    ///
    /// Where this is inlined, the attribute and the kind of the value are mostly known, and only one call remains.
    #[inline(always)]
    pub(crate) fn note(
        &mut self,
        operation: SenseOp,
        owner: u32,
        attribute: &str,
        key: u64,
        value: Option<Symbol>,
    ) -> u32 {
        let hash = hash(attribute);
        match (operation, value) {
            (SenseOp::Set, Some(Symbol::Float(float))) => self.note_float(owner, attribute, hash, float),
            (SenseOp::Set, Some(Symbol::Integer(integer))) => self.note_integer(owner, attribute, hash, integer),
            (SenseOp::Set, Some(Symbol::Text(text))) => self.note_text(owner, attribute, hash, text),
            _ => self.note_other(operation, owner, (attribute, hash), key, value),
        }
    }

    #[inline(never)]
    fn note_float(&mut self, owner: u32, attribute: &str, hash: u64, float: f64) -> u32 {
        self.note_any(SenseOp::Set, owner, (attribute, hash), 0, Some(Symbol::Float(float)))
    }

    #[inline(never)]
    fn note_integer(&mut self, owner: u32, attribute: &str, hash: u64, integer: i64) -> u32 {
        self.note_any(SenseOp::Set, owner, (attribute, hash), 0, Some(Symbol::Integer(integer)))
    }

    #[inline(never)]
    fn note_text(&mut self, owner: u32, attribute: &str, hash: u64, text: &str) -> u32 {
        self.note_any(SenseOp::Set, owner, (attribute, hash), 0, Some(Symbol::Text(text)))
    }

    #[inline(never)]
    fn note_other(
        &mut self,
        operation: SenseOp,
        owner: u32,
        attribute: (&str, u64),
        key: u64,
        value: Option<Symbol>,
    ) -> u32 {
        self.note_any(operation, owner, attribute, key, value)
    }

    #[inline(always)]
    fn note_any(
        &mut self,
        operation: SenseOp,
        owner: u32,
        (attribute, hash): (&str, u64),
        key: u64,
        value: Option<Symbol>,
    ) -> u32 {
        let number = self.written as u32 + 1;
        let shape = Shape { key, back: if owner == 0 { 0 } else { number - owner }, operation };
        let entry = Fingerprint::new(shape, hash, value);
        match self.entries.get(self.next) {
            Some(&old) if old.has_place_of(entry) => self.take_next(old, entry, value),
            _ => self.edit(entry, shape, attribute, value),
        }
        number
    }

    /// Takes down an entry that has the place of the next of the last reading.
    #[inline(always)]
    fn take_next(&mut self, old: Fingerprint, entry: Fingerprint, value: Option<Symbol>) {
        self.entries[self.written] = entry;
        self.written += 1;
        self.next += 1;
        if old == entry {
            self.copied += 1;
        } else if let (Some(Symbol::Float(to)), Some(from)) = (value, old.float())
            && of_hundredths(hundredths(to)).to_bits() == to.to_bits()
        {
            self.encoder.number((edit::STEP + std::mem::take(&mut self.copied)) << 2 | edit::NEW);
            self.encoder.integer(hundredths(to) - hundredths(from));
        } else {
            self.encoder.number(std::mem::take(&mut self.copied) << 2 | edit::CHANGE);
            self.encoder.maybe(value);
        }
    }

    /// Takes down any other entry.
    #[inline(never)]
    fn edit(&mut self, entry: Fingerprint, shape: Shape, attribute: &str, value: Option<Symbol>) {
        self.end_copy();
        let ahead = &self.entries[self.next..self.entries.len().min(self.next + WINDOW)];
        if let Some(skipped) = ahead.iter().position(|old| old.has_place_of(entry)) {
            self.encoder.number((skipped as u64) << 2 | edit::SKIP);
            self.next += skipped;
            return self.take_next(self.entries[self.next], entry, value);
        }
        self.encoder.numbers([(shape.operation as u64) << 2 | edit::NEW, shape.back.into(), shape.key]);
        self.encoder.text(attribute);
        self.encoder.maybe(value);
        if self.written == self.next {
            let (end, gap) = (self.entries.len(), 8 + (self.entries.len() - self.next) / 8);
            self.entries.resize(end + gap, entry);
            self.entries.copy_within(self.next..end, self.next + gap);
            self.next += gap;
        }
        self.entries[self.written] = entry;
        self.written += 1;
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

    /// Reads the last reading into the processor's cache. The result means nothing.
    pub(crate) fn warm(&self) -> u64 {
        self.entries.iter().step_by(4).fold(0, |sum, entry| sum ^ entry.value)
    }

    /// What follows can be read without what came before.
    pub(crate) fn forget(&mut self) {
        self.entries.clear();
    }
}
