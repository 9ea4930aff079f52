//! Writes out a design's parts, finds what its wires lead to, and puts its units in order.

use std::collections::HashMap;

use petgraph::{
    algo::{kosaraju_scc, toposort},
    graph::{DiGraph, NodeIndex},
};
use tercel_text::Place;

use crate::design::{Adaptation, CircuitError, Design, Named, Unit, Weight};

/// The newest version of the format.
const VERSION: u32 = 1;
const MAX_UNITS: usize = 4_096;
const MAX_WIRES: usize = 64;
const MAX_DEPTH: usize = 16;
const MAX_MAGNITUDE: f32 = 1e6;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// After those of the parts that it is in, as in `left-front.load`.
    pub(crate) name: String,
    pub(crate) unit: Unit<usize>,
    /// Its place in the order in which the units are written.
    pub(crate) number: usize,
    /// Where it is in its file.
    pub(crate) place: Place,
}

impl<W> Unit<W> {
    /// This unit with each wire replaced by what `wire` gives for it.
    /// `wire` is also told whether a wire is needed only for the next tick.
    pub(crate) fn rewired<V, E>(&self, mut wire: impl FnMut(&W, bool) -> Result<V, E>) -> Result<Unit<V>, E> {
        let mut weighted = |terms: &[(W, Weight<W>)]| {
            let term = |(input, weight): &(W, Weight<W>)| {
                let weight = match *weight {
                    Weight::Fixed(weight) => Weight::Fixed(weight),
                    Weight::Adaptive(Adaptation { start, ref by, rate, least, most }) => {
                        Weight::Adaptive(Adaptation { start, by: wire(by, true)?, rate, least, most })
                    }
                };
                Ok((wire(input, false)?, weight))
            };
            terms.iter().map(term).collect::<Result<Vec<_>, E>>()
        };
        match self {
            Self::WeightedSum(terms) => return weighted(terms).map(Unit::WeightedSum),
            Self::WeightedAverage(terms) => return weighted(terms).map(Unit::WeightedAverage),
            Self::Buffer(input, rate) => return Ok(Unit::Buffer(wire(input, true)?, *rate)),
            _ => {}
        }
        let mut now = |input| wire(input, false);
        Ok(match self {
            &Self::Sensor { directional, response, gain, most } => Unit::Sensor { directional, response, gain, most },
            Self::Setting(value) => Unit::Setting(*value),
            Self::Sum(inputs) => Unit::Sum(inputs.iter().map(now).collect::<Result<_, _>>()?),
            Self::Average(inputs) => Unit::Average(inputs.iter().map(now).collect::<Result<_, _>>()?),
            Self::WinnerTakesAll(inputs) => Unit::WinnerTakesAll(inputs.iter().map(now).collect::<Result<_, _>>()?),
            Self::Multiply(input, control) => Unit::Multiply(now(input)?, now(control)?),
            Self::Constant(input, factor) => Unit::Constant(now(input)?, *factor),
            Self::Invert(input) => Unit::Invert(now(input)?),
            Self::Threshold(input, level) => Unit::Threshold(now(input)?, *level),
            Self::Gaussian(input, centre, width) => Unit::Gaussian(now(input)?, *centre, *width),
            Self::Switch { zero, one, control } => {
                Unit::Switch { zero: now(zero)?, one: now(one)?, control: now(control)? }
            }
            Self::PassOnZero(input, control) => Unit::PassOnZero(now(input)?, now(control)?),
            Self::PassOnOne(input, control) => Unit::PassOnOne(now(input)?, now(control)?),
            Self::Command(input, lasts) => Unit::Command(now(input)?, *lasts),
            Self::Actuator(input) => Unit::Actuator(now(input)?),
            Self::Through(input) => Unit::Through(now(input)?),
            _ => Unit::Input,
        })
    }

    /// Its wires, each with whether it is needed only for the next tick.
    pub(crate) fn wires(&self) -> Vec<(W, bool)>
    where
        W: Clone,
    {
        let mut wires = Vec::new();
        _ = self.rewired(|wire, is_delayed| {
            wires.push((wire.clone(), is_delayed));
            Ok::<_, ()>(())
        });
        wires
    }
}

/// What is wrong with a unit's numbers.
fn fault(unit: &Unit) -> Option<&'static str> {
    let is_sane = |number: &f32| number.abs() <= MAX_MAGNITUDE;
    let is_sound = |(_, weight): &(String, Weight<String>)| match weight {
        Weight::Fixed(weight) => is_sane(weight),
        Weight::Adaptive(it) => {
            [it.rate, it.least, it.most].iter().all(is_sane) && (it.least..=it.most).contains(&it.start)
        }
    };
    let takes_several = matches!(
        unit,
        Unit::Sum(_) | Unit::Average(_) | Unit::WinnerTakesAll(_) | Unit::WeightedSum(_) | Unit::WeightedAverage(_)
    );
    match unit {
        _ if takes_several && !(1..=MAX_WIRES).contains(&unit.wires().len()) => Some("needs 1 to 64 wires"),
        Unit::Sensor { gain, most, .. } if !(0.0..=MAX_MAGNITUDE).contains(gain) || !(0.0..=1.0).contains(most) => {
            Some("needs a `gain` from 0 to a million, and a `most` from 0 to 1")
        }
        Unit::Setting(value) if !(-1.0..=1.0).contains(value) => Some("needs a value from -1 to 1"),
        Unit::Buffer(_, rate) if !(0.0..=1.0).contains(rate) => Some("needs a rate from 0 to 1"),
        Unit::Constant(_, number) | Unit::Threshold(_, number) if !is_sane(number) => {
            Some("needs a number of at most a million")
        }
        Unit::Gaussian(_, centre, width)
            if !(-1.0..=1.0).contains(centre) || !(0.001..=MAX_MAGNITUDE).contains(width) =>
        {
            Some("needs a centre from -1 to 1, and a width of 0.001 or more")
        }
        Unit::WeightedSum(terms) | Unit::WeightedAverage(terms) if !terms.iter().all(is_sound) => {
            Some("needs weights of at most a million, and each `start` between its `least` and its `most`")
        }
        _ => None,
    }
}

/// A unit whose wires are still names. They are looked up behind `scope`.
struct UnresolvedUnit {
    name: String,
    scope: String,
    unit: Unit,
    place: Place,
}

/// One use of a part: its name and a dot, its wires, and the scope and the place of the unit that uses it.
struct Instance<'a> {
    prefix: String,
    wires: &'a Named<String>,
    outer: (&'a str, &'a Place),
    depth: usize,
}

fn expand_parts(
    design: &Design,
    (units, start): (&Named<Unit>, &Place),
    within: &Instance,
    out: &mut Vec<UnresolvedUnit>,
) -> Result<(), CircuitError> {
    for (index, (name, unit)) in units.0.iter().enumerate() {
        let is_repeat = units.index(name) != Some(index);
        let place = start.item(index);
        let error = |what: &str| Err(CircuitError::new(place.clone(), format!("`{name}` {what}")));
        let mut unresolved = UnresolvedUnit {
            name: format!("{}{name}", within.prefix),
            scope: within.prefix.clone(),
            unit: unit.clone(),
            place: place.clone(),
        };
        if out.len() >= MAX_UNITS || within.depth > MAX_DEPTH {
            return error(&format!("is too much: a circuit has at most {MAX_UNITS} units, in parts {MAX_DEPTH} deep"));
        } else if is_repeat || name.is_empty() || name.contains('.') {
            return error(if is_repeat {
                "is defined twice"
            } else {
                "cannot be a name, which is not empty and has no dot"
            });
        } else if let Some(what) = fault(unit) {
            return error(what);
        }
        match unit {
            Unit::Input if within.depth == 0 => return error("is an `Input`, which only a part has"),
            Unit::Input => {
                let (scope, user) = within.outer;
                let missing = || {
                    CircuitError::new(
                        user.clone(),
                        format!("the input `{}` is dangling: nothing is wired to it", unresolved.name),
                    )
                };
                let wire = within.wires.get(name).ok_or_else(missing)?;
                // An input stands where its wire is written, in the map that is the second item of `Part(...)`.
                let place = user.item(1).field(name);
                unresolved =
                    UnresolvedUnit { scope: scope.into(), unit: Unit::Through(wire.clone()), place, ..unresolved };
            }
            Unit::Part(part, wires) => {
                let inner = design
                    .parts
                    .get(part)
                    .ok_or_else(|| CircuitError::new(place.item(0), format!("there is no part `{part}`")))?;
                if let Some((stray, _)) =
                    wires.0.iter().find(|(input, _)| !matches!(inner.get(input), Some(Unit::Input)))
                {
                    return Err(CircuitError::new(
                        place.item(1).field(stray),
                        format!("the part `{part}` has no input `{stray}`"),
                    ));
                }
                let instance = Instance {
                    prefix: format!("{}.", unresolved.name),
                    wires,
                    outer: (&within.prefix, &place),
                    depth: within.depth + 1,
                };
                expand_parts(design, (inner, &Place::of("parts").field(part)), &instance, out)?;
                // It counts towards the limit, so that parts made only of parts cannot multiply without end.
                unresolved.unit = Unit::Input;
            }
            _ => {}
        }
        out.push(unresolved);
    }
    Ok(())
}

/// Each node comes after those that it needs in the same tick.
pub(crate) fn wire(design: &Design) -> Result<Vec<Node>, CircuitError> {
    if design.version > VERSION {
        let message = format!("this circuit is of version {}, but the newest known here is {VERSION}", design.version);
        return Err(CircuitError::new(Place::of("version"), message));
    }
    let mut all = Vec::new();
    let top = Instance { prefix: String::new(), wires: &Named::default(), outer: ("", &Place::default()), depth: 0 };
    expand_parts(design, (&design.units, &Place::of("units")), &top, &mut all)?;
    all.retain(|unresolved| !matches!(unresolved.unit, Unit::Input));
    let numbers: HashMap<_, _> =
        all.iter().enumerate().map(|(number, unresolved)| (&unresolved.name, number)).collect();
    let mut graph = DiGraph::<Node, ()>::new();
    for UnresolvedUnit { name, scope, unit, place } in &all {
        let dangling = |wire: &String| {
            CircuitError::new(place.string(wire), format!("a wire of `{name}` is dangling: there is no unit `{wire}`"))
        };
        let unit =
            unit.rewired(|wire, _| numbers.get(&format!("{scope}{wire}")).copied().ok_or_else(|| dangling(wire)))?;
        graph.add_node(Node { name: name.clone(), number: graph.node_count(), unit, place: place.clone() });
    }
    for to in graph.node_indices() {
        for (from, _) in graph[to].unit.wires().into_iter().filter(|&(_, is_delayed)| !is_delayed) {
            graph.add_edge(NodeIndex::new(from), to, ());
        }
    }
    let order = toposort(&graph, None).map_err(|cycle| {
        let mut members =
            kosaraju_scc(&graph).into_iter().find(|members| members.contains(&cycle.node_id())).unwrap_or_default();
        members.sort_unstable();
        let names: Vec<_> = members.iter().take(8).map(|&member| format!("`{}`", graph[member].name)).collect();
        let place = graph[members.first().copied().unwrap_or(cycle.node_id())].place.clone();
        CircuitError::new(place, format!("the loop through {} has no delay; put a `Buffer` in it", names.join(", ")))
    })?;
    let mut places = vec![0; order.len()];
    for (place, node) in order.iter().enumerate() {
        places[node.index()] = place;
    }
    let placed = |&node: &NodeIndex| {
        Ok(Node { unit: graph[node].unit.rewired(|&wire, _| Ok(places[wire]))?, ..graph[node].clone() })
    };
    order.iter().map(placed).collect()
}
