//! Tells what a RON file is for from the names of its outermost fields. The file need not parse.

use crate::{scanner::top_fields, source::Source};

/// What a RON file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// A game, its map and its players.
    Scenario,
    /// A level of the arena.
    Level,
    /// A reflex circuit.
    Circuit,
    /// An author's tests of some knowledge.
    Cases,
    /// What personalities have learned.
    Brains,
    /// Knowledge that is written as operators, directives or cards.
    Operators,
}

impl FileKind {
    const ALL: [Self; 6] = [Self::Scenario, Self::Level, Self::Circuit, Self::Cases, Self::Brains, Self::Operators];

    /// The outermost fields that no other kind has.
    fn own_fields(self) -> &'static [&'static str] {
        match self {
            Self::Scenario => &["players"],
            Self::Level => &["floors"],
            Self::Circuit => &["units", "parts"],
            Self::Cases => &["cases"],
            Self::Brains => &["personalities"],
            Self::Operators => &["operators", "priority", "directives", "decks", "import"],
        }
    }

    /// Its name in a message, with the article.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Scenario => "a scenario",
            Self::Level => "a level",
            Self::Circuit => "a circuit",
            Self::Cases => "a file of cases",
            Self::Brains => "a file of brains",
            Self::Operators => "an operator file",
        }
    }

    /// The first kind that has a field of its own for which `is_wanted` holds.
    pub(crate) fn with_field(is_wanted: impl Fn(&str) -> bool) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.own_fields().iter().any(|field| is_wanted(field)))
    }
}

impl Source {
    /// The names of the outermost fields of a RON file, whether or not it parses.
    pub fn field_names(&self) -> Vec<&str> {
        top_fields(self.text()).into_iter().map(|(_, name)| name).collect()
    }

    /// What the outermost fields say that a RON file is meant as, whether or not it parses.
    pub fn kind(&self) -> Option<FileKind> {
        let names = self.field_names();
        FileKind::with_field(|field| names.contains(&field))
    }
}
