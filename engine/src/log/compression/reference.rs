//! Compression by zstd's reference library.

use std::io;

use zstd::stream::raw::{CParameter, DParameter, Decoder, Encoder, InBuffer, Operation, OutBuffer};

use super::{LEVEL, WINDOW_LOG};

pub(in crate::log) fn compress_whole(content: &[u8]) -> io::Result<Vec<u8>> {
    zstd::bulk::compress(content, LEVEL)
}

pub(in crate::log) struct Compressor(Encoder<'static>);

impl Compressor {
    pub(in crate::log) fn new() -> io::Result<Self> {
        let mut encoder = Encoder::new(LEVEL)?;
        encoder.set_parameter(CParameter::WindowLog(WINDOW_LOG))?;
        Ok(Self(encoder))
    }

    pub(in crate::log) fn restart(&mut self) -> io::Result<()> {
        self.0.reinit()
    }

    /// Adds `content` to the stream, and appends to `stored` all that is needed to read it.
    pub(in crate::log) fn append(&mut self, content: &[u8], stored: &mut Vec<u8>) -> io::Result<()> {
        let mut input = InBuffer::around(content);
        loop {
            stored.reserve(content.len() / 2 + 256);
            let end = stored.len();
            let mut output = OutBuffer::around_pos(stored, end);
            if input.pos() < content.len() {
                self.0.run(&mut input, &mut output)?;
            } else if self.0.flush(&mut output)? == 0 {
                return Ok(());
            }
        }
    }
}

pub(in crate::log) struct Decompressor(Decoder<'static>);

impl Decompressor {
    pub(in crate::log) fn new() -> io::Result<Self> {
        let mut decoder = Decoder::new()?;
        decoder.set_parameter(DParameter::WindowLogMax(WINDOW_LOG))?;
        Ok(Self(decoder))
    }

    /// One for what [`compress_whole`] gives, whose window may be larger.
    pub(in crate::log) fn for_whole() -> io::Result<Self> {
        Decoder::new().map(Self)
    }

    pub(in crate::log) fn restart(&mut self) -> io::Result<()> {
        self.0.reinit()
    }

    /// Makes `room` in `content`, and appends what fits. Returns how much of `stored` it has taken.
    pub(in crate::log) fn append(&mut self, stored: &[u8], content: &mut Vec<u8>, room: usize) -> io::Result<usize> {
        let (mut input, end) = (InBuffer::around(stored), content.len());
        content.reserve(room);
        self.0.run(&mut input, &mut OutBuffer::around_pos(content, end))?;
        Ok(input.pos())
    }
}
