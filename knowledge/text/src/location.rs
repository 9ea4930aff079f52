//! A place in a RON file that is small enough to keep with every word of an expression.
//!
//! A location holds an address in its file's text, so it means something only while that text is kept, as
//! [`Files`](crate::Files) does. The address is only ever compared, and never read through.

use crate::{node::Node, source::Source};

/// A byte of what a string in a RON file stands for. The default is a place that is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// The address of the first character between the quotation marks, or 0.
    address: usize,
    /// How far the byte is into the string, once its escapes have been decoded.
    offset: u32,
    spelling: Spelling,
}

/// How the bytes of a string correspond to those in the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Spelling {
    /// One for one.
    #[default]
    Verbatim,
    /// One for one, apart from escapes.
    Escaped,
    /// Not at all, as when `1e3` stands for "1000.0". Every byte is shown at the start of the value.
    Unquoted,
}

impl Location {
    /// The start of a value or, for a string, of what is between its quotation marks.
    pub(crate) fn of(node: Node) -> Self {
        let text = node.text();
        let (skipped, spelling) = match text.as_bytes() {
            [b'"', ..] if text.contains('\\') => (1, Spelling::Escaped),
            [b'"', ..] => (1, Spelling::Verbatim),
            [b'r', b'"' | b'#', ..] => (text.find('"').map_or(0, |quote| quote + 1), Spelling::Verbatim),
            _ => (0, Spelling::Unquoted),
        };
        Self { address: node.address() + skipped, offset: 0, spelling }
    }

    fn is_known(self) -> bool {
        self.address != 0
    }

    /// This location if it is known, and otherwise `other`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        if self.is_known() { self } else { other }
    }

    /// The location so many bytes further into the same string.
    #[must_use]
    pub fn plus(self, bytes: usize) -> Self {
        if self.is_known() { Self { offset: self.offset.saturating_add(bytes as u32), ..self } } else { self }
    }

    /// The quotation mark that opens the string.
    #[must_use]
    pub fn opening(self) -> Self {
        Self { address: self.address.saturating_sub(1), offset: 0, spelling: Spelling::Verbatim }
    }

    /// How many bytes it is past `start`, if both are in one quoted string.
    pub fn since(self, start: Self) -> Option<usize> {
        if !self.is_known() || self.address != start.address || self.spelling == Spelling::Unquoted {
            return None;
        }
        self.offset.checked_sub(start.offset).map(|bytes| bytes as usize)
    }

    /// The offset in a file's text, if the location is in that file.
    pub(crate) fn offset_in(self, source: &Source) -> Option<usize> {
        let start = source.offset_of(self.address)?;
        let written = match self.spelling {
            Spelling::Verbatim => self.offset as usize,
            Spelling::Escaped => written_length(&source.text().as_bytes()[start..], self.offset as usize),
            Spelling::Unquoted => 0,
        };
        Some(start + written)
    }
}

/// How many bytes of the inside of a string come before what stands for its byte number `wanted`.
fn written_length(inside: &[u8], wanted: usize) -> usize {
    let mut written = 0;
    let mut decoded = 0;
    loop {
        let (written_step, decoded_step) = match inside.get(written..).unwrap_or_default() {
            [] | [b'"', ..] => return written,
            // A backslash at the end of a line stands for nothing, and takes the next line's indentation with it.
            [b'\\', b'\n', rest @ ..] => (2 + rest.iter().take_while(|byte| byte.is_ascii_whitespace()).count(), 0),
            [b'\\', b'x', ..] => (4, 1),
            [b'\\', b'u', b'{', rest @ ..] => {
                let digits = rest.iter().map_while(|&byte| char::from(byte).to_digit(16));
                let code = digits.clone().fold(0, |code, digit| code << 4 | digit);
                (4 + digits.count(), char::from_u32(code).map_or(1, char::len_utf8))
            }
            [b'\\', ..] => (2, 1),
            _ => (1, 1),
        };
        if decoded + decoded_step > wanted {
            return written;
        }
        written += written_step;
        decoded += decoded_step;
    }
}
