//! A reading as a log has it: the calls that the host made, read back from the edits that `io::delta` wrote.

use std::{fmt::Write, sync::Arc};

use indexmap::IndexMap;

use crate::{
    io::{
        SenseOp, Senses,
        delta::{SENSE_OPS, Shape, edit, hundredths, of_hundredths},
    },
    operators::World,
    store::wire::{Cursor, Fault},
    symbol::Datum,
};

/// How deep the objects of a reading may nest. Each has a path as long as its depth.
const DEEPEST: u16 = 256;

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    shape: Shape,
    attribute: Arc<str>,
    value: Option<Datum>,
}

/// All that an agent was told that it sensed, in one call of [`sense`](crate::Agent::sense).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading(Arc<[Entry]>);

/// The sensors of a [`World`], as a log has them once for all its agents.
#[derive(Clone, Debug)]
pub struct SharedReading(Reading, pub(super) World);

impl SharedReading {
    pub(super) fn new(reading: Reading) -> Self {
        Self(reading.clone(), World::written_by(move |senses| reading.write(senses)))
    }

    /// The sensors.
    pub fn reading(&self) -> &Reading {
        &self.0
    }
}

impl PartialEq for SharedReading {
    fn eq(&self, other: &Self) -> bool {
        self.1.is(&other.1) || self.0 == other.0
    }
}

/// One attribute of one object of a [`Reading`]. Objects are numbered, and the input link is 0.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct InputRecord<'a> {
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
        let mut last = &self.0[..];
        let mut entries = Vec::with_capacity(self.0.len());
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
                _ if code >> 2 >= edit::STEP => {
                    entries.extend_from_slice(take((code >> 2) - edit::STEP)?);
                    let old = &take(1)?[0];
                    let Some(Datum::Float(from)) = old.value else { return Err("a reading moves what is no float") };
                    let to = of_hundredths(hundredths(from).saturating_add(cursor.integer()?));
                    entries.push(Entry { value: Some(Datum::Float(to)), ..old.clone() });
                }
                _ => {
                    let operation = SENSE_OPS[(code >> 2) as usize];
                    let shape = Shape { back: cursor.small()?, key: cursor.number()?, operation };
                    entries.push(Entry { shape, attribute: cursor.text()?, value: cursor.maybe()? });
                }
            }
            if entries.len() > *room {
                return Err("an agent senses too much in one tick");
            }
        }
        *room -= entries.len();
        let is_object = |number: u64| {
            number == 0 || matches!(entries[number as usize - 1].shape.operation, SenseOp::Object | SenseOp::Member)
        };
        let is_sound = |(Entry { shape, value, .. }, number): (&Entry, u64)| {
            let owner = if shape.back == 0 { Some(0) } else { number.checked_sub(shape.back.into()) };
            owner.is_some_and(is_object)
                && (shape.operation != SenseOp::Link || shape.key < number && is_object(shape.key))
                && value.is_some() == matches!(shape.operation, SenseOp::Set | SenseOp::Renew | SenseOp::Add)
        };
        if !entries.iter().zip(1..).all(is_sound) {
            return Err("a reading is malformed");
        }
        let reading = Self(entries.into());
        if reading.is_too_deep() { Err("a reading is nested too deeply") } else { Ok(reading) }
    }

    /// The same for an event or a world, in which no object is found by two ways.
    pub(super) fn edited_tree(&self, cursor: &mut Cursor, room: &mut usize) -> Result<Self, Fault> {
        let reading = self.edited(cursor, room)?;
        let has_links = reading.0.iter().any(|entry| entry.shape.operation == SenseOp::Link);
        if has_links { Err("an event or a world has a link") } else { Ok(reading) }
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
    pub fn records(&self) -> impl Iterator<Item = InputRecord<'_>> {
        self.entries().zip(1..).map(|((Entry { shape, attribute, value }, owner), number)| InputRecord {
            owner,
            attribute,
            constant: value.as_ref(),
            object: value.is_none().then_some(if shape.operation == SenseOp::Link {
                shape.key as usize
            } else {
                number
            }),
            is_member: matches!(shape.operation, SenseOp::Member | SenseOp::Add),
        })
    }

    /// Makes the same calls again.
    pub fn write(&self, senses: &mut Senses) {
        let mut spots = vec![senses.spot()];
        for (Entry { shape, attribute, value }, owner) in self.entries() {
            let mut object = senses.at(spots[owner]);
            spots.push(match (shape.operation, value.as_ref().map(Datum::symbol)) {
                (SenseOp::Set, Some(value)) => object.set(attribute, value).spot(),
                (SenseOp::Renew, Some(value)) => object.renew(attribute, value).spot(),
                (_, Some(value)) => object.add(attribute, value).spot(),
                (SenseOp::Link, None) => object.link(attribute, spots[shape.key as usize]).spot(),
                (SenseOp::Member, None) => object.member(attribute, shape.key).spot(),
                (_, None) => object.object(attribute).spot(),
            });
        }
    }

    /// Each sensed value by its path, such as `radar.tank[4].distance`, where 4 is a member's key. One of several values
    /// of an attribute has its place among them instead. A link's value is `@` and the path that it leads to.
    pub fn values(&self) -> IndexMap<String, Datum> {
        let mut values = IndexMap::new();
        let mut paths = vec![String::new()];
        let mut counts = foldhash::HashMap::<String, u64>::default();
        for (Entry { shape, attribute, value }, owner) in self.entries() {
            let mut path = format!("{}{}{attribute}", paths[owner], if owner == 0 { "" } else { "." });
            let place = match shape.operation {
                SenseOp::Member => Some(shape.key),
                SenseOp::Add => Some(*counts.entry(path.clone()).and_modify(|count| *count += 1).or_default()),
                _ => None,
            };
            if let Some(place) = place {
                _ = write!(path, "[{place}]");
            }
            let target = || Datum::Text(format!("@{}", paths[shape.key as usize]).into());
            if let Some(value) = value.clone().or_else(|| (shape.operation == SenseOp::Link).then(target)) {
                values.insert(std::mem::take(&mut path), value);
            }
            paths.push(path);
        }
        values
    }
}
