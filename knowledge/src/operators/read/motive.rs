//! What directives and cards add to an operator: an argument from a queue, and a rank.

use tercel_text::{Location, Named, Text};

use super::{
    design::{Definition, Design},
    file::Operator,
    tokens::{Checked, error_at},
};

/// How many records a queue holds, unless a file says otherwise.
const USUAL_CAPACITY: &str = "16";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::operators) enum Notation {
    Directive,
    Unconditional,
    /// A directive for the commander slot.
    Order,
    Card,
}

#[derive(Clone)]
pub(in crate::operators) struct Motive {
    pub(in crate::operators) notation: Notation,
    /// The goal type, the order or the card.
    pub(in crate::operators) source: Text,
    /// The rank is their sum, less the decay for each unit of the argument's age.
    pub(in crate::operators) terms: Vec<Text>,
    pub(in crate::operators) decay: Option<Text>,
}

impl Motive {
    /// What the notation calls the operator that it is like.
    pub(in crate::operators) fn model_noun(&self) -> &'static str {
        if self.notation == Notation::Card { "script" } else { "response" }
    }

    /// A want whose script is done is not taken up again.
    pub(in crate::operators) fn complete(&self, operator: &mut Operator) {
        if self.notation == Notation::Card {
            operator.on_done.get_or_insert_default().0.push(Text::new("settle want", Location::default()));
        }
    }
}

impl Design {
    /// The definition of a queue, if it is new or gets another capacity.
    pub(in crate::operators) fn queue(&self, name: &str, capacity: Option<Text>) -> Option<(Text, Definition)> {
        let usual = || self.definitions.index(name).is_none().then(|| Text::new(USUAL_CAPACITY, Location::default()));
        capacity.or_else(usual).map(|capacity| (Text::new(name, capacity.at), Definition::Queue(capacity)))
    }

    pub(in crate::operators) fn top(&mut self, newcomer: &Text) -> Checked<&mut Named<Operator>> {
        if self.root.priority.is_some() {
            return error_at(
                newcomer.at,
                "directives and cards are chosen by rank, so the top operators go under `operators`",
            );
        }
        Ok(self.root.operators.get_or_insert_default())
    }

    /// Adds a top operator, in place of an imported directive or card of that name.
    pub(in crate::operators) fn motivate(&mut self, name: Text, model: Text, motive: Motive) -> Checked<()> {
        let is_own = self.motivated.contains(&name.text);
        self.motivated.push(name.text.clone());
        let top = self.top(&name)?;
        let is_imported = |&index: &usize| top.0[index].1.motive.is_some() && !is_own;
        let entry = (name, Operator { like: Some(model), motive: Some(Box::new(motive)), ..Operator::default() });
        match top.index(&entry.0).filter(is_imported) {
            Some(index) => top.0[index] = entry,
            None => top.0.push(entry),
        }
        Ok(())
    }
}
