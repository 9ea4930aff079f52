//! Turns "this is what I see now" into changes on the input link.

use std::{
    marker::PhantomData,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use super::unread::Argument;
use crate::{
    knowledge::Knowledge,
    link::Names,
    log::{Stroke, Tape},
    memory::{Element, ElementId, ObjectId, Origin, TOP, object_of, value_of},
    mind::Mind,
    packing::packable,
    plan::Attention,
    symbol::{Identifier, Symbol},
    symbol_table::SharedSymbols,
    value::Value,
};

/// One element of a reading. Its key tells it from others of the same object and attribute.
#[derive(Clone, Copy)]
pub(crate) struct Sensed {
    pub(crate) key: u64,
    pub(crate) element: ElementId,
    /// Whether the value is an object that belongs to this element, rather than a constant or a link.
    pub(crate) owns: bool,
}

packable!(Sensed { element; key: 8, owns: 1 });

/// What the agent sensed last, in the order in which it was written.
///
/// A game writes much the same in much the same order each tick, so the next entry is nearly always the one wanted,
/// and an unchanged sensor costs two comparisons and no hashing.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    /// An entry loses its element when the new reading takes it over.
    pub(crate) entries: Vec<Sensed>,
    next: usize,
    /// Whether to leave out what no rule could read.
    pub(crate) is_selective: bool,
}

/// An object of the current reading, to be linked to or written again later in the same reading.
#[derive(Clone, Copy, Debug)]
pub struct Spot<'reading>(Place, PhantomData<&'reading ()>);

/// Where an object of the current reading is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    /// Its place in the reading. The input link has none, nor has an object that no rule could read.
    entry: Option<u32>,
    focus: Focus,
    /// Its number on the tape, if it is there.
    taped: u32,
    /// The number of the unread call that made it, or 0.
    unread: u32,
}

/// Writes one object of the input link. Whatever a reading does not write again is no longer sensed.
///
/// A value that is written again unchanged keeps its element, so rules that match it do not fire again.
pub struct Senses<'a, 'reading> {
    knowledge: &'a Knowledge,
    mind: &'a mut Mind,
    tape: Option<&'a mut Tape>,
    object: ObjectId,
    place: Place,
    reading: PhantomData<&'reading ()>,
}

/// How much of an object is worth sensing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Focus {
    Everything,
    /// The attributes in this entry of the knowledge's attention.
    Part(u32),
    Nothing,
}

impl Focus {
    fn on(attention: &[Attention], entry: usize) -> Self {
        if attention[entry].whole { Self::Everything } else { Self::Part(entry as u32) }
    }

    /// The focus on the input link, and for each entry of the attention the focus on each of its attributes.
    pub(crate) fn tables(attention: &[Attention], symbols: &SharedSymbols) -> (Self, Box<[Names<Self>]>) {
        let table = |entry: &Attention| {
            let named = |(&attribute, &child): (&Value, &usize)| {
                Some((symbols.get(attribute.as_shared()?).as_text()?, attribute, Self::on(attention, child)))
            };
            Names::new(&Vec::from_iter(entry.children.iter().filter_map(named)))
        };
        (Self::on(attention, 0), attention.iter().map(table).collect())
    }

    /// How much is worth sensing of what one of the object's attributes leads to, and the attribute if that has been found.
    #[inline(always)]
    fn within(self, knowledge: &Knowledge, attribute: &str) -> (Self, Option<Value>) {
        let Self::Part(entry) = self else { return (self, None) };
        let found = knowledge.attention.1[entry as usize].find(attribute);
        found.map_or((Self::Nothing, None), |(attribute, focus)| (focus, Some(attribute)))
    }
}

impl Mind {
    pub(crate) fn sense(
        &mut self,
        knowledge: &Knowledge,
        mut tape: Option<&mut Tape>,
        write: impl for<'a, 'reading> FnOnce(&mut Senses<'a, 'reading>),
    ) {
        self.take_news(knowledge);
        self.reading.next = 0;
        self.scratch.unread.clear();
        let focus = if self.reading.is_selective { knowledge.attention.0 } else { Focus::Everything };
        let (object, place) = (self.input_link, Place { entry: None, focus, taped: 0, unread: 0 });
        let senses =
            &mut Senses { knowledge, mind: self, tape: tape.as_deref_mut(), object, place, reading: PhantomData };
        // If the host panics, the reading ends there, so that the agent and its log stay sound.
        let outcome = catch_unwind(AssertUnwindSafe(|| write(senses)));
        tape.into_iter().for_each(Tape::end_reading);
        for index in 0..self.reading.entries.len() {
            if let Some(element) = self.reading.entries[index].element.get() {
                self.unsense(element);
            }
        }
        let entries = &mut self.reading.entries;
        entries.clear();
        entries.reserve_exact(self.scratch.reading.len().next_multiple_of(16));
        entries.append(&mut self.scratch.reading);
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
    }

    /// An entry holds its element, which the collector may have taken: a reading can overwrite an object that it has
    /// already filled.
    fn unsense(&mut self, element: ElementId) {
        if self.memory.elements[element].is_present() {
            self.remove_input(element);
        }
        self.memory.release(element);
    }
}

impl<'reading> Senses<'_, 'reading> {
    /// Senses a single value.
    pub fn set<'v>(&mut self, attribute: &str, value: impl Into<Symbol<'v>>) -> &mut Self {
        self.constant(Stroke::Set, attribute, value.into());
        self
    }

    /// Like [`set`](Self::set), but an equal value also counts as new, so rules that match it fire again.
    pub fn renew<'v>(&mut self, attribute: &str, value: impl Into<Symbol<'v>>) -> &mut Self {
        self.constant(Stroke::Renew, attribute, value.into());
        self
    }

    /// Senses one of several values of an attribute.
    pub fn add<'v>(&mut self, attribute: &str, value: impl Into<Symbol<'v>>) -> &mut Self {
        self.constant(Stroke::Add, attribute, value.into());
        self
    }

    /// Senses a single object, which keeps its identifier for as long as it is sensed.
    pub fn object(&mut self, attribute: &str) -> Senses<'_, 'reading> {
        self.child(Stroke::Object, attribute, 0)
    }

    /// Senses one of a set of objects. It keeps its identifier for as long as its key is sensed, so to renew a whole
    /// object, give it a new key.
    pub fn member(&mut self, attribute: &str, key: u64) -> Senses<'_, 'reading> {
        self.child(Stroke::Member, attribute, key)
    }

    fn child(&mut self, stroke: Stroke, attribute: &str, key: u64) -> Senses<'_, 'reading> {
        let (focus, known) = self.within(attribute);
        let taped = self.note(focus, stroke, attribute, key, None);
        if focus == Focus::Nothing {
            let unread = self.mind.scratch.unread.push(stroke, self.place, attribute, Argument::Key(key), taped);
            return self.enter(Place { entry: None, focus, taped, unread });
        }
        let index = match self.claim(attribute, known, key) {
            Ok(index) if self.mind.scratch.reading[index].owns => index,
            claimed => {
                let object = self.mind.memory.new_object(Identifier::letter_for(attribute), TOP);
                self.put(claimed, key, value_of(object), true)
            }
        };
        self.enter(Place { entry: Some(index as u32), focus, taped, unread: 0 })
    }

    /// Whether this attribute would reach the rules or a log. If not, it need not be worked out.
    pub fn reads(&self, attribute: &str) -> bool {
        self.tape.as_ref().is_some_and(|tape| tape.takes_all) || self.rules_read(attribute)
    }

    /// Whether this attribute would reach the rules. Nothing that only a log wants may change how a game goes.
    #[doc(hidden)] // For the body.
    pub fn rules_read(&self, attribute: &str) -> bool {
        self.place.focus.within(self.knowledge, attribute).0 != Focus::Nothing || !self.mind.reading.is_selective
    }

    /// What is [`within`](Focus::within) an attribute of this object.
    #[inline(always)]
    fn within(&mut self, attribute: &str) -> (Focus, Option<Value>) {
        let found = self.place.focus.within(self.knowledge, attribute);
        if found.0 == Focus::Nothing && !self.mind.reading.is_selective {
            self.catch_up();
            return (Focus::Everything, None);
        }
        found
    }

    /// Puts a call on the tape, if there is one and it wants the call. Returns its number there, or 0.
    #[inline(always)]
    fn note(&mut self, focus: Focus, stroke: Stroke, attribute: &str, key: u64, value: Option<Symbol<'_>>) -> u32 {
        match &mut self.tape {
            Some(tape) if tape.takes_all || focus != Focus::Nothing => {
                tape.note(stroke, self.place.taped, attribute, key, value)
            }
            _ => 0,
        }
    }

    /// This object, for [`link`](Self::link) and [`at`](Self::at).
    pub fn spot(&self) -> Spot<'reading> {
        Spot(self.place, PhantomData)
    }

    /// Senses that an attribute leads to an object written elsewhere in this reading.
    ///
    /// If that lets the rules of a [selective](crate::Agent::selective) agent reach what it has left out, it senses all
    /// of this reading after all, and all of every later one.
    pub fn link(&mut self, attribute: &str, Spot(mut to, _): Spot<'reading>) -> &mut Self {
        let (focus, _) = self.within(attribute);
        if focus == Focus::Nothing {
            let taped = self.note(focus, Stroke::Link, attribute, to.taped.into(), None);
            self.mind.scratch.unread.push(Stroke::Link, self.place, attribute, Argument::Target(to), taped);
            return self;
        }
        if to.focus != Focus::Everything {
            self.stop_selecting();
            to = self.in_full(to);
        }
        self.note(focus, Stroke::Link, attribute, to.taped.into(), None);
        let value = value_of(self.resolve(to));
        match self.claim(attribute, None, 0) {
            Ok(index) if self.current(index).value == value => {}
            claimed => _ = self.put(claimed, 0, value, false),
        }
        self
    }

    /// Carries out the calls that no rule could read until now.
    #[cold]
    fn stop_selecting(&mut self) {
        if !std::mem::take(&mut self.mind.reading.is_selective) {
            return;
        }
        let unread = std::mem::take(&mut self.mind.scratch.unread);
        let has_them = self.tape.take_if(|tape| tape.takes_all);
        for (stroke, owner, attribute, argument, taped) in unread.iter() {
            let mut owner = self.enter(self.in_full(owner));
            let mut made = owner.place;
            match argument {
                Argument::Constant(symbol) => owner.constant(stroke, attribute, symbol),
                Argument::Key(key) => made = owner.child(stroke, attribute, key).place,
                Argument::Target(to) => _ = owner.link(attribute, Spot(to, PhantomData)),
            }
            self.mind.scratch.unread.made.push(if has_them.is_some() { Place { taped, ..made } } else { made });
        }
        self.tape = has_them.or(self.tape.take());
    }

    /// Where an object is, now that the agent has [stopped selecting](Self::stop_selecting).
    fn in_full(&self, place: Place) -> Place {
        let made = (place.unread as usize).checked_sub(1).and_then(|call| self.mind.scratch.unread.made.get(call));
        made.copied().unwrap_or(Place { focus: Focus::Everything, ..place })
    }

    /// The agent has stopped selecting since this object was begun.
    #[cold]
    fn catch_up(&mut self) {
        self.place = self.in_full(self.place);
        self.object = self.resolve(self.place);
    }

    /// Goes on writing an object from elsewhere in this reading.
    pub fn at(&mut self, spot: Spot<'reading>) -> Senses<'_, 'reading> {
        self.enter(spot.0)
    }

    fn enter(&mut self, place: Place) -> Senses<'_, 'reading> {
        let (knowledge, object) = (self.knowledge, self.resolve(place));
        Senses { knowledge, mind: self.mind, tape: self.tape.as_deref_mut(), object, place, reading: PhantomData }
    }

    fn resolve(&self, place: Place) -> ObjectId {
        let entry = place.entry.and_then(|index| self.mind.scratch.reading.get(index as usize));
        entry
            .and_then(|entry| object_of(self.mind.memory.elements[entry.element].value))
            .unwrap_or(self.mind.input_link)
    }

    fn current(&self, index: usize) -> &Element {
        &self.mind.memory.elements[self.mind.scratch.reading[index].element]
    }

    #[inline(always)]
    fn symbol(&self, value: Value) -> Symbol<'_> {
        self.mind.memory.symbol(&self.knowledge.symbols, value)
    }

    /// An identifier from elsewhere means nothing to this agent, so it is sensed as its name.
    #[inline(always)]
    fn value(&mut self, symbol: Symbol<'_>) -> Value {
        let (memory, symbols) = (&mut self.mind.memory, &self.knowledge.symbols);
        match symbol {
            Symbol::Identifier(name) => memory.constant(symbols, Symbol::Text(&name.to_string())),
            constant => memory.constant(symbols, constant),
        }
    }

    fn constant(&mut self, stroke: Stroke, attribute: &str, symbol: Symbol<'_>) {
        let (focus, known) = self.within(attribute);
        let taped = self.note(focus, stroke, attribute, 0, Some(symbol));
        if focus == Focus::Nothing {
            self.mind.scratch.unread.push(stroke, self.place, attribute, Argument::Constant(symbol), taped);
            return;
        }
        let key = if stroke == Stroke::Add { self.value(symbol).key() } else { 0 };
        let claimed = self.claim(attribute, known, key);
        let old = claimed.ok().map(|index| self.current(index).value);
        // Comparing a string with the old one is quicker than looking it up.
        let value = match (symbol, old) {
            (Symbol::Text(_), Some(old)) if self.symbol(old) == symbol => old,
            _ => self.value(symbol),
        };
        if old != Some(value) || stroke == Stroke::Renew {
            self.put(claimed, key, value, false);
        }
    }

    /// Finds the element with this attribute and key, and returns its place in the new reading. If there is none,
    /// returns the attribute, which may be `known` already.
    #[inline(always)]
    fn claim(&mut self, attribute: &str, known: Option<Value>, key: u64) -> Result<usize, Value> {
        let next = self.mind.reading.next;
        if let Some(entry) =
            self.mind.reading.entries.get(next).filter(|entry| entry.key == key && entry.element.is_some())
        {
            let element = &self.mind.memory.elements[entry.element];
            if element.object == self.object
                && element.is_present()
                && known.map_or_else(
                    || self.symbol(element.attribute) == Symbol::Text(attribute),
                    |it| it == element.attribute,
                )
            {
                return Ok(self.take_over(next));
            }
        }
        let attribute = known.unwrap_or_else(|| self.value(Symbol::Text(attribute)));
        self.search(attribute, key)
    }

    fn search(&mut self, attribute: Value, key: u64) -> Result<usize, Value> {
        let mind = &*self.mind;
        let found = mind.memory.present(self.object, attribute).find_map(|element| {
            let index = mind.memory.elements[element].cause as usize;
            let is_at = |entries: &[Sensed]| {
                entries.get(index).is_some_and(|entry| entry.element == element && entry.key == key)
            };
            let is_old = is_at(&mind.reading.entries);
            (is_old || is_at(&mind.scratch.reading)).then_some((index, is_old))
        });
        found.map(|(index, is_old)| if is_old { self.take_over(index) } else { index }).ok_or(attribute)
    }

    #[inline(always)]
    fn take_over(&mut self, old: usize) -> usize {
        let mind = &mut *self.mind;
        let (entry, index) = (mind.reading.entries[old], mind.scratch.reading.len());
        mind.reading.entries[old].element = ElementId::NONE;
        mind.reading.next = old + 1;
        mind.memory.elements[entry.element].cause = index as u32;
        mind.scratch.reading.push(entry);
        index
    }

    /// Puts a new element in place of the claimed one, or at the end of the reading.
    fn put(&mut self, claimed: Result<usize, Value>, key: u64, value: Value, owns: bool) -> usize {
        let attribute = claimed.map_or_else(|attribute| attribute, |index| self.current(index).attribute);
        let mind = &mut *self.mind;
        let entry = Sensed { key, element: mind.memory.add(self.object, attribute, value, Origin::Input), owns };
        mind.memory.hold(entry.element);
        let index = claimed.unwrap_or(mind.scratch.reading.len());
        mind.memory.elements[entry.element].cause = index as u32;
        match mind.scratch.reading.get_mut(index) {
            Some(place) => {
                let old = std::mem::replace(place, entry);
                mind.unsense(old.element);
            }
            None => mind.scratch.reading.push(entry),
        }
        index
    }
}
