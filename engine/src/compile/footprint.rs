//! How much memory a copy of a knowledge base takes, which counts against the budget of an agent that needs one.
//!
//! It is worked out from lengths alone, so that it is the same however the copy was made.

use std::sync::Arc;

use crate::{
    compile::{
        network::{Arm, Branches, Node, Ways},
        plan::{Formula, Instruction, RulePlan},
    },
    program::{Action, Call, Condition, Constant, Expression, Name, Rule, SourceMap, Term, Test},
};

/// What an allocator usually adds to a block, in its header and by rounding up.
const OVERHEAD: usize = 16;

pub(crate) trait Footprint {
    /// The bytes that it owns beyond its own size.
    fn heap_bytes(&self) -> usize;
}

/// A block of items that own nothing more.
pub(crate) fn block<T>(items: &[T]) -> usize {
    if items.is_empty() { 0 } else { size_of_val(items) + OVERHEAD }
}

impl<T: Footprint> Footprint for [T] {
    fn heap_bytes(&self) -> usize {
        block(self) + self.iter().map(T::heap_bytes).sum::<usize>()
    }
}

impl Footprint for str {
    fn heap_bytes(&self) -> usize {
        block(self.as_bytes())
    }
}

impl Footprint for Name {
    fn heap_bytes(&self) -> usize {
        if self.is_heap_allocated() { block(self.as_bytes()) } else { 0 }
    }
}

impl Footprint for Constant {
    fn heap_bytes(&self) -> usize {
        if let Self::Text(text) = self { text.heap_bytes() } else { 0 }
    }
}

impl Footprint for Term {
    fn heap_bytes(&self) -> usize {
        match self {
            Self::Variable(name) => name.heap_bytes(),
            Self::Constant(constant) => constant.heap_bytes(),
        }
    }
}

impl Footprint for Test {
    fn heap_bytes(&self) -> usize {
        match self {
            Self::Equal(term) | Self::Compare(_, term) => term.heap_bytes(),
            Self::OneOf(constants) => constants.heap_bytes(),
        }
    }
}

impl Footprint for Condition {
    fn heap_bytes(&self) -> usize {
        match self {
            Self::Present(pattern) => pattern.fields().into_iter().map(Footprint::heap_bytes).sum(),
            Self::Absent(inner, _) => inner.heap_bytes(),
        }
    }
}

impl Footprint for Call {
    fn heap_bytes(&self) -> usize {
        self.function.heap_bytes() + self.arguments.heap_bytes()
    }
}

impl Footprint for Expression {
    fn heap_bytes(&self) -> usize {
        match self {
            Self::Term(term) => term.heap_bytes(),
            Self::Call(call) => size_of::<Call>() + OVERHEAD + call.heap_bytes(),
        }
    }
}

impl Footprint for Action {
    fn heap_bytes(&self) -> usize {
        match self {
            Self::Prefer { identifier, .. } => {
                let operands = self.operands().map(|it| size_of::<Expression>() + 2 * OVERHEAD + it.heap_bytes());
                identifier.heap_bytes() + operands.sum::<usize>()
            }
            Self::Call(call) => call.heap_bytes(),
        }
    }
}

/// Its copies share its conditions and actions, which are left out.
impl Footprint for Rule {
    fn heap_bytes(&self) -> usize {
        self.name.heap_bytes() + self.documentation.as_deref().map_or(0, str::heap_bytes)
    }
}

impl Footprint for SourceMap {
    fn heap_bytes(&self) -> usize {
        let names = self.operators.iter().flat_map(|declared| [&declared.path, &declared.rule]);
        let texts = names.chain(self.phrases.iter().map(|phrase| &phrase.text));
        block(&self.operators) + block(&self.phrases) + texts.map(|text| text.heap_bytes()).sum::<usize>()
    }
}

impl Footprint for Arm {
    fn heap_bytes(&self) -> usize {
        block(&self.checks) + if self.successors.spilled() { block(&self.successors) } else { 0 }
    }
}

impl Footprint for Node {
    fn heap_bytes(&self) -> usize {
        match &self.ways {
            Ways::None => 0,
            Ways::One { checks, .. } => block(checks),
            Ways::Many(it) => {
                let keyed = block(&it.keyed) + it.keyed.iter().map(|(_, arm)| arm.heap_bytes()).sum::<usize>();
                size_of::<Branches>() + OVERHEAD + keyed + it.general.heap_bytes() + block(&it.index_key)
            }
        }
    }
}

impl Footprint for Formula {
    fn heap_bytes(&self) -> usize {
        if let Self::Call(call) = self { size_of_val(&**call) + OVERHEAD + call.arguments.heap_bytes() } else { 0 }
    }
}

impl Footprint for Instruction {
    fn heap_bytes(&self) -> usize {
        match self {
            Self::Prefer { attribute, value, referent, .. } => {
                [attribute, value].into_iter().chain(referent.as_deref()).map(Footprint::heap_bytes).sum()
            }
            Self::Call(call) => call.heap_bytes(),
            Self::Template => 0,
        }
    }
}

impl Footprint for Arc<RulePlan> {
    fn heap_bytes(&self) -> usize {
        let depths = block(&self.matched) + block(&self.operator_tests);
        let places = block(&self.targets) + block(&self.proposes_for);
        size_of::<RulePlan>()
            + 2 * OVERHEAD
            + depths
            + places
            + block(&self.negations)
            + self.right_side.get().map_or(0, |it| it.instructions.heap_bytes())
    }
}
