//! What each unit does, for one creature, in plain scalar code. A swarm's results equal these exactly.

use crate::{
    design::{Response, Unit, Weight},
    signal::{Signal, limited},
};

/// A switch goes to one above the second of these, and back to zero at the first or below.
pub(crate) const HYSTERESIS: [f32; 2] = [0.45, 0.55];
/// A command unit fires above this.
pub(crate) const COMMAND_THRESHOLD: f32 = 0.5;
/// For `16 ln(x^(1/8)) / ln 10` as a series in `(x - 1) / (x + 1)`, highest power first.
pub(crate) const LOGARITHM: [f32; 3] = [1.389_742_3, 2.316_237_2, 6.948_712];

/// `log10(1 + 9x)`. Like [`bell`], it uses only operations that vector instructions do to the same bits.
fn logarithm(x: f32) -> f32 {
    let root = (x * 9.0 + 1.0).sqrt().sqrt().sqrt();
    let ratio = (root - 1.0) / (root + 1.0);
    let square = ratio * ratio;
    ((square * LOGARITHM[0] + LOGARITHM[1]) * square + LOGARITHM[2]) * ratio
}

/// `exp(-x * x / 2)`
fn bell(x: f32) -> f32 {
    let part = (x * x * (1.0 / 32.0)).min(8.0);
    let root = 1.0 / (((part * (1.0 / 6.0) + 0.5) * part + 1.0) * part + 1.0);
    (0..4).fold(root, |power, _| power * power)
}

fn latch(state: &mut f32, control: Signal) -> bool {
    *state = f32::from(control.activation > HYSTERESIS[usize::from(*state == 0.0)]);
    *state == 1.0
}

fn sum(terms: impl ExactSizeIterator<Item = (Signal, f32)>, is_average: bool) -> Signal {
    let share = if is_average { 1.0 / terms.len() as f32 } else { 1.0 };
    let add = |sum: [f32; 3], (signal, weight): (Signal, f32)| {
        std::array::from_fn(|part| signal.parts()[part] * weight + sum[part])
    };
    Signal::of(terms.fold([0.0; 3], add).map(|part| limited(part * share)))
}

/// A unit's signal in this tick. `state` starts at the unit's first cell, and `signals` has those of the units before it.
pub(crate) fn output(unit: &Unit<usize>, state: &mut [f32], signals: &[Signal]) -> Signal {
    let with = |input: usize, change: &dyn Fn(f32) -> f32| Signal {
        activation: change(signals[input].activation),
        ..signals[input]
    };
    let held = |state: &[f32]| Signal::of([state[0], state[1], state[2]]);
    match *unit {
        Unit::Sensor { directional, response, gain, most } => {
            let felt = if response == Response::Logarithmic { logarithm(state[0]) } else { state[0] };
            Signal { activation: (felt * gain).min(most), ..if directional { held(state) } else { Signal::default() } }
        }
        Unit::Setting(_) => Signal::plain(state[0]),
        Unit::Buffer(..) => held(state),
        Unit::Sum(ref inputs) | Unit::Average(ref inputs) => {
            sum(inputs.iter().map(|&input| (signals[input], 1.0)), matches!(unit, Unit::Average(_)))
        }
        Unit::WeightedSum(ref terms) | Unit::WeightedAverage(ref terms) => {
            let mut learned = state.iter();
            let term = |(input, weight): &(usize, Weight<usize>)| match weight {
                Weight::Fixed(weight) => (signals[*input], *weight),
                Weight::Adaptive(it) => (signals[*input], learned.next().copied().unwrap_or(it.start)),
            };
            sum(terms.iter().map(term), matches!(unit, Unit::WeightedAverage(_)))
        }
        Unit::Multiply(input, control) => with(input, &|activation| activation * signals[control].activation),
        Unit::Constant(input, factor) => with(input, &|activation| limited(activation * factor)),
        Unit::Invert(input) => with(input, &|activation| (1.0 - activation).min(1.0)),
        Unit::Threshold(input, level) => with(input, &|activation| f32::from(activation > level)),
        Unit::Gaussian(input, centre, width) => with(input, &|activation| bell((activation - centre) * (1.0 / width))),
        Unit::Switch { zero, one, control } => signals[if latch(&mut state[0], signals[control]) { one } else { zero }],
        Unit::PassOnZero(input, control) | Unit::PassOnOne(input, control) => {
            let passes = latch(&mut state[0], signals[control]) == matches!(unit, Unit::PassOnOne(..));
            if passes { signals[input] } else { Signal::default() }
        }
        Unit::WinnerTakesAll(ref inputs) => {
            let stronger = |best: Signal, other: Signal| if other.activation > best.activation { other } else { best };
            inputs.iter().map(|&input| signals[input]).reduce(stronger).unwrap_or_default()
        }
        Unit::Command(input, lasts) => {
            if signals[input].activation > COMMAND_THRESHOLD {
                state[..3].copy_from_slice(&signals[input].parts());
                state[3] = f32::from(lasts) + 1.0;
            } else {
                state[3] = (state[3] - 1.0).max(0.0);
            }
            if state[3] > 0.0 { held(state) } else { Signal::default() }
        }
        Unit::Actuator(input) => {
            state[..3].copy_from_slice(&signals[input].parts());
            signals[input]
        }
        Unit::Through(input) => signals[input],
        Unit::Input | Unit::Part(..) => unreachable!("wiring has written the parts out"),
    }
}

/// Updates a buffer or adaptive weights. They change only after every unit has had its turn, which is what lets them close a loop.
pub(crate) fn remember(unit: &Unit<usize>, state: &mut [f32], signals: &[Signal]) {
    match unit {
        Unit::Buffer(input, rate) => {
            for (held, new) in state.iter_mut().zip(signals[*input].parts()) {
                *held = faded(new * rate + *held * (1.0 - rate));
            }
        }
        Unit::WeightedSum(terms) | Unit::WeightedAverage(terms) => {
            let adaptive = terms
                .iter()
                .filter_map(|(input, weight)| if let Weight::Adaptive(it) = weight { Some((input, it)) } else { None });
            for ((&input, it), weight) in adaptive.zip(state) {
                *weight = (signals[it.by].activation * signals[input].activation * it.rate + *weight)
                    .clamp(it.least, it.most);
            }
        }
        _ => {}
    }
}

/// Adding and taking this away rounds off what has all but faded, which would otherwise become subnormal and very slow.
pub(crate) const FAINT: f32 = 1e-12;

fn faded(number: f32) -> f32 {
    number + FAINT - FAINT
}
