//! An operator file, as it is written.

use serde::Deserialize;
use tercel_engine::Fields;
use tercel_text::{Named, Text, Texts};

use super::{
    brain::Brain,
    cards::Deck,
    directives::{Directive, Personality, Queue},
    learning::{Learn, Rates},
    motive::Motive,
    tokens::{Token, tokens},
};

/// The newest version of the format.
pub(crate) const VERSION: u32 = 1;

/// Fields that show a file to be meant as an operator file, though it has no operators.
pub(super) const TELLING_FIELDS: &[&str] = &[
    "sensors",
    "commands",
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
pub(super) struct File {
    pub(super) version: u32,
    pub(super) import: Texts,
    pub(super) sensors: Option<Fields>,
    pub(super) commands: Option<Fields>,
    pub(super) clock: Option<Text>,
    pub(super) cutoff: Option<f64>,
    pub(super) parameters: Named<Text>,
    pub(super) facts: Named<Text>,
    pub(super) provided: Texts,
    pub(super) variables: Named<Text>,
    pub(super) timers: Texts,
    pub(super) memories: Named<Memory>,
    pub(super) shared: Named<Operator>,
    pub(super) operators: Option<Named<Operator>>,
    pub(super) priority: Option<Named<Operator>>,
    pub(super) prefer: Texts,
    pub(super) learn: Option<Learn>,
    pub(super) learning: Option<Rates>,
    pub(super) add: Named<Operator>,
    pub(super) change: Named<Operator>,
    pub(super) remove: Texts,

    pub(super) personality: Personality,
    pub(super) known_goals: Option<Queue>,
    pub(super) acquired_goals: Option<Queue>,
    pub(super) responses: Named<Operator>,
    pub(super) directives: Vec<Directive>,
    pub(super) commander_directives: Vec<Directive>,

    pub(super) moods: Named<Text>,
    pub(super) decks: Named<Deck>,
    pub(super) scripts: Named<Operator>,
    pub(super) most_wants: Option<Text>,
    pub(super) brain: Brain,
}

/// How one type of goal or want gets into its queue.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Sighting {
    #[serde(rename = "on")]
    pub(super) each: Option<Text>,
    pub(super) when: Option<Text>,
    pub(super) id: Option<Text>,
    pub(super) at: Option<Text>,
    pub(super) keep: Named<Text>,
    pub(super) expires: Option<Text>,
    /// Other ways in.
    pub(super) also: Vec<Sighting>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Memory {
    pub(super) each: Option<Text>,
    pub(super) when: Option<Text>,
    pub(super) key: Option<Text>,
    pub(super) keep: Named<Text>,
    pub(super) expires: Option<Text>,
    pub(super) capacity: Option<Text>,
}

/// How the operators of one group are chosen among.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Group {
    #[default]
    Operators,
    Priority,
    Script,
}

/// Every field is optional, so that a `change` or a `like` replaces only those that it gives.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Operator {
    pub(super) like: Option<Text>,
    pub(super) before: Option<Text>,
    pub(super) each: Option<Texts>,
    pub(super) when: Option<Text>,
    pub(super) until: Option<Text>,
    pub(super) lasts: Option<Text>,
    pub(super) rank: Option<Text>,
    pub(super) consider: Option<Texts>,
    pub(super) claims: Option<Texts>,
    pub(super) hold: Option<Texts>,
    pub(super) once: Option<Texts>,
    pub(super) on_start: Option<Texts>,
    pub(super) on_done: Option<Texts>,
    pub(super) on_interrupt: Option<Texts>,
    pub(super) next: Option<Texts>,
    pub(super) prefer: Option<Texts>,
    pub(super) learn: Option<Learn>,
    pub(super) operators: Option<Named<Operator>>,
    pub(super) priority: Option<Named<Operator>>,
    pub(super) script: Option<Named<Operator>>,
    #[serde(skip)]
    pub(super) motive: Option<Box<Motive>>,
}

impl Operator {
    pub(super) fn groups(&mut self) -> impl Iterator<Item = (Group, &mut Named<Self>)> {
        let all = [
            (Group::Operators, &mut self.operators),
            (Group::Priority, &mut self.priority),
            (Group::Script, &mut self.script),
        ];
        all.into_iter().filter_map(|(group, members)| Some((group, members.as_mut()?)))
    }

    /// Takes each field that `other` gives.
    pub(super) fn overlay(&mut self, mut other: Self) {
        if other.groups().next().is_some() {
            (self.operators, self.priority, self.script) = (other.operators, other.priority, other.script);
        }
        macro_rules! take {
            ($($field:ident)*) => { $(self.$field = other.$field.or(self.$field.take());)* };
        }
        take!(like each when until lasts rank consider claims hold once on_start on_done on_interrupt next prefer learn motive);
    }

    /// Whether a name stands in any of its expressions, or its sub-operators'.
    pub(super) fn mentions(&self, name: &str) -> bool {
        let lists = [
            &self.each,
            &self.consider,
            &self.hold,
            &self.once,
            &self.on_start,
            &self.on_done,
            &self.on_interrupt,
            &self.next,
        ];
        let mut texts = [&self.when, &self.until, &self.lasts, &self.rank]
            .into_iter()
            .flatten()
            .chain(lists.into_iter().flat_map(listed))
            .chain(self.learn.iter().flat_map(Learn::texts));
        let mut below =
            [&self.operators, &self.priority, &self.script].into_iter().flatten().flat_map(|members| &members.0);
        texts.any(|text| mentions(text, name)) || below.any(|(_, member)| member.mentions(name))
    }
}

/// Whether a name stands in an expression.
pub(super) fn mentions(text: &Text, name: &str) -> bool {
    tokens(text).is_ok_and(|tokens| tokens.iter().any(|(token, _)| matches!(token, Token::Name(own) if own == name)))
}

/// The strings of a field that may have been left out.
pub(super) fn listed(texts: &Option<Texts>) -> &[Text] {
    texts.as_ref().map_or(&[], |texts| &texts.0)
}
