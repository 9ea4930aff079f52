//! Parses a command into a variant of a Rust enum, straight from working memory, so strings can be borrowed.

use serde::{
    Deserialize, Deserializer,
    de::{
        DeserializeSeed, EnumAccess, Error, IntoDeserializer, MapAccess, VariantAccess, Visitor,
        value::{BorrowedStrDeserializer, EnumAccessDeserializer, MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};

use super::{MAX_DEPTH, error::ValueError};
use crate::{
    blackboard::Given,
    io::{Command, Object, Wme},
    symbol::Symbol,
};

impl<'a> Command<'a> {
    /// Reads it as the variant of its name, whose fields are its parameters. A plain value, as in `^thrust forward`, goes
    /// in a variant of one unnamed field.
    #[inline(always)]
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T, ValueError> {
        T::deserialize(EnumAccessDeserializer::new(CommandVariant(self))).map_err(|error| error.in_field(self.name()))
    }
}

/// A command, seen as the variant of its name.
struct CommandVariant<'a>(Command<'a>);

/// A value, which is an object's identifier if there is an object.
#[derive(Clone, Copy)]
struct SingleValue<'a> {
    symbol: Symbol<'a>,
    object: Option<Object<'a>>,
    depth: usize,
}

/// The values of one attribute.
struct AttributeValues<'a, Values> {
    name: &'a str,
    /// Oldest first. There is at least one.
    values: Values,
}

/// The parameters of an operator's command that are among a variant's fields. Each has exactly one value.
struct GivenParameters<'a, 'f> {
    command: Given<'a>,
    fields: &'f [&'static str],
    /// The place of the parameter in hand.
    next: usize,
}

impl<'a> CommandVariant<'a> {
    fn value(self) -> SingleValue<'a> {
        SingleValue { symbol: self.0.value(), object: self.0.parameters(), depth: 0 }
    }
}

impl<'a> SingleValue<'a> {
    #[inline(always)]
    fn of(element: Wme<'a>, depth: usize) -> Self {
        Self { symbol: element.value(), object: element.object(), depth }
    }

    #[inline(never)]
    fn visit_fields<V: Visitor<'a>>(self, fields: &[&'static str], visitor: V) -> Result<V::Value, ValueError> {
        let Some(object) = self.object else { return self.deserialize_any(visitor) };
        if self.depth > MAX_DEPTH {
            return Err(ValueError::sentence(format_args!("it nests more than {MAX_DEPTH} deep")));
        }
        let elements: Vec<_> = object.augmentations().collect();
        let field = |&name: &&'static str| {
            let own = elements.iter().filter(|element| element.attribute() == Symbol::Text(name));
            let values: Vec<_> = own.map(|it| SingleValue::of(*it, self.depth + 1)).collect();
            (!values.is_empty()).then_some((name, AttributeValues { name, values }))
        };
        visitor.visit_map(MapDeserializer::new(fields.iter().filter_map(field)))
    }
}

impl<'a> MapAccess<'a> for GivenParameters<'a, '_> {
    type Error = ValueError;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, ValueError> {
        while let Some(name) = self.command.signature.parameters.get(self.next) {
            // Names are short, so a call to compare them would cost more than it saves.
            if self.fields.iter().any(|field| field.len() == name.len() && field.bytes().eq(name.bytes())) {
                return seed.deserialize(BorrowedStrDeserializer::new(name)).map(Some);
            }
            self.next += 1;
        }
        Ok(None)
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, ValueError> {
        let (name, value) = (&self.command.signature.parameters[self.next], Wme::of_parameter(self.command, self.next));
        self.next += 1;
        seed.deserialize(AttributeValues { name, values: [SingleValue::of(value, 1)] })
    }
}

impl<'a> EnumAccess<'a> for CommandVariant<'a> {
    type Error = ValueError;
    type Variant = Self;

    #[inline(always)]
    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Self), ValueError> {
        let name = SingleValue { symbol: self.0.name(), object: None, depth: 0 };
        Ok((seed.deserialize(name)?, self))
    }
}

impl<'a> VariantAccess<'a> for CommandVariant<'a> {
    type Error = ValueError;

    #[inline(always)]
    fn unit_variant(self) -> Result<(), ValueError> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value, ValueError> {
        seed.deserialize(self.value())
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, _: V) -> Result<V::Value, ValueError> {
        Err(ValueError::sentence("a command's parameters have names, so its variant's fields need them too"))
    }

    #[inline(always)]
    fn struct_variant<V: Visitor<'a>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        match self.0.given() {
            Some(command) => visitor.visit_map(GivenParameters { command, fields, next: 0 }),
            None => self.value().visit_fields(fields, visitor),
        }
    }
}

impl<'a> Deserializer<'a> for SingleValue<'a> {
    type Error = ValueError;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self.symbol {
            Symbol::Integer(integer) => visitor.visit_i64(integer),
            Symbol::Float(float) => visitor.visit_f64(float),
            Symbol::Text(text) => visitor.visit_borrowed_str(text),
            Symbol::Identifier(_) => Err(Error::invalid_type(serde::de::Unexpected::Other("an object"), &visitor)),
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self.symbol {
            Symbol::Text(word @ ("yes" | "no")) => visitor.visit_bool(word == "yes"),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, ValueError> {
        match self.symbol {
            Symbol::Text(word) => visitor.visit_enum(word.into_deserializer()),
            _ => self.deserialize_any(visitor),
        }
    }

    /// Only its own fields are read, since a rule may keep other things on a command.
    #[inline(always)]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        fields: &[&'static str],
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        match self.object.and_then(Object::given) {
            Some(command) => visitor.visit_map(GivenParameters { command, fields, next: 0 }),
            None => self.visit_fields(fields, visitor),
        }
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map identifier ignored_any
    }
}

impl<'a> IntoDeserializer<'a, ValueError> for SingleValue<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> IntoDeserializer<'a, ValueError> for AttributeValues<'a, Vec<SingleValue<'a>>> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Of several values where one is wanted, the newest counts.
macro_rules! of_the_newest {
    ($($method:ident($($name:ident: $kind:ty),*);)*) => {
        $(#[inline(always)]
        fn $method<V: Visitor<'a>>(self, $($name: $kind,)* visitor: V) -> Result<V::Value, ValueError> {
            let newest = *self.values.as_ref().last().expect("there is at least one");
            newest.$method($($name,)* visitor).map_err(|error| error.in_field(self.name))
        })*
    };
}

impl<'a, Values> Deserializer<'a> for AttributeValues<'a, Values>
where
    Values: AsRef<[SingleValue<'a>]> + IntoIterator<Item = SingleValue<'a>>,
{
    type Error = ValueError;

    of_the_newest! {
        deserialize_any();
        deserialize_bool();
        deserialize_enum(name: &'static str, variants: &'static [&'static str]);
        deserialize_struct(name: &'static str, fields: &'static [&'static str]);
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, ValueError> {
        visitor
            .visit_seq(SeqDeserializer::new(self.values.into_iter()))
            .map_err(|error: ValueError| error.in_field(self.name))
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct tuple
        tuple_struct map identifier ignored_any
    }
}
