//! Errors and warnings that point at the author's text.
//!
//! A diagnostic owns all that it displays, so it outlives the file's text. It has an excerpt only if it has a position.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use tercel_engine::{RuleError, program::Position};

use crate::{characters::is_blank, source::Source};

/// How much of a long line is shown on each side of the place.
const CONTEXT_CHARACTERS: usize = 100;

/// Whether something stops a load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// Something doubtful, which does not stop the load.
    Warning,
    /// A mistake, which stops the load.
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
    pub fn in_rule(self, rule: &str) -> Self {
        Self { rule: Some(rule.to_owned()), ..self }
    }

    /// Takes its excerpt from the file that it is in.
    #[must_use]
    pub fn quoting(mut self, source: &Source) -> Self {
        if let Some(position) = &self.position
            && let Some(line) = source.line(position.line)
        {
            let before = (position.column as usize).saturating_sub(1);
            let skipped = before.saturating_sub(CONTEXT_CHARACTERS);
            let kept: String = line.chars().skip(skipped).take(2 * CONTEXT_CHARACTERS).collect();
            let offset = kept.chars().take(before - skipped).map(char::len_utf8).sum();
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
    pub fn placed(self, place: impl Fn(Diagnostic) -> Diagnostic) -> Self {
        Self(self.0.into_iter().map(|it| if it.position.is_some() { it } else { place(it) }).collect())
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}

/// Formats as `Display` does, so that `?` in `main` prints something readable.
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

impl From<RuleError> for Diagnostic {
    fn from(error: RuleError) -> Self {
        Self::error(error.message).at(error.position).in_rule(&error.rule)
    }
}
