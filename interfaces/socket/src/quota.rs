//! A writer that takes only so many bytes, so that no client can fill the server's disk.

use std::io::{self, Write};

pub(crate) struct Quota<W> {
    out: W,
    limit: u64,
    written: u64,
}

impl<W> Quota<W> {
    pub(crate) fn new(out: W, limit: u64) -> Self {
        Self { out, limit, written: 0 }
    }
}

impl<W: Write> Write for Quota<W> {
    /// A log is written a frame at a time, so it ends with a whole one.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() as u64 > self.limit - self.written {
            return Err(io::Error::other(format!("the log has reached its limit of {} bytes", self.limit)));
        }
        let count = self.out.write(bytes)?;
        self.written += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
