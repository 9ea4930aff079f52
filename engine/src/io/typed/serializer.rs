//! Turns any serializable value into a reading, and checks it against the declared sensors on the way.
//!
//! This is the only place that decides what a host's value means as a sensor.

use std::fmt::Display;

use serde::{
    Serialize,
    ser::{self, Impossible},
};
use smallvec::SmallVec;

use super::{KEY_FIELD, KEY_FIELDS, MAX_DEPTH, MAX_MEMBERS, error::ValueError, scalar::Scalar};
use crate::{
    program::vocabulary::{Fields, Kind},
    symbol::Symbol,
};

/// How many declared sensors an error lists.
const MOST_LISTED: usize = 24;

/// Where a reading is written, from the top down. An object's key comes after its fields, since it is one of them.
pub(super) trait Sink {
    /// A field of an object. The members of a set have that of the set.
    type Name: Clone + Default;
    /// An object or a set that has been opened.
    type Container: Copy;

    /// A field of a struct.
    fn field(&mut self, owner: Self::Container, name: &'static str) -> Self::Name;
    /// An entry of the map that is open.
    fn entry(&mut self, name: &str) -> Self::Name;
    fn spelling<'a>(&'a self, name: &'a Self::Name) -> &'a str;
    /// Opens the object that stands for the input link.
    fn open_root(&mut self) -> Self::Container;
    fn constant(&mut self, name: Self::Name, constant: Symbol<'_>, is_member: bool);
    /// Writes `yes` or `no`.
    fn flag(&mut self, name: Self::Name, flag: bool, is_member: bool);
    fn open_object(&mut self, name: Self::Name) -> Self::Container;
    /// `None` if it need not be closed.
    fn open_set(&mut self, name: Self::Name) -> Option<Self::Container>;
    fn close(&mut self, container: Self::Container);
    fn set_key(&mut self, object: Self::Container, key: u64);
    /// The most members of a list in data.
    fn most_members(&self) -> usize {
        MAX_MEMBERS
    }
}

/// Reads an object of sensors into `sink`, and checks it against `declared` if that is given.
///
/// It comes either from the host's own Rust types or, with `IS_DATA`, from self-describing data. That has maps and nulls, and
/// its lists are limited because anyone may have sent them. Only data is checked against declarations.
#[inline(always)]
pub(super) fn read<S: Sink, const IS_DATA: bool>(
    sensors: &impl Serialize,
    declared: Option<&Fields>,
    sink: &mut S,
) -> Result<(), ValueError> {
    let declared = declared.map(|owner| Declared { kind: &Kind::Same, owner });
    let name = S::Name::default();
    sensors.serialize(ValueWriter::<S, IS_DATA> { sink, name, role: Role::Root, declared, depth: 0 }).map(drop)
}

/// What the value that is being written is to its container.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// The object of all the sensors.
    Root,
    Field,
    /// A member's `id` or `name`, which is both sensed and a key.
    KeyedField,
    /// A `$key`, which is only a key.
    Key,
    /// The name of an entry of a map.
    FieldName,
    Member,
}

#[derive(Clone, Copy)]
struct Declared<'a> {
    kind: &'a Kind,
    /// The fields of the object that has the value, which is what [`Kind::Same`] stands for.
    owner: &'a Fields,
}

/// An object's identity. Of several, the one from the earliest field counts.
#[derive(Clone, Copy)]
struct Key {
    /// An index into [`KEY_FIELDS`].
    field: usize,
    value: u64,
}

/// What a container needs to know of a value that has been written.
enum Written<S: Sink> {
    Nothing,
    /// With its key, if its role asks for one.
    Constant(Option<u64>),
    FieldName(S::Name),
    Object {
        object: S::Container,
        key: Option<Key>,
    },
    Set,
}

type Outcome<S> = Result<Written<S>, ValueError>;
type Unsupported<S> = Impossible<Written<S>, ValueError>;

struct ValueWriter<'a, S: Sink, const IS_DATA: bool> {
    sink: &'a mut S,
    name: S::Name,
    role: Role,
    declared: Option<Declared<'a>>,
    /// How many objects the value is within.
    depth: usize,
}

impl<'a, S: Sink, const IS_DATA: bool> ValueWriter<'a, S, IS_DATA> {
    #[inline(always)]
    fn declared(&self) -> Option<Declared<'a>> {
        self.declared.filter(|_| IS_DATA)
    }

    /// The error for a value that is `found` where its role or its kind wants something else.
    #[cold]
    fn mismatch(self, found: impl Display) -> ValueError {
        let wanted = match (self.role, self.declared) {
            (Role::Root, _) if !IS_DATA => {
                return ValueError::sentence("sensors are the fields of a struct");
            }
            (Role::Root, _) => "an object of sensors".into(),
            (Role::Key, _) => "a string or a number".into(),
            (Role::FieldName, _) => return ValueError::new(format_args!("has a key that is {found}, not a string")),
            _ if self.needs_list() => "a list".into(),
            (_, Some(declared)) => declared.kind.to_string(),
            (_, None) => "an object, a string or a number of 64 bits with a sign".into(),
        };
        ValueError::new(format_args!("is {found}, but should be {wanted}"))
    }

    #[inline(always)]
    fn is_field(&self) -> bool {
        matches!(self.role, Role::Field | Role::KeyedField)
    }

    #[inline(always)]
    fn needs_list(&self) -> bool {
        self.is_field() && self.declared().is_some_and(|declared| matches!(declared.kind, Kind::Set(_)))
    }

    #[inline(always)]
    fn key_of(&self, scalar: Scalar<'_>) -> Option<u64> {
        if IS_DATA { scalar.data_key() } else { scalar.typed_key() }
    }

    #[inline(always)]
    fn nothing(self) -> Outcome<S> {
        match self.role {
            Role::Root | Role::FieldName => Err(self.mismatch("null")),
            _ => Ok(Written::Nothing),
        }
    }

    /// A plain field is kept apart and short, so that serde's own calls around it are inlined.
    #[inline(always)]
    fn scalar(self, scalar: Scalar<'_>) -> Outcome<S> {
        if self.role == Role::Field { self.constant(scalar) } else { self.scalar_in_other_role(scalar) }
    }

    #[inline(never)]
    fn scalar_in_other_role(self, scalar: Scalar<'_>) -> Outcome<S> {
        let written = match (self.role, scalar) {
            (Role::Field | Role::KeyedField | Role::Member, _) => return self.constant(scalar),
            (Role::Key, _) => self.key_of(scalar).map(|key| Written::Constant(Some(key))),
            (Role::FieldName, Scalar::Text(name)) => Some(Written::FieldName(self.sink.entry(name))),
            (Role::FieldName | Role::Root, _) => None,
        };
        written.ok_or_else(|| self.mismatch(scalar))
    }

    #[inline(always)]
    fn constant(self, scalar: Scalar<'_>) -> Outcome<S> {
        let constant = match self.declared() {
            None => scalar.constant(),
            Some(_) if self.needs_list() => None,
            Some(declared) => scalar.constant_of(declared.kind),
        };
        let Some(constant) = constant else { return Err(self.mismatch(scalar)) };
        let key = if self.role == Role::KeyedField { self.key_of(scalar) } else { None };
        let is_member = self.role == Role::Member;
        match scalar {
            Scalar::Flag(flag) => self.sink.flag(self.name, flag, is_member),
            _ => self.sink.constant(self.name, constant, is_member),
        }
        Ok(Written::Constant(key))
    }

    #[inline(always)]
    fn object(self) -> Result<ObjectWriter<'a, S, IS_DATA>, ValueError> {
        let fields = self.declared().and_then(|declared| declared.kind.fields(declared.owner));
        let is_other_kind = self.declared().is_some() && fields.is_none();
        if is_other_kind || self.needs_list() || matches!(self.role, Role::Key | Role::FieldName) {
            return Err(self.mismatch("an object"));
        }
        if self.depth > MAX_DEPTH {
            return Err(ValueError::new(format_args!("is nested more than {MAX_DEPTH} objects deep")));
        }
        let object =
            if self.role == Role::Root { self.sink.open_root() } else { self.sink.open_object(self.name.clone()) };
        Ok(ObjectWriter { own: self, object, fields, key: None, next_name: S::Name::default() })
    }

    fn set(self) -> Result<SetWriter<'a, S, IS_DATA>, ValueError> {
        if !self.is_field() || self.declared().is_some_and(|declared| !declared.kind.is_set()) {
            return Err(self.mismatch("a list"));
        }
        let set = self.sink.open_set(self.name.clone());
        Ok(SetWriter { own: self, set, length: 0, present: 0, keyed: SmallVec::new(), unkeyed: SmallVec::new() })
    }
}

fn unsupported<T>(what: &str) -> Result<T, ValueError> {
    let advice = "use a struct, a sequence or an enum of bare variants";
    Err(ValueError::sentence(format_args!("{what} cannot be sensed; {advice}")))
}

macro_rules! integers {
    ($($method:ident $kind:ty),*) => {
        $(#[inline(always)]
        fn $method(self, integer: $kind) -> Outcome<S> {
            self.scalar(Scalar::Integer(integer.into()))
        })*
    };
}

impl<'a, S: Sink, const IS_DATA: bool> ser::Serializer for ValueWriter<'a, S, IS_DATA> {
    type Ok = Written<S>;
    type Error = ValueError;
    type SerializeSeq = SetWriter<'a, S, IS_DATA>;
    type SerializeStruct = ObjectWriter<'a, S, IS_DATA>;
    type SerializeMap = ObjectWriter<'a, S, IS_DATA>;
    type SerializeTuple = Unsupported<S>;
    type SerializeTupleStruct = Unsupported<S>;
    type SerializeTupleVariant = Unsupported<S>;
    type SerializeStructVariant = Unsupported<S>;

    integers!(serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64);
    integers!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32);

    #[inline(always)]
    fn serialize_u64(self, integer: u64) -> Outcome<S> {
        self.scalar(i64::try_from(integer).map_or(Scalar::Large(integer), Scalar::Integer))
    }

    #[inline(always)]
    fn serialize_f32(self, float: f32) -> Outcome<S> {
        self.serialize_f64(float.into())
    }

    #[inline(always)]
    fn serialize_f64(self, float: f64) -> Outcome<S> {
        if !float.is_finite() {
            return Err(ValueError::new("is not a finite number"));
        }
        self.scalar(Scalar::Float(float))
    }

    #[inline(always)]
    fn serialize_bool(self, flag: bool) -> Outcome<S> {
        self.scalar(Scalar::Flag(flag))
    }

    fn serialize_char(self, character: char) -> Outcome<S> {
        self.serialize_str(character.encode_utf8(&mut [0; 4]))
    }

    #[inline(always)]
    fn serialize_str(self, text: &str) -> Outcome<S> {
        self.scalar(Scalar::Text(text))
    }

    #[inline(always)]
    fn serialize_none(self) -> Outcome<S> {
        self.nothing()
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome<S> {
        value.serialize(self)
    }

    /// Serde has one call for Rust's `()`, which has no fields, and for JSON's `null`.
    fn serialize_unit(self) -> Outcome<S> {
        if IS_DATA { self.nothing() } else { Ok(self.object()?.close()) }
    }

    fn serialize_unit_struct(self, _: &str) -> Outcome<S> {
        Ok(self.object()?.close())
    }

    #[inline(always)]
    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Outcome<S> {
        self.serialize_str(variant)
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Outcome<S> {
        value.serialize(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<SetWriter<'a, S, IS_DATA>, ValueError> {
        self.set()
    }

    #[inline(always)]
    fn serialize_struct(self, _: &str, _: usize) -> Result<ObjectWriter<'a, S, IS_DATA>, ValueError> {
        self.object()
    }

    fn serialize_map(self, _: Option<usize>) -> Result<ObjectWriter<'a, S, IS_DATA>, ValueError> {
        if IS_DATA { self.object() } else { unsupported("a map or a flattened struct") }
    }

    fn serialize_bytes(self, _: &[u8]) -> Outcome<S> {
        unsupported("bytes")
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, _: &str, _: &T) -> Outcome<S> {
        unsupported("a variant with data")
    }

    fn serialize_tuple(self, _: usize) -> Result<Unsupported<S>, ValueError> {
        unsupported("a tuple or an array, whose order would be lost,")
    }

    fn serialize_tuple_struct(self, _: &str, length: usize) -> Result<Unsupported<S>, ValueError> {
        self.serialize_tuple(length)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, _: &str, _: usize) -> Result<Unsupported<S>, ValueError> {
        unsupported("a variant with data")
    }

    fn serialize_struct_variant(self, _: &str, _: u32, _: &str, _: usize) -> Result<Unsupported<S>, ValueError> {
        unsupported("a variant with data")
    }
}

struct ObjectWriter<'a, S: Sink, const IS_DATA: bool> {
    /// The writer that the object itself was given.
    own: ValueWriter<'a, S, IS_DATA>,
    object: S::Container,
    /// Its declared fields, if there is a vocabulary.
    fields: Option<&'a Fields>,
    key: Option<Key>,
    /// Serde gives a map's key and its value in separate calls.
    next_name: S::Name,
}

impl<S: Sink, const IS_DATA: bool> ObjectWriter<'_, S, IS_DATA> {
    #[inline(always)]
    fn field<T: Serialize + ?Sized>(&mut self, name: S::Name, value: &T) -> Result<(), ValueError> {
        self.write_field(&name, value).map_err(|error| error.in_field(self.own.sink.spelling(&name)))
    }

    #[inline(always)]
    fn write_field<T: Serialize + ?Sized>(&mut self, name: &S::Name, value: &T) -> Result<(), ValueError> {
        let spelling = self.own.sink.spelling(name);
        let key_field = KEY_FIELDS.iter().position(|field| *field == spelling);
        let role = match key_field {
            Some(_) if spelling == KEY_FIELD && self.own.role != Role::Root => Role::Key,
            Some(_) if self.own.role == Role::Member => Role::KeyedField,
            _ => Role::Field,
        };
        let declared = match self.fields {
            Some(owner) if IS_DATA && role != Role::Key => {
                Some(Declared { kind: owner.get(spelling).ok_or_else(|| undeclared(owner))?, owner })
            }
            _ => None,
        };
        let written = value.serialize(self.inner(name.clone(), role, declared))?;
        if let (Written::Constant(Some(value)), Some(field)) = (written, key_field)
            && self.key.is_none_or(|key| field < key.field)
        {
            self.key = Some(Key { field, value });
        }
        Ok(())
    }

    #[inline(always)]
    fn inner<'b>(
        &'b mut self,
        name: S::Name,
        role: Role,
        declared: Option<Declared<'b>>,
    ) -> ValueWriter<'b, S, IS_DATA> {
        ValueWriter { sink: self.own.sink, name, role, declared, depth: self.own.depth + 1 }
    }

    #[inline(always)]
    fn close(self) -> Written<S> {
        self.own.sink.close(self.object);
        if let Some(key) = self.key {
            self.own.sink.set_key(self.object, key.value);
        }
        Written::Object { object: self.object, key: self.key }
    }
}

fn undeclared(fields: &Fields) -> ValueError {
    let names: Vec<_> = fields.keys().take(MOST_LISTED).map(String::as_str).collect();
    let names = if names.is_empty() { "none".into() } else { names.join(", ") };
    let more = if fields.len() > MOST_LISTED { ", ..." } else { "" };
    ValueError::new(format_args!("is not a declared sensor; in its place there are {names}{more}"))
}

impl<S: Sink, const IS_DATA: bool> ser::SerializeStruct for ObjectWriter<'_, S, IS_DATA> {
    type Ok = Written<S>;
    type Error = ValueError;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), ValueError> {
        let name = self.own.sink.field(self.object, name);
        self.field(name, value)
    }

    #[inline(always)]
    fn end(self) -> Outcome<S> {
        Ok(self.close())
    }
}

impl<S: Sink, const IS_DATA: bool> ser::SerializeMap for ObjectWriter<'_, S, IS_DATA> {
    type Ok = Written<S>;
    type Error = ValueError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), ValueError> {
        if let Written::FieldName(name) = key.serialize(self.inner(S::Name::default(), Role::FieldName, None))? {
            self.next_name = name;
        }
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), ValueError> {
        self.field(self.next_name.clone(), value)
    }

    fn end(self) -> Outcome<S> {
        Ok(self.close())
    }
}

struct SetWriter<'a, S: Sink, const IS_DATA: bool> {
    /// The writer that the set itself was given.
    own: ValueWriter<'a, S, IS_DATA>,
    set: Option<S::Container>,
    /// How many members the list has had, and how many of them were not null.
    length: usize,
    present: u64,
    /// Each object that has a key of its own, with its index in the list.
    keyed: SmallVec<[(Key, usize); 4]>,
    /// Each other object, with its place among those that are present.
    unkeyed: SmallVec<[(S::Container, u64); 4]>,
}

impl<S: Sink, const IS_DATA: bool> SetWriter<'_, S, IS_DATA> {
    /// Gives each object a key that no other has. Two members with one key would be written into one object.
    fn settle_keys(&mut self) -> Result<(), ValueError> {
        self.keyed.sort_unstable_by_key(|&(key, index)| (key.value, index));
        let repeats = self.keyed.array_windows().filter(|[(one, _), (other, _)]| one.value == other.value);
        if let Some(&[(_, first), (key, index)]) = repeats.min_by_key(|[_, (_, index)]| *index) {
            let field = KEY_FIELDS[key.field];
            let words = format!("has the same `{field}` as member {first}; give each its own `{KEY_FIELD}`");
            return Err(ValueError::new(words).at_index(index));
        }
        for &(object, place) in &self.unkeyed {
            // A small integer `id` can equal another member's place. The step is larger than any place.
            let mut key = place;
            while self.keyed.binary_search_by_key(&key, |(key, _)| key.value).is_ok() {
                key += 1 << 32;
            }
            self.own.sink.set_key(object, key);
        }
        Ok(())
    }
}

impl<S: Sink, const IS_DATA: bool> ser::SerializeSeq for SetWriter<'_, S, IS_DATA> {
    type Ok = Written<S>;
    type Error = ValueError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, member: &T) -> Result<(), ValueError> {
        let index = self.length;
        self.length += 1;
        let ValueWriter { declared, depth, .. } = self.own;
        let name = self.own.name.clone();
        let writer = ValueWriter::<S, IS_DATA> { sink: self.own.sink, name, role: Role::Member, declared, depth };
        match member.serialize(writer).map_err(|error| error.at_index(index))? {
            Written::Nothing => return Ok(()),
            Written::Object { key: Some(key), .. } => self.keyed.push((key, index)),
            Written::Object { object, key: None } => self.unkeyed.push((object, self.present)),
            Written::Constant(_) | Written::FieldName(_) | Written::Set => {}
        }
        self.present += 1;
        Ok(())
    }

    fn end(mut self) -> Outcome<S> {
        if IS_DATA && self.length > self.own.sink.most_members() {
            let most = self.own.sink.most_members();
            return Err(ValueError::new(format_args!("has {} members, but the limit is {most}", self.length)));
        }
        self.settle_keys()?;
        if let Some(set) = self.set {
            self.own.sink.close(set);
        }
        Ok(Written::Set)
    }
}
