//! `gp`: one rule for each combination of the values listed in square brackets.

use std::iter::once;
use std::ops::Range;

use tercel_text::characters::is_blank;

use super::{error::SyntaxError, script::significant};

/// A `gp` rule as a row of choices, each among stretches of its text. Fixed text is a choice of one.
pub(super) struct Template<'a> {
    text: &'a str,
    choices: Vec<Vec<Range<usize>>>,
}

/// One of a template's rules.
pub(super) struct Generated {
    pub(super) text: String,
    /// For each stretch, where it starts here and in the template.
    starts: Vec<(usize, usize)>,
}

impl Generated {
    /// Where an offset in this rule is in the template.
    pub(super) fn origin(&self, offset: usize) -> usize {
        let (start, origin) = self.starts[self.starts.partition_point(|&(start, _)| start <= offset) - 1];
        origin + offset - start
    }
}

impl<'a> Template<'a> {
    pub(super) fn new(text: &'a str) -> Result<Self, SyntaxError> {
        let mut choices = Vec::new();
        let (mut start, mut list) = (0, None);
        let mut in_bars = false;
        let mut after_last = 0;
        for (at, character) in significant(text) {
            // What `significant` passes over is a comment, unless it is in bars or escaped.
            let after_comment = !in_bars && text[after_last..at].starts_with('#');
            let end = if after_comment { after_last } else { at };
            after_last = at + character.len_utf8();
            in_bars ^= character == '|';
            match (&mut list, character) {
                (None, '[') => {
                    choices.push(Vec::from_iter(once(start..at)));
                    (start, list) = (after_last, Some((at, Vec::new())));
                }
                (None, ']') | (Some(_), '[') => {
                    return Err(SyntaxError::new(at, format!("this {character} has no partner")));
                }
                (Some((open, values)), _) if character == ']' || is_blank(character) || after_comment => {
                    values.extend((start < end).then_some(start..end));
                    start = if character == ']' || is_blank(character) { after_last } else { at };
                    if character == ']' && values.is_empty() {
                        return Err(SyntaxError::new(*open, "a list of values cannot be empty"));
                    } else if character == ']' {
                        choices.extend(list.take().map(|(_, values)| values));
                    }
                }
                _ => {}
            }
        }
        choices.push(Vec::from_iter(once(start..text.len())));
        list.map_or(Ok(Self { text, choices }), |(open, _)| Err(SyntaxError::new(open, "this [ is never closed")))
    }

    /// How many rules it stands for.
    pub(super) fn count(&self) -> usize {
        self.choices.iter().fold(1, |count: usize, choice| count.saturating_mul(choice.len()))
    }

    /// The first list varies fastest.
    pub(super) fn rule(&self, mut index: usize) -> Generated {
        let mut generated = Generated { text: String::new(), starts: Vec::new() };
        for choice in &self.choices {
            let stretch = choice[index % choice.len()].clone();
            index /= choice.len();
            generated.starts.push((generated.text.len(), stretch.start));
            // In a list, an escaped space joins two words into one value.
            generated.text.push_str(&self.text[stretch].replace("\\ ", if choice.len() > 1 { " " } else { "\\ " }));
        }
        generated
    }
}
