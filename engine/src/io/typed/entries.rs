//! How a reading is stored: a flat list of entries, in which each object or set is followed by all that is in it.
//!
//! All strings share one buffer, so a reading takes two allocations however much it holds.

use std::ops::Range;

use super::{MAX_MEMBERS, serializer::Sink};
use crate::{io::Senses, symbol::Symbol};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Entries {
    list: Vec<Entry>,
    text: String,
    /// Whether they are only for blackboards, on which a long list costs no more than its length.
    pub(super) allows_long_lists: bool,
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    name: Name,
    content: Content,
}

/// The attribute of an entry. The members of a set have that of the set.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Name {
    Static(&'static str),
    /// A range of the text buffer.
    Stored(Range<usize>),
}

/// A `length` is the number of entries within, at any depth.
#[derive(Clone, Debug, PartialEq)]
enum Content {
    Integer(i64),
    Float(f64),
    Flag(bool),
    Text(Range<usize>),
    Object { length: usize, key: Option<u64> },
    Set { length: usize },
}

impl Default for Name {
    fn default() -> Self {
        Self::Static("")
    }
}

impl Entries {
    pub(super) fn with_capacity(entries: usize) -> Self {
        Self { list: Vec::with_capacity(entries), ..Self::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.list.shrink_to_fit();
        self.text.shrink_to_fit();
    }

    #[inline]
    fn store(&mut self, text: &str) -> Range<usize> {
        let start = self.text.len();
        self.text.push_str(text);
        start..self.text.len()
    }

    /// Returns its index.
    #[inline(always)]
    fn push(&mut self, name: Name, content: Content) -> usize {
        self.list.push(Entry { name, content });
        self.list.len() - 1
    }

    /// Writes the contents of the first entry, which is the object that stands for the input link.
    #[inline]
    pub(super) fn write(&self, senses: &mut Senses) {
        self.write_entries(self.list.get(1..).unwrap_or_default(), false, senses);
    }

    fn write_entries(&self, mut entries: &[Entry], are_members: bool, senses: &mut Senses) {
        while let Some(Entry { name, content }) = entries.split_off_first() {
            let name = self.spelling(name);
            match *content {
                Content::Integer(integer) => write(senses, name, integer.into(), are_members),
                Content::Float(float) => write(senses, name, float.into(), are_members),
                Content::Flag(true) => write(senses, name, true.into(), are_members),
                Content::Flag(false) => write(senses, name, false.into(), are_members),
                Content::Text(ref range) => write(senses, name, Symbol::Text(&self.text[range.clone()]), are_members),
                Content::Object { length, key } => {
                    let within = entries.split_off(..length).unwrap_or_default();
                    match key {
                        Some(key) => self.write_entries(within, false, &mut senses.member(name, key)),
                        None => self.write_entries(within, false, &mut senses.object(name)),
                    }
                }
                Content::Set { length } => {
                    self.write_entries(entries.split_off(..length).unwrap_or_default(), true, senses)
                }
            }
        }
    }
}

/// A container is the index of its entry. What is in it follows that.
impl Sink for Entries {
    type Name = Name;
    type Container = usize;

    #[inline(always)]
    fn field(&mut self, _: usize, name: &'static str) -> Name {
        Name::Static(name)
    }

    fn entry(&mut self, name: &str) -> Name {
        Name::Stored(self.store(name))
    }

    #[inline(always)]
    fn spelling<'a>(&'a self, name: &'a Name) -> &'a str {
        match name {
            Name::Static(name) => name,
            Name::Stored(range) => &self.text[range.clone()],
        }
    }

    #[inline]
    fn open_root(&mut self) -> usize {
        self.open_object(Name::default())
    }

    #[inline(always)]
    fn constant(&mut self, name: Name, constant: Symbol<'_>, _: bool) {
        let content = match constant {
            Symbol::Integer(integer) => Content::Integer(integer),
            Symbol::Float(float) => Content::Float(float),
            Symbol::Text("yes") => Content::Flag(true),
            Symbol::Text("no") => Content::Flag(false),
            Symbol::Text(text) => Content::Text(self.store(text)),
            Symbol::Identifier(identifier) => Content::Text(self.store(&identifier.to_string())),
        };
        self.push(name, content);
    }

    #[inline(always)]
    fn flag(&mut self, name: Name, flag: bool, _: bool) {
        self.push(name, Content::Flag(flag));
    }

    #[inline]
    fn open_object(&mut self, name: Name) -> usize {
        self.push(name, Content::Object { length: 0, key: None })
    }

    fn open_set(&mut self, name: Name) -> Option<usize> {
        Some(self.push(name, Content::Set { length: 0 }))
    }

    #[inline]
    fn close(&mut self, index: usize) {
        let within = self.list.len() - index - 1;
        if let Content::Object { length, .. } | Content::Set { length } = &mut self.list[index].content {
            *length = within;
        }
    }

    fn most_members(&self) -> usize {
        if self.allows_long_lists { usize::MAX } else { MAX_MEMBERS }
    }

    #[inline]
    fn set_key(&mut self, object: usize, new_key: u64) {
        if let Content::Object { key, .. } = &mut self.list[object].content {
            *key = Some(new_key);
        }
    }
}

/// This is written out for each kind of value, so that none has to be told apart twice.
#[inline(always)]
fn write(senses: &mut Senses, name: &str, constant: Symbol<'_>, is_member: bool) {
    if is_member {
        senses.add(name, constant);
    } else {
        senses.set(name, constant);
    }
}
