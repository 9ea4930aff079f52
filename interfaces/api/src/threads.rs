//! Threads for a process that may have been forked.

use std::{
    process,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Does `work`, such as a tick, in a way that also holds after a `fork`.
///
/// A forked child has none of the threads of `rayon`'s global pool, and would wait for them for ever. So the first
/// process to call this keeps that pool, and each one that is forked from it gets a pool of its own, of the same size.
///
/// # Panics
/// If the child cannot start its threads, as the global pool does.
pub fn fork_safe<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static FIRST: OnceLock<u32> = OnceLock::new();
    if !cfg!(unix) || *FIRST.get_or_init(process::id) == process::id() { work() } else { child_pool().install(work) }
}

fn child_pool() -> Arc<ThreadPool> {
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let mut kept = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = kept.as_ref().filter(|(owner, _)| *owner == process::id()) {
        return pool.clone();
    }
    let builder = ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
    let pool = Arc::new(builder.build().expect("a forked process cannot start its threads"));
    // To drop the parent's would be to signal threads that are not here.
    std::mem::forget(kept.replace((process::id(), pool.clone())));
    pool
}
