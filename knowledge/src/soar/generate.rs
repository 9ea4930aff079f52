//! `gp`: one rule for each combination of the values listed in square brackets.
//!
//! Rules are made one at a time, so their number can be checked against the limits before any is made.

use std::{iter::once, ops::Range};

use tercel_text::characters::is_blank;

use super::{error::SyntaxError, script::significant};

/// A `gp` rule as a row of choices, each among stretches of its text. Fixed text is a choice of one, and it takes
/// turns with the lists.
pub(super) struct Template<'a> {
    text: &'a str,
    choices: Vec<Vec<Range<usize>>>,
}

/// A list whose `]` has not been reached yet.
struct OpenList {
    /// The offset of its `[`.
    bracket: usize,
    values: Vec<Range<usize>>,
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
        // Where the fixed text or the value that is being read starts.
        let mut start = 0;
        let mut list: Option<OpenList> = None;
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
                    start = after_last;
                    list = Some(OpenList { bracket: at, values: Vec::new() });
                }
                (None, ']') | (Some(_), '[') => {
                    return Err(SyntaxError::new(at, format!("this {character} has no partner")));
                }
                (Some(OpenList { bracket, values }), _) if character == ']' || is_blank(character) || after_comment => {
                    if start < end {
                        values.push(start..end);
                    }
                    start = if character == ']' || is_blank(character) { after_last } else { at };
                    if character == ']' {
                        if values.is_empty() {
                            return Err(SyntaxError::new(*bracket, "a list of values cannot be empty"));
                        }
                        choices.push(std::mem::take(values));
                        list = None;
                    }
                }
                _ => {}
            }
        }
        if let Some(list) = list {
            return Err(SyntaxError::new(list.bracket, "this [ is never closed"));
        }
        choices.push(Vec::from_iter(once(start..text.len())));
        Ok(Self { text, choices })
    }

    /// How many rules it stands for.
    pub(super) fn count(&self) -> usize {
        self.choices.iter().fold(1, |count: usize, choice| count.saturating_mul(choice.len()))
    }

    /// The length of its longest rule.
    pub(super) fn longest(&self) -> usize {
        self.choices.iter().filter_map(|choice| choice.iter().map(Range::len).max()).sum()
    }

    pub(super) fn text(&self) -> &'a str {
        self.text
    }

    /// The values of each list.
    pub(super) fn lists(&self) -> impl Iterator<Item = impl Iterator<Item = &'a str>> {
        self.choices.iter().skip(1).step_by(2).map(|values| values.iter().map(|value| &self.text[value.clone()]))
    }

    /// Whether no list touches the text beside it, so that a value cannot become part of a longer word.
    pub(super) fn has_lone_lists(&self) -> bool {
        let fixed: Vec<_> = self.choices.iter().step_by(2).map(|choice| &self.text[choice[0].clone()]).collect();
        fixed.windows(2).all(|pair| pair[0].ends_with(is_blank) && pair[1].starts_with(|it| is_blank(it) || it == ')'))
    }

    /// A rule with these texts in place of the lists, by their numbers.
    pub(super) fn with_values(&self, value: impl Fn(usize) -> String) -> Generated {
        let mut generated = Generated { text: String::new(), starts: Vec::new() };
        for (place, choice) in self.choices.iter().enumerate() {
            generated.starts.push((generated.text.len(), choice[0].start));
            match place % 2 {
                0 => generated.text.push_str(&self.text[choice[0].clone()]),
                _ => generated.text.push_str(&value(place / 2)),
            }
        }
        generated
    }

    /// The rule with this number, from 0. The first list varies fastest.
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
