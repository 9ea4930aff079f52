//! Working memory, as what has changed in it since the tick before.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use tercel::{Agent, Identifier, Symbol};

use super::packer::Packer;

/// A symbol that borrows nothing. A text is its place in a table.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Interned {
    Identifier(Identifier),
    Text(usize),
    Integer(i64),
    Float(u64),
}

/// The values of one attribute of one object, each with whether it is an acceptable preference.
#[derive(Default)]
struct Slot {
    before: Vec<(Interned, bool)>,
    now: Vec<(Interned, bool)>,
}

#[derive(Default)]
pub(super) struct MemoryTracker {
    texts: IndexSet<Box<str>, RandomState>,
    slots: IndexMap<(Identifier, Interned), Slot, RandomState>,
}

impl MemoryTracker {
    fn intern(&mut self, symbol: Symbol<'_>) -> Interned {
        match symbol {
            Symbol::Identifier(identifier) => Interned::Identifier(identifier),
            Symbol::Text(text) => {
                Interned::Text(self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0))
            }
            Symbol::Integer(integer) => Interned::Integer(integer),
            Symbol::Float(float) => Interned::Float(float.to_bits()),
        }
    }

    /// Writes an array with two items for each slot that has changed: its identifier and attribute, and then its values.
    ///
    /// One value stands alone, and none or several are an array. A value is spelled as in a rule, so that the text `|3|`
    /// is not the number.
    pub(super) fn write_changes(&mut self, agent: &Agent, packer: &mut Packer) {
        for element in agent.memory() {
            let (attribute, value) = (self.intern(element.attribute()), self.intern(element.value()));
            self.slots.entry((element.identifier(), attribute)).or_default().now.push((value, element.is_acceptable()));
        }
        let symbol = |interned| match interned {
            Interned::Identifier(identifier) => Symbol::Identifier(identifier),
            Interned::Text(place) => Symbol::Text(&self.texts[place]),
            Interned::Integer(integer) => Symbol::Integer(integer),
            Interned::Float(bits) => Symbol::Float(f64::from_bits(bits)),
        };
        let write_value = |packer: &mut Packer, &(value, is_acceptable): &(Interned, bool)| {
            let mark = if is_acceptable { " +" } else { "" };
            match symbol(value) {
                Symbol::Float(float) => packer.display(format_args!("{float}{mark}")),
                other => packer.display(format_args!("{}{mark}", other.spelled())),
            }
        };
        packer.list(|packer| {
            self.slots.retain(|&(identifier, attribute), slot| {
                slot.now.sort_unstable();
                if slot.now != slot.before {
                    packer.each([Symbol::Identifier(identifier), symbol(attribute)], Packer::display);
                    match &slot.now[..] {
                        [only] => write_value(packer, only),
                        values => packer.each(values, write_value),
                    }
                }
                std::mem::swap(&mut slot.before, &mut slot.now);
                slot.now.clear();
                !slot.before.is_empty()
            });
        });
    }
}
