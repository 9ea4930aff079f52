//! The cells and the text that an agent's local values name.
//!
//! An object is a *row*: its key, its age, and then the fields of its shape. Any other fields hang from it in a chain.
//! Nothing is ever freed in place. Each reading is written into a new heap, into which all that is still needed is copied.

use std::cmp::Ordering;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{
    compile::operators::layout::{HEADER, INPUT, Layout, record},
    symbol::{Content, Identifier, Symbol, Word},
};

/// The second cell of a row has the start of its chain in this many bits, and its age above them.
const CHAIN_BITS: u32 = 24;
/// A link of a chain is a field's name, its value, and the start of the next link or 0.
const LINK_CELLS: usize = 3;
/// The age of an object of the shared world has this bit, and below it a hash of where the object is in that world.
pub(crate) const SHARED: u64 = 1 << 39;

#[derive(Clone, Default)]
pub(crate) struct Heap {
    pub(crate) cells: Vec<Word>,
    pub(super) text: String,
}

/// A value that is a number.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    Integer(i64),
    Float(f64),
}

impl Number {
    #[inline(always)]
    pub(crate) fn float(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }

    #[inline(always)]
    pub(crate) fn order(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(one), Self::Integer(other)) => Some(one.cmp(&other)),
            _ => self.float().partial_cmp(&other.float()),
        }
    }
}

/// Combines a hash with a number.
#[inline]
pub(crate) fn mix(hash: u64, number: u64) -> u64 {
    xxh3_64_with_seed(&number.to_le_bytes(), hash)
}

impl Heap {
    /// The input link, whose row comes first.
    pub(crate) const INPUT_LINK: Word = Word::object(INPUT, 0);

    /// Whether it has dropped something for want of room.
    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.cells.len() >= Word::MOST_PLACES
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.cells[..]) + self.text.len()
    }

    /// Adds cells that are missing, and returns the first. `None` if that fills the heap.
    #[inline(always)]
    pub(crate) fn allocate(&mut self, count: usize) -> Option<usize> {
        let start = self.cells.len();
        if start + count >= Word::MOST_PLACES {
            self.fill_up();
            return None;
        }
        self.cells.extend(std::iter::repeat_n(Word::MISSING, count));
        Some(start)
    }

    #[cold]
    fn fill_up(&mut self) {
        self.cells.resize(Word::MOST_PLACES, Word::MISSING);
    }

    /// A new object with no fields. `born` is greater for each one that an agent meets.
    #[inline(always)]
    pub(crate) fn new_object(&mut self, layout: &Layout, shape: u16, key: u64, born: u64) -> Word {
        let Some(row) = self.allocate(layout.shape(shape).width()) else { return Word::MISSING };
        self.cells[row..row + HEADER].copy_from_slice(&[Word::raw(key), Word::raw(born << CHAIN_BITS)]);
        Word::object(shape, row)
    }

    /// How far it is filled, to [go back to](Self::rewind).
    #[inline(always)]
    pub(crate) fn mark(&self) -> (usize, usize) {
        (self.cells.len(), self.text.len())
    }

    /// Drops all that has been added since a mark. Nothing may name any of it.
    #[inline(always)]
    pub(crate) fn rewind(&mut self, (cells, text): (usize, usize)) {
        self.cells.truncate(cells);
        self.text.truncate(text);
    }

    /// Copies a value of another heap with all that it leads to, which must be a tree. `born` gives each object its age.
    pub(crate) fn import(
        &mut self,
        layout: &Layout,
        from: &Self,
        value: Word,
        born: &mut dyn FnMut(u64) -> u64,
    ) -> Word {
        let (copy, cells) = match value.content() {
            Content::Text(start, end) => return self.local_text(&from.text[start..end]),
            Content::Wide(cell) => return self.wide(from.cells[cell].bits() as i64),
            Content::Set(start, end) => match self.allocate(end - start) {
                Some(first) => (Word::set(first, end - start), (first..).zip(start..end)),
                None => return Word::MISSING,
            },
            Content::Object => {
                let object = self.new_object(layout, value.shape(), from.key(value), born(from.born(value)));
                let fields = value.row() + HEADER..value.row() + layout.shape(value.shape()).width();
                (object, (object.row() + HEADER..).zip(fields))
            }
            _ => return value,
        };
        if copy.is_missing() {
            return copy;
        }
        for (to, cell) in cells {
            let part = from.cells[cell];
            self.cells[to] = if part.is_local() { self.import(layout, from, part, born) } else { part };
        }
        if value.is_object() && from.chain(value).next().is_some() {
            for link in Vec::from_iter(from.chain(value)).into_iter().rev() {
                let [name, part] = [link, link + 1].map(|cell| self.import(layout, from, from.cells[cell], born));
                self.add_field(copy, name).into_iter().for_each(|cell| self.cells[cell] = part);
            }
        }
        copy
    }

    /// Whether an object is of the shared world. A heap may have several copies of one.
    #[inline(always)]
    pub(crate) fn is_shared(&self, object: Word) -> bool {
        self.born(object) & SHARED != 0
    }

    /// Replaces an object's `born`.
    pub(super) fn set_age(&mut self, object: Word, born: u64) {
        let cell = &mut self.cells[object.row() + 1];
        *cell = Word::raw(cell.bits() & ((1 << CHAIN_BITS) - 1) | born << CHAIN_BITS);
    }

    /// Gives an object that was made with none its `born`.
    #[inline(always)]
    pub(super) fn give_age(&mut self, object: Word, born: u64) {
        let cell = &mut self.cells[object.row() + 1];
        *cell = Word::raw(cell.bits() | born << CHAIN_BITS);
    }

    #[inline]
    pub(crate) fn integer(&mut self, integer: i64) -> Word {
        Word::small_integer(integer).unwrap_or_else(|| self.wide(integer))
    }

    #[cold]
    pub(crate) fn wide(&mut self, integer: i64) -> Word {
        let Some(cell) = self.allocate(1) else { return Word::MISSING };
        self.cells[cell] = Word::raw(integer as u64);
        Word::wide(cell)
    }

    /// The value of a string. It is the code's own if the code spells it, so only local strings can be equal with
    /// different bits.
    #[inline(always)]
    pub(crate) fn text(&mut self, layout: &Layout, text: &str) -> Word {
        layout.spelled(text).unwrap_or_else(|| self.local_text(text))
    }

    #[inline]
    pub(super) fn local_text(&mut self, text: &str) -> Word {
        let start = self.text.len();
        if start + text.len() >= Word::MOST_PLACES {
            self.fill_up();
            return Word::MISSING;
        }
        self.text.push_str(text);
        Word::text(start, text.len())
    }

    /// An identifier from elsewhere means nothing here, so it is taken as its name.
    #[inline(always)]
    pub(crate) fn constant(&mut self, layout: &Layout, symbol: Symbol<'_>) -> Word {
        match symbol {
            Symbol::Float(float) => Word::float(float),
            Symbol::Integer(integer) => self.integer(integer),
            Symbol::Text(text) => self.text(layout, text),
            Symbol::Identifier(name) => self.name_of(name),
        }
    }

    #[cold]
    fn name_of(&mut self, identifier: Identifier) -> Word {
        self.local_text(&identifier.to_string())
    }

    /// The value that has these members, none of which is missing or a set.
    pub(crate) fn set(&mut self, members: &[Word]) -> Word {
        match *members {
            [] => Word::MISSING,
            [only] => only,
            _ => {
                let Some(start) = self.allocate(members.len()) else { return Word::MISSING };
                self.cells[start..].copy_from_slice(members);
                Word::set(start, members.len())
            }
        }
    }

    /// The members of a value. One that is not a set is its own only member, unless it is missing.
    #[inline(always)]
    pub(crate) fn members<'a>(&'a self, value: &'a Word) -> &'a [Word] {
        if value.is_set() {
            &self.cells[value.span()]
        } else {
            &std::slice::from_ref(value)[..usize::from(!value.is_missing())]
        }
    }

    #[inline(always)]
    pub(crate) fn number(&self, value: Word) -> Option<Number> {
        if let Some(float) = value.as_float() {
            return Some(Number::Float(float));
        }
        match value.content() {
            Content::Integer(integer) => Some(Number::Integer(integer)),
            Content::Wide(cell) => Some(Number::Integer(self.cells[cell].bits() as i64)),
            _ => None,
        }
    }

    /// `None` if it is missing or a set.
    #[inline(always)]
    pub(crate) fn symbol<'a>(&'a self, layout: &'a Layout, value: Word) -> Option<Symbol<'a>> {
        Some(match value.content() {
            Content::Float(float) => Symbol::Float(float),
            Content::Integer(integer) => Symbol::Integer(integer),
            Content::Wide(cell) => Symbol::Integer(self.cells[cell].bits() as i64),
            Content::Spelled(number) => Symbol::Text(layout.text(number)),
            Content::Text(start, end) => Symbol::Text(&self.text[start..end]),
            Content::Object => Symbol::Identifier(self.identifier(value)),
            Content::Missing | Content::Set(..) => return None,
        })
    }

    /// Whether two single values are the same. An integer is the same as the float that it equals.
    pub(crate) fn are_equal(&self, one: Word, other: Word) -> bool {
        one == other
            || match (one.content(), other.content()) {
                (Content::Text(start, end), Content::Text(from, to)) => self.text[start..end] == self.text[from..to],
                (Content::Object, Content::Object) => {
                    self.is_shared(one) && self.born(one) == self.born(other) && self.key(one) == self.key(other)
                }
                _ => self.number(one).zip(self.number(other)).is_some_and(|(a, b)| a.order(b) == Some(Ordering::Equal)),
            }
    }

    /// Whether two single values are equal and of one kind, so that a game could not tell them apart.
    #[inline(always)]
    pub(crate) fn is_same(&self, one: Word, other: Word) -> bool {
        one == other || one.is_local() && other.is_local() && self.are_equal(one, other)
    }

    /// A hash that [equal](Self::are_equal) values share, from one reading to the next and under any knowledge.
    pub(crate) fn identity(&self, layout: &Layout, value: Word) -> u64 {
        match self.symbol(layout, value) {
            Some(Symbol::Identifier(_)) => mix(1, self.born(value)),
            Some(Symbol::Text(text)) => xxh3_64(text.as_bytes()),
            Some(Symbol::Float(float)) if float as i64 as f64 == float => mix(2, float as i64 as u64),
            Some(Symbol::Float(float)) => mix(3, float.to_bits()),
            Some(Symbol::Integer(integer)) => mix(2, integer as u64),
            None => 0,
        }
    }

    /// Like its [identity](Self::identity), but an object's does not depend on what else the agent has sensed.
    pub(crate) fn seed(&self, layout: &Layout, value: Word) -> u64 {
        if value.is_object() { mix(1, self.key(value)) } else { self.identity(layout, value) }
    }

    #[inline]
    pub(crate) fn identifier(&self, object: Word) -> Identifier {
        Identifier::new(b'X', self.born(object))
    }

    /// The host's key for an object.
    #[inline(always)]
    pub(crate) fn key(&self, object: Word) -> u64 {
        self.cells[object.row()].bits()
    }

    /// The number that an object got when it appeared. It stays for as long as the object does.
    #[inline(always)]
    pub(crate) fn born(&self, object: Word) -> u64 {
        self.cells[object.row() + 1].bits() >> CHAIN_BITS
    }

    /// The first cell of each link of an object's chain, newest first.
    pub(super) fn chain(&self, object: Word) -> impl Iterator<Item = usize> {
        let first = self.cells[object.row() + 1].bits() as usize & ((1 << CHAIN_BITS) - 1);
        let next = |&link: &usize| Some(self.cells[link + 2].bits() as usize).filter(|&next| next != 0);
        std::iter::successors((first != 0).then_some(first), next)
    }

    /// Gives an object a field that its shape lacks. Returns the cell for its value.
    pub(crate) fn add_field(&mut self, object: Word, name: Word) -> Option<usize> {
        let link = self.allocate(LINK_CELLS)?;
        let next = self.chain(object).next().unwrap_or(0);
        self.cells[link] = name;
        self.cells[link + 2] = Word::raw(next as u64);
        self.cells[object.row() + 1] = Word::raw(self.born(object) << CHAIN_BITS | link as u64);
        Some(link + 1)
    }

    pub(super) fn name<'a>(&'a self, layout: &'a Layout, link: usize) -> &'a str {
        self.symbol(layout, self.cells[link]).and_then(Symbol::as_text).unwrap_or_default()
    }

    /// The cell of an object's field, if it has one of this name.
    pub(crate) fn field_cell(&self, layout: &Layout, object: Word, name: &str) -> Option<usize> {
        match layout.shape(object.shape()).find(name) {
            Some(field) => Some(object.row() + usize::from(field.offset)),
            None => self.chain(object).find(|&link| self.name(layout, link) == name).map(|link| link + 1),
        }
    }

    /// A field of any single value.
    pub(crate) fn field(&self, layout: &Layout, object: Word, name: &str) -> Word {
        let cell = if object.is_object() { self.field_cell(layout, object, name) } else { None };
        cell.map_or(Word::MISSING, |cell| self.cells[cell])
    }

    /// What a member of a set is looked up by: a record's key, or else its `id` or its `name`. A constant is its own.
    pub(crate) fn label(&self, layout: &Layout, member: Word) -> Word {
        if !member.is_object() {
            return member;
        } else if layout.shape(member.shape()).memory.is_some() {
            return self.cells[member.row() + record::KEY];
        }
        let id = self.field(layout, member, "id");
        if id.is_missing() { self.field(layout, member, "name") } else { id }
    }

    /// The fields of an object that its shape lacks, oldest first.
    pub(crate) fn other_fields<'a>(
        &'a self,
        layout: &'a Layout,
        object: Word,
    ) -> impl Iterator<Item = (&'a str, Word)> {
        let links: Vec<_> = self.chain(object).collect();
        links.into_iter().rev().map(move |link| (self.name(layout, link), self.cells[link + 1]))
    }

    /// All the fields of an object that have values.
    pub(crate) fn fields<'a>(&'a self, layout: &'a Layout, object: Word) -> impl Iterator<Item = (&'a str, Word)> {
        let own = layout.shape(object.shape()).fields.iter();
        let own = own.map(move |it| (layout.text(it.name as usize), self.cells[object.row() + usize::from(it.offset)]));
        own.chain(self.other_fields(layout, object)).filter(|(_, value)| !value.is_missing())
    }

    /// Takes the contents of another heap. An agent of a crowd pays for its slack, so it keeps little.
    #[inline]
    pub(super) fn copy_from(&mut self, other: &Self) {
        let (cells, text) = (other.cells.len(), other.text.len());
        if !(cells..=cells * 5 / 4 + 24).contains(&self.cells.capacity()) {
            self.cells = Vec::with_capacity(cells + cells / 16);
        }
        if !(text..=text * 2 + 128).contains(&self.text.capacity()) {
            self.text = String::with_capacity(text + text / 16);
        }
        self.cells.clear();
        self.cells.extend_from_slice(&other.cells);
        self.text.clear();
        self.text.push_str(&other.text);
    }
}
