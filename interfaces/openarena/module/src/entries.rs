//! The entries through which the server and the wrapper call this library.
//!
//! The game may leave a call by `longjmp`. So the wrapper calls the game only when no frame of Rust's that has anything to
//! drop is on the stack.

use std::{
    ffi::{c_int, c_void},
    sync::{LazyLock, Mutex, Once, PoisonError},
};

use tercel_openarena::Call;

use crate::module::Module;

/// A C function has no room for a context, so it is global.
static MODULE: LazyLock<Mutex<Module>> = LazyLock::new(Mutex::default);

unsafe extern "C" {
    fn tercel_enter(server: *const c_void);
    fn tercel_main(command: c_int, arguments: *const [c_int; 3]) -> isize;
    safe fn atexit(function: extern "C" fn()) -> c_int;
}

/// # Safety
/// `server` is the function through which a game calls its server.
#[unsafe(no_mangle)]
unsafe extern "C" fn dllEntry(server: *const c_void) {
    // To the module, quitting looks just like a change of map, across which a log goes on.
    extern "C" fn at_exit() {
        if let Ok(mut module) = MODULE.try_lock() {
            module.end_log();
        }
    }
    static FIRST: Once = Once::new();
    FIRST.call_once(|| _ = atexit(at_exit));
    // SAFETY: The caller's promise.
    unsafe { tercel_enter(server) }
}

/// The server passes twelve arguments, of which none of its calls uses more than three.
///
/// # Safety
/// Only the server calls it, after `dllEntry`.
#[unsafe(no_mangle)]
unsafe extern "C" fn vmMain(command: c_int, first: c_int, second: c_int, third: c_int) -> isize {
    // SAFETY: The caller's promise.
    unsafe { tercel_main(command, &[first, second, third]) }
}

/// # Safety
/// `actions` has `room` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn tercel_notify(command: i32, argument: i32, actions: *mut u8, room: i32) -> i32 {
    let mut module = MODULE.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(asked) = Call::new(command, argument).and_then(|call| module.handle(call)) else { return -1 };
    let length = i32::try_from(asked.len()).ok().filter(|&length| length <= room).unwrap_or(0);
    // SAFETY: There is room for so many bytes, and they are not the vector's.
    unsafe { actions.copy_from_nonoverlapping(asked.as_ptr(), length as usize) };
    length
}

/// By this the wrapper knows a copy of this library, which would load itself without end.
#[unsafe(no_mangle)]
static TERCEL_MODULE: u8 = 1;
