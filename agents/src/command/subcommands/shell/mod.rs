//! `tercel shell`: the debugger, on a program, a scenario or a log.

mod commands;
mod counts;
mod editor;
mod program;
mod recorded;
mod syntax;
mod timeline;

use std::{
    fs::File,
    io::{self, Write},
    ops::ControlFlow,
    path::PathBuf,
};

use tercel::{
    Loader,
    log::{Log, LogError},
    scenario::Scenario,
};

use crate::command::helpers::{
    database::importing,
    failure::Failure,
    knowledge::load,
    logs::LogFile,
    paths::Outputs,
    scenario::ScenarioOptions,
    terminal::{sanitize, say},
};
use {commands::Debugger, editor::Lines, program::Program, recorded::Recorded, timeline::Timeline};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Knowledge to run with no game, a scenario, or a log
    file: PathBuf,
    /// In a scenario or a log, start with this agent [default: the first]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Seed the program or the scenario [default: the program's `srand`, or else 1]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Start a program's semantic and episodic memory from one of Soar's database files, which is only read
    #[arg(long, value_name = "DB")]
    import_memory: Option<PathBuf>,
    #[command(flatten)]
    scenario_options: ScenarioOptions,
}

fn open(options: &Options) -> Result<Box<dyn Timeline>, Failure> {
    let Options { file: path, agent, seed, import_memory, scenario_options } = options;
    let file = LogFile { path: path.clone() };
    let agent = agent.as_deref();
    let misplaced =
        |flags: &str, kind: &str| Failure::input(format_args!("{} is {kind}, which takes no {flags}", path.display()));
    let opened = path.is_file().then(|| File::open(path).map_err(LogError::from).and_then(Log::new));
    if let Some(opened) = opened
        && !matches!(opened, Err(LogError::NotALog | LogError::Io(_)))
        && (path.metadata()?.len() > 0 || path.extension().is_some_and(|ending| ending == "log"))
    {
        if seed.is_some() || !scenario_options.is_empty() {
            return Err(misplaced("--seed, --with, --count, --ticks or --map", "a log"));
        } else if import_memory.is_some() {
            return Err(misplaced("--import-memory", "a log"));
        }
        return Ok(Box::new(Recorded::new(opened.map_err(|error| file.fault(error))?, file, agent)?));
    } else if Scenario::is_scenario(path) {
        if import_memory.is_some() {
            return Err(misplaced("--import-memory", "a scenario"));
        }
        let temporary = scenario_options.record_temporary_log(path, seed.unwrap_or(1), &Outputs::new(&[])?)?;
        return Ok(Box::new(Recorded::new(Log::new(temporary).map_err(|error| file.fault(error))?, file, agent)?));
    }
    let loaded = load(&importing(Loader::new(), import_memory.as_deref())?, path)?;
    if agent.is_some() || !scenario_options.is_empty() {
        return Err(misplaced("--agent, --with, --count, --ticks or --map", "knowledge"));
    }
    Ok(Box::new(Program::new(&loaded.knowledge, seed.or(loaded.seed).unwrap_or(1))))
}

pub(crate) fn shell(options: &Options) -> Result<(), Failure> {
    let timeline = open(options)?;
    // The editor takes Ctrl-C for itself when it is made, so the debugger must come after it.
    let (mut lines, mut out) = (Lines::new()?, io::stdout());
    let mut debugger = Debugger::new(timeline);
    writeln!(out, "{} Type `help` for the commands.", sanitize(&debugger.timeline.introduction()))?;
    let mut has_failed = false;
    while let Some(line) = lines.next(&debugger)? {
        match debugger.execute(&line, &mut out) {
            Ok(ControlFlow::Continue(())) => {}
            Ok(ControlFlow::Break(())) => break,
            Err(Failure::Input(text)) => {
                has_failed = true;
                say(text);
            }
            Err(other) => return Err(other),
        }
    }
    // A person has seen the errors and gone on, but a script may not have.
    if has_failed && !lines.is_interactive() { Err(Failure::input("some commands failed")) } else { Ok(()) }
}
