//! How names and values from a log are written in an operator file, so that none can be taken for anything else.

use foldhash::HashSet;

use crate::operators::{HISTORY, KEYWORDS, is_name};

/// In characters.
const LONGEST_NAME: usize = 80;

/// Whether it can stand alone in an expression.
pub(super) fn is_free_name(name: &str) -> bool {
    is_name(name) && !KEYWORDS.contains(&name) && !HISTORY.contains(&name)
}

/// The language's strings have no escapes, so one with an apostrophe cannot be written.
pub(super) fn quoted(word: &str) -> Option<String> {
    (!word.contains('\'')).then(|| format!("'{word}'"))
}

/// A RON string.
pub(super) fn string(text: &str) -> String {
    let escaped = |character: char| match character {
        '\'' => "'".into(),
        _ => character.escape_debug().to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

/// Text that stays within one line of a comment.
pub(super) fn remark(text: &str) -> String {
    let string = string(text);
    string[1..string.len() - 1].into()
}

/// Gives out names, each once.
#[derive(Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    pub(super) fn besides(taken: impl IntoIterator<Item = String>) -> Self {
        Self(taken.into_iter().collect())
    }

    /// A name as near to the wish as can be.
    pub(super) fn fresh(&mut self, wish: &str) -> String {
        let wish: String = wish.chars().take(LONGEST_NAME).collect();
        let words = wish.split(|character: char| !character.is_alphanumeric() && character != '_');
        let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        if !is_free_name(&stem) {
            stem = if stem.is_empty() { "goal".into() } else { format!("goal-{stem}") };
        }
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let name = std::iter::once(stem.clone()).chain(numbered).find(|name| !self.0.contains(name));
        let name = name.expect("the numbers do not run out");
        self.0.insert(name.clone());
        name
    }
}

pub(super) fn joined(path: &str, field: &str) -> String {
    if path.is_empty() || field.is_empty() { format!("{path}{field}") } else { format!("{path}.{field}") }
}

/// The last step of a path, such as `range` of `foe.range`.
pub(super) fn last_step(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or_default()
}

/// A path with other words for each step after the first that is this one, such as `[side]` for `.left`.
pub(super) fn respelled(path: &str, step: &str, words: &str) -> String {
    let mut steps = path.split('.');
    let first = steps.next().unwrap_or_default().to_owned();
    steps.fold(first, |path, next| if next == step { path + words } else { format!("{path}.{next}") })
}

/// The paths that an expression reads, such as `foe.range`.
pub(super) fn paths(expression: &str) -> impl Iterator<Item = &str> {
    let is_part = |character: char| character.is_alphanumeric() || "-_.".contains(character);
    expression.split('\'').step_by(2).flat_map(move |code| code.split(move |character| !is_part(character)))
}
