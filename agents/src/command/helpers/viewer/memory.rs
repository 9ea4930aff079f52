//! Working memory, as what has changed in it since the tick before.

use std::cmp::Ordering;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use tercel::{Agent, Symbol, log::Reading};

use super::{
    packer::Packer,
    unread::{Owner, Sensed, UnreadSink},
};

/// A symbol that borrows nothing. A text is its place in a table.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Interned {
    Object(Owner),
    Text(usize),
    Integer(i64),
    Float(u64),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Element {
    attribute: Interned,
    value: Interned,
    /// What is written after its value: ` +` for an acceptable preference, and ` ?` for a sensor that is not read.
    mark: &'static str,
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
    objects: IndexMap<Owner, (Object, Presence), RandomState>,
    /// The objects that are sensed and not read, each by its owner, its attribute and its place there.
    unread: IndexSet<(Owner, Interned, usize), RandomState>,
    /// What the agent last sensed.
    pub(super) reading: Reading,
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
                self.object(Owner::Kept(identifier));
                Interned::Object(Owner::Kept(identifier))
            }
            Symbol::Text(text) => {
                Interned::Text(self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0))
            }
            Symbol::Integer(integer) => Interned::Integer(integer),
            Symbol::Float(float) => Interned::Float(float.to_bits()),
        }
    }

    fn write(&self, packer: &mut Packer, interned: Interned, mark: &str) {
        match interned {
            Interned::Object(object) => packer.display(format_args!("{object}{mark}")),
            Interned::Text(place) => packer.display(format_args!("{}{mark}", self.texts[place])),
            Interned::Integer(integer) => packer.display(format_args!("{integer}{mark}")),
            Interned::Float(bits) => packer.display(format_args!("{}{mark}", f64::from_bits(bits))),
        }
    }

    fn object(&mut self, identifier: Owner) -> &mut Object {
        let (object, presence) = self.objects.entry(identifier).or_default();
        if *presence == Presence::Unseen {
            *presence = Presence::Kept;
        }
        object
    }

    /// A value is spelled as in a rule, so that the text `|3|` is not the number.
    fn write_value(&self, packer: &mut Packer, element: &Element) {
        match element.value {
            Interned::Text(place) => packer.display(Symbol::Text(&self.texts[place]).spelled() + element.mark),
            value => self.write(packer, value, element.mark),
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
            let mark = if element.is_acceptable() { " +" } else { "" };
            self.object(Owner::Kept(element.identifier())).now.push(Element { attribute, value, mark });
        }
        Sensed::new(&self.reading.clone()).find_unread(agent.input_link(), self);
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
                changes.iter().for_each(|&(attribute, _)| self.write(packer, attribute, ""));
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

impl UnreadSink for MemoryTracker {
    fn constant(&mut self, owner: Owner, attribute: &str, value: Symbol<'_>) {
        let (attribute, value) = (self.intern(Symbol::Text(attribute)), self.intern(value));
        self.object(owner).now.push(Element { attribute, value, mark: " ?" });
    }

    fn new_object(&mut self, owner: Owner, attribute: &str, place: usize) -> Owner {
        let attribute = self.intern(Symbol::Text(attribute));
        let object = Owner::Unread(self.unread.insert_full((owner, attribute, place)).0);
        self.object(object);
        self.object(owner).now.push(Element { attribute, value: Interned::Object(object), mark: " ?" });
        object
    }
}
