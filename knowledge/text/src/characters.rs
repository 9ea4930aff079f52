//! Classes of characters that every notation treats alike: blanks, typographic look-alikes and undecoded bytes.

/// The message for a character for which [`is_undecoded`] holds.
pub const NOT_TEXT: &str = "the bytes here are not UTF-8 text; save the file as UTF-8";

/// What a character of a file is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// Neither a string nor a comment.
    Code,
    /// A string, with its quotation marks.
    Quoted,
    /// A comment, with the marks that open and close it.
    Comment,
}

/// Whether a character may stand for bytes that are not text.
pub fn is_undecoded(character: char) -> bool {
    matches!(character, char::REPLACEMENT_CHARACTER | '\0')
}

/// Whether a character only separates words. Invisible ones that come with pasted text count too.
pub fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2060}')
}

/// Whether a character looks like a space but is not one.
pub fn is_false_space(character: char) -> bool {
    matches!(character, '\u{a0}' | '\u{2007}' | '\u{202f}')
}

/// What to say about a character that a word processor put in place of a plain one.
pub fn typographic(character: char) -> Option<String> {
    let (name, plain) = match character {
        '“' | '”' | '„' | '‟' | '«' | '»' => ("curly quote", "a straight \""),
        '‘' | '’' | '‚' => ("curly quote", "a straight quote"),
        '–' | '—' | '−' | '‐' | '‑' => ("typographic dash", "a plain -"),
        '→' | '⟶' => ("typographic arrow", "-->"),
        'ˆ' => ("typographic accent", "a plain ^"),
        _ => return None,
    };
    Some(format!("`{character}` is a {name}, as word processors write; use {plain}"))
}

/// The characters that are neither a backslash nor escaped by one, with their offsets.
pub fn unescaped(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_escaped = false;
    text.char_indices().filter(move |&(_, character)| {
        let is_plain = !is_escaped && character != '\\';
        is_escaped = !is_escaped && character == '\\';
        is_plain
    })
}
