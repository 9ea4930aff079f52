//! What names stand for, and where they are mentioned. Both notations are described in these terms.

use std::{ops::Range, path::Path, sync::Arc};

use tercel_engine::{Fields, Kind};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Byte offsets in a file's text.
pub type Span = Range<usize>;

/// A part of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The file.
    pub path: Arc<Path>,
    /// The part.
    pub span: Span,
}

/// The sorts of word that an editor tells apart, by colour and by icon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A word of the language.
    Keyword,
    /// A field of the file's own format.
    Field,
    /// A function.
    Function,
    /// A fact, a variable, a memory or anything else that a file defines.
    Definition,
    /// An operator's argument or local, a set's member, or a rule's variable.
    Argument,
    /// A sensor, an event, an attribute or a command's parameter.
    Sensor,
    /// A command.
    Command,
    /// An operator, a rule or a case.
    Operator,
    /// A file or a built-in knowledge base.
    File,
    /// A string within an expression, or one of Soar's symbols.
    Constant,
    /// A number.
    Number,
    /// A mark such as `<=`.
    Mark,
}

/// Something that has a name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Symbol {
    /// The name.
    pub name: String,
    /// Its sort.
    pub class: Class,
    /// What it is, in a few words, such as `fact`.
    pub noun: &'static str,
    /// How it is written or defined.
    pub code: String,
    /// What it means: the manual's words, or the comment above it.
    pub meaning: String,
    /// Its type, if that is known.
    pub kind: Option<Kind>,
    /// The text that completes it, with `$0` where the cursor goes, if that is more than its name.
    pub snippet: Option<String>,
    /// The definition that counts.
    pub place: Option<Place>,
    /// The first definition, which an importing file may have replaced. Two symbols with the same one are the same.
    pub(crate) origin: Option<Place>,
}

impl Symbol {
    pub(crate) fn new(name: &str, class: Class, noun: &'static str) -> Self {
        let (code, meaning) = (String::new(), String::new());
        Self { name: name.into(), class, noun, code, meaning, kind: None, snippet: None, place: None, origin: None }
    }

    pub(crate) fn at(self, place: Place) -> Self {
        Self { origin: Some(place.clone()), place: Some(place), ..self }
    }

    pub(crate) fn of_kind(self, kind: Option<Kind>) -> Self {
        Self { kind, ..self }
    }

    /// Its type in words, such as `a set of objects with id, range`.
    pub fn kind_in_words(&self) -> Option<String> {
        let kind = self.kind.as_ref().filter(|kind| **kind != Kind::Either(Vec::new()))?;
        let Some(fields) = fields_of(kind) else {
            return Some(if kind.is_set() { format!("a set, each {kind}") } else { kind.to_string() });
        };
        let names = Vec::from_iter(fields.keys().map(String::as_str)).join(", ");
        Some(match (self.class, kind.is_set()) {
            (Class::Command, _) if names.is_empty() => "no parameters".into(),
            (Class::Command, _) => format!("takes {names}"),
            (_, true) => format!("a set of objects with {names}"),
            (_, false) => format!("an object with {names}"),
        })
    }
}

/// A word of a file that has a colour, and what it stands for if that is known.
#[derive(Clone, Debug)]
pub struct Mention {
    /// Where it is.
    pub span: Span,
    /// Its sort.
    pub class: Class,
    /// What it stands for.
    pub symbol: Option<Symbol>,
}

/// What could be written where the cursor is.
#[derive(Clone, Debug, Default)]
pub struct Completion {
    /// The word that has been begun there, which may be empty.
    pub span: Span,
    /// The nearest in scope come first.
    pub symbols: Vec<Symbol>,
}

/// One entry of a file's outline.
#[derive(Clone, Debug)]
pub struct Heading {
    /// Its name.
    pub name: String,
    /// Its sort.
    pub class: Class,
    /// Where its name is.
    pub name_span: Span,
    /// Where all of it is.
    pub span: Span,
    /// What it holds.
    pub children: Vec<Heading>,
}

/// All that one pass through a file has found.
#[derive(Default)]
pub(crate) struct Analysis {
    pub(crate) mentions: Vec<Mention>,
    pub(crate) completion: Completion,
}

/// The fields of an object, or of a set's members. Where it may be one of several objects, it has those of them all.
pub(crate) fn fields_of(kind: &Kind) -> Option<Fields> {
    match kind {
        Kind::Object(fields) => Some(fields.clone()),
        Kind::Set(member) => fields_of(member),
        Kind::Either(kinds) => {
            kinds.iter().filter_map(fields_of).reduce(|all, more| all.into_iter().chain(more).collect())
        }
        _ => None,
    }
}

/// The kind of a field, with what `Same` stands for there.
pub(crate) fn field_kind(owner: &Fields, kind: &Kind) -> Kind {
    match kind {
        Kind::Same => Kind::Object(owner.clone()),
        Kind::Set(member) => Kind::Set(Box::new(field_kind(owner, member))),
        _ => kind.clone(),
    }
}

/// The strings that a value of this kind can be.
pub(crate) fn choices_of(kind: &Kind) -> Vec<&str> {
    match kind {
        Kind::Choice(words) => words.iter().map(String::as_str).collect(),
        Kind::Set(member) => choices_of(member),
        Kind::Either(kinds) => kinds.iter().flat_map(choices_of).collect(),
        _ => Vec::new(),
    }
}

/// The length of the name that a text starts with. A hyphen between letters belongs to it.
pub(crate) fn name_length(text: &str) -> usize {
    let is_letter = |character: char| character.is_alphanumeric() || character == '_' || is_combining_mark(character);
    let goes_on = |at: usize, it| is_letter(it) || it == '-' && at > 0 && text[at + 1..].starts_with(is_letter);
    text.char_indices().find(|&(at, character)| !goes_on(at, character)).map_or(text.len(), |(at, _)| at)
}

/// A name as the loader sees it, with its accents composed.
pub(crate) fn composed(name: &str) -> String {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}
