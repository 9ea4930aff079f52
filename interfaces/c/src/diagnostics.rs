//! A load's errors and warnings, one by one and with their places.

use std::{
    cell::RefCell,
    ffi::{CString, c_char},
};

use tercel::{Diagnostic, Severity};

use crate::{
    handles::TercelKnowledge,
    status::{DIAGNOSTICS, Outcome, REPLY, TercelStatus, give, keep},
};

/// One error or warning of a load.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct TercelDiagnostic {
    /// What is wrong, without the place.
    pub message: *const c_char,
    /// Empty if it has no place.
    pub file: *const c_char,
    /// Counted from 1, or 0 if it has no place.
    pub line: u32,
    /// Counted from 1 in characters, or 0 if it has no place.
    pub column: u32,
    /// Whether it stops the load.
    pub is_error: bool,
}

thread_local! {
    static FILE: RefCell<CString> = RefCell::default();
}

fn pick(diagnostics: &[Diagnostic], index: usize) -> Outcome<TercelDiagnostic> {
    let missing = || format!("there is no diagnostic {index}, since there are {}", diagnostics.len());
    let diagnostic = diagnostics.get(index).ok_or_else(|| TercelStatus::Argument.because(missing()))?;
    let (file, line, column) = diagnostic.position.as_ref().map_or(("", 0, 0), |it| (&*it.file, it.line, it.column));
    let is_error = diagnostic.severity == Severity::Error;
    Ok(TercelDiagnostic { message: keep(&REPLY, &diagnostic.message), file: keep(&FILE, file), line, column, is_error })
}

/// How many errors and warnings this thread's last call that failed had. Only a load has any.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_error_diagnostic_count() -> usize {
    DIAGNOSTICS.try_with(|diagnostics| diagnostics.borrow().len()).unwrap_or(0)
}

/// One of those errors and warnings, which are numbered from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_error_diagnostic(index: usize, out: *mut TercelDiagnostic) -> TercelStatus {
    unsafe { give(out, || DIAGNOSTICS.with_borrow(|diagnostics| pick(diagnostics, index))) }
}

/// How many warnings its load had.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_knowledge_warning_count(knowledge: TercelKnowledge, out: *mut usize) -> TercelStatus {
    unsafe { give(out, || Ok(knowledge.get()?.loaded.warnings.len())) }
}

/// One of those warnings, which are numbered from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercel_knowledge_warning(
    knowledge: TercelKnowledge,
    index: usize,
    out: *mut TercelDiagnostic,
) -> TercelStatus {
    unsafe { give(out, || pick(&knowledge.get()?.loaded.warnings, index)) }
}
