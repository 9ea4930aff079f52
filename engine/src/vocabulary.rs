//! The typed sensors and commands that a game offers and a knowledge base uses.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{link::Command, symbol::Symbol, view::Object};

/// Named fields, in the order in which the game declared them.
pub type Fields = IndexMap<String, Kind>;

/// What a game puts on the input link and understands on the output link.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Vocabulary {
    /// The game's name.
    pub name: String,
    /// The attributes of the input link.
    pub sensors: Fields,
    /// The attributes of the output link.
    pub commands: Fields,
}

/// What an attribute's values may be. Any attribute may also be missing for a while.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Kind {
    /// A whole number.
    Integer,
    /// A real number; an integer serves too.
    Float,
    /// Any string.
    Text,
    /// One of these strings.
    Choice(Vec<String>),
    /// An object with these attributes.
    Object(Fields),
    /// Any number of values of this kind at once.
    Set(Box<Kind>),
    /// An object of the same kind as the one that has this attribute, such as a cell's neighbour. Only an
    /// attribute of this kind may be written with [`Senses::link`](crate::Senses::link).
    Same,
    /// A value of any of these kinds.
    Either(Vec<Kind>),
}

fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Kind)>) -> Fields {
    fields.into_iter().map(|(name, kind)| (name.to_owned(), kind)).collect()
}

impl Kind {
    /// One of these strings.
    pub fn choice<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        Self::Choice(words.into_iter().map(str::to_owned).collect())
    }

    /// `yes` or `no`, as which a `bool` is sensed.
    pub fn flag() -> Self {
        Self::choice(["yes", "no"])
    }

    /// An object with these attributes.
    pub fn object<'a>(attributes: impl IntoIterator<Item = (&'a str, Kind)>) -> Self {
        Self::Object(fields(attributes))
    }

    /// Any number of objects with these attributes.
    pub fn set<'a>(attributes: impl IntoIterator<Item = (&'a str, Kind)>) -> Self {
        Self::Set(Box::new(Self::object(attributes)))
    }

    /// Whether a constant is a value of this kind.
    pub fn admits(&self, constant: Symbol<'_>) -> bool {
        match (self, constant) {
            (Self::Integer | Self::Float, Symbol::Integer(_)) | (Self::Float, Symbol::Float(_)) => true,
            (Self::Text, Symbol::Text(_)) => true,
            (Self::Choice(words), Symbol::Text(text)) => words.iter().any(|word| word == text),
            (Self::Set(member), _) => member.admits(constant),
            (Self::Either(kinds), _) => kinds.iter().any(|kind| kind.admits(constant)),
            _ => false,
        }
    }

    /// The attributes, if values of this kind are objects. `owner` is what [`Kind::Same`] stands for.
    pub fn fields<'a>(&'a self, owner: &'a Fields) -> Option<&'a Fields> {
        match self {
            Self::Object(fields) => Some(fields),
            Self::Same => Some(owner),
            Self::Set(member) => member.fields(owner),
            Self::Either(kinds) => kinds.iter().find_map(|kind| kind.fields(owner)),
            _ => None,
        }
    }
}

/// Reads after "should be".
impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Integer => f.write_str("an integer"),
            Self::Float => f.write_str("a number"),
            Self::Text => f.write_str("a string"),
            Self::Choice(words) => write!(f, "one of {}", words.join(", ")),
            Self::Object(_) | Self::Same => f.write_str("an object"),
            Self::Set(member) => member.fmt(f),
            Self::Either(kinds) => f.write_str(&kinds.iter().map(Self::to_string).collect::<Vec<_>>().join(" or ")),
        }
    }
}

/// How a command or a reading departs from a vocabulary.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Mismatch(String);

impl Vocabulary {
    /// A vocabulary with no sensors or commands yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Declares sensors.
    #[must_use]
    pub fn sensors<'a>(mut self, sensors: impl IntoIterator<Item = (&'a str, Kind)>) -> Self {
        self.sensors.extend(fields(sensors));
        self
    }

    /// Declares commands.
    #[must_use]
    pub fn commands<'a>(mut self, commands: impl IntoIterator<Item = (&'a str, Kind)>) -> Self {
        self.commands.extend(fields(commands));
        self
    }

    /// Whether each sensed object has one path to it, as a [selective](crate::Agent::selective) agent needs.
    #[doc(hidden)] // Public only for `tercel-api`.
    pub fn is_tree(&self) -> bool {
        fn is_tree(kind: &Kind) -> bool {
            match kind {
                Kind::Same => false,
                Kind::Object(fields) => fields.values().all(is_tree),
                Kind::Set(member) => is_tree(member),
                Kind::Either(kinds) => kinds.iter().all(is_tree),
                _ => true,
            }
        }
        self.sensors.values().all(is_tree)
    }

    /// Checks a command's name, and those of its parameters that are declared. A rule may keep others there for itself.
    pub fn check_command(&self, command: Command<'_>) -> Result<(), Mismatch> {
        let name = command.name();
        let Some(kind) = name.as_text().and_then(|name| self.commands.get(name)) else {
            return Err(Mismatch(format!("{} has no command `{name}`", self.name)));
        };
        match (command.parameters(), kind.fields(&self.commands)) {
            (Some(parameters), Some(fields)) => {
                fields.iter().try_for_each(|(parameter, kind)| match parameters.get(parameter) {
                    Some(value) if !matches!(value, Symbol::Identifier(_)) && !kind.admits(value) => {
                        Err(Mismatch(format!("`{name}.{parameter}` is `{value}`, but should be {kind}")))
                    }
                    _ => Ok(()),
                })
            }
            _ if kind.admits(command.value()) => Ok(()),
            _ => Err(Mismatch(format!("`{name}` is `{}`, but should be {kind}", command.value()))),
        }
    }

    /// Checks that everything on an input link is declared. It is meant for a game's tests.
    pub fn check_input(&self, input_link: Object<'_>) -> Result<(), Mismatch> {
        let mut seen = foldhash::HashSet::default();
        let mut unchecked = vec![(input_link, &self.sensors, String::new())];
        while let Some((object, fields, path)) = unchecked.pop() {
            for element in object.augmentations() {
                let path = format!("{path}{}", element.attribute());
                let Some(kind) = element.attribute().as_text().and_then(|name| fields.get(name)) else {
                    return Err(Mismatch(format!("{} declares no sensor `{path}`", self.name)));
                };
                match (element.object(), kind.fields(fields)) {
                    (Some(inner), Some(fields)) => {
                        unchecked.extend(seen.insert(inner.identifier()).then(|| (inner, fields, path + ".")))
                    }
                    _ if kind.admits(element.value()) => {}
                    _ => return Err(Mismatch(format!("`{path}` is `{}`, but should be {kind}", element.value()))),
                }
            }
        }
        Ok(())
    }
}
