//! What a case says that an agent senses.
//!
//! The values are read as a game's JSON is, by [`Sensed::of_data`]. This module only keeps where each name was written,
//! so that an error can point there.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use tercel_engine::{Kind, PathStep, Sensed, ValueError, Vocabulary};
use tercel_text::{Named, Text, closest};

use crate::operators::{
    distinct, kinds,
    tokens::{Checked, CompileError},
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
pub(super) struct Sensors(Named<SensorValue>);

impl Sensors {
    /// Takes in the sensors that a step changes, and returns the whole reading.
    pub(super) fn update(&mut self, changes: &Named<SensorValue>, vocabulary: Option<&Vocabulary>) -> Checked<Sensed> {
        distinct(changes)?;
        for (name, value) in &changes.0 {
            check_distinct(value)?;
            self.0.0.retain(|(old, _)| old.text != name.text);
            self.0.0.push((name.clone(), value.clone()));
        }
        Sensed::of_data(&ObjectData(&self.0), vocabulary).map_err(|error| self.place(&error, vocabulary))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.index(name).is_some()
    }

    /// Follows an error's path to the last name on it, and suggests what may have been meant there.
    fn place(&self, error: &ValueError, vocabulary: Option<&Vocabulary>) -> CompileError {
        let root = SensorValue::Object(self.0.clone());
        let mut value = &root;
        let mut at = Default::default();
        let mut declared = vocabulary.map(|vocabulary| (&Kind::Same, &vocabulary.sensors));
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
