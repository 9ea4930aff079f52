//! The words of Soar text, gathered into commands. A rule that lacks its closing brace ends where the next one starts.

use crate::symbol::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Word,
    /// Such as `<s>`.
    Variable,
    /// In bars or in double quotes.
    Quoted,
    /// A bracket, `^`, or the `.` between two attributes.
    Mark(char),
}

pub(super) type Tokens = Vec<(Token, Span)>;

/// The length of a string, with what encloses it. One that is never closed ends with its line.
fn quoted_length(text: &str, quote: u8) -> usize {
    let mut is_escaped = false;
    let is_end = |byte: &u8| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = *byte == b'\\' && !was_escaped;
        *byte == quote && !was_escaped
    };
    text.as_bytes()[1..].iter().position(is_end).map_or_else(|| text.find('\n').unwrap_or(text.len()), |end| end + 2)
}

fn starts_rule(text: &str) -> bool {
    text.strip_prefix("sp").or(text.strip_prefix("gp")).is_some_and(|rest| rest.trim_start().starts_with('{'))
}

/// The token that a text starts with, and its length.
fn token(text: &str, first: char, is_in_rule: bool, is_in_attribute: bool) -> (Token, usize) {
    let is_mark = |it: char| "{}".contains(it) || is_in_rule && "()^".contains(it) || is_in_attribute && it == '.';
    if is_mark(first) {
        return (Token::Mark(first), 1);
    } else if first == '"' || first == '|' && is_in_rule {
        return (Token::Quoted, quoted_length(text, first as u8));
    }
    let is_end = |it: char| it.is_whitespace() || is_mark(it) || it == ';' || it == '|' && is_in_rule;
    let length = text.find(is_end).unwrap_or(text.len());
    // One that is being typed has no `>` yet.
    let is_variable = is_in_rule && first == '<' && text[1..].starts_with(|it: char| it.is_alphanumeric() || it == '*');
    (if is_variable { Token::Variable } else { Token::Word }, length)
}

pub(super) fn commands(text: &str) -> Vec<Tokens> {
    let mut commands = vec![Tokens::new()];
    let (mut at, mut depth, mut is_in_attribute, mut starts_line) = (0, 0_usize, false, true);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        if depth == 0 && matches!(first, '\n' | '\r' | ';') || starts_line && starts_rule(rest) {
            commands.push(Tokens::new());
            depth = 0;
        }
        if first.is_whitespace() || matches!(first, ';' | '\u{feff}') {
            (starts_line, is_in_attribute) = (starts_line || first == '\n', false);
            at += first.len_utf8();
        } else if first == '#' {
            at += rest.find(['\n', '\r']).unwrap_or(rest.len());
        } else {
            let (token, length) = token(rest, first, depth > 0, is_in_attribute);
            match token {
                Token::Mark('{') => depth += 1,
                Token::Mark('}') => depth = depth.saturating_sub(1),
                Token::Mark('^') => is_in_attribute = true,
                _ => {}
            }
            commands.last_mut().into_iter().for_each(|command| command.push((token, at..at + length)));
            (at, starts_line) = (at + length, false);
        }
    }
    commands.retain(|command| !command.is_empty());
    commands
}
