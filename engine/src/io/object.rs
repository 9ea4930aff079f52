//! Read-only views of objects and their elements, whether those are in working memory or on a blackboard.

use std::fmt;

use rayon::iter::Either;

use super::MemoryView;
use crate::{
    blackboard::{Given, Heap},
    compile::operators::layout::Layout,
    memory::{Memory, ObjectId, Origin, WmeId, WmeRecord, object_of},
    symbol::{Identifier, Symbol, Value, Word, word},
};

/// An object in working memory.
#[derive(Clone, Copy)]
pub struct Object<'a>(Body<'a>);

#[derive(Clone, Copy)]
enum Body<'a> {
    Rules(MemoryView<'a>, ObjectId),
    /// The parameters of an operator's command.
    Command(Given<'a>),
    /// An object that such a command leads to.
    Row(&'a Layout, &'a Heap, Word),
}

/// A working memory element. It displays as Soar prints one.
#[derive(Clone, Copy)]
pub struct Wme<'a>(Element<'a>);

#[derive(Clone, Copy)]
enum Element<'a> {
    Rules(MemoryView<'a>, WmeId),
    Typed(Field<'a>),
}

/// One value of a field on a blackboard.
#[derive(Clone, Copy)]
struct Field<'a> {
    layout: &'a Layout,
    heap: &'a Heap,
    owner: Identifier,
    attribute: &'a str,
    value: Word,
}

impl<'a> Object<'a> {
    #[inline(always)]
    pub(super) fn in_memory(view: MemoryView<'a>, object: ObjectId) -> Self {
        Self(Body::Rules(view, object))
    }

    #[inline(always)]
    pub(super) fn of_command(command: Given<'a>) -> Self {
        Self(Body::Command(command))
    }

    /// The operator's command whose parameters it holds, if it is such an object.
    #[inline(always)]
    pub(super) fn given(self) -> Option<Given<'a>> {
        if let Body::Command(command) = self.0 { Some(command) } else { None }
    }

    /// Its record in working memory, or none.
    pub(crate) fn handle(self) -> ObjectId {
        if let Body::Rules(_, object) = self.0 { object } else { ObjectId::NONE }
    }

    /// Its name.
    #[inline]
    pub fn identifier(self) -> Identifier {
        match self.0 {
            Body::Rules(view, object) => view.memory.objects[object].name,
            Body::Command(command) => command.identifier(),
            Body::Row(_, heap, object) => heap.identifier(object),
        }
    }

    /// The long-term identifier of the concept in semantic memory that it is an instance of.
    pub fn concept(self) -> Option<u32> {
        if let Body::Rules(view, object) = self.0 { view.memory.concept_of(object) } else { None }
    }

    /// Its elements, oldest first.
    pub fn augmentations(self) -> impl Iterator<Item = Wme<'a>> {
        match self.0 {
            Body::Rules(view, object) => {
                Either::Left(view.memory.augmentations(object).into_iter().map(move |it| view.wme(it)))
            }
            _ => Either::Right(self.unordered()),
        }
    }

    /// Its elements in no defined order, which is quicker to get.
    #[inline(always)]
    pub fn unordered(self) -> impl Iterator<Item = Wme<'a>> {
        let owner = self.identifier();
        let typed =
            move |layout, heap, attribute, value| Wme(Element::Typed(Field { layout, heap, owner, attribute, value }));
        match self.0 {
            Body::Rules(view, object) => {
                let present = view.memory.filed_under(object).filter(move |&it| view.memory.elements[it].is_present());
                Either::Left(present.map(move |element| view.wme(element)))
            }
            Body::Command(command) => {
                let places = 0..command.signature.parameters.len();
                Either::Right(Either::Left(places.map(move |place| Wme::of_parameter(command, place))))
            }
            Body::Row(layout, heap, object) => {
                let shown = heap.fields(layout, object).filter(|(name, _)| !name.starts_with(':'));
                let members = |(name, set): (&'a str, Word)| {
                    Vec::from_iter(heap.members(&set).iter().map(|&it| typed(layout, heap, name, it)))
                };
                Either::Right(Either::Right(Vec::from_iter(shown.flat_map(members)).into_iter()))
            }
        }
    }

    /// The value of an attribute; of several, the newest.
    #[inline(always)]
    pub fn get(self, attribute: &str) -> Option<Symbol<'a>> {
        match self.0 {
            Body::Command(command) => command.get(attribute),
            _ => self.find(attribute).map(Wme::value),
        }
    }

    /// The value of an attribute, if it is an object; of several values, the newest.
    pub fn object(self, attribute: &str) -> Option<Object<'a>> {
        self.find(attribute)?.object()
    }

    /// Its running activities, oldest first.
    pub(crate) fn running(self) -> impl Iterator<Item = Wme<'a>> {
        let own = if let Body::Rules(view, object) = self.0 { Some((view, object)) } else { None };
        own.into_iter().flat_map(|(view, it)| view.memory.present_by_age(it, word::RUNNING).map(move |it| view.wme(it)))
    }

    fn find(self, attribute: &str) -> Option<Wme<'a>> {
        match self.0 {
            Body::Rules(view, _) => self.newest(view.memory.find_constant(view.symbols, Symbol::Text(attribute))?),
            _ => self.unordered().filter(|it| it.attribute() == Symbol::Text(attribute)).last(),
        }
    }

    /// The newest element with one of the architecture's attributes, which only working memory has.
    pub(super) fn newest(self, attribute: Value) -> Option<Wme<'a>> {
        let Body::Rules(view, object) = self.0 else { return None };
        view.memory.present(object, attribute).next().map(|element| view.wme(element))
    }
}

impl<'a> Wme<'a> {
    #[inline(always)]
    pub(super) fn in_memory(view: MemoryView<'a>, element: WmeId) -> Self {
        Self(Element::Rules(view, element))
    }

    /// The parameter at this place in an operator's command.
    #[inline(always)]
    pub(super) fn of_parameter(command: Given<'a>, place: usize) -> Self {
        let (attribute, value) = command.parameter(place);
        let (layout, heap) = (&command.code.layout, &command.blackboard.heap);
        Self(Element::Typed(Field { layout, heap, owner: command.identifier(), attribute, value }))
    }

    fn record(self) -> Option<&'a WmeRecord> {
        if let Element::Rules(view, element) = self.0 { Some(&view.memory.elements[element]) } else { None }
    }

    pub(crate) fn is_in(self, memory: &Memory) -> bool {
        matches!(self.0, Element::Rules(view, _) if std::ptr::eq(view.memory, memory))
    }

    /// Its record in working memory, or none.
    pub(crate) fn element(self) -> WmeId {
        if let Element::Rules(_, element) = self.0 { element } else { WmeId::NONE }
    }

    /// The object that it describes.
    pub fn identifier(self) -> Identifier {
        match self.0 {
            Element::Rules(view, element) => view.object(view.memory.elements[element].object).identifier(),
            Element::Typed(field) => field.owner,
        }
    }

    /// Its attribute.
    #[inline(always)]
    pub fn attribute(self) -> Symbol<'a> {
        match self.0 {
            Element::Rules(view, element) => view.symbol(view.memory.elements[element].attribute),
            Element::Typed(field) => Symbol::Text(field.attribute),
        }
    }

    /// Its value.
    #[inline(always)]
    pub fn value(self) -> Symbol<'a> {
        match self.0 {
            Element::Rules(view, element) => view.symbol(view.memory.elements[element].value),
            Element::Typed(field) => field.heap.symbol(field.layout, field.value).unwrap_or(Symbol::Text("")),
        }
    }

    /// Its value, if that is an object.
    #[inline(always)]
    pub fn object(self) -> Option<Object<'a>> {
        match self.0 {
            Element::Rules(view, element) => object_of(view.memory.elements[element].value).map(|it| view.object(it)),
            Element::Typed(Field { layout, heap, value, .. }) => {
                value.is_object().then_some(Object(Body::Row(layout, heap, value)))
            }
        }
    }

    /// Whether it stands for a proposed operator, as `^operator O1 +`.
    pub fn is_acceptable(self) -> bool {
        self.record().is_some_and(|record| record.origin == Origin::Proposal)
    }

    /// Whether the host has added it, and not a rule or the engine.
    pub fn is_input(self) -> bool {
        self.record().is_some_and(|record| record.origin == Origin::Input)
    }

    /// A number that no other element of the agent has had, and that is higher for newer ones. What an operator file senses,
    /// knows and commands has no such history, so its numbers only hold until the agent next changes.
    pub fn timetag(self) -> u64 {
        self.record().map_or(0, |record| record.timetag)
    }
}

impl fmt::Display for Wme<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.is_acceptable() { " +" } else { "" };
        write!(f, "({} ^{} {}{mark})", self.identifier(), self.attribute(), self.value())
    }
}
