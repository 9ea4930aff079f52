//! What a case says that an agent senses.

use std::{fmt, hash::BuildHasher};

use foldhash::fast::FixedState;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use tercel_engine::{Fields, Senses, Symbol, program::Constant};
use tercel_text::{Named, Text, closest};

use crate::operators::{
    kinds,
    tokens::{Checked, Slip},
};

#[derive(Clone, Debug)]
pub(super) enum Reading {
    Constant(Constant),
    Object(Named<Reading>),
    /// An empty one stands for nothing sensed.
    Set(Vec<Reading>),
}

struct Readings;

impl<'de> Visitor<'de> for Readings {
    type Value = Reading;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, a string, true, false, a map, a list or None")
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Reading, E> {
        Ok(Reading::Constant(if flag { "yes" } else { "no" }.into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Reading, E> {
        Ok(Reading::Constant(number.into()))
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<Reading, E> {
        self.visit_i64(number.try_into().map_err(|_| E::custom("this number is too large"))?)
    }

    fn visit_f64<E: serde::de::Error>(self, number: f64) -> Result<Reading, E> {
        if number.is_finite() { Ok(Reading::Constant(number.into())) } else { Err(E::custom("it is not finite")) }
    }

    fn visit_str<E>(self, text: &str) -> Result<Reading, E> {
        Ok(Reading::Constant(text.into()))
    }

    fn visit_none<E>(self) -> Result<Reading, E> {
        Ok(Reading::Set(Vec::new()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Reading, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Reading::Set)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Reading, A::Error> {
        let entries = std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>()?;
        Ok(Reading::Object(Named(entries)))
    }
}

impl<'de> Deserialize<'de> for Reading {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Readings)
    }
}

/// A member keeps its identity by its `id` or `name`, or else by its place in the list.
fn key(member: &Named<Reading>, place: usize) -> u64 {
    match member.get("id").or(member.get("name")) {
        Some(Reading::Constant(name)) => FixedState::default().hash_one(Symbol::from(name).to_string()),
        _ => place as u64,
    }
}

pub(super) fn sense(readings: &Named<Reading>, senses: &mut Senses) {
    for (name, reading) in &readings.0 {
        let members = if let Reading::Set(members) = reading { &members[..] } else { std::slice::from_ref(reading) };
        for (place, member) in members.iter().enumerate() {
            match member {
                Reading::Constant(constant) => _ = senses.add(name, constant),
                Reading::Object(inner) if matches!(reading, Reading::Object(_)) => {
                    sense(inner, &mut senses.object(name))
                }
                Reading::Object(inner) => sense(inner, &mut senses.member(name, key(inner, place))),
                Reading::Set(_) => {}
            }
        }
    }
}

/// Checks a reading against the sensors, if they are known.
pub(super) fn check(name: &Text, reading: &Reading, sensors: Option<&Fields>) -> Checked<()> {
    let fault = |message| Err(Slip(name.at, message));
    let kind = match sensors.map(|sensors| (sensors, kinds::field(sensors, name))) {
        Some((sensors, None)) => {
            return fault(format!(
                "there is no sensor `{}`{}",
                name.text,
                closest(name, sensors.keys().map(|it| &**it))
            ));
        }
        known => known.and_then(|(_, kind)| kind).unwrap_or_else(kinds::unknown),
    };
    match reading {
        Reading::Constant(constant) => kinds::misfit(constant, &kind).map_or(Ok(()), fault),
        Reading::Object(_) if sensors.is_some() && kinds::fields(&kind).is_none() => {
            fault(format!("this should be {kind}"))
        }
        Reading::Object(inner) => inner.0.iter().try_for_each(|(name, inner)| check(name, inner, kinds::fields(&kind))),
        Reading::Set(members) if members.iter().any(|member| matches!(member, Reading::Set(_))) => {
            fault("a list cannot hold lists".into())
        }
        Reading::Set(members) => members.iter().try_for_each(|member| check(name, member, sensors)),
    }
}
