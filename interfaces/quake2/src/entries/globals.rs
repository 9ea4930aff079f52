//! The state that the replaced entries share. A C function table has no room for a context, so it is global.

use std::sync::{LazyLock, Mutex, PoisonError, TryLockError};

use crate::{foreign::server::Server, module::Module};

/// Set before either side can call a replaced entry.
pub(super) static SERVER: Mutex<Option<Server>> = Mutex::new(None);
/// It outlives the game's module, which `map` unloads.
static MODULE: LazyLock<Mutex<Module>> = LazyLock::new(Mutex::default);

pub(super) fn server() -> Server {
    let server = *SERVER.lock().unwrap_or_else(PoisonError::into_inner);
    server.unwrap_or_else(|| std::process::abort())
}

/// Runs safe code on the module, and prints what it has to say. `None` if that panicked, or is running already.
pub(super) fn with<T>(work: impl FnOnce(&mut Module) -> T) -> Option<T> {
    let mut module = match MODULE.try_lock() {
        Ok(module) => module,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        Err(TryLockError::WouldBlock) => return None,
    };
    let outcome = module.guarded(work);
    for line in module.network.console.drain(..) {
        server().print(&line);
    }
    outcome
}
