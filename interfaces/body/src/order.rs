//! An order to a soldier, and the words that give one.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// What an officer says, and the name of the order that it gives.
const PHRASES: [(&str, &str); 6] = [
    ("follow me", "formation"),
    ("hold here", "defend"),
    ("attack", "attack"),
    ("at ease", "at-ease"),
    ("hit the dirt", "hit-the-dirt"),
    ("demolish", "demolish"),
];
/// The words that address the whole squad.
const EVERYONE: [&str; 3] = ["everyone", "all", "squad"];

/// Why some words are no order.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OrderError {
    /// They do not end in one of the phrases.
    #[error("`{0}` is no order; the orders are {phrases}", phrases = PHRASES.map(|(phrase, _)| format!("`{phrase}`")).join(", "))]
    NoOrder(String),
    /// What comes before the phrase is nobody's name, or is that of more than one.
    #[error("there is no bot `{0}` to give an order to")]
    NoSoldier(String),
}

/// The words of a text, without case or punctuation.
fn words(text: &str) -> Vec<String> {
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// An order, from a commander or from the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Order {
    /// Such as `attack`, `defend`, `demolish`, `formation` or `hit-the-dirt`.
    pub name: String,
    /// The name of the one soldier that it is for. Otherwise it is for the whole squad.
    pub to: Option<String>,
    /// The entity that it is about, which the soldier need not see.
    pub target: Option<u32>,
    /// Where that is, or the place that it is about.
    pub position: Option<Vec3>,
}

impl Order {
    /// An order about nothing in particular.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Reads an officer's words. They must be one of the phrases and nothing else, unless the name of one of the `soldiers`
    /// or `everyone` comes first.
    ///
    /// ```
    /// use tercel_body::Order;
    ///
    /// let order = Order::from_words("Bot-2, hold here!", &["bot-1", "bot-2"])?;
    /// assert_eq!((&*order.name, order.to.as_deref()), ("defend", Some("bot-2")));
    /// assert!(Order::from_words("do not attack", &["bot-1", "bot-2"]).is_err());
    /// # Ok::<(), tercel_body::OrderError>(())
    /// ```
    pub fn from_words(text: &str, soldiers: &[&str]) -> Result<Self, OrderError> {
        let said = words(text);
        let found = PHRASES.iter().find_map(|&(phrase, name)| Some((said.strip_suffix(&words(phrase)[..])?, name)));
        let (address, name) = found.ok_or_else(|| OrderError::NoOrder(text.trim().into()))?;
        let mut named: Vec<_> =
            soldiers.iter().filter(|soldier| !address.is_empty() && words(soldier) == address).collect();
        // Names that differ only in case or punctuation are told apart by their spelling.
        if named.len() > 1 {
            named.retain(|soldier| text.trim_start().starts_with(**soldier));
        }
        match (&named[..], address) {
            ([soldier], _) => Ok(Self { to: Some((**soldier).into()), ..Self::new(name) }),
            ([], []) => Ok(Self::new(name)),
            ([], [word]) if EVERYONE.contains(&&**word) => Ok(Self::new(name)),
            _ => Err(OrderError::NoSoldier(address.join(" "))),
        }
    }

    /// Whether it is for the soldier of this name.
    pub fn is_for(&self, soldier: &str) -> bool {
        self.to.as_deref().is_none_or(|to| to == soldier)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_is_the_whole_of_what_is_said_but_for_a_name() {
        for (text, expected) in [
            ("Follow me!", Some(("formation", None))),
            ("everyone, hit the dirt", Some(("hit-the-dirt", None))),
            ("bot-1, hold  here.", Some(("defend", Some("bot-1")))),
            ("BOT-1: attack", Some(("attack", Some("bot-1")))),
            ("Ann, at ease", Some(("at-ease", Some("Ann")))),
            ("ANN, at ease", None),
            ("bot-12 attack", None),
            ("do not attack", None),
            ("bot-1, attack them", None),
            ("", None),
        ] {
            let order = Order::from_words(text, &["bot-1", "ann", "Ann", "--"]).ok();
            assert_eq!(order.as_ref().map(|order| (&*order.name, order.to.as_deref())), expected, "{text}");
        }
    }
}
