//! The system's allocator, with counters that stand still unless asked for, so that they slow no timed run.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicBool, AtomicIsize, AtomicU64, Ordering::Relaxed},
};

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);
static BYTES: AtomicIsize = AtomicIsize::new(0);
static PEAK_BYTES: AtomicIsize = AtomicIsize::new(0);

/// What some work did to the heap, on all threads.
pub(crate) struct Usage {
    /// Reallocations count too.
    pub(crate) allocations: u64,
    /// How much more is in use than before.
    pub(crate) bytes: isize,
    /// The most that `bytes` was on the way.
    pub(crate) peak_bytes: isize,
}

/// Does the work with the counters running. Calls must not nest.
pub(crate) fn count<T>(work: impl FnOnce() -> T) -> (T, Usage) {
    ALLOCATIONS.store(0, Relaxed);
    BYTES.store(0, Relaxed);
    PEAK_BYTES.store(0, Relaxed);
    IS_COUNTING.store(true, Relaxed);
    let result = work();
    IS_COUNTING.store(false, Relaxed);
    (result, Usage { allocations: allocations(), bytes: BYTES.load(Relaxed), peak_bytes: PEAK_BYTES.load(Relaxed) })
}

/// The allocations so far in the current [`count`].
pub(crate) fn allocations() -> u64 {
    ALLOCATIONS.load(Relaxed)
}

fn note(old_size: usize, new_size: usize) {
    if IS_COUNTING.load(Relaxed) {
        let growth = new_size as isize - old_size as isize;
        ALLOCATIONS.fetch_add(u64::from(new_size > 0), Relaxed);
        PEAK_BYTES.fetch_max(BYTES.fetch_add(growth, Relaxed) + growth, Relaxed);
    }
}

struct Counting;

#[allow(unsafe_code)]
// SAFETY: every call goes to `System` unchanged, and `note` neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note(0, layout.size());
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        note(0, layout.size());
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        note(layout.size(), new_size);
        // SAFETY: the caller keeps the same contract, and the block came from `System`.
        unsafe { System.realloc(block, layout, new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        note(layout.size(), 0);
        // SAFETY: the caller keeps the same contract, and the block came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}
