//! Paths such as `enemy[42].range`, into the JSON object of an agent's sensors.

use serde_json::{Map, Value, json};
use tercel::json::{DEEPEST, LONGEST_LIST};

use crate::status::{Outcome, TercelStatus};

/// A field's name and, if it is a set, the key of a member.
pub(crate) type Step<'a> = (&'a str, Option<Value>);

pub(crate) fn steps(path: &str) -> Outcome<Vec<Step<'_>>> {
    let step = |part| match str::split_once(part, '[') {
        None => Some((part, None)),
        Some((name, key)) => {
            let key = key.strip_suffix(']').filter(|key| !key.is_empty() && !key.contains(['[', ']']))?;
            Some((name, Some(key.parse::<i64>().map_or_else(|_| key.into(), Value::from))))
        }
    };
    let steps = path.split('.').take(DEEPEST + 1).map(|part| step(part).filter(|(name, _)| !name.is_empty()));
    let unreadable =
        || TercelStatus::Argument.because(format_args!("`{path}` is not a path such as `enemy[42].range`"));
    steps.collect::<Option<Vec<_>>>().filter(|steps| steps.len() <= DEEPEST).ok_or_else(unreadable)
}

/// As for the reading itself, a member is known by the first of these that it has.
fn has_key(member: &Value, key: &Value) -> bool {
    ["$key", "id", "name"].into_iter().find_map(|field| member.get(field)) == Some(key)
}

/// Makes the objects and members on the way. The last step has no key, and the path fits the vocabulary.
pub(crate) fn set(object: &mut Map<String, Value>, steps: &[Step<'_>], value: Value) -> Outcome {
    let [(name, key), rest @ ..] = steps else { return Ok(()) };
    let mut place = object.entry(*name).or_insert(Value::Null);
    if rest.is_empty() {
        *place = value;
        return Ok(());
    }
    if let Some(key) = key {
        if !place.is_array() {
            *place = json!([]);
        }
        let members = place.as_array_mut().expect("it has just been made one");
        let found = members.iter().position(|member| has_key(member, key)).unwrap_or(members.len());
        if found == LONGEST_LIST {
            return Err(TercelStatus::Sensors.because(format_args!("`{name}` has its limit of {LONGEST_LIST} members")));
        }
        members.extend((found == members.len()).then(|| json!({"$key": key})));
        place = &mut members[found];
    }
    if !place.is_object() {
        *place = json!({});
    }
    set(place.as_object_mut().expect("it has just been made one"), rest, value)
}

pub(crate) fn remove(object: &mut Map<String, Value>, steps: &[Step<'_>]) -> Option<()> {
    match steps {
        [(name, None)] => object.shift_remove(*name).map(drop),
        [(name, Some(key))] => object.get_mut(*name)?.as_array_mut().map(|all| all.retain(|it| !has_key(it, key))),
        [(name, None), rest @ ..] => remove(object.get_mut(*name)?.as_object_mut()?, rest),
        [(name, Some(key)), rest @ ..] => remove(
            object.get_mut(*name)?.as_array_mut()?.iter_mut().find(|it| has_key(it, key))?.as_object_mut()?,
            rest,
        ),
        [] => None,
    }
}
