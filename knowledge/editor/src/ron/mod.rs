//! RON as it is while someone is typing it: a tree for any text at all, with what would make that text parse.

mod lexer;
mod parser;

pub(crate) use self::parser::parse;
use crate::symbol::{Span, composed};

pub(crate) struct Node {
    pub(crate) span: Span,
    pub(crate) form: Form,
}

pub(crate) enum Form {
    Text(Text),
    /// A number, or a name without quotes.
    Word(String),
    /// What stands between a pair of brackets, and the name before them, if any.
    Group {
        name: String,
        bracket: char,
        entries: Vec<Entry>,
    },
}

/// A string, with its escapes worked out.
pub(crate) struct Text {
    pub(crate) value: String,
    /// For each byte of the value and for its end, the offset in the file.
    offsets: Vec<usize>,
}

/// One item of a group. It has a key only if a colon follows that.
pub(crate) struct Entry {
    pub(crate) key: Option<Node>,
    pub(crate) value: Option<Node>,
    /// With its comma.
    pub(crate) span: Span,
}

/// Something that keeps a text from parsing.
pub(crate) struct Fault {
    pub(crate) span: Span,
    pub(crate) message: String,
    pub(crate) repair: Repair,
}

pub(crate) enum Repair {
    Insert(usize, String),
    Remove(Span),
}

#[derive(Default)]
pub(crate) struct Tree {
    pub(crate) root: Option<Node>,
    pub(crate) faults: Vec<Fault>,
    pub(crate) comments: Vec<Span>,
}

impl Text {
    /// Where a part of the value is in the file.
    pub(crate) fn span_of(&self, part: Span) -> Span {
        self.offsets[part.start]..self.offsets[part.end]
    }

    pub(crate) fn span(&self) -> Span {
        self.span_of(0..self.value.len())
    }

    /// Where an offset of the file is in the value, if it is between the quotes.
    pub(crate) fn place_of(&self, offset: usize) -> Option<usize> {
        let is_inside = (self.span().start..=self.span().end).contains(&offset);
        is_inside.then(|| self.value.floor_char_boundary(self.offsets.partition_point(|&own| own < offset)))
    }
}

impl Node {
    pub(crate) fn text(&self) -> Option<&Text> {
        if let Form::Text(text) = &self.form { Some(text) } else { None }
    }

    /// A string's value, or a word.
    pub(crate) fn name(&self) -> String {
        match &self.form {
            Form::Text(Text { value: name, .. }) | Form::Word(name) => composed(name),
            Form::Group { .. } => String::new(),
        }
    }

    /// Where its name is, without any quotes.
    pub(crate) fn name_span(&self) -> Span {
        self.text().map_or(self.span.clone(), Text::span)
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        if let Form::Group { entries, .. } = &self.form { entries } else { &[] }
    }

    pub(crate) fn is_in(&self, brackets: char) -> bool {
        matches!(self.form, Form::Group { bracket, .. } if bracket == brackets)
    }

    /// The items of a list or a tuple.
    pub(crate) fn items(&self) -> impl Iterator<Item = &Node> {
        self.entries().iter().filter_map(|entry| entry.value.as_ref())
    }

    /// The strings of a list, or a single string in its place.
    pub(crate) fn strings(&self) -> impl Iterator<Item = &Node> {
        [self].into_iter().chain(self.items()).filter(|node| node.text().is_some())
    }

    /// The members of a map. One whose name is all that has been typed has no value.
    pub(crate) fn members(&self) -> impl Iterator<Item = (&Node, Option<&Node>)> {
        self.entries().iter().filter(|_| self.is_in('{')).filter_map(Entry::member)
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Node> {
        let is_named = |entry: &&Entry| entry.key.as_ref().is_some_and(|key| key.name() == name);
        self.entries().iter().find(is_named)?.value.as_ref()
    }
}

impl Entry {
    pub(crate) fn member(&self) -> Option<(&Node, Option<&Node>)> {
        match (&self.key, &self.value) {
            (Some(key), value) => Some((key, value.as_ref())),
            (None, alone) => Some((alone.as_ref().filter(|it| !matches!(it.form, Form::Group { .. }))?, None)),
        }
    }
}

impl Fault {
    pub(crate) fn new(span: Span, message: impl Into<String>, repair: Repair) -> Self {
        Self { span, message: message.into(), repair }
    }
}
