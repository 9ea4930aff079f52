//! An author's tests: given these sensors over these ticks, expect this stack and these commands.
//!
//! A case reads its sensors and takes its agent's turns through the same code as a game, so what passes here is what a
//! game would get.

mod expectation;
mod reading;

use std::{fmt, path::Path};

use serde::Deserialize;
use tercel_engine::{
    Agent, Brains, Kind, Observer, OwnedCommand, Status, Stop, Symbol, TurnObserver, Until, Vocabulary, Warning,
};
use tercel_text::{Diagnostic, Files, LoadError, Location, Named, Text, Texts};

use self::{
    expectation::{check_commands, check_stack},
    reading::{SensorValue, Sensors},
};
use crate::{
    builtin::builtins,
    loader::{Loaded, Loader, read},
    operators::{
        distinct,
        tokens::{Checked, CompileError},
    },
};

const VERSION: u32 = 1;
/// The most ticks in one file, over all its cases and seeds.
const MOST_TICKS: u64 = 10_000_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    version: u32,
    knowledge: Text,
    seeds: Option<std::num::NonZeroU32>,
    cases: Named<Vec<Step>>,
}

impl File {
    /// `start` is where an error about the whole file points.
    fn check(&self, start: Location, seeds: u32) -> Checked<()> {
        if self.version > VERSION {
            let message = format!("this file is of version {}, but the newest known here is {VERSION}", self.version);
            return Err(CompileError(start, message));
        }
        if self.cases.0.is_empty() {
            return Err(CompileError(start, "this file has no cases".into()));
        }
        let steps = self.cases.0.iter().flat_map(|(_, steps)| steps);
        let ticks: u64 = steps.map(|step| u64::from(step.ticks())).sum();
        if ticks.saturating_mul(seeds.into()) > MOST_TICKS {
            return Err(CompileError(start, format!("a file runs at most {MOST_TICKS} ticks in all")));
        }
        distinct(&self.cases)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Step {
    see: Named<SensorValue>,
    ticks: Option<std::num::NonZeroU32>,
    stack: Option<Texts>,
    commands: Option<Texts>,
}

impl Step {
    fn ticks(&self) -> u32 {
        self.ticks.map_or(1, u32::from)
    }
}

/// How one case went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// The case's name.
    pub name: String,
    /// The first thing that was not as expected.
    pub failure: Option<Diagnostic>,
}

/// What a file of cases showed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdicts {
    /// One for each case, in the file's order.
    pub cases: Vec<Verdict>,
    /// The warnings that the knowledge under test gave as it loaded.
    pub warnings: Vec<Diagnostic>,
}

/// The first trouble of a turn that fails its case. An interrupt or a halt is none, since a case may expect one.
#[derive(Default)]
struct FirstTrouble(Option<String>);

impl Observer for FirstTrouble {
    fn warned(&mut self, warning: Warning) {
        self.0.get_or_insert_with(|| warning.to_string());
    }
}

impl TurnObserver for FirstTrouble {
    fn step_ended(&mut self, stop: &Stop) {
        if !matches!(stop, Stop::Settled | Stop::Halted | Stop::Interrupted(_)) {
            self.0.get_or_insert_with(|| format!("the agent {stop}"));
        }
    }

    fn command_refused(&mut self, words: fmt::Arguments<'_>) {
        self.0.get_or_insert_with(|| format!("the agent {words}"));
    }
}

impl Loader {
    /// Runs a file of cases against the knowledge that it names, with no game.
    pub fn test(&self, path: impl AsRef<Path>) -> Result<Verdicts, LoadError> {
        let path = path.as_ref();
        let source = read(path)?;
        let mut files = Files::default();
        let (file, start): (File, _) = files.parse(&source)?;
        let seeds = file.seeds.map_or(1, u32::from);
        file.check(start, seeds).map_err(|CompileError(at, message)| files.place(Diagnostic::error(message), at))?;

        let name = &file.knowledge.text;
        let is_builtin = builtins().iter().any(|builtin| builtin.name == name);
        let loaded = if is_builtin { self.load(name) } else { self.file(path.with_file_name(name.replace('\\', "/"))) };
        let loaded = loaded.map_err(|error| error.placed(|it| files.place(it, file.knowledge.at)))?;
        let verdict = |(name, steps): &(Text, Vec<Step>)| {
            let outcome = (1..=seeds).try_for_each(|seed| {
                let context = if seeds > 1 { format!("seed {seed}, ") } else { String::new() };
                self.run_case(&loaded, steps, seed.into(), &context)
            });
            let failure =
                outcome.err().map(|CompileError(at, message)| files.place(Diagnostic::error(message), at.or(name.at)));
            Verdict { name: name.text.clone(), failure }
        };
        Ok(Verdicts { cases: file.cases.0.iter().map(verdict).collect(), warnings: loaded.warnings })
    }

    fn run_case(&self, loaded: &Loaded, steps: &[Step], seed: u64, context: &str) -> Checked<()> {
        if steps.iter().all(|step| step.stack.is_none() && step.commands.is_none()) {
            return Err(CompileError(
                Default::default(),
                "this case expects nothing; give a `stack` or `commands`".into(),
            ));
        }
        let extras = loaded.extras.as_ref();
        let vocabulary = self.game.as_ref().or(loaded.vocabulary());
        let clock = extras.map_or("clock", |extras| &extras.clock);
        let is_clock_float = vocabulary.is_some_and(|vocabulary| vocabulary.sensors.get(clock) == Some(&Kind::Float));
        let brains = Brains::default();
        let mut agent = Agent::new(&loaded.knowledge, seed);
        let mut sensors = Sensors::default();
        let mut tick = 0_i64;
        for step in steps {
            let reading = sensors.update(&step.see, vocabulary)?;
            for _ in 0..step.ticks() {
                tick += 1;
                agent.sense_with(&brains, |senses| {
                    if !sensors.has(clock) {
                        senses.set(
                            clock,
                            if is_clock_float { Symbol::Float(tick as f64) } else { Symbol::Integer(tick) },
                        );
                    }
                    reading.write(senses);
                });
                let outcome = check_turn(&mut agent, vocabulary, step);
                outcome.map_err(|CompileError(at, message)| {
                    CompileError(at, format!("{context}tick {tick}: {message}"))
                })?;
            }
        }
        Ok(())
    }
}

/// Lets the agent act on what it has sensed, and compares what it does with what the step expects.
fn check_turn(agent: &mut Agent, vocabulary: Option<&Vocabulary>, step: &Step) -> Checked<()> {
    let mut trouble = FirstTrouble::default();
    let mut commands = Vec::new();
    agent.act(Until::Settled, vocabulary, &mut trouble, |command| {
        commands.push(match vocabulary {
            Some(vocabulary) => OwnedCommand::new(command, vocabulary)?,
            None => OwnedCommand::undeclared(command),
        });
        Ok(Status::Complete)
    });
    if let Some(message) = trouble.0 {
        return Err(CompileError(Default::default(), message));
    }
    if let Some(expected) = &step.stack {
        check_stack(&expected.0, agent)?;
    }
    if let Some(expected) = &step.commands {
        check_commands(&expected.0, &commands)?;
    }
    Ok(())
}
