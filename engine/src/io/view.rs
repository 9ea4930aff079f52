//! Working memory and the goal stack, with what it takes to read them.

use indexmap::IndexSet;

use super::{Frame, Object, Wme};
use crate::{
    decide::GoalStack,
    memory::{Level, Memory, ObjectId, TOP, WmeId, object_of},
    symbol::{SharedSymbols, Symbol, Value},
};

/// Working memory, with the symbols that it takes to read it.
#[derive(Clone, Copy)]
pub(crate) struct MemoryView<'a> {
    pub(crate) symbols: &'a SharedSymbols,
    pub(crate) memory: &'a Memory,
}

/// The goal stack, with working memory.
#[derive(Clone, Copy)]
pub(crate) struct StackView<'a> {
    pub(crate) view: MemoryView<'a>,
    pub(crate) stack: &'a GoalStack,
}

impl<'a> StackView<'a> {
    /// The states, from the top down.
    pub(crate) fn frames(self) -> impl DoubleEndedIterator<Item = Frame<'a>> + ExactSizeIterator + Clone {
        (TOP..self.view.memory.depth() + 1).map(move |level| self.frame(level))
    }

    #[inline]
    pub(super) fn frame(self, level: Level) -> Frame<'a> {
        Frame::new(self.view, self.stack.goal(level), level)
    }
}

impl<'a> MemoryView<'a> {
    pub(crate) fn symbol(self, value: Value) -> Symbol<'a> {
        self.memory.symbol(self.symbols, value)
    }

    pub(crate) fn object(self, object: ObjectId) -> Object<'a> {
        Object::in_memory(self, object)
    }

    pub(crate) fn wme(self, element: WmeId) -> Wme<'a> {
        Wme::in_memory(self, element)
    }

    /// Everything that the states lead to, breadth first.
    pub(crate) fn all(self) -> Vec<Wme<'a>> {
        let memory = self.memory;
        let mut objects: IndexSet<ObjectId> = memory.states.iter().copied().collect();
        let mut elements = Vec::new();
        let mut next = 0;
        while let Some(&object) = objects.get_index(next) {
            next += 1;
            for element in memory.augmentations(object) {
                let record = &memory.elements[element];
                objects.extend([record.attribute, record.value].into_iter().filter_map(object_of));
                elements.push(self.wme(element));
            }
        }
        elements
    }
}
