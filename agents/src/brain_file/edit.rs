//! Changing the numbers in a file of brains, and no other byte of what its author wrote.

use std::ops::Range;

use indexmap::IndexMap;
use ron::{Options, error::SpannedResult, extensions::Extensions, value::RawValue};
use serde::Deserialize;
use tercel_api::{Brain, Brains};

const INDENT: &str = "    ";

#[derive(Deserialize)]
#[serde(rename = "Stored")]
struct RawFile<'a> {
    #[serde(borrow)]
    version: &'a RawValue,
    personalities: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename = "StoredBrain")]
struct RawBrain<'a> {
    #[serde(borrow)]
    victories: Option<&'a RawValue>,
    defeats: Option<&'a RawValue>,
    expectation: Option<&'a RawValue>,
    weights: Option<&'a RawValue>,
}

/// A map's key and its value.
type RawEntry<'a> = (&'a RawValue, &'a RawValue);

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> SpannedResult<T> {
    Options::default().with_default_extension(Extensions::IMPLICIT_SOME).from_str(text)
}

/// Makes a file that holds `old` hold `new`, which has all the same personalities and perhaps more.
pub(super) fn edited(file: &[u8], old: &Brains, new: &Brains) -> SpannedResult<Vec<u8>> {
    // What is not ASCII can only be a blank, or in a name or a comment. Spaces in its place keep every offset.
    let plain = |&byte: &u8| match byte {
        b'\r' => '\n',
        b'\x1a' | 0x80.. => ' ',
        _ => char::from(byte),
    };
    let text: String = file.iter().map(plain).collect();
    let mut editor = Editor { text: &text, edits: Vec::new() };
    editor.file(old, new)?;

    let line_end = if file.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
    let (mut result, mut copied) = (Vec::with_capacity(file.len()), 0);
    editor.edits.sort_by_key(|(span, _)| span.start);
    for (span, replacement) in editor.edits {
        result.extend(&file[copied..span.start]);
        result.extend(replacement.replace('\n', line_end).bytes());
        copied = span.end;
    }
    result.extend(&file[copied..]);
    Ok(result)
}

struct Editor<'a> {
    text: &'a str,
    /// Spans of the text that do not overlap, and what takes the place of each.
    edits: Vec<(Range<usize>, String)>,
}

impl<'a> Editor<'a> {
    fn file(&mut self, old: &Brains, new: &Brains) -> SpannedResult<()> {
        let raw: RawFile = parse(self.text)?;
        let added = new.personalities.iter().filter(|(name, _)| !old.personalities.contains_key(*name));
        let added: Vec<_> = added.flat_map(|(name, brain)| brain_lines(name, brain)).collect();
        let Some(personalities) = raw.personalities else {
            let end = self.span(raw.version).end;
            self.append(Some(end), self.find(')', end), nested("personalities: {", added, "},"));
            return Ok(());
        };
        let entries = self.entries(personalities)?;
        for (&(_, raw), (name, old)) in entries.iter().zip(&old.personalities) {
            if *old != new.personalities[name] {
                self.brain(raw, old, &new.personalities[name])?;
            }
        }
        self.append_to(personalities, entries.iter().map(|&(_, value)| value), added);
        Ok(())
    }

    fn brain(&mut self, whole: &'a RawValue, old: &Brain, new: &Brain) -> SpannedResult<()> {
        let raw: RawBrain = parse(whole.get_ron())?;
        let (places, mut added) = ([raw.victories, raw.defeats, raw.expectation], Vec::new());
        for ((place, (field, old)), (_, new)) in places.into_iter().zip(numbers(old)).zip(numbers(new)) {
            match place {
                _ if old == new => {}
                Some(place) => self.edits.push((self.span(place), new)),
                None => added.push(format!("{field}: {new},")),
            }
        }
        match raw.weights {
            Some(weights) => self.weights(weights, old, new)?,
            None if new.weights.is_empty() => {}
            None => added.extend(weights_lines(new)),
        }
        self.append_to(whole, places.into_iter().chain([raw.weights]).flatten(), added);
        Ok(())
    }

    fn weights(&mut self, whole: &'a RawValue, old: &Brain, new: &Brain) -> SpannedResult<()> {
        let mut kept = Vec::new();
        for ((key, value), (name, old)) in self.entries(whole)?.into_iter().zip(&old.weights) {
            let Some(new) = new.weights.get(name) else {
                self.remove((key, value), self.span(whole).end);
                continue;
            };
            if new != old {
                self.edits.push((self.span(value), format!("{new:?}")));
            }
            kept.push(value);
        }
        let added = new.weights.iter().filter(|(name, _)| !old.weights.contains_key(*name));
        self.append_to(whole, kept.into_iter(), added.map(weight_line).collect());
        Ok(())
    }

    /// A map's entries, in the order in which they are written.
    fn entries(&self, map: &'a RawValue) -> SpannedResult<Vec<RawEntry<'a>>> {
        /// Names that differ only in what is not ASCII look alike here, so a key is known by its address.
        #[derive(Deserialize, PartialEq, Eq, Hash)]
        #[serde(from = "&RawValue", bound(deserialize = "'de: 'a"))]
        struct Key<'a>(usize, &'a RawValue);
        impl<'a> From<&'a RawValue> for Key<'a> {
            fn from(key: &'a RawValue) -> Self {
                Self(key.get_ron().as_ptr().addr(), key)
            }
        }
        let entries: IndexMap<Key, &RawValue> = parse(map.get_ron())?;
        Ok(entries.into_iter().map(|(Key(_, key), value)| (key, value)).collect())
    }

    /// Where a value stands, without the comments around it.
    fn span(&self, value: &RawValue) -> Range<usize> {
        let value = value.trim().get_ron();
        let start = value.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + value.len()
    }

    /// The first such mark in a span that follows a value, if only blanks, comments and a comma come before it.
    fn mark(&self, mark: char, within: Range<usize>) -> Option<usize> {
        let gap = &self.text[within.clone()];
        // Inside a comment, the closing bracket would be part of the comment too.
        let is_next = |&offset: &usize| parse::<Vec<u8>>(&format!("[0{}]", &gap[..offset])).is_ok();
        gap.match_indices(mark).map(|(offset, _)| offset).find(is_next).map(|offset| within.start + offset)
    }

    /// A mark that the grammar demands after the value which ends at `end`.
    fn find(&self, mark: char, end: usize) -> usize {
        self.mark(mark, end..self.text.len()).expect("the text has been parsed")
    }

    /// Takes an entry out of a map that ends at `end`, and leaves the comments in and around it.
    fn remove(&mut self, (key, value): RawEntry, end: usize) {
        let (key, value) = (self.span(key), self.span(value));
        let marks = [Some(self.find(':', key.end)), self.mark(',', value.end..end)];
        let spans = marks.into_iter().flatten().map(|mark| mark..mark + 1).chain([key, value]);
        self.edits.extend(spans.map(|span| (span, String::new())));
    }

    /// Adds lines to a map or a struct, after these values of its own.
    fn append_to(&mut self, whole: &RawValue, values: impl Iterator<Item = &'a RawValue>, lines: Vec<String>) {
        if !lines.is_empty() {
            let last = values.max_by_key(|value| value.get_ron().as_ptr()).map(|value| self.span(value).end);
            self.append(last, self.span(whole).end - 1, lines);
        }
    }

    /// Adds lines before a closing bracket. `last` is the end of the value that they follow, which may lack its comma.
    fn append(&mut self, last: Option<usize>, bracket: usize, lines: Vec<String>) {
        if let Some(last) = last.filter(|&last| self.mark(',', last..bracket).is_none()) {
            self.edits.push((last..last, ",".into()));
        }
        let before = self.text[..bracket].rsplit('\n').next().unwrap_or_default();
        let rest = before.trim_start_matches([' ', '\t']);
        let margin = &before[..before.len() - rest.len()];
        let start = if rest.is_empty() { String::new() } else { format!("\n{margin}") };
        let lines = lines.iter().fold(start, |text, line| text + INDENT + line + "\n" + margin);
        self.edits.push((bracket..bracket, lines));
    }
}

/// Rust and RON spell numbers and strings alike.
fn numbers(brain: &Brain) -> [(&'static str, String); 3] {
    [
        ("victories", brain.victories.to_string()),
        ("defeats", brain.defeats.to_string()),
        ("expectation", format!("{:?}", brain.expectation)),
    ]
}

fn weight_line((name, weight): (&String, &f64)) -> String {
    format!("{name:?}: {weight:?},")
}

fn weights_lines(brain: &Brain) -> Vec<String> {
    nested("weights: {", brain.weights.iter().map(weight_line), "},")
}

fn brain_lines(name: &str, brain: &Brain) -> Vec<String> {
    let fields = numbers(brain).into_iter().map(|(field, number)| format!("{field}: {number},"));
    nested(&format!("{name:?}: ("), fields.chain(weights_lines(brain)), "),")
}

fn nested(opening: &str, lines: impl IntoIterator<Item = String>, closing: &str) -> Vec<String> {
    let inside = lines.into_iter().map(|line| format!("{INDENT}{line}"));
    [opening.into()].into_iter().chain(inside).chain([closing.into()]).collect()
}
