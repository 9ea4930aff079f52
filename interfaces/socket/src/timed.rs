//! A TCP stream that gives up on a client that stalls.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::TcpStream,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use crate::conversation::Wait;

/// How often a wait looks at its deadline, and at whether the server is stopping.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// One who never says `hello` is no game, and should not keep a game's place for long.
const HELLO_TIMEOUT: Duration = Duration::from_secs(30);

/// A deadline is for a whole line, so a client cannot hold on by sending or taking a byte now and then.
pub(crate) struct TimedStream<'a> {
    stream: &'a TcpStream,
    is_stopping: &'a (dyn Fn() -> bool + Sync),
    timeout: Duration,
    connected: Instant,
    /// What is being waited for, and since when.
    wait: Mutex<(Wait, Instant)>,
}

impl<'a> TimedStream<'a> {
    pub(crate) fn new(
        stream: &'a TcpStream,
        timeout: Duration,
        is_stopping: &'a (dyn Fn() -> bool + Sync),
    ) -> io::Result<Self> {
        // On some systems it inherits the listener's mode.
        stream.set_nonblocking(false)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(POLL_INTERVAL))?;
        stream.set_write_timeout(Some(POLL_INTERVAL))?;
        let connected = Instant::now();
        Ok(Self { stream, is_stopping, timeout, connected, wait: Mutex::new((Wait::Hello, connected)) })
    }

    pub(crate) fn expect(&self, wait: Wait) {
        let since = if let Wait::Hello = wait { self.connected } else { Instant::now() };
        *self.wait.lock().unwrap_or_else(PoisonError::into_inner) = (wait, since);
    }

    fn check(&self) -> io::Result<()> {
        let (wait, since) = *self.wait.lock().unwrap_or_else(PoisonError::into_inner);
        let (limit, what) = match wait {
            Wait::Hello => (self.timeout.min(HELLO_TIMEOUT), "no `hello` was accepted"),
            Wait::Request => (self.timeout, "no whole line came"),
            Wait::Reply => (self.timeout, "the reply was not read"),
        };
        if (self.is_stopping)() {
            Err(io::Error::other("the server is stopping"))
        } else if since.elapsed() >= limit {
            Err(io::Error::new(ErrorKind::TimedOut, format!("{what} within {} s", limit.as_secs_f64())))
        } else {
            Ok(())
        }
    }
}

fn is_pause(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}

impl Read for &TimedStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            self.check()?;
            match { self.stream }.read(buffer) {
                Err(error) if is_pause(&error) => {}
                result => return result,
            }
        }
    }
}

/// It tries before it checks, so that a client is still told that the server is stopping.
impl Write for &TimedStream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match { self.stream }.write(bytes) {
                Err(error) if is_pause(&error) => self.check()?,
                Ok(written) if written < bytes.len() => return self.check().map(|()| written),
                result => return result,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
