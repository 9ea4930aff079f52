//! Reads a RON file that a person wrote, and words `ron`'s errors for that person.
//!
//! Nesting and the length of lists are limited, so no file can exhaust the stack or stall what is done with it later.

use ron::Error;
use serde::de::DeserializeOwned;

use crate::{
    characters::{NOT_TEXT, Region, is_blank, is_undecoded, typographic},
    diagnostic::Diagnostic,
    file_kind::FileKind,
    message::closest,
    node::{options, split_error},
    scanner::{code_characters, overlong_list, regions, top_fields},
    source::Source,
};

/// In one list or map. Much of what is done with a list takes time for the square of its length.
const MAX_ITEMS: usize = 10_000;

impl Source {
    /// Reads the text as RON, in which `Some(...)` may be left out, and `Variant((a: 1))` is written `Variant(a: 1)`.
    pub fn parse_ron<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        self.check_characters()?;
        let plain = self.with_plain_spaces();
        deserialize(plain.as_ref().unwrap_or(self)).map_err(|error| error.quoting(self))
    }

    /// Refuses bytes that are not text outside comments, and a word processor's marks outside comments and strings.
    pub(crate) fn check_characters(&self) -> Result<(), Diagnostic> {
        let text = self.text();
        let error = |offset, message| Err(Diagnostic::error(message).at(self.position(offset)).quoting(self));
        if self.has_undecoded() {
            for (offset, character, region) in regions(text) {
                if is_undecoded(character) && region != Region::Comment {
                    return error(offset, NOT_TEXT.to_owned());
                }
            }
        }
        if !text.is_ascii() {
            for (offset, character) in code_characters(text) {
                if let Some(message) = typographic(character) {
                    return error(offset, message);
                }
            }
        }
        Ok(())
    }

    /// A copy with plain spaces for pasted ones, if it has any where `ron` would refuse them. Lines and columns are the
    /// same in the copy, but offsets are not.
    pub(crate) fn with_plain_spaces(&self) -> Option<Self> {
        let text = self.text();
        let is_pasted = |character: char| !character.is_ascii() && is_blank(character);
        if text.is_ascii() || !code_characters(text).any(|(_, character)| is_pasted(character)) {
            return None;
        }
        Some(Self::new(self.name(), &text.replace(is_pasted, " ")))
    }
}

/// Reads a text that has only plain spaces. An error has a position, but no excerpt yet.
pub(crate) fn deserialize<T: DeserializeOwned>(source: &Source) -> Result<T, Diagnostic> {
    let error_at = |offset, message: String| Diagnostic::error(message).at(source.position(offset));
    if let Some(offset) = overlong_list(source.text(), MAX_ITEMS) {
        return Err(error_at(offset, format!("a list or a map holds at most {MAX_ITEMS} items")));
    }
    options().from_str(source.text()).map_err(|error| {
        if let Error::Message(message) = &error.code
            && let Some((message, address)) = split_error(message)
            && let Some(offset) = source.offset_of(address)
        {
            return error_at(offset, message.into());
        }
        let offset = source.offset_at(error.span.start.line, error.span.start.col);
        error_at(offset, explain(&error.code, source.text(), offset))
    })
}

/// What went wrong at an offset, in an author's words where `ron`'s are a programmer's.
fn explain(error: &Error, text: &str, offset: usize) -> String {
    match error {
        Error::NoSuchStructField { expected, found, .. } => match mistaken_kind(text, offset, found, expected) {
            Some((written, wanted)) => format!(
                "this file looks like {}, but {} is needed here, which has no field `{found}`",
                written.name(),
                wanted.name()
            ),
            None => format!("there is no field `{found}` here{}", choices(found, expected)),
        },
        Error::NoSuchEnumVariant { expected, found, .. } => {
            format!("there is no `{found}` here{}", choices(found, expected))
        }
        Error::InvalidValueForType { expected, found } if found == "a unit value" && expected.contains("string") => {
            format!("a name here needs double quotes: expected {expected}")
        }
        Error::ExpectedComma if text[..offset].ends_with('"') && text[offset..].starts_with(char::is_alphanumeric) => {
            "a string ends here, and no comma follows; inside a string, write single quotes".into()
        }
        Error::SuggestRawIdentifier(found) => {
            format!("`{found}` is not the name of a field; did you mean `{}`?", found.replace('-', "_"))
        }
        Error::ExceededRecursionLimit => "the brackets here are nested too deeply".into(),
        // `ron` checks a raw value again, without extensions and under a lower limit on nesting.
        Error::ExpectedRawValue => "this is not one value, or its brackets are nested too deeply".into(),
        other => other.to_string(),
    }
}

/// A clause that names the expected word that is closest to `found` or, if none is close, all of them.
fn choices(found: &str, expected: &[&str]) -> String {
    let hint = closest(found, expected.iter().copied());
    if hint.is_empty() && !expected.is_empty() { format!("; it could be `{}`", expected.join("`, `")) } else { hint }
}

/// The kind that a file is and the kind that was wanted, if the unknown field `found`, which is near `offset`, shows
/// that one was given for the other.
fn mistaken_kind(text: &str, offset: usize, found: &str, expected: &[&str]) -> Option<(FileKind, FileKind)> {
    let fields = top_fields(text);
    let is_next_to_error = |start: usize| !text[start.min(offset)..start.max(offset)].contains([':', ',']);
    let is_outermost = fields.iter().any(|&(start, name)| name == found && is_next_to_error(start));
    let is_expected = |name: &str| expected.contains(&name);
    let is_written = |name: &str| fields.iter().any(|&(_, field)| field == name);
    if !is_outermost || FileKind::with_field(|name| is_expected(name) && is_written(name)).is_some() {
        return None;
    }
    FileKind::with_field(is_written).zip(FileKind::with_field(is_expected))
}
