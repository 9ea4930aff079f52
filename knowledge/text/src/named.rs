//! A map in its author's order. A key that is repeated is kept, so that it can be reported and no entry is lost unseen.

use std::{fmt, marker::PhantomData, ops::Deref};

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, Visitor},
};

use crate::strings::Text;

/// The entries of a map, in the order in which they are written. Looking a name up takes time for their number.
///
/// ```
/// use tercel_text::{Named, Source};
///
/// let map: Named<u8, String> = Source::new("map.ron", r#"{"b": 1, "a": 2, "b": 3}"#).parse_ron().unwrap();
/// assert_eq!(Vec::from_iter(map.names()), ["b", "a", "b"]);
/// assert_eq!(map.get("b"), Some(&1));
/// assert_eq!(map.repeated().unwrap(), "b");
/// ```
#[derive(Clone, Debug)]
pub struct Named<T, K = Text>(pub Vec<(K, T)>);

/// What the keys of a [`Named`] can be.
pub trait Key: Deref<Target = str> {
    /// The most entries that are read into one map.
    const MAX_ENTRIES: usize;
}

/// A compiler looks names up for every word that it meets, so its maps are kept small.
impl Key for Text {
    const MAX_ENTRIES: usize = 2_000;
}

/// Only the limit of [`Source::parse_ron`](crate::Source::parse_ron) on every list and map holds.
impl Key for String {
    const MAX_ENTRIES: usize = usize::MAX;
}

impl<T, K> Default for Named<T, K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, K: Key> Named<T, K> {
    /// The number of the first entry of this name, counted from 0.
    pub fn index(&self, name: &str) -> Option<usize> {
        self.names().position(|key| key == name)
    }

    /// The value of the first entry of this name.
    pub fn get(&self, name: &str) -> Option<&T> {
        self.index(name).map(|index| &self.0[index].1)
    }

    /// The first key that an earlier entry has too.
    pub fn repeated(&self) -> Option<&K> {
        let mut seen = std::collections::HashSet::<&str>::new();
        self.0.iter().map(|(key, _)| key).find(|&key| !seen.insert(key))
    }

    /// The keys, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| &**key)
    }
}

impl<'de, T: Deserialize<'de>, K: Key + Deserialize<'de>> Deserialize<'de> for Named<T, K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(PhantomData))
    }
}

struct Entries<T, K>(PhantomData<(K, T)>);

impl<'de, T: Deserialize<'de>, K: Key + Deserialize<'de>> Visitor<'de> for Entries<T, K> {
    type Value = Named<T, K>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map, as in {\"name\": ...}")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = map.next_entry()? {
            if entries.len() == K::MAX_ENTRIES {
                return Err(de::Error::custom(format_args!("a map holds at most {} entries", K::MAX_ENTRIES)));
            }
            entries.push(entry);
        }
        Ok(Named(entries))
    }
}
