//! A value of a RON file, as the slice of the text that `ron` read it from. Every position comes from one.
//!
//! A node is never a copy, so its address tells where it is in its file. Only the root includes the comments around it.

use std::{fmt, ops::Range};

use ron::{Options, error::SpannedResult, extensions::Extensions, value::RawValue};
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor},
};

/// As `ron` counts it, which is several times for each level of a hierarchy of operators.
const MAX_NESTING: usize = 600;

/// How every file is read: `Some(...)` may be left out, and a variant that holds a struct has one pair of brackets.
pub(crate) fn options() -> Options {
    Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES)
        .with_recursion_limit(MAX_NESTING)
}

/// A value as it is written in a RON text.
///
/// ```
/// use tercel_text::Node;
///
/// let text = "(size: /* metres */ 12, tags: [])";
/// let fields = Node::root(text).members()?;
/// assert!(fields[0].is_named("size"));
/// assert_eq!(fields[0].value.span_in(text), 20..22);
/// # Ok::<(), ron::error::SpannedError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    text: &'a str,
    is_map: bool,
}

/// A field of a struct, an entry of a map, or an item of a list or a tuple.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    /// The field's name or the entry's key. An item has none.
    pub key: Option<Node<'a>>,
    /// What the member holds.
    pub value: Node<'a>,
}

impl<'a> Node<'a> {
    /// The whole of a file that holds a struct.
    pub fn root(text: &'a str) -> Self {
        Self { text, is_map: false }
    }

    /// The value as it is written.
    pub fn text(self) -> &'a str {
        self.text
    }

    /// The value's offsets in `text`, which must be the text of the root that it came from.
    pub fn span_in(self, text: &str) -> Range<usize> {
        let start = self.address() - text.as_ptr().addr();
        start..start + self.text.len()
    }

    /// What it holds, in the order in which that is written. A string, a number or a bare name has no members.
    ///
    /// It is an error if the value is an explicit `Some(...)`, or has a `Some` of several fields or items in it.
    pub fn members(self) -> SpannedResult<Vec<Member<'a>>> {
        options().from_str_seed(self.text, Members { is_map: self.is_map })
    }

    /// What a string stands for, with its escapes decoded. `None` if the value is not a string.
    pub(crate) fn string(self) -> Option<String> {
        if self.text.ends_with(['"', '#']) { options().from_str(self.text).ok() } else { None }
    }

    pub(crate) fn address(self) -> usize {
        self.text.as_ptr().addr()
    }

    /// An error that [`Source::parse_ron`](crate::Source::parse_ron) shows at this value, where `ron` would show it
    /// after the value. Serde's errors carry only a message, so the address travels at the end of that.
    pub(crate) fn error<E: de::Error>(self, message: impl fmt::Display) -> E {
        E::custom(format_args!("{message}\0{}", self.address()))
    }
}

/// The message and the address of an error that [`Node::error`] made.
pub(crate) fn split_error(message: &str) -> Option<(&str, usize)> {
    let (message, address) = message.rsplit_once('\0')?;
    Some((message, address.parse().ok()?))
}

impl Member<'_> {
    /// Whether it is the field or the entry of this name.
    pub fn is_named(&self, name: &str) -> bool {
        self.key.is_some_and(|key| key.text == name || key.string().is_some_and(|key| key == name))
    }
}

impl<'de> Deserialize<'de> for Node<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.trim().get_ron();
        Ok(Self { text, is_map: text.starts_with('{') })
    }
}

/// Reads the members of any value. `ron` visits a struct as a map, but gives its names only as strings.
struct Members {
    is_map: bool,
}

impl<'de> DeserializeSeed<'de> for Members {
    type Value = Vec<Member<'de>>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

/// Defines the methods of a visitor for values that have no members.
macro_rules! no_members {
    ($($method:ident($($value:ty)?)),*) => {
        $(fn $method<E: de::Error>(self $(, _: $value)?) -> Result<Self::Value, E> {
            Ok(Vec::new())
        })*
    };
}

impl<'de> Visitor<'de> for Members {
    type Value = Vec<Member<'de>>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    no_members!(
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some(value) = list.next_element()? {
            members.push(Member { key: None, value });
        }
        Ok(members)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        loop {
            let key =
                if self.is_map { map.next_key()? } else { map.next_key()?.map(|text| Node { text, is_map: false }) };
            if key.is_none() {
                return Ok(members);
            }
            members.push(Member { key, value: map.next_value()? });
        }
    }
}
