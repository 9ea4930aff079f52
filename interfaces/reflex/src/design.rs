//! A circuit file, as it is written.

use serde::Deserialize;
use tercel_text::Place;

/// A map in the author's order, with any repeated keys kept so that they can be reported.
pub(crate) type Named<T> = tercel_text::Named<T, String>;

macro_rules! built_in {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../circuits/", $name, ".ron")))),*] };
}

/// A circuit as it is written: named units, whose wires name other units.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Design {
    #[serde(default)]
    pub(crate) version: u32,
    /// One line about it.
    #[serde(default)]
    pub description: String,
    /// Sub-circuits, by name.
    #[serde(default)]
    pub(crate) parts: Named<Named<Unit>>,
    pub(crate) units: Named<Unit>,
}

impl Design {
    /// The text of the built-in circuit of this name.
    pub fn built_in(name: &str) -> Option<&'static str> {
        Self::BUILT_IN.iter().find(|(own, _)| *own == name).map(|&(_, text)| text)
    }

    /// The names and the RON text of the circuits that are built in.
    pub const BUILT_IN: &[(&str, &str)] = built_in!(
        "light-sensitive",
        "light-seeking",
        "light-resting",
        "light-persistent",
        "boid",
        "six-legs",
        "roach",
        "dodge"
    );
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub(crate) enum Response {
    #[default]
    Linear,
    Logarithmic,
}

fn one() -> f32 {
    1.0
}

/// `W` is a wire: a name as it is written, and a node's number once it has been found.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, bound = "W: Deserialize<'de>")]
pub(crate) enum Unit<W = String> {
    Sensor {
        #[serde(default)]
        directional: bool,
        #[serde(default)]
        response: Response,
        #[serde(default = "one")]
        gain: f32,
        #[serde(default = "one")]
        most: f32,
    },
    /// With its first value.
    Setting(f32),
    Buffer(W, f32),
    Sum(Vec<W>),
    Average(Vec<W>),
    WeightedSum(Vec<(W, Weight<W>)>),
    WeightedAverage(Vec<(W, Weight<W>)>),
    /// An input and a control, like the last two switches.
    Multiply(W, W),
    Constant(W, f32),
    Invert(W),
    Threshold(W, f32),
    /// With its centre and its width.
    Gaussian(W, f32, f32),
    Switch {
        zero: W,
        one: W,
        control: W,
    },
    WinnerTakesAll(Vec<W>),
    PassOnZero(W, W),
    PassOnOne(W, W),
    /// With the ticks by which it outlasts its stimulus.
    Command(W, u16),
    Actuator(W),
    /// Where a wire enters a part.
    Input,
    /// One use of a part, with a wire for each of its inputs.
    Part(String, Named<W>),
    /// What an input becomes once it is wired.
    #[serde(skip)]
    Through(W),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "a number, or (start: ..., by: ..., rate: ..., least: ..., most: ...)")]
pub(crate) enum Weight<W> {
    Fixed(f32),
    Adaptive(Adaptation<W>),
}

/// In each tick the weight grows by `rate` times the activations of `by` and of its own input.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Adaptation<W> {
    pub(crate) start: f32,
    pub(crate) by: W,
    pub(crate) rate: f32,
    pub(crate) least: f32,
    pub(crate) most: f32,
}

/// What is wrong with a circuit, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct CircuitError {
    message: String,
    place: Place,
}

impl CircuitError {
    pub(crate) fn new(place: Place, message: impl Into<String>) -> Self {
        Self { message: message.into(), place }
    }

    /// Where the mistake is in the file that the circuit was read from.
    pub fn place(&self) -> &Place {
        &self.place
    }
}
