//! A reading as the host wrote it, call by call, stored as its difference from the last.
//!
//! It is the calls that are kept, not their effect on working memory, so other knowledge can be given the same reading
//! and take from it what it needs.

use std::{fmt::Write, sync::Arc};

use indexmap::IndexMap;
use xxhash_rust::xxh3::xxh3_128;

use super::{
    Datum,
    wire::{Cursor, Fault, Pen},
};
use crate::{link::Senses, symbol::Symbol};

/// The method of [`Senses`] that was called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stroke {
    Set,
    Renew,
    Add,
    Object,
    Member,
    Link,
}

const STROKES: [Stroke; 6] = [Stroke::Set, Stroke::Renew, Stroke::Add, Stroke::Object, Stroke::Member, Stroke::Link];

/// An edit is one number: its kind in the two lowest bits, and a count or a stroke above them. 0 ends the reading.
mod edit {
    pub(super) const COPY: u64 = 0;
    pub(super) const SKIP: u64 = 1;
    /// Copies its count of entries, and then one more with another value.
    pub(super) const CHANGE: u64 = 2;
    pub(super) const NEW: u64 = 3;
}

/// How far ahead in the last reading an entry is looked for.
const WINDOW: usize = 48;
/// How deep the objects of a reading may nest. Each has a path as long as its depth.
const DEEPEST: u16 = 256;

/// Where in a reading a call belongs, apart from its attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Shape {
    /// A member's key, or the number of a link's object.
    key: u64,
    /// How many entries back its object was made, or 0 for the input link. That stays the same when entries before
    /// both come and go.
    back: u32,
    stroke: Stroke,
}

/// A string or a value in two words, so that comparing takes no call and follows no pointer. The top byte is the length of
/// a string that fits whole, or else says what the rest is.
type Sketch = [u64; 2];

#[inline(always)]
fn sketch(text: &str) -> Sketch {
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
struct Taped {
    /// The shape and the attribute.
    place: [u64; 4],
    value: Sketch,
}

impl Taped {
    #[inline(always)]
    fn new(shape: Shape, attribute: &str, value: Option<Symbol>) -> Self {
        let [first, last] = sketch(attribute);
        let value = match value {
            Some(Symbol::Text(text)) => sketch(text),
            Some(Symbol::Integer(integer)) => [integer as u64, 17 << 56],
            Some(Symbol::Float(float)) => [float.to_bits(), 18 << 56],
            Some(Symbol::Identifier(name)) => [name.number(), 19 << 56 | u64::from(name.letter())],
            None => [0, 20 << 56],
        };
        Self { place: [first, last, shape.key, u64::from(shape.back) << 8 | shape.stroke as u64], value }
    }
}

/// Word by word and without branches, since a wide load of what has just been stored in narrow pieces stalls.
#[inline(always)]
fn same<const N: usize>(one: &[u64; N], other: &[u64; N]) -> bool {
    one.iter().zip(other).fold(0, |differences, (one, other)| differences | one ^ other) == 0
}

/// Writes readings.
#[derive(Default)]
pub(crate) struct Tape {
    pub(super) pen: Pen,
    /// Whether it also takes the sensors that no rule reads.
    pub(crate) takes_all: bool,
    /// The new reading up to `written`, then a gap, and from `next` what is left of the last one. While nothing comes or
    /// goes there is no gap, and nothing is moved.
    entries: Vec<Taped>,
    written: usize,
    next: usize,
    /// How many have been as expected since the last edit.
    copied: u64,
}

impl Tape {
    /// Takes down one call, made on the object of number `owner`, and returns its own number. The input link's is 0.
    #[inline(always)]
    pub(crate) fn note(&mut self, stroke: Stroke, owner: u32, attribute: &str, key: u64, value: Option<Symbol>) -> u32 {
        let number = self.written as u32 + 1;
        let shape = Shape { key, back: if owner == 0 { 0 } else { number - owner }, stroke };
        let entry = Taped::new(shape, attribute, value);
        let is_same = |it: &Taped| same(&it.place, &entry.place) & same(&it.value, &entry.value);
        if self.entries.get(self.next).is_some_and(is_same) {
            if self.written != self.next {
                self.entries[self.written] = self.entries[self.next];
            }
            (self.next, self.copied) = (self.next + 1, self.copied + 1);
        } else {
            self.edit(shape, attribute, value);
        }
        self.written += 1;
        number
    }

    /// Takes down an entry that is not just the next of the last reading.
    #[inline(never)]
    fn edit(&mut self, shape: Shape, attribute: &str, value: Option<Symbol>) {
        let entry = Taped::new(shape, attribute, value);
        let mut ahead = self.entries[self.next..].iter().take(WINDOW);
        if let Some(skipped) = ahead.position(|it| it.place[3] == entry.place[3] && same(&it.place, &entry.place)) {
            if skipped > 0 {
                self.end_copy();
                self.pen.number((skipped as u64) << 2 | edit::SKIP);
            }
            self.next += skipped + 1;
            if same(&self.entries[self.next - 1].value, &entry.value) {
                self.copied += 1;
            } else {
                self.pen.number(std::mem::take(&mut self.copied) << 2 | edit::CHANGE);
                self.pen.maybe(value);
            }
        } else {
            self.end_copy();
            self.pen.numbers([(shape.stroke as u64) << 2 | edit::NEW, shape.back.into(), shape.key]);
            self.pen.text(attribute);
            self.pen.maybe(value);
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
            self.pen.number(std::mem::take(&mut self.copied) << 2 | edit::COPY);
        }
    }

    pub(crate) fn end_reading(&mut self) {
        self.end_copy();
        self.pen.number(0);
        self.entries.truncate(self.written);
        (self.written, self.next) = (0, 0);
    }

    /// What follows can be read without what came before.
    pub(super) fn forget(&mut self) {
        self.entries.clear();
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    shape: Shape,
    attribute: Arc<str>,
    value: Option<Datum>,
}

/// All that an agent was told that it sensed, in one call of [`sense`](crate::Agent::sense).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading(Arc<[Entry]>);

/// One attribute of one object of a [`Reading`]. Objects are numbered, and the input link is 0.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Percept<'a> {
    /// The object that has it.
    pub owner: usize,
    /// Its name.
    pub attribute: &'a str,
    /// Its value, if that is a constant.
    pub constant: Option<&'a Datum>,
    /// Its value, if that is an object: its own place in the reading, counted from 1, or for a link an earlier place.
    pub object: Option<usize>,
    /// Whether it was sensed as one of several.
    pub is_member: bool,
}

impl Reading {
    /// The reading that follows this one. Its entries are taken from `room`.
    pub(super) fn edited(&self, cursor: &mut Cursor, room: &mut usize) -> Result<Self, Fault> {
        let (mut last, mut entries) = (&self.0[..], Vec::with_capacity(self.0.len()));
        let mut take = |count: u64| {
            usize::try_from(count).ok().and_then(|count| last.split_off(..count)).ok_or("a reading copies too much")
        };
        while let code @ 1.. = cursor.number()? {
            match code & 3 {
                edit::COPY => entries.extend_from_slice(take(code >> 2)?),
                edit::SKIP => _ = take(code >> 2)?,
                edit::CHANGE => {
                    entries.extend_from_slice(take(code >> 2)?);
                    entries.push(Entry { value: cursor.maybe()?, ..take(1)?[0].clone() });
                }
                _ => {
                    let stroke = *STROKES.get((code >> 2) as usize).ok_or("a reading has an unknown call")?;
                    let shape = Shape { back: cursor.small()?, key: cursor.number()?, stroke };
                    entries.push(Entry { shape, attribute: cursor.text()?, value: cursor.maybe()? });
                }
            }
            if entries.len() > *room {
                return Err("an agent senses too much in one tick");
            }
        }
        *room -= entries.len();
        let is_object = |number: u64| {
            number == 0 || matches!(entries[number as usize - 1].shape.stroke, Stroke::Object | Stroke::Member)
        };
        let is_sound = |(Entry { shape, value, .. }, number): (&Entry, u64)| {
            let owner = if shape.back == 0 { Some(0) } else { number.checked_sub(shape.back.into()) };
            owner.is_some_and(is_object)
                && (shape.stroke != Stroke::Link || shape.key < number && is_object(shape.key))
                && value.is_some() == matches!(shape.stroke, Stroke::Set | Stroke::Renew | Stroke::Add)
        };
        if !entries.iter().zip(1..).all(is_sound) {
            return Err("a reading is malformed");
        }
        let reading = Self(entries.into());
        if reading.is_too_deep() { Err("a reading is nested too deeply") } else { Ok(reading) }
    }

    fn is_too_deep(&self) -> bool {
        if self.0.len() <= DEEPEST.into() {
            return false;
        }
        let mut depths = vec![0];
        self.entries().any(|(_, owner)| {
            depths.push(depths[owner] + 1);
            depths[owner] == DEEPEST
        })
    }

    /// Each entry, with the number of its object.
    fn entries(&self) -> impl Iterator<Item = (&Entry, usize)> {
        let owner = |back: u32, number: usize| if back == 0 { 0 } else { number - back as usize };
        self.0.iter().zip(1..).map(move |(entry, number)| (entry, owner(entry.shape.back, number)))
    }

    /// All that was sensed, in the order in which it was written.
    pub fn percepts(&self) -> impl Iterator<Item = Percept<'_>> {
        self.entries().zip(1..).map(|((Entry { shape, attribute, value }, owner), number)| Percept {
            owner,
            attribute,
            constant: value.as_ref(),
            object: value.is_none().then_some(if shape.stroke == Stroke::Link { shape.key as usize } else { number }),
            is_member: matches!(shape.stroke, Stroke::Member | Stroke::Add),
        })
    }

    /// Makes the same calls again.
    pub fn write(&self, senses: &mut Senses) {
        let mut spots = vec![senses.spot()];
        for (Entry { shape, attribute, value }, owner) in self.entries() {
            let mut object = senses.at(spots[owner]);
            spots.push(match (shape.stroke, value.as_ref().map(Datum::symbol)) {
                (Stroke::Set, Some(value)) => object.set(attribute, value).spot(),
                (Stroke::Renew, Some(value)) => object.renew(attribute, value).spot(),
                (_, Some(value)) => object.add(attribute, value).spot(),
                (Stroke::Link, None) => object.link(attribute, spots[shape.key as usize]).spot(),
                (Stroke::Member, None) => object.member(attribute, shape.key).spot(),
                (_, None) => object.object(attribute).spot(),
            });
        }
    }

    /// Each sensed value by its path, such as `radar.tank[4].distance`, where 4 is a member's key. One of several values
    /// of an attribute has its place among them instead. A link's value is `@` and the path that it leads to.
    pub fn values(&self) -> IndexMap<String, Datum> {
        let (mut values, mut paths) = (IndexMap::new(), vec![String::new()]);
        let mut counts = foldhash::HashMap::<String, u64>::default();
        for (Entry { shape, attribute, value }, owner) in self.entries() {
            let mut path = format!("{}{}{attribute}", paths[owner], if owner == 0 { "" } else { "." });
            let place = match shape.stroke {
                Stroke::Member => Some(shape.key),
                Stroke::Add => Some(*counts.entry(path.clone()).and_modify(|count| *count += 1).or_default()),
                _ => None,
            };
            place.inspect(|place| _ = write!(path, "[{place}]"));
            let target = || Datum::Text(format!("@{}", paths[shape.key as usize]).into());
            if let Some(value) = value.clone().or_else(|| (shape.stroke == Stroke::Link).then(target)) {
                values.insert(std::mem::take(&mut path), value);
            }
            paths.push(path);
        }
        values
    }
}
