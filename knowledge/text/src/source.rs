//! Files as people really save them, turned into clean text.
//!
//! Cleaning changes no line's number. Offsets are into the cleaned text, and columns count its characters.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use encoding_rs::UTF_8;
use memchr::memchr_iter;
use tercel_engine::program::Position;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The largest file that is read.
const MAX_FILE_BYTES: u64 = 32 << 20;
/// The largest that is named as Soar's files are, which may be a semantic memory of millions of concepts.
const MAX_SOAR_BYTES: u64 = 512 << 20;

fn most_bytes(path: &Path) -> u64 {
    let is_soar = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("soar") || it.eq_ignore_ascii_case("smem"));
    if is_soar { MAX_SOAR_BYTES } else { MAX_FILE_BYTES }
}

/// The text of one file, with `\n` for line ends and accents composed.
///
/// ```
/// let source = tercel_text::Source::new("notes.txt", "one\r\ntwo");
/// assert_eq!(source.text(), "one\ntwo");
/// assert_eq!(source.position(5).to_string(), "notes.txt:2:2");
/// ```
#[derive(Debug)]
pub struct Source {
    name: Arc<str>,
    text: String,
    has_undecoded: bool,
    is_ascii: bool,
    line_starts: Vec<usize>,
    /// The offset and column last asked for, so that a very long line is not counted again for each word in it.
    /// The offset is in the upper half. They share one atomic so that threads see a pair that belongs together.
    last: AtomicU64,
}

impl Source {
    /// Reads UTF-8, or UTF-16 with a byte-order mark. Bytes that are not text become U+FFFD, which the file's parser
    /// refuses outside a comment.
    pub fn read(path: &Path) -> io::Result<Self> {
        let (file, most) = (File::open(path)?, most_bytes(path) + 1);
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize);
        file.take(most).read_to_end(&mut bytes)?;
        Self::from_bytes(path, &bytes)
    }

    /// Decodes bytes that the caller has read, as [`read`](Self::read) does.
    pub fn from_bytes(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        if bytes.len() as u64 > most_bytes(path) {
            return Err(io::Error::other(format!("it is larger than the limit of {} MiB", most_bytes(path) >> 20)));
        }
        let (text, _, is_malformed) = UTF_8.decode(bytes);
        Ok(Self { has_undecoded: is_malformed || text.contains('\0'), ..Self::new(&path.display().to_string(), &text) })
    }

    /// Text that the caller already has.
    pub fn new(name: &str, text: &str) -> Self {
        // Old DOS editors end a file with Ctrl-Z; a byte-order mark is left inside one by joining files.
        let text = text.trim_end_matches('\x1a');
        let mut text = if text.is_ascii() { text.to_owned() } else { text.replace('\u{feff}', "") };
        if text.contains('\r') {
            text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
        }
        if !text.is_ascii() && !is_nfc(&text) {
            text = text.nfc().collect();
        }
        let line_starts = [0].into_iter().chain(memchr_iter(b'\n', text.as_bytes()).map(|offset| offset + 1)).collect();
        Self {
            name: name.into(),
            is_ascii: text.is_ascii(),
            text,
            has_undecoded: false,
            line_starts,
            last: AtomicU64::new(0),
        }
    }

    /// The file's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether any of the file's bytes were not text. If none were, a U+FFFD in it is the author's own.
    pub fn has_undecoded(&self) -> bool {
        self.has_undecoded
    }

    /// The line and column of a byte offset.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let start = self.line_starts[line - 1];
        let last = self.last.load(Ordering::Relaxed);
        let last_offset = (last >> 32) as usize;
        let last_column = last as u32 as usize;
        let count = |from, to| self.text[from..to].chars().count();
        let before = if self.is_ascii {
            offset - start
        } else if (start..=offset).contains(&last_offset) {
            last_column + count(last_offset, offset)
        } else if last_offset > offset && !self.text[offset..last_offset].contains('\n') {
            last_column - count(offset, last_offset)
        } else {
            count(start, offset)
        };
        self.last.store((offset as u64) << 32 | before as u64, Ordering::Relaxed);
        Position { file: self.name.clone(), line: line as u32, column: before as u32 + 1 }
    }

    /// The offset of an address in the text, if it is in this text or just past its end.
    pub(crate) fn offset_of(&self, address: usize) -> Option<usize> {
        address.checked_sub(self.text.as_ptr().addr()).filter(|&offset| offset <= self.text.len())
    }

    /// The offset of a line and a column, both counted from 1.
    pub(crate) fn offset_at(&self, line: usize, column: usize) -> usize {
        let start = self.line_starts.get(line.saturating_sub(1)).copied().unwrap_or(self.text.len());
        start + self.text[start..].chars().take(column.saturating_sub(1)).map(char::len_utf8).sum::<usize>()
    }

    /// One line, counted from 1, without its end.
    pub(crate) fn line(&self, number: u32) -> Option<&str> {
        let start = *self.line_starts.get((number as usize).checked_sub(1)?)?;
        self.text[start..].split('\n').next()
    }
}
