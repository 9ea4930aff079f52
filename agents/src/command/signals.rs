//! Ctrl-C, SIGTERM and SIGHUP. The first asks for an orderly end, and a second ends the process at once.

use std::{
    process,
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

/// A terminal that closes, and `timeout`, each send their signal twice. One this soon after the first may be its echo.
const ECHO: Duration = Duration::from_millis(100);
/// How long the orderly end may take after an echo.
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

/// For a command that has files to finish. A hangup that was being ignored, as under `nohup`, still is.
pub(crate) fn catch_all() {
    #[cfg(unix)]
    let hangup = dispose(libc::SIGHUP, libc::SIG_IGN);
    catch();
    #[cfg(unix)]
    if hangup == libc::SIG_IGN {
        dispose(libc::SIGHUP, hangup);
    }
}

/// For a command that goes on after Ctrl-C. The other signals keep their meaning.
pub(crate) fn catch_ctrl_c() {
    #[cfg(unix)]
    let others = [libc::SIGHUP, libc::SIGTERM].map(|signal| (signal, dispose(signal, libc::SIG_DFL)));
    catch();
    #[cfg(unix)]
    for (signal, disposition) in others {
        dispose(signal, disposition);
    }
}

fn catch() {
    let handler = || {
        let first = request().replace(Instant::now());
        if let Some(first) = first {
            if first.elapsed() < ECHO {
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
fn dispose(signal: libc::c_int, disposition: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: The disposition is to ignore, the default, or what this returned for the same signal.
    unsafe { libc::signal(signal, disposition) }
}
