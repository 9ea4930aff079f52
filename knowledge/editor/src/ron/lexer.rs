//! The tokens of RON. A string that lacks its closing quote ends with its line.

use super::{Fault, Repair, Text, Tree};
use crate::symbol::Span;

pub(super) enum Token {
    Text(Text),
    Word,
    /// A bracket, a comma or a colon.
    Mark(char),
}

const MARKS: &str = "()[]{},:";

fn line_length(text: &str) -> usize {
    text.find(['\n', '\r']).unwrap_or(text.len())
}

/// Such comments nest.
fn block_comment_length(text: &str) -> usize {
    let (mut depth, mut at) = (0, 0);
    while at < text.len() {
        match text.as_bytes()[at..] {
            [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
            [b'*', b'/', ..] if depth == 1 => return at + 2,
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    text.len()
}

/// The character that an escape stands for, and the escape's length.
fn escape(text: &str) -> (char, usize) {
    let coded = |digits: &str| char::from_u32(u32::from_str_radix(digits, 16).ok()?);
    let unicode = || {
        let digits = text.strip_prefix("\\u{")?;
        let length = digits.bytes().take(7).position(|byte| byte == b'}')?;
        Some((coded(&digits[..length])?, length + 4))
    };
    let byte = || Some((coded(text.strip_prefix("\\x")?.get(..2)?)?, 4));
    unicode().or_else(byte).unwrap_or(match text[1..].chars().next() {
        Some('n' | 'r' | 't' | '0') => (' ', 2),
        Some(other @ ('"' | '\'' | '\\')) => (other, 2),
        _ => ('\\', 1),
    })
}

fn decode(file: &str, content: Span, is_raw: bool) -> Text {
    let (mut value, mut offsets, mut at) = (String::new(), Vec::new(), content.start);
    while let Some(first) = file[at..content.end].chars().next() {
        let (character, length) =
            if first == '\\' && !is_raw { escape(&file[at..content.end]) } else { (first, first.len_utf8()) };
        value.push(character);
        offsets.resize(value.len(), at);
        at += length;
    }
    offsets.push(content.end);
    Text { value, offsets }
}

/// The offset of the quote that ends a string with this content, if any does.
fn closing_quote(content: &str) -> Option<usize> {
    let mut is_escaped = false;
    let is_quote = |byte: u8| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = byte == b'\\' && !was_escaped;
        byte == b'"' && !was_escaped
    };
    let end = content.bytes().position(is_quote)?;
    // On a later line it is more likely the opening quote of the next string, unless the value could end there.
    let could_end = || content[end + 1..].trim_start().starts_with([',', ')', ']', '}', ':', '/']);
    (!content[..end].contains(['\n', '\r']) || could_end()).then_some(end)
}

/// How much of the rest of its line belongs to a string that is not closed. A last comma does not, unless it is within
/// brackets, and nor do the brackets before it that close nothing in the string.
fn unclosed_length(line: &str) -> usize {
    let excess = |text: &str| text.matches([')', ']', '}']).count().checked_sub(text.matches(['(', '[']).count());
    let Some((content, excess)) = line.strip_suffix(',').and_then(|it| Some((it, excess(it)?))) else {
        return line.len();
    };
    content.len() - excess.min(content.len() - content.trim_end_matches([')', ']', '}']).len())
}

/// The string that starts here, if one does, and where it ends.
fn string(file: &str, start: usize, faults: &mut Vec<Fault>) -> Option<(Text, usize)> {
    let rest = &file[start..];
    let hashes = rest.strip_prefix('r').map(|rest| rest.bytes().take_while(|&byte| byte == b'#').count());
    let opening = hashes.map_or(0, |hashes| hashes + 1);
    let content = rest[opening..].strip_prefix('"')?;
    let (from, closer) = (start + opening + 1, format!("\"{}", "#".repeat(hashes.unwrap_or(0))));
    if let Some(length) = if hashes.is_some() { content.find(&closer) } else { closing_quote(content) } {
        return Some((decode(file, from..from + length, hashes.is_some()), from + length + closer.len()));
    }
    let end = from + unclosed_length(&content[..line_length(content)]);
    faults.push(Fault::new(start..end, "this string is not closed", Repair::Insert(end, closer)));
    Some((decode(file, from..end, hashes.is_some()), end))
}

/// Also notes the comments, and the strings that are not closed.
pub(super) fn tokens(file: &str, tree: &mut Tree) -> Vec<(Token, Span)> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    let is_blank = |character: char| character.is_whitespace() || matches!(character, '\u{feff}' | '\x1a');
    while let Some(first) = file[at..].chars().next() {
        let (start, rest) = (at, &file[at..]);
        if is_blank(first) {
            at += first.len_utf8();
        } else if rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with("#![") {
            at += if rest.starts_with("/*") { block_comment_length(rest) } else { line_length(rest) };
            tree.comments.push(start..at);
        } else if let Some((text, end)) = string(file, at, &mut tree.faults) {
            at = end;
            tokens.push((Token::Text(text), start..at));
        } else if MARKS.contains(first) {
            at += 1;
            tokens.push((Token::Mark(first), start..at));
        } else {
            let is_end = |&(_, it): &(usize, char)| is_blank(it) || MARKS.contains(it) || matches!(it, '"' | '/');
            at += rest.char_indices().skip(1).find(is_end).map_or(rest.len(), |(length, _)| length);
            tokens.push((Token::Word, start..at));
        }
    }
    tokens
}
