//! What logs and pickles of versions 1 and 2 say of their rules, which were generated from an operator file.
//!
//! By it, explanations of those rules speak in the author's terms. No loader makes one.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Position;
use crate::symbol::Symbol;

/// The author's view of a program. It changes no decision.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[serde(rename = "Outline")]
#[non_exhaustive]
pub struct SourceMap {
    /// The operators that the author declared, each after the one above it.
    pub operators: Vec<DeclaredOperator>,
    /// The author's words, from which conditions were generated.
    pub phrases: Vec<SourceSpan>,
    /// A [generated](super::Rule::generated) rule's conditions that come from no phrase are plumbing, which
    /// explanations leave out, unless they test one of these attributes or the next. An attribute that starts with `*`
    /// or `:` is the notation's own, and explanations show why it is there instead of naming it.
    /// Each has the words that go before its value, if that is worth giving.
    pub telling: IndexMap<String, String>,
    /// The top state's attribute from which the author's own names, such as those of memories, are reached.
    pub root: Option<String>,
    /// The attribute that a declared operator has while its own conditions hold.
    pub readiness: Option<String>,
}

/// One operator of a hierarchy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[serde(rename = "Declared")]
#[non_exhaustive]
pub struct DeclaredOperator {
    /// Its name after those of the operators above, such as `attack/fire`.
    pub path: String,
    /// The rule that makes its candidates.
    pub rule: String,
    /// Where the author wrote it.
    pub position: Position,
}

/// A stretch of an author's file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[serde(rename = "Phrase")]
#[non_exhaustive]
pub struct SourceSpan {
    /// What it says.
    pub text: String,
    /// Where it starts.
    pub start: Position,
    /// Just past its end.
    pub end: Position,
    /// What kind of thing it says.
    pub role: Role,
}

/// What kind of thing a phrase says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Role {
    /// A value.
    #[default]
    Value,
    /// Something that is true or false.
    Test,
    /// A test of a set's members, by the tests within it.
    Quantifier,
}

impl SourceMap {
    pub(crate) fn is_private(attribute: Symbol<'_>) -> bool {
        attribute.as_text().is_some_and(|text| text.starts_with(['*', ':']))
    }
}
