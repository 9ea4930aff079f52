//! Serves the page and its data from one log, and follows that log as it is written.
//!
//! No request names a file. All that is served comes from the log, and from the page that is built into the command.

use std::{
    fmt::Display,
    fs::File,
    path::{Path, PathBuf},
    sync::{Arc, PoisonError, RwLock},
    thread,
    time::Duration,
};

use serde_json::Value;
use tercel::log::Log;

use super::{
    http::{Listener, Request, Response},
    knowledge,
    mind::Detail,
    open_log::OpenLog,
    page,
    shared_file::SharedFile,
};
use crate::command::helpers::{failure::Failure, logs::LogFile, signals};

/// How often the end of the log is looked at.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const MOST_AGENTS: usize = 64;

/// The log that is served now. Another takes its place when a new match is recorded to the same path.
type Current = Arc<RwLock<Arc<OpenLog>>>;

fn current(current: &Current) -> Arc<OpenLog> {
    current.read().unwrap_or_else(PoisonError::into_inner).clone()
}

pub(crate) struct Server {
    url: String,
}

impl Server {
    /// Starts serving. `path` is where a later log may replace this one, unless it is a temporary file.
    pub(crate) fn start(
        file: &LogFile,
        source: SharedFile,
        path: Option<PathBuf>,
        listener: Listener,
    ) -> Result<Self, Failure> {
        let (log, reader) = OpenLog::new(source, 0).map_err(|error| file.fault(error))?;
        let followed: Current = Arc::new(RwLock::new(Arc::new(log)));
        let served = followed.clone();
        let url = listener.url();
        listener
            .answer(move |request| answer(&current(&served), request).unwrap_or_else(|error| error))
            .map_err(Failure::input)?;
        thread::Builder::new()
            .name("tercel-index".into())
            .spawn(move || follow(&followed, reader, path.as_deref()))
            .map_err(Failure::input)?;
        Ok(Self { url })
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    /// Waits for a signal, which the caller must have [caught](signals::catch_all).
    pub(crate) fn serve_until_cancelled(&self) {
        while !signals::is_cancelled() {
            thread::sleep(POLL_INTERVAL);
        }
    }
}

fn follow(followed: &Current, mut reader: Log<SharedFile>, path: Option<&Path>) {
    loop {
        let log = current(followed);
        let successor = match path.filter(|path| log.source().is_replaced_at(path)) {
            Some(path) => File::open(path).ok().map(SharedFile::from),
            None => reader.is_overwritten().then(|| log.source().clone()),
        };
        match successor.map(|source| OpenLog::new(source, log.generation() + 1)) {
            Some(Ok((next, next_reader))) => {
                *followed.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(next);
                reader = next_reader;
            }
            // It may have yet to say what it is of.
            Some(Err(_)) => {}
            None => log.read_on(&mut reader),
        }
        thread::sleep(POLL_INTERVAL);
    }
}

fn failed(error: impl Display) -> Response {
    Response::Error("422 Unprocessable Content", error.to_string())
}

fn answer(log: &OpenLog, request: &Request) -> Result<Response, Response> {
    let word = |name| request.values(name).next().ok_or_else(|| Response::bad_request(format!("It needs `{name}`.")));
    let number = |name| word(name)?.parse().map_err(|_| Response::bad_request(format!("`{name}` must be a number.")));
    let agents = Vec::from_iter(request.values("agent").take(MOST_AGENTS).map(String::from));
    let block = || {
        let ticks = number("from")?..=number("to")?;
        if log.has_block(&ticks) { Ok(ticks) } else { Err(Response::bad_request("The log has no such block.")) }
    };
    let not_found = || Response::Error("404 Not Found", "There is no such thing.".into());
    Ok(Response::Json(match request.path.as_str() {
        "" => return Ok(Response::Page(page::html(&Value::Null))),
        "summary" => log.summary(number("revision")?),
        "events" => log.events(&agents, number("from")?..=number("to")?),
        "lanes" => log.minds(&agents, block()?, Detail::Lanes).map_err(failed)?,
        "memory" => log.minds(&agents, block()?, Detail::Memory).map_err(failed)?,
        "reasons" => log.minds(&agents, block()?, Detail::Reasons).map_err(failed)?,
        "world" => log.world(word("agent")?, block()?).map_err(failed)?,
        "map" => log.map(word("key")?).ok_or_else(not_found)?,
        "knowledge" => knowledge::outline(&log.knowledge(number("key")?).map_err(failed)?),
        "sources" => knowledge::sources(&log.knowledge(number("key")?).map_err(failed)?),
        _ => return Err(not_found()),
    }))
}
