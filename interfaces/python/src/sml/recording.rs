//! The log of one kernel's agents, with a tick for each decision cycle.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use pyo3::prelude::*;
use tercel::{
    LogWriter, create_log,
    log::{About, RecordError, Recorder, Recording},
};

use super::LiveAgent;
use crate::errors::{LogError, SmlError, guarded};

#[pyclass(frozen, module = "tercel._native")]
pub(crate) struct KernelLog {
    /// `None` once it is finished.
    recorder: Mutex<Option<Recorder<LogWriter>>>,
    path: PathBuf,
}

fn failure(path: &Path, cause: impl Display) -> PyErr {
    LogError::new_err(format!("cannot record to {}: {cause}", path.display()))
}

impl KernelLog {
    fn with(&self, work: impl FnOnce(&mut Option<Recorder<LogWriter>>) -> Result<(), RecordError>) -> PyResult<()> {
        let mut recorder = self.recorder.lock().unwrap_or_else(PoisonError::into_inner);
        guarded(|| work(&mut recorder).map_err(|error| failure(&self.path, error)))
    }
}

#[pymethods]
impl KernelLog {
    #[new]
    fn new(path: PathBuf, title: &str) -> PyResult<Self> {
        let mut settings = Recording::default();
        // A cycle is far shorter than a game's tick, and a lab's agent far larger than a game's.
        (settings.ticks_per_write, settings.ticks_per_snapshot) = (32, 4096);
        let file = create_log(&path).map_err(|error| failure(&path, error))?;
        let recorder = Recorder::new(file, &About::new(title), settings).map_err(|error| failure(&path, error))?;
        Ok(Self { recorder: Mutex::new(Some(recorder)), path })
    }

    fn enrol(&self, agent: &LiveAgent, name: &str) -> PyResult<()> {
        let mut state = agent.state()?;
        // From its first edit on, the console keeps this agent and makes no other in its place.
        state.console.edit(|_| ()).map_err(SmlError::new_err)?;
        state.is_recorded = true;
        self.with(|log| log.iter_mut().try_for_each(|log| log.enrol(state.console.agent_as_it_was(), name, name)))
    }

    fn dismiss(&self, agent: &LiveAgent) -> PyResult<()> {
        let mut state = agent.state()?;
        self.with(|log| log.iter_mut().try_for_each(|log| log.dismiss(state.console.agent_as_it_was())))
    }

    fn end_tick(&self, agents: Vec<Bound<'_, LiveAgent>>) -> PyResult<()> {
        let mut states = agents.iter().map(|agent| agent.get().state()).collect::<PyResult<Vec<_>>>()?;
        let agents = states.iter_mut().map(|state| state.console.agent_as_it_was());
        self.with(|log| log.as_mut().map_or(Ok(()), |log| log.end_tick(agents)))
    }

    fn finish(&self) -> PyResult<()> {
        self.with(|log| log.take().map_or(Ok(()), Recorder::finish))
    }
}
