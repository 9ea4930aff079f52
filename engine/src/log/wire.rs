//! Numbers, strings and symbols as bytes.

use std::{collections::HashMap, sync::Arc};

use foldhash::fast::FixedState;
use indexmap::IndexSet;

use super::Datum;
use crate::symbol::{Identifier, Symbol};

/// What a symbol starts with. From `KNOWN` up, it is a string that has been sent before.
mod tag {
    pub(super) const NOTHING: u64 = 0;
    pub(super) const INTEGER: u64 = 1;
    pub(super) const FLOAT: u64 = 2;
    pub(super) const IDENTIFIER: u64 = 3;
    pub(super) const NEW: u64 = 4;
    pub(super) const KNOWN: u64 = 5;
}

/// Seven bits a byte, lowest first.
#[inline]
pub(super) fn put_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

pub(super) fn put_bytes(bytes: &mut Vec<u8>, content: &[u8]) {
    put_number(bytes, content.len() as u64);
    bytes.extend_from_slice(content);
}

/// A string's length and its two ends. That is all of a short one, so most are compared with no call and no pointer to
/// follow, which is most of what recording costs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Sketch([u64; 2]);

impl Sketch {
    const WHOLE: u64 = 15;

    #[inline(always)]
    pub(super) fn of(text: &str) -> Self {
        let bytes = text.as_bytes();
        let [first, last] = if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
            [u64::from_le_bytes(*first), u64::from_le_bytes(*last) >> 8]
        } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
            [u32::from_le_bytes(*first), u32::from_le_bytes(*last)].map(u64::from)
        } else {
            [bytes.iter().fold(0, |all, &byte| all << 8 | u64::from(byte)), 0]
        };
        Self([first, last | (bytes.len().min(255) as u64) << 56])
    }

    /// Whether no other string has it.
    #[inline(always)]
    fn is_whole(self) -> bool {
        self.0[1] >> 56 <= Self::WHOLE
    }
}

/// A string that has been sent.
#[derive(Clone, Copy)]
pub(super) struct Word {
    sketch: Sketch,
    number: u32,
}

/// One agent's bytes, in which a string is spelled out once and numbered after that.
#[derive(Default)]
pub(super) struct Pen {
    pub(super) bytes: Vec<u8>,
    words: IndexSet<Box<str>, FixedState>,
    /// The numbers of the short ones.
    sketches: HashMap<[u64; 2], u32, FixedState>,
}

impl Pen {
    #[inline]
    pub(super) fn number(&mut self, number: u64) {
        put_number(&mut self.bytes, number);
    }

    /// `sketch` is that of `text`.
    #[inline(always)]
    pub(super) fn is(&self, word: Word, sketch: Sketch, text: &str) -> bool {
        word.sketch == sketch && (sketch.is_whole() || *self.words[word.number as usize] == *text)
    }

    pub(super) fn text(&mut self, text: &str) -> Word {
        let sketch = Sketch::of(text);
        if let Some(&number) = self.sketches.get(&sketch.0) {
            self.number(tag::KNOWN + u64::from(number));
            return Word { sketch, number };
        }
        let known = self.words.get_index_of(text);
        self.number(known.map_or(tag::NEW, |word| tag::KNOWN + word as u64));
        let number = known.unwrap_or_else(|| {
            put_bytes(&mut self.bytes, text.as_bytes());
            self.words.insert_full(text.into()).0
        }) as u32;
        self.sketches.extend(sketch.is_whole().then_some((sketch.0, number)));
        Word { sketch, number }
    }

    /// From here on, each string is spelled out anew.
    pub(super) fn forget(&mut self) {
        self.words.clear();
        self.sketches.clear();
    }

    pub(super) fn symbol(&mut self, symbol: Symbol<'_>) {
        match symbol {
            Symbol::Text(text) => _ = self.text(text),
            Symbol::Integer(integer) => {
                self.number(tag::INTEGER);
                self.number((integer << 1 ^ integer >> 63) as u64);
            }
            Symbol::Float(float) => {
                self.number(tag::FLOAT);
                self.bytes.extend(float.to_le_bytes());
            }
            Symbol::Identifier(identifier) => {
                self.bytes.extend([tag::IDENTIFIER as u8, identifier.letter()]);
                self.number(identifier.number());
            }
        }
    }

    pub(super) fn maybe(&mut self, symbol: Option<Symbol<'_>>) {
        match symbol {
            Some(symbol) => self.symbol(symbol),
            None => self.number(tag::NOTHING),
        }
    }
}

/// What is wrong with some bytes.
pub(super) type Fault = &'static str;

/// The strings that a [`Pen`] has sent.
pub(super) type Words = Vec<Arc<str>>;

/// Bytes that are yet to be read.
pub(super) struct Cursor<'a>(pub(super) &'a [u8]);

impl<'a> Cursor<'a> {
    pub(super) fn take(&mut self, length: u64) -> Result<&'a [u8], Fault> {
        usize::try_from(length).ok().and_then(|length| self.0.split_off(..length)).ok_or("a record runs past its end")
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        self.take(N as u64).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    pub(super) fn number(&mut self) -> Result<u64, Fault> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = self.array()?;
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err("a number is too long")
    }

    /// A number that must fit a narrower type.
    pub(super) fn small<T: TryFrom<u64>>(&mut self) -> Result<T, Fault> {
        T::try_from(self.number()?).map_err(|_| "a number is too large")
    }

    /// One of a list, by its place.
    pub(super) fn one_of<T: Copy>(&mut self, choices: &[T]) -> Result<T, Fault> {
        choices.get(self.small::<usize>()?).copied().ok_or("a record has an unknown code")
    }

    /// A count, and then that many items. Nothing is set aside for items that are not there.
    pub(super) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T, Fault>) -> Result<Vec<T>, Fault> {
        (0..self.number()?).map(|_| item(self)).collect()
    }

    pub(super) fn bytes(&mut self) -> Result<&'a [u8], Fault> {
        let length = self.number()?;
        self.take(length)
    }

    pub(super) fn string(&mut self) -> Result<&'a str, Fault> {
        std::str::from_utf8(self.bytes()?).map_err(|_| "a string is not UTF-8")
    }

    pub(super) fn maybe(&mut self, words: &mut Words) -> Result<Option<Datum>, Fault> {
        Ok(Some(match self.number()? {
            tag::NOTHING => return Ok(None),
            tag::INTEGER => {
                self.number().map(|folded| Datum::Integer((folded >> 1) as i64 ^ -((folded & 1) as i64)))?
            }
            tag::FLOAT => Datum::Float(f64::from_le_bytes(self.array()?)),
            tag::IDENTIFIER => {
                let [letter] = self.array()?;
                Datum::Identifier(Identifier::checked(letter, self.number()?).ok_or("an identifier is misspelled")?)
            }
            tag::NEW => Datum::Text(words.push_mut(self.string()?.into()).clone()),
            known => {
                let word = usize::try_from(known - tag::KNOWN).ok().and_then(|word| words.get(word));
                Datum::Text(word.ok_or("a string was never spelled out")?.clone())
            }
        }))
    }

    pub(super) fn symbol(&mut self, words: &mut Words) -> Result<Datum, Fault> {
        self.maybe(words)?.ok_or("a value is missing")
    }

    pub(super) fn text(&mut self, words: &mut Words) -> Result<Arc<str>, Fault> {
        if let Datum::Text(text) = self.symbol(words)? { Ok(text) } else { Err("a name is not a string") }
    }

    pub(super) fn identifier(&mut self, words: &mut Words) -> Result<Identifier, Fault> {
        if let Datum::Identifier(name) = self.symbol(words)? { Ok(name) } else { Err("a command has no identifier") }
    }
}
