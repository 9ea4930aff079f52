//! A circuit that is ready to run, and where it keeps what lasts from tick to tick.

use std::sync::Arc;

use tercel_text::{Place, Source};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    design::{CircuitError, Design, Unit, Weight},
    program::Program,
    wiring::{Node, wire},
};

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

#[derive(Debug)]
pub(crate) struct Compiled {
    pub(crate) nodes: Vec<Node>,
    /// By node, the first of its cells.
    pub(crate) cells: Vec<usize>,
    /// A new creature's state: its sensors, settings, memories and actuators.
    pub(crate) state: Vec<f32>,
    pub(crate) program: Program,
    /// A hash of its units and their wires.
    pub(crate) identity: u64,
}

/// A circuit that has been checked, ordered and compiled. A clone shares it.
#[derive(Clone, Debug)]
pub struct Circuit(pub(crate) Arc<Compiled>);

pub(crate) fn first_state(unit: &Unit<usize>) -> Vec<f32> {
    match unit {
        Unit::Sensor { directional: true, .. } | Unit::Buffer(..) | Unit::Actuator(_) => vec![0.0; 3],
        Unit::Sensor { .. } | Unit::Switch { .. } | Unit::PassOnZero(..) | Unit::PassOnOne(..) => vec![0.0],
        Unit::Setting(value) => vec![*value],
        // The signal that it holds, and the ticks that are left.
        Unit::Command(..) => vec![0.0; 4],
        Unit::WeightedSum(terms) | Unit::WeightedAverage(terms) => terms
            .iter()
            .filter_map(|(_, weight)| if let Weight::Adaptive(it) = weight { Some(it.start) } else { None })
            .collect(),
        _ => Vec::new(),
    }
}

impl Circuit {
    /// Checks, orders and compiles a design.
    pub fn new(design: &Design) -> Result<Self, CircuitError> {
        let (nodes, mut state, mut description) = (wire(design)?, Vec::new(), String::new());
        // Snapshots hold the cells and the hash, so both follow the author's order, and not that of evaluation.
        let (mut written, mut cells) = (Vec::from_iter(0..nodes.len()), vec![0; nodes.len()]);
        written.sort_unstable_by_key(|&place| nodes[place].number);
        for (place, unit) in written.into_iter().map(|place| (place, &nodes[place].unit)) {
            cells[place] = state.len();
            state.extend(first_state(unit));
            description += &unit.label();
            description.extend(unit.wires().into_iter().map(|(wire, _)| format!(" {};", nodes[wire].number)));
        }
        let (program, identity) = (Program::new(&nodes, &cells), xxh3_64(description.as_bytes()));
        Ok(Self(Arc::new(Compiled { nodes, cells, state, program, identity })))
    }

    /// The same from RON text, or from the name of one that is built in. An error starts with its line.
    pub fn parse(text: &str) -> Result<Self, CircuitError> {
        let source = Source::new("", Design::built_in(text).unwrap_or(text));
        let design = source.parse_ron().map_err(|error| {
            let line = error.position.map_or(1, |position| position.line);
            CircuitError::new(Place::default(), format!("line {line}: {}", error.message))
        })?;
        Self::new(&design).map_err(|error| {
            let line = source.locate(error.place()).line;
            CircuitError::new(error.place().clone(), format!("line {line}: {error}"))
        })
    }

    /// Its units' names, in the order in which they are evaluated.
    pub fn units(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.nodes.iter().map(|node| &*node.name)
    }

    fn ports(&self, is_wanted: fn(&Unit<usize>) -> bool) -> impl Iterator<Item = (&str, Port)> {
        let nodes = self.0.nodes.iter().zip(&self.0.cells).filter(move |(node, _)| is_wanted(&node.unit));
        nodes.map(|(Node { name, unit, .. }, &cell)| {
            let width = if matches!(unit, Unit::Sensor { directional: false, .. } | Unit::Setting(_)) { 1 } else { 3 };
            (&**name, Port { cell, width, least: -i8::from(!matches!(unit, Unit::Sensor { .. })) })
        })
    }

    /// Its sensors.
    pub fn sensors(&self) -> impl Iterator<Item = (&str, Port)> {
        self.ports(|unit| matches!(unit, Unit::Sensor { .. }))
    }

    /// Its actuators.
    pub fn actuators(&self) -> impl Iterator<Item = (&str, Port)> {
        self.ports(|unit| matches!(unit, Unit::Actuator(_)))
    }

    /// The sensor of this name.
    pub fn sensor(&self, name: &str) -> Option<Port> {
        self.sensors().find(|(own, _)| *own == name).map(|(_, port)| port)
    }

    /// The actuator of this name.
    pub fn actuator(&self, name: &str) -> Option<Port> {
        self.actuators().find(|(own, _)| *own == name).map(|(_, port)| port)
    }

    /// The setting of this name.
    pub fn setting(&self, name: &str) -> Option<Port> {
        self.ports(|unit| matches!(unit, Unit::Setting(_))).find(|(own, _)| *own == name).map(|(_, port)| port)
    }

    /// Checks that it has no sensor but those that a game offers.
    pub fn check_sensors(&self, game: &str, offered: &[impl AsRef<str>]) -> Result<(), CircuitError> {
        let offered: Vec<_> = offered.iter().map(AsRef::as_ref).collect();
        let is_stray = |node: &&Node| matches!(node.unit, Unit::Sensor { .. }) && !offered.contains(&&*node.name);
        self.0.nodes.iter().find(is_stray).map_or(Ok(()), |Node { name, place, .. }| {
            Err(CircuitError::new(
                place.clone(),
                format!("{game} has no sensor `{name}` for circuits; it has {}", offered.join(", ")),
            ))
        })
    }
}
