//! What the tests and benchmarks share.

mod formats;
pub mod fuzzing;
pub mod generator;
pub mod graph;
mod messages;

pub use {formats::through_every_format, messages::with_messages};

use proptest::test_runner::{Config, RngSeed};
use tercel::{Agent, Budget, Change, Decision, KnowledgeBase, Loader, Observer, Stop, Warning};

/// Compiles Soar text that is known to be sound.
pub fn knowledge(text: &str) -> KnowledgeBase {
    Loader::new().text("test.soar", text).unwrap_or_else(|error| panic!("{error}")).knowledge
}

/// All of an agent's working memory, with timetags.
pub fn memory(agent: &Agent) -> Vec<String> {
    agent.memory().iter().map(|element| format!("{}: {element}", element.timetag())).collect()
}

/// Settings under which a property is tried on the same cases every time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// All that an agent has told its observer.
#[derive(Debug, Default, PartialEq)]
pub struct Transcript {
    /// One word for each decision: the operator's name, the impasse, or `wait`.
    pub steps: Vec<String>,
    /// What it wrote.
    pub output: String,
    /// Its warnings, as they display.
    pub warnings: Vec<String>,
}

impl Observer for Transcript {
    fn decided(&mut self, decision: Decision<'_>) {
        self.steps.push(match decision.change() {
            Change::Operator => decision.frame().operator_name().map_or_else(|| "?".into(), |name| name.to_string()),
            Change::Impasse(impasse) => format!("{impasse:?}"),
            _ => "wait".into(),
        });
    }

    fn wants_text(&self) -> bool {
        true
    }

    fn wrote(&mut self, text: &str) {
        self.output.push_str(text);
    }

    fn warned(&mut self, warning: Warning) {
        self.warnings.push(warning.to_string());
    }
}

/// Runs Soar text with seed 1.
pub fn run(text: &str, decisions: u64) -> (Agent, Transcript, Stop) {
    let mut agent = Agent::new(&knowledge(text), 1).with_budget(Budget::GENEROUS);
    let mut transcript = Transcript::default();
    let stop = agent.run(decisions, &mut transcript);
    (agent, transcript, stop)
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct EmbeddingExamples;

#[cfg(doctest)]
#[doc = include_str!("../../docs/mimic.md")]
struct MimicExample;

#[cfg(doctest)]
#[doc = include_str!("../../docs/your-shooter.md")]
struct ShooterGuide;
