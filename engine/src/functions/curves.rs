//! Response curves, which turn a sensed number into a rank, a bonus or a multiplier.

use super::{ANY, Builtin, Use, builtin};

pub(super) static ALL: &[Builtin] = &[
    builtin("linear", 5..=ANY, Use::Value, |call| {
        let output = linear(call.arguments.len(), |index| call.number(index))?;
        call.give(output)
    }),
    builtin("logistic", 3..=3, Use::Value, |call| {
        call.give(logistic(call.number(0)?, call.number(1)?, call.number(2)?))
    }),
    builtin("power", 2..=2, Use::Value, |call| call.give(libm::pow(call.number(0)?, call.number(1)?))),
];

pub(crate) fn logistic(input: f64, midpoint: f64, steepness: f64) -> f64 {
    1.0 / (1.0 + libm::exp(steepness * (midpoint - input)))
}

/// `(linear x x0 y0 x1 y1 ...)` joins the points with straight lines, and is level beyond the first and the last.
#[inline]
pub(crate) fn linear(arguments: usize, number: impl Fn(usize) -> Result<f64, String>) -> Result<f64, String> {
    if arguments.is_multiple_of(2) {
        return Err("the last point has no height".into());
    }
    let input = number(0)?;
    let mut left = number(1)?;
    let mut height = number(2)?;
    let mut output = height;
    for index in (3..arguments).step_by(2) {
        let right = number(index)?;
        let next = number(index + 1)?;
        if right < left {
            return Err("the points must run from left to right".into());
        } else if input >= right {
            output = next;
        } else if input > left {
            output = height + (next - height) * (input - left) / (right - left);
        }
        left = right;
        height = next;
    }
    Ok(output)
}
