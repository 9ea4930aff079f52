//! A [`json::JsonRoster`] behind a lock, so that any Python thread may use it.

use std::{
    collections::HashMap,
    path::PathBuf,
    process,
    sync::{
        LockResult, Mutex, MutexGuard, TryLockError,
        atomic::{AtomicU32, Ordering},
    },
};

use pyo3::{
    exceptions::{PyOSError, PyValueError},
    prelude::*,
    sync::MutexExt,
    types::PyList,
};
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::Value;
use tercel::{
    BrainFile, Status, Until, create_log, fork_safe,
    json::{self, RosterError},
};

use crate::{
    commands::commands_to_python,
    errors::{AgentError, InternalError, SensorError, guarded, load_error, roster_error},
    functions::is_inside_function,
    knowledge::Compiled,
    values::{from_python, parse, to_python, to_value},
};

/// With 0, a thread for each core.
pub(crate) fn thread_pool(threads: usize) -> PyResult<ThreadPool> {
    ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| PyOSError::new_err(error.to_string()))
}

struct State {
    agents: json::JsonRoster,
    /// What agents have been told and have yet to think on. A snapshot leaves it out, but a pickle must not.
    unread: HashMap<String, Value>,
    /// The same goes for the world that they share.
    world: Value,
    brain_file: Option<BrainFile>,
}

#[pyclass(frozen, module = "tercel._native")]
pub(crate) struct JsonRoster {
    state: Mutex<State>,
    /// The last process in which the lock was known not to be held by a thread of another.
    process: AtomicU32,
}

fn work_on<T>(
    locked: LockResult<MutexGuard<'_, State>>,
    work: impl FnOnce(&mut State) -> Result<T, RosterError>,
) -> PyResult<T> {
    let mut state = locked.map_err(|_| InternalError::new_err("an earlier fault left these agents unusable"))?;
    // The guard moves inside, so that a panic poisons it.
    guarded(move || work(&mut state).map_err(roster_error))
}

fn read_sensors(name: &str, sensors: &Bound<'_, PyAny>) -> PyResult<Value> {
    from_python(sensors).map_err(|cause| SensorError::new_err(format!("in what `{name}` senses, {cause}")))
}

impl JsonRoster {
    /// A forked child has only the thread that forked, so a lock that another held then would be waited for for ever.
    /// The interpreter's lock keeps the child's own threads from doing this at the same time.
    fn state(&self, _py: Python<'_>) -> PyResult<&Mutex<State>> {
        if is_inside_function() {
            return Err(AgentError::new_err("a function that a rule calls cannot use an agent"));
        } else if self.process.load(Ordering::Relaxed) != process::id() {
            if let Err(TryLockError::WouldBlock) = self.state.try_lock() {
                return Err(AgentError::new_err("another thread was using these agents when this process was forked"));
            }
            self.process.store(process::id(), Ordering::Relaxed);
        }
        Ok(&self.state)
    }

    /// For short work, which keeps the interpreter.
    fn with_state<T>(&self, py: Python<'_>, work: impl FnOnce(&mut State) -> Result<T, RosterError>) -> PyResult<T> {
        work_on(self.state(py)?.lock_py_attached(py), work)
    }

    /// For long work: the interpreter is released, so that other Python threads run meanwhile.
    fn with_state_detached<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut State) -> Result<T, RosterError> + Send,
    ) -> PyResult<T> {
        let state = self.state(py)?;
        py.detach(|| work_on(state.lock(), |state| fork_safe(|| work(state))))
    }
}

#[pymethods]
impl JsonRoster {
    #[new]
    fn new(
        vocabulary: &Bound<'_, PyAny>,
        seed: u64,
        budget: &Bound<'_, PyAny>,
        until: &str,
        pending: Vec<String>,
    ) -> PyResult<Self> {
        let until = match until {
            "settled" => Until::Settled,
            "output" => Until::Output,
            _ => return Err(PyValueError::new_err(format!("`until` is 'settled' or 'output', not '{until}'"))),
        };
        let agents = json::JsonRoster::new(parse(vocabulary, "the vocabulary")?, seed);
        let mut agents = agents.with_budget(parse(budget, "the budget")?).with_until(until);
        for command in &pending {
            agents.leave_pending(command).map_err(roster_error)?;
        }
        let state = State { agents, unread: HashMap::new(), world: Value::Null, brain_file: None };
        Ok(Self { state: Mutex::new(state), process: process::id().into() })
    }

    fn add(&self, py: Python<'_>, name: &str, knowledge: &Compiled, title: &str, seed: Option<u64>) -> PyResult<()> {
        self.with_state(py, |state| state.agents.add(name, &knowledge.0, title, seed))
    }

    fn restore(
        &self,
        py: Python<'_>,
        name: &str,
        knowledge: &Compiled,
        title: &str,
        snapshot: &[u8],
        adapt: bool,
    ) -> PyResult<()> {
        self.with_state_detached(py, |state| state.agents.restore(name, &knowledge.0, title, snapshot, adapt))
    }

    fn snapshot(&self, py: Python<'_>, name: &str) -> PyResult<Vec<u8>> {
        self.with_state_detached(py, |state| state.agents.snapshot(name).map(String::into_bytes))
    }

    fn shared_snapshot(&self, py: Python<'_>, only: Option<&str>) -> PyResult<Vec<u8>> {
        self.with_state_detached(py, |state| state.agents.shared_snapshot(only).map(String::into_bytes))
    }

    fn restore_shared(&self, py: Python<'_>, snapshot: &[u8]) -> PyResult<()> {
        self.with_state_detached(py, |State { agents, brain_file, .. }| {
            agents.restore_shared(snapshot)?;
            if let Some(file) = brain_file {
                file.resume(agents.brains());
            }
            Ok(())
        })
    }

    fn stopped(&self, py: Python<'_>, name: &str) -> PyResult<Option<String>> {
        self.with_state(py, |state| state.agents.stopped(name))
    }

    fn rate(&self, py: Python<'_>, name: &str) -> PyResult<f64> {
        self.with_state(py, |state| Ok(state.agents.agent(name)?.pace().rate()))
    }

    fn frame_budget(&self, py: Python<'_>) -> PyResult<Option<u64>> {
        self.with_state(py, |state| Ok(state.agents.frame_budget()))
    }

    fn unread<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.with_state(py, |state| Ok(state.unread.get(name).cloned().unwrap_or_default()))?)
    }

    fn remove(&self, py: Python<'_>, name: &str) -> PyResult<()> {
        self.with_state(py, |state| {
            state.agents.remove(name)?;
            state.unread.remove(name);
            Ok(())
        })
    }

    fn reload(&self, py: Python<'_>, name: &str, knowledge: &Compiled) -> PyResult<()> {
        self.with_state_detached(py, |state| state.agents.reload(name, &knowledge.0))
    }

    fn set_rate(&self, py: Python<'_>, name: &str, rate: f64) -> PyResult<()> {
        self.with_state(py, |state| state.agents.set_rate(name, rate))
    }

    fn set_frame_budget(&self, py: Python<'_>, work: Option<u64>) -> PyResult<()> {
        self.with_state(py, |state| {
            state.agents.set_frame_budget(work);
            Ok(())
        })
    }

    fn sense(&self, py: Python<'_>, name: &str, sensors: &Bound<'_, PyAny>) -> PyResult<()> {
        let sensors = read_sensors(name, sensors)?;
        self.with_state(py, |state| {
            state.agents.sense(name, &sensors)?;
            state.unread.insert(name.into(), sensors);
            Ok(())
        })
    }

    /// Gives the names of those who had a turn.
    fn step(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with_state_detached(py, |State { agents, unread, .. }| {
            agents.step();
            let has_thought = |name: &str| agents.has_thought(name) == Ok(true);
            unread.retain(|name, _| !has_thought(name));
            Ok(agents.names().filter(|name| has_thought(name)).map(String::from).collect())
        })
    }

    /// Senses, if there are sensors, and gives the commands of that turn.
    fn step_one<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        sensors: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyList>> {
        let sensors = sensors.map(|sensors| read_sensors(name, sensors)).transpose()?;
        let commands = self.with_state_detached(py, |State { agents, unread, .. }| {
            sensors.iter().try_for_each(|sensors| agents.sense(name, sensors))?;
            agents.step_one(name)?;
            unread.remove(name);
            agents.commands(name).map(<[_]>::to_vec)
        });
        commands_to_python(py, &commands?)
    }

    fn commands<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyList>> {
        commands_to_python(py, &self.with_state(py, |state| state.agents.commands(name).map(<[_]>::to_vec))?)
    }

    fn stack<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        self.with_state(py, |state| state.agents.stack(name))?.into_pyobject(py)
    }

    fn speech(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        self.with_state(py, |state| state.agents.speech(name).map(String::from))
    }

    fn notices(&self, py: Python<'_>) -> PyResult<Vec<(String, String)>> {
        self.with_state(py, |state| Ok(state.agents.notices().map(|(name, text)| (name.into(), text.into())).collect()))
    }

    fn answer(&self, py: Python<'_>, name: &str, command: &str, is_complete: bool) -> PyResult<bool> {
        let status = if is_complete { Status::Complete } else { Status::Error };
        self.with_state(py, |state| state.agents.answer(name, command, status))
    }

    fn fail(&self, py: Python<'_>, name: &str, command: &str, reason: &str) -> PyResult<bool> {
        self.with_state(py, |state| state.agents.fail(name, command, reason))
    }

    fn send(&self, py: Python<'_>, name: &str, event: &str, values: &Bound<'_, PyAny>) -> PyResult<()> {
        let unfit = |cause| SensorError::new_err(format!("in the event `{event}` for `{name}`, {cause}"));
        let values = from_python(values).map_err(unfit)?;
        self.with_state(py, |state| state.agents.send(name, event, &values))
    }

    fn share(&self, py: Python<'_>, world: &Bound<'_, PyAny>) -> PyResult<()> {
        let world = from_python(world).map_err(|cause| SensorError::new_err(format!("in the world, {cause}")))?;
        self.with_state_detached(py, |state| {
            state.agents.share(&world)?;
            state.world = world;
            Ok(())
        })
    }

    fn world<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.with_state(py, |state| Ok(state.world.clone()))?)
    }

    fn team(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        self.with_state(py, |state| state.agents.team_of(name).map(String::from))
    }

    fn set_team(&self, py: Python<'_>, name: &str, team: &str) -> PyResult<()> {
        self.with_state(py, |state| state.agents.set_team(name, team))
    }

    fn team_variables<'py>(&self, py: Python<'py>, team: &str) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.with_state(py, |state| Ok(state.agents.team_variables(team).into()))?)
    }

    fn set_team_variable(&self, py: Python<'_>, team: &str, variable: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let value = parse(value, &format!("the value for `{variable}`"))?;
        self.with_state(py, |state| state.agents.set_team_variable(team, variable, &value))
    }

    fn set_trait(&self, py: Python<'_>, name: &str, which: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let value = parse(value, &format!("the value for `{which}`"))?;
        self.with_state(py, |state| state.agents.set_trait(name, which, &value))
    }

    fn value<'py>(&self, py: Python<'py>, name: &str, definition: &str) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.with_state(py, |state| state.agents.value(name, definition))?)
    }

    fn instruct(&self, py: Python<'_>, name: &str, feedback: &Bound<'_, PyAny>) -> PyResult<()> {
        let feedback = parse(feedback, "the feedback")?;
        self.with_state(py, |state| state.agents.instruct(name, feedback))
    }

    fn brains<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &to_value(self.with_state(py, |state| Ok(state.agents.brains().clone()))?)?)
    }

    fn set_brains(&self, py: Python<'_>, brains: &Bound<'_, PyAny>) -> PyResult<()> {
        let brains = parse(brains, "the brains")?;
        self.with_state(py, |state| {
            state.agents.set_brains(brains);
            Ok(())
        })
    }

    fn open_brains(&self, py: Python<'_>, path: PathBuf, are_frozen: bool) -> PyResult<()> {
        let file = py.detach(|| BrainFile::open(path)).map_err(load_error)?;
        let mut brains = file.brains().clone();
        brains.are_frozen = are_frozen;
        self.with_state(py, |state| {
            state.agents.set_brains(brains);
            state.brain_file = Some(file);
            Ok(())
        })
    }

    fn save_brains(&self, py: Python<'_>) -> PyResult<()> {
        let saved = self.with_state_detached(py, |State { agents, brain_file, .. }| {
            let unopened = || RosterError::Argument("no file of brains has been opened".into());
            Ok(brain_file.as_mut().ok_or_else(unopened)?.save(agents.brains()))
        });
        saved?.map_err(load_error)
    }

    fn why<'py>(&self, py: Python<'py>, name: &str, operator: Option<&str>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &to_value(self.with_state_detached(py, |state| state.agents.why(name, operator))?)?)
    }

    fn record(&self, py: Python<'_>, path: PathBuf, title: &str) -> PyResult<()> {
        let placed = |cause| RosterError::Log(format!("cannot record to {}: {cause}", path.display()));
        self.with_state_detached(py, |state| state.agents.record(|| create_log(&path), title).map_err(placed))
    }

    fn finish_recording(&self, py: Python<'_>) -> PyResult<()> {
        self.with_state_detached(py, |state| state.agents.finish_recording())
    }
}
