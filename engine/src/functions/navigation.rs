//! Functions on positions. Headings are compass degrees: 0 is north and 90 is east.

use super::{Builtin, Invocation, Outcome, Use, builtin, truncate};

pub(super) static ALL: &[Builtin] = &[
    builtin("compute-range", 4..=4, Use::Value, |call| {
        let east = call.number(2)? - call.number(0)?;
        let north = call.number(3)? - call.number(1)?;
        call.give_integer(truncate((east * east + north * north).sqrt()))
    }),
    // Here y grows to the north. Soar drops the fractions of the coordinates and of the heading.
    builtin("compute-heading", 4..=4, Use::Value, |call| {
        let [x, y, to_x, to_y] = [call.number(0)?, call.number(1)?, call.number(2)?, call.number(3)?].map(f64::trunc);
        let heading = if (x, y) == (to_x, to_y) { 90.0 } else { bearing(to_x - x, to_y - y) };
        let whole = (heading + 1e-9f64.copysign(heading)).trunc();
        call.give_integer(truncate(if whole == -180.0 { 180.0 } else { whole }))
    }),
    // Here y grows to the south.
    builtin("extrapolate-x-position", 4..=4, Use::Value, |call| extrapolate(call, libm::sin)),
    builtin("extrapolate-y-position", 4..=4, Use::Value, |call| extrapolate(call, |heading| -libm::cos(heading))),
    builtin("haversine", 4..=4, Use::Value, haversine),
];

/// From -180 to 180.
fn bearing(east: f64, north: f64) -> f64 {
    libm::atan2(east, north).to_degrees()
}

/// One coordinate after moving along a heading at a speed for a time.
fn extrapolate(call: &mut Invocation, component: fn(f64) -> f64) -> Outcome {
    let start = call.integer(0)?;
    let heading = (call.integer(1)? as f64).to_radians();
    let distance = call.integer(2)? as f64 * call.integer(3)? as f64;
    call.give_integer(truncate((distance * component(heading)).round()).and_then(|step| start.checked_add(step)))
}

/// The kilometres over the Earth's surface between two places, each a latitude and a longitude in degrees.
fn haversine(call: &mut Invocation) -> Outcome {
    const EARTH_RADIUS: f64 = 6371.0;
    let [north, east, to_north, to_east] =
        [call.number(0)?, call.number(1)?, call.number(2)?, call.number(3)?].map(f64::to_radians);
    let versed = |angle: f64| libm::sin(angle / 2.0) * libm::sin(angle / 2.0);
    let share = versed(to_north - north) + libm::cos(north) * libm::cos(to_north) * versed(to_east - east);
    call.give(2.0 * EARTH_RADIUS * libm::asin(share.clamp(0.0, 1.0).sqrt()))
}
