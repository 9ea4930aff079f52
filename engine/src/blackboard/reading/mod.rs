//! Writes a reading into a new heap.
//!
//! A value goes straight to its cell, and is never compared with the last. Only objects are matched with the last
//! reading's, by their keys, so that they keep their age and whatever names them goes on doing so.

mod drafts;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use self::drafts::Deferred;
pub(crate) use self::drafts::{Draft, Slot};
use super::{Blackboard, collector::Collector, heap::Heap};
use crate::{
    compile::operators::{
        code::Code,
        layout::{Layout, OPEN, Shape},
    },
    symbol::{Symbol, Word},
};

/// A list no longer than this is searched, and a longer one is indexed.
const SHORT: usize = 24;

/// An object of the reading that is being written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    /// Missing if nothing could read the object, so that it is left out.
    new: Word,
    /// The same object in the last reading, if it was there.
    old: Word,
}

impl Target {
    pub(crate) const INPUT_LINK: Self = Self { new: Heap::INPUT_LINK, old: Heap::INPUT_LINK };
    const LEFT_OUT: Self = Self { new: Word::MISSING, old: Word::MISSING };

    #[inline(always)]
    pub(crate) fn is_kept(self) -> bool {
        !self.new.is_missing()
    }
}

/// One of several values of a field. Until the reading ends, the field's cell only counts them.
#[derive(Clone, Copy)]
struct Member {
    cell: u32,
    key: u64,
    value: Word,
}

#[derive(Default)]
pub(crate) struct ReadingScratch {
    pub(super) collector: Collector,
    members: Vec<Member>,
    /// Each comes after its owner.
    deferred: Vec<Deferred>,
    /// The first `indexed` of the members, by their cells and keys, and by whether they are objects.
    index: HashMap<(u32, u64, bool), Word>,
    indexed: usize,
    /// The members of the last reading's long sets, by those sets and their keys.
    old_members: HashMap<(Word, u64), Word>,
    /// The cells of the fields that are in no shape, by their rows and names, but for the last few of each object.
    other_fields: HashMap<(u32, u64), u32>,
    /// Each sensor that counts as new though it may be equal, with its object's age. Only Soar rules can tell.
    pub(crate) renewed: Vec<(u64, String)>,
    /// Whether any of the maps, or that list, has anything in it.
    is_used: bool,
}

impl ReadingScratch {
    #[cold]
    fn clear_indexes(&mut self) {
        self.renewed.clear();
        self.index.clear();
        self.old_members.clear();
        self.other_fields.clear();
        (self.indexed, self.is_used) = (0, false);
    }
}

pub(crate) struct ReadingWriter<'a> {
    code: &'a Code,
    layout: &'a Layout,
    blackboard: &'a mut Blackboard,
    scratch: &'a mut ReadingScratch,
    /// Whether fields that nothing reads are kept all the same.
    keeps_all: bool,
}

impl<'a> ReadingWriter<'a> {
    #[inline(always)]
    pub(crate) fn new(code: &'a Code, blackboard: &'a mut Blackboard, scratch: &'a mut ReadingScratch) -> Self {
        scratch.collector.start(&blackboard.heap, code.state_base + code.state.len());
        scratch.members.clear();
        if scratch.is_used {
            scratch.clear_indexes();
        }
        let keeps_all = !blackboard.is_selective || code.layout.keeps_all;
        Self { code, layout: &code.layout, blackboard, scratch, keeps_all }
    }

    /// For a reading that has no links, so that only Soar rules could read what the operators do not.
    pub(crate) fn of_tree(code: &'a Code, blackboard: &'a mut Blackboard, scratch: &'a mut ReadingScratch) -> Self {
        let keeps_all = code.rules.as_ref().is_some_and(|rules| rules.reads_everything);
        Self { keeps_all, ..Self::new(code, blackboard, scratch) }
    }

    /// Whether a sensor of an object that has this shape would be used.
    #[inline(always)]
    pub(crate) fn reads(&self, object: Target, shape: &Shape, attribute: &str) -> bool {
        shape.find(attribute).is_some_and(|field| field.is_read)
            || !self.blackboard.is_selective
            || object.is_kept() && (shape.is_open || self.code.rules.is_some() && self.rules_read(attribute))
    }

    fn rules_read(&self, attribute: &str) -> bool {
        self.code.rules.as_ref().is_some_and(|rules| rules.reaches_sensors && rules.reads(attribute))
    }

    /// An object's shape. One that is left out has no fields.
    #[inline(always)]
    pub(crate) fn shape(&self, object: Target) -> &'a Shape {
        if object.is_kept() { self.layout.shape(object.new.shape()) } else { &self.layout.blank }
    }

    /// Whether a field that a shape lacks is kept all the same.
    #[inline(always)]
    fn keeps_other(&self, shape: &Shape, attribute: &str) -> bool {
        self.keeps_all || shape.is_open || self.layout.mirrored.as_ref().is_some_and(|it| it.find(attribute).is_some())
    }

    /// The cell for a field, and the shape of the objects in it. `None` if the field is left out.
    #[inline(always)]
    fn cell(&mut self, object: Word, shape: &Shape, attribute: &str) -> Option<(usize, u16)> {
        match shape.find(attribute) {
            Some(field) => Some((object.row() + usize::from(field.offset), field.shape)),
            None if self.keeps_other(shape, attribute) => Some((self.other_cell(object, attribute)?, OPEN)),
            None => None,
        }
    }

    #[inline(never)]
    fn other_cell(&mut self, object: Word, attribute: &str) -> Option<usize> {
        const UNINDEXED: usize = 6;
        if object.is_missing() {
            return None;
        }
        let ReadingScratch { collector: Collector { heap, .. }, other_fields, is_used, .. } = self.scratch;
        let key = |name: &str| (object.row() as u32, xxh3_64(name.as_bytes()));
        let mut oldest = None;
        for (place, link) in heap.chain(object).enumerate().take(UNINDEXED) {
            if heap.name(self.layout, link) == attribute {
                return Some(link + 1);
            }
            oldest = (place + 1 == UNINDEXED).then_some(link);
        }
        if let Some(link) = oldest {
            if let Some(&cell) = other_fields.get(&key(attribute)) {
                return Some(cell as usize);
            }
            other_fields.insert(key(heap.name(self.layout, link)), link as u32 + 1);
            *is_used = true;
        }
        let name = heap.local_text(attribute);
        heap.add_field(object, name)
    }

    /// Writes the only value of a field of an object that has this shape. Returns whether it is kept.
    #[inline(always)]
    pub(crate) fn set(&mut self, object: Target, shape: &Shape, attribute: &str, symbol: Symbol<'_>) -> bool {
        let Some((cell, _)) = self.cell(object.new, shape, attribute) else { return false };
        let heap = &mut self.scratch.collector.heap;
        let value = heap.constant(self.layout, symbol);
        let held = &mut heap.cells[cell];
        if held.is_set() {
            std::hint::cold_path();
            self.add_constant(cell, value);
        } else {
            *held = value;
        }
        true
    }

    /// Notes that a value which has just been written counts as new.
    pub(crate) fn renew(&mut self, object: Target, attribute: &str) {
        if object.is_kept() && self.rules_read(attribute) {
            self.scratch.is_used = true;
            self.scratch.renewed.push((self.scratch.collector.heap.born(object.new), attribute.into()));
        }
    }

    /// Writes one of a field's values. Returns whether it is kept.
    pub(crate) fn add(&mut self, object: Target, attribute: &str, symbol: Symbol<'_>) -> bool {
        let Some((cell, _)) = self.cell(object.new, self.shape(object), attribute) else { return false };
        let value = self.scratch.collector.heap.constant(self.layout, symbol);
        self.add_constant(cell, value);
        true
    }

    #[inline(never)]
    fn add_constant(&mut self, cell: usize, value: Word) {
        let key = self.key_of(value);
        if self.written(cell, key, false).is_none() {
            self.push(cell, key, value);
        }
    }

    #[inline]
    fn key_of(&self, value: Word) -> u64 {
        let heap = &self.scratch.collector.heap;
        if value.is_object() { heap.key(value) } else { heap.identity(self.layout, value) }
    }

    /// The value with this key that a field has already.
    #[inline(never)]
    fn written(&mut self, cell: usize, key: u64, is_object: bool) -> Option<Word> {
        let value = self.scratch.collector.heap.cells[cell];
        if !value.is_set() {
            return (!value.is_missing() && value.is_object() == is_object && self.key_of(value) == key)
                .then_some(value);
        }
        let ReadingScratch { members, index, indexed, is_used, .. } = self.scratch;
        let name = |member: &Member| (member.cell, member.key, member.value.is_object());
        let wanted = (cell as u32, key, is_object);
        if members.len() <= SHORT {
            return members.iter().find(|member| name(member) == wanted).map(|member| member.value);
        }
        index.extend(members[*indexed..].iter().map(|member| (name(member), member.value)));
        (*indexed, *is_used) = (members.len(), true);
        index.get(&wanted).copied()
    }

    #[inline(always)]
    fn push(&mut self, cell: usize, key: u64, value: Word) {
        let held = self.scratch.collector.heap.cells[cell];
        let counted = if held.is_missing() {
            value
        } else if value.is_missing() || self.scratch.members.len() + 2 >= Word::MOST_PLACES {
            held
        } else {
            if !held.is_set() {
                let key = self.key_of(held);
                self.scratch.members.push(Member { cell: cell as u32, key, value: held });
            }
            self.scratch.members.push(Member { cell: cell as u32, key, value });
            Word::set(0, held.count() + 1)
        };
        self.scratch.collector.heap.cells[cell] = counted;
    }

    /// Starts, or goes on with, the object that a field has under this key.
    #[inline(always)]
    pub(crate) fn object(&mut self, parent: Target, shape: &Shape, attribute: &str, key: u64) -> Target {
        let Some((cell, shape)) = self.cell(parent.new, shape, attribute) else { return Target::LEFT_OUT };
        self.object_in(parent, attribute, (cell, shape), key)
    }

    #[inline(never)]
    fn object_in(&mut self, parent: Target, attribute: &str, (cell, shape): (usize, u16), key: u64) -> Target {
        let held = &mut self.scratch.collector.heap.cells[cell];
        if key == 0 && !held.is_set() && !held.is_object() {
            *held = Word::MISSING;
        }
        let place = held.count();
        let old = self.last_time(parent, attribute, cell, key, place);
        if place > 0
            && !self.is_unclaimed(old)
            && let Some(new) = self.written(cell, key, true)
        {
            return Target { new, old };
        }
        let new = self.scratch.collector.heap.new_object(self.layout, shape, key, 0);
        self.enlist(cell, key, Target { new, old })
    }

    /// Whether an object of the last reading has yet to be written again.
    #[inline(always)]
    fn is_unclaimed(&self, old: Word) -> bool {
        !old.is_missing() && self.scratch.collector.moved[old.row()].is_missing()
    }

    /// Puts a new object in its field. It takes over the age of the old one, if there is one to take.
    #[inline(always)]
    fn enlist(&mut self, cell: usize, key: u64, Target { new, old }: Target) -> Target {
        if new.is_missing() {
            return Target::LEFT_OUT;
        }
        let old = if self.is_unclaimed(old) { old } else { Word::MISSING };
        let born = if old.is_missing() {
            self.blackboard.next_birth()
        } else {
            self.scratch.collector.moved[old.row()] = new;
            self.blackboard.heap.born(old)
        };
        self.scratch.collector.heap.give_age(new, born);
        self.push(cell, key, new);
        Target { new, old }
    }

    /// The object that a field had under this key in the last reading. It is most likely at the same `place`.
    #[inline(always)]
    fn last_time(&mut self, parent: Target, attribute: &str, cell: usize, key: u64, place: usize) -> Word {
        let old = &self.blackboard.heap;
        let offset = cell - parent.new.row();
        let value = if parent.old.is_missing() {
            return Word::MISSING;
        } else if parent.old.shape() == parent.new.shape() && offset < self.layout.shape(parent.new.shape()).width() {
            old.cells[parent.old.row() + offset]
        } else {
            old.field(self.layout, parent.old, attribute)
        };
        let members = old.members(&value);
        let fits = |member: &&Word| member.is_object() && old.key(**member) == key;
        if let Some(&member) = members.get(place).filter(fits) {
            return member;
        } else if members.len() <= SHORT {
            return members.iter().find(fits).copied().unwrap_or(Word::MISSING);
        }
        self.old_member(value, key)
    }

    #[inline(never)]
    fn old_member(&mut self, set: Word, key: u64) -> Word {
        let (old, index) = (&self.blackboard.heap, &mut self.scratch.old_members);
        let objects = old.members(&set).iter().filter(|it| it.is_object());
        let mut objects = objects.map(|&it| ((set, old.key(it)), it)).peekable();
        if objects.peek().is_some_and(|(first, _)| !index.contains_key(first)) {
            index.extend(objects);
            self.scratch.is_used = true;
        }
        index.get(&(set, key)).copied().unwrap_or(Word::MISSING)
    }

    /// Makes a field lead to an object of this reading. Returns whether the field is kept.
    pub(crate) fn link(&mut self, object: Target, attribute: &str, to: Target) -> bool {
        // By a second path, anything of the object may be read.
        self.blackboard.is_selective = false;
        self.keeps_all = true;
        let Some((cell, _)) = self.cell(object.new, self.shape(object), attribute) else { return false };
        let held = &mut self.scratch.collector.heap.cells[cell];
        if held.is_set() {
            self.push(cell, 0, to.new);
        } else {
            *held = to.new;
        }
        true
    }

    /// Lays out the sets, and makes this the agent's reading.
    #[inline]
    pub(crate) fn finish(&mut self) {
        if !self.scratch.members.is_empty() {
            self.lay_out_sets();
        }
        self.blackboard.move_into(self.code, &mut self.scratch.collector);
    }

    #[inline(never)]
    fn lay_out_sets(&mut self) {
        let heap = &mut self.scratch.collector.heap;
        // A set is filled from its end, and its cell says how many members are yet to come.
        for member in self.scratch.members.iter().rev() {
            let cell = member.cell as usize;
            let mut left = heap.cells[cell].span();
            if left.start == 0 {
                left = heap.allocate(left.len()).map_or(0..0, |start| start..start + left.len());
                heap.cells[cell] = Word::set(left.start, left.len());
            }
            if let Some(last) = left.next_back() {
                heap.cells[last] = member.value;
                heap.cells[cell] = Word::set(left.start, left.len());
            }
        }
        for member in &self.scratch.members {
            let filled = heap.cells[member.cell as usize].span();
            heap.cells[member.cell as usize] = Word::set(filled.start, filled.len() + 1);
        }
    }
}
