//! Strings of a RON file that remember where they were written.
//!
//! They can be read only from RON, and not from inside an untagged enum or a flattened struct, where Serde buffers
//! values and so loses their place.

use std::{fmt, ops::Deref};

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, SeqAccess, Visitor, value::SeqAccessDeserializer},
};

use crate::{
    location::Location,
    node::{Node, options},
};

/// A name is copied into every rule that uses it.
const MAX_TEXT_BYTES: usize = 16 << 10;
const NOT_A_LIST: &str = "expected one string, not a list";
const EXPECTED: &str = "a string in double quotes, or a number";

/// A string and where it was written. A number or a boolean may stand for its own spelling.
///
/// [`Files`](crate::Files) has an example.
#[derive(Clone, Debug, Default)]
pub struct Text {
    /// The string, with its escapes decoded.
    pub text: String,
    /// Where its first character is.
    pub at: Location,
}

/// A list of strings, whose brackets may be left out if there is one.
#[derive(Clone, Debug, Default)]
pub struct Texts(pub Vec<Text>);

impl Text {
    /// A string that was not read from a file, but whose mistakes are to be shown at `at`.
    pub fn new(text: impl Into<String>, at: Location) -> Self {
        Self { text: text.into(), at }
    }

    /// Reads the next key for a visitor of any value, which `ron` gives a struct as a map. Reading a `Text` as the key
    /// would refuse the names of a struct's fields, which are not values.
    pub fn next_key<'de, A: MapAccess<'de>>(map: &mut A) -> Result<Option<Self>, A::Error> {
        match map.next_key::<Self>() {
            // `ron` refuses before it has read anything, so the name is still next.
            Err(error) if error.to_string() == ron::Error::ExpectedIdentifier.to_string() => {
                let name: Option<&str> = map.next_key()?;
                Ok(name.map(|name| Self::new(name, Location::of(Node::root(name)))))
            }
            key => key,
        }
    }

    fn checked<E: de::Error>(text: String, node: Node) -> Result<Self, E> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(node.error(format_args!("a string has at most {} KiB", MAX_TEXT_BYTES >> 10)));
        }
        Ok(Self { text, at: Location::of(node) })
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Texts {
    fn read<E: de::Error>(node: Node) -> Result<Self, E> {
        let read_item = |item| match Shape::of(item)? {
            Shape::Scalar(text) => Text::checked(text, item),
            Shape::List(_) => Err(item.error(NOT_A_LIST)),
        };
        match Shape::of(node)? {
            Shape::Scalar(text) => Ok(Self(vec![Text::checked(text, node)?])),
            Shape::List(items) => items.into_iter().map(read_item).collect::<Result<_, E>>().map(Self),
        }
    }
}

impl<'de> Deserialize<'de> for Texts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::read(Node::deserialize(deserializer)?)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let node = Node::deserialize(deserializer)?;
        // A list of one string is as good as the string.
        match <[Self; 1]>::try_from(Texts::read(node)?.0) {
            Ok([text]) => Ok(text),
            Err(_) => Err(node.error(NOT_A_LIST)),
        }
    }
}

/// What stands where strings are expected.
enum Shape<'a> {
    /// A string, or the spelling of a number or a boolean.
    Scalar(String),
    List(Vec<Node<'a>>),
}

impl<'a> Shape<'a> {
    fn of<E: de::Error>(node: Node<'a>) -> Result<Self, E> {
        options().from_str(node.text()).map_err(|error| node.error(error.code))
    }
}

impl<'de> Deserialize<'de> for Shape<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor)
    }
}

struct ShapeVisitor;

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = Shape<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(EXPECTED)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Shape::Scalar(text.to_owned()))
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(Shape::Scalar(flag.to_string()))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Shape::Scalar(number.to_string()))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Shape::Scalar(number.to_string()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self::Value, E> {
        if number.is_finite() { Ok(Shape::Scalar(format!("{number:?}"))) } else { Err(E::custom("it is not finite")) }
    }

    /// `ron` takes a bare name for a struct with no fields.
    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Err(E::custom(format_args!("a name here needs double quotes: expected {EXPECTED}")))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Shape::List)
    }
}
