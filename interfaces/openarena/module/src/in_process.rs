//! The way to a wrapper that is in the same library.

use std::io;

use tercel_openarena::Channel;

unsafe extern "C" {
    fn tercel_answer(question: *const [i32; 8], data: *mut u8, length: *mut i32) -> i32;
}

/// It is used only during a call from the server, and on the server's thread.
#[derive(Debug, Default)]
pub(crate) struct InProcess;

impl Channel for InProcess {
    fn ask(&mut self, question: [i32; 8], data: &mut Vec<u8>) -> io::Result<i32> {
        let [.., room] = question;
        let mut length = 0;
        data.resize(data.len().max(room as usize), 0);
        // SAFETY: `Server` has written the question, so its pointers are offsets into the data, which has the room that it names.
        let result = unsafe { tercel_answer(&question, data.as_mut_ptr(), &mut length) };
        data.truncate(length as usize);
        Ok(result)
    }
}
