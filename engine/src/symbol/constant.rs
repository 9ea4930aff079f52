//! Constants, as rules and host functions have them, and how Soar spells them.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

/// A symbol that is not an identifier. An integer never equals a float.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Constant {
    /// A string, which Soar calls a symbolic constant.
    Text(String),
    /// A whole number.
    Integer(i64),
    /// A real number.
    Float(f64),
}

impl From<&str> for Constant {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<i64> for Constant {
    fn from(integer: i64) -> Self {
        Self::Integer(integer)
    }
}

impl From<f64> for Constant {
    fn from(float: f64) -> Self {
        Self::Float(float)
    }
}

/// Whether a string needs no bars. One that is shaped like an identifier, such as `c7`, does.
fn is_plain(text: &str) -> bool {
    let is_name =
        matches!(text.as_bytes(), [_, digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit));
    text.chars().all(|character| character.is_ascii_alphanumeric() || "-_*/:".contains(character))
        && text.trim_start_matches(['*', ':']).starts_with(|first: char| first.is_ascii_alphabetic())
        && !matches!(text, ":rank" | ":bonus" | ":multiplier")
        && !is_name
}

impl Display for Constant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Float(float) => match format!("{float:?}") {
                text if text.contains('.') => f.write_str(&text),
                text => f.write_str(&text.replace('e', ".0e")),
            },
            Self::Text(text) if is_plain(text) => f.write_str(text),
            Self::Text(text) => write!(f, "|{}|", text.replace('\\', "\\\\").replace('|', "\\|")),
        }
    }
}
