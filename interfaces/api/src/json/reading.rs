//! What an agent senses, from a JSON value.

use std::collections::HashMap;

use serde_json::{Map, Value};
use tercel_engine::{Fields, Kind, Senses, Symbol, Vocabulary, program::Constant};
use xxhash_rust::xxh3::xxh3_64;

use super::{DEEPEST, Misfit};

/// The most members of a set. Each new one is compared with those that are there, so the cost is quadratic.
pub const LONGEST_LIST: usize = 1_000;

/// Gives an object its identity, and is not sensed.
const KEY: &str = "$key";
/// A whole float beyond this may have been rounded on its way here.
const EXACT: f64 = (1u64 << 53) as f64;
/// How many sensors an error lists.
const MOST_NAMES: usize = 24;

/// All that an agent senses in one tick, checked against a vocabulary, so that sensing it cannot fail halfway.
///
/// `null` is not sensed. A member of a set keeps its identifier by its `$key`, `id` or `name`, whichever it has first,
/// or else by its place in the list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading(Vec<(String, Sensed)>);

#[derive(Clone, Debug, PartialEq)]
enum Sensed {
    Constant(Constant),
    /// With its key, if it has one.
    Object(Option<u64>, Reading),
    /// None of these is a set, and each object has a key.
    Set(Vec<Sensed>),
}

impl Reading {
    /// Checks an object of sensors.
    pub fn new(sensors: Value, vocabulary: &Vocabulary) -> Result<Self, Misfit> {
        match sensors {
            Value::Object(sensors) => read_object(sensors, &vocabulary.sensors, 0),
            other => Err(unfit(&other, "an object of sensors")),
        }
    }

    /// Writes it to an input link.
    pub fn sense(&self, senses: &mut Senses) {
        for (name, sensed) in &self.0 {
            let members = if let Sensed::Set(members) = sensed { &members[..] } else { std::slice::from_ref(sensed) };
            for member in members {
                match member {
                    Sensed::Constant(constant) if matches!(sensed, Sensed::Set(_)) => _ = senses.add(name, constant),
                    Sensed::Constant(constant) => _ = senses.set(name, constant),
                    Sensed::Object(None, inner) => inner.sense(&mut senses.object(name)),
                    Sensed::Object(Some(key), inner) => inner.sense(&mut senses.member(name, *key)),
                    Sensed::Set(_) => {}
                }
            }
        }
    }
}

fn unfit(value: &Value, wanted: impl std::fmt::Display) -> Misfit {
    let found = match value {
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "an object".into(),
        Value::String(text) if text.len() > 80 => "a long string".into(),
        scalar => scalar.to_string(),
    };
    Misfit::new(format!("is {found}, but should be {wanted}"))
}

fn undeclared(fields: &Fields) -> Misfit {
    let names: Vec<_> = fields.keys().take(MOST_NAMES).map(String::as_str).collect();
    let names = if names.is_empty() { "none".into() } else { names.join(", ") };
    let more = if fields.len() > MOST_NAMES { ", ..." } else { "" };
    Misfit::new(format!("is not a declared sensor; in its place there are {names}{more}"))
}

fn read_object(object: Map<String, Value>, fields: &Fields, depth: usize) -> Result<Reading, Misfit> {
    if depth > DEEPEST {
        return Err(Misfit::new(format!("is nested more than {DEEPEST} objects deep")));
    }
    let mut reading = Vec::with_capacity(object.len());
    for (name, value) in object.into_iter().filter(|(name, _)| depth == 0 || name != KEY) {
        let kind = fields.get(&name).ok_or_else(|| undeclared(fields).under(&name))?;
        if !value.is_null() {
            let sensed = match (value, is_set(kind)) {
                (Value::Array(members), true) => read_set(members, kind, fields, depth),
                (value, _) if matches!(kind, Kind::Set(_)) => Err(unfit(&value, "a list")),
                (value, _) => read_one(value, kind, fields, depth),
            };
            let sensed = sensed.map_err(|misfit| misfit.under(&name))?;
            reading.push((name, sensed));
        }
    }
    Ok(Reading(reading))
}

pub(super) fn is_set(kind: &Kind) -> bool {
    match kind {
        Kind::Either(kinds) => kinds.iter().any(is_set),
        kind => matches!(kind, Kind::Set(_)),
    }
}

fn read_set(members: Vec<Value>, kind: &Kind, owner: &Fields, depth: usize) -> Result<Sensed, Misfit> {
    if members.len() > LONGEST_LIST {
        return Err(Misfit::new(format!("has {} members, but the limit is {LONGEST_LIST}", members.len())));
    }
    let mut places = HashMap::new();
    let mut read = |place: usize, member: Value| {
        let named = [KEY, "id", "name"].into_iter().find_map(|field| Some((field, key(member.get(field)?)?)));
        if let Some((field, key)) = named
            && let Some(first) = places.insert(key, place)
        {
            return Err(Misfit::new(format!("has the same `{field}` as member {first}; give each its own `{KEY}`")));
        }
        Ok(match read_one(member, kind, owner, depth)? {
            Sensed::Object(_, inner) => Sensed::Object(Some(named.map_or(place as u64, |(_, key)| key)), inner),
            constant => constant,
        })
    };
    let members = members.into_iter().enumerate();
    let members = members.map(|(place, member)| read(place, member).map_err(|it| it.under(format_args!("[{place}]"))));
    members.collect::<Result<_, _>>().map(Sensed::Set)
}

/// `7` and `7.0` are one key.
fn key(value: &Value) -> Option<u64> {
    match value {
        Value::String(text) => Some(xxh3_64(text.as_bytes())),
        Value::Number(number) => {
            let spelling = whole(value).map_or_else(|| number.to_string(), |whole| whole.to_string());
            Some(!xxh3_64(spelling.as_bytes()))
        }
        _ => None,
    }
}

/// Some languages have one type of number, and spell a whole one as they please.
fn whole(value: &Value) -> Option<i64> {
    let exact = |float: f64| (float.fract() == 0.0 && float.abs() <= EXACT).then_some(float as i64);
    value.as_i64().or_else(|| value.as_f64().and_then(exact))
}

fn read_one(value: Value, kind: &Kind, owner: &Fields, depth: usize) -> Result<Sensed, Misfit> {
    match (value, kind.fields(owner)) {
        (Value::Object(object), Some(fields)) => {
            let given = object.get(KEY).filter(|given| !given.is_null());
            let key = given.map(|given| key(given).ok_or_else(|| unfit(given, "a string or a number").under(KEY)));
            Ok(Sensed::Object(key.transpose()?, read_object(object, fields, depth + 1)?))
        }
        (value, _) => constant(&value, kind).map(Sensed::Constant).ok_or_else(|| unfit(&value, kind)),
    }
}

fn has_integers(kind: &Kind) -> bool {
    match kind {
        Kind::Set(member) => has_integers(member),
        Kind::Either(kinds) => kinds.iter().any(has_integers),
        kind => *kind == Kind::Integer,
    }
}

fn constant(value: &Value, kind: &Kind) -> Option<Constant> {
    let symbol = match value {
        Value::Bool(flag) => Symbol::from(*flag),
        Value::String(text) => Symbol::Text(text),
        _ => match whole(value).filter(|_| has_integers(kind)) {
            Some(integer) => Symbol::Integer(integer),
            None => Symbol::Float(value.as_f64()?),
        },
    };
    symbol.to_constant().filter(|_| kind.admits(symbol))
}
