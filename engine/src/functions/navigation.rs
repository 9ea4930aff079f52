//! Functions on positions in a plane. Headings are compass degrees: 0 is north and 90 is east.

use super::{Builtin, Invocation, Outcome, Use, builtin, objects::contents, truncate};
use crate::{memory::object_of, symbol::Symbol};

pub(super) static ALL: &[Builtin] = &[
    builtin("compute-range", 4..=4, Use::Value, |call| {
        let (east, north) = (call.number(2)? - call.number(0)?, call.number(3)? - call.number(1)?);
        call.give_integer(truncate((east * east + north * north).sqrt()))
    }),
    // Here y grows to the north. Soar drops the fractions of the coordinates and of the heading.
    builtin("compute-heading", 4..=4, Use::Value, |call| {
        let [x, y, to_x, to_y] = [call.number(0)?, call.number(1)?, call.number(2)?, call.number(3)?].map(f64::trunc);
        let heading = if (x, y) == (to_x, to_y) { 90.0 } else { bearing(to_x - x, to_y - y) };
        let whole = (heading + 1e-9f64.copysign(heading)).trunc();
        call.give_integer(truncate(if whole == -180.0 { 180.0 } else { whole }))
    }),
    // In the rest y grows to the south.
    builtin("predict-x", 4..=4, Use::Value, |call| predict(call, libm::sin)),
    builtin("predict-y", 4..=4, Use::Value, |call| predict(call, |heading| -libm::cos(heading))),
    builtin("compute-closest-intercept", 4..=4, Use::Survey, closest_intercept),
];

/// From -180 to 180.
fn bearing(east: f64, north: f64) -> f64 {
    libm::atan2(east, north).to_degrees()
}

/// One coordinate after moving along a heading at a speed for a time.
fn predict(call: &mut Invocation, component: fn(f64) -> f64) -> Outcome {
    let (start, heading) = (call.integer(0)?, (call.integer(1)? as f64).to_radians());
    let distance = call.integer(2)? as f64 * call.integer(3)? as f64;
    call.give_integer(truncate((distance * component(heading)).round()).and_then(|step| start.checked_add(step)))
}

/// Of the points, each with `^x`, `^y` and `^id`, the id of the one most nearly ahead; of several, the nearest.
fn closest_intercept(call: &mut Invocation) -> Outcome {
    let (x, y, heading) = (call.integer(0)? as f64, call.integer(1)? as f64, call.integer(2)? as f64);
    let mut best = ((f64::INFINITY, f64::INFINITY), "no_valid_point".to_owned());
    for element in contents(call, call.object(3)?) {
        let field = |name| {
            let attribute = call.memory.find_constant(call.symbols, Symbol::Text(name))?;
            let found = call.memory.present(object_of(call.memory.elements[element].value)?, attribute).next()?;
            Some(call.memory.symbol(call.symbols, call.memory.elements[found].value))
        };
        let coordinate = |name| field(name).and_then(Symbol::as_number).map(f64::trunc);
        let (Some(to_x), Some(to_y), Some(id)) = (coordinate("x"), coordinate("y"), field("id")) else {
            return Err("each point needs a numeric ^x and ^y, and an ^id".into());
        };
        let turn = (bearing(to_x - x, y - to_y) - heading).rem_euclid(360.0);
        let rank = (turn.min(360.0 - turn), libm::hypot(to_x - x, to_y - y));
        if rank < best.0 {
            best = (rank, id.to_string());
        }
    }
    call.give(best.1.as_str())
}
