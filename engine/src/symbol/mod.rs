//! Symbols: what the three fields of a working memory element hold.
//!
//! A host sees a [`Symbol`], which borrows its text, or a [`Datum`], which owns it. A rule has [`Constant`]s, which are
//! never identifiers. Inside an agent each is a [`Value`] of eight bytes, and equal symbols always have equal bits.
//! Operator files have values of their own, each a [`Word`], which may also be missing or a set.

mod constant;
mod datum;
mod random;
mod table;
mod typed;
mod value;

use std::{cmp::Ordering, fmt};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

pub use {constant::Constant, datum::Datum, random::Random};
pub(crate) use {
    table::{Key, OwnSymbols, SharedSymbols, inline_or_key, word},
    typed::{Content, Word},
    value::{Unpacked, Value},
};

/// The name of an object in working memory, such as `S1`. An agent never uses a name twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Identifier(u64);

impl Identifier {
    const LETTER_SHIFT: u32 = 56;

    pub(crate) fn new(letter: u8, number: u64) -> Self {
        Self(u64::from(letter) << Self::LETTER_SHIFT | number)
    }

    /// Reads a name such as `S1` or `s1`.
    pub fn parse(name: &str) -> Option<Self> {
        let (letter, digits) = name.split_at_checked(1).filter(|(_, digits)| !digits.starts_with('+'))?;
        Self::checked(letter.as_bytes()[0].to_ascii_uppercase(), digits.parse().ok()?)
    }

    pub(crate) fn checked(letter: u8, number: u64) -> Option<Self> {
        (letter.is_ascii_uppercase() && number < 1 << Self::LETTER_SHIFT).then(|| Self::new(letter, number))
    }

    pub(crate) fn number(self) -> u64 {
        self.0 & ((1 << Self::LETTER_SHIFT) - 1)
    }

    pub(crate) fn letter(self) -> u8 {
        (self.0 >> Self::LETTER_SHIFT) as u8
    }

    /// The letter for identifiers that are named after `word`.
    pub(crate) fn letter_for(word: &str) -> u8 {
        word.bytes().next().filter(u8::is_ascii_alphabetic).map_or(b'I', |letter| letter.to_ascii_uppercase())
    }
}

impl fmt::Display for Identifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", char::from(self.letter()), self.number())
    }
}

impl Serialize for Identifier {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Identifier {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("expected an identifier"))
    }
}

/// A field of a working memory element. It displays as `(write)` prints it: floats with six decimals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symbol<'a> {
    /// An object.
    Identifier(Identifier),
    /// A string.
    Text(&'a str),
    /// A whole number.
    Integer(i64),
    /// A real number.
    Float(f64),
}

impl<'a> Symbol<'a> {
    /// The string, if it is one.
    pub fn as_text(self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The integer, if it is one.
    pub fn as_integer(self) -> Option<i64> {
        match self {
            Self::Integer(integer) => Some(integer),
            _ => None,
        }
    }

    /// The number, if it is an integer or a float.
    pub fn as_number(self) -> Option<f64> {
        match self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Float(float) => Some(float),
            _ => None,
        }
    }

    /// An owned copy, unless it is an identifier.
    pub fn to_constant(self) -> Option<Constant> {
        match self {
            Self::Identifier(_) => None,
            Self::Text(text) => Some(text.into()),
            Self::Integer(integer) => Some(integer.into()),
            Self::Float(float) => Some(float.into()),
        }
    }

    /// As a rule would spell it: a string between bars if it needs them, and a float with all its digits.
    pub fn spelled(self) -> String {
        self.to_constant().map_or_else(|| self.to_string(), |constant| constant.to_string())
    }

    /// Soar's order, in which a symbol is less than any symbol of an unlike type.
    #[inline]
    pub(crate) fn order(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => left.cmp(&right),
            (Self::Text(left), Self::Text(right)) => left.cmp(right),
            (Self::Identifier(left), Self::Identifier(right)) => left.cmp(&right),
            _ => self.as_number().zip(other.as_number()).and_then(|(l, r)| l.partial_cmp(&r)).unwrap_or(Ordering::Less),
        }
    }
}

impl fmt::Display for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Identifier(identifier) => identifier.fmt(f),
            Self::Text(text) => f.write_str(text),
            Self::Integer(integer) => integer.fmt(f),
            Self::Float(float) => write!(f, "{float:.6}"),
        }
    }
}

impl<'a> From<&'a Constant> for Symbol<'a> {
    fn from(constant: &'a Constant) -> Self {
        match constant {
            Constant::Text(text) => Self::Text(text),
            Constant::Integer(integer) => Self::Integer(*integer),
            Constant::Float(float) => Self::Float(*float),
        }
    }
}

impl<'a> From<&'a str> for Symbol<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

/// Soar has no booleans; by its custom they are `yes` and `no`.
impl From<bool> for Symbol<'_> {
    fn from(truth: bool) -> Self {
        Self::Text(if truth { "yes" } else { "no" })
    }
}

macro_rules! from_numbers {
    ($variant:ident: $($number:ty),*) => {$(
        impl From<$number> for Symbol<'_> {
            fn from(number: $number) -> Self {
                Self::$variant(number.into())
            }
        }
    )*};
}
from_numbers!(Integer: i8, i16, i32, i64, u8, u16, u32);
from_numbers!(Float: f32, f64);
