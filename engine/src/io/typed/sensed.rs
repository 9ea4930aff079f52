//! A reading: all that an agent senses in one tick, checked beforehand so that writing it cannot fail halfway.

use serde::Serialize;

use super::{KEY_FIELDS, MAX_DEPTH, MAX_MEMBERS, entries::Entries, error::ValueError, serializer::read};
use crate::{
    io::Senses,
    program::vocabulary::{Fields, Vocabulary},
};

const USUAL_ENTRIES: usize = 16;

/// All that an agent senses in one tick. It can be kept until the agent's turn.
///
/// A member of a set keeps its identifier by its field `$key`, `id` or `name`, the first of these that it has, or else
/// by its place in the list. Two members may not share one. `$key` is not sensed, and any object may have one.
///
/// ```
/// use tercel_engine::{Kind, Sensed, Vocabulary};
///
/// #[derive(serde::Serialize)]
/// struct Sensors {
///     health: f64,
/// }
///
/// let sensors = Sensors { health: 0.5 };
/// assert!(Sensed::of(&sensors).is_ok());
///
/// let game = Vocabulary::new("game").sensors([("health", Kind::Integer)]);
/// let error = Sensed::of_data(&sensors, Some(&game)).unwrap_err();
/// assert_eq!(error.to_string(), "`health` is 0.5, but should be an integer");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sensed(Entries);

impl Sensed {
    /// How deeply the objects of a reading, or of a command, may nest.
    pub const MAX_DEPTH: usize = MAX_DEPTH;
    /// The most members of a list in [data](Self::of_data).
    pub const MAX_MEMBERS: usize = MAX_MEMBERS;
    /// The fields by which a member of a set is known. The first of these that it has counts.
    pub const KEY_FIELDS: [&'static str; 3] = KEY_FIELDS;

    /// Takes the sensors from the fields of a struct, whose types are their kinds.
    ///
    /// A map is an error, since the order of a hash map would differ from run to run.
    pub fn of(sensors: &impl Serialize) -> Result<Self, ValueError> {
        let mut entries = Entries::with_capacity(USUAL_ENTRIES);
        read::<_, false>(sensors, None, &mut entries).map(|()| Self(entries))
    }

    /// Takes the sensors from data whose shape no type fixes, such as a JSON object. A map is an object, in the map's
    /// own order, and a null is not sensed.
    ///
    /// Given a vocabulary, each sensor must be declared, and a number becomes what is declared: `3` is a good float,
    /// and `3.0` a good integer.
    pub fn of_data(sensors: &impl Serialize, vocabulary: Option<&Vocabulary>) -> Result<Self, ValueError> {
        let mut entries = Entries::with_capacity(USUAL_ENTRIES);
        read::<_, true>(sensors, vocabulary.map(|vocabulary| &vocabulary.sensors), &mut entries).map(|()| Self(entries))
    }

    /// Takes the values of a declared event from [data](Self::of_data).
    pub fn of_event(name: &str, values: &impl Serialize, vocabulary: &Vocabulary) -> Result<Self, ValueError> {
        let Some(kind) = vocabulary.events.get(name) else {
            return Err(ValueError::sentence(format_args!("{} has no event `{name}`", vocabulary.name)));
        };
        let (mut entries, none) = (Entries::default(), Fields::new());
        let fields = kind.fields(&none).unwrap_or(&none);
        read::<_, true>(values, Some(fields), &mut entries).map(|()| Self(entries)).map_err(|it| it.in_field(name))
    }

    /// Takes a shared world's sensors from data.
    pub(crate) fn of_world(sensors: &impl Serialize, declared: Option<&Fields>) -> Result<Self, ValueError> {
        let mut entries = Entries::with_capacity(USUAL_ENTRIES);
        entries.allows_long_lists = true;
        read::<_, true>(sensors, declared, &mut entries).map(|()| Self(entries))
    }

    /// How many values, objects and lists it has.
    pub(crate) fn size(&self) -> usize {
        self.0.len()
    }

    /// For a large one that is to be kept.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }

    /// Writes the sensors to an input link.
    #[inline]
    pub fn write(&self, senses: &mut Senses) {
        self.0.write(senses);
    }
}
