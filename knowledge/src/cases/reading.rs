//! What a case says that an agent senses.
//!
//! The values are read as a game's JSON is, by [`Sensed::of_data`]. This module only keeps where each name was written,
//! so that an error can point there.

use std::{collections::BTreeSet, fmt};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use tercel_engine::{Fields, Kind, PathStep, Sensed, Symbol, ValueError, Vocabulary, World, program::Constant};
use tercel_text::{Location, Named, Text, closest};

use crate::{
    loader::Loaded,
    operators::{
        distinct, kinds,
        tokens::{Checked, CompileError},
    },
};

/// A sensor's value, as the author wrote it.
#[derive(Clone, Debug)]
pub(super) enum SensorValue {
    None,
    Flag(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    Object(Named<SensorValue>),
    List(Vec<SensorValue>),
}

impl SensorValue {
    /// The constant that a case gives for this name.
    pub(super) fn constant(&self, name: &Text) -> Checked<Constant> {
        let symbol = match self {
            Self::Flag(flag) => Some(Symbol::from(*flag)),
            Self::Integer(integer) => Some(Symbol::Integer(*integer)),
            Self::Float(float) => Some(Symbol::Float(*float)),
            Self::Text(text) => Some(Symbol::Text(text)),
            _ => None,
        };
        let unfit = || CompileError(name.at, format!("`{}` takes a number, a string, true or false", name.text));
        symbol.and_then(Symbol::to_constant).ok_or_else(unfit)
    }

    /// The name of each field in it, at any depth.
    fn field_names(&self) -> Vec<&Text> {
        match self {
            Self::Object(fields) => {
                fields.0.iter().flat_map(|(name, value)| std::iter::once(name).chain(value.field_names())).collect()
            }
            Self::List(members) => members.iter().flat_map(Self::field_names).collect(),
            _ => Vec::new(),
        }
    }
}

struct SensorValueVisitor;

impl<'de> Visitor<'de> for SensorValueVisitor {
    type Value = SensorValue;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, a string, true, false, a map, a list or None")
    }

    fn visit_bool<E>(self, flag: bool) -> Result<SensorValue, E> {
        Ok(SensorValue::Flag(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<SensorValue, E> {
        Ok(SensorValue::Integer(number))
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<SensorValue, E> {
        self.visit_i64(number.try_into().map_err(|_| E::custom("this number is too large"))?)
    }

    fn visit_f64<E: serde::de::Error>(self, number: f64) -> Result<SensorValue, E> {
        if number.is_finite() { Ok(SensorValue::Float(number)) } else { Err(E::custom("it is not finite")) }
    }

    fn visit_str<E>(self, text: &str) -> Result<SensorValue, E> {
        Ok(SensorValue::Text(text.into()))
    }

    fn visit_none<E>(self) -> Result<SensorValue, E> {
        Ok(SensorValue::None)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<SensorValue, A::Error> {
        let mut members = Vec::new();
        while let Some(member) = list.next_element()? {
            members.push(member);
        }
        Ok(SensorValue::List(members))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<SensorValue, A::Error> {
        let mut fields = Vec::new();
        while let Some(name) = Text::next_key(&mut map)? {
            fields.push((name, map.next_value()?));
        }
        Ok(SensorValue::Object(Named(fields)))
    }
}

impl<'de> Deserialize<'de> for SensorValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SensorValueVisitor)
    }
}

impl Serialize for SensorValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::None => serializer.serialize_none(),
            Self::Flag(flag) => serializer.serialize_bool(*flag),
            Self::Integer(integer) => serializer.serialize_i64(*integer),
            Self::Float(float) => serializer.serialize_f64(*float),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Object(fields) => ObjectData(fields).serialize(serializer),
            Self::List(members) => serializer.collect_seq(members),
        }
    }
}

/// An object's fields as a game would send them.
struct ObjectData<'a>(&'a Named<SensorValue>);

impl Serialize for ObjectData<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.0.iter().map(|(name, value)| match value {
            // In a case, `[]` removes a sensor of any kind.
            SensorValue::List(members) if members.is_empty() => (&name.text, &SensorValue::None),
            value => (&name.text, value),
        }))
    }
}

/// All that the steps of a case have said so far.
#[derive(Default)]
pub(super) struct Sensors {
    own: Named<SensorValue>,
    world: Named<SensorValue>,
}

impl Sensors {
    /// Takes in the sensors that a step changes, and returns the whole reading and the whole world. `common` declares
    /// which are the world's.
    pub(super) fn update(
        &mut self,
        changes: &Named<SensorValue>,
        vocabulary: Option<&Vocabulary>,
        common: &Vocabulary,
    ) -> Checked<(Sensed, World)> {
        distinct(changes)?;
        for (name, value) in &changes.0 {
            check_distinct(value)?;
            let sensors = if common.world.contains_key(&name.text) { &mut self.world } else { &mut self.own };
            sensors.0.retain(|(old, _)| old.text != name.text);
            sensors.0.push((name.clone(), value.clone()));
        }
        let own = Sensed::of_data(&ObjectData(&self.own), vocabulary)
            .map_err(|error| place(&error, &self.own, vocabulary.map(|vocabulary| &vocabulary.sensors)))?;
        let world = World::of_data(&ObjectData(&self.world), Some(common))
            .map_err(|error| place(&error, &self.world, Some(&common.world)))?;
        Ok((own, world))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.own.index(name).is_some()
    }
}

/// The events of one name that a step sends: one for a map, or one for each member of a list.
pub(super) fn events(name: &Text, values: &SensorValue, common: &Vocabulary) -> Checked<Vec<Sensed>> {
    if !common.events.contains_key(&name.text) {
        let hint = closest(name, common.events.keys().map(String::as_str));
        return Err(CompileError(name.at, format!("there is no event `{}`{hint}", name.text)));
    }
    check_distinct(values)?;
    let each = if let SensorValue::List(members) = values { members } else { std::slice::from_ref(values) };
    let read = |event: &SensorValue| {
        let placed = |error| place(&error, &Named(vec![(name.clone(), event.clone())]), Some(&common.events));
        let is_declared = common.events[&name.text] != crate::kinds::unknown();
        if is_declared { Sensed::of_event(&name.text, event, common) } else { Sensed::of_data(event, None) }
            .map_err(placed)
    };
    each.iter().map(read).collect()
}

/// Follows an error's path to the last name on it, and suggests what may have been meant there.
fn place(error: &ValueError, root: &Named<SensorValue>, declared: Option<&Fields>) -> CompileError {
    let root = SensorValue::Object(root.clone());
    let mut value = &root;
    let mut at = Default::default();
    let mut declared = declared.map(|fields| (&Kind::Same, fields));
    let mut hint = String::new();
    for step in error.path() {
        match (step, value) {
            (PathStep::Index(index), SensorValue::List(members)) => value = &members[*index],
            (PathStep::Field(wanted), SensorValue::Object(fields)) => {
                let Some((name, inner)) = fields.0.iter().find(|(name, _)| name.text == *wanted) else { break };
                at = name.at;
                value = inner;
                let owner = declared.and_then(|(kind, owner)| kind.fields(owner));
                declared = owner.and_then(|owner| Some((owner.get(wanted)?, owner)));
                if let (Some(owner), None) = (owner, declared) {
                    hint = closest(wanted, owner.keys().map(String::as_str));
                }
            }
            _ => break,
        }
    }
    if let (SensorValue::Text(word), Some((kind, _))) = (value, declared)
        && !kind.admits(word.as_str().into())
    {
        hint = closest(word, kinds::words(kind));
    }
    CompileError(at, format!("{error}{hint}"))
}

/// A warning for each sensor in a `see` that none of the knowledge reads, and for each field that looks like a
/// misspelling of one that it does. There are none if its sensors are declared, which makes those errors, or if it has
/// Soar rules, which may read anything.
pub(super) fn unread_names<'a>(
    seen: impl Iterator<Item = &'a Named<SensorValue>>,
    knowledge: impl Iterator<Item = &'a Loaded>,
) -> Vec<(Location, String)> {
    let mut read = BTreeSet::new();
    for loaded in knowledge {
        let Some(names) = loaded.extras.as_ref().and_then(|it| it.names_read.as_ref()) else { return Vec::new() };
        read.extend(names.iter().map(String::as_str));
    }
    let (mut warnings, mut told) = (Vec::new(), BTreeSet::new());
    for (sensor, value) in seen.flat_map(|see| &see.0) {
        let fields = value.field_names().into_iter().filter(|name| !Sensed::KEY_FIELDS.contains(&&*name.text));
        for name in std::iter::once(sensor).chain(fields) {
            if read.contains(&*name.text) || !told.insert(&name.text) {
                continue;
            }
            let hint = closest(name, read.iter().copied());
            if std::ptr::eq(name, sensor) || !hint.is_empty() && name.text.len() > 1 {
                warnings.push((name.at, format!("the knowledge never reads `{}`{hint}", name.text)));
            }
        }
    }
    warnings
}

/// A name that stands twice in one object would lose one of its values.
fn check_distinct(value: &SensorValue) -> Checked<()> {
    match value {
        SensorValue::Object(fields) => {
            distinct(fields)?;
            fields.0.iter().try_for_each(|(_, inner)| check_distinct(inner))
        }
        SensorValue::List(members) => members.iter().try_for_each(check_distinct),
        _ => Ok(()),
    }
}
