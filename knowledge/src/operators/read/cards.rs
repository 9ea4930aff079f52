//! Insomnia's cards, written out as operators and memories.
//!
//! A card's event puts a want in one bounded queue. The card is a top operator that is like the wanted script, has the want
//! for its argument, and is ranked by its own priority and its deck's.

use serde::Deserialize;
use tercel_text::{Location, Named, Text};

use super::{
    design::{Definition, Design, distinct},
    file::Sighting,
    motive::{Motive, Notation},
    tokens::Checked,
};

pub(in crate::operators) const WANTS: &str = "wants";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::operators) struct Deck {
    /// It is added to that of each card.
    priority: Option<Text>,
    cards: Named<Card>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Card {
    want: Text,
    priority: Text,
    #[serde(default)]
    on: Option<Text>,
    #[serde(default)]
    when: Option<Text>,
    #[serde(default)]
    id: Option<Text>,
    #[serde(default)]
    at: Option<Text>,
    #[serde(default)]
    keep: Named<Text>,
    #[serde(default)]
    expires: Option<Text>,
}

/// A name is also an expression here, which explanations quote. What it names must lie outside those words, or they would be
/// quoted for all of its rules.
fn label(name: &Text) -> Text {
    Text::new(&name.text, name.at.opening())
}

impl Design {
    /// Takes a deck's cards as operators, and returns what it defines. A deck that is imported already gets more cards.
    pub(in crate::operators) fn deal(&mut self, name: Text, deck: Deck) -> Checked<Vec<(Text, Definition)>> {
        distinct(&deck.cards)?;
        let priority = deck
            .priority
            .or_else(|| self.definitions.index(&name).is_none().then(|| Text::new("0", Location::default())));
        let mut definitions = Vec::from_iter(priority.map(|priority| (label(&name), Definition::Fact(priority))));
        for (title, Card { want, priority, on, when, id, at, keep, expires }) in deck.cards.0 {
            let terms = vec![name.clone(), priority];
            self.motivate(
                label(&title),
                want,
                Motive { notation: Notation::Card, source: title.clone(), terms, decay: None },
            )?;
            // A want goes with its event, unless it is told to stay.
            let expires = expires.or_else(|| Some(Text::new("0", Location::default())));
            let sighting = Sighting { each: on, when, id, at, keep, expires, also: Vec::new() };
            definitions.push((label(&title), Definition::Goal(WANTS, Box::new(sighting))));
        }
        Ok(definitions)
    }

    /// Removes the card or the deck of this name. Returns whether there was one.
    pub(in crate::operators) fn discard(&mut self, name: &str) -> bool {
        let Some(top) = &mut self.root.operators else { return false };
        let is_named = |motive: &Motive| {
            motive.notation == Notation::Card && [&motive.source, &motive.terms[0]].iter().any(|it| it.text == name)
        };
        let cards: Vec<_> =
            top.0.extract_if(.., |(_, operator)| operator.motive.as_deref().is_some_and(is_named)).collect();
        let is_gone = |defined: &str| defined == name || cards.iter().any(|(card, _)| card.text == defined);
        self.definitions.0.retain(|(defined, _)| cards.is_empty() || !is_gone(defined));
        !cards.is_empty()
    }
}
