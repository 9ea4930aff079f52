//! Functions on numbers. Integers stay integers until a float joins in.
//!
//! Sums, differences and products of integers wrap, as in Soar: programs make serial numbers and hashes that way.

use super::{ANY, Builtin, Function, Invocation, Outcome, Use, builtin, truncate};
use crate::symbol::{Symbol, Value};

pub(super) static ALL: &[Builtin] = &[
    builtin("+", 0..=ANY, Use::Value, |call| fold(call, Some(0), i64::wrapping_add, |a, b| a + b)),
    builtin("-", 1..=ANY, Use::Value, |call| {
        fold(call, (call.arguments.len() == 1).then_some(0), i64::wrapping_sub, |a, b| a - b)
    }),
    builtin("*", 0..=ANY, Use::Value, |call| fold(call, Some(1), i64::wrapping_mul, |a, b| a * b)),
    builtin("/", 1..=ANY, Use::Value, divide),
    builtin("div", 2..=2, Use::Value, |call| divide_integers(call, i64::checked_div)),
    builtin("mod", 2..=2, Use::Value, |call| divide_integers(call, |a, b| Some(a.wrapping_rem(b)))),
    builtin("min", 0..=ANY, Use::Value, |call| fold(call, call.arguments.is_empty().then_some(0), i64::min, f64::min)),
    builtin("max", 0..=ANY, Use::Value, |call| fold(call, call.arguments.is_empty().then_some(0), i64::max, f64::max)),
    builtin("abs", 1..=1, Use::Value, |call| match call.symbol(0) {
        Symbol::Integer(integer) => call.give_integer(integer.checked_abs()),
        _ => call.give(call.number(0)?.abs()),
    }),
    builtin("sqrt", 1..=1, Use::Value, |call| call.give(call.number(0)?.sqrt())),
    builtin("sin", 1..=1, Use::Value, |call| call.give(libm::sin(call.number(0)?))),
    builtin("cos", 1..=1, Use::Value, |call| call.give(libm::cos(call.number(0)?))),
    builtin("atan2", 2..=2, Use::Value, |call| call.give(libm::atan2(call.number(0)?, call.number(1)?))),
    builtin("int", 1..=1, Use::Value, to_integer),
    builtin("float", 1..=1, Use::Value, to_float),
    builtin("round-off", 2..=2, Use::Value, |call| round_off(call, false)),
    builtin("round-off-heading", 2..=2, Use::Value, |call| round_off(call, true)),
    builtin("rand-float", 0..=1, Use::Value, |call| {
        let scale = upper_bound(call)?.unwrap_or(1.0);
        let fraction = call.registers.random.fraction();
        call.give(scale * fraction)
    }),
    builtin("rand-int", 0..=1, Use::Value, |call| {
        let most = upper_bound(call)?.filter(|&most| most >= 1.0).map_or(u32::MAX.into(), |most| most as i64);
        let integer = call.registers.random.below(most as u64 + 1);
        call.give(integer as i64)
    }),
    builtin("compute-dice-probability", 4..=4, Use::Value, dice_probability),
];

/// The commonest calls, `+` and `-` of two small integers, without the ceremony.
#[inline(always)]
pub(crate) fn small_arithmetic(function: &Function, operands: &[Value]) -> Option<Value> {
    let (Function::Builtin(builtin), [left, right]) = (function, operands) else { return None };
    let left = left.as_small_integer()?;
    let right = right.as_small_integer()?;
    match builtin.name.as_bytes() {
        b"+" => Value::small_integer(left + right),
        b"-" => Value::small_integer(left - right),
        _ => None,
    }
}

/// Combines the arguments from left to right, after `start` if there is one.
fn fold(
    call: &mut Invocation,
    start: Option<i64>,
    integers: fn(i64, i64) -> i64,
    floats: fn(f64, f64) -> f64,
) -> Outcome {
    let mut total = start.map(Symbol::Integer);
    for index in 0..call.arguments.len() {
        let number = call.number(index)?;
        total = Some(match (total, call.symbol(index)) {
            (None, Symbol::Integer(first)) => Symbol::Integer(first),
            (Some(Symbol::Integer(total)), Symbol::Integer(next)) => Symbol::Integer(integers(total, next)),
            (total, _) => {
                Symbol::Float(total.and_then(Symbol::as_number).map_or(number, |total| floats(total, number)))
            }
        });
    }
    total.map_or(Ok(None), |total| call.give(total))
}

const BY_ZERO: &str = "division by zero";

fn divide(call: &mut Invocation) -> Outcome {
    let (mut quotient, first) = if call.arguments.len() == 1 { (1.0, 0) } else { (call.number(0)?, 1) };
    for index in first..call.arguments.len() {
        quotient /= Some(call.number(index)?).filter(|&divisor| divisor != 0.0).ok_or(BY_ZERO)?;
    }
    call.give(quotient)
}

fn divide_integers(call: &mut Invocation, operation: fn(i64, i64) -> Option<i64>) -> Outcome {
    match (call.integer(0)?, call.integer(1)?) {
        (_, 0) => Err(BY_ZERO.into()),
        (dividend, divisor) => call.give_integer(operation(dividend, divisor)),
    }
}

/// The longest start of `text`, after spaces, that is made of `allowed` and parses; else the default.
fn leading<T: std::str::FromStr + Default>(text: &str, allowed: fn(char) -> bool) -> T {
    let text = text.trim_start();
    let longest = text.find(|character| !allowed(character)).unwrap_or(text.len()).min(1100);
    (1..=longest).rev().find_map(|end| text[..end].parse().ok()).unwrap_or_default()
}

fn to_integer(call: &mut Invocation) -> Outcome {
    let integer = match call.symbol(0) {
        Symbol::Integer(integer) => Some(integer),
        // Wide enough that too many digits overflow below, instead of being cut off here.
        Symbol::Text(text) => leading::<i128>(text, |c| c.is_ascii_digit() || "+-".contains(c)).try_into().ok(),
        _ => truncate(call.number(0)?),
    };
    call.give_integer(integer)
}

fn to_float(call: &mut Invocation) -> Outcome {
    let float = match call.symbol(0) {
        Symbol::Text(text) => leading(text, |c| c.is_ascii_digit() || "+-.eE".contains(c)),
        _ => call.number(0)?,
    };
    call.give(float)
}

/// The nearest multiple of the step, halves away from zero; an integer if the step is one.
fn round_off(call: &mut Invocation, heading: bool) -> Outcome {
    let number = call.number(0)?;
    let step = call.number(1)?.abs();
    if step == 0.0 {
        return Err(BY_ZERO.into());
    }
    if let Symbol::Integer(step) = call.symbol(1) {
        let step = i128::from(step).abs();
        let steps = match call.symbol(0) {
            Symbol::Integer(whole) => Some((i128::from(whole).abs() + step / 2) / step * i128::from(whole.signum())),
            _ => truncate((number / step as f64).round()).map(i128::from),
        };
        let rounded = steps
            .map(|steps| steps * step)
            .map(|rounded| if heading { 180 - (180 - rounded).rem_euclid(360) } else { rounded });
        return call.give_integer(rounded.and_then(|rounded| rounded.try_into().ok()));
    }
    // Twelve digits absorb binary error, so that 0.35 is half-way between steps of 0.1 and 31 of them are 3.1.
    let decimal = |float: f64| format!("{float:.12e}").parse().unwrap_or(float);
    let steps = number / step;
    let rounded = if steps.abs() < 1e9 { decimal(decimal(steps).round() * step) } else { steps.round() * step };
    call.give(if heading && !(rounded > -180.0 && rounded <= 180.0) {
        decimal(180.0 - (180.0 - rounded).rem_euclid(360.0))
    } else {
        rounded
    })
}

/// The optional argument of the random functions, which counts only if it is positive.
fn upper_bound(call: &Invocation) -> Result<Option<f64>, String> {
    Ok(call.arguments.first().map(|_| call.number(0)).transpose()?.filter(|&bound| bound > 0.0))
}

/// The chance that, of so many dice with so many sides, the number showing a given face compares so with a count.
fn dice_probability(call: &mut Invocation) -> Outcome {
    const MOST_DICE: f64 = 10_000.0;
    let [dice, sides, count] = [call.number(0)?, call.number(1)?, call.number(2)?].map(f64::trunc);
    let holds: fn(&f64, &f64) -> bool = match call.string(3)? {
        "eq" => f64::eq,
        "ne" => f64::ne,
        "lt" => f64::lt,
        "gt" => f64::gt,
        "le" => f64::le,
        "ge" => f64::ge,
        _ => return Err(call.wrong(3, "one of eq, ne, lt, gt, le, ge")),
    };
    if !(0.0..=MOST_DICE).contains(&dice) || sides < 1.0 {
        return Err(format!("it needs 0 to {MOST_DICE} dice with at least one side"));
    }
    let power = |base: f64, exponent: f64| if exponent == 0.0 { 0.0 } else { exponent * libm::log(base) };
    let exactly = |hits: f64| {
        let ways = libm::lgamma(dice + 1.0) - libm::lgamma(hits + 1.0) - libm::lgamma(dice - hits + 1.0);
        libm::exp(ways + power(1.0 / sides, hits) + power(1.0 - 1.0 / sides, dice - hits))
    };
    let chance: f64 = (0..=dice as u32).map(f64::from).filter(|hits| holds(hits, &count)).map(exactly).sum();
    // As in Soar, a negligible chance is none.
    call.give(if chance <= 1e-5 { 0.0 } else { (chance * 1e12).round() / 1e12 })
}
