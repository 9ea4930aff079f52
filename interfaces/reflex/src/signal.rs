//! Signals, and the ports through which a host reads and writes them.

/// What a wire carries. Each part is from -1 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Signal {
    /// 0 is nothing, 0.5 is worth attention, and 1 is all.
    pub activation: f32,
    /// -1 is hard left, and 1 hard right.
    pub steering: f32,
    /// -1 is straight down, and 1 straight up.
    pub pitch: f32,
}

impl Signal {
    /// A signal with no direction.
    pub fn plain(activation: f32) -> Self {
        Self::steered(activation, 0.0)
    }

    /// A signal with no pitch.
    pub fn steered(activation: f32, steering: f32) -> Self {
        Self { activation, steering, pitch: 0.0 }
    }

    pub(crate) fn parts(self) -> [f32; 3] {
        [self.activation, self.steering, self.pitch]
    }

    pub(crate) fn of([activation, steering, pitch]: [f32; 3]) -> Self {
        Self { activation, steering, pitch }
    }
}

/// A sensor, a setting or an actuator of one circuit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    /// The first of its cells in a creature's state, and how many it has.
    pub(crate) cell: usize,
    pub(crate) width: usize,
    /// The lowest activation that it takes.
    pub(crate) least: i8,
}

/// Brings a number into the range of a signal's parts.
pub(crate) fn limited(number: f32) -> f32 {
    number.clamp(-1.0, 1.0)
}

impl Port {
    /// What goes in its cells for a signal. Anything that is no number counts as 0.
    pub(crate) fn admit(self, signal: Signal) -> impl Iterator<Item = (usize, f32)> {
        let parts = Signal { activation: signal.activation.max(self.least.into()), ..signal }.parts();
        let is_number = signal.parts().map(|part| !part.is_nan());
        (0..self.width).map(move |part| (self.cell + part, if is_number[part] { limited(parts[part]) } else { 0.0 }))
    }

    /// Writes a sensor or a setting into one creature's [state](crate::Circuit::first_state).
    pub fn write(self, state: &mut [f32], signal: Signal) {
        for (cell, value) in self.admit(signal) {
            state[cell] = value;
        }
    }

    /// Reads an actuator from one creature's state.
    pub fn read(self, state: &[f32]) -> Signal {
        Signal::of(std::array::from_fn(|part| if part < self.width { state[self.cell + part] } else { 0.0 }))
    }
}
