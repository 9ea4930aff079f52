//! Splits a file into commands and their words, as Soar's Tcl-like reader does.
//!
//! Every call moves on through the text, even one that fails, so reading a file to its end always stops.

use std::borrow::Cow;

use tercel_text::{
    Source, brief,
    characters::{Region, is_blank, is_false_space, is_undecoded, typographic, unescaped},
};

use super::{commands::is_command_name, error::SyntaxError};

/// One word of a command.
#[derive(Clone, Debug)]
pub(super) struct Word<'a> {
    /// Without its quotes or braces. In braces it is the source as it stands; elsewhere escapes are undone.
    pub(super) text: Cow<'a, str>,
    /// The source, with escapes as they were typed.
    pub(super) raw: Cow<'a, str>,
    /// Where `text` starts.
    pub(super) offset: usize,
}

impl Word<'_> {
    /// A word that is not in the file, but that the text at `offset` stands for, as an alias does.
    pub(super) fn synthetic(text: &str, offset: usize) -> Self {
        Self { text: text.to_owned().into(), raw: text.to_owned().into(), offset }
    }

    /// The offset of its first character that stands for bytes which are not text, outside any comment.
    pub(super) fn undecoded(&self, source: &Source) -> Option<usize> {
        let is_braced = source.text()[..self.offset].ends_with('{');
        let mut written = regions(&self.raw).filter(|&(.., region)| !is_braced || region != Region::Comment);
        written.find(|&(_, character, _)| is_undecoded(character)).map(|(at, ..)| self.offset + at)
    }
}

pub(super) struct Script<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Script<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, offset: 0 }
    }

    /// How much of the text has been read.
    pub(super) fn offset(&self) -> usize {
        self.offset
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn skip_line(&mut self) {
        self.offset += self.rest().find('\n').unwrap_or(self.rest().len());
    }

    /// Skips to the next line that starts a rule. After a broken rule, the lines before it would only be more errors.
    pub(super) fn skip_to_rule(&mut self) {
        self.offset = next_rule(self.text, self.offset);
    }

    /// Puts the words of the next command in `words`, and returns whether there was one. After an error, `words` has the
    /// words before it.
    pub(super) fn command(&mut self, words: &mut Vec<Word<'a>>) -> Result<bool, SyntaxError> {
        words.clear();
        while let Some(character) = self.rest().chars().next() {
            match character {
                '\n' | ';' if !words.is_empty() => break,
                '#' => self.skip_line(),
                '\\' if self.rest().starts_with("\\\n") => self.offset += 2,
                _ if character == ';' || is_blank(character) => self.offset += character.len_utf8(),
                '{' => words.push(self.braced()?),
                '"' | '|' => words.push(self.quoted(character)?),
                _ => words.push(self.bare(words.is_empty())?),
            }
        }
        Ok(!words.is_empty())
    }

    fn take(&mut self, start: usize, end: usize, after: usize) -> Word<'a> {
        self.offset = after;
        let raw = &self.text[start..end];
        Word {
            text: if raw.contains('\\') { unescape(raw).into() } else { raw.into() },
            raw: raw.into(),
            offset: start,
        }
    }

    /// A command's name also ends at a brace, so that `sp{...}` is read as meant.
    fn bare(&mut self, is_name: bool) -> Result<Word<'a>, SyntaxError> {
        let start = self.offset;
        let ends =
            |character| is_blank(character) || character == ';' || character == '#' || is_name && character == '{';
        let end = start
            + unescaped(self.rest()).find(|&(_, character)| ends(character)).map_or(self.rest().len(), |(at, _)| at);
        let word = self.take(start, end, end);
        match word.raw.chars().next().and_then(typographic) {
            Some(message) => Err(SyntaxError::new(start, message)),
            None => Ok(word),
        }
    }

    fn quoted(&mut self, quote: char) -> Result<Word<'a>, SyntaxError> {
        let start = self.offset + 1;
        match unescaped(&self.text[start..]).find(|&(_, character)| character == quote) {
            Some((length, _)) => Ok(self.take(start, start + length, start + length + 1)),
            None => {
                self.offset = start;
                Err(SyntaxError::new(start - 1, format!("this {quote} is never closed")))
            }
        }
    }

    fn braced(&mut self) -> Result<Word<'a>, SyntaxError> {
        let start = self.offset + 1;
        self.offset = start;
        let mut depth = 1;
        let text = &self.text[start..];
        let mut regions = Regions::new(text);
        let marks = text.bytes().enumerate().filter(|&(_, byte)| IS_MARK[usize::from(byte)]);
        for (at, character) in marks.map(|(at, byte)| (at, char::from(byte))) {
            match character {
                _ if regions.next(at, character) != Region::Code => {}
                '{' => depth += 1,
                '}' => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                self.offset = start + at + 1;
                let raw = &self.text[start..start + at];
                return Ok(Word { text: raw.into(), raw: raw.into(), offset: start });
            }
        }
        Err(self.unclosed_brace(start))
    }

    /// The error for braces that open just before `start` and never close. A lone bar may have hidden the closing one.
    fn unclosed_brace(&self, start: usize) -> SyntaxError {
        let own = &self.text[start..next_rule(self.text, start)];
        let name = own.split(is_blank).find(|word| !word.is_empty()).map(brief).unwrap_or_default();
        let bars: Vec<_> = significant(own).filter(|&(_, character)| character == '|').map(|(at, _)| at).collect();
        // Of an odd number of bars, the first whose partner is on another line is the likeliest to be alone.
        let alone = bars.chunks(2).find(|pair| pair.get(1).is_none_or(|&end| own[pair[0]..end].contains('\n')));
        match alone.filter(|_| bars.len() % 2 == 1) {
            Some(pair) => SyntaxError::new(start + pair[0], format!("this | in `{name}` is never closed")),
            None => {
                SyntaxError::new(start - 1, format!("missing closing brace: the {{ before `{name}` is never closed"))
            }
        }
    }
}

/// Whether a text is meant as Soar's at all: it has a rule, or most of its commands have the names of Soar's.
pub(super) fn is_soar_text(text: &str) -> bool {
    let mut script = Script::new(text);
    let mut words = Vec::new();
    let mut known = 0;
    let mut all = 0;
    while let Ok(true) = script.command(&mut words) {
        known += usize::from(is_command_name(&words[0].text));
        all += 1;
    }
    let starts_rule = |line: &str| {
        let after = line.trim_start_matches(is_blank).strip_prefix(['s', 'g']).and_then(|it| it.strip_prefix('p'));
        after.is_some_and(|after| after.trim_start_matches(is_blank).starts_with('{'))
    };
    2 * known > all || text.lines().any(starts_rule)
}

/// The start of the first line after `offset` that begins with `sp` or `gp`, or else the end.
fn next_rule(text: &str, offset: usize) -> usize {
    let starts = text[offset..].match_indices('\n').map(|(at, _)| offset + at + 1);
    let is_rule = |&start: &usize| {
        let line = text[start..].trim_start_matches([' ', '\t']);
        let after = line.strip_prefix("sp").or_else(|| line.strip_prefix("gp"));
        after.is_some_and(|after| after.starts_with(|character| character == '{' || is_blank(character)))
    };
    starts.into_iter().find(is_rule).unwrap_or(text.len())
}

/// The characters of a rule that are not inside a comment or a string. A string's own bars are included.
pub(super) fn significant(text: &str) -> impl Iterator<Item = (usize, char)> {
    regions(text).filter(|&(.., region)| region == Region::Code).map(|(at, character, _)| (at, character))
}

/// A rule's characters, each with its offset and what it is part of. An escape counts as quoted.
fn regions(text: &str) -> impl Iterator<Item = (usize, char, Region)> {
    let mut regions = Regions::new(text);
    text.char_indices().map(move |(at, character)| (at, character, regions.next(at, character)))
}

/// By byte, whether it is a brace or can change the region of a rule. Any other character may be left out of [`Regions`].
const IS_MARK: [bool; 256] = {
    let (marks, mut is_mark, mut place) = (b"{}#|\\\"(\n", [false; 256], 0);
    while place < marks.len() {
        is_mark[marks[place] as usize] = true;
        place += 1;
    }
    is_mark
};

/// Follows a rule's comments and strings.
struct Regions<'a> {
    text: &'a str,
    /// The character that ends the string or the comment that is open.
    closer: Option<char>,
    /// The offset of the last character that a backslash has escaped.
    escaped: Option<usize>,
    /// Quotes make a string only where the documentation goes: before the first condition.
    in_head: bool,
}

impl<'a> Regions<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, closer: None, escaped: None, in_head: true }
    }

    /// What the next character, which is at this offset, is part of.
    #[inline]
    fn next(&mut self, at: usize, character: char) -> Region {
        match (self.closer, character) {
            _ if self.escaped == Some(at) => {}
            (Some('\n'), _) | (None, '#') => {
                self.closer = (character != '\n').then_some('\n');
                return Region::Comment;
            }
            (_, '\\') => self.escaped = Some(at + 1),
            (Some('|'), '|') => {
                self.closer = None;
                return Region::Code;
            }
            (Some(wanted), _) => self.closer = (character != wanted).then_some(wanted),
            (None, '"') if std::mem::take(&mut self.in_head) && self.text[at + 1..].contains('"') => {
                self.closer = Some('"')
            }
            (None, _) => {
                self.in_head &= character != '(';
                self.closer = (character == '|').then_some('|');
                return Region::Code;
            }
        }
        Region::Quoted
    }
}

/// Whether no-break spaces stand between a rule's words. Then they came with pasting, also those inside strings.
pub(super) fn is_pasted(rule: &str) -> bool {
    !rule.is_ascii() && significant(rule).any(|(_, character)| is_false_space(character))
}

fn unescape(raw: &str) -> String {
    let mut text = String::with_capacity(raw.len());
    let mut characters = raw.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            text.push(character);
            continue;
        }
        text.push(match characters.next() {
            Some('n') => '\n',
            Some('t') => '\t',
            Some('\n') => ' ',
            Some(other) => other,
            None => '\\',
        });
    }
    text
}
