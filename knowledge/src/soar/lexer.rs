//! The tokens of a rule.
//!
//! Where Soar's own lexer is surprising, as with a dot between digits or a character that means nothing, this one agrees
//! with it. It refuses only a string that is never closed, a number that is too large, and a word processor's marks.

use tercel_engine::program::Constant;
use tercel_text::{
    brief,
    characters::{is_blank, is_false_space, typographic},
};

use super::{error::SyntaxError, script::is_pasted};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// Punctuation, or an operator such as `<=` or `-->`.
    Mark(&'a str),
    /// A variable's name.
    Variable(&'a str),
    /// A string that was written without bars.
    Word(&'a str),
    /// A number, or a string between bars.
    Constant(Constant),
    /// A string between double quotes.
    Documentation(String),
    End,
}

impl Token<'_> {
    /// How a message names it.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Mark(text) | Self::Word(text) => format!("`{}`", brief(text)),
            Self::Variable(name) => format!("`<{}>`", brief(name)),
            Self::Constant(Constant::Text(text)) => format!("`|{}|`", brief(text)),
            Self::Constant(Constant::Integer(integer)) => format!("`{integer}`"),
            Self::Constant(Constant::Float(float)) => format!("`{float:?}`"),
            Self::Documentation(_) => "text in double quotes (a string is written between bars, like |this|)".into(),
            Self::End => "the end of the rule".into(),
        }
    }
}

/// Marks that are made of the same characters as words.
const OPERATORS: &[&str] = &["+", "-", "=", "&", "<", ">", "<=", ">=", "<>", "<=>", "<<", ">>", "-->", "@", "@+", "@-"];

/// By byte, whether it is an ASCII character that words are made of.
const IS_CONSTITUENT: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric()
            || matches!(
                byte,
                b'$' | b'%' | b'&' | b'*' | b'+' | b'-' | b'/' | b':' | b'<' | b'=' | b'>' | b'?' | b'_' | b'@'
            );
        byte += 1;
    }
    table
};

#[inline]
pub(super) fn is_constituent(character: char) -> bool {
    character.is_ascii() && IS_CONSTITUENT[character as usize]
        || !character.is_ascii() && !is_blank(character) && !character.is_control() && typographic(character).is_none()
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    offset: usize,
    /// Whether no-break spaces came with pasting, so that those inside strings stand for plain ones.
    pasted: bool,
    /// Where the last token ended, if a dot there would continue an attribute path.
    path_end: Option<usize>,
    /// The offsets of characters that mean nothing, which Soar passes over.
    pub(super) ignored: Vec<usize>,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, offset: 0, pasted: is_pasted(text), path_end: None, ignored: Vec::new() }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn take(&mut self, length: usize) -> &'a str {
        self.offset += length;
        &self.text[self.offset - length..self.offset]
    }

    /// The next token and its offset.
    #[inline]
    pub(super) fn next(&mut self) -> Result<(Token<'a>, usize), SyntaxError> {
        let bytes = self.text.as_bytes();
        while let Some(b' ' | b'\n' | b'\t') = bytes.get(self.offset) {
            self.offset += 1;
        }
        // Half of all tokens are these.
        let mark = match bytes.get(self.offset) {
            Some(b'(') => "(",
            Some(b')') => ")",
            Some(b'^') => "^",
            _ => return self.other_token(),
        };
        self.path_end = None;
        self.offset += 1;
        Ok((Token::Mark(mark), self.offset - 1))
    }

    fn other_token(&mut self) -> Result<(Token<'a>, usize), SyntaxError> {
        while let Some(character) = self.rest().chars().next() {
            let start = self.offset;
            let token = match character {
                '#' => {
                    self.take(self.rest().find('\n').unwrap_or(self.rest().len()));
                    continue;
                }
                '|' => Token::Constant(Constant::Text(self.delimited('|')?)),
                '"' => Token::Documentation(self.delimited('"')?),
                '!' if self.rest().starts_with("!@") => Token::Mark(self.take(2)),
                '.' if self.path_end == Some(start) || fraction_length(self.rest()) < 2 => Token::Mark(self.take(1)),
                '(' | ')' | '{' | '}' | '^' | ',' | '!' | '~' => Token::Mark(self.take(1)),
                _ if character == '.' || is_constituent(character) => self.word()?,
                _ => {
                    if let Some(message) = typographic(character) {
                        return Err(SyntaxError::new(start, message));
                    } else if !(is_blank(character) || character == ';' || self.rest().starts_with("\\\n")) {
                        self.ignored.push(start);
                    }
                    self.take(character.len_utf8());
                    continue;
                }
            };
            let is_step =
                matches!(token, Token::Word(_) | Token::Variable(_) | Token::Constant(_) | Token::Mark("}" | ">>"));
            self.path_end = is_step.then_some(self.offset);
            return Ok((token, start));
        }
        Ok((Token::End, self.offset))
    }

    fn delimited(&mut self, delimiter: char) -> Result<String, SyntaxError> {
        let mut text = String::new();
        let mut characters = self.rest().char_indices().skip(1);
        while let Some((at, character)) = characters.next() {
            match character {
                _ if character == delimiter => {
                    self.offset += at + 1;
                    return Ok(text);
                }
                '\\' => match characters.next() {
                    Some((_, '\n')) => text.push(' '),
                    Some((_, escaped)) => text.push(escaped),
                    None => break,
                },
                _ if self.pasted && is_false_space(character) => text.push(' '),
                _ => text.push(character),
            }
        }
        Err(SyntaxError::new(self.offset, format!("this {delimiter} is never closed")))
    }

    fn word(&mut self) -> Result<Token<'a>, SyntaxError> {
        let start = self.offset;
        let rest = self.rest();
        let ascii = rest.bytes().take_while(|&byte| IS_CONSTITUENT[usize::from(byte)]).count();
        let length = rest[ascii..].find(|character| !is_constituent(character)).map_or(rest.len(), |more| ascii + more);
        let digits = rest[..length].strip_prefix(['+', '-']).unwrap_or(&rest[..length]);
        let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit());
        let too_large = |word: &str| SyntaxError::new(start, format!("the number `{}` is too large", brief(word)));
        let fraction = if is_whole { fraction_length(&rest[length..]) } else { 0 };
        // A point needs a digit on at least one side.
        if is_whole && (fraction > 1 || fraction == 1 && !digits.is_empty()) {
            let word = self.take(length + fraction);
            let float = word.parse().ok().filter(|float: &f64| float.is_finite());
            return Ok(Token::Constant(Constant::Float(float.ok_or_else(|| too_large(word))?)));
        }
        let word = self.take(length);
        Ok(if word.len() <= 3 && !word.bytes().any(|byte| byte.is_ascii_alphanumeric()) && OPERATORS.contains(&word) {
            Token::Mark(word)
        } else if is_whole {
            Token::Constant(Constant::Integer(word.parse().map_err(|_| too_large(word))?))
        } else if let Some(name) = word.strip_prefix('<').and_then(|word| word.strip_suffix('>')) {
            Token::Variable(name)
        } else {
            Token::Word(word)
        })
    }
}

/// The length of the point, decimals and exponent that start `text`; 0 if the point is a step in a path instead.
fn fraction_length(text: &str) -> usize {
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    if !text.starts_with('.') {
        return 0;
    }
    let mut end = digits(1);
    if text[end..].starts_with(['e', 'E']) {
        let exponent = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        if digits(exponent) > exponent {
            end = digits(exponent);
        }
    }
    let goes_on = |character| is_constituent(character) || end == 1 && "{|(".contains(character);
    let has_only_exponent = text[1..].starts_with(['e', 'E']) && end > 1 && digits(1) == 1;
    if text[end..].starts_with(goes_on) || has_only_exponent { 0 } else { end }
}

/// The string that a bare word stands for. Soar reads one that is shaped like an identifier, such as `c07`, as `C7`.
pub(super) fn spelling(word: &str) -> String {
    match word.as_bytes() {
        [letter, digits @ ..]
            if letter.is_ascii_alphabetic() && !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) =>
        {
            let number = word[1..].trim_start_matches('0');
            format!("{}{}", char::from(letter.to_ascii_uppercase()), if number.is_empty() { "0" } else { number })
        }
        _ => word.to_owned(),
    }
}
