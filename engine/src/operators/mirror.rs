//! Shows a blackboard's objects in Soar's working memory, as ordinary elements.
//!
//! Working memory is its own record of what has been shown: an object is compared with its elements, and only the
//! difference is changed. So a rule that matches an unchanged value does not fire again.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::evaluator::Evaluator;
use crate::{
    blackboard::Heap,
    compile::{
        Knowledge,
        operators::{
            code::{DefinitionKind, RuleNeeds},
            layout::record,
        },
    },
    cycle::{Companion, Twin},
    memory::{Level, ObjectId, Origin, TOP, WmeId, object_of, value_of},
    symbol::{Identifier, Symbol, Value, Word},
};

/// An element's attribute and value.
pub(super) type Pair = (Value, Value);
/// With more elements than this, an object's are indexed to be compared.
const FEW_ELEMENTS: usize = 16;

pub(super) struct Mirror<'a> {
    pub(super) knowledge: &'a Knowledge,
    pub(super) companion: &'a mut Companion,
    /// What the rules could read, or `None` to show everything.
    pub(super) needs: Option<&'a RuleNeeds>,
    /// Objects that have twins, whose fields have yet to be shown.
    pending: SmallVec<[(Word, ObjectId); 8]>,
}

impl<'a> Mirror<'a> {
    pub(super) fn new(knowledge: &'a Knowledge, companion: &'a mut Companion, needs: Option<&'a RuleNeeds>) -> Self {
        Self { knowledge, companion, needs, pending: SmallVec::new() }
    }

    pub(super) fn constant(&mut self, symbol: Symbol<'_>) -> Value {
        self.companion.state.memory.constant(&self.knowledge.symbols, symbol)
    }

    pub(super) fn text(&mut self, text: &str) -> Value {
        self.constant(Symbol::Text(text))
    }

    pub(super) fn shows(&self, attribute: &str) -> bool {
        self.needs.is_none_or(|needs| needs.reads(attribute))
    }

    /// A new object that a state at this level is about to lead to.
    pub(super) fn new_object(&mut self, letter: u8, level: Level) -> ObjectId {
        self.companion.state.memory.new_object(letter, level)
    }

    /// Shows the input link, and the definitions under `^known`.
    pub(super) fn show_all(&mut self, evaluator: &mut Evaluator) {
        self.companion.showings += 1;
        self.pending.push((Heap::INPUT_LINK, self.companion.state.input.object));
        let (code, known) = (evaluator.code, self.known());
        let mut pairs = SmallVec::<[Pair; 8]>::new();
        let mut show = |this: &mut Self, place: usize| {
            let (name, definition) = code.definition(place as u32);
            if !matches!(definition.kind, DefinitionKind::Provided(..)) {
                let value = evaluator.value(&definition.value);
                this.list(evaluator, name, value, &mut pairs);
            }
        };
        match self.needs {
            Some(needs) => needs.definitions.iter().for_each(|&place| show(self, place)),
            None => (0..code.definitions.len()).for_each(|place| show(self, place)),
        }
        self.update(known, |_| true, &pairs);
        self.show_pending(evaluator);
    }

    /// The top state's `^known`.
    pub(super) fn known(&mut self) -> ObjectId {
        if let Some(known) = self.companion.known.get() {
            return known;
        }
        let (attribute, memory) = (self.text("known"), &mut self.companion.state.memory);
        let shown =
            memory.present(memory.state(TOP), attribute).find(|&it| memory.elements[it].origin == Origin::Input);
        let known = shown.and_then(|element| object_of(memory.elements[element].value)).unwrap_or_else(|| {
            let known = memory.new_object(b'K', TOP);
            memory.add(memory.state(TOP), attribute, value_of(known), Origin::Input);
            known
        });
        self.companion.known = known;
        known
    }

    /// Lists an element for each member of a value. The objects among them are shown by
    /// [`show_pending`](Self::show_pending).
    pub(super) fn list(&mut self, evaluator: &Evaluator, name: &str, value: Word, pairs: &mut impl Extend<Pair>) {
        if value.is_missing() {
            return;
        }
        let attribute = self.text(name);
        for &member in evaluator.heap().members(&value) {
            let value = match evaluator.symbol(member) {
                Some(Symbol::Identifier(_)) => value_of(self.twin(evaluator, name, member)),
                Some(constant) => self.constant(constant),
                None => continue,
            };
            pairs.extend([(attribute, value)]);
        }
    }

    /// The object of working memory that stands for one of the blackboard's.
    fn twin(&mut self, evaluator: &Evaluator, attribute: &str, object: Word) -> ObjectId {
        let Companion { state, twins, held, showings, .. } = self.companion;
        let born = evaluator.heap().born(object);
        if born == 0 {
            return state.input.object;
        }
        let old = twins.get(&born).copied().filter(|twin| twin.is_alive(&state.memory));
        let handle =
            old.map_or_else(|| state.memory.new_object(Identifier::letter_for(attribute), TOP), |it| it.object);
        if old.is_none_or(|old| old.showing != *showings) {
            // It may be asked for again before an element mentions it.
            state.memory.objects[handle].references += 1;
            held.push(handle);
            let name = state.memory.objects[handle].name;
            twins.insert(born, Twin { object: handle, name, showing: *showings, value: object });
            self.pending.push((object, handle));
        }
        handle
    }

    /// Shows the fields of the objects that have been listed, and of all that those lead to.
    pub(super) fn show_pending(&mut self, evaluator: &mut Evaluator) {
        let layout = &evaluator.code.layout;
        let mut pairs = SmallVec::<[Pair; 8]>::new();
        while let Some((object, twin)) = self.pending.pop() {
            pairs.clear();
            let (heap, shape) = (evaluator.heap(), layout.shape(object.shape()));
            // A record's key is what an author knows it by. Its other private fields mean nothing to anyone.
            let is_hidden = |name: &str| {
                shape.memory.is_some()
                    && record::NAMES.contains(&name)
                    && name.starts_with(':')
                    && name != record::name(record::KEY)
            };
            for field in &shape.fields {
                if field.is_mirrored || self.needs.is_none() && !is_hidden(layout.text(field.name as usize)) {
                    let value = heap.cells[object.row() + usize::from(field.offset)];
                    self.list(evaluator, layout.text(field.name as usize), value, &mut pairs);
                }
            }
            for (name, value) in heap.other_fields(layout, object) {
                if self.shows(name) {
                    self.list(evaluator, name, value, &mut pairs);
                }
            }
            evaluator.steps += 4 + pairs.len() as u64;
            self.update(twin, |_| true, &pairs);
        }
        let Companion { state, held, .. } = self.companion;
        held.drain(..).for_each(|object| state.memory.release_object(object));
    }

    /// Shows an element that the object does not have yet.
    pub(super) fn add(&mut self, object: ObjectId, (attribute, value): Pair) {
        self.companion.disturb();
        self.companion.state.memory.add(object, attribute, value, Origin::Input);
    }

    /// Makes the elements that have been shown of an object, and that `is_ours` picks, into these.
    pub(super) fn update(&mut self, object: ObjectId, is_ours: impl Fn(Pair) -> bool, wanted: &[Pair]) {
        let memory = &self.companion.state.memory;
        let index = (wanted.len() > FEW_ELEMENTS)
            .then(|| HashMap::from_iter(wanted.iter().enumerate().rev().map(|(place, pair)| (pair, place))));
        let place_of = |pair: Pair| match &index {
            Some(index) => index.get(&pair).copied(),
            None => wanted.iter().position(|&it| it == pair),
        };
        let mut is_there = SmallVec::<[bool; FEW_ELEMENTS]>::from_elem(false, wanted.len());
        let (mut gone, mut new) = (SmallVec::<[WmeId; 8]>::new(), SmallVec::<[Pair; 8]>::new());
        for slot in memory.slots_of(object) {
            for element in memory.filed(slot) {
                let record = &memory.elements[element];
                let pair = (record.attribute, record.value);
                if record.origin == Origin::Input && record.is_present() && is_ours(pair) {
                    match place_of(pair) {
                        Some(place) => is_there[place] = true,
                        None => gone.push(element),
                    }
                }
            }
        }
        for (place, &pair) in wanted.iter().enumerate() {
            if !is_there[place] && place_of(pair) == Some(place) {
                new.push(pair);
            }
        }
        if gone.is_empty() && new.is_empty() {
            return;
        }
        // The order of an object's slots depends on the matcher, which must not reach the rules.
        gone.sort_unstable_by_key(|&element| memory.elements[element].timetag);
        self.companion.disturb();
        let mut decider = self.companion.state.decider(self.knowledge);
        for (attribute, value) in new {
            decider.memory.add(object, attribute, value, Origin::Input);
        }
        for element in gone {
            if decider.memory.elements[element].is_present() {
                decider.remove_input(element);
            }
        }
    }
}
