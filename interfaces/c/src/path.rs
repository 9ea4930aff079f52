//! Paths such as `enemy[42].range`, into the JSON object of an agent's sensors.

use serde_json::{Value, json};
use tercel::Sensed;

use crate::status::{Outcome, TercelStatus};

/// One part of a path, such as `enemy[42]`.
pub(crate) struct Step<'a> {
    name: &'a str,
    /// The key of a member, if the field is a set.
    pub(crate) key: Option<Value>,
}

impl<'a> Step<'a> {
    fn parse(part: &'a str) -> Option<Self> {
        let step = match part.split_once('[') {
            None => Self { name: part, key: None },
            Some((name, key)) => {
                let key = key.strip_suffix(']').filter(|key| !key.is_empty() && !key.contains(['[', ']']))?;
                Self { name, key: Some(key.parse::<i64>().map_or_else(|_| key.into(), Value::from)) }
            }
        };
        (!step.name.is_empty()).then_some(step)
    }
}

pub(crate) fn steps(path: &str) -> Outcome<Vec<Step<'_>>> {
    let steps: Option<Vec<_>> = path.split('.').take(Sensed::MAX_DEPTH + 1).map(Step::parse).collect();
    match steps {
        Some(steps) if steps.len() <= Sensed::MAX_DEPTH => Ok(steps),
        _ => Err(TercelStatus::Argument.because(format_args!("`{path}` is not a path such as `enemy[42].range`"))),
    }
}

fn has_key(member: &Value, key: &Value) -> bool {
    Sensed::KEY_FIELDS.into_iter().find_map(|field| member.get(field)) == Some(key)
}

/// Sets the value at a path, and makes the objects and members on the way. The key of the last step is ignored.
pub(crate) fn set(object: &mut Value, steps: &[Step<'_>], value: Value) -> Outcome {
    let [Step { name, key }, rest @ ..] = steps else { return Ok(()) };
    if !object.is_object() {
        *object = json!({});
    }
    let field = &mut object[*name];
    match key {
        _ if rest.is_empty() => {
            *field = value;
            Ok(())
        }
        Some(key) => set(member(field, name, key)?, rest, value),
        None => set(field, rest, value),
    }
}

/// The member with this key of the set called `name`. It is added if there is none.
fn member<'a>(set: &'a mut Value, name: &str, key: &Value) -> Outcome<&'a mut Value> {
    if !set.is_array() {
        *set = json!([]);
    }
    let members = set.as_array_mut().expect("it has just been made an array");
    if let Some(index) = members.iter().position(|member| has_key(member, key)) {
        return Ok(&mut members[index]);
    }
    if members.len() == Sensed::MAX_MEMBERS {
        return Err(TercelStatus::Sensors.because(format_args!("`{name}` has its limit of {} members", members.len())));
    }
    Ok(members.push_mut(json!({"$key": key})))
}

/// Removes whatever is at a path, if anything is.
pub(crate) fn remove(object: &mut Value, steps: &[Step<'_>]) {
    let [Step { name, key }, rest @ ..] = steps else { return };
    let Some(fields) = object.as_object_mut() else { return };
    match (key, fields.get_mut(*name)) {
        (None, Some(_)) if rest.is_empty() => {
            fields.shift_remove(*name);
        }
        (None, Some(inner)) => remove(inner, rest),
        (Some(key), Some(Value::Array(members))) if rest.is_empty() => members.retain(|member| !has_key(member, key)),
        (Some(key), Some(Value::Array(members))) => {
            if let Some(member) = members.iter_mut().find(|member| has_key(member, key)) {
                remove(member, rest);
            }
        }
        _ => {}
    }
}
