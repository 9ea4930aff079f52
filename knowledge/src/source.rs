//! Files as people really save them, turned into clean text.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use encoding_rs::UTF_8;
use tercel_engine::program::Position;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The largest file that is read.
const MAX_FILE_BYTES: u64 = 32 << 20;

/// What to say of a character for which [`is_undecoded`] holds.
pub(crate) const NOT_TEXT: &str = "the bytes here are not UTF-8 text; save the file as UTF-8";

/// What a character of a file is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Region {
    Code,
    Quoted,
    Comment,
}

/// The text of one file, with `\n` for line ends and accents composed.
#[derive(Debug)]
#[doc(hidden)] // Public only for the `tercel` crate.
pub struct Source {
    name: Arc<str>,
    text: String,
    has_undecoded: bool,
    line_starts: Vec<usize>,
    /// The offset and column last asked for, so that a very long line is not counted again for each word in it.
    last: AtomicU64,
}

impl Source {
    /// Reads UTF-8, or UTF-16 with a byte-order mark. Bytes that are not text become U+FFFD, which the file's parser
    /// refuses outside a comment.
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        Self::from_bytes(path, &bytes)
    }

    pub(crate) fn from_bytes(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
        }
        let (text, _, is_malformed) = UTF_8.decode(bytes);
        Ok(Self { has_undecoded: is_malformed || text.contains('\0'), ..Self::new(&path.display().to_string(), &text) })
    }

    /// Text that the caller already has.
    pub fn new(name: &str, text: &str) -> Self {
        // Old DOS editors end a file with Ctrl-Z; a byte-order mark is left inside one by joining files.
        let mut text = text.trim_end_matches('\x1a').replace('\u{feff}', "");
        if text.contains('\r') {
            text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
        }
        if !is_nfc(&text) {
            text = text.nfc().collect();
        }
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(offset, _)| offset + 1)).collect();
        Self { name: name.into(), text, has_undecoded: false, line_starts, last: AtomicU64::new(0) }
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
    pub(crate) fn has_undecoded(&self) -> bool {
        self.has_undecoded
    }

    /// The line and column of a byte offset.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let start = self.line_starts[line - 1];
        let last = self.last.load(Ordering::Relaxed);
        let count = |from, to| self.text[from..to].chars().count();
        let before = match ((last >> 32) as usize, last as u32 as usize) {
            (known, column) if (start..=offset).contains(&known) => column + count(known, offset),
            (known, column) if known > offset && !self.text[offset..known].contains('\n') => {
                column - count(offset, known)
            }
            _ => count(start, offset),
        };
        self.last.store((offset as u64) << 32 | before as u64, Ordering::Relaxed);
        Position { file: self.name.clone(), line: line as u32, column: before as u32 + 1 }
    }

    /// One line, counted from 1, without its end.
    pub(crate) fn line(&self, number: u32) -> Option<&str> {
        self.text[*self.line_starts.get((number as usize).checked_sub(1)?)?..].split('\n').next()
    }
}

/// The same for every name of one file.
pub(crate) fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Whether a character may stand for bytes that are not text.
pub(crate) fn is_undecoded(character: char) -> bool {
    matches!(character, char::REPLACEMENT_CHARACTER | '\0')
}

/// Whether a character only separates words. Invisible ones that come with pasted text count too.
pub(crate) fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2060}')
}

/// Whether a character looks like a space but is not one.
pub(crate) fn is_false_space(character: char) -> bool {
    matches!(character, '\u{a0}' | '\u{2007}' | '\u{202f}')
}

/// What to say about a character that a word processor put in place of a plain one.
pub(crate) fn typographic(character: char) -> Option<String> {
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

/// The characters that no backslash escapes, with their offsets.
pub(crate) fn unescaped(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut escaped = false;
    text.char_indices().filter(move |&(_, character)| {
        let counts = !escaped && character != '\\';
        escaped = !escaped && character == '\\';
        counts
    })
}
