//! Changes the numbers in a file of brains, and no other byte of what its author wrote.
//!
//! Entries are matched with the brains that were read from the file by their order, and not by their names. New entries
//! are written by `ron`, and go at the end of their map or struct.

use std::ops::Range;

use indexmap::IndexMap;
use ron::{Options, extensions::Extensions, ser::PrettyConfig};
use serde::Serialize;
use tercel_api::{Brain, Brains};
use tercel_text::{Member, Node, code_characters};

type Result<T> = ron::error::Result<T>;

/// The fields of a brain that are to be written.
#[derive(Serialize)]
struct NewFields<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    victories: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    defeats: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expectation: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weights: Option<&'a IndexMap<String, f64>>,
}

/// The field that a file lacks if it has only its version.
#[derive(Serialize)]
struct NewPersonalities<'a> {
    personalities: IndexMap<&'a String, &'a Brain>,
}

/// Makes a file that holds `old` hold `new`, which has all the same personalities and perhaps more.
pub(super) fn edited(file: &[u8], old: &Brains, new: &Brains) -> Result<Vec<u8>> {
    // What is not ASCII can only be a blank, or in a name or a comment. Spaces in its place keep every offset.
    let plain = |&byte: &u8| match byte {
        b'\r' => '\n',
        b'\x1a' | 0x80.. => ' ',
        _ => char::from(byte),
    };
    let text: String = file.iter().map(plain).collect();
    let mut editor = Editor { text: &text, edits: Vec::new() };
    editor.file(old, new)?;
    editor.edits.sort_by_key(|(span, _)| span.start);

    let line_end = if file.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
    let mut result = Vec::with_capacity(file.len());
    let mut copied = 0;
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

impl Editor<'_> {
    fn file(&mut self, old: &Brains, new: &Brains) -> Result<()> {
        let root = Node::root(self.text);
        let fields = root.members()?;
        let added: IndexMap<_, _> =
            new.personalities.iter().filter(|(name, _)| !old.personalities.contains_key(*name)).collect();
        let Some(personalities) = field(&fields, "personalities") else {
            return self.append(root, fields.last(), &NewPersonalities { personalities: added });
        };
        let entries = personalities.members()?;
        for (entry, (name, old)) in entries.iter().zip(&old.personalities) {
            if *old != new.personalities[name] {
                self.brain(entry.value, old, &new.personalities[name])?;
            }
        }
        self.append(personalities, entries.last(), &added)
    }

    fn brain(&mut self, brain: Node, old: &Brain, new: &Brain) -> Result<()> {
        let fields = brain.members()?;
        let mut missing = NewFields {
            victories: self.number(field(&fields, "victories"), old.victories, new.victories)?,
            defeats: self.number(field(&fields, "defeats"), old.defeats, new.defeats)?,
            expectation: self.number(field(&fields, "expectation"), old.expectation, new.expectation)?,
            weights: None,
        };
        if let Some(weights) = field(&fields, "weights") {
            self.weights(weights, old, new)?;
        } else if !new.weights.is_empty() {
            missing.weights = Some(&new.weights);
        }
        self.append(brain, fields.last(), &missing)
    }

    fn weights(&mut self, weights: Node, old: &Brain, new: &Brain) -> Result<()> {
        let mut last_kept = None;
        for (entry, (name, &old)) in weights.members()?.into_iter().zip(&old.weights) {
            if let Some(&new) = new.weights.get(name) {
                self.number(Some(entry.value), old, new)?;
                last_kept = Some(entry);
            } else {
                self.remove(entry);
            }
        }
        let added: IndexMap<_, _> = new.weights.iter().filter(|(name, _)| !old.weights.contains_key(*name)).collect();
        self.append(weights, last_kept.as_ref(), &added)
    }

    /// Replaces a number that has changed. If the file has left it out, it is returned for the caller to add.
    fn number<T: PartialEq + Serialize>(&mut self, written: Option<Node>, old: T, new: T) -> Result<Option<T>> {
        if old == new {
            return Ok(None);
        }
        let Some(written) = written else { return Ok(Some(new)) };
        self.edits.push((written.span_in(self.text), ron::to_string(&new)?));
        Ok(None)
    }

    /// The span of the punctuation that comes next after a value, if it is `mark`.
    fn mark_after(&self, value: Node, mark: char) -> Option<Range<usize>> {
        let end = value.span_in(self.text).end;
        let (offset, next) = code_characters(&self.text[end..]).find(|(_, next)| !next.is_whitespace())?;
        (next == mark).then_some(end + offset..end + offset + 1)
    }

    /// Takes an entry out of a map, and leaves the comments in and around it.
    fn remove(&mut self, entry: Member) {
        for (part, mark) in [(entry.key, ':'), (Some(entry.value), ',')] {
            let Some(part) = part else { continue };
            self.edits.push((part.span_in(self.text), String::new()));
            if let Some(mark) = self.mark_after(part, mark) {
                self.edits.push((mark, String::new()));
            }
        }
    }

    /// Adds the members of `added` at the end of a map or a struct. `last` is the member that they will follow.
    fn append(&mut self, whole: Node, last: Option<&Member>, added: &impl Serialize) -> Result<()> {
        let lines = member_lines(added)?;
        if lines.is_empty() {
            return Ok(());
        }
        if let Some(last) = last
            && self.mark_after(last.value, ',').is_none()
        {
            let end = last.value.span_in(self.text).end;
            self.edits.push((end..end, ",".into()));
        }
        let closing = code_characters(whole.text()).filter(|(_, character)| matches!(character, ')' | '}')).last();
        let bracket = whole.span_in(self.text).start + closing.ok_or(ron::Error::ExpectedStructLikeEnd)?.0;

        // The new lines are indented from the line of the closing bracket, which ends up on a line of its own.
        let line = self.text[..bracket].rsplit('\n').next().unwrap_or_default();
        let before_bracket = line.trim_start_matches([' ', '\t']);
        let margin = &line[..line.len() - before_bracket.len()];
        let mut inserted = if before_bracket.is_empty() { String::new() } else { format!("\n{margin}") };
        for line in &lines {
            inserted.extend([line, "\n", margin]);
        }
        self.edits.push((bracket..bracket, inserted));
        Ok(())
    }
}

fn field<'a>(fields: &[Member<'a>], name: &str) -> Option<Node<'a>> {
    fields.iter().find(|field| field.is_named(name)).map(|field| field.value)
}

/// The lines that `ron` writes between the brackets of a map or a struct, each indented by one level or more.
fn member_lines(value: &impl Serialize) -> Result<Vec<String>> {
    let options = Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
    let text = options.to_string_pretty(value, PrettyConfig::new())?;
    let mut lines: Vec<_> = text.lines().skip(1).map(String::from).collect();
    lines.pop();
    Ok(lines)
}
