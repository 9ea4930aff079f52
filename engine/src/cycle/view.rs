//! A whole agent at one moment, to be read by logs and explanations.

use super::AgentState;
use crate::{
    compile::Knowledge,
    io::{MemoryView, Object, StackView},
    memory::ObjectId,
    symbol::{Symbol, Value},
};

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) knowledge: &'a Knowledge,
    pub(crate) state: &'a AgentState,
}

impl<'a> View<'a> {
    pub(crate) fn new(knowledge: &'a Knowledge, state: &'a AgentState) -> Self {
        Self { knowledge, state }
    }

    pub(crate) fn memory(self) -> MemoryView<'a> {
        MemoryView { symbols: &self.knowledge.symbols, memory: &self.state.memory }
    }

    pub(crate) fn stack(self) -> StackView<'a> {
        StackView { view: self.memory(), stack: &self.state.stack }
    }

    pub(crate) fn symbol(self, value: Value) -> Symbol<'a> {
        self.memory().symbol(value)
    }

    pub(crate) fn object(self, object: ObjectId) -> Object<'a> {
        self.memory().object(object)
    }
}
