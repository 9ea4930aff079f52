//! `tercel run`: a program with no game.

mod trace;

use std::{
    io::{self, BufWriter, IsTerminal, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use serde::Serialize;
use serde_json::{Value, json};
use tercel::{
    Agent, Budget, Loader, LogWriter, Overrun, Resource, Stop, Symbol,
    log::{About, Recorder, Recording},
    program::Rule,
};

use self::trace::{Listener, Printer, Sink, Step};
use crate::command::helpers::{
    database::{Export, importing},
    failure::Failure,
    knowledge::{knowledge_name, load},
    learned::{Save, protect_knowledge},
    logs,
    paths::{Outputs, parse_output_path},
    progress::Progress,
    signals, streams,
    terminal::{counted, say},
};

/// How many decisions are made between flushes of the output, and checks of whether anything more can happen.
const BATCH: u64 = 256;
/// Decisions that take longer than this together are made one at a time, so that a signal is soon obeyed.
const SLOW_BATCH: Duration = Duration::from_millis(50);
/// How much of a trace `--json` keeps for a run that has been given no end.
const MAX_TRACE_BYTES: usize = 256 << 20;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A .soar or .ron file, or the name of a built-in knowledge base
    file: PathBuf,
    /// Stop after this many decisions [default: run until it halts, or nothing more can happen]
    #[arg(long, value_name = "N")]
    decisions: Option<u64>,
    /// Seed the agent's random choices [default: the file's `srand`, or else 1]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Leave out the trace, the program's own output and the final memory
    #[arg(long)]
    quiet: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write a log, with one decision a tick
    #[arg(long, value_name = "LOG")]
    record: Option<PathBuf>,
    /// Write the program with all that the agent has learned: as .soar, or as .ron for an operator file
    #[arg(long, value_name = "FILE", value_parser = parse_output_path)]
    save: Option<PathBuf>,
    /// Start semantic and episodic memory from one of Soar's database files, which is only read
    #[arg(long, value_name = "DB")]
    import_memory: Option<PathBuf>,
    /// Write semantic and episodic memory as a database file that Soar can open
    #[arg(long, value_name = "DB", value_parser = parse_output_path)]
    export_memory: Option<PathBuf>,
    /// Let --record, --save and --export-memory replace files that are not their own unedited output
    #[arg(long)]
    force: bool,
    /// The most memory that the agent may use
    #[arg(long, value_name = "MIB", default_value_t = Budget::GENEROUS.memory >> 20)]
    max_memory: usize,
    /// The most match attempts in one decision
    #[arg(long, value_name = "N", default_value_t = Budget::GENEROUS.matches)]
    max_matches: u64,
    /// The most elaboration waves in one decision
    #[arg(long, value_name = "N", default_value_t = Budget::GENEROUS.waves)]
    max_waves: u32,
}

#[derive(Serialize)]
struct Report {
    decisions: u64,
    halted: bool,
    /// The budget or the limit that ended the run, if one did.
    stopped: Option<String>,
    run_seconds: f64,
    load_seconds: f64,
    firings: u64,
    chunks: usize,
    #[serde(flatten)]
    detail: Option<Detail>,
}

impl Report {
    fn print(&self, stop: Option<&Stop>, is_json: bool) -> io::Result<()> {
        let mut out = BufWriter::new(streams::stdout());
        if is_json {
            serde_json::to_writer(&mut out, self)?;
            writeln!(out)?;
        } else {
            let how = match stop {
                None => "Cancelled",
                Some(Stop::Halted) => "Halted",
                Some(Stop::Interrupted(_)) => "Interrupted",
                Some(Stop::Settled) => "Settled",
                Some(_) => "Stopped",
            };
            let decisions = counted(self.decisions, "decision");
            let firings = counted(self.firings, "firing");
            writeln!(out, "{how} after {decisions} and {firings} in {:.3} s.", self.run_seconds)?;
        }
        out.flush()
    }
}

#[derive(Serialize)]
struct Detail {
    trace: Vec<Step>,
    output: String,
    memory: Vec<(Value, Value, Value, bool)>,
    rl_values: Vec<f64>,
}

impl Detail {
    fn new(sink: Sink, agent: &Agent) -> Option<Self> {
        let Sink::Kept { trace, output } = sink else { return None };
        let rl_values = agent.program().rules.iter().filter_map(Rule::value).collect();
        Some(Self { trace, output, memory: memory(agent), rl_values })
    }
}

pub(crate) fn run(options: &Options) -> Result<(), Failure> {
    let started = Instant::now();
    let loader = match options.seed {
        Some(seed) => Loader::new().seed(seed),
        None => Loader::new(),
    };
    let loaded = load(&importing(loader, options.import_memory.as_deref())?, &options.file)?;
    let outputs = Outputs::new(&[
        ("--record", options.record.as_deref()),
        ("--save", options.save.as_deref()),
        ("--export-memory", options.export_memory.as_deref()),
    ])?;
    outputs.without("--export-memory").protect(&options.import_memory)?;
    protect_knowledge(&outputs, &loaded, &options.file)?;
    let save = options.save.as_ref().map(|path| Save::check(path, &loaded, options.force)).transpose()?;
    let export = options.export_memory.as_ref().map(|path| Export::check(path, options.force)).transpose()?;
    let mut budget = Budget::GENEROUS;
    budget.memory = options.max_memory.saturating_mul(1 << 20);
    budget.matches = options.max_matches;
    budget.waves = options.max_waves;
    let mut agent = Agent::new(&loaded.knowledge, options.seed.or(loaded.seed).unwrap_or(1)).with_budget(budget);
    let load_seconds = started.elapsed().as_secs_f64();

    signals::catch_all();
    let mut recorder = options.record.as_ref().map(|path| record(path, options, &mut agent)).transpose()?;
    let mut listener = Listener::new(match (options.quiet, options.json) {
        (true, _) => Sink::Nowhere,
        (false, true) => Sink::Kept { trace: Vec::new(), output: String::new() },
        (false, false) => Sink::Printed(Printer::new()),
    });
    let started = Instant::now();
    let outcome = think(&mut agent, options, &mut listener, recorder.as_mut());
    let run_seconds = started.elapsed().as_secs_f64();
    let stop = outcome.as_ref().ok().cloned().flatten();
    let logged = recorder
        .map_or(Ok(()), Recorder::finish)
        .map_err(|error| logs::cannot_record(options.record.as_deref(), error));
    let saved = match &save {
        Some(save) => save.write(&agent),
        None => Ok(()),
    };
    let exported = export.map_or(Ok(()), |export| export.write(&agent));
    let reported =
        Failure::combine([outcome.map(drop), logged, listener.finish().map_err(Failure::from)]).and_then(|()| {
            let report = Report {
                decisions: agent.decisions(),
                halted: stop == Some(Stop::Halted),
                stopped: stop
                    .as_ref()
                    .filter(|it| matches!(it, Stop::Exhausted(_) | Stop::Paused(_)))
                    .map(Stop::to_string),
                run_seconds,
                load_seconds,
                firings: agent.firings(),
                chunks: agent.rules().iter().filter(|rule| rule.learned).count() - agent.forgotten_chunks().count(),
                detail: Detail::new(listener.sink, &agent),
            };
            report.print(stop.as_ref(), options.json)?;
            stop.as_ref().map_or(Ok(()), explain)
        });
    Failure::combine([reported, saved, exported])
}

fn record(log: &Path, options: &Options, agent: &mut Agent) -> Result<Recorder<LogWriter>, Failure> {
    let name = knowledge_name(&options.file);
    let cannot_record = |error| logs::cannot_record(log, error);
    let writer = logs::open_for_recording(log, options.force)?;
    let mut recorder =
        Recorder::new(writer, &About::new(&name), logs::at_full_speed(Recording::default())).map_err(cannot_record)?;
    recorder.enrol(agent, &name, &name).map_err(cannot_record)?;
    Ok(recorder)
}

/// Runs the agent to its end. Returns why the run ended, or `None` if the user ended it.
fn think(
    agent: &mut Agent,
    options: &Options,
    listener: &mut Listener,
    mut recorder: Option<&mut Recorder<LogWriter>>,
) -> Result<Option<Stop>, Failure> {
    let traces_on_screen = matches!(listener.sink, Sink::Printed(_)) && io::stdout().is_terminal();
    let mut progress = Progress::new(options.decisions, "decisions", !traces_on_screen);
    let limit = options.decisions.unwrap_or(u64::MAX);
    let program = agent.knowledge().program();
    let counts_episodes =
        program.memory_use().episodic && program.rules.iter().any(|it| it.tests_attribute("present-id"));
    let mut stride = 1;
    loop {
        let is_open_ended = options.decisions.is_none();
        let batch = if recorder.is_some() {
            1
        } else if is_open_ended {
            // Short at first, so that a program with nothing to do is soon found out.
            BATCH.min(1 + agent.decisions() / 8)
        } else {
            BATCH
        };
        let (firings, waits) = (agent.firings(), listener.waits);
        let stop = decide(agent, batch.min(limit - agent.decisions()), &mut stride, listener);
        if let Some(recorder) = &mut recorder {
            recorder.end_tick([&mut *agent]).map_err(|error| logs::cannot_record(options.record.as_deref(), error))?;
        }
        listener.flush()?;
        progress.set_position(agent.decisions());
        let is_idle = waits > 0 && listener.waits == waits + batch && agent.firings() == firings;
        if stop != Stop::Decided || agent.decisions() == limit {
            return Ok(Some(stop));
        } else if is_open_ended && is_idle && !counts_episodes && !agent.is_forgetting() {
            // There is no input, so an agent that has waited twice with no firing between will wait for ever, unless
            // time itself changes its memory.
            return Ok(Some(Stop::Settled));
        } else if is_open_ended && listener.kept_bytes() > MAX_TRACE_BYTES {
            let decisions = counted(agent.decisions(), "decision");
            return Err(Failure::input(format_args!(
                "the trace has passed {} MiB after {decisions}, with no halt; give --decisions or --quiet",
                MAX_TRACE_BYTES >> 20
            )));
        } else if signals::is_cancelled() {
            return Ok(None);
        }
    }
}

/// Makes this many decisions, unless the agent stops or a signal comes. `stride` is how many are made between checks for a
/// signal. It grows while decisions are fast.
fn decide(agent: &mut Agent, mut decisions: u64, stride: &mut u64, listener: &mut Listener) -> Stop {
    loop {
        let count = decisions.min(*stride);
        let started = Instant::now();
        let stop = agent.run(count, listener);
        *stride = if started.elapsed() < SLOW_BATCH { BATCH.min(2 * *stride) } else { 1 };
        decisions -= count;
        if decisions == 0 || stop != Stop::Decided || signals::is_cancelled() {
            return stop;
        }
    }
}

/// Says why the agent stopped, unless it was asked to. A program's own limits end a run without failing it.
fn explain(stop: &Stop) -> Result<(), Failure> {
    let resource = match stop {
        Stop::Exhausted(Overrun { resource, .. }) | Stop::Paused(Overrun { resource, .. }) => resource,
        Stop::Interrupted(_) => {
            say(format_args!("note: the agent {stop}"));
            return Ok(());
        }
        Stop::Settled => {
            say("note: nothing more can happen without sensors, which `tercel play` and `tercel test` give");
            return Ok(());
        }
        _ => return Ok(()),
    };
    let flag = match resource {
        Resource::MaxGoalDepth => {
            say(format_args!("warning: the agent {stop}"));
            return Ok(());
        }
        Resource::Memory => "; --max-memory raises the limit",
        Resource::Matches => "; --max-matches raises the limit",
        Resource::Waves => "; --max-waves raises the limit",
        _ => "",
    };
    Err(Failure::input(format_args!("the agent {stop}{flag}")))
}

fn memory(agent: &Agent) -> Vec<(Value, Value, Value, bool)> {
    let field = |symbol| match symbol {
        Symbol::Identifier(identifier) => json!(identifier.to_string()),
        Symbol::Text(text) => json!(format!("|{text}|")),
        Symbol::Integer(integer) => json!(integer),
        Symbol::Float(float) => json!(float),
    };
    let elements = agent.memory().into_iter();
    elements
        .map(|e| (field(Symbol::Identifier(e.identifier())), field(e.attribute()), field(e.value()), e.is_acceptable()))
        .collect()
}
