//! Reads a RON file that a person wrote.

use std::borrow::Cow;

use ron::{Error, Options, extensions::Extensions};
use serde::de::DeserializeOwned;
use tercel_engine::program::Position;

use crate::{
    diagnostic::{Diagnostic, closest},
    source::{Source, is_blank, typographic, unescaped},
};

/// As `ron` counts it, which is several times for each level of a hierarchy of operators.
const MOST_NESTING: usize = 600;
/// In one list or map. Much of what is done with a list takes time for the square of its length.
const MOST_ITEMS: usize = 10_000;

impl Source {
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
            let message = match &error.code {
                Error::NoSuchStructField { expected, found, .. } | Error::NoSuchEnumVariant { expected, found, .. } => {
                    format!("{}{}", error.code, closest(found, expected.iter().copied()))
                }
                Error::ExceededRecursionLimit => "the brackets here are nested too deeply".into(),
                code => code.to_string(),
            };
            let start = error.span.start;
            let position = Position { file: self.name().into(), line: start.line as u32, column: start.col as u32 };
            Diagnostic::error(message).at(position).quoting(self)
        })
    }

    /// The text with pasted spaces made plain, character for character so that positions hold.
    pub(crate) fn plain_ron(&self) -> Result<Cow<'_, str>, Diagnostic> {
        let text = self.text();
        if text.is_ascii() {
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
    let mut resume = 0;
    text.char_indices().filter(move |&(offset, character)| {
        if offset < resume {
            return false;
        }
        let rest = &text[offset..];
        let past = |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
        let length = match character {
            '/' if rest.starts_with("//") => past(2, "\n"),
            '/' if rest.starts_with("/*") => past(2, "*/"),
            'r' if rest.starts_with("r#\"") => past(3, "\"#"),
            '"' => unescaped(&rest[1..]).find(|&(_, character)| character == '"').map_or(rest.len(), |(at, _)| at + 2),
            _ => return true,
        };
        resume = offset + length;
        false
    })
}
