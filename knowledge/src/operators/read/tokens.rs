//! The words and marks of the expression language.

use tercel_engine::program::Constant;
use tercel_text::{Location, Text, brief, characters::typographic};

/// This bounds the depth of an expression too, and so every recursion over it.
const MOST_TOKENS: usize = 400;
const MARKS: [&str; 19] =
    ["==", "!=", "<=", ">=", "<", ">", "=", "+", "-", "*", "/", "%", "(", ")", "[", "]", ",", ":", "."];

#[derive(Clone, Debug, PartialEq)]
pub(in crate::operators) enum Token {
    Name(String),
    Constant(Constant),
    Mark(&'static str),
    End,
}

/// A mistake, and where it is.
#[derive(Debug)]
pub(crate) struct CompileError(pub(crate) Location, pub(crate) String);

pub(crate) type Checked<T> = Result<T, CompileError>;

pub(in crate::operators) fn error_at<T>(at: Location, message: impl Into<String>) -> Checked<T> {
    Err(CompileError(at, message.into()))
}

/// A hyphen inside a name belongs to it, as in `radar-status`, so subtraction needs spaces.
fn name_length(text: &str) -> usize {
    let is_letter = |character: char| character.is_alphanumeric() || character == '_';
    let goes_on =
        |at: usize, character| is_letter(character) || character == '-' && text[at + 1..].starts_with(is_letter);
    text.char_indices().find(|&(at, character)| !goes_on(at, character)).map_or(text.len(), |(at, _)| at)
}

/// What to tell an author whose name fails [`is_name`].
pub(in crate::operators) const NAME_RULE: &str =
    "a name starts with a letter, and has only letters, digits, `-` and `_`";

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_') && name_length(text) == text.len()
}

fn number(text: &str) -> (usize, Option<Constant>) {
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let whole = digits(0);
    let mut end = whole;
    for lead in [".", "e", "e-", "e+"] {
        if text[end..].starts_with(lead) && digits(end + lead.len()) > end + lead.len() {
            end = digits(end + lead.len());
        }
    }
    let float = || text[..end].parse().ok().filter(|float: &f64| float.is_finite()).map(Constant::Float);
    (end, if end == whole { text[..end].parse().ok().map(Constant::Integer) } else { float() })
}

/// The length of the string that a text starts with, with its quotes. Within it, an apostrophe is written twice.
fn string_length(text: &str) -> Option<usize> {
    let mut end = 0;
    while text[end..].starts_with('\'') {
        end += text[end + 1..].find('\'')? + 2;
    }
    Some(end)
}

/// The last token is always `End`.
pub(in crate::operators) fn tokens(source: &Text) -> Checked<Vec<(Token, Location)>> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    loop {
        let at = source.at.plus(source.len() - rest.len());
        let Some(first) = rest.chars().next() else {
            tokens.push((Token::End, at));
            return Ok(tokens);
        };
        let (length, token) = if tokens.len() == MOST_TOKENS {
            return error_at(source.at, format!("this has more than {MOST_TOKENS} words; name some of it as facts"));
        } else if first.is_ascii_digit() {
            let (length, Some(number)) = number(rest) else { return error_at(at, "this number is too large") };
            (length, Token::Constant(number))
        } else if first == '\'' {
            let Some(length) = string_length(rest) else { return error_at(at, "this ' is never closed") };
            (length, Token::Constant(Constant::Text(rest[1..length - 1].replace("''", "'"))))
        } else if first.is_alphabetic() || first == '_' {
            (name_length(rest), Token::Name(rest[..name_length(rest)].to_owned()))
        } else if let Some(mark) = MARKS.into_iter().find(|mark| rest.starts_with(mark)) {
            (mark.len(), Token::Mark(mark))
        } else {
            let hint = match first {
                '&' => "; write `and`",
                '|' => "; write `or`",
                '!' => "; write `not`",
                '"' => "; a string goes in single quotes",
                _ => "",
            };
            return error_at(
                at,
                typographic(first).unwrap_or(format!("`{}` means nothing here{hint}", first.escape_debug())),
            );
        };
        tokens.push((token, at));
        rest = rest[length..].trim_start();
    }
}

impl Token {
    pub(in crate::operators) fn describe(&self) -> String {
        match self {
            Self::Name(name) => format!("`{}`", brief(name)),
            Self::Mark(mark) => format!("`{mark}`"),
            Self::Constant(Constant::Text(text)) => format!("'{}'", brief(text)),
            Self::Constant(_) => "a number".into(),
            Self::End => "the end".into(),
        }
    }
}
