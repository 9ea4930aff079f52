//! The container: a version, and then compressed frames, each with checksums that chain it to all before it.

use std::io::{self, Read, Seek, SeekFrom, Write};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    LogError, MAGIC, VERSION,
    compression::{Compressor, Decompressor, compress_whole},
};

const HEADER: usize = 40;
/// The most bytes in one frame, before or after compression.
const LARGEST: usize = 1 << 29;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    About = 1,
    Knowledge,
    /// Records that can be read without those before: snapshots, and then ticks.
    Key,
    /// Records that go on from the last `Key` or `Ticks`, as does their compression.
    Ticks,
    End,
}

const KINDS: [Kind; 5] = [Kind::About, Kind::Knowledge, Kind::Key, Kind::Ticks, Kind::End];

pub(super) struct FrameWriter<W> {
    out: W,
    compressor: Compressor,
    buffer: Vec<u8>,
    chain: u64,
}

impl<W: Write> FrameWriter<W> {
    pub(super) fn new(mut out: W) -> io::Result<Self> {
        out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        Ok(Self { out, compressor: Compressor::new()?, buffer: Vec::new(), chain: VERSION.into() })
    }

    /// `index` is the number of the knowledge, or of the tick in which the frame starts.
    pub(super) fn write(&mut self, kind: Kind, index: u64, content: &[u8]) -> io::Result<()> {
        self.buffer.clear();
        self.buffer.resize(HEADER, 0);
        match kind {
            Kind::Key => self.compressor.restart().and_then(|()| self.compressor.append(content, &mut self.buffer))?,
            Kind::Ticks => self.compressor.append(content, &mut self.buffer)?,
            Kind::About | Kind::Knowledge => self.buffer.extend(compress_whole(content)?),
            Kind::End => {}
        }
        let (header, stored) = self.buffer.split_at_mut(HEADER);
        if stored.len().max(content.len()) > LARGEST {
            return Err(io::Error::other(format!("one record of a log cannot be larger than {LARGEST} bytes")));
        }
        let lengths = stored.len() as u64 | (content.len() as u64) << 32;
        header[..32]
            .copy_from_slice([kind as u64, index, lengths, xxh3_64(stored)].map(u64::to_le_bytes).as_flattened());
        self.chain = xxh3_64_with_seed(&header[..32], self.chain);
        header[32..].copy_from_slice(&self.chain.to_le_bytes());
        self.out.write_all(&self.buffer)?;
        self.out.flush()
    }
}

/// The bytes before the first frame: the magic number and the version.
const PREAMBLE: u64 = MAGIC.len() as u64 + 4;

/// Where a frame starts, with what its header's check depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) offset: u64,
    chain: u64,
}

impl Place {
    pub(super) fn damage(self, cause: impl ToString) -> LogError {
        LogError::Damaged { offset: self.offset, cause: cause.to_string() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Header {
    pub(super) kind: Kind,
    pub(super) index: u64,
    pub(super) place: Place,
    pub(super) next: Place,
    length: usize,
    checksum: u64,
}

pub(super) struct FrameReader<R> {
    source: R,
    decompressor: Decompressor,
    pub(super) version: u32,
}

impl<R: Read + Seek> FrameReader<R> {
    pub(super) fn new(source: R) -> Result<Self, LogError> {
        let mut reader = Self { source, decompressor: Decompressor::new()?, version: 0 };
        let start = reader.read(0, PREAMBLE)?;
        match start.strip_prefix(&MAGIC).map(|version| version.try_into().map(u32::from_le_bytes)) {
            Some(Ok(version @ 1..=VERSION)) => Ok(Self { version, ..reader }),
            Some(Ok(version)) => Err(LogError::Version(version)),
            _ if start.iter().zip(MAGIC).all(|(&found, wanted)| found == wanted) => Err(LogError::Empty),
            _ => Err(LogError::NotALog),
        }
    }

    pub(super) fn first(&self) -> Place {
        Place { offset: PREAMBLE, chain: self.version.into() }
    }

    /// Fewer bytes if the log ends sooner.
    fn read(&mut self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(1 << 20) as usize);
        self.source.seek(SeekFrom::Start(offset))?;
        self.source.by_ref().take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Whether there is nothing but zeros from here on. After a crash, a file can be longer than what reached the disk.
    fn is_blank_from(&mut self, mut offset: u64) -> io::Result<bool> {
        loop {
            let bytes = self.read(offset, 1 << 16)?;
            if bytes.is_empty() || bytes.iter().any(|&byte| byte != 0) {
                return Ok(bytes.is_empty());
            }
            offset += bytes.len() as u64;
        }
    }

    /// A check has failed on the bytes before `end`. Gives `None` if that is because the log was cut off among them.
    fn cut_or_damaged<T>(&mut self, place: Place, end: u64, what: &str) -> Result<Option<T>, LogError> {
        if self.is_blank_from(end - 1)? { Ok(None) } else { Err(place.damage(format!("{what} fails its checksum"))) }
    }

    /// `None` if the log was cut off.
    pub(super) fn header(&mut self, place: Place) -> Result<Option<Header>, LogError> {
        let bytes = self.read(place.offset, HEADER as u64)?;
        let end = place.offset + HEADER as u64;
        let Ok(words) = <[[u8; 8]; 5]>::try_from(bytes.as_chunks().0) else { return Ok(None) };
        let [kind, index, lengths, checksum, chain] = words.map(u64::from_le_bytes);
        if chain != xxh3_64_with_seed(&bytes[..32], place.chain) {
            return self.cut_or_damaged(place, end, "a frame's header");
        }
        let stored = lengths & 0xFFFF_FFFF;
        let length = lengths >> 32;
        let kind = KINDS.into_iter().find(|&it| it as u64 == kind).filter(|_| stored.max(length) <= LARGEST as u64);
        let kind = kind.ok_or_else(|| place.damage("a frame is of an unknown kind, or too large"))?;
        let next = Place { offset: end + stored, chain };
        Ok(Some(Header { kind, index, place, next, length: length as usize, checksum }))
    }

    /// `None` if the log was cut off. The content of a `Ticks` frame must be asked for after that of the one before.
    pub(super) fn content(&mut self, header: &Header) -> Result<Option<Vec<u8>>, LogError> {
        let start = header.place.offset + HEADER as u64;
        let stored = self.read(start, header.next.offset - start)?;
        // The rest may be arriving just now, so a short frame is not looked at again for zeros.
        if start + (stored.len() as u64) < header.next.offset {
            return Ok(None);
        } else if xxh3_64(&stored) != header.checksum {
            return self.cut_or_damaged(header.place, header.next.offset, "a frame");
        }
        let content = match header.kind {
            Kind::Ticks => expand(&mut self.decompressor, &stored, header.length),
            Kind::Key => {
                self.decompressor.restart().and_then(|()| expand(&mut self.decompressor, &stored, header.length))
            }
            _ => expand(&mut Decompressor::for_whole()?, &stored, header.length),
        };
        content.map(Some).map_err(|error| header.place.damage(error))
    }

    pub(super) fn has_more(&mut self, place: Place) -> io::Result<bool> {
        self.read(place.offset, 1).map(|bytes| !bytes.is_empty())
    }
}

/// The content grows as it arrives, so a false length sets no memory aside.
fn expand(decompressor: &mut Decompressor, mut stored: &[u8], length: usize) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    loop {
        let end = content.len();
        let taken = decompressor.append(stored, &mut content, (length + 1 - end).min(1 << 20))?;
        stored = &stored[taken..];
        if content.len() == length && stored.is_empty() {
            return Ok(content);
        } else if content.len() > length || (taken == 0 && content.len() == end) {
            return Err(io::Error::other("a frame is not of the length that it claims"));
        }
    }
}
