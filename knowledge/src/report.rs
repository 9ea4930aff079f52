//! The diagnostics of one load, in the order in which they were found, without repeats and limited in number.

use tercel_text::{Diagnostic, Severity};

/// What one load has found so far.
#[derive(Default)]
pub(crate) struct Report {
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    stops_at_first_error: bool,
}

impl Report {
    /// After this many errors, or this many warnings, more would only bury the first.
    pub(crate) const LIMIT: usize = 50;

    /// For commands on a running agent, of which none after a failed one may take effect.
    pub(crate) fn until_first_error() -> Self {
        Self { stops_at_first_error: true, ..Self::default() }
    }

    /// Whether there is room for a diagnostic, and it is not a repeat.
    pub(crate) fn wants(&self, new: &Diagnostic) -> bool {
        let count = if new.severity == Severity::Error { self.errors } else { self.diagnostics.len() - self.errors };
        let is_same = |old: &Diagnostic| {
            old.severity == new.severity
                && old.position == new.position
                && old.message == new.message
                && old.rule == new.rule
        };
        count < Self::LIMIT && !self.diagnostics.iter().any(is_same)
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

    /// Whether it takes no more errors, so that looking for them is of no use.
    pub(crate) fn is_full(&self) -> bool {
        self.errors >= if self.stops_at_first_error { 1 } else { Self::LIMIT }
    }

    pub(crate) fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }
}
