//! How a call ends, and what crosses the boundary in it.

use std::{
    cell::{Cell, RefCell},
    ffi::{CStr, CString, c_char},
    fmt::Display,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr::NonNull,
    thread::LocalKey,
};

use tercel::{Diagnostic, LoadError, json::RosterError};

/// How a call has ended. Later releases may add more.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TercelStatus {
    /// It was done.
    Ok = 0,
    /// A pointer is null, a string is not UTF-8, or another argument is out of its range.
    Argument = 1,
    /// A handle is zero, stale, or of another kind.
    Handle = 2,
    /// Knowledge does not load. The message has each error with its file, line and column.
    Knowledge = 3,
    /// A sensor, an event or the world does not fit the vocabulary.
    Sensors = 4,
    /// The command has no such parameter.
    Absent = 5,
    /// A snapshot is damaged or of other knowledge, or an agent cannot take up new knowledge.
    Snapshot = 6,
    /// A log could not be written.
    Log = 7,
    /// A fault in the library. A population that it happened in can only be freed.
    Panic = 8,
    /// A file of brains could not be read or written.
    Brains = 9,
}

pub(crate) struct Failure {
    status: TercelStatus,
    message: String,
    /// Empty unless knowledge has failed to load.
    diagnostics: Vec<Diagnostic>,
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl TercelStatus {
    pub(crate) fn because(self, message: impl Display) -> Failure {
        Failure { status: self, message: message.to_string(), diagnostics: Vec::new() }
    }
}

impl From<RosterError> for Failure {
    fn from(error: RosterError) -> Self {
        let status = match error {
            RosterError::Sensors(_) => TercelStatus::Sensors,
            RosterError::Snapshot(_) => TercelStatus::Snapshot,
            RosterError::Log(_) => TercelStatus::Log,
            _ => TercelStatus::Argument,
        };
        status.because(error)
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        Self { status: TercelStatus::Knowledge, message: error.to_string(), diagnostics: error.0 }
    }
}

thread_local! {
    /// Whether this thread is in one of the game's functions, and so may hold the lock of a population.
    pub(crate) static IS_IN_FUNCTION: Cell<bool> = const { Cell::new(false) };
    /// Those of the last failure.
    pub(crate) static DIAGNOSTICS: RefCell<Vec<Diagnostic>> = RefCell::default();
    static MESSAGE: RefCell<CString> = RefCell::default();
    pub(crate) static REPLY: RefCell<CString> = RefCell::default();
}

/// A zero within would cut the string short, and so is replaced.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// Keeps a string for C in this thread's storage, and returns it.
/// A thread that is ending has no storage left, and gets an empty string.
pub(crate) fn keep(place: &'static LocalKey<RefCell<CString>>, text: &str) -> *const c_char {
    let text = c_string(text);
    let store = |kept: &RefCell<CString>| {
        kept.replace(text);
        kept.borrow().as_ptr()
    };
    place.try_with(store).unwrap_or(c"".as_ptr())
}

/// Why this thread's last call that failed did so. It lasts until the next that fails, and is never null.
#[unsafe(no_mangle)]
pub extern "C" fn tercel_error_message() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of an exported function, so that no panic crosses the boundary.
pub(crate) fn call(work: impl FnOnce() -> Outcome) -> TercelStatus {
    let work = || match IS_IN_FUNCTION.get() {
        true => Err(TercelStatus::Argument.because("a function that a rule has called cannot call Tercel")),
        false => work(),
    };
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(|text| &**text).or(panic.downcast_ref::<&str>().copied());
        Err(TercelStatus::Panic.because(format_args!("a fault in Tercel: {}", text.unwrap_or("no reason"))))
    });
    match outcome {
        Ok(()) => TercelStatus::Ok,
        Err(Failure { status, message, diagnostics }) => {
            keep(&MESSAGE, &message);
            _ = DIAGNOSTICS.try_with(|kept| kept.replace(diagnostics));
            status
        }
    }
}

/// Gives what `work` makes. It is not run if there is nowhere to put that.
pub(crate) unsafe fn give<T>(out: *mut T, work: impl FnOnce() -> Outcome<T>) -> TercelStatus {
    call(|| {
        let out = NonNull::new(out).ok_or_else(|| TercelStatus::Argument.because("`out` is null"))?;
        work().map(|made| unsafe { out.write(made) })
    })
}

/// Gives the string that `work` makes. The last string that was given stays until `work` is done, so it may be one of this call's arguments.
pub(crate) unsafe fn give_text(out: *mut *const c_char, work: impl FnOnce() -> Outcome<String>) -> TercelStatus {
    unsafe { give(out, || work().map(|text| keep(&REPLY, &text))) }
}

pub(crate) unsafe fn optional_text<'a>(pointer: *const c_char, name: &str) -> Outcome<Option<&'a str>> {
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str()).transpose();
    text.map_err(|error| {
        TercelStatus::Argument.because(format_args!("`{name}` is not UTF-8, from byte {}", error.valid_up_to()))
    })
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    unsafe { optional_text(pointer, name) }?
        .ok_or_else(|| TercelStatus::Argument.because(format_args!("`{name}` is null")))
}
