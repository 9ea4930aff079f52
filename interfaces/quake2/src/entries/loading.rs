//! The module's one symbol, which loads the game's own module and stands between it and the server.

use std::{
    ffi::{CStr, OsStr},
    mem::MaybeUninit,
    os::unix::ffi::OsStrExt,
    panic::catch_unwind,
    path::{Path, PathBuf},
    ptr::null_mut,
    sync::{Mutex, Once, PoisonError},
};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use super::{
    exports,
    globals::{SERVER, with},
    imports,
};
use crate::foreign::{
    abi::{Exports, Imports, VERSION},
    server::{self, Server},
};

type Entry = unsafe extern "C" fn(*const Imports) -> *mut Exports;

/// The game's module, and the table that it was given, which it may keep.
static GAME: Mutex<Option<(Library, Table)>> = Mutex::new(None);

struct Table(#[expect(dead_code)] Box<Imports>);

// SAFETY: It holds nothing but the addresses of functions.
unsafe impl Send for Table {}

/// Returns null, which a server takes for a module that has failed to load, if the game's own cannot be loaded.
///
/// # Safety
/// `imports` is a server's table of version 3.
#[unsafe(no_mangle)]
unsafe extern "C" fn GetGameAPI(imports: *const Imports) -> *mut Exports {
    // SAFETY: The caller's promise.
    let Some(&imports) = (unsafe { imports.as_ref() }) else { return null_mut() };
    let loaded = catch_unwind(|| load(imports)).unwrap_or_else(|_| Err("the module failed as it started".into()));
    loaded.inspect_err(|message| server::print(&imports, message)).unwrap_or_default()
}

fn own_path() -> Option<PathBuf> {
    let mut found = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: On success `dladdr` fills the record in, with a string that lasts while this library is loaded.
    let name = unsafe {
        (libc::dladdr(own_path as *const _, found.as_mut_ptr()) != 0).then_some(())?;
        CStr::from_ptr(found.assume_init().dli_fname.as_ref()?)
    };
    std::path::absolute(OsStr::from_bytes(name.to_bytes())).ok()
}

/// `map` unloads the module just as `quit` does. The bots and their log must outlast the one, and the log be ended by the other.
fn stay_loaded(path: &Path) {
    extern "C" fn at_exit() {
        with(|module| module.bots.all.stop_recording());
    }
    // SAFETY: This library is loaded already, so nothing is run. It never unloads, so `at_exit` stays callable.
    unsafe {
        std::mem::forget(Library::open(Some(path), RTLD_NOW | libc::RTLD_NODELETE));
        libc::atexit(at_exit);
    }
}

fn load(imports: Imports) -> Result<*mut Exports, String> {
    static STAYING: Once = Once::new();
    let own = own_path().ok_or("the module cannot find its own file")?;
    let (folder, name) = own.parent().zip(own.file_name()).ok_or("the module's file has no name")?;
    let path = match server::variable(&imports, c"tercel_module", c"") {
        chosen if chosen.is_empty() => folder.with_file_name("baseq2").join(name),
        chosen => folder.join(chosen),
    };
    let advice = "set tercel_module to the path of the game's own module";
    let failed = |why: &dyn std::fmt::Display| format!("cannot load {}: {why}\n{advice}", path.display());

    // The last game is unloaded first, so that the new one starts with fresh globals.
    let mut game = GAME.lock().unwrap_or_else(PoisonError::into_inner);
    *game = None;
    // SAFETY: The server's owner has named it as a game module, and such a module has this entry.
    let (library, entry) = unsafe {
        let library = Library::open(Some(&path), RTLD_NOW | RTLD_LOCAL).map_err(|error| failed(&error))?;
        let entry = *library.get::<Entry>(b"GetGameAPI").map_err(|error| failed(&error))?;
        (library, entry)
    };
    // SAFETY: The symbol is only looked for.
    if unsafe { library.get::<*const u8>(b"TERCEL_MODULE") }.is_ok() {
        return Err(failed(&"that is Tercel's module too"));
    }
    let given = Box::new(imports::intercepted(imports));
    // SAFETY: The table is whole, and is kept for as long as the library. The entry only fills in its own.
    let table = unsafe { entry(&raw const *given) };
    // SAFETY: A table of any version starts with its version.
    if table.is_null() || unsafe { (*table).version } != VERSION {
        return Err(failed(&format_args!("it is not of version {VERSION}")));
    }
    // SAFETY: The table is the game's own variable. The server must read the edicts from that, so it is changed in place.
    let original = unsafe { table.replace(exports::intercepted(*table)) };
    *SERVER.lock().unwrap_or_else(PoisonError::into_inner) = Some(Server { imports, game: original, table });
    *game = Some((library, Table(given)));
    STAYING.call_once(|| stay_loaded(&own));
    with(|module| module.bots.all.folder = folder.into());
    Ok(table)
}

/// By this the module knows a copy of itself, which would load itself without end.
#[unsafe(no_mangle)]
static TERCEL_MODULE: u8 = 1;
