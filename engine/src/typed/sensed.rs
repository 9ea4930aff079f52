//! From a struct to a reading.

use std::ops::Range;

use serde::{
    Serialize,
    ser::{self, Impossible},
};
use xxhash_rust::xxh3::xxh3_64;

use super::{DEEPEST, TypeError};
use crate::{link::Senses, symbol::Symbol};

/// All that an agent senses in one tick, taken from a struct. It can be kept until the agent's turn.
///
/// A member of a set keeps its identifier by its field `id` or `name`, whichever it has first, or else by its place.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sensed {
    /// Each object or set is followed by all that is in it.
    entries: Vec<(&'static str, Entry)>,
    text: String,
}

#[derive(Clone, Debug, PartialEq)]
enum Entry {
    Integer(i64),
    Float(f64),
    Text(Range<usize>),
    /// With how many entries are in it, at any depth.
    Object(usize),
    Set(usize),
}

type Entries<'a> = &'a [(&'static str, Entry)];

/// Each entry of one level, with what is in it.
fn level(mut entries: Entries<'_>) -> impl Iterator<Item = (&'static str, &Entry, Entries<'_>)> + Clone {
    std::iter::from_fn(move || {
        let (name, entry) = entries.split_off_first()?;
        let length = if let Entry::Object(length) | Entry::Set(length) = *entry { length } else { 0 };
        Some((*name, entry, entries.split_off(..length)?))
    })
}

impl Sensed {
    /// Takes the sensors from the fields of a struct.
    pub fn of(sensors: &impl Serialize) -> Result<Self, TypeError> {
        let mut sensed = Self { entries: Vec::with_capacity(32), text: String::new() };
        sensors.serialize(Writer { sensed: &mut sensed, name: "", depth: 0, is_member: false })?;
        match sensed.entries.first() {
            Some((_, Entry::Object(_))) => Ok(sensed),
            _ => Err(TypeError::new("sensors are the fields of a struct")),
        }
    }

    /// Writes them to an input link.
    pub fn write(&self, senses: &mut Senses) {
        self.write_object(self.entries.get(1..).unwrap_or_default(), senses);
    }

    fn symbol(&self, entry: &Entry) -> Option<Symbol<'_>> {
        match entry {
            Entry::Integer(integer) => Some(Symbol::Integer(*integer)),
            Entry::Float(float) => Some(Symbol::Float(*float)),
            Entry::Text(range) => Some(Symbol::Text(&self.text[range.clone()])),
            Entry::Object(_) | Entry::Set(_) => None,
        }
    }

    fn key(&self, member: Entries<'_>) -> Option<u64> {
        let field = |wanted| level(member).find(|(name, ..)| *name == wanted).and_then(|(_, it, _)| self.symbol(it));
        match field("id").or_else(|| field("name"))? {
            Symbol::Integer(integer) => Some(integer as u64),
            Symbol::Text(text) => Some(xxh3_64(text.as_bytes())),
            other => other.as_number().map(f64::to_bits),
        }
    }

    /// Two members with one key would be written into one object.
    fn check_keys(&self, set: Entries<'_>) -> Result<(), TypeError> {
        let mut keys: Vec<_> = level(set).filter_map(|(.., member)| self.key(member)).collect();
        keys.sort_unstable();
        match keys.windows(2).any(|pair| pair[0] == pair[1]) {
            true => Err(TypeError::new("two members have the same `id` or, having none, the same `name`")),
            false => Ok(()),
        }
    }

    fn write_object(&self, fields: Entries<'_>, senses: &mut Senses) {
        for (name, entry, within) in level(fields) {
            match (self.symbol(entry), entry) {
                (Some(symbol), _) => _ = senses.set(name, symbol),
                (_, Entry::Object(_)) => self.write_object(within, &mut senses.object(name)),
                _ => {
                    for (place, (_, member, fields)) in (0..).zip(level(within)) {
                        match self.symbol(member) {
                            Some(symbol) => _ = senses.add(name, symbol),
                            None => {
                                self.write_object(fields, &mut senses.member(name, self.key(fields).unwrap_or(place)))
                            }
                        }
                    }
                }
            }
        }
    }
}

struct Writer<'a> {
    sensed: &'a mut Sensed,
    name: &'static str,
    depth: usize,
    is_member: bool,
}

/// An object or a set that is being written, and the place of its entry.
struct Open<'a>(Writer<'a>, usize);

type Written = Result<(), TypeError>;
type Never = Impossible<(), TypeError>;

fn unfit<T>(what: &str) -> Result<T, TypeError> {
    Err(TypeError::new(format_args!("{what} cannot be sensed; use a struct, a sequence or an enum of bare variants")))
}

impl<'a> Writer<'a> {
    fn push(self, entry: Entry) -> Written {
        self.sensed.entries.push((self.name, entry));
        Ok(())
    }

    fn open(self) -> Result<Open<'a>, TypeError> {
        if self.depth > DEEPEST {
            return Err(TypeError::new(format_args!("it nests more than {DEEPEST} deep")));
        }
        let place = self.sensed.entries.len();
        self.sensed.entries.push((self.name, Entry::Object(0)));
        Ok(Open(self, place))
    }
}

impl Open<'_> {
    fn inner(&mut self, name: &'static str, is_member: bool) -> Writer<'_> {
        Writer { sensed: self.0.sensed, name, depth: self.0.depth + 1, is_member }
    }

    fn close(self, entry: fn(usize) -> Entry) -> Written {
        let entries = &mut self.0.sensed.entries;
        entries[self.1].1 = entry(entries.len() - self.1 - 1);
        Ok(())
    }
}

macro_rules! integers {
    ($($method:ident $kind:ty),*) => {
        $(fn $method(self, integer: $kind) -> Written {
            self.push(Entry::Integer(integer.into()))
        })*
    };
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = ();
    type Error = TypeError;
    type SerializeSeq = Open<'a>;
    type SerializeStruct = Open<'a>;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeStructVariant = Never;
    type SerializeMap = Never;

    integers!(serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64);
    integers!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32);

    fn serialize_u64(self, integer: u64) -> Written {
        self.serialize_i64(integer.try_into().map_err(|_| TypeError::new(format_args!("{integer} is too large")))?)
    }

    fn serialize_f32(self, float: f32) -> Written {
        self.serialize_f64(float.into())
    }

    fn serialize_f64(self, float: f64) -> Written {
        if float.is_finite() {
            self.push(Entry::Float(float))
        } else {
            Err(TypeError::new("it is not a finite number"))
        }
    }

    fn serialize_bool(self, flag: bool) -> Written {
        self.serialize_str(if flag { "yes" } else { "no" })
    }

    fn serialize_char(self, character: char) -> Written {
        self.serialize_str(character.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Written {
        let start = self.sensed.text.len();
        self.sensed.text.push_str(text);
        self.push(Entry::Text(start..start + text.len()))
    }

    fn serialize_none(self) -> Written {
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Written {
        self.push(Entry::Object(0))
    }

    fn serialize_unit_struct(self, _: &str) -> Written {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Written {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Open<'a>, TypeError> {
        if self.is_member { unfit("a sequence of sequences") } else { self.open() }
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Open<'a>, TypeError> {
        self.open()
    }

    fn serialize_bytes(self, _: &[u8]) -> Written {
        unfit("bytes")
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, _: &str, _: &T) -> Written {
        unfit("a variant with data")
    }

    fn serialize_tuple(self, _: usize) -> Result<Never, TypeError> {
        unfit("a tuple or an array, whose order would be lost,")
    }

    fn serialize_tuple_struct(self, _: &str, length: usize) -> Result<Never, TypeError> {
        self.serialize_tuple(length)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, _: &str, _: usize) -> Result<Never, TypeError> {
        unfit("a variant with data")
    }

    fn serialize_struct_variant(self, _: &str, _: u32, _: &str, _: usize) -> Result<Never, TypeError> {
        unfit("a variant with data")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Never, TypeError> {
        unfit("a map or a flattened struct")
    }
}

impl ser::SerializeSeq for Open<'_> {
    type Ok = ();
    type Error = TypeError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, member: &T) -> Written {
        member.serialize(self.inner("", true))
    }

    fn end(self) -> Written {
        self.0.sensed.check_keys(&self.0.sensed.entries[self.1 + 1..])?;
        self.close(Entry::Set)
    }
}

impl ser::SerializeStruct for Open<'_> {
    type Ok = ();
    type Error = TypeError;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Written {
        value.serialize(self.inner(name, false)).map_err(|error| error.under(name))
    }

    fn end(self) -> Written {
        self.close(Entry::Object)
    }
}
