//! Ctrl-C, SIGTERM and SIGHUP. The first asks for an orderly end, and a second ends the process at once.

use std::{
    process,
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

/// A terminal that closes, and `timeout`, each send their signal twice. One this soon after the first may be such a duplicate.
const DUPLICATE_WINDOW: Duration = Duration::from_millis(100);
/// How long the orderly end may take after a duplicate.
const GRACE: Duration = Duration::from_secs(2);

/// When the first signal came.
static REQUEST: Mutex<Option<Instant>> = Mutex::new(None);

fn request() -> MutexGuard<'static, Option<Instant>> {
    REQUEST.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a signal has asked the command to end.
pub(crate) fn is_cancelled() -> bool {
    request().is_some()
}

/// Forgets a signal that has been obeyed.
pub(crate) fn reset() {
    *request() = None;
}

/// Catches all three signals, for a command that has files to finish. A hangup that was being ignored, as under `nohup`, still is.
pub(crate) fn catch_all() {
    #[cfg(unix)]
    let hangup = set_disposition(libc::SIGHUP, libc::SIG_IGN);
    catch();
    #[cfg(unix)]
    if hangup == libc::SIG_IGN {
        set_disposition(libc::SIGHUP, hangup);
    }
}

/// Catches only Ctrl-C, for a command that goes on after it. The other signals keep their meaning.
pub(crate) fn catch_ctrl_c() {
    #[cfg(unix)]
    let others = [libc::SIGHUP, libc::SIGTERM].map(|signal| (signal, set_disposition(signal, libc::SIG_DFL)));
    catch();
    #[cfg(unix)]
    for (signal, disposition) in others {
        set_disposition(signal, disposition);
    }
}

fn catch() {
    let handler = || {
        let first = request().replace(Instant::now());
        if let Some(first) = first {
            if first.elapsed() < DUPLICATE_WINDOW {
                thread::sleep(GRACE);
            }
            process::exit(130);
        }
    };
    if let Err(error) = ctrlc::set_handler(handler) {
        tracing::warn!(%error, "a signal will end the process before its files are finished");
    }
}

/// Sets what a signal does, and returns what it did.
#[cfg(unix)]
#[expect(unsafe_code, reason = "`ctrlc` takes all three signals, and only the C library can give one back")]
fn set_disposition(signal: libc::c_int, disposition: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: The disposition is to ignore, the default, or what this returned for the same signal.
    unsafe { libc::signal(signal, disposition) }
}
