//! Many clients on TCP, each on threads of its own.

use std::{
    collections::VecDeque,
    io::{self, ErrorKind, Read},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use crate::{
    conversation::send,
    error::{Code, RequestError},
    server::{Outcome, Provider, Server},
    timed::TimedStream,
};

/// How long the listener rests when no one is waiting to connect.
const ACCEPT_INTERVAL: Duration = Duration::from_millis(10);
/// How long, and for how many at once, a connection that is over stays open.
const LINGER: Duration = Duration::from_secs(2);
const MOST_LINGERING: usize = 64;

/// Connections that have had their last reply. Closing one while its client is still sending would reset it, and the
/// client could lose the error that says why.
#[derive(Default)]
struct Lingering(VecDeque<(TcpStream, Instant)>);

impl Lingering {
    fn add(&mut self, stream: TcpStream) {
        if stream.shutdown(Shutdown::Write).and_then(|()| stream.set_nonblocking(true)).is_ok() {
            self.0.drain(..self.0.len().saturating_sub(MOST_LINGERING - 1));
            self.0.push_back((stream, Instant::now()));
        }
    }

    fn drain(&mut self) {
        self.0.retain(|(stream, since)| {
            let is_open = match io::copy(&mut stream.take(1 << 20), &mut io::sink()) {
                Ok(drained) => drained > 0,
                Err(error) => error.kind() == ErrorKind::WouldBlock,
            };
            is_open && since.elapsed() < LINGER
        });
    }
}

impl<P: Provider> Server<P> {
    /// Serves whoever connects, until the provider [is stopping](Provider::is_stopping). Then it tells its clients so,
    /// finishes their logs and returns.
    pub fn listen(&self, listener: TcpListener) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        let mut lingering = Lingering::default();
        // A client's thread hands its stream back when it is done, to linger.
        let (give_back, given_back) = mpsc::channel();
        // Each client that is being served holds a copy.
        let places = Arc::new(());
        let mut client = 0;
        thread::scope(|scope| {
            while !self.provider.is_stopping() {
                given_back.try_iter().for_each(|stream| lingering.add(stream));
                lingering.drain();
                // Any other error is of one connection, or of a shortage that passes, and must not end the rest.
                let Ok((stream, address)) = listener.accept() else {
                    thread::sleep(ACCEPT_INTERVAL);
                    continue;
                };
                client += 1;
                let most = self.limits.connections;
                if Arc::strong_count(&places) > most {
                    let error = Code::Limit.fatal(format_args!("the server is at its limit of {most} connections"));
                    self.turn_away(client, &stream, &error);
                    lingering.add(stream);
                    continue;
                }
                let place = places.clone();
                let give_back = give_back.clone();
                let serve = move || {
                    let news = self.serve(client, &stream, address);
                    drop(place);
                    self.provider.report(client, &news);
                    _ = give_back.send(stream);
                };
                if let Err(error) = thread::Builder::new().spawn_scoped(scope, serve) {
                    self.provider.report(client, &format!("was dropped: cannot start a thread: {error}"));
                }
            }
        });
        given_back.try_iter().for_each(|stream| lingering.add(stream));
        lingering.drain();
        Ok(())
    }

    fn turn_away(&self, client: u64, mut stream: &TcpStream, error: &RequestError) {
        // A new connection has room for one short line, so this never waits.
        _ = send(&mut stream, &error.reply(0));
        self.provider.report(client, &format!("was turned away: {}", error.message));
    }

    /// Serves one connection to its end, and returns how that came about, as words that follow the client's name.
    fn serve(&self, client: u64, stream: &TcpStream, address: SocketAddr) -> String {
        self.provider.report(client, &format!("connected from {address}"));
        let is_stopping = || self.provider.is_stopping();
        let timed = match TimedStream::new(stream, self.limits.timeout, &is_stopping) {
            Ok(timed) => timed,
            Err(error) => return format!("was dropped: {error}"),
        };
        // Clients share nothing that a panic could leave half changed.
        let converse = AssertUnwindSafe(|| self.serve_client(client, &timed, &timed, &|wait| timed.expect(wait)));
        catch_unwind(converse).map_or_else(|_| "was dropped by a fault in the server".into(), describe)
    }
}

fn describe(Outcome { ticks, refused, first_refusal, failure, log_failure, brain_failure }: Outcome) -> String {
    let parts = [
        Some(format!("{} after tick {ticks}", if failure.is_some() { "was dropped" } else { "left" })),
        failure,
        first_refusal.map(|first| format!("lines refused: {refused}, the first being {first}")),
        log_failure.map(|error| format!("its log is not whole: {error}")),
        brain_failure.map(|error| format!("its brains were not saved: {error}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
