//! Scenarios, played without the interpreter's lock.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use pyo3::{exceptions::PyValueError, prelude::*};
use serde_json::Value;
use tercel::{
    Game, Session, create_log,
    report::{EventHistory, Results},
    scenario::{self, AnyGame, MAX_PLAYERS},
};

use crate::{
    errors::{GameError, InternalError, LogError, guarded, load_error},
    knowledge::Compiled,
    roster::thread_pool,
    values::{to_python, to_value},
};

/// How long Ctrl-C may go unnoticed.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

#[pyclass(frozen, module = "tercel._native")]
pub(crate) struct Scenario {
    scenario: scenario::Scenario,
    is_cancelled: AtomicBool,
}

struct Match<'a> {
    stage: &'a Scenario,
    names: &'a [String],
    seed: u64,
    ticks: u64,
    record: Option<&'a Path>,
    is_interrupted: &'a AtomicBool,
}

impl Match<'_> {
    fn run(self, mut session: Session<AnyGame>) -> PyResult<Value> {
        let Self { stage, names, seed, ticks, record, is_interrupted } = self;
        let scenario = &*stage.scenario.name;
        let started = Instant::now();
        let mut history = EventHistory::default();
        let unwritten = |cause: &dyn Display| {
            LogError::new_err(format!("cannot record to {}: {cause}", record.unwrap_or(Path::new("")).display()))
        };
        if let Some(path) = record {
            let file = create_log(path).map_err(|error| unwritten(&error))?;
            session.record(file, scenario, names, stage.scenario.recording()).map_err(|error| unwritten(&error))?;
        }
        let is_stopped = || is_interrupted.load(Ordering::Relaxed) || stage.is_cancelled.load(Ordering::Relaxed);
        while session.ticks() < ticks && !session.is_over() && session.recording_error().is_none() && !is_stopped() {
            session.tick();
            history.record(&session);
        }
        session.finish_recording().map_err(|error| unwritten(&error))?;
        if let Some(fault) = session.game().fault() {
            return Err(GameError::new_err(format!("tick {}: {fault}", session.ticks())));
        } else if is_stopped() {
            return Err(GameError::new_err("the match was cancelled"));
        }
        let seconds = started.elapsed().as_secs_f64();
        to_value(Results::new(scenario, seed, seconds, &session, names, &history))
    }
}

#[pymethods]
impl Scenario {
    #[new]
    fn new(source: PathBuf, map: Option<PathBuf>, players: Vec<PathBuf>, count: Option<usize>) -> PyResult<Self> {
        if count.is_some_and(|count| !(1..=MAX_PLAYERS).contains(&count)) {
            return Err(PyValueError::new_err(format!("`count` is from 1 to {MAX_PLAYERS}")));
        }
        guarded(|| {
            let mut scenario = scenario::Scenario::load_on(source, map.as_deref()).map_err(load_error)?;
            scenario.override_players(&players, count);
            Ok(Self { scenario, is_cancelled: AtomicBool::new(false) })
        })
    }

    #[getter]
    fn players(&self) -> Vec<PathBuf> {
        self.scenario.players.clone()
    }

    #[getter]
    fn files(&self) -> Vec<PathBuf> {
        self.scenario.files()
    }

    fn vocabulary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &guarded(|| to_value(self.scenario.vocabulary()))?)
    }

    /// Ends its matches on every thread, now and from now on.
    fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// `players` has a name and knowledge for each of its [`players`](Self::players).
    fn play<'py>(
        &self,
        py: Python<'py>,
        players: Vec<(String, PyRef<'py, Compiled>)>,
        seed: u64,
        ticks: Option<u64>,
        threads: usize,
        record: Option<PathBuf>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let seated = players.iter().cycle().take(self.scenario.count.unwrap_or(players.len()));
        let knowledge: Vec<_> = seated.map(|(_, compiled)| compiled.0.clone()).collect();
        let names: Vec<_> = players.iter().map(|(name, _)| name.clone()).collect();
        let ticks = ticks.unwrap_or(self.scenario.ticks);
        let is_interrupted = &AtomicBool::new(false);
        let game = Match { stage: self, names: &names, seed, ticks, record: record.as_deref(), is_interrupted };
        let play = || guarded(|| game.run(self.scenario.start(&knowledge, seed).map_err(load_error)?));
        let report = py.detach(|| {
            // Python takes signals only on its main thread, so this one waits and looks for them.
            thread_pool(threads)?.in_place_scope(|scope| {
                let (sender, receiver) = mpsc::channel();
                scope.spawn(move |_| _ = sender.send(play()));
                loop {
                    match receiver.recv_timeout(SIGNAL_INTERVAL) {
                        Ok(report) => return report,
                        Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                            .inspect_err(|_| is_interrupted.store(true, Ordering::Relaxed))?,
                        Err(error) => return Err(InternalError::new_err(error.to_string())),
                    }
                }
            })
        })?;
        to_python(py, &report)
    }
}
