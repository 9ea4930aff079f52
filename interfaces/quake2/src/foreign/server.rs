//! What safe code may ask of the server. None of it calls the game.

use std::ffi::{CStr, CString, c_int};

use super::abi::{Edict, Exports, Imports, PlayerState, Text, Trace, Vector};

/// The two tables as they were before any entry was replaced. It is good only during a call from the server.
#[derive(Clone, Copy)]
pub(crate) struct Server {
    pub(crate) imports: Imports,
    pub(crate) game: Exports,
    /// The game's own table, in which it keeps its edicts' address and number up to date.
    pub(crate) table: *const Exports,
}

// SAFETY: The server's functions need no particular thread, but only one at a time. `Server` is not `Sync`, and the
// server's own thread waits in its call to the module for as long as another has one.
unsafe impl Send for Server {}

/// Copies a C string. Quake's text is bytes, of which the upper half are the lower in another colour.
///
/// # Safety
/// `text` is null, or ends in a zero.
pub(crate) unsafe fn string(text: Text) -> String {
    // SAFETY: The caller's promise.
    let bytes = if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text) }.to_bytes() };
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().map(|byte| char::from(byte & 0x7F)).collect(), String::from)
}

/// Prints on the server's console. Long lines are cut, since servers format them in a buffer of a kilobyte.
pub(crate) fn print(imports: &Imports, text: &str) {
    for line in text.lines() {
        let line = CString::new(line[..line.floor_char_boundary(900)].replace('\0', " ")).unwrap_or_default();
        // SAFETY: The format takes one string.
        unsafe { (imports.print_to_console)(c"tercel: %s\n".as_ptr(), line.as_ptr()) };
    }
}

pub(crate) fn variable(imports: &Imports, name: &CStr, default: &CStr) -> String {
    // SAFETY: The server copies both strings, and returns null or a variable that it keeps.
    unsafe { (imports.variable)(name.as_ptr(), default.as_ptr(), 0).as_ref().map(|it| string(it.string)) }
        .unwrap_or_default()
}

impl Server {
    pub(crate) fn print(&self, text: &str) {
        print(&self.imports, text);
    }

    /// A console variable, which is made if there is none.
    pub(crate) fn variable(&self, name: &CStr, default: &CStr) -> String {
        variable(&self.imports, name, default)
    }

    pub(crate) fn number(&self, name: &CStr) -> u32 {
        self.variable(name, c"0").trim().parse::<f64>().map_or(0, |number| number as u32)
    }

    /// The words of the command that is being carried out.
    pub(crate) fn words(&self) -> Vec<String> {
        // SAFETY: Each word below the count is a string.
        unsafe { (0..(self.imports.word_count)()).map(|place| string((self.imports.word)(place))).collect() }
    }

    /// The address of the first edict, the size of each, and how many there are.
    fn edicts(&self) -> (*mut u8, usize, usize) {
        // SAFETY: The game's library stays loaded until the next replaces both it and this table.
        let Exports { edicts, edict_size, edict_count, .. } = unsafe { *self.table };
        let is_sound = !edicts.is_null() && edict_size >= size_of::<Edict>() as c_int && edict_count > 0;
        if is_sound { (edicts, edict_size as usize, edict_count as usize) } else { (edicts, 1, 0) }
    }

    pub(crate) fn edict_count(&self) -> usize {
        self.edicts().2
    }

    pub(crate) fn address(&self, number: usize) -> Option<*mut Edict> {
        let (first, size, count) = self.edicts();
        (number < count).then(|| first.wrapping_add(number * size).cast())
    }

    pub(crate) fn number_of(&self, edict: *const Edict) -> Option<usize> {
        let (first, size, count) = self.edicts();
        edict.addr().checked_sub(first.addr()).map(|offset| offset / size).filter(|&number| number < count)
    }

    /// A copy of an edict that is in use.
    pub(crate) fn edict(&self, number: usize) -> Option<Edict> {
        // SAFETY: The address is within the game's array, whose members are at least this large.
        Some(unsafe { *self.address(number)? }).filter(|edict| edict.is_in_use != 0)
    }

    /// A copy of the state of an edict's client, if it has one.
    pub(crate) fn player(&self, number: usize) -> Option<PlayerState> {
        // SAFETY: An edict's client is null, or starts with this.
        unsafe { self.edict(number)?.client.as_ref().copied() }
    }

    /// Moves a box through whatever has these contents, but for one edict. Returns the edict that it met too.
    pub(crate) fn trace(
        &self,
        [from, to]: [Vector; 2],
        [mins, maxs]: [Vector; 2],
        passing: Option<usize>,
        contents: c_int,
    ) -> (Trace, Option<usize>) {
        let passing = passing.and_then(|number| self.address(number)).unwrap_or_default();
        // SAFETY: The four vectors outlive the call, and the edict is null or the game's.
        let trace = unsafe { (self.imports.trace)(&from, &mins, &maxs, &to, passing, contents) };
        (trace, self.number_of(trace.edict))
    }

    pub(crate) fn contents(&self, point: Vector) -> c_int {
        // SAFETY: The vector outlives the call.
        unsafe { (self.imports.contents)(&point) }
    }
}
