//! `tercel serve`: agents for a game in another process.

use std::{
    fs::File,
    io::{self, Write},
    net::{Ipv4Addr, TcpListener},
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{ArgGroup, builder::RangedU64ValueParser};
use tercel::{Brains, LoadError, Loader, Vocabulary, create_log};
use tercel_socket::{BrainStore, Knowledge, Limits, Outcome, Provider, Server};

use crate::{
    Failure,
    brains::{BrainKeeper, BrainOptions},
    logs::unwritten,
    terminal::{Cancellation, counted, load, say},
};

#[derive(clap::Args)]
#[command(group(ArgGroup::new("transport").required(true)))]
pub(crate) struct Options {
    /// A built-in name or a file
    knowledge: PathBuf,
    /// Serve one client, on standard input and output
    #[arg(long, group = "transport")]
    stdio: bool,
    /// Serve clients on TCP, at HOST:PORT or at a PORT of loopback; port 0 takes any that is free
    #[arg(long, value_name = "ADDR", group = "transport", value_parser = address)]
    listen: Option<Address>,
    /// Write a log; with --listen one for each client, numbered as in game-1.log
    #[arg(long, value_name = "LOG")]
    record: Option<PathBuf>,
    #[command(flatten)]
    brains: BrainOptions,
    /// Seed the agents of a client that gives no seed
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Think on this many threads for each client [default: one for each core]
    #[arg(long, value_name = "T", value_parser = up_to(1024))]
    threads: Option<usize>,
    /// The longest line
    #[arg(long, value_name = "BYTES", value_parser = up_to(1 << 30), default_value_t = Limits::default().line_bytes)]
    max_line: usize,
    /// The most agents of one client
    #[arg(long, value_name = "N", value_parser = up_to(1_000_000), default_value_t = Limits::default().agents)]
    max_agents: usize,
    /// The most clients at once
    #[arg(long, value_name = "N", value_parser = up_to(1024), default_value_t = Limits::default().connections)]
    max_connections: usize,
    /// Stop recording a client whose log would grow past this
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u64).range(1024..), default_value_t = Limits::default().log_bytes)]
    max_log: u64,
    /// Drop a client on TCP that takes longer to send a line or to read a reply [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, conflicts_with = "stdio")]
    timeout: Option<Duration>,
}

#[derive(Clone)]
struct Address {
    host: String,
    port: u16,
}

fn address(text: &str) -> Result<Address, String> {
    let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
    let port = port.parse().map_err(|_| "it should be a port from 0 to 65535, such as 7070, or HOST:PORT")?;
    let host = if host.is_empty() { Ipv4Addr::LOCALHOST.to_string() } else { host.trim_matches(['[', ']']).into() };
    Ok(Address { host, port })
}

fn up_to(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let span = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    span.filter(|span| !span.is_zero()).ok_or("it should be a number of seconds above 0")
}

struct Files<'a> {
    options: &'a Options,
    /// Standard input cannot be woken, so with `--stdio` Ctrl-C keeps its usual meaning.
    cancellation: Option<Cancellation>,
}

impl Provider for Files<'_> {
    fn knowledge(&self, vocabulary: &Vocabulary) -> Result<Knowledge, String> {
        let path = &self.options.knowledge;
        let loaded = Loader::new().game(vocabulary.clone()).load(path).map_err(|error| error.to_string())?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Knowledge::new(name, loaded.knowledge, loaded.warnings.iter().map(ToString::to_string).collect()))
    }

    fn game(&self, name: &str) -> Result<Vocabulary, String> {
        crate::list::game(name).map_err(|failure| match failure {
            Failure::Input(text) => text.trim_start_matches("error: ").into(),
            Failure::Output(error) => error.to_string(),
        })
    }

    fn log(&self, client: u64) -> Result<Option<Box<dyn Write + Send + Sync>>, String> {
        let Some(path) = &self.options.record else { return Ok(None) };
        let file = if self.options.stdio {
            create_log(path)
        } else {
            numbered(path).map(|(file, path)| {
                self.report(client, &format!("is recorded to {}", path.display()));
                file
            })
        };
        Ok(Some(Box::new(file.map_err(|error| format!("cannot record to {}: {error}", path.display()))?)))
    }

    fn brains(&self, _client: u64) -> Result<Option<Box<dyn BrainStore>>, String> {
        Ok(Some(Box::new(self.options.brains.keeper().map_err(cause)?)))
    }

    fn report(&self, client: u64, news: &str) {
        // What a client sent must not pass for a line of the server's.
        say(format_args!("client {client} {}", news.replace('\n', "\n    ")));
    }

    fn is_stopping(&self) -> bool {
        self.cancellation.as_ref().is_some_and(Cancellation::is_requested)
    }
}

impl BrainStore for BrainKeeper {
    fn brains(&self) -> Brains {
        self.brains()
    }

    fn is_due(&self, ticks: u64) -> bool {
        self.is_due(ticks)
    }

    fn save(&mut self, brains: &Brains) -> Result<(), String> {
        self.save(brains).map_err(cause)
    }
}

fn cause(error: LoadError) -> String {
    error.to_string().trim_start_matches("error: ").into()
}

/// Makes the first of `game-1.log`, `game-2.log` and so on that does not exist, so that no client's log replaces another.
fn numbered(path: &Path) -> io::Result<(File, PathBuf)> {
    let mut number = 0u64;
    loop {
        number += 1;
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        let path = path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default());
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => return made.map(|file| (file, path)),
        }
    }
}

/// Finds out now, and not when the first client comes, whether numbered logs can be made.
fn check_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Err(io::Error::other("it is a folder; give a file's name in it, such as game.log"));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(folder).map(drop)
}

pub(crate) fn serve(options: &Options) -> Result<(), Failure> {
    // Knowledge that no game could use is the operator's to hear of, not each client's.
    let loaded = load(&Loader::new(), &options.knowledge)?;
    options.brains.open([&loaded.knowledge].into_iter())?;
    let cancellation = options.listen.is_some().then(Cancellation::install);
    let mut server = Server::new(Files { options, cancellation });
    (server.seed, server.threads) = (options.seed, options.threads.unwrap_or(0));
    let limits = &mut server.limits;
    (limits.line_bytes, limits.agents, limits.connections) =
        (options.max_line, options.max_agents, options.max_connections);
    limits.log_bytes = options.max_log;
    limits.timeout = options.timeout.unwrap_or(limits.timeout);
    let Some(address) = &options.listen else { return judge(server.converse(io::stdin(), io::stdout()), options) };

    options.record.iter().try_for_each(|path| check_folder(path).map_err(|error| unwritten(path, error)))?;
    let Address { host, port } = address;
    let unheard = |error| Failure::input(format_args!("cannot listen on {host}:{port}: {error}"));
    let listener = TcpListener::bind((&**host, *port)).map_err(unheard)?;
    let bound = listener.local_addr().map_err(unheard)?;
    if !bound.ip().is_loopback() {
        say(format_args!("warning: {bound} is not loopback, and the protocol has no passwords or encryption"));
    }
    writeln!(io::stdout(), "listening on {bound}")?;
    server.listen(listener).map_err(unheard)
}

fn judge(outcome: Outcome, options: &Options) -> Result<(), Failure> {
    let refused = counted(outcome.refused, "line");
    let faults = [
        outcome.first_refusal.map(|first| format!("refused {refused}, the first being {first}")),
        outcome.failure,
        outcome.brain_failure,
        outcome
            .log_failure
            .zip(options.record.as_ref())
            .map(|(error, path)| format!("cannot record to {}: {error}", path.display())),
    ];
    let faults: Vec<_> = faults.into_iter().flatten().collect();
    if faults.is_empty() { Ok(()) } else { Err(Failure::input(faults.join("\nerror: "))) }
}
