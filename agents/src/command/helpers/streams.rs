//! The standard streams, in forms that do not keep a cancelled command from finishing its files.

use std::{
    io::{self, BufRead, Cursor, Read, Write},
    sync::mpsc::{Receiver, RecvTimeoutError, sync_channel},
    thread,
    time::Duration,
};

use super::signals::is_cancelled;

/// How often a wait looks for a signal.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Standard input. A read cannot be woken, so a thread of its own does the reading, and is left behind.
pub(crate) struct Input {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
}

impl Input {
    pub(crate) fn new() -> io::Result<Self> {
        let (sender, chunks) = sync_channel(1);
        let read = move || {
            let mut input = io::BufReader::with_capacity(64 << 10, io::stdin().lock());
            loop {
                let chunk = input.fill_buf().map(<[u8]>::to_vec);
                input.consume(input.buffer().len());
                if chunk.as_ref().is_ok_and(Vec::is_empty) || sender.send(chunk).is_err() {
                    return;
                }
            }
        };
        thread::Builder::new().name("tercel-input".into()).spawn(read)?;
        Ok(Self { chunks, chunk: Cursor::default() })
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.fill_buf()?.is_empty() {
            if is_cancelled() {
                return Err(io::Error::other("the server is stopping"));
            }
            match self.chunks.recv_timeout(POLL_INTERVAL) {
                Ok(chunk) => self.chunk = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            }
        }
        self.chunk.read(buffer)
    }
}

/// Standard output, with no buffer.
pub(crate) fn stdout() -> impl Write + Send {
    cfg_select! {
        unix => cancellable::Stream::STDOUT,
        _ => io::stdout(),
    }
}

/// Standard error, with no buffer.
pub(crate) fn stderr() -> impl Write {
    cfg_select! {
        unix => cancellable::Stream::STDERR,
        _ => io::stderr(),
    }
}

#[cfg(unix)]
mod cancellable {
    use std::{
        io::{self, ErrorKind, Write},
        os::fd::BorrowedFd,
        sync::atomic::{AtomicBool, Ordering},
        time::{Duration, Instant},
    };

    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    use super::{POLL_INTERVAL, is_cancelled};

    /// How long a cancelled command waits for a reader that takes nothing.
    const STALL_TIMEOUT: Duration = Duration::from_secs(1);

    /// Once the command is cancelled, a reader that has stalled counts as gone.
    pub(super) struct Stream {
        descriptor: BorrowedFd<'static>,
        is_abandoned: &'static AtomicBool,
    }

    static ARE_ABANDONED: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];

    impl Stream {
        pub(super) const STDOUT: Self = Self { descriptor: rustix::stdio::stdout(), is_abandoned: &ARE_ABANDONED[0] };
        pub(super) const STDERR: Self = Self { descriptor: rustix::stdio::stderr(), is_abandoned: &ARE_ABANDONED[1] };
    }

    impl Write for Stream {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            let interval = Timespec::try_from(POLL_INTERVAL).map_err(io::Error::other)?;
            let started = Instant::now();
            while !self.is_abandoned.load(Ordering::Relaxed) {
                if poll(&mut [PollFd::new(&self.descriptor, PollFlags::OUT)], Some(&interval))? > 0 {
                    // A pipe that is ready has room for this much.
                    return Ok(rustix::io::write(self.descriptor, &bytes[..bytes.len().min(libc::PIPE_BUF)])?);
                } else if is_cancelled() && started.elapsed() > STALL_TIMEOUT {
                    self.is_abandoned.store(true, Ordering::Relaxed);
                }
            }
            Err(ErrorKind::BrokenPipe.into())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
}
