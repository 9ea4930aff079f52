//! Numbers, strings and symbols as bytes.

use std::sync::Arc;

use crate::symbol::{Datum, Identifier, Symbol};

/// What a symbol starts with. From `TEXT` up, it is a string of that many more bytes.
mod tag {
    pub(crate) const NOTHING: u64 = 0;
    pub(crate) const INTEGER: u64 = 1;
    pub(crate) const FLOAT: u64 = 2;
    pub(crate) const IDENTIFIER: u64 = 3;
    pub(crate) const TEXT: u64 = 4;
}

/// Bytes that are being written. Strings are spelled out each time, since compression finds the repeats sooner than a
/// table for each agent would.
#[derive(Default)]
pub(crate) struct Encoder(pub(crate) Vec<u8>);

impl Encoder {
    /// Seven bits a byte, lowest first.
    #[inline]
    pub(crate) fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    #[inline]
    pub(crate) fn numbers(&mut self, numbers: impl IntoIterator<Item = u64>) {
        for number in numbers {
            self.number(number);
        }
    }

    /// The sign goes in the lowest bit, so that a small negative integer is short too.
    #[inline]
    pub(crate) fn integer(&mut self, integer: i64) {
        self.number((integer << 1 ^ integer >> 63) as u64);
    }

    pub(crate) fn bytes(&mut self, content: &[u8]) {
        self.number(content.len() as u64);
        self.0.extend_from_slice(content);
    }

    #[inline]
    pub(crate) fn text(&mut self, text: &str) {
        self.number(tag::TEXT + text.len() as u64);
        self.0.extend_from_slice(text.as_bytes());
    }

    pub(crate) fn symbol(&mut self, symbol: Symbol<'_>) {
        match symbol {
            Symbol::Text(text) => self.text(text),
            Symbol::Integer(integer) => {
                self.number(tag::INTEGER);
                self.integer(integer);
            }
            Symbol::Float(float) => {
                self.number(tag::FLOAT);
                self.0.extend(float.to_le_bytes());
            }
            Symbol::Identifier(identifier) => {
                self.0.extend([tag::IDENTIFIER as u8, identifier.letter()]);
                self.number(identifier.number());
            }
        }
    }

    pub(crate) fn maybe(&mut self, symbol: Option<Symbol<'_>>) {
        match symbol {
            Some(symbol) => self.symbol(symbol),
            None => self.number(tag::NOTHING),
        }
    }
}

/// What is wrong with some bytes.
pub(crate) type Fault = &'static str;

/// Bytes that are yet to be read.
pub(crate) struct Cursor<'a>(pub(crate) &'a [u8]);

impl<'a> Cursor<'a> {
    pub(crate) fn take(&mut self, length: u64) -> Result<&'a [u8], Fault> {
        usize::try_from(length).ok().and_then(|length| self.0.split_off(..length)).ok_or("a record runs past its end")
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        self.take(N as u64).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    pub(crate) fn number(&mut self) -> Result<u64, Fault> {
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

    pub(crate) fn integer(&mut self) -> Result<i64, Fault> {
        self.number().map(|folded| (folded >> 1) as i64 ^ -((folded & 1) as i64))
    }

    /// A number that must fit a narrower type.
    pub(crate) fn small<T: TryFrom<u64>>(&mut self) -> Result<T, Fault> {
        T::try_from(self.number()?).map_err(|_| "a number is too large")
    }

    /// One of a list, by its place.
    pub(crate) fn one_of<T: Copy>(&mut self, choices: &[T]) -> Result<T, Fault> {
        choices.get(self.small::<usize>()?).copied().ok_or("a record has an unknown code")
    }

    /// A count, and then that many items. Nothing is set aside for items that are not there.
    pub(crate) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T, Fault>) -> Result<Vec<T>, Fault> {
        (0..self.number()?).map(|_| item(self)).collect()
    }

    pub(crate) fn bytes(&mut self) -> Result<&'a [u8], Fault> {
        let length = self.number()?;
        self.take(length)
    }

    pub(crate) fn string(&mut self) -> Result<&'a str, Fault> {
        utf8(self.bytes()?)
    }

    pub(crate) fn maybe(&mut self) -> Result<Option<Datum>, Fault> {
        Ok(Some(match self.number()? {
            tag::NOTHING => return Ok(None),
            tag::INTEGER => Datum::Integer(self.integer()?),
            tag::FLOAT => Datum::Float(f64::from_le_bytes(self.array()?)),
            tag::IDENTIFIER => {
                let [letter] = self.array()?;
                Datum::Identifier(Identifier::checked(letter, self.number()?).ok_or("an identifier is misspelled")?)
            }
            length => Datum::Text(utf8(self.take(length - tag::TEXT)?)?.into()),
        }))
    }

    pub(crate) fn symbol(&mut self) -> Result<Datum, Fault> {
        self.maybe()?.ok_or("a value is missing")
    }

    pub(crate) fn text(&mut self) -> Result<Arc<str>, Fault> {
        if let Datum::Text(text) = self.symbol()? { Ok(text) } else { Err("a name is not a string") }
    }

    pub(crate) fn identifier(&mut self) -> Result<Identifier, Fault> {
        if let Datum::Identifier(name) = self.symbol()? { Ok(name) } else { Err("a command has no identifier") }
    }
}

fn utf8(bytes: &[u8]) -> Result<&str, Fault> {
    std::str::from_utf8(bytes).map_err(|_| "a string is not UTF-8")
}
