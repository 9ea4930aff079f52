//! A symbol that outlives the agent that held it.

use std::{fmt, sync::Arc};

use serde::Serialize;

use super::{Identifier, Symbol};

/// An owned [`Symbol`]. It displays as a rule would spell it, and serialises as a plain string or number.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Datum {
    /// An object.
    Identifier(Identifier),
    /// A string.
    Text(Arc<str>),
    /// A whole number.
    Integer(i64),
    /// A real number.
    Float(f64),
}

impl Datum {
    /// The symbol, borrowed.
    pub fn symbol(&self) -> Symbol<'_> {
        match *self {
            Self::Identifier(identifier) => Symbol::Identifier(identifier),
            Self::Text(ref text) => Symbol::Text(text),
            Self::Integer(integer) => Symbol::Integer(integer),
            Self::Float(float) => Symbol::Float(float),
        }
    }

    /// Whether they mean the same to a game, to which one identifier is as good as another.
    pub(crate) fn is_like(&self, other: Symbol<'_>) -> bool {
        match (self.symbol(), other) {
            (Symbol::Identifier(_), Symbol::Identifier(_)) => true,
            (Symbol::Float(one), Symbol::Float(other)) => one.to_bits() == other.to_bits(),
            (one, other) => one == other,
        }
    }
}

/// Floats are equal if their bits are.
impl PartialEq for Datum {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Identifier(one), Self::Identifier(other)) => one == other,
            _ => self.is_like(other.symbol()),
        }
    }
}

impl From<Symbol<'_>> for Datum {
    fn from(symbol: Symbol<'_>) -> Self {
        match symbol {
            Symbol::Identifier(identifier) => Self::Identifier(identifier),
            Symbol::Text(text) => Self::Text(text.into()),
            Symbol::Integer(integer) => Self::Integer(integer),
            Symbol::Float(float) => Self::Float(float),
        }
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.symbol().spelled().fmt(f)
    }
}
