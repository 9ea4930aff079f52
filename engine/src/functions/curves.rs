//! Response curves, which turn a sensed number into a rank, a bonus or a multiplier.

use super::{ANY, Builtin, Invocation, Outcome, Use, builtin};

pub(super) static ALL: &[Builtin] = &[
    builtin("linear", 5..=ANY, Use::Value, linear),
    builtin("logistic", 3..=3, Use::Value, |call| {
        let input = call.number(0)?;
        let midpoint = call.number(1)?;
        let steepness = call.number(2)?;
        call.give(1.0 / (1.0 + libm::exp(steepness * (midpoint - input))))
    }),
    builtin("power", 2..=2, Use::Value, |call| call.give(libm::pow(call.number(0)?, call.number(1)?))),
];

/// `(linear x x0 y0 x1 y1 ...)` joins the points with straight lines, and is level beyond the first and the last.
fn linear(call: &mut Invocation) -> Outcome {
    if call.arguments.len().is_multiple_of(2) {
        return Err("the last point has no height".into());
    }
    let input = call.number(0)?;
    let mut left = call.number(1)?;
    let mut height = call.number(2)?;
    let mut output = height;
    for index in (3..call.arguments.len()).step_by(2) {
        let right = call.number(index)?;
        let next = call.number(index + 1)?;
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
    call.give(output)
}
