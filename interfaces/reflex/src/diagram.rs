//! A circuit as a drawing, and as its program.

use std::fmt::Write;

use crate::{
    circuit::{Circuit, first_state},
    design::{Response, Unit, Weight},
};

impl Unit<usize> {
    /// Its kind and its numbers. A snapshot knows its circuit by these words, so they do not change.
    pub(crate) fn label(&self) -> String {
        let weights = |terms: &[(usize, Weight<usize>)]| {
            let weight = |(_, weight): &(usize, Weight<usize>)| match weight {
                Weight::Fixed(weight) => format!(" {weight}"),
                Weight::Adaptive(it) => format!(" ({} to {} at {})", it.least, it.most, it.rate),
            };
            terms.iter().map(weight).collect::<String>()
        };
        match self {
            Self::Sensor { directional, response, gain, most } => {
                let response = if *response == Response::Logarithmic { "logarithmic" } else { "linear" };
                format!("{}{response} sensor × {gain} ≤ {most}", if *directional { "directional " } else { "" })
            }
            Self::Setting(value) => format!("setting {value}"),
            Self::Buffer(_, rate) => format!("buffer {rate}"),
            Self::Sum(_) => "sum".into(),
            Self::Average(_) => "average".into(),
            Self::WeightedSum(terms) => format!("sum{}", weights(terms)),
            Self::WeightedAverage(terms) => format!("average{}", weights(terms)),
            Self::Multiply(..) => "multiply".into(),
            Self::Constant(_, factor) => format!("× {factor}"),
            Self::Invert(_) => "invert".into(),
            Self::Threshold(_, level) => format!("> {level}"),
            Self::Gaussian(_, centre, width) => format!("Gaussian {centre} ± {width}"),
            Self::Switch { .. } => "switch".into(),
            Self::WinnerTakesAll(_) => "winner takes all".into(),
            Self::PassOnZero(..) => "pass on zero".into(),
            Self::PassOnOne(..) => "pass on one".into(),
            Self::Command(_, lasts) => format!("command for {lasts}"),
            Self::Actuator(_) => "actuator".into(),
            Self::Input | Self::Part(..) | Self::Through(_) => "input".into(),
        }
    }
}

impl Circuit {
    /// A drawing in Graphviz's language. A control wire ends in a small circle, and one that acts in the next tick is dashed.
    pub fn graphviz(&self) -> String {
        let mut graph = String::from("digraph circuit {\n");
        for (number, node) in self.0.nodes.iter().enumerate() {
            let (shape, has_control) = match node.unit {
                Unit::Sensor { directional: true, .. } => ("house", false),
                Unit::Sensor { .. } | Unit::Setting(_) => ("box", false),
                Unit::Actuator(_) => ("box, style=bold", false),
                Unit::Buffer(..) | Unit::Command(..) => ("invtrapezium", false),
                Unit::Switch { .. } | Unit::PassOnZero(..) | Unit::PassOnOne(..) => ("hexagon", true),
                _ => ("ellipse", matches!(node.unit, Unit::Multiply(..))),
            };
            let name = node.name.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ");
            _ = writeln!(graph, "  n{number} [label=\"{name}\\n{}\", shape={shape}];", node.unit.label());
            let wires = node.unit.wires();
            for (place, (from, is_delayed)) in wires.iter().enumerate() {
                let style = match node.unit {
                    _ if *is_delayed => " [style=dashed]".into(),
                    _ if has_control && place + 1 == wires.len() => " [arrowhead=odot]".into(),
                    Unit::Switch { .. } => format!(" [label={place}]"),
                    _ => String::new(),
                };
                _ = writeln!(graph, "  n{from} -> n{number}{style};");
            }
        }
        graph + "}\n"
    }

    /// The cells of a creature's state, and then the flat program that a swarm runs.
    pub fn listing(&self) -> String {
        let spans = self
            .0
            .nodes
            .iter()
            .zip(&self.0.cells)
            .map(|(node, &first)| (node, first..first + first_state(&node.unit).len()));
        let owners = spans.filter(|(_, cells)| !cells.is_empty());
        let legend =
            owners.map(|(node, cells)| format!("# state[{cells:?}]: {:?}, {}\n", node.name, node.unit.label()));
        legend.collect::<String>() + &self.0.program.to_string()
    }
}
