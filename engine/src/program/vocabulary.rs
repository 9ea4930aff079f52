//! The typed sensors and commands that a game offers and a knowledge base uses.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::symbol::Symbol;

/// Named fields, in the order in which the game declared them.
pub type Fields = IndexMap<String, Kind>;

/// What a game puts on the input link and understands on the output link.
///
/// ```
/// use tercel_engine::{Kind, Vocabulary};
///
/// let maze = Vocabulary::new("maze")
///     .sensors([("health", Kind::Integer), ("enemy", Kind::set([("range", Kind::Float)]))])
///     .commands([("move", Kind::object([("way", Kind::choice(["up", "down"]))]))]);
/// assert!(maze.sensors["enemy"].is_set());
/// ```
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
    /// What may be [sent](crate::Agent::send) to an agent, each an object.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub events: Fields,
    /// The sensors of the [world](crate::World) that agents share.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub world: Fields,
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

    /// Whether an attribute of this kind may have several values at once.
    pub fn is_set(&self) -> bool {
        match self {
            Self::Either(kinds) => kinds.iter().any(Self::is_set),
            kind => matches!(kind, Self::Set(_)),
        }
    }

    /// Whether it has no [`Same`](Self::Same) in it.
    pub(crate) fn is_tree(&self) -> bool {
        match self {
            Self::Same => false,
            Self::Object(fields) => fields.values().all(Self::is_tree),
            Self::Set(member) => member.is_tree(),
            Self::Either(kinds) => kinds.iter().all(Self::is_tree),
            _ => true,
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

    /// Declares events.
    #[must_use]
    pub fn events<'a>(mut self, events: impl IntoIterator<Item = (&'a str, Kind)>) -> Self {
        self.events.extend(fields(events));
        self
    }

    /// Declares sensors of the shared world.
    #[must_use]
    pub fn world<'a>(mut self, sensors: impl IntoIterator<Item = (&'a str, Kind)>) -> Self {
        self.world.extend(fields(sensors));
        self
    }

    /// Whether each sensed object has only one path to it, because no sensor is of the kind [`Kind::Same`]. An agent
    /// of such a game can be made [selective](crate::Agent::selective), and stays so.
    pub fn is_tree(&self) -> bool {
        self.sensors.values().all(Kind::is_tree)
    }
}
