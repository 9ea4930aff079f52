//! A stream as lines of bounded length.

use std::io::{self, BufRead, Read};

use crate::error::{Code, RequestError};

/// The rest of an oversized line is skipped, so that its sender can finish and read the error. Past this many bytes
/// more, it is taken never to end.
const MOST_SKIPPED: u64 = 64 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(crate) struct Lines<R> {
    input: R,
    limit: usize,
    line: Vec<u8>,
    /// Of the line that is being read or was read last, from 1.
    pub(crate) number: u64,
}

impl<R: BufRead> Lines<R> {
    pub(crate) fn new(input: R, limit: usize) -> Self {
        Self { input, limit, line: Vec::new(), number: 0 }
    }

    /// The next line that is not blank, unless the stream has ended. The last line needs no ending.
    pub(crate) fn next(&mut self) -> Result<Option<&str>, RequestError> {
        loop {
            self.number += 1;
            self.line.clear();
            let room = (self.limit as u64).saturating_add(BYTE_ORDER_MARK.len() as u64 + 2);
            let length = (&mut self.input).take(room).read_until(b'\n', &mut self.line).map_err(read_error)?;
            if length == 0 {
                return Ok(None);
            }
            let is_whole = self.line.pop_if(|last| *last == b'\n').is_some() || (length as u64) < room;
            self.line.pop_if(|last| *last == b'\r');
            if self.line.starts_with(BYTE_ORDER_MARK) {
                self.line.drain(..BYTE_ORDER_MARK.len());
            }
            if !is_whole || self.line.len() > self.limit {
                let message = format!("the line is longer than the limit of {} bytes", self.limit);
                let goes_on = is_whole || self.skip_rest()?;
                return Err(if goes_on { Code::Limit.error(message) } else { Code::Limit.fatal(message) });
            }
            if !self.line.trim_ascii().is_empty() {
                let garbled = |error: std::str::Utf8Error| {
                    Code::Malformed.error(format_args!("the line is not UTF-8, at byte {}", error.valid_up_to() + 1))
                };
                return std::str::from_utf8(&self.line).map(Some).map_err(garbled);
            }
        }
    }

    /// Returns whether the line has ended.
    fn skip_rest(&mut self) -> Result<bool, RequestError> {
        let skipped = (&mut self.input).take(MOST_SKIPPED).skip_until(b'\n').map_err(read_error)?;
        Ok((skipped as u64) < MOST_SKIPPED)
    }
}

fn read_error(error: io::Error) -> RequestError {
    match error.kind() {
        io::ErrorKind::TimedOut => Code::Timeout.fatal(error),
        _ => Code::Server.fatal(format_args!("cannot read on: {error}")),
    }
}
