//! Reads a RON file that a person wrote.

use std::borrow::Cow;

use ron::{Error, Options, error::SpannedError, extensions::Extensions};
use serde::de::DeserializeOwned;
use tercel_engine::program::Position;

use crate::{
    diagnostic::{Diagnostic, closest},
    source::{NOT_TEXT, Region, Source, is_blank, is_undecoded, typographic, unescaped},
};

/// As `ron` counts it, which is several times for each level of a hierarchy of operators.
const MOST_NESTING: usize = 600;
/// In one list or map. Much of what is done with a list takes time for the square of its length.
const MOST_ITEMS: usize = 10_000;

/// What a RON file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)] // Public only for the `tercel` crate.
pub enum FileKind {
    Scenario,
    Level,
    Circuit,
    Cases,
    Brains,
    Operators,
}

/// Each kind, its name, and the fields that only it has at its top.
const KINDS: &[(FileKind, &str, &[&str])] = &[
    (FileKind::Scenario, "a scenario", &["players"]),
    (FileKind::Level, "a level", &["floors"]),
    (FileKind::Circuit, "a circuit", &["units", "parts"]),
    (FileKind::Cases, "a file of cases", &["cases"]),
    (FileKind::Brains, "a file of brains", &["personalities"]),
    (FileKind::Operators, "an operator file", &["operators", "priority", "directives", "decks", "import"]),
];

/// The first kind that has a field for which `has` holds, and its name.
fn kind_with(has: impl Fn(&str) -> bool) -> Option<(FileKind, &'static str)> {
    KINDS.iter().find(|(.., marks)| marks.iter().any(|mark| has(mark))).map(|&(kind, name, _)| (kind, name))
}

impl Source {
    /// What its outermost fields say that it is meant as, be it sound or not.
    pub fn kind(&self) -> Option<FileKind> {
        let fields = top_fields(self.text());
        kind_with(|name| fields.iter().any(|&(_, field)| field == name)).map(|(kind, _)| kind)
    }

    /// Leaves the file's words out of an error in reading it, unless it has one of `fields` at its top or is of a known
    /// kind. A file that another names can be any file on the disk.
    pub(crate) fn discreetly(&self, error: Diagnostic, fields: &[&str]) -> Diagnostic {
        if self.kind().is_some() || top_fields(self.text()).iter().any(|(_, field)| fields.contains(field)) {
            return error;
        }
        let message = if error.message == NOT_TEXT { NOT_TEXT } else { "this file is not an operator file" };
        error.position.into_iter().fold(Diagnostic::error(message), Diagnostic::at)
    }

    /// Reads the text as RON, in which `Some(...)` and the doubled brackets of `Variant((...))` may be left out.
    pub fn parse_ron<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        let text = self.plain_ron()?;
        if let Some(offset) = overlong_list(&text) {
            // Plain spaces are shorter than pasted ones, so offsets in the two texts differ.
            let place = Self::new(self.name(), &text).position(offset);
            return Err(Diagnostic::error(format!("a list or a map holds at most {MOST_ITEMS} items"))
                .at(place)
                .quoting(self));
        }
        let options =
            Options::default().with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES);
        options.with_recursion_limit(MOST_NESTING).from_str(&text).map_err(|error| {
            let start = error.span.start;
            let position = Position { file: self.name().into(), line: start.line as u32, column: start.col as u32 };
            Diagnostic::error(explain(&error, &text)).at(position).quoting(self)
        })
    }

    /// The text with pasted spaces made plain, character for character so that positions hold.
    pub(crate) fn plain_ron(&self) -> Result<Cow<'_, str>, Diagnostic> {
        let text = self.text();
        if self.has_undecoded()
            && let Some((offset, ..)) =
                regions(text).find(|&(_, it, region)| is_undecoded(it) && region != Region::Comment)
        {
            return Err(Diagnostic::error(NOT_TEXT).at(self.position(offset)).quoting(self));
        } else if text.is_ascii() {
            return Ok(text.into());
        }
        let mut is_pasted = false;
        for (offset, character) in outside_strings(text) {
            if let Some(message) = typographic(character) {
                return Err(Diagnostic::error(message).at(self.position(offset)).quoting(self));
            }
            is_pasted |= !character.is_ascii() && is_blank(character);
        }
        let is_odd_blank = |character: char| !character.is_ascii() && is_blank(character);
        Ok(if is_pasted { text.replace(is_odd_blank, " ").into() } else { text.into() })
    }
}

/// What went wrong, in an author's words where `ron`'s are a programmer's.
fn explain(error: &SpannedError, text: &str) -> String {
    let start = &error.span.start;
    let line = text.split_inclusive('\n').take(start.line.saturating_sub(1)).map(str::len).sum::<usize>();
    let offset = line + text[line..].chars().take(start.col.saturating_sub(1)).map(char::len_utf8).sum::<usize>();
    let choices = |found: &str, expected: &[&str]| match closest(found, expected.iter().copied()) {
        hint if hint.is_empty() && !expected.is_empty() => format!("; it could be `{}`", expected.join("`, `")),
        hint => hint,
    };
    match &error.code {
        Error::NoSuchStructField { expected, found, .. } => {
            let fields = top_fields(text);
            let is_at_top = fields
                .iter()
                .any(|&(at, name)| name == found && !text[at.min(offset)..at.max(offset)].contains([':', ',']));
            let is_own = |name: &str| expected.contains(&name);
            let is_written = |name: &str| fields.iter().any(|&(_, field)| field == name);
            match (kind_with(is_written), kind_with(is_own)) {
                (Some((_, is)), Some((_, wanted)))
                    if is_at_top && kind_with(|name| is_own(name) && is_written(name)).is_none() =>
                {
                    format!("this file looks like {is}, but {wanted} is needed here, which has no field `{found}`")
                }
                _ => format!("there is no field `{found}` here{}", choices(found, expected)),
            }
        }
        Error::NoSuchEnumVariant { expected, found, .. } => {
            format!("there is no `{found}` here{}", choices(found, expected))
        }
        Error::InvalidValueForType { expected, found } if found == "a unit value" && expected.contains("string") => {
            format!("a name here needs double quotes: expected {expected}")
        }
        Error::ExpectedComma if text[..offset].ends_with('"') && text[offset..].starts_with(char::is_alphanumeric) => {
            "a string ends here, and no comma follows; inside a string, write single quotes".into()
        }
        Error::ExceededRecursionLimit => "the brackets here are nested too deeply".into(),
        code => code.to_string(),
    }
}

/// The fields of the outermost brackets, even if those have been left out, each with its offset.
fn top_fields(text: &str) -> Vec<(usize, &str)> {
    let (mut fields, mut depth) = (Vec::new(), 0);
    for (offset, character) in outside_strings(text) {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            ':' if depth <= 1 => {
                let before = text[..offset].trim_end_matches(is_blank);
                let start = before.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_').len();
                fields.push((start, &before[start..]));
            }
            _ => {}
        }
    }
    fields
}

/// Where the first list or map with too many items opens.
fn overlong_list(text: &str) -> Option<usize> {
    if text.bytes().filter(|&byte| byte == b',').count() <= MOST_ITEMS {
        return None;
    }
    let mut open = Vec::new();
    for (offset, character) in outside_strings(text) {
        match (character, open.last_mut()) {
            ('(' | '[' | '{', _) => open.push((offset, 0)),
            (')' | ']' | '}', _) => drop(open.pop()),
            (',', Some((start, MOST_ITEMS))) => return Some(*start),
            (',', Some((_, commas))) => *commas += 1,
            _ => {}
        }
    }
    None
}

/// The characters that are in neither a string nor a comment.
fn outside_strings(text: &str) -> impl Iterator<Item = (usize, char)> {
    regions(text).filter(|&(.., region)| region == Region::Code).map(|(offset, character, _)| (offset, character))
}

/// Each character, with its offset and what it is part of.
fn regions(text: &str) -> impl Iterator<Item = (usize, char, Region)> {
    let (mut region, mut end) = (Region::Code, 0);
    text.char_indices().map(move |(offset, character)| {
        if offset >= end {
            let rest = &text[offset..];
            let past = |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
            let closing_quote = || unescaped(&rest[1..]).find(|&(_, character)| character == '"');
            let length;
            (region, length) = match character {
                '/' if rest.starts_with("//") => (Region::Comment, past(2, "\n")),
                '/' if rest.starts_with("/*") => (Region::Comment, block_comment(rest)),
                'r' if rest.starts_with("r#\"") => (Region::Quoted, past(3, "\"#")),
                '"' => (Region::Quoted, closing_quote().map_or(rest.len(), |(at, _)| at + 2)),
                _ => (Region::Code, 0),
            };
            end = offset + length;
        }
        (offset, character, region)
    })
}

/// The length of the block comment that starts `text`, with those nested in it.
fn block_comment(text: &str) -> usize {
    let (mut length, mut depth) = (2, 1);
    while depth > 0 && length < text.len() {
        (length, depth) = match text.as_bytes()[length..] {
            [b'/', b'*', ..] => (length + 2, depth + 1),
            [b'*', b'/', ..] => (length + 2, depth - 1),
            _ => (length + 1, depth),
        };
    }
    length
}
