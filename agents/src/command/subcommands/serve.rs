//! `tercel serve`: agents for a game in another process.

use std::{
    io::{self, Write},
    net::{Ipv4Addr, TcpListener},
    path::{Path, PathBuf},
    sync::Mutex,
    time::Duration,
};

use clap::{ArgGroup, builder::RangedU64ValueParser};
use tercel::{Brains, Budget, Loader, LogWriter, Overwrite, Vocabulary};
use tercel_socket::{BrainStore, Knowledge, Limits, Outcome, Provider, Server, refuse};

use crate::command::helpers::{
    brains::{BrainOptions, BrainSaver},
    failure::Failure,
    games,
    knowledge::load,
    logs::{cannot_record, open_for_recording},
    paths::{Outputs, is_same},
    signals, streams,
    terminal::{counted, say},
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
    /// Let --record replace a file that is not a log
    #[arg(long, conflicts_with = "listen")]
    force: bool,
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
    #[command(flatten)]
    budget: BudgetOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Each agent's budget")]
struct BudgetOptions {
    /// The most decisions in one tick
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), default_value_t = Budget::default().decisions)]
    max_decisions: u32,
    /// The most elaboration waves in one tick
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), default_value_t = Budget::default().waves)]
    max_waves: u32,
    /// The most match attempts in one tick
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), default_value_t = Budget::default().matches)]
    max_matches: u64,
    /// The most memory
    #[arg(long, value_name = "MIB", value_parser = up_to(1024), default_value_t = Budget::default().memory >> 20)]
    max_memory: usize,
    /// The most states on the stack
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..), default_value_t = Budget::default().goal_depth)]
    max_goal_depth: u16,
}

impl BudgetOptions {
    fn budget(&self) -> Budget {
        let mut budget = Budget::default();
        budget.decisions = self.max_decisions;
        budget.waves = self.max_waves;
        budget.matches = self.max_matches;
        budget.memory = self.max_memory << 20;
        budget.goal_depth = self.max_goal_depth;
        budget
    }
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

/// Gives the server the knowledge, the logs and the brains that the options name.
struct FileProvider<'a> {
    options: &'a Options,
    /// With `--stdio`, the log, until the client says `hello`.
    log: Mutex<Option<LogWriter>>,
}

impl Provider for FileProvider<'_> {
    fn knowledge(&self, vocabulary: &Vocabulary) -> Result<Knowledge, String> {
        let path = &self.options.knowledge;
        let loaded = Loader::new().game(vocabulary.clone()).load(path).map_err(|error| error.to_string())?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Knowledge::new(name, loaded.knowledge, loaded.warnings.iter().map(ToString::to_string).collect()))
    }

    fn game(&self, name: &str) -> Result<Vocabulary, String> {
        games::find(name).map_err(cause)
    }

    fn log(&self, client: u64) -> Result<Option<Box<dyn Write + Send + Sync>>, String> {
        let Some(path) = &self.options.record else { return Ok(None) };
        if self.options.stdio {
            return Ok(self.log.lock().map_err(|error| error.to_string())?.take().map(|log| Box::new(log) as _));
        }
        let (log, path) = open_numbered_log(path, self.options.brains.path())
            .map_err(|error| cause(cannot_record(path.as_path(), error)))?;
        self.report(client, &format!("is recorded to {}", path.display()));
        Ok(Some(Box::new(log)))
    }

    fn brains(&self, _client: u64) -> Result<Option<Box<dyn BrainStore>>, String> {
        Ok(Some(Box::new(self.options.brains.saver().map_err(cause)?)))
    }

    fn report(&self, client: u64, news: &str) {
        // What a client sent must not pass for a line of the server's.
        say(format_args!("client {client} {}", news.replace('\n', "\n    ")));
    }

    fn is_stopping(&self) -> bool {
        signals::is_cancelled()
    }
}

impl BrainStore for BrainSaver {
    fn brains(&self) -> Brains {
        self.brains()
    }

    fn is_due(&self, ticks: u64) -> bool {
        self.is_due(ticks)
    }

    fn save(&mut self, brains: &Brains) -> Result<(), String> {
        self.save(brains).map_err(cause)
    }

    fn finish(&mut self, brains: &Brains) -> Result<(), String> {
        self.finish(brains).map_err(cause)
    }
}

/// A failure in words for a client.
fn cause(failure: impl Into<Failure>) -> String {
    match failure.into() {
        Failure::Input(text) => text.trim_start_matches("error: ").into(),
        Failure::Output(error) => error.to_string(),
    }
}

/// Makes the first of `game-1.log`, `game-2.log` and so on that does not exist, so that no client's log replaces another.
fn open_numbered_log(path: &Path, brains: Option<&Path>) -> io::Result<(LogWriter, PathBuf)> {
    let mut number = 0u64;
    loop {
        number += 1;
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        let path = path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default());
        if brains.is_some_and(|brains| is_same(brains, &path)) {
            continue;
        }
        match LogWriter::open(&path, Overwrite::Nothing) {
            Err(error) if matches!(error.kind(), io::ErrorKind::AlreadyExists | io::ErrorKind::ResourceBusy) => {}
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
    // An error that is the same for every game is reported once, here, and not to each client.
    let loaded = load(&Loader::new(), &options.knowledge)?;
    let outputs = Outputs::new(&[("--record", options.record.as_deref()), ("--brain", options.brains.path())])?;
    options.brains.open([&loaded.knowledge].into_iter())?;
    signals::catch_all();
    let log = options.record.as_ref().filter(|_| options.stdio).map(|path| open_for_recording(path, options.force));
    let log = log.transpose().map_err(|failure| {
        let cause = cause(failure);
        // The game that started this may not be reading standard error.
        _ = refuse(streams::stdout(), &cause);
        Failure::input(cause)
    })?;
    outputs.protect(&loaded.files)?;
    let mut server = Server::new(FileProvider { options, log: Mutex::new(log) });
    server.seed = options.seed;
    server.threads = options.threads.unwrap_or(0);
    let limits = &mut server.limits;
    limits.line_bytes = options.max_line;
    limits.agents = options.max_agents;
    limits.connections = options.max_connections;
    limits.log_bytes = options.max_log;
    limits.budget = options.budget.budget();
    limits.timeout = options.timeout.unwrap_or(limits.timeout);
    let Some(address) = &options.listen else {
        return check_outcome(server.converse(streams::Input::new()?, streams::stdout()), options);
    };

    if let Some(path) = &options.record {
        check_folder(path).map_err(|error| cannot_record(path.as_path(), error))?;
    }
    let Address { host, port } = address;
    let cannot_listen = |error| Failure::input(format_args!("cannot listen on {host}:{port}: {error}"));
    let listener = TcpListener::bind((&**host, *port)).map_err(cannot_listen)?;
    let bound = listener.local_addr().map_err(cannot_listen)?;
    if !bound.ip().is_loopback() {
        say(format_args!("warning: {bound} is not loopback, and the protocol has no passwords or encryption"));
    }
    writeln!(io::stdout(), "listening on {bound}")?;
    server.listen(listener).map_err(cannot_listen)
}

/// Fails if anything went wrong with the one client of `--stdio`.
fn check_outcome(outcome: Outcome, options: &Options) -> Result<(), Failure> {
    let refused = counted(outcome.refused, "line");
    let faults = [
        outcome.first_refusal.map(|first| format!("refused {refused}, the first being {first}")),
        // To be ended by a signal is no fault.
        outcome.failure.filter(|_| !signals::is_cancelled()),
        outcome.brain_failure,
        outcome
            .log_failure
            .zip(options.record.as_ref())
            .map(|(error, path)| format!("cannot record to {}: {error}", path.display())),
    ];
    let faults: Vec<_> = faults.into_iter().flatten().collect();
    if faults.is_empty() { Ok(()) } else { Err(Failure::input(faults.join("\nerror: "))) }
}
