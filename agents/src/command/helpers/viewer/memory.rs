//! Working memory, as what has changed in it since the tick before.

use std::cmp::Ordering;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use tercel::{Agent, Identifier, Symbol};

use super::packer::Packer;

/// A symbol that borrows nothing. A text is its place in a table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Interned {
    Identifier(Identifier),
    Text(usize),
    Integer(i64),
    Float(u64),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Element {
    attribute: Interned,
    value: Interned,
    is_acceptable: bool,
}

/// An object's elements, sorted.
#[derive(Default)]
struct Object {
    before: Vec<Element>,
    now: Vec<Element>,
}

impl Object {
    /// Each attribute whose values have changed, with the elements that it has now.
    fn changes(&self) -> Vec<(Interned, &[Element])> {
        let slots =
            |elements| <[Element]>::chunk_by(elements, |one, other| one.attribute == other.attribute).peekable();
        let (mut before, mut now, mut changes) = (slots(&self.before), slots(&self.now), Vec::new());
        loop {
            let order = match (before.peek(), now.peek()) {
                (Some(old), Some(new)) => old[0].attribute.cmp(&new[0].attribute),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (None, None) => return changes,
            };
            let old = before.next_if(|_| order.is_le()).unwrap_or_default();
            let new = now.next_if(|_| order.is_ge()).unwrap_or_default();
            changes.extend(old.iter().chain(new).next().filter(|_| old != new).map(|it| (it.attribute, new)));
        }
    }
}

#[derive(Default)]
pub(super) struct MemoryTracker {
    texts: IndexSet<Box<str>, RandomState>,
    /// Every object that has elements or is an element's value.
    objects: IndexMap<Identifier, (Object, Presence), RandomState>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Presence {
    #[default]
    New,
    Kept,
    Unseen,
}

impl MemoryTracker {
    fn intern(&mut self, symbol: Symbol<'_>) -> Interned {
        match symbol {
            Symbol::Identifier(identifier) => {
                self.object(identifier);
                Interned::Identifier(identifier)
            }
            Symbol::Text(text) => {
                Interned::Text(self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0))
            }
            Symbol::Integer(integer) => Interned::Integer(integer),
            Symbol::Float(float) => Interned::Float(float.to_bits()),
        }
    }

    fn symbol(&self, interned: Interned) -> Symbol<'_> {
        match interned {
            Interned::Identifier(identifier) => Symbol::Identifier(identifier),
            Interned::Text(place) => Symbol::Text(&self.texts[place]),
            Interned::Integer(integer) => Symbol::Integer(integer),
            Interned::Float(bits) => Symbol::Float(f64::from_bits(bits)),
        }
    }

    fn object(&mut self, identifier: Identifier) -> &mut Object {
        let (object, presence) = self.objects.entry(identifier).or_default();
        if *presence == Presence::Unseen {
            *presence = Presence::Kept;
        }
        object
    }

    /// A value is spelled as in a rule, so that the text `|3|` is not the number.
    fn write_value(&self, packer: &mut Packer, element: &Element) {
        let mark = if element.is_acceptable { " +" } else { "" };
        match self.symbol(element.value) {
            Symbol::Float(float) => packer.display(format_args!("{float}{mark}")),
            text @ Symbol::Text(_) => packer.display(format_args!("{}{mark}", text.spelled())),
            other => packer.display(format_args!("{other}{mark}")),
        }
    }

    /// Writes an array with these for each object that is new or has changed:
    ///
    /// - its identifier
    /// - an array of `new` or `old`, and the attributes that have changed
    /// - for each of those its one value, or else an array of its values
    ///
    /// Nothing is said of an object that has gone, since nothing leads to it any more.
    pub(super) fn write_changes(&mut self, agent: &Agent, packer: &mut Packer) {
        for element in agent.memory() {
            let (attribute, value) = (self.intern(element.attribute()), self.intern(element.value()));
            self.object(element.identifier()).now.push(Element {
                attribute,
                value,
                is_acceptable: element.is_acceptable(),
            });
        }
        self.objects.retain(|_, (object, presence)| {
            object.now.sort_unstable();
            *presence != Presence::Unseen
        });
        packer.each(&self.objects, |packer, (identifier, (object, presence))| {
            if *presence == Presence::Kept && object.before == object.now {
                return;
            }
            let changes = object.changes();
            packer.display(identifier);
            packer.list(|packer| {
                packer.text(if *presence == Presence::New { "new" } else { "old" });
                changes.iter().for_each(|&(attribute, _)| packer.display(self.symbol(attribute)));
            });
            for (_, elements) in changes {
                match elements {
                    [only] => self.write_value(packer, only),
                    _ => packer.each(elements, |packer, element| self.write_value(packer, element)),
                }
            }
        });
        for (object, presence) in self.objects.values_mut() {
            std::mem::swap(&mut object.before, &mut object.now);
            object.now.clear();
            *presence = Presence::Unseen;
        }
    }
}
