//! An operator file, as it is written.

use serde::Deserialize;
use tercel_engine::{Fields, program::operators::Group};
use tercel_text::{Named, Text, Texts};

use super::{
    brain::Brain,
    cards::Deck,
    directives::{Directive, Personality, Queue},
    learning::{Learn, Learned, Rates},
    motive::Motive,
    tokens::{Token, tokens},
};

/// The newest version of the format.
pub(crate) const VERSION: u32 = 1;

/// Fields that show a file to be meant as an operator file, though it has no operators.
pub(in crate::operators) const TELLING_FIELDS: &[&str] = &[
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
}

/// Every field is optional, so that a `change` or a `like` replaces only those that it gives.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::operators) struct Operator {
    pub(in crate::operators) like: Option<Text>,
    pub(in crate::operators) before: Option<Text>,
    pub(in crate::operators) each: Option<Texts>,
    pub(in crate::operators) when: Option<Text>,
    pub(in crate::operators) until: Option<Text>,
    pub(in crate::operators) lasts: Option<Text>,
    pub(in crate::operators) rank: Option<Text>,
    pub(in crate::operators) consider: Option<Texts>,
    pub(in crate::operators) claims: Option<Texts>,
    pub(in crate::operators) hold: Option<Texts>,
    pub(in crate::operators) once: Option<Texts>,
    pub(in crate::operators) on_start: Option<Texts>,
    pub(in crate::operators) on_done: Option<Texts>,
    pub(in crate::operators) on_interrupt: Option<Texts>,
    pub(in crate::operators) next: Option<Texts>,
    pub(in crate::operators) substate: Option<Text>,
    pub(in crate::operators) prefer: Option<Texts>,
    pub(in crate::operators) learn: Option<Learn>,
    pub(in crate::operators) operators: Option<Named<Operator>>,
    pub(in crate::operators) priority: Option<Named<Operator>>,
    pub(in crate::operators) script: Option<Named<Operator>>,
    #[serde(skip)]
    pub(in crate::operators) motive: Option<Box<Motive>>,
}

impl Operator {
    pub(in crate::operators) fn groups(&mut self) -> impl Iterator<Item = (Group, &mut Named<Self>)> {
        let all = [
            (Group::Operators, &mut self.operators),
            (Group::Priority, &mut self.priority),
            (Group::Script, &mut self.script),
        ];
        all.into_iter().filter_map(|(group, members)| Some((group, members.as_mut()?)))
    }

    /// Takes each field that `other` gives.
    pub(in crate::operators) fn overlay(&mut self, mut other: Self) {
        if other.groups().next().is_some() {
            (self.operators, self.priority, self.script) = (other.operators, other.priority, other.script);
        }
        macro_rules! take {
            ($($field:ident)*) => { $(self.$field = other.$field.or(self.$field.take());)* };
        }
        take!(like each when until lasts rank consider claims hold once on_start on_done on_interrupt next substate prefer learn motive);
    }

    /// Whether a name stands in any of its expressions, or its sub-operators'.
    pub(in crate::operators) fn mentions(&self, name: &str) -> bool {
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
pub(in crate::operators) fn mentions(text: &Text, name: &str) -> bool {
    tokens(text).is_ok_and(|tokens| tokens.iter().any(|(token, _)| matches!(token, Token::Name(own) if own == name)))
}

/// The strings of a field that may have been left out.
pub(in crate::operators) fn listed(texts: &Option<Texts>) -> &[Text] {
    texts.as_ref().map_or(&[], |texts| &texts.0)
}
