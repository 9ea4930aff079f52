//! The files that commands write whole: pages, exports, operator files and what agents have learned.
//!
//! Each ends in a checksum of all that comes before it. That is how a command knows its own unedited output, which is
//! all that it replaces without `--force`.

use std::{
    fmt::Display,
    fs::File,
    io::{self, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use tercel::{LogWriter, Overwrite, Replacement};
use xxhash_rust::xxh3::Xxh3;

use super::{failure::Failure, paths::is_descriptor};

/// A kind of output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Page,
    Export,
    Operators,
    Rules,
    LearnedValues,
    /// It has no place for a checksum, so only `--force` replaces one.
    Database,
}

impl Kind {
    fn writer(self) -> &'static str {
        match self {
            Self::Page => "`tercel view`",
            Self::Export => "`tercel export -o`",
            Self::Operators => "`tercel mimic`",
            Self::Rules | Self::LearnedValues => "`--save`",
            Self::Database => "`--export-memory`",
        }
    }

    /// How a file with this checksum ends. Its length does not depend on the checksum.
    fn ending(self, checksum: u64) -> String {
        let words =
            format!("{} replaces this file only while it is unedited. Checksum: {checksum:016x}", self.writer());
        match self {
            Self::Page => format!("<!-- {words} -->\n"),
            // JSON has no comments, so it is the last field of the last record.
            Self::Export => format!(",\"checksum\":\"{checksum:016x}\"}}\n"),
            Self::Operators | Self::LearnedValues => format!("// {words}\n"),
            Self::Rules => format!("# {words}\n"),
            Self::Database => String::new(),
        }
    }

    fn is_unedited(self, mut file: File) -> io::Result<bool> {
        let Some(length) = file.metadata()?.len().checked_sub(self.ending(0).len() as u64) else { return Ok(false) };
        let mut writer = ChecksumWriter { out: io::sink(), hasher: Xxh3::new() };
        let mut ending = Vec::new();
        io::copy(&mut (&file).take(length), &mut writer)?;
        file.seek(SeekFrom::Start(length))?;
        file.read_to_end(&mut ending)?;
        Ok(ending == self.ending(writer.hasher.digest()).as_bytes())
    }
}

/// A writer that keeps a checksum of what goes through it.
struct ChecksumWriter<W> {
    out: W,
    hasher: Xxh3,
}

impl<W: Write> Write for ChecksumWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.out.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// A path that has been checked to be free for an output.
pub(crate) struct Output {
    path: PathBuf,
    kind: Kind,
    is_forced: bool,
    is_stream: bool,
}

impl Output {
    /// Checks that the path can be written, before any time is spent on the work. Nothing is changed yet.
    pub(crate) fn check(path: &Path, kind: Kind, is_forced: bool) -> Result<Self, Failure> {
        let is_special = is_descriptor(path) || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        let is_stream = is_special && matches!(kind, Kind::Page | Kind::Export);
        let output = Self { path: path.into(), kind, is_forced, is_stream };
        if let Some(folder) = path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
            return Err(output.failure(format_args!("there is no folder {}", folder.display())));
        } else if path.is_dir() {
            return Err(output.failure("it is a folder"));
        } else if !is_stream {
            output.may_replace().map_err(|cause| output.failure(cause))?;
            Replacement::new(path).map_err(|error| output.failure(error))?;
        }
        Ok(output)
    }

    /// Whether it is a pipe, a device or a stream such as `/dev/stdout`, which takes the bytes as they come, with no checksum.
    pub(crate) fn is_stream(&self) -> bool {
        self.is_stream
    }

    fn failure(&self, cause: impl Display) -> Failure {
        Failure::input(format_args!("cannot write {}: {cause}", self.path.display()))
    }

    fn may_replace(&self) -> Result<(), String> {
        let unreadable = |error| format!("it cannot be read, so it was left alone: {error}");
        let old = match self.path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            old => old.map_err(unreadable)?,
        };
        if !old.is_file() {
            return Err("it is not an ordinary file".into());
        } else if let Err(error) = LogWriter::open(&self.path, Overwrite::Anything)
            && error.kind() == ErrorKind::ResourceBusy
        {
            return Err("a log is being recorded to it, so it was left alone".into());
        } else if self.is_forced {
            return Ok(());
        }
        let cause = if old.permissions().readonly() {
            "it is read-only".into()
        } else if self.kind == Kind::Database && old.len() > 0 {
            "it exists".into()
        } else {
            if old.len() == 0
                || File::open(&self.path).and_then(|file| self.kind.is_unedited(file)).map_err(unreadable)?
            {
                return Ok(());
            }
            format!("it is not an unedited output of {}", self.kind.writer())
        };
        Err(format!("{cause}, so it was left alone; --force replaces it"))
    }

    /// Writes text that ends with a whole line.
    pub(crate) fn write_text(&self, text: &str) -> Result<(), Failure> {
        self.write(|out| Ok(out.write_all(text.as_bytes())?))
    }

    /// Writes what `fill` gives. Unless it is a stream, that is whole or not at all.
    pub(crate) fn write(&self, fill: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<(), Failure> {
        let written = if self.is_stream { self.stream(fill) } else { self.replace(fill) };
        written.map_err(|failure| match failure {
            Failure::Output(error) if error.kind() != ErrorKind::BrokenPipe => self.failure(error),
            other => other,
        })
    }

    fn stream(&self, fill: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<(), Failure> {
        let mut out = BufWriter::new(File::options().append(true).open(&self.path)?);
        fill(&mut out)?;
        Ok(out.flush()?)
    }

    fn replace(&self, fill: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<(), Failure> {
        let mut buffered = BufWriter::new(ChecksumWriter { out: Replacement::new(&self.path)?, hasher: Xxh3::new() });
        fill(&mut buffered)?;
        let ChecksumWriter { mut out, hasher } = buffered.into_inner().map_err(io::Error::from)?;
        out.write_all(self.kind.ending(hasher.digest()).as_bytes())?;
        // Someone may have written the file while the work went on. Neither theirs nor this is thrown away.
        match self.may_replace() {
            Ok(()) => Ok(out.commit()?),
            Err(_) => Err(self.failure(format_args!(
                "it was changed while the command ran, so it was left alone\nnote: the output is in {}",
                out.keep_beside()?.display()
            ))),
        }
    }
}
