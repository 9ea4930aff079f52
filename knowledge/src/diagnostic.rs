//! Errors and warnings that point at the author's text.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use tercel_engine::{RuleError, program::Position};

use crate::source::{Source, is_blank};

/// How much of a long line is shown on each side of the place.
const CONTEXT_CHARACTERS: usize = 100;

/// Whether something stops a load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// It does not.
    Warning,
    /// It does.
    Error,
}

/// One error or warning. It displays with its place and an excerpt of the source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the load.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Where, unless it is about a whole file.
    pub position: Option<Position>,
    /// The rule that it is in.
    pub rule: Option<String>,
    /// The source line, and the offset of the place in it.
    excerpt: Option<(String, usize)>,
}

impl Diagnostic {
    /// An error with no place yet.
    pub fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), position: None, rule: None, excerpt: None }
    }

    /// A warning with no place yet.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    /// Says where it is.
    #[must_use]
    pub fn at(self, position: Position) -> Self {
        Self { position: Some(position), ..self }
    }

    /// Says which rule it is in.
    #[must_use]
    pub(crate) fn in_rule(self, rule: &str) -> Self {
        Self { rule: Some(rule.to_owned()), ..self }
    }

    /// Takes its excerpt from the file that it is in.
    #[must_use]
    #[doc(hidden)] // Public only for the `tercel` crate.
    pub fn quoting(mut self, source: &Source) -> Self {
        if let Some((line, column)) =
            self.position.as_ref().and_then(|at| Some((source.line(at.line)?, at.column as usize)))
        {
            let before = column.saturating_sub(1);
            let kept = line.chars().skip(before.saturating_sub(CONTEXT_CHARACTERS)).take(2 * CONTEXT_CHARACTERS);
            let kept: String = kept.collect();
            let offset = kept.chars().take(before.min(CONTEXT_CHARACTERS)).map(char::len_utf8).sum();
            self.excerpt = Some((kept, offset));
        }
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.position.as_ref().map_or_else(String::new, |position| format!("{position}: "));
        let rule = self.rule.as_ref().map_or_else(String::new, |rule| format!("in rule `{rule}`: "));
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(format!("{place}{rule}{}", self.message)));
        if let (Some(position), Some((line, start))) = (&self.position, &self.excerpt) {
            let mut word = line[*start..].char_indices().skip(1);
            let end =
                word.find(|&(_, c)| is_blank(c) || "(){}".contains(c)).map_or(line.len(), |(length, _)| start + length);
            let snippet = Snippet::source(line).line_start(position.line as usize);
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(*start..end)));
        }
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

/// Why something could not be loaded: every error found, with the warnings among them.
#[derive(Clone, PartialEq, Eq)]
pub struct LoadError(pub Vec<Diagnostic>);

impl LoadError {
    /// Gives a place to those that have none, such as the place where a missing file is named.
    #[must_use]
    #[doc(hidden)] // Public only for the `tercel` crate.
    pub fn placed(self, place: impl Fn(Diagnostic) -> Diagnostic) -> Self {
        Self(self.0.into_iter().map(|it| if it.position.is_some() { it } else { place(it) }).collect())
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}

/// The same as `Display`, so that `?` in `main` prints something readable.
impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for LoadError {}

impl From<Diagnostic> for LoadError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

/// A clause to end a message with, naming the known word that `word` may be a slip for; or nothing.
#[doc(hidden)] // Public only for the `tercel` crate.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    // The distance takes time and memory for the product of the two lengths.
    let near = known.into_iter().filter(|candidate| word.len() <= 100 && candidate.len().abs_diff(word.len()) <= 4);
    let scored =
        near.map(|candidate| (strsim::damerau_levenshtein(&word.to_lowercase(), &candidate.to_lowercase()), candidate));
    let best = scored.filter(|&(distance, _)| distance <= 1 + word.len() / 4).min_by_key(|&(distance, _)| distance);
    best.map_or_else(String::new, |(_, candidate)| format!("; did you mean `{candidate}`?"))
}

/// A word of the author's, cut short enough for a message.
pub(crate) fn brief(word: &str) -> String {
    let line = word.lines().next().unwrap_or_default();
    match line.char_indices().nth(40) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line.to_owned(),
    }
}

/// What one load has found so far.
#[derive(Default)]
pub(crate) struct Report {
    pub(crate) diagnostics: Vec<Diagnostic>,
    errors: usize,
}

impl Report {
    /// After this many errors, or this many warnings, more would only bury the first.
    pub(crate) const MOST: usize = 50;

    /// Whether it has room for this, and has not heard it yet. An excerpt of a long line is slow to find, so ask first.
    pub(crate) fn wants(&self, new: &Diagnostic) -> bool {
        let count = if new.severity == Severity::Error { self.errors } else { self.diagnostics.len() - self.errors };
        let is_same = |old: &Diagnostic| {
            (old.severity, &old.position, &old.message, &old.rule)
                == (new.severity, &new.position, &new.message, &new.rule)
        };
        count < Self::MOST && !self.diagnostics.iter().any(is_same)
    }

    pub(crate) fn add(&mut self, diagnostic: Diagnostic) {
        if self.wants(&diagnostic) {
            self.errors += usize::from(diagnostic.severity == Severity::Error);
            self.diagnostics.push(diagnostic);
        }
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub(crate) fn is_full(&self) -> bool {
        self.errors >= Self::MOST
    }
}

impl From<RuleError> for Diagnostic {
    fn from(error: RuleError) -> Self {
        Self::error(error.message).at(error.position).in_rule(&error.rule)
    }
}
