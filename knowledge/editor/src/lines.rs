//! Offsets in a text as an editor has it, and the lines and columns by which others name them.

use std::cell::Cell;

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Where the lines of a text start. A line ends in `\n`, `\r\n` or `\r`.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    /// The offset and column last asked for, so that a long line is not counted again for each word in it.
    last: Cell<(usize, usize)>,
}

impl<'a> Lines<'a> {
    /// Finds the lines.
    pub fn new(text: &'a str) -> Self {
        let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        Self { text, starts: [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect(), last: Cell::default() }
    }

    /// Where a line starts, and its text without its end. Past the last line there is an empty one.
    fn line(&self, number: usize) -> (usize, &'a str) {
        let [start, end] = [number, number + 1].map(|line| self.starts.get(line).copied().unwrap_or(self.text.len()));
        (start, self.text[start..end].trim_end_matches(['\n', '\r']))
    }

    /// The line of an offset, and its column in UTF-16 code units. Both are counted from 0.
    pub fn position(&self, offset: usize) -> (u32, u32) {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let last = Some(self.last.get()).filter(|last| (self.starts[line]..=offset).contains(&last.0));
        let (from, before) = last.unwrap_or((self.starts[line], 0));
        let column = before + self.text[from..offset].encode_utf16().count();
        self.last.set((offset, column));
        (line as u32, column as u32)
    }

    /// The offset of a [`position`](Self::position). A column past the end of its line means that end.
    pub fn offset(&self, (line, column): (u32, u32)) -> usize {
        let ((start, text), mut units) = (self.line(line as usize), 0);
        let is_past = |&(_, character): &(usize, char)| {
            units += character.len_utf16();
            units > column as usize
        };
        start + text.char_indices().find(is_past).map_or(text.len(), |(at, _)| at)
    }

    /// The offset of a diagnostic's line and column. Those are counted from 1, in a text whose accents have been composed
    /// and whose byte-order marks have been taken out.
    pub(crate) fn offset_of_cleaned(&self, line: u32, column: u32) -> usize {
        let (start, text) = self.line(line.saturating_sub(1) as usize);
        let (mut rest, mut before) = (text, column.saturating_sub(1) as usize);
        loop {
            rest = rest.trim_start_matches('\u{feff}');
            if before == 0 || rest.is_empty() {
                return start + text.len() - rest.len();
            }
            let joins = |character| is_combining_mark(character) || ('\u{1161}'..='\u{11ff}').contains(&character);
            let length = rest.char_indices().skip(1).find(|&(_, it)| !joins(it)).map_or(rest.len(), |(at, _)| at);
            before = before.saturating_sub(rest[..length].nfc().count());
            rest = &rest[length..];
        }
    }
}
