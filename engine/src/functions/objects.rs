//! Functions that read whole objects.

use indexmap::IndexMap;

use super::{Builtin, Copied, Invocation, Outcome, Reads, Use, builtin};
use crate::{
    memory::{ObjectId, Origin, WmeId, WmeRecord, object_of, value_of},
    symbol::Value,
};

pub(super) static ALL: &[Builtin] = &[
    builtin("deep-copy", 1..=1, Use::Value, deep_copy).reading(Reads::Structures).with_free_arguments(),
    builtin("size", 1..=1, Use::Value, |call| call.give(contents(call, call.object(0)?).len() as i64))
        .reading(Reads::Objects),
    builtin("sum", 1..=1, Use::Value, |call| combine(call, 0, i64::checked_add)).reading(Reads::Structures),
    builtin("product", 1..=1, Use::Value, |call| combine(call, 1, i64::checked_mul)).reading(Reads::Structures),
    builtin("set-count", 2..=4, Use::Value, |call| call.give(members(call)?.len() as i64)).reading(Reads::Structures),
    builtin("set-sum", 2..=4, Use::Value, |call| summarise(call, |numbers| numbers.iter().sum()))
        .reading(Reads::Structures),
    builtin("set-multiply", 2..=4, Use::Value, |call| summarise(call, |numbers| numbers.iter().product()))
        .reading(Reads::Structures),
    builtin("set-min", 2..=4, Use::Value, |call| summarise(call, least)).reading(Reads::Structures),
    builtin("set-max", 2..=4, Use::Value, |call| summarise(call, greatest)).reading(Reads::Structures),
    builtin("set-range", 2..=4, Use::Value, |call| summarise(call, |numbers| greatest(numbers) - least(numbers)))
        .reading(Reads::Structures),
    builtin("set-mean", 2..=4, Use::Value, |call| summarise(call, mean)).reading(Reads::Structures),
    builtin("set-stdev", 2..=4, Use::Value, |call| {
        summarise(call, |numbers| {
            let centre = mean(numbers);
            mean(&numbers.iter().map(|number| (number - centre) * (number - centre)).collect::<Vec<_>>()).sqrt()
        })
    })
    .reading(Reads::Structures),
];

/// An object's elements, oldest first, without proposals or the description of an impasse.
fn contents(call: &Invocation, object: ObjectId) -> Vec<WmeId> {
    let mut elements = call.memory.augmentations(object);
    elements.retain(|&element| {
        matches!(call.memory.elements[element].origin, Origin::Rule | Origin::Selection | Origin::Input)
    });
    elements
}

fn deep_copy(call: &mut Invocation) -> Outcome {
    let Some(root) = object_of(call.arguments[0]) else { return call.give("*symbol not id*") };
    if !call.registers.may_copy {
        return Ok(None);
    }
    let mut copies = IndexMap::<ObjectId, ObjectId>::new();
    let copy = |call: &mut Invocation, copies: &mut IndexMap<_, _>, value: Value| {
        let Some(original) = object_of(value) else { return value };
        let letter = if original == root { b'D' } else { call.memory.objects[original].name.letter() };
        value_of(*copies.entry(original).or_insert_with(|| {
            let copy = call.memory.new_object(letter, call.level);
            call.memory.hold_value(value_of(copy));
            call.new_objects.push(copy);
            copy
        }))
    };
    let result = copy(call, &mut copies, value_of(root));
    let mut next = 0;
    while let Some((&source, &object)) = copies.get_index(next) {
        next += 1;
        for original in contents(call, source) {
            let WmeRecord { attribute, value, .. } = call.memory.elements[original];
            let [attribute, value] = [attribute, value].map(|field| copy(call, &mut copies, field));
            call.copies.push(Copied { original, object, attribute, value });
        }
    }
    Ok(Some(result))
}

fn combine(call: &mut Invocation, start: i64, operation: fn(i64, i64) -> Option<i64>) -> Outcome {
    let mut total = Some(start);
    for element in contents(call, call.object(0)?) {
        let value = call.memory.symbol(call.symbols, call.memory.elements[element].value);
        let integer = value.as_integer().ok_or_else(|| format!("`{value}` is not an integer"))?;
        total = total.and_then(|total| operation(total, integer));
    }
    call.give_integer(total)
}

/// The values at the end of the path of attributes that follows the first argument.
fn members(call: &Invocation) -> Result<Vec<Value>, String> {
    let follow = |values: Vec<Value>, &attribute: &Value| {
        let elements =
            values.into_iter().filter_map(object_of).flat_map(|object| call.memory.present(object, attribute));
        elements.map(|element| call.memory.elements[element].value).collect()
    };
    Ok(call.arguments[1..].iter().fold(vec![value_of(call.object(0)?)], follow))
}

/// Members that are not numbers are passed over. With no numbers the result is the string `NaN`, as in Soar.
fn summarise(call: &mut Invocation, summary: fn(&[f64]) -> f64) -> Outcome {
    let numbers = members(call)?.into_iter().filter_map(|value| call.memory.symbol(call.symbols, value).as_number());
    match &numbers.collect::<Vec<_>>()[..] {
        [] => call.give("NaN"),
        numbers => call.give(summary(numbers)),
    }
}

fn least(numbers: &[f64]) -> f64 {
    numbers.iter().copied().fold(f64::INFINITY, f64::min)
}

fn greatest(numbers: &[f64]) -> f64 {
    numbers.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

fn mean(numbers: &[f64]) -> f64 {
    numbers.iter().sum::<f64>() / numbers.len() as f64
}
