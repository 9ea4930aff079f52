//! Pieces of a RON file that remember where they were written.
//!
//! Serde gives no positions, but a string without escapes is borrowed from the file's text, and so its address tells
//! both the file and the offset for as long as [`Files`] keeps that text.

use std::{fmt, marker::PhantomData, ops::Deref, rc::Rc};

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor},
};
use tercel_engine::program::Position;

use crate::{diagnostic::Diagnostic, source::Source};

/// An address in some file's text, or the default where none is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct At(usize);

impl At {
    pub(crate) fn plus(self, bytes: usize) -> Self {
        if self.0 == 0 { self } else { Self(self.0 + bytes) }
    }

    /// The quotation mark that opens a string which starts here.
    pub(crate) fn opening(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    /// How many bytes it is past `start`, if both are known.
    pub(crate) fn since(self, start: Self) -> Option<usize> {
        self.0.checked_sub(start.0).filter(|_| start.0 != 0)
    }

    pub(crate) fn or(self, other: Self) -> Self {
        if self.0 == 0 { other } else { self }
    }
}

/// The files of one load.
#[derive(Default)]
pub(crate) struct Files(Vec<Rc<Source>>);

impl Files {
    pub(crate) fn parse<T: DeserializeOwned>(&mut self, source: &Source) -> Result<(T, At), Diagnostic> {
        let plain = Rc::new(Source::new(source.name(), &source.plain_ron()?));
        self.0.push(plain.clone());
        Ok((plain.parse_ron()?, At(plain.text().as_ptr().addr())))
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    fn find(&self, at: At) -> Option<(&Source, usize)> {
        self.0.iter().find_map(|source| {
            let offset = at.0.checked_sub(source.text().as_ptr().addr())?;
            (offset <= source.text().len()).then_some((&**source, offset))
        })
    }

    pub(crate) fn position(&self, at: At) -> Position {
        let found = self.find(at).or_else(|| Some((self.0.first()?, 0)));
        found.map(|(source, offset)| source.position(offset)).unwrap_or_default()
    }

    /// Gives a diagnostic its place and excerpt.
    pub(crate) fn place(&self, diagnostic: Diagnostic, at: At) -> Diagnostic {
        self.quote(diagnostic.at(self.position(at)))
    }

    pub(crate) fn quote(&self, diagnostic: Diagnostic) -> Diagnostic {
        let is_its = |source: &&Rc<Source>| diagnostic.position.as_ref().is_some_and(|at| *at.file == *source.name());
        match self.0.iter().find(is_its) {
            Some(source) => diagnostic.quoting(source),
            None => diagnostic,
        }
    }
}

/// A string. A number or a boolean may stand for its own spelling.
#[derive(Clone, Debug, Default)]
pub(crate) struct Text {
    pub(crate) text: String,
    pub(crate) at: At,
}

impl Text {
    pub(crate) fn new(text: impl Into<String>, at: At) -> Self {
        Self { text: text.into(), at }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

/// A list of strings, whose brackets may be left out if there is one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Texts(pub(crate) Vec<Text>);

struct TextsVisitor {
    is_in_list: bool,
}

/// A name is copied into every rule that uses it.
const LONGEST_TEXT: usize = 16 << 10;

fn one<E: de::Error>(text: String, at: At) -> Result<Texts, E> {
    if text.len() > LONGEST_TEXT {
        return Err(E::custom(format!("a string has at most {} KiB", LONGEST_TEXT >> 10)));
    }
    Ok(Texts(vec![Text { text, at }]))
}

impl<'de> Visitor<'de> for TextsVisitor {
    type Value = Texts;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string in double quotes, or a number")
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Texts, E> {
        one(text.to_owned(), At(text.as_ptr().addr()))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Texts, E> {
        one(text.to_owned(), At::default())
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Texts, E> {
        one(flag.to_string(), At::default())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Texts, E> {
        one(number.to_string(), At::default())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Texts, E> {
        one(number.to_string(), At::default())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Texts, E> {
        if number.is_finite() { one(format!("{number:?}"), At::default()) } else { Err(E::custom("it is not finite")) }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Texts, A::Error> {
        if self.is_in_list {
            return Err(de::Error::custom("expected one string, not a list"));
        }
        let mut texts = Vec::new();
        while let Some(Texts(text)) = list.next_element_seed(Self { is_in_list: true })? {
            texts.extend(text);
        }
        Ok(Texts(texts))
    }
}

impl<'de> de::DeserializeSeed<'de> for TextsVisitor {
    type Value = Texts;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Texts, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Deserialize<'de> for Texts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextsVisitor { is_in_list: false })
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let texts = <[Self; 1]>::try_from(Texts::deserialize(deserializer)?.0);
        texts.map(|[text]| text).map_err(|_| de::Error::custom("expected one string, not a list"))
    }
}

/// A map in the author's order, with any repeated keys kept so that they can be reported.
#[derive(Clone, Debug)]
pub(crate) struct Named<T>(pub(crate) Vec<(Text, T)>);

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Named<T> {
    pub(crate) fn index(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|(key, _)| key.text == name)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&T> {
        self.index(name).map(|index| &self.0[index].1)
    }

    /// The first key that has stood before.
    pub(crate) fn repeated(&self) -> Option<&Text> {
        let mut keys = self.0.iter().map(|(key, _)| key).enumerate();
        keys.find(|(index, key)| self.index(key) != Some(*index)).map(|(_, key)| key)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| &**key)
    }
}

/// More would make the searches among names slow.
const MOST_NAMED: usize = 2_000;

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
            type Value = Named<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a map, as in {\"name\": ...}")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Named<T>, A::Error> {
                let entries = std::iter::from_fn(|| map.next_entry().transpose()).take(MOST_NAMED + 1);
                let entries: Vec<_> = entries.collect::<Result<_, _>>()?;
                if entries.len() > MOST_NAMED {
                    return Err(de::Error::custom(format!("a map holds at most {MOST_NAMED} entries")));
                }
                Ok(Named(entries))
            }
        }

        deserializer.deserialize_map(Entries(PhantomData))
    }
}

/// A map of a RON file, in the author's order. A key that is repeated is an error, so no entry is silently lost.
#[derive(Clone, Debug)]
#[doc(hidden)] // Public only for the `tercel` crate.
pub struct Entries<T>(pub Vec<(String, T)>);

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let named = Named::<T>::deserialize(deserializer)?;
        match named.repeated() {
            Some(name) => Err(de::Error::custom(format!("the map that ends here has `{}` twice", name.text))),
            None => Ok(Self(named.0.into_iter().map(|(name, value)| (name.text, value)).collect())),
        }
    }
}
