//! Usage: `probe REQUEST < INPUT > OUTPUT`. In WebAssembly, `probe.mjs` gives it the same streams.

use std::process::ExitCode;

#[cfg(not(target_family = "wasm"))]
mod host {
    use std::{
        env,
        io::{self, Read, Write},
    };

    pub(crate) fn request() -> String {
        env::args().nth(1).unwrap_or_default()
    }

    pub(crate) fn input() -> Vec<u8> {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).expect("the input can be read");
        bytes
    }

    pub(crate) fn output(bytes: &[u8]) {
        io::stdout().write_all(bytes).expect("the output can be written");
    }

    pub(crate) fn report(error: &str) {
        eprintln!("{error}");
    }
}

#[cfg(target_family = "wasm")]
#[expect(unsafe_code, reason = "the streams are JavaScript's")]
mod host {
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        /// Copies as much of a stream as there is room for, and returns the length of all of it.
        fn copy_in(stream: u32, start: *mut u8, room: usize) -> usize;
        fn copy_out(stream: u32, start: *const u8, length: usize);
    }

    /// It follows the three standard streams.
    const REQUEST: u32 = 3;

    fn read(stream: u32) -> Vec<u8> {
        // SAFETY: The host writes no more than the room that it is given.
        unsafe {
            let mut bytes = vec![0; copy_in(stream, std::ptr::null_mut(), 0)];
            copy_in(stream, bytes.as_mut_ptr(), bytes.len());
            bytes
        }
    }

    fn write(stream: u32, bytes: &[u8]) {
        // SAFETY: The host reads only these bytes.
        unsafe { copy_out(stream, bytes.as_ptr(), bytes.len()) }
    }

    pub(crate) fn request() -> String {
        String::from_utf8(read(REQUEST)).expect("the host sends UTF-8")
    }

    pub(crate) fn input() -> Vec<u8> {
        read(0)
    }

    pub(crate) fn output(bytes: &[u8]) {
        write(1, bytes);
    }

    pub(crate) fn report(error: &str) {
        write(2, format!("{error}\n").as_bytes());
    }
}

fn main() -> ExitCode {
    // WebAssembly's own hook has nowhere to print.
    std::panic::set_hook(Box::new(|panic| host::report(&panic.to_string())));
    match tercel_platforms::answer(&host::request(), &host::input()) {
        Ok(answer) => host::output(&answer),
        Err(error) => {
            host::report(&error.to_string());
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
