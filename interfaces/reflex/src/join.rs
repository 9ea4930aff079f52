//! Where circuits meet rules and logs: actuators are sensors for rules, and a command sets a circuit's settings.

use std::ops::Range;

use tercel_api::{Command, Kind, Probe, Senses, Vocabulary};

use crate::{
    circuit::Circuit,
    signal::{Port, Signal},
    swarm::Swarm,
};

/// Adds the sensor `reflex` and the command `tune` to a game's vocabulary.
pub fn extend(vocabulary: Vocabulary) -> Vocabulary {
    let parts = ["activation", "steering", "pitch"].map(|part| (part, Kind::Float));
    vocabulary
        .sensors([("reflex", Kind::set(parts.into_iter().chain([("name", Kind::Text)])))])
        .commands([("tune", Kind::object([("setting", Kind::Text), ("value", Kind::Float)]))])
}

impl Circuit {
    /// The setting and the value that a `tune` command asks for, if it has both.
    pub fn tuning(&self, command: Command<'_>) -> Option<(Port, Signal)> {
        Some((
            self.setting(command.get("setting")?.as_text()?)?,
            Signal::plain(command.get("value")?.as_number()? as f32),
        ))
    }

    /// For a log, the signal of every unit in the step that follows a state.
    pub fn probe(&self, player: usize, state: &[f32]) -> Probe {
        let mut signals = Vec::new();
        self.evaluate(&mut state.to_vec(), &mut signals);
        let rounded = |signal: Signal| signal.parts().map(|part| (part * 100.0).round() / 100.0 + 0.0);
        Probe::new(player, self.units().map(String::from).zip(signals.into_iter().map(rounded)).collect())
    }
}

impl Swarm {
    /// Writes `reflex`: each actuator's signal, as the mean over some creatures.
    pub fn sense(&self, creatures: Range<usize>, senses: &mut Senses) {
        if !senses.reads("reflex") {
            return;
        }
        for ((name, port), key) in self.circuit().actuators().zip(0..) {
            let add = |sum: [f64; 3], creature| {
                let parts = self.get(creature, port).parts();
                std::array::from_fn(|part| sum[part] + f64::from(parts[part]))
            };
            let means = creatures
                .clone()
                .fold([0.0; 3], add)
                .map(|sum| (sum * 100.0 / creatures.len().max(1) as f64).round() / 100.0 + 0.0);
            senses
                .member("reflex", key)
                .set("name", name)
                .set("activation", means[0])
                .set("steering", means[1])
                .set("pitch", means[2]);
        }
    }
}
