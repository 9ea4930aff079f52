//! An operator file, as it is written.

use serde::Deserialize;
use tercel_engine::{Fields, program::operators::Planning};
use tercel_text::{Named, Text, Texts};

pub(in crate::operators) use super::operator::Operator;
use super::{
    brain::Brain,
    cards::Deck,
    directives::{Directive, Personality, Queue},
    learning::{Learn, Learned, Rates},
    tokens::{Token, tokens},
};

/// The newest version of the format.
pub(crate) const VERSION: u32 = 1;

/// Fields that show a file to be meant as an operator file, though it has no operators.
pub(in crate::operators) const TELLING_FIELDS: &[&str] = &[
    "sensors",
    "commands",
    "events",
    "world",
    "traits",
    "meters",
    "pools",
    "planning",
    "parameters",
    "facts",
    "provided",
    "variables",
    "timers",
    "memories",
    "shared",
    "prefer",
    "learn",
    "learning",
    "learned",
    "add",
    "change",
    "remove",
    "personality",
    "known_goals",
    "acquired_goals",
    "responses",
    "commander_directives",
    "moods",
    "scripts",
    "most_wants",
    "brain",
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::operators) struct File {
    pub(in crate::operators) version: u32,
    pub(in crate::operators) import: Texts,
    pub(in crate::operators) sensors: Option<Fields>,
    pub(in crate::operators) commands: Option<Fields>,
    pub(in crate::operators) events: Fields,
    pub(in crate::operators) world: Fields,
    pub(in crate::operators) planning: Option<Planning>,
    pub(in crate::operators) traits: Named<Text>,
    pub(in crate::operators) team: Named<Text>,
    pub(in crate::operators) pools: Named<Text>,
    pub(in crate::operators) meters: Named<Meter>,
    pub(in crate::operators) on: Named<Texts>,
    pub(in crate::operators) clock: Option<Text>,
    pub(in crate::operators) cutoff: Option<f64>,
    pub(in crate::operators) parameters: Named<Text>,
    pub(in crate::operators) facts: Named<Text>,
    pub(in crate::operators) provided: Texts,
    pub(in crate::operators) variables: Named<Text>,
    pub(in crate::operators) timers: Texts,
    pub(in crate::operators) memories: Named<Memory>,
    pub(in crate::operators) shared: Named<Operator>,
    pub(in crate::operators) operators: Option<Named<Operator>>,
    pub(in crate::operators) priority: Option<Named<Operator>>,
    pub(in crate::operators) prefer: Texts,
    pub(in crate::operators) learn: Option<Learn>,
    pub(in crate::operators) learning: Option<Rates>,
    pub(in crate::operators) learned: Option<Learned>,
    pub(in crate::operators) add: Named<Operator>,
    pub(in crate::operators) change: Named<Operator>,
    pub(in crate::operators) remove: Texts,

    pub(in crate::operators) personality: Personality,
    pub(in crate::operators) known_goals: Option<Queue>,
    pub(in crate::operators) acquired_goals: Option<Queue>,
    pub(in crate::operators) responses: Named<Operator>,
    pub(in crate::operators) directives: Vec<Directive>,
    pub(in crate::operators) commander_directives: Vec<Directive>,

    pub(in crate::operators) moods: Named<Text>,
    pub(in crate::operators) decks: Named<Deck>,
    pub(in crate::operators) scripts: Named<Operator>,
    pub(in crate::operators) most_wants: Option<Text>,
    pub(in crate::operators) brain: Brain,
}

/// How one type of goal or want gets into its queue.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::operators) struct Sighting {
    #[serde(rename = "on")]
    pub(in crate::operators) each: Option<Text>,
    pub(in crate::operators) when: Option<Text>,
    pub(in crate::operators) id: Option<Text>,
    pub(in crate::operators) at: Option<Text>,
    pub(in crate::operators) keep: Named<Text>,
    pub(in crate::operators) expires: Option<Text>,
    /// Other ways in.
    pub(in crate::operators) also: Vec<Sighting>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::operators) struct Memory {
    pub(in crate::operators) each: Option<Text>,
    pub(in crate::operators) when: Option<Text>,
    pub(in crate::operators) key: Option<Text>,
    pub(in crate::operators) keep: Named<Text>,
    pub(in crate::operators) expires: Option<Text>,
    pub(in crate::operators) capacity: Option<Text>,
    pub(in crate::operators) fields: Option<Texts>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::operators) struct Meter {
    pub(in crate::operators) range: (Text, Text),
    pub(in crate::operators) rate: Text,
    #[serde(default)]
    pub(in crate::operators) start: Option<Text>,
}

/// Whether a name stands in an expression.
pub(in crate::operators) fn mentions(text: &Text, name: &str) -> bool {
    tokens(text).is_ok_and(|tokens| tokens.iter().any(|(token, _)| matches!(token, Token::Name(own) if own == name)))
}

/// The strings of a field that may have been left out.
pub(in crate::operators) fn listed(texts: &Option<Texts>) -> &[Text] {
    texts.as_ref().map_or(&[], |texts| &texts.0)
}
