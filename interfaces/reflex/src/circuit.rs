//! A circuit that is ready to run, and where it keeps what lasts from tick to tick.

use std::sync::Arc;

use tercel_text::{Place, Source};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    design::{CircuitError, Design, Unit, Weight},
    program::Program,
    scalar,
    signal::{Port, Signal},
    wiring::{Node, wire},
};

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
        let nodes = wire(design)?;
        let mut state = Vec::new();
        let mut description = String::new();
        // Snapshots hold the cells and the hash, so both follow the author's order, and not that of evaluation.
        let mut written = Vec::from_iter(0..nodes.len());
        let mut cells = vec![0; nodes.len()];
        written.sort_unstable_by_key(|&place| nodes[place].number);
        for (place, unit) in written.into_iter().map(|place| (place, &nodes[place].unit)) {
            cells[place] = state.len();
            state.extend(first_state(unit));
            description += &unit.label();
            description.extend(unit.wires().into_iter().map(|(wire, _)| format!(" {};", nodes[wire].number)));
        }
        let program = Program::new(&nodes, &cells);
        let identity = xxh3_64(description.as_bytes());
        Ok(Self(Arc::new(Compiled { nodes, cells, state, program, identity })))
    }

    /// Compiles a circuit from RON text, or from the name of one that is built in. An error starts with its line.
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

    /// A new creature's sensors, settings, memories and actuators.
    pub fn first_state(&self) -> Vec<f32> {
        self.0.state.clone()
    }

    /// Moves one creature's state on by a tick, unit by unit, and leaves each [unit](Self::units)'s signal in `signals`.
    ///
    /// # Panics
    /// If the state is another circuit's.
    pub fn evaluate(&self, state: &mut [f32], signals: &mut Vec<Signal>) {
        signals.clear();
        for (node, &cell) in self.0.nodes.iter().zip(&self.0.cells) {
            signals.push(scalar::output(&node.unit, &mut state[cell..], signals));
        }
        for (node, &cell) in self.0.nodes.iter().zip(&self.0.cells) {
            scalar::remember(&node.unit, &mut state[cell..], signals);
        }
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
        let Some(Node { name, place, .. }) = self.0.nodes.iter().find(is_stray) else { return Ok(()) };
        Err(CircuitError::new(
            place.clone(),
            format!("{game} has no sensor `{name}` for circuits; it has {}", offered.join(", ")),
        ))
    }
}
