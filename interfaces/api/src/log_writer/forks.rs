//! Keeps logs' files from forked children.
//!
//! A lock belongs to an open file, which a child shares. If the parent were killed, the child would keep the log locked.
//! So in the child, each log's descriptor is made to stand for something else, to which nothing can be written.
#![expect(unsafe_code, reason = "only the C library can hear of a fork")]

use std::{
    cell::Cell,
    fs::File,
    os::fd::{AsRawFd, RawFd},
    sync::{Mutex, MutexGuard, Once, PoisonError},
};

type Guard = MutexGuard<'static, Vec<RawFd>>;

static LOGS: Mutex<Vec<RawFd>> = Mutex::new(Vec::new());

thread_local! {
    /// The thread that forks holds the list meanwhile, so that the child's copy is whole and not locked.
    static HELD: Cell<Option<Guard>> = const { Cell::new(None) };
}

fn logs() -> Guard {
    LOGS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The file must be given to [`forget`] before it is closed.
pub(super) fn withhold(file: &File) {
    static HANDLERS: Once = Once::new();
    // SAFETY: The handlers take no arguments, and wait for no lock in the child.
    HANDLERS.call_once(|| _ = unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) });
    logs().push(file.as_raw_fd());
}

pub(super) fn forget(file: &File) {
    logs().retain(|&log| log != file.as_raw_fd());
}

extern "C" fn before() {
    _ = HELD.try_with(|held| held.set(Some(logs())));
}

extern "C" fn in_parent() {
    drop(HELD.try_with(Cell::take));
}

extern "C" fn in_child() {
    if let Ok(Some(mut logs)) = HELD.try_with(Cell::take)
        && !logs.is_empty()
        && let Ok(nothing) = File::open("/dev/null")
    {
        for log in logs.drain(..) {
            // SAFETY: A descriptor in the list is open and a `LogWriter`'s, and it stays open for that to close.
            unsafe { libc::dup2(nothing.as_raw_fd(), log) };
        }
    }
}
