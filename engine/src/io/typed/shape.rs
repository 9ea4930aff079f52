//! Derives a vocabulary from Rust types.
//!
//! Serde shows a type's shape only while it deserializes a value of that type. So a deserializer here hands out dummy
//! values, and notes what it is asked for.

use serde::{
    Deserializer,
    de::{DeserializeOwned, DeserializeSeed, EnumAccess, IntoDeserializer, SeqAccess, VariantAccess, Visitor},
    forward_to_deserialize_any,
};

use super::{MAX_DEPTH, error::ValueError};
use crate::program::vocabulary::{Fields, Kind, Vocabulary};

impl Vocabulary {
    /// The vocabulary whose sensors are the fields of a struct, and whose commands are the variants of an enum.
    pub fn of<Sensors: DeserializeOwned, Commands: DeserializeOwned>(name: &str) -> Result<Self, ValueError> {
        let (sensors, commands) = (fields_of::<Sensors>("sensors")?, commands_of::<Commands>()?);
        Ok(Self { sensors, commands, ..Self::new(name) })
    }

    /// Declares an event whose fields are those of a struct.
    pub fn with_event<Event: DeserializeOwned>(self, name: &str) -> Result<Self, ValueError> {
        Ok(self.events([(name, Kind::Object(fields_of::<Event>("an event's values")?))]))
    }

    /// Declares the fields of a struct as the sensors of its shared world.
    pub fn with_world<World: DeserializeOwned>(self) -> Result<Self, ValueError> {
        Ok(Self { world: fields_of::<World>("a world's sensors")?, ..self })
    }
}

fn fields_of<T: DeserializeOwned>(what: &str) -> Result<Fields, ValueError> {
    let mut kind = Kind::Same;
    T::deserialize(Probe { kind: &mut kind, depth: 0, variant: None })?;
    match kind {
        Kind::Object(fields) => Ok(fields),
        _ => Err(ValueError::sentence(format_args!("{what} are the fields of a struct"))),
    }
}

fn commands_of<T: DeserializeOwned>() -> Result<Fields, ValueError> {
    let mut variants = Fields::new();
    loop {
        let mut kind = Kind::Same;
        let mut names = None;
        T::deserialize(Probe { kind: &mut kind, depth: 0, variant: Some((variants.len(), &mut names)) })?;
        let names = names.ok_or_else(|| ValueError::sentence("commands are the variants of an enum"))?;
        variants.insert(names[variants.len()].into(), kind);
        if variants.len() == names.len() {
            return Ok(variants);
        }
    }
}

type Names = &'static [&'static str];

/// A deserializer that notes the kind of the value that is asked of it.
struct Probe<'a> {
    kind: &'a mut Kind,
    depth: usize,
    /// For the enum of commands: which variant to make, and where to note the names of them all.
    variant: Option<(usize, &'a mut Option<Names>)>,
}

/// The fields of a struct or the one member of a set, each of which is probed in turn.
struct Parts<'a> {
    kinds: std::slice::IterMut<'a, Kind>,
    names: std::slice::Iter<'static, &'static str>,
    depth: usize,
}

impl Probe<'_> {
    fn parts<'de, V: Visitor<'de>>(&self, names: Names, visitor: V) -> Result<(V::Value, Vec<Kind>), ValueError> {
        if self.depth > MAX_DEPTH {
            return Err(ValueError::sentence("the type holds itself, which a vocabulary cannot say"));
        }
        let mut kinds = vec![Kind::Same; names.len()];
        let value = visitor.visit_seq(Parts { kinds: kinds.iter_mut(), names: names.iter(), depth: self.depth + 1 })?;
        Ok((value, kinds))
    }
}

impl<'de> SeqAccess<'de> for Parts<'_> {
    type Error = ValueError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, ValueError> {
        let Some((kind, name)) = self.kinds.next().zip(self.names.next()) else { return Ok(None) };
        let value = seed.deserialize(Probe { kind, depth: self.depth, variant: None });
        // A type that holds itself would repeat its field's name all the way to the limit, so the path is cut short.
        value.map(Some).map_err(|error| if name.is_empty() || self.depth > 4 { error } else { error.in_field(name) })
    }
}

macro_rules! scalars {
    ($kind:expr, $visit:ident($value:expr): $($method:ident)*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
            *self.kind = $kind;
            visitor.$visit($value)
        })*
    };
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = ValueError;

    scalars!(Kind::Integer, visit_u8(1): deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    scalars!(Kind::Integer, visit_u8(1): deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    scalars!(Kind::Float, visit_f64(1.0): deserialize_f32 deserialize_f64);
    scalars!(Kind::Text, visit_str("a"): deserialize_char deserialize_str deserialize_string);
    scalars!(Kind::flag(), visit_bool(true): deserialize_bool);

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, ValueError> {
        Err(ValueError::sentence(
            "a tuple, an array, a map or an untagged type has no kind; use a struct or a sequence",
        ))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_some(self)
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        *self.kind = Kind::object([]);
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, ValueError> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, ValueError> {
        if self.depth > MAX_DEPTH {
            self.deserialize_any(visitor)
        } else {
            visitor.visit_newtype_struct(Self { depth: self.depth + 1, ..self })
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        let (value, mut kinds) = self.parts(&[""], visitor)?;
        *self.kind = Kind::Set(Box::new(kinds.remove(0)));
        Ok(value)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, fields: Names, visitor: V) -> Result<V::Value, ValueError> {
        let (value, kinds) = self.parts(fields, visitor)?;
        // Serde lists a field's aliases among the names, and would leave some kinds unasked.
        if kinds.contains(&Kind::Same) {
            return Err(ValueError::sentence("a field has an alias, so its name cannot be told"));
        }
        *self.kind = Kind::object(fields.iter().copied().zip(kinds));
        Ok(value)
    }

    fn deserialize_enum<V: Visitor<'de>>(mut self, _: &str, names: Names, visitor: V) -> Result<V::Value, ValueError> {
        let first = *names.first().ok_or_else(|| ValueError::sentence("the enum has no variants"))?;
        let Some((place, noted)) = self.variant.take() else {
            *self.kind = Kind::choice(names.iter().copied());
            return visitor.visit_enum(first.into_deserializer());
        };
        *noted = Some(names);
        visitor.visit_enum(Variant(names[place], self)).map_err(|error| error.in_field(names[place]))
    }

    forward_to_deserialize_any!(i128 u128 bytes byte_buf tuple tuple_struct map identifier ignored_any);
}

struct Variant<'a>(&'static str, Probe<'a>);

impl<'de, 'a> EnumAccess<'de> for Variant<'a> {
    type Error = ValueError;
    type Variant = Probe<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Probe<'a>), ValueError> {
        Ok((seed.deserialize(IntoDeserializer::<ValueError>::into_deserializer(self.0))?, self.1))
    }
}

impl<'de> VariantAccess<'de> for Probe<'_> {
    type Error = ValueError;

    fn unit_variant(self) -> Result<(), ValueError> {
        *self.kind = Kind::object([]);
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, ValueError> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, ValueError> {
        self.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, ValueError> {
        self.deserialize_struct("", fields, visitor)
    }
}
