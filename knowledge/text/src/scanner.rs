//! Tells RON's strings and comments from the rest of a text.
//!
//! `ron` says nothing of a file that does not parse, nor of where its commas are, so those questions are answered
//! here. The scanner takes any text, in one pass and without recursion. An unclosed string or comment runs to the end.

use crate::characters::{Region, is_blank, unescaped};

/// Each character, with its offset and what it is part of.
pub(crate) fn regions(text: &str) -> impl Iterator<Item = (usize, char, Region)> {
    let mut region = Region::Code;
    let mut region_end = 0;
    text.char_indices().map(move |(offset, character)| {
        if offset >= region_end {
            let (next, length) = first_region(&text[offset..]);
            region = next;
            region_end = offset + length;
        }
        (offset, character, region)
    })
}

/// The characters of RON text that are in neither a string nor a comment, with their offsets.
///
/// ```
/// let code: String = tercel_text::code_characters(r#"["a,b"/*,*/,1]"#).map(|(_, character)| character).collect();
/// assert_eq!(code, "[,1]");
/// ```
pub fn code_characters(text: &str) -> impl Iterator<Item = (usize, char)> {
    regions(text).filter(|&(.., region)| region == Region::Code).map(|(offset, character, _)| (offset, character))
}

/// The region that a text starts with, and its length. Code has a length of 0, since the next character may end it.
fn first_region(text: &str) -> (Region, usize) {
    match text.as_bytes() {
        [b'/', b'/', ..] => (Region::Comment, text.find('\n').map_or(text.len(), |end| end + 1)),
        [b'/', b'*', ..] => (Region::Comment, block_comment_length(text)),
        [b'r', b'"' | b'#', ..] => raw_string_length(text).map_or((Region::Code, 0), |length| (Region::Quoted, length)),
        [b'"', ..] => {
            let closing = unescaped(&text[1..]).find(|&(_, character)| character == '"');
            (Region::Quoted, closing.map_or(text.len(), |(offset, _)| offset + 2))
        }
        _ => (Region::Code, 0),
    }
}

/// The length of the raw string that starts `text`, or `None` if its `r` starts something else.
fn raw_string_length(text: &str) -> Option<usize> {
    let hashes = text[1..].bytes().take_while(|&byte| byte == b'#').count();
    let inside = text[1 + hashes..].strip_prefix('"')?;
    let closing = format!("\"{}", "#".repeat(hashes));
    let opening_length = text.len() - inside.len();
    Some(inside.find(&closing).map_or(text.len(), |end| opening_length + end + closing.len()))
}

/// The length of the block comment that starts `text`, with those nested in it.
fn block_comment_length(text: &str) -> usize {
    let mut length = 2;
    let mut depth = 1;
    while depth > 0 && length < text.len() {
        match text.as_bytes()[length..] {
            [b'/', b'*', ..] => {
                depth += 1;
                length += 2;
            }
            [b'*', b'/', ..] => {
                depth -= 1;
                length += 2;
            }
            _ => length += 1,
        }
    }
    length
}

/// The fields of the outermost brackets, even if those have been left out, each with its offset.
pub(crate) fn top_fields(text: &str) -> Vec<(usize, &str)> {
    let mut fields = Vec::new();
    let mut depth = 0;
    for (offset, character) in code_characters(text) {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            ':' if depth <= 1 => {
                let before = text[..offset].trim_end_matches(is_blank);
                let start = before.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_').len();
                fields.push((start, &before[start..]));
            }
            _ => {}
        }
    }
    fields
}

/// Where a list or a map opens that has more than `limit` commas of its own.
pub(crate) fn overlong_list(text: &str, limit: usize) -> Option<usize> {
    struct Bracket {
        offset: usize,
        commas: usize,
    }
    if text.bytes().filter(|&byte| byte == b',').count() <= limit {
        return None;
    }
    let mut open = Vec::new();
    for (offset, character) in code_characters(text) {
        match (character, open.last_mut()) {
            ('(' | '[' | '{', _) => open.push(Bracket { offset, commas: 0 }),
            (')' | ']' | '}', _) => {
                open.pop();
            }
            (',', Some(bracket)) if bracket.commas == limit => return Some(bracket.offset),
            (',', Some(bracket)) => bracket.commas += 1,
            _ => {}
        }
    }
    None
}
