//! What differs between the platforms that the engine runs on.

use std::{io, panic, thread};

/// WebAssembly's standard library cannot start a thread.
pub(crate) const HAS_THREADS: bool = !cfg!(target_family = "wasm");

/// Enough for the deepest knowledge in a build that is not optimised. Only the pages that are touched take memory.
const STACK_BYTES: usize = 64 << 20;

/// Does `work`, which recurses as deeply as knowledge nests, on a thread that has the stack for it, and waits for that.
/// So the stack of the caller's thread may be small. Where there are no threads, it is done on the caller's.
///
/// It is an error if the system refuses a thread. A panic of `work` goes on in the caller.
pub fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    if !HAS_THREADS {
        return Ok(work());
    }
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("tercel-load".into()).stack_size(STACK_BYTES);
        let refused = |error: io::Error| io::Error::new(error.kind(), format!("cannot start a thread: {error}"));
        let thread = builder.spawn_scoped(scope, work).map_err(refused)?;
        Ok(thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}
