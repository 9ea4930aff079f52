//! A host's plain value: the constant that it becomes under a declared kind, and the key that it gives an object.

use std::fmt;

use xxhash_rust::xxh3::xxh3_64;

use crate::{program::vocabulary::Kind, symbol::Symbol};

/// A whole float beyond this may have been rounded on its way here.
const LARGEST_EXACT_FLOAT: f64 = (1_u64 << 53) as f64;
/// An error does not quote a string of more bytes than this.
const LONGEST_QUOTE: usize = 80;

#[derive(Clone, Copy)]
pub(super) enum Scalar<'a> {
    Flag(bool),
    Integer(i64),
    /// An integer above `i64::MAX`, which only a float or a key can hold.
    Large(u64),
    /// Always finite.
    Float(f64),
    Text(&'a str),
}

impl<'a> Scalar<'a> {
    /// The constant that it is where no kind is declared.
    #[inline(always)]
    pub(super) fn constant(self) -> Option<Symbol<'a>> {
        match self {
            Self::Flag(flag) => Some(flag.into()),
            Self::Integer(integer) => Some(Symbol::Integer(integer)),
            Self::Large(_) => None,
            Self::Float(float) => Some(Symbol::Float(float)),
            Self::Text(text) => Some(Symbol::Text(text)),
        }
    }

    /// The constant of this kind that it stands for, if any. Some languages have one type of number and spell a whole
    /// one as they please, so the kind decides between an integer and a float.
    pub(super) fn constant_of(self, kind: &Kind) -> Option<Symbol<'a>> {
        let constant = match (self, self.whole()) {
            (_, Some(integer)) if has_integers(kind) => Symbol::Integer(integer),
            (Self::Integer(integer), _) => Symbol::Float(integer as f64),
            (Self::Large(integer), _) => Symbol::Float(integer as f64),
            _ => self.constant()?,
        };
        kind.admits(constant).then_some(constant)
    }

    fn whole(self) -> Option<i64> {
        match self {
            Self::Integer(integer) => Some(integer),
            Self::Float(float) if float.fract() == 0.0 && float.abs() <= LARGEST_EXACT_FLOAT => Some(float as i64),
            _ => None,
        }
    }

    /// Its key as a field of a Rust type, which is always the same type of number. Snapshots and logs store keys.
    #[inline]
    pub(super) fn typed_key(self) -> Option<u64> {
        match self {
            Self::Flag(_) => None,
            Self::Integer(integer) => Some(integer as u64),
            Self::Large(integer) => Some(integer),
            Self::Float(float) => Some(float.to_bits()),
            Self::Text(text) => Some(xxh3_64(text.as_bytes())),
        }
    }

    /// Its key in data, where `7` and `7.0` are one key and `"7"` is another. Snapshots and logs store keys.
    pub(super) fn data_key(self) -> Option<u64> {
        let spelling = match (self, self.whole()) {
            (Self::Flag(_) | Self::Text(_), _) => return self.typed_key(),
            (_, Some(integer)) => integer.to_string(),
            (number, None) => number.to_string(),
        };
        Some(!xxh3_64(spelling.as_bytes()))
    }
}

fn has_integers(kind: &Kind) -> bool {
    match kind {
        Kind::Set(member) => has_integers(member),
        Kind::Either(kinds) => kinds.iter().any(has_integers),
        kind => matches!(kind, Kind::Integer),
    }
}

/// Reads after "is".
impl fmt::Display for Scalar<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => write!(f, "{flag}"),
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Large(integer) => write!(f, "{integer}"),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Text(text) if text.len() > LONGEST_QUOTE => f.write_str("a long string"),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}
