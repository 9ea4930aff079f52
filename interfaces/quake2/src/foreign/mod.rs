//! All that touches the server or the game. The rest of the crate is safe code.
//!
//! The server calls the game and the game calls the server, each through a table in which this module has replaced some
//! entries. Either may leave by `longjmp`, as the server does on a game's error. So no call into the game is made while
//! a lock is held, a destructor is due or a panic is being caught: safe code only queues [`Call`](crate::post::Call)s.

pub(crate) mod abi;
mod exports;
mod imports;
mod loading;
mod server;

use std::{
    ffi::CStr,
    sync::{LazyLock, Mutex, PoisonError, TryLockError},
};

pub(crate) use self::server::Server;
use crate::module::Module;

/// Set before either side can call a replaced entry.
static SERVER: Mutex<Option<Server>> = Mutex::new(None);
/// It outlives the game's module, which `map` unloads.
static MODULE: LazyLock<Mutex<Module>> = LazyLock::new(Mutex::default);

fn server() -> Server {
    let server = *SERVER.lock().unwrap_or_else(PoisonError::into_inner);
    server.unwrap_or_else(|| std::process::abort())
}

/// Runs safe code on the module, and prints what it has to say. `None` if that panicked, or is running already.
fn with<T>(work: impl FnOnce(&mut Module) -> T) -> Option<T> {
    let mut module = match MODULE.try_lock() {
        Ok(module) => module,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        Err(TryLockError::WouldBlock) => return None,
    };
    let outcome = module.guarded(work);
    module.post.console.drain(..).for_each(|line| server().print(&line));
    outcome
}

/// Quake's text is bytes, of which the upper half are the lower in another colour.
///
/// # Safety
/// `text` is null, or ends in a zero.
unsafe fn string(text: abi::Text) -> String {
    // SAFETY: The caller's promise.
    let bytes = if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text) }.to_bytes() };
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().map(|byte| char::from(byte & 0x7F)).collect(), String::from)
}
