//! Takes the `provided` facts that Soar rules have put under `^known` onto the blackboard.

use super::evaluator::Evaluator;
use crate::{
    compile::{
        Knowledge,
        operators::{code::DefinitionKind, layout::OPEN},
    },
    cycle::Companion,
    memory::{ObjectId, Origin, object_of},
    symbol::{Symbol, Value, Word},
};

/// How deep the rules' own objects are followed, where the file may read anything of them.
const DEEPEST_OPEN: usize = 4;

struct Import<'a, 'e, 'l> {
    evaluator: &'a mut Evaluator<'e, 'l>,
    knowledge: &'a Knowledge,
    companion: &'a Companion,
    /// The blackboard's objects, by the twins that stand for them, once any is wanted.
    originals: Option<foldhash::HashMap<ObjectId, Word>>,
    has_changed: bool,
}

pub(super) fn import(evaluator: &mut Evaluator, knowledge: &Knowledge, companion: &Companion) {
    let code = evaluator.code;
    let mut import = Import { evaluator, knowledge, companion, originals: None, has_changed: false };
    for &place in &code.provided {
        let (name, definition) = code.definition(place);
        if let DefinitionKind::Provided(cell, shape) = definition.kind {
            import.field(companion.known, name, code.state_base + cell as usize, shape, 0);
        }
    }
    if import.has_changed {
        evaluator.note_change();
    }
}

impl Import<'_, '_, '_> {
    /// Gives a cell the values of an attribute.
    fn field(&mut self, object: ObjectId, attribute: &str, cell: usize, shape: u16, depth: usize) {
        let memory = &self.companion.state.memory;
        let attribute = memory.find_constant(&self.knowledge.symbols, Symbol::Text(attribute));
        let old = self.evaluator.heap().cells[cell];
        let base = self.evaluator.buffers.stack.len();
        for element in attribute.into_iter().flat_map(|attribute| memory.present_by_age(object, attribute)) {
            let record = &memory.elements[element];
            if record.origin != Origin::Input || depth > 0 {
                let place = self.evaluator.buffers.stack.len() - base;
                let value = self.value(record.value, old, place, shape, depth);
                self.evaluator.buffers.stack.extend((!value.is_missing()).then_some(value));
            }
        }
        let (heap, new) = (self.evaluator.heap(), &self.evaluator.buffers.stack[base..]);
        if old.count() == new.len() && heap.members(&old).iter().zip(new).all(|(&old, &new)| heap.is_same(old, new)) {
            return self.evaluator.buffers.stack.truncate(base);
        }
        self.has_changed = true;
        self.evaluator.blackboard.heap.cells[cell] = self.evaluator.pop_set(base);
    }

    /// An object keeps the row that it has among `old`, where it is most likely at the same `place`.
    fn value(&mut self, value: Value, old: Word, place: usize, shape: u16, depth: usize) -> Word {
        let (memory, layout) = (&self.companion.state.memory, &self.evaluator.code.layout);
        self.evaluator.steps += 1;
        let Some(object) = object_of(value) else {
            return self.evaluator.blackboard.heap.constant(layout, memory.symbol(&self.knowledge.symbols, value));
        };
        let companion = self.companion;
        let originals = self.originals.get_or_insert_with(|| {
            let current = companion.twins.values().filter(|it| it.showing == companion.showings && it.is_alive(memory));
            current.map(|twin| (twin.object, twin.value)).collect()
        });
        if let Some(&original) = originals.get(&object) {
            return original;
        } else if self.evaluator.is_exhausted() {
            return Word::MISSING;
        }
        let (name, blackboard) = (memory.objects[object].name, &mut *self.evaluator.blackboard);
        let key = u64::from(name.letter()) << 56 | name.number();
        let members = blackboard.heap.members(&old);
        let mut rows = members.get(place).into_iter().chain(members);
        let row = match rows.find(|&&row| row.has_shape(shape) && blackboard.heap.key(row) == key) {
            Some(&row) => row,
            None => {
                let born = blackboard.next_birth();
                blackboard.heap.new_object(layout, shape, key, born)
            }
        };
        if !row.is_missing() {
            self.fields(object, row, depth + 1);
        }
        row
    }

    fn fields(&mut self, object: ObjectId, row: Word, depth: usize) {
        let (memory, layout) = (&self.companion.state.memory, &self.evaluator.code.layout);
        let shape = layout.shape(row.shape());
        for field in &shape.fields {
            self.field(
                object,
                layout.text(field.name as usize),
                row.row() + usize::from(field.offset),
                field.shape,
                depth,
            );
        }
        if !shape.is_open || depth > DEEPEST_OPEN {
            return;
        }
        let attribute = |element| memory.symbol(&self.knowledge.symbols, memory.elements[element].attribute).as_text();
        let had = self.evaluator.heap().other_fields(layout, row).map(|(name, _)| name.to_owned());
        let has = memory.augmentations(object).into_iter().filter_map(attribute).map(String::from);
        let names: indexmap::IndexSet<_> = had.chain(has).filter(|name| shape.find(name).is_none()).collect();
        for name in names {
            let heap = &mut self.evaluator.blackboard.heap;
            let cell = heap.field_cell(layout, row, &name).or_else(|| {
                let name = heap.text(layout, &name);
                heap.add_field(row, name)
            });
            cell.into_iter().for_each(|cell| self.field(object, &name, cell, OPEN, depth));
        }
    }
}
