//! Compression by a library in Rust. Its items are those of `reference.rs`, which describes them.

use std::io;

use zrip::{
    Options,
    push::{EndOp, PushDecoder, PushEncoder},
};

use super::{LEVEL, WINDOW_LOG};

pub(in crate::log) fn compress_whole(content: &[u8]) -> io::Result<Vec<u8>> {
    zrip::compress(content, LEVEL).map_err(io::Error::other)
}

pub(in crate::log) struct Compressor(PushEncoder);

impl Compressor {
    pub(in crate::log) fn new() -> io::Result<Self> {
        let options = Options::default().window_log(WINDOW_LOG).content_checksum(false);
        PushEncoder::with_options(LEVEL, &options).map(Self).map_err(io::Error::other)
    }

    pub(in crate::log) fn restart(&mut self) -> io::Result<()> {
        self.0.reset();
        Ok(())
    }

    pub(in crate::log) fn append(&mut self, content: &[u8], stored: &mut Vec<u8>) -> io::Result<()> {
        self.0.encode_to_vec(content, stored, EndOp::Flush).map(drop).map_err(io::Error::other)
    }
}

pub(in crate::log) struct Decompressor(PushDecoder);

impl Decompressor {
    pub(in crate::log) fn new() -> io::Result<Self> {
        Ok(Self(PushDecoder::new().max_window(1 << WINDOW_LOG)))
    }

    pub(in crate::log) fn for_whole() -> io::Result<Self> {
        Ok(Self(PushDecoder::new()))
    }

    pub(in crate::log) fn restart(&mut self) -> io::Result<()> {
        self.0.reset();
        Ok(())
    }

    pub(in crate::log) fn append(&mut self, stored: &[u8], content: &mut Vec<u8>, room: usize) -> io::Result<usize> {
        let end = content.len();
        content.resize(end + room, 0);
        let progress = self.0.decode(stored, &mut content[end..]).map_err(io::Error::other)?;
        content.truncate(end + progress.produced);
        Ok(progress.consumed)
    }
}
