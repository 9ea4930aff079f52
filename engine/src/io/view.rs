//! Read-only views into an agent: its stack, its objects and their elements.

use std::fmt;

use indexmap::IndexSet;

use crate::{
    decide::{Goal, GoalStack, Impasse, Outcome},
    memory::{Level, Memory, ObjectId, Origin, TOP, WmeId, WmeRecord, object_of},
    symbol::{Identifier, SharedSymbols, Symbol, Value, word},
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

    fn frame(self, level: Level) -> Frame<'a> {
        Frame { view: self.view, goal: self.stack.goal(level), level }
    }
}

impl<'a> MemoryView<'a> {
    pub(crate) fn symbol(self, value: Value) -> Symbol<'a> {
        self.memory.symbol(self.symbols, value)
    }

    pub(crate) fn object(self, object: ObjectId) -> Object<'a> {
        Object { view: self, object }
    }

    pub(crate) fn wme(self, element: WmeId) -> Wme<'a> {
        Wme { view: self, element }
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

/// An object in working memory.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    view: MemoryView<'a>,
    object: ObjectId,
}

impl<'a> Object<'a> {
    pub(crate) fn handle(self) -> ObjectId {
        self.object
    }

    /// Its name.
    pub fn identifier(self) -> Identifier {
        self.view.memory.objects[self.object].name
    }

    /// Its elements, oldest first.
    pub fn augmentations(self) -> impl Iterator<Item = Wme<'a>> {
        self.view.memory.augmentations(self.object).into_iter().map(move |element| self.view.wme(element))
    }

    /// Its elements in no defined order, which is quicker to get.
    pub fn unordered(self) -> impl Iterator<Item = Wme<'a>> {
        let memory = self.view.memory;
        let present = memory.filed_under(self.object).filter(|&element| memory.elements[element].is_present());
        present.map(move |element| self.view.wme(element))
    }

    /// The value of an attribute; of several, the newest.
    pub fn get(self, attribute: &str) -> Option<Symbol<'a>> {
        self.find(attribute).map(Wme::value)
    }

    /// The value of an attribute, if it is an object; of several values, the newest.
    pub fn object(self, attribute: &str) -> Option<Object<'a>> {
        self.find(attribute)?.object()
    }

    /// Its running activities, oldest first.
    pub(crate) fn running(self) -> impl Iterator<Item = Wme<'a>> {
        let running = self.view.memory.present_by_age(self.object, word::RUNNING);
        running.map(move |element| self.view.wme(element))
    }

    pub(crate) fn is_held(self) -> bool {
        self.newest(word::HELD).is_some()
    }

    fn find(self, attribute: &str) -> Option<Wme<'a>> {
        self.newest(self.view.memory.find_constant(self.view.symbols, Symbol::Text(attribute))?)
    }

    fn newest(self, attribute: Value) -> Option<Wme<'a>> {
        self.view.memory.present(self.object, attribute).next().map(|element| self.view.wme(element))
    }
}

/// A working memory element. It displays as Soar prints one.
#[derive(Clone, Copy)]
pub struct Wme<'a> {
    view: MemoryView<'a>,
    element: WmeId,
}

impl<'a> Wme<'a> {
    fn record(self) -> &'a WmeRecord {
        &self.view.memory.elements[self.element]
    }

    pub(crate) fn is_in(self, memory: &Memory) -> bool {
        std::ptr::eq(self.view.memory, memory)
    }

    pub(crate) fn element(self) -> WmeId {
        self.element
    }

    /// The object that it describes.
    pub fn identifier(self) -> Identifier {
        self.view.object(self.record().object).identifier()
    }

    /// Its attribute.
    pub fn attribute(self) -> Symbol<'a> {
        self.view.symbol(self.record().attribute)
    }

    /// Its value.
    pub fn value(self) -> Symbol<'a> {
        self.view.symbol(self.record().value)
    }

    /// Its value, if that is an object.
    pub fn object(self) -> Option<Object<'a>> {
        object_of(self.record().value).map(|object| self.view.object(object))
    }

    /// Whether it stands for a proposed operator, as `^operator O1 +`.
    pub fn is_acceptable(self) -> bool {
        self.record().origin == Origin::Proposal
    }

    /// A number that no other element of the agent has had, and that is higher for newer ones.
    pub fn timetag(self) -> u64 {
        self.record().timetag
    }
}

impl fmt::Display for Wme<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.is_acceptable() { " +" } else { "" };
        write!(f, "({} ^{} {}{mark})", self.identifier(), self.attribute(), self.value())
    }
}

/// One state of the goal stack.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    view: MemoryView<'a>,
    goal: &'a Goal,
    level: Level,
}

impl<'a> Frame<'a> {
    /// 0 for the top state.
    pub fn depth(self) -> usize {
        usize::from(self.level - TOP)
    }

    /// The state.
    pub fn state(self) -> Object<'a> {
        self.view.object(self.view.memory.state(self.level))
    }

    /// Why the state exists; `None` for the top state.
    pub fn impasse(self) -> Option<Impasse> {
        self.goal.impasse
    }

    /// The state's `^operator`, if one is selected.
    pub fn operator(self) -> Option<Wme<'a>> {
        self.goal.selected.get().map(|element| self.view.wme(element))
    }

    /// The selected operator's `^name`.
    pub fn operator_name(self) -> Option<Symbol<'a>> {
        self.operator()?.object()?.newest(word::NAME).map(Wme::value)
    }
}

/// What a decision did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// It selected the bottom state's operator.
    Operator,
    /// It made the bottom state.
    Impasse(Impasse),
    /// It left the bottom state without an operator or a substate.
    Wait,
}

/// A decision that has just been made.
#[derive(Clone, Copy)]
pub struct Decision<'a> {
    stack: StackView<'a>,
    number: u64,
    outcome: Outcome,
}

impl<'a> Decision<'a> {
    pub(crate) fn new(stack: StackView<'a>, number: u64, outcome: Outcome) -> Self {
        Self { stack, number, outcome }
    }

    /// Counted from 1.
    pub fn number(self) -> u64 {
        self.number
    }

    /// The bottom state, which is where the change is.
    pub fn frame(self) -> Frame<'a> {
        self.stack.frame(self.stack.view.memory.depth())
    }

    /// What it did. An operator that lost its proposal in the very decision that selected it counts as a wait.
    pub fn change(self) -> Change {
        match (self.frame().operator(), self.outcome, self.frame().impasse()) {
            (Some(_), ..) => Change::Operator,
            (None, Outcome::NewState, Some(impasse)) => Change::Impasse(impasse),
            _ => Change::Wait,
        }
    }

    /// The states, from the top down.
    pub fn stack(self) -> impl DoubleEndedIterator<Item = Frame<'a>> + ExactSizeIterator + Clone {
        self.stack.frames()
    }
}
