//! Guy's stimulus-response directives, written out as operators and memories.
//!
//! A directive is a top operator that is like its response, has a goal for its argument, and is ranked by its weight.

use serde::Deserialize;
use tercel_text::{Named, Text};

use super::{
    design::{Definition, Design},
    file::{Operator, Sighting},
    motive::{Motive, Notation},
    tokens::Checked,
};

/// The goal type of a directive that needs no goal.
const UNCONDITIONAL: &str = "unconditional";

/// The numbers that a personality declares. Responses read them as parameters.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::operators) struct Personality {
    firing_range: Option<Text>,
    firing_angle_tolerance: Option<Text>,
    retreat_damage_threshold: Option<Text>,
}

/// A bounded queue of goals, and the types of goal that go in it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::operators) struct Queue {
    #[serde(default)]
    capacity: Option<Text>,
    #[serde(default)]
    types: Named<Sighting>,
}

/// A goal type, a response, a weight and a decay.
#[derive(Deserialize)]
#[serde(expecting = "a directive: (goal type, response, weight, decay)")]
pub(in crate::operators) struct Directive(Text, Text, Text, Text);

impl Personality {
    pub(in crate::operators) fn definitions(self) -> impl Iterator<Item = (Text, Definition)> {
        let numbers = [
            ("firing-range", self.firing_range),
            ("firing-angle-tolerance", self.firing_angle_tolerance),
            ("retreat-damage-threshold", self.retreat_damage_threshold),
        ];
        numbers
            .into_iter()
            .filter_map(|(name, number)| number.map(|it| (Text::new(name, it.at), Definition::Parameter(it))))
    }
}

impl Queue {
    pub(in crate::operators) fn definitions(self, name: &'static str, design: &Design) -> Vec<(Text, Definition)> {
        let mut definitions = Vec::from_iter(design.queue(name, self.capacity));
        definitions.extend(
            self.types.0.into_iter().map(|(kind, sighting)| (kind, Definition::Goal(name, Box::new(sighting)))),
        );
        definitions
    }
}

impl Design {
    /// A directive replaces an imported one with the same goal type and response. `is_order` says that its goal comes
    /// from the commander slot.
    pub(in crate::operators) fn direct(
        &mut self,
        Directive(kind, response, weight, decay): Directive,
        is_order: bool,
    ) -> Checked<()> {
        let is_twin = |operator: &Operator| operator.motive.as_ref().is_some_and(|it| it.source.text == kind.text);
        let is_taken = self.top(&response)?.get(&response).is_some_and(|operator| !is_twin(operator));
        let name = if is_taken { format!("{}-{}", response.text, kind.text) } else { response.text.clone() };
        let notation = match &*kind {
            _ if is_order => Notation::Order,
            UNCONDITIONAL => Notation::Unconditional,
            _ => Notation::Directive,
        };
        let name = Text::new(name, response.at);
        self.motivate(name, response, Motive { notation, source: kind, terms: vec![weight], decay: Some(decay) })
    }
}
