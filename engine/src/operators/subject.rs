//! What faults and costs are put down to.

use crate::{compile::operators::code::Code, cycle::RuleRef};

/// A definition or an operator, by its place in the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    Definition(u32),
    Operator(u32),
}

impl Subject {
    /// The definitions, and then the operators.
    pub(crate) fn all(code: &Code) -> impl Iterator<Item = Self> {
        let definitions = (0..code.definitions.len() as u32).map(Self::Definition);
        definitions.chain((0..code.nodes.len() as u32).map(Self::Operator))
    }

    /// Its place among [all](Self::all).
    pub(crate) fn place(self, code: &Code) -> usize {
        match self {
            Self::Definition(place) => place as usize,
            Self::Operator(node) => code.definitions.len() + node as usize,
        }
    }

    pub(crate) fn name(self, code: &Code) -> RuleRef {
        let (name, position) = match self {
            Self::Definition(place) => (code.definition(place).0, &code.definition(place).1.position),
            Self::Operator(0) => ("(top)", &code.nodes[0].position),
            Self::Operator(node) => (&*code.node(node).path, &code.node(node).position),
        };
        RuleRef { rule: name.into(), position: position.clone() }
    }
}
