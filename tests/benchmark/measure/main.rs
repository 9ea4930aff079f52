//! Tercel's side of the benchmark. Each command takes one measurement and prints it as JSON for `run.py`.

mod colony;
mod crowd;
mod growth;
mod guard;
mod heap;
mod idle_rules;
mod planning;
mod play;
mod program;
mod recording;
mod replay;
mod shooter;
mod stopwatch;

use std::{error::Error, fs, path::Path, process::ExitCode};

use clap::Parser;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tercel::{Game, KnowledgeBase, Loader, Session, scenario::Scenario};

type Outcome<T = serde_json::Value> = Result<T, Box<dyn Error + Send + Sync>>;

/// Takes one of the benchmark's measurements, and prints it as JSON.
#[derive(Parser)]
enum Measurement {
    /// Record matches of a TankSoar bot, and print each tank's input as changes to its elements
    Streams(recording::Options),
    /// Time a TankSoar bot on those recordings, on one thread
    Tanks(replay::Options),
    /// Compare the guard, by name and through serde, with the same guard as a behaviour tree and as plain Rust
    Guard(guard::Options),
    /// Time a crowd's ticks on one thread and on two, and read its resident memory
    Crowd(crowd::Options),
    /// Time each agent's step in a crowd, and count the allocations in its ticks
    Steps(crowd::Options),
    /// Play a scenario on one thread, with idle rules added if asked
    Play(play::Options),
    /// Time the loading and the ticks of an operator file with so many members of a set, operators or levels
    Growth(growth::Options),
    /// Time a colony's thinking on one thread, and count its villagers' bytes
    Colony(colony::Options),
    /// Time the planner beside the GOAP crates
    Planning(planning::Options),
    /// Time a Soar program with no game, and read its resident memory
    Program(program::Options),
    #[command(flatten)]
    Shooter(shooter::Measurement),
}

fn main() -> ExitCode {
    let outcome = match Measurement::parse() {
        Measurement::Streams(options) => recording::streams(&options),
        Measurement::Tanks(options) => replay::measure(&options),
        Measurement::Growth(options) => growth::measure(&options),
        Measurement::Shooter(measurement) => shooter::measure(&measurement),
        Measurement::Guard(options) => guard::measure(&options),
        Measurement::Crowd(options) => crowd::ticks(&options),
        Measurement::Steps(options) => crowd::steps(&options),
        Measurement::Colony(options) => colony::measure(&options),
        Measurement::Planning(options) => planning::measure(&options),
        Measurement::Program(options) => program::measure(&options),
        Measurement::Play(options) => play::measure(&options),
    };
    match outcome {
        Ok(figures) => {
            println!("{figures}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn threads(count: usize) -> Outcome<ThreadPool> {
    Ok(ThreadPoolBuilder::new().num_threads(count).build()?)
}

fn load_for(scenario: &Scenario, knowledge: &Path) -> Outcome<KnowledgeBase> {
    Ok(Loader::new().game(scenario.vocabulary()).load(knowledge)?.knowledge)
}

/// Plays a tick. One in which nobody thinks would flatter the figures, so it is an error.
fn tick<G: Game>(session: &mut Session<G>) -> Outcome<()> {
    if session.is_over() {
        return Err(format!("the game was over after {} ticks", session.ticks()).into());
    }
    session.tick();
    Ok(())
}

fn firings<G: Game>(session: &Session<G>) -> u64 {
    (0..session.game().players()).filter_map(|player| session.agent(player)).map(|agent| agent.firings()).sum()
}

/// The most bytes that this process has had resident.
fn peak_resident_bytes() -> Outcome<u64> {
    bytes_of_process("VmHWM:")
}

/// One of the sizes that Linux reports.
fn bytes_of_process(label: &str) -> Outcome<u64> {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix(label)?.strip_suffix("kB"));
    Ok(line.ok_or("resident memory can be measured only on Linux")?.trim().parse::<u64>()? * 1024)
}
