//! Rust's errors and panics, as the exceptions of `tercel.errors`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::{exceptions::PyValueError, import_exception, prelude::*};
use tercel::{Diagnostic, Severity, json::RosterError};

import_exception!(tercel.errors, AgentError);
import_exception!(tercel.errors, GameError);
import_exception!(tercel.errors, InternalError);
import_exception!(tercel.errors, LoadError);
import_exception!(tercel.errors, LogError);
import_exception!(tercel.errors, SensorError);
import_exception!(tercel.errors, SmlError);
import_exception!(tercel.errors, SnapshotError);

/// PyO3 would raise a panic as a `BaseException`, which passes every ordinary handler.
pub(crate) fn guarded<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(InternalError::new_err(format!("a fault in Tercel itself: {}", text.unwrap_or("it gave no reason"))))
    })
}

pub(crate) fn roster_error(error: RosterError) -> PyErr {
    match error {
        RosterError::Agent(text) => AgentError::new_err(text),
        RosterError::Sensors(text) => SensorError::new_err(text),
        RosterError::Snapshot(text) => SnapshotError::new_err(text),
        RosterError::Log(text) => LogError::new_err(text),
        other => PyValueError::new_err(other.to_string()),
    }
}

/// The fields of a `tercel.Diagnostic`.
pub(crate) type DiagnosticFields = (&'static str, String, Option<(String, u32, u32)>, Option<String>, String);

pub(crate) fn diagnostic_fields(diagnostic: &Diagnostic) -> DiagnosticFields {
    let severity = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
    let position = diagnostic.position.as_ref().map(|at| (at.file.to_string(), at.line, at.column));
    (severity, diagnostic.message.clone(), position, diagnostic.rule.clone(), diagnostic.to_string())
}

pub(crate) fn load_error(error: tercel::LoadError) -> PyErr {
    LoadError::new_err((error.0.iter().map(diagnostic_fields).collect::<Vec<_>>(),))
}
