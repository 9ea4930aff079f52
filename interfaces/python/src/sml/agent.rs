//! A [`Console`], run from one moment that Python must see to the next.

use std::{
    sync::{
        Arc, Mutex, MutexGuard, TryLockError,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use pyo3::prelude::*;
use scoped_tls_hkt::scoped_thread_local;
use tercel::{
    Console, Controls, HostFunctions, Phase, Resource, Status, Stop, Stride, Symbol, WorkingMemory,
    console::{Request, RuleChange, TraceText, Unit},
};

use super::{
    input::{Change, apply},
    output::{Changes, KnownOutput},
};
use crate::errors::{InternalError, SmlError, guarded};

/// Python gets a turn after so many phases, for its signals and its other threads.
const MOST_PHASES: u32 = 500;

scoped_thread_local!(
    /// The working memory of the agent whose rule is calling Python.
    static FIRING: for<'a> WorkingMemory<'a>
);

#[pyclass(frozen, module = "tercel._native")]
pub(crate) struct LiveAgent {
    state: Mutex<State>,
    /// Whether a rule has called Python, which may have changed what it wants to see.
    has_called: Arc<AtomicBool>,
    text: TraceText,
}

pub(super) struct State {
    pub(super) console: Console,
    pub(super) is_recorded: bool,
    output: KnownOutput,
    /// How many rules the agent had before the last stride.
    rules: usize,
    /// How many chunks it has learned in all.
    chunks: usize,
}

/// A command's text and error, its warnings, the rules that it added (true) or removed, its request, and its length.
type Reply = (String, Option<String>, Vec<String>, Vec<(bool, String)>, Option<RequestFields>, usize);

/// `run`, `stop` or `restart`; whether it is for one agent; and a run's unit, count, interleave and flag for updates.
type RequestFields = (&'static str, bool, Option<(u8, Option<u64>, Option<u8>, Option<bool>)>);

/// A rule's name, and the text up to the end of its firing.
type Firing = (String, String);

/// SML's number for a step size.
fn unit_number(unit: Unit) -> u8 {
    match unit {
        Unit::Phase => 0,
        Unit::Elaboration => 1,
        Unit::Decision => 2,
        Unit::Output => 3,
    }
}

fn request_fields(request: Request) -> RequestFields {
    match request {
        Request::Run(run) => {
            let fields = (unit_number(run.unit), run.count, run.interleave.map(unit_number), run.updates);
            ("run", run.is_alone, Some(fields))
        }
        Request::Stop { is_alone } => ("stop", is_alone, None),
        Request::Restart => ("restart", true, None),
    }
}

impl LiveAgent {
    /// Python's own lock keeps other threads out, so one that finds this held is inside one of the agent's firings.
    pub(super) fn state(&self) -> PyResult<MutexGuard<'_, State>> {
        self.state.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                SmlError::new_err("this cannot be done while one of the agent's rules is firing")
            }
            TryLockError::Poisoned(_) => InternalError::new_err("an earlier fault left this agent unusable"),
        })
    }

    /// The guard moves inside, so that a panic poisons it.
    fn with<T>(&self, work: impl FnOnce(&mut State) -> PyResult<T>) -> PyResult<T> {
        let mut state = self.state()?;
        guarded(move || work(&mut state))
    }
}

#[pymethods]
impl LiveAgent {
    /// `execute` is given the name and the text of each `exec`. If it gives `None`, the action is dropped.
    #[new]
    fn new(execute: Py<PyAny>, seed: u64) -> Self {
        let has_called = Arc::new(AtomicBool::new(false));
        let flag = has_called.clone();
        let functions = HostFunctions::default().with_memory("exec", move |arguments, memory| {
            let (name, rest) = arguments.split_first().ok_or("`exec` takes a function's name")?;
            let arguments = (name.to_string(), rest.iter().map(Symbol::to_string).collect::<String>());
            flag.store(true, Ordering::Relaxed);
            let call = || Python::attach(|py| execute.call1(py, arguments)?.extract::<Option<String>>(py));
            let result = FIRING.set(memory.ok_or("only a Soar rule can call it")?, call);
            Ok(result.map_err(|error| error.to_string())?.map(|text| text.as_str().into()))
        });
        let state = State {
            console: Console::new(functions, seed),
            is_recorded: false,
            output: KnownOutput::default(),
            rules: 0,
            chunks: 0,
        };
        Self { text: state.console.text().clone(), state: Mutex::new(state), has_called }
    }

    /// Carries out the first command of a line. The length is in characters.
    fn execute(&self, py: Python<'_>, line: &str) -> PyResult<Reply> {
        let reply = py.detach(|| self.with(|state| Ok(state.console.execute(line))))?;
        let change = |change| match change {
            RuleChange::Added(name) => Some((true, name)),
            RuleChange::Removed(name) => Some((false, name)),
            RuleChange::Ignored { .. } => None,
        };
        let warnings = reply.warnings.iter().map(ToString::to_string).collect();
        let changes = reply.changes.into_iter().filter_map(change).collect();
        let length = line[..reply.length].chars().count();
        Ok((reply.text, reply.error, warnings, changes, reply.request.map(request_fields), length))
    }

    /// Carries out a command for a function that a rule is calling.
    #[staticmethod]
    fn execute_in_firing(line: &str) -> PyResult<String> {
        let text = FIRING.is_set().then(|| FIRING.with(|memory| Console::print_in_firing(memory, line)));
        text.unwrap_or_else(|| Err("no rule is firing".into())).map_err(SmlError::new_err)
    }

    /// Makes one stride, and goes on while there is nothing for Python to see. That ends after `cycles` output phases,
    /// before a phase whose bit is in `watched` or an output phase with news, and after a phase that has left text, if
    /// that is an output phase or `flushes` is set.
    ///
    /// Gives why it stopped (`""`, `"interrupted"`, `"paused"` or `"halted"`), the next phase, how many cycles it
    /// completed, the count of decisions, and whether there is text.
    fn advance(
        &self,
        py: Python<'_>,
        stride: (bool, u8),
        cycles: u64,
        flushes: bool,
    ) -> PyResult<(&'static str, u8, u64, u64, bool)> {
        let (stride, watched) = (if stride.0 { Stride::Wave } else { Stride::Phase }, stride.1);
        let work = |State { console, output, rules, chunks, .. }: &mut State| {
            let (start, first) = (Instant::now(), console.cycles());
            *rules = console.agent().map_err(SmlError::new_err)?.rules().len();
            self.has_called.store(false, Ordering::Relaxed);
            let mut phases = 0;
            let (stop, phase) = loop {
                let stop = console.advance(stride).map_err(SmlError::new_err)?;
                let phase = Controls::phase(console.agent_as_it_was());
                phases += 1;
                if stop != Stop::Decided
                    || console.cycles() - first >= cycles
                    || watched & 1 << phase as u8 != 0
                    || (flushes || phase == Phase::Input) && !console.text().is_empty()
                    || self.has_called.load(Ordering::Relaxed)
                    || phases >= MOST_PHASES
                    || phase == Phase::Output && output.has_changed(console.agent_as_it_was())
                {
                    break (stop, phase);
                }
            };
            console.add_time(start.elapsed());
            *chunks += console.agent_as_it_was().rules()[*rules..].iter().filter(|rule| rule.learned).count();
            let reason = match stop {
                Stop::Decided => "",
                Stop::Paused(overrun) if overrun.resource == Resource::MaxGoalDepth => "paused",
                Stop::Interrupted(_) | Stop::Paused(_) => "interrupted",
                _ => "halted",
            };
            let decisions = console.agent_as_it_was().decisions();
            Ok((reason, phase as u8, console.cycles() - first, decisions, !console.text().is_empty()))
        };
        py.detach(|| self.with(work))
    }

    /// The firings of the last stride, and the names of the rules that it learned.
    fn firings(&self) -> PyResult<(Vec<Firing>, Vec<String>)> {
        self.with(|State { console, rules: known, .. }| {
            let fired = console.fired().to_vec();
            let rules = console.agent_as_it_was().rules();
            let ends = fired.iter().skip(1).map(|&(_, position)| position).chain([usize::MAX]);
            let fired = fired
                .iter()
                .zip(ends)
                .map(|(&(rule, _), end)| (rules[rule as usize].name.clone(), self.text.take_until(end)));
            Ok((fired.collect(), rules.iter().skip(*known).map(|rule| rule.name.clone()).collect()))
        })
    }

    fn edit(&self, changes: Vec<Change<'_>>) -> PyResult<()> {
        self.with(|state| {
            let outcome = state.console.edit(|editor| changes.iter().try_for_each(|change| apply(editor, change)));
            outcome.map_err(SmlError::new_err)?
        })
    }

    fn output_changes<'py>(&self, py: Python<'py>) -> PyResult<Option<Changes<'py>>> {
        self.with(|state| {
            let agent = state.console.agent_as_it_was();
            if state.is_recorded {
                // This only shows the log the new commands.
                agent.take_commands(|_| Status::Pending);
            }
            state.output.take_changes(py, agent)
        })
    }

    fn restart(&self) -> PyResult<()> {
        self.with(|state| {
            state.console.restart();
            Ok(())
        })
    }

    /// Frees the agent, though Python may still have handles of it.
    fn close(&self) -> PyResult<()> {
        self.with(|state| {
            state.console = Console::new(HostFunctions::default(), 0);
            Ok(())
        })
    }

    /// After a restart, the client is to be told of the output link anew.
    fn forget_output(&self) -> PyResult<()> {
        self.with(|state| {
            state.output = KnownOutput::default();
            Ok(())
        })
    }

    /// Its restarts, its next phase, its decisions, whether it has halted, its stop phase and `max-nil-output-cycles`.
    fn status(&self) -> PyResult<(u64, u8, u64, bool, u8, u32)> {
        self.with(|State { console, .. }| {
            let (restarts, stop_phase, patience) =
                (console.restarts(), console.stop_phase(), console.max_nil_output_cycles());
            let agent = console.agent_as_it_was();
            Ok((
                restarts,
                Controls::phase(agent) as u8,
                agent.decisions(),
                agent.end().is_some(),
                stop_phase as u8,
                patience,
            ))
        })
    }

    /// Its completed cycles, its firings and its chunks, once it has the knowledge that commands have made.
    fn counts(&self, py: Python<'_>) -> PyResult<(u64, u64, usize)> {
        py.detach(|| {
            self.with(|State { console, chunks, .. }| {
                let cycles = console.cycles();
                let agent = console.agent().map_err(SmlError::new_err)?;
                Ok((cycles, agent.firings(), *chunks))
            })
        })
    }

    fn has_rule(&self, name: &str) -> PyResult<bool> {
        self.with(|state| {
            Ok(state.console.agent().map_err(SmlError::new_err)?.rules().iter().any(|it| it.name == name))
        })
    }

    /// Says whether anyone reads the trace as text, and as XML.
    fn listen(&self, text: bool, xml: bool) -> PyResult<()> {
        self.with(|state| {
            state.console.listen(text, xml);
            Ok(())
        })
    }

    /// Only a message is in the XML too.
    fn say(&self, text: &str, is_message: bool) -> PyResult<()> {
        self.with(|state| {
            state.console.say(text, is_message);
            Ok(())
        })
    }

    fn take_text(&self) -> String {
        self.text.take()
    }

    fn take_xml(&self) -> PyResult<String> {
        self.with(|state| Ok(std::mem::take(state.console.xml())))
    }
}
