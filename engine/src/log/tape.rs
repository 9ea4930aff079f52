//! A reading as the host wrote it, call by call, stored as its difference from the last.
//!
//! It is the calls that are kept, not their effect on working memory, so other knowledge can be given the same reading
//! and take from it what it needs.

use std::{fmt::Write, sync::Arc};

use indexmap::IndexMap;

use super::{
    Datum,
    wire::{Cursor, Fault, Pen, Sketch, Word, Words},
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

#[derive(Clone, Copy)]
enum Held {
    Nothing,
    Word(Word),
    Integer(i64),
    Float(u64),
}

#[derive(Clone, Copy)]
struct Taped {
    shape: Shape,
    attribute: Word,
    value: Held,
}

/// Writes readings.
#[derive(Default)]
pub(crate) struct Tape {
    pub(super) pen: Pen,
    /// Whether it also takes the sensors that no rule reads.
    pub(crate) takes_all: bool,
    last: Vec<Taped>,
    current: Vec<Taped>,
    /// The entry of the last reading that is expected next.
    next: usize,
    /// How many have been as expected since the last edit.
    copied: u64,
}

impl Tape {
    /// Takes down one call, made on the object of number `owner`, and returns its own number. The input link's is 0.
    #[inline(always)]
    pub(crate) fn note(&mut self, stroke: Stroke, owner: u32, attribute: &str, key: u64, value: Option<Symbol>) -> u32 {
        let number = self.current.len() as u32 + 1;
        let shape = Shape { key, back: if owner == 0 { 0 } else { number - owner }, stroke };
        let sketch = Sketch::of(attribute);
        let expected =
            self.last.get(self.next).filter(|it| it.shape == shape && self.pen.is(it.attribute, sketch, attribute));
        match expected {
            Some(&entry) if self.holds(entry.value, value) => {
                (self.next, self.copied) = (self.next + 1, self.copied + 1);
                self.current.push(entry);
            }
            _ => self.edit(shape, attribute, value, expected.is_some()),
        }
        number
    }

    #[inline(always)]
    fn holds(&self, held: Held, value: Option<Symbol>) -> bool {
        match (held, value) {
            (Held::Nothing, None) => true,
            (Held::Word(word), Some(Symbol::Text(text))) => self.pen.is(word, Sketch::of(text), text),
            (Held::Integer(held), Some(Symbol::Integer(integer))) => held == integer,
            (Held::Float(bits), Some(Symbol::Float(float))) => bits == float.to_bits(),
            _ => false,
        }
    }

    #[inline(never)]
    fn edit(&mut self, shape: Shape, attribute: &str, value: Option<Symbol>, is_expected: bool) {
        let mut ahead = self.last[self.next..].iter().take(WINDOW);
        let sketch = Sketch::of(attribute);
        let is_same = |it: &Taped| it.shape == shape && self.pen.is(it.attribute, sketch, attribute);
        let Some(skipped) = (if is_expected { Some(0) } else { ahead.position(is_same) }) else {
            self.end_copy();
            self.pen.number((shape.stroke as u64) << 2 | edit::NEW);
            self.pen.number(shape.back.into());
            self.pen.number(shape.key);
            let attribute = self.pen.text(attribute);
            let value = self.hold(value);
            return self.current.push(Taped { shape, attribute, value });
        };
        if skipped > 0 {
            self.end_copy();
            self.pen.number((skipped as u64) << 2 | edit::SKIP);
        }
        let mut entry = self.last[self.next + skipped];
        self.next += skipped + 1;
        if skipped > 0 && self.holds(entry.value, value) {
            self.copied += 1;
        } else {
            self.pen.number(std::mem::take(&mut self.copied) << 2 | edit::CHANGE);
            entry.value = self.hold(value);
        }
        self.current.push(entry);
    }

    fn hold(&mut self, value: Option<Symbol>) -> Held {
        let held = match value {
            None => Held::Nothing,
            Some(Symbol::Text(text)) => return Held::Word(self.pen.text(text)),
            Some(Symbol::Identifier(name)) => return Held::Word(self.pen.text(&name.to_string())),
            Some(Symbol::Integer(integer)) => Held::Integer(integer),
            Some(Symbol::Float(float)) => Held::Float(float.to_bits()),
        };
        self.pen.maybe(value);
        held
    }

    fn end_copy(&mut self) {
        if self.copied > 0 {
            self.pen.number(std::mem::take(&mut self.copied) << 2 | edit::COPY);
        }
    }

    pub(crate) fn end_reading(&mut self) {
        self.end_copy();
        self.pen.number(0);
        std::mem::swap(&mut self.last, &mut self.current);
        self.current.clear();
        self.next = 0;
    }

    /// What follows can be read without what came before.
    pub(super) fn forget(&mut self) {
        self.last.clear();
        self.pen.forget();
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

impl Reading {
    /// The reading that follows this one.
    pub(super) fn edited(&self, cursor: &mut Cursor, words: &mut Words) -> Result<Self, Fault> {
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
                    entries.push(Entry { value: cursor.maybe(words)?, ..take(1)?[0].clone() });
                }
                _ => {
                    let stroke = *STROKES.get((code >> 2) as usize).ok_or("a reading has an unknown call")?;
                    let shape = Shape { back: cursor.small()?, key: cursor.number()?, stroke };
                    entries.push(Entry { shape, attribute: cursor.text(words)?, value: cursor.maybe(words)? });
                }
            }
        }
        let is_object = |number: u64| {
            number == 0 || matches!(entries[number as usize - 1].shape.stroke, Stroke::Object | Stroke::Member)
        };
        let is_sound = |(Entry { shape, value, .. }, number): (&Entry, u64)| {
            let owner = if shape.back == 0 { Some(0) } else { number.checked_sub(shape.back.into()) };
            owner.is_some_and(is_object)
                && (shape.stroke != Stroke::Link || shape.key < number && is_object(shape.key))
                && value.is_some() == matches!(shape.stroke, Stroke::Set | Stroke::Renew | Stroke::Add)
        };
        if entries.iter().zip(1..).all(is_sound) { Ok(Self(entries.into())) } else { Err("a reading is malformed") }
    }

    /// Each entry, with the number of its object.
    fn entries(&self) -> impl Iterator<Item = (&Entry, usize)> {
        let owner = |back: u32, number: usize| if back == 0 { 0 } else { number - back as usize };
        self.0.iter().zip(1..).map(move |(entry, number)| (entry, owner(entry.shape.back, number)))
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
            match value.clone().or_else(|| (shape.stroke == Stroke::Link).then(target)) {
                Some(value) => _ = values.insert(std::mem::take(&mut path), value),
                None => path.shrink_to_fit(),
            }
            paths.push(path);
        }
        values
    }
}
