//! Where the mistakes in an operator file are reported.

use tercel_engine::program::Position;
use tercel_text::{Diagnostic, Files, Location};

use crate::{
    operators::read::tokens::{Checked, CompileError},
    report::Report,
};

pub(in crate::operators) struct Faults<'a> {
    files: &'a Files,
    report: &'a mut Report,
    /// Whether an error has been found in the operators. The report may also hold those of imported Soar rules.
    has_failed: bool,
    /// The operator or definition in hand, which places whatever has no position of its own.
    pub(in crate::operators) subject: Location,
}

impl<'a> Faults<'a> {
    pub(in crate::operators) fn new(files: &'a Files, report: &'a mut Report, start: Location) -> Self {
        Self { files, report, has_failed: false, subject: start }
    }

    pub(in crate::operators) fn position(&self, at: Location) -> Position {
        self.files.position(at.or(self.subject))
    }

    /// Reports a mistake, so that one pass can go on and find many. One with no message has been reported already.
    pub(in crate::operators) fn note<T>(&mut self, outcome: Checked<T>) -> Option<T> {
        let CompileError(at, message) = match outcome {
            Ok(done) => return Some(done),
            Err(error) => error,
        };
        self.has_failed = true;
        if !message.is_empty() {
            self.report.add(self.files.place(Diagnostic::error(message), at.or(self.subject)));
        }
        None
    }

    pub(in crate::operators) fn warn(&mut self, at: Location, message: String) {
        self.report.add(self.files.place(Diagnostic::warning(message), at.or(self.subject)));
    }

    pub(in crate::operators) fn has_errors(&self) -> bool {
        self.has_failed
    }
}
