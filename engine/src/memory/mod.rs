//! Working memory: objects, their slots and the elements in them.
//!
//! An element's life: it is *filed* in a slot when a rule first says something about it; it becomes *present* when
//! its preferences allow; it is *discarded* from the slot; the matcher drops its tokens; and its record is freed when
//! the last backtrace lets go. Changes wait in `added` and `removed` until the matcher takes them in one batch.
//!
//! Records are reference-counted. To *hold* one is to add a reference, and to *release* it is to take that away.

pub(crate) mod handles;
mod links;
mod long_term;
mod printout;
mod records;
mod slots;
mod value_index;

use foldhash::fast::FixedState;

pub use printout::{PrintOptions, WorkingMemory};
pub(crate) use {
    handles::{InstantiationId, PreferenceId, TokenId},
    records::*,
};

use crate::{
    program::Relation,
    store::{Arena, trade},
    symbol::{Identifier, OwnSymbols, SharedSymbols, Symbol, Unpacked, Value, inline_or_key, word},
};

/// One agent's working memory.
#[derive(Clone)]
pub(crate) struct Memory {
    pub(crate) objects: Arena<ObjectRecord>,
    pub(crate) slots: Arena<Slot>,
    pub(crate) elements: Arena<WmeRecord>,
    /// The states, from the top down.
    pub(crate) states: Vec<ObjectId>,
    /// Its slots hold the tokens that wait for elements of any object.
    pub(crate) everywhere: ObjectId,
    /// Its slots hold the tokens that wait for any object to get a certain attribute and value.
    pub(crate) value_watchers: ObjectId,
    /// The attributes that tokens of either of those two have ever waited for.
    pub(crate) awaited: AttributeFilter,
    pub(crate) value_index: Option<Box<value_index::ValueIndex>>,
    pub(crate) long_term: Option<Box<long_term::LongTermMarks>>,
    pub(crate) added: Vec<WmeId>,
    pub(crate) removed: Vec<WmeId>,
    pub(crate) symbols: OwnSymbols,
    /// The last timetag given.
    pub(crate) clock: u64,
    table: slots::Table,
    wide: std::collections::HashMap<(SlotId, Value), WmeId, FixedState>,
    pending: links::Pending,
    /// For each letter, the last number given.
    pub(crate) numbers: [u64; 26],
}

/// A set of attributes in one word. It may seem to have some that were never put in it.
#[derive(Clone, Copy, Default)]
pub(crate) struct AttributeFilter(u64);

impl AttributeFilter {
    #[inline(always)]
    fn bit(attribute: Value) -> u64 {
        1 << (attribute.mixed() % u64::BITS)
    }

    pub(crate) fn insert(&mut self, attribute: Value) {
        self.0 |= if attribute == Value::ANY_ATTRIBUTE { u64::MAX } else { Self::bit(attribute) };
    }

    #[inline(always)]
    pub(crate) fn may_have(self, attribute: Value) -> bool {
        self.0 != 0 && self.0 & Self::bit(attribute) != 0
    }
}

/// Spare buffers for the changes that wait in a [`Memory`].
#[derive(Default)]
pub(crate) struct Queues {
    added: Vec<WmeId>,
    removed: Vec<WmeId>,
    pending: links::Pending,
}

impl Default for Memory {
    fn default() -> Self {
        let mut objects = Arena::default();
        let [everywhere, value_watchers] =
            [(); 2].map(|()| objects.insert(ObjectRecord { references: 1, ..ObjectRecord::default() }));
        Self {
            objects,
            everywhere,
            value_watchers,
            awaited: AttributeFilter::default(),
            value_index: None,
            long_term: None,
            slots: Arena::default(),
            elements: Arena::default(),
            states: Vec::new(),
            added: Vec::new(),
            removed: Vec::new(),
            symbols: OwnSymbols::default(),
            clock: 0,
            table: slots::Table::default(),
            wide: Default::default(),
            pending: links::Pending::default(),
            numbers: [0; 26],
        }
    }
}

impl Memory {
    /// Whether rules could meet an object. The others are the matcher's.
    pub(crate) fn is_named(&self, object: ObjectId) -> bool {
        object != self.everywhere && object != self.value_watchers
    }

    /// Searches all the objects for the one of this name.
    pub(crate) fn find_object(&self, name: Identifier) -> Option<ObjectId> {
        let is_it = |record: &ObjectRecord| record.name == name && record.references > 0;
        self.objects.all().find(|&(object, record)| is_it(record) && self.is_named(object)).map(|(object, _)| object)
    }

    /// The level of the bottom state.
    #[inline(always)]
    pub(crate) fn depth(&self) -> Level {
        self.states.len() as Level
    }

    /// The state at a level of the stack.
    #[inline(always)]
    pub(crate) fn state(&self, level: Level) -> ObjectId {
        self.states[usize::from(level - TOP)]
    }

    #[inline(always)]
    pub(crate) fn is_operator_slot(&self, object: ObjectId, attribute: Value) -> bool {
        attribute == word::OPERATOR && self.objects[object].flags.contains(ObjectFlags::STATE)
    }

    /// Whether any element has been added or removed that the matcher has yet to see.
    #[inline(always)]
    pub(crate) fn has_changes(&self) -> bool {
        !(self.added.is_empty() && self.removed.is_empty())
    }

    /// Uses up a name. `letter` is an ASCII capital.
    #[inline]
    pub(crate) fn next_name(&mut self, letter: u8) -> Identifier {
        let number = &mut self.numbers[usize::from(letter - b'A')];
        *number += 1;
        Identifier::new(letter, *number)
    }

    /// The caller must mention the object in an element, or hold and release it.
    #[inline]
    pub(crate) fn new_object(&mut self, letter: u8, level: Level) -> ObjectId {
        let name = self.next_name(letter);
        self.objects.insert(ObjectRecord { name, level, flags: ObjectFlags::UNLINKED, ..ObjectRecord::default() })
    }

    #[inline(always)]
    pub(crate) fn hold_value(&mut self, value: Value) {
        if let Some(object) = object_of(value) {
            self.objects[object].references += 1;
        }
    }

    #[inline(always)]
    pub(crate) fn release_value(&mut self, value: Value) {
        if let Some(object) = object_of(value) {
            self.release_object(object);
        }
    }

    #[inline(always)]
    pub(crate) fn release_object(&mut self, object: ObjectId) {
        let record = &mut self.objects[object];
        record.references -= 1;
        if record.references == 0 {
            self.free_object(object);
        }
    }

    #[inline(never)]
    fn free_object(&mut self, object: ObjectId) {
        self.free_slots(object);
        self.objects.remove(object);
    }

    /// Makes the record of a new element and lists it in its slot. It is not yet present, so no rule can match it.
    #[inline(always)]
    pub(crate) fn file(&mut self, slot: SlotId, attribute: Value, value: Value, origin: Origin) -> WmeId {
        let (element, mut elements) = self.elements.claim();
        let home = &mut self.slots[slot];
        let mut objects = self.objects.records();
        let object = home.object;
        let next = std::mem::replace(&mut home.first_element, element);
        let owner = &mut objects[object];
        owner.references += 1;
        let state_level = if owner.flags.contains(ObjectFlags::STATE) { owner.level } else { 0 };
        for held in [attribute, value].into_iter().filter_map(object_of) {
            objects[held].references += 1;
        }
        self.clock += 1;
        elements[element] = WmeRecord {
            attribute,
            value,
            timetag: self.clock,
            object,
            slot,
            next,
            references: 1,
            state_level,
            flags: WmeFlags::FILED,
            origin,
            ..WmeRecord::default()
        };
        if next.is_some() {
            elements[next].previous = element;
        }
        if !home.count_in(origin) {
            self.index(slot, element);
        }
        element
    }

    #[inline(always)]
    pub(crate) fn make_present(&mut self, element: WmeId) {
        self.elements[element].flags |= WmeFlags::PRESENT;
        self.added.push(element);
    }

    /// Decides an element in favour of the preference that explains it. Returns false if it was present already.
    #[inline(always)]
    pub(crate) fn support(&mut self, element: WmeId, supporter: PreferenceId) -> bool {
        let record = &mut self.elements[element];
        let is_new = !record.is_present();
        record.set_supporter(supporter);
        record.flags = record.flags.difference(WmeFlags::CHANGED) | WmeFlags::PRESENT;
        if is_new {
            self.added.push(element);
        }
        is_new
    }

    /// Adds an element that needs no preference.
    pub(crate) fn add(&mut self, object: ObjectId, attribute: Value, value: Value, origin: Origin) -> WmeId {
        let slot = self.slot(object, attribute);
        let element = self.file(slot, attribute, value, origin);
        self.link(element);
        self.make_present(element);
        element
    }

    /// Makes the record of an element that has left working memory, but that a restored trace still names. The caller
    /// must hold it.
    pub(crate) fn add_departed(&mut self, object: ObjectId, attribute: Value, value: Value, origin: Origin) -> WmeId {
        for held in [value_of(object), attribute, value] {
            self.hold_value(held);
        }
        self.clock += 1;
        self.elements.insert(WmeRecord {
            object,
            attribute,
            value,
            timetag: self.clock,
            origin,
            ..WmeRecord::default()
        })
    }

    /// A record outside working memory that carries `value`. The caller holds it.
    pub(crate) fn loose(&mut self, value: Value) -> WmeId {
        self.hold_value(value);
        self.objects[self.everywhere].references += 1;
        let object = self.everywhere;
        let attribute = word::NIL;
        self.elements.insert(WmeRecord {
            attribute,
            value,
            object,
            references: 1,
            origin: Origin::Loose,
            ..WmeRecord::default()
        })
    }

    /// Takes a filed element out of its slot, and out of working memory if it was there.
    #[inline(never)]
    pub(crate) fn discard(&mut self, element: WmeId) {
        let mut elements = self.elements.records();
        let WmeRecord { slot, next, previous, flags, origin, value, .. } = elements[element];
        debug_assert!(flags.contains(WmeFlags::FILED));
        elements[element].flags = WmeFlags::empty();
        if next.is_some() {
            elements[next].previous = previous;
        }
        let home = &mut self.slots[slot];
        if previous.is_some() {
            elements[previous].next = next;
        } else {
            home.first_element = next;
        }
        if !home.count_out(origin) {
            self.unindex(slot, element);
        }
        if let Some(target) = object_of(value) {
            if flags.contains(WmeFlags::LINK) {
                self.unlink(element, target);
            } else {
                self.doubt_unlinked(target);
            }
        }
        self.removed.push(element);
    }

    #[inline(always)]
    pub(crate) fn hold(&mut self, element: WmeId) {
        self.elements[element].references += 1;
    }

    #[inline(always)]
    pub(crate) fn release(&mut self, element: WmeId) {
        let record = &mut self.elements[element];
        record.references -= 1;
        if record.references == 0 {
            self.free(element);
        }
    }

    #[inline(never)]
    fn free(&mut self, element: WmeId) {
        let WmeRecord { object, attribute, value, origin, cause, .. } = self.elements[element];
        self.elements.remove(element);
        if origin == Origin::Item || object_of(attribute).is_some() {
            self.release_rare(attribute, (origin == Origin::Item).then_some(WmeId::from_raw(cause)));
        }
        self.release_object(object);
        self.release_value(value);
    }

    /// What few elements hold: an identifier as their attribute, or an item's proposal.
    #[cold]
    fn release_rare(&mut self, attribute: Value, proposal: Option<WmeId>) {
        self.release_value(attribute);
        if let Some(proposal) = proposal {
            self.release(proposal);
        }
    }

    /// The elements filed in a slot, newest first.
    pub(crate) fn filed(&self, slot: SlotId) -> impl Iterator<Item = WmeId> {
        std::iter::successors(self.slots[slot].first_element.get(), |&element| self.elements[element].next.get())
    }

    /// An object's slots. Their order depends on the matcher, so nothing that rules can see may depend on it.
    pub(crate) fn slots_of(&self, object: ObjectId) -> impl Iterator<Item = SlotId> {
        std::iter::successors(self.objects[object].first_slot.get(), |&slot| self.slots[slot].next_of_object.get())
    }

    /// The elements filed under an object, in no defined order.
    pub(crate) fn filed_under(&self, object: ObjectId) -> impl Iterator<Item = WmeId> {
        self.slots_of(object).flat_map(|slot| self.filed(slot))
    }

    /// An object's elements in working memory, oldest first.
    pub(crate) fn augmentations(&self, object: ObjectId) -> Vec<WmeId> {
        let mut present: Vec<_> = self.filed_under(object).filter(|&e| self.elements[e].is_present()).collect();
        present.sort_unstable_by_key(|&element| self.elements[element].timetag);
        present
    }

    /// The elements in working memory with this identifier and attribute, newest first.
    pub(crate) fn present(&self, object: ObjectId, attribute: Value) -> impl Iterator<Item = WmeId> {
        let filed = self.find_slot(object, attribute).into_iter().flat_map(|slot| self.filed(slot));
        filed.filter(|&element| self.elements[element].is_present())
    }

    /// The elements in working memory with this identifier and attribute, oldest first.
    pub(crate) fn present_by_age(&self, object: ObjectId, attribute: Value) -> impl Iterator<Item = WmeId> {
        let oldest = self.find_slot(object, attribute).and_then(|slot| self.filed(slot).last());
        let filed = std::iter::successors(oldest, |&element| self.elements[element].previous.get());
        filed.filter(|&element| self.elements[element].is_present())
    }

    #[inline]
    pub(crate) fn symbol<'a>(&'a self, shared: &'a SharedSymbols, value: Value) -> Symbol<'a> {
        match value.unpack() {
            Unpacked::Integer(integer) => Symbol::Integer(integer),
            Unpacked::Float(float) => Symbol::Float(float),
            Unpacked::Identifier(object) => Symbol::Identifier(self.objects[ObjectId::from_raw(object)].name),
            Unpacked::Shared(index) => shared.get(index),
            Unpacked::Own(number) => self.symbols.get(number),
        }
    }

    /// Whether two values stand in a relation.
    pub(crate) fn relates(&self, shared: &SharedSymbols, left: Value, relation: Relation, right: Value) -> bool {
        if !relation.is_about_concepts() {
            return relation.holds(self.symbol(shared, left), self.symbol(shared, right));
        }
        let concept = |value| object_of(value).and_then(|object| self.concept_of(object)).map(Symbol::from);
        relation.holds(concept(left).unwrap_or(Symbol::Text("")), concept(right).unwrap_or(self.symbol(shared, right)))
    }

    /// A constant's value, unless this agent has never met it.
    pub(crate) fn find_constant(&self, shared: &SharedSymbols, constant: Symbol<'_>) -> Option<Value> {
        inline_or_key(constant).map_or_else(|key| shared.find(key).or_else(|| self.symbols.find(key)), Some)
    }

    #[inline]
    pub(crate) fn constant(&mut self, shared: &SharedSymbols, constant: Symbol<'_>) -> Value {
        inline_or_key(constant).unwrap_or_else(|key| {
            shared.find(key).or_else(|| self.symbols.find(key)).unwrap_or_else(|| self.symbols.insert(key))
        })
    }

    /// Whether enough unused slots or strings may have gathered to be worth [freeing](Self::tidy).
    #[inline(always)]
    pub(crate) fn is_untidy(&self) -> bool {
        self.table.wants_sweep() || self.symbols.wants_sweep(self.elements.peak())
    }

    /// `kept` are in use outside working memory.
    #[cold]
    pub(crate) fn tidy(&mut self, kept: impl Iterator<Item = Value>) {
        if self.table.wants_sweep() {
            self.sweep_slots();
        }
        if self.symbols.wants_sweep(self.elements.peak()) {
            let live = self.elements.all().filter(|(_, element)| element.references > 0);
            self.symbols.sweep(live.flat_map(|(_, element)| [element.attribute, element.value]).chain(kept));
        }
    }

    pub(crate) fn trade_queues(&mut self, spare: &mut Queues) {
        trade(&mut self.added, &mut spare.added);
        trade(&mut self.removed, &mut spare.removed);
        self.pending.trade(&mut spare.pending);
    }

    pub(crate) fn trim(&mut self) {
        self.elements.trim();
        self.slots.trim();
        self.objects.trim();
    }

    pub(crate) fn warm(&mut self) {
        self.elements.warm();
        self.slots.warm();
        self.objects.warm();
        self.table.warm();
    }

    pub(crate) fn bytes(&self) -> usize {
        let indexes = 24 * self.wide.len() + self.value_index.as_ref().map_or(0, |value_index| value_index.bytes());
        self.objects.bytes() + self.slots.bytes() + self.elements.bytes() + self.symbols.bytes() + indexes
    }
}
