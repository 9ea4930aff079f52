//! Generated programs must leave the same working memory as on Soar 9.6.5 after every decision.
//!
//! It needs Python with `soar-sml`, so it is opt-in: `cargo test --test against_soar -- --ignored`. `SOAR_PYTHON` names
//! the Python, and `TERCEL_PROGRAMS=FIRST..END` other seeds.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use tercel::{Agent, Budget};
use tercel_tests::{Messages, Transcript, generator::Generated, graph::Graph, knowledge};
use tracing_subscriber::prelude::*;

const DECISIONS: usize = 14;
/// Soar leaves some things to the order of firing, such as which of two equal supports a result is traced through.
/// Where the engines differ, both are given the program in this many orders, and must then agree in some pair.
const ORDERS: u64 = 12;

/// Seeds that differ through a fault of Soar's that `docs/soar-differences.md` lists.
const KNOWN: [(u64, &str); 1] = [(1992, "Soar spends a wave on a spent justification")];

struct Soar(Child, BufReader<ChildStdout>);

impl Soar {
    fn start() -> Self {
        let python = std::env::var("SOAR_PYTHON").unwrap_or("python3".into());
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/soar/oracle.py");
        let mut child = Command::new(python)
            .arg(script)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("Python starts");
        let answers = BufReader::new(child.stdout.take().unwrap());
        Self(child, answers)
    }

    fn run(&mut self, program: &str) -> Option<Vec<Graph>> {
        self.ask(program, DECISIONS, false)
    }

    /// Soar loses a change to the slot that it is deciding, and then keeps an element that no preference supports.
    fn contradicts_itself(&mut self, program: &str) -> bool {
        self.ask(program, DECISIONS, true).is_none()
    }

    fn ask(&mut self, program: &str, decisions: usize, audit: bool) -> Option<Vec<Graph>> {
        let request = serde_json::json!({"program": program, "decisions": decisions, "audit": audit});
        let mut answer = String::new();
        writeln!(self.0.stdin.as_mut().unwrap(), "{request}").and_then(|()| self.1.read_line(&mut answer)).unwrap();
        let memories: Option<Vec<String>> =
            serde_json::from_str(&answer).expect("Soar answers; is soar-sml installed?");
        Some(memories?.iter().map(|memory| Graph::parse(memory)).collect())
    }
}

impl Drop for Soar {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        self.0.wait().unwrap();
    }
}

/// The memory after each decision, and the transcript. `None` if the program grows too large to be worth comparing.
fn ours(program: &Generated, order: u64) -> Option<(Vec<Graph>, Transcript)> {
    let mut budget = Budget::GENEROUS;
    budget.memory = 400_000;
    let mut agent = Agent::new(&knowledge(&program.text(order)), order).with_budget(budget);
    let (mut memories, mut transcript) = (Vec::new(), Transcript::default());
    while memories.len() < DECISIONS && agent.end().is_none() {
        agent.run(1, &mut transcript);
        memories.push(Graph::of(&agent));
    }
    (agent.footprint() < budget.memory).then_some((memories, transcript))
}

fn shapes(memories: &[Graph]) -> Vec<u64> {
    memories.iter().map(Graph::shape).collect()
}

fn agree_in_some_order(soar: &mut Soar, program: &Generated) -> bool {
    let own: Vec<_> =
        (0..ORDERS).filter_map(|order| ours(program, order)).map(|(memories, _)| shapes(&memories)).collect();
    let mut answers = (0..ORDERS).filter_map(|order| soar.run(&program.text(order))).peekable();
    answers.peek().is_none() || answers.any(|memories| own.contains(&shapes(&memories)))
}

/// Takes away rules for as long as the engines still differ, and shows where they part.
fn explain(soar: &mut Soar, mut program: Generated) -> String {
    for index in (0..program.rules.len()).rev() {
        let mut smaller = program.clone();
        smaller.rules.remove(index);
        if ours(&smaller, 0).is_some()
            && !agree_in_some_order(soar, &smaller)
            && !soar.contradicts_itself(&smaller.text(0))
        {
            program = smaller;
        }
    }
    let text = program.text(0);
    let ((own, transcript), theirs) = (ours(&program, 0).unwrap(), soar.run(&text).unwrap_or_default());
    match own.iter().zip(&theirs).position(|(own, theirs)| own.shape() != theirs.shape()) {
        Some(at) => {
            format!("{text}after {:?}, Soar has\n{}and Tercel\n{}", &transcript.steps[..=at], theirs[at], own[at])
        }
        None => format!("{text}Soar makes {} decisions and Tercel {}", theirs.len(), own.len()),
    }
}

fn seeds(default: &str) -> (u64, u64) {
    let range = std::env::var("TERCEL_PROGRAMS").unwrap_or(default.into());
    range.split_once("..").map(|(first, end)| (first.parse().unwrap(), end.parse().unwrap())).unwrap()
}

/// Soar's chunks have faults that the audit cannot see, so a few programs may differ.
#[test]
#[ignore = "needs Python with soar-sml"]
fn generated_programs_learn_as_on_soar() {
    let ((first, end), mut soar) = (seeds("0..600"), Soar::start());
    let (mut learners, mut failures) = (0, Vec::new());
    for seed in first..end {
        let program = Generated::new(seed).with("chunk always");
        let shapes_of = |program| ours(program, 0).map(|(memories, _)| shapes(&memories));
        let own = shapes_of(&program);
        // Only a program that chunking changes says anything about it.
        if own.is_some() && own != shapes_of(&Generated::new(seed)) {
            learners += 1;
            let is_same = soar.run(&program.text(0)).is_none_or(|theirs| Some(shapes(&theirs)) == own);
            if !(is_same || agree_in_some_order(&mut soar, &program) || soar.contradicts_itself(&program.text(0))) {
                if failures.len() < 8 {
                    println!("seed {seed} differs:\n{}", explain(&mut soar, program.clone()));
                }
                failures.push(seed);
            }
        }
    }
    println!("{learners} programs learn, and these differ: {failures:?}");
    assert!(learners > (end - first) / 20 && failures.len() as u64 * 20 <= learners);
}

#[test]
#[ignore = "needs Python with soar-sml"]
fn generated_programs_behave_as_on_soar() {
    let (first, end) = seeds("0..2400");
    let messages = Messages::default();
    let _guard = tracing::subscriber::set_default(tracing_subscriber::registry().with(messages.clone()));
    let mut soar = Soar::start();
    let mut counts = BTreeMap::<String, u64>::new();
    let mut failures = Vec::new();
    for seed in first..end {
        let program = Generated::new(seed);
        messages.take();
        let own = ours(&program, 0);
        let mut seen = messages.take();
        match own.map(|own| (own, soar.run(&program.text(0)))) {
            None => seen = vec!["too large".into()],
            Some((_, None)) => seen = vec!["fatal to Soar".into()],
            Some(((own, transcript), Some(theirs))) if shapes(&own) == shapes(&theirs) => {
                // The audit excuses a difference below, so it must not be one that fails sound runs too.
                assert!(seed % 40 != 0 || !soar.contradicts_itself(&program.text(0)), "the audit fails seed {seed}");
                seen.extend(transcript.steps.into_iter().chain(["identical".into()]));
            }
            Some(_) if agree_in_some_order(&mut soar, &program) => seen = vec!["identical in another order".into()],
            Some(_) if soar.contradicts_itself(&program.text(0)) => {
                seen = vec!["Soar contradicts its preferences".into()]
            }
            Some(_) if let Some((_, fault)) = KNOWN.iter().find(|(known, _)| *known == seed) => {
                seen = vec![(*fault).into()]
            }
            Some(_) => {
                seen.clear();
                println!("seed {seed} differs:\n{}", explain(&mut soar, program));
                failures.push(seed);
                assert!(failures.len() < 4, "these seeds differ, and perhaps more: {failures:?}");
            }
        }
        seen.sort();
        seen.dedup();
        seen.into_iter().for_each(|what| *counts.entry(what).or_default() += 1);
    }
    println!("programs by what they reach: {counts:#?}");
    assert!(failures.is_empty(), "these seeds differ: {failures:?}");
    let share = |what: &str| counts.get(what).copied().unwrap_or(0) as f64 / (end - first) as f64;
    assert!(share("identical") > 0.97);
    for impasse in ["Tie", "Conflict", "ConstraintFailure", "OperatorNoChange", "StateNoChange"] {
        assert!(share(impasse) > 0.01, "too few programs reach {impasse}");
    }
    for event in ["an i-supported result", "an o-supported result", "a goal dependency set removed its state"] {
        assert!(share(event) > 0.01, "too few programs have {event}");
    }
}

#[test]
#[ignore = "needs Python with soar-sml"]
fn a_compiled_hierarchy_behaves_the_same_on_soar() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/soar/patrol/patrol.ron");
    let patrol = tercel::Loader::new().file(path).unwrap().knowledge;
    let memories = Soar::start().ask(&tercel::soar_text(patrol.program()), 300, false).expect("Soar loads it");
    let (mut agent, mut transcript) = (Agent::new(&patrol, 1), Transcript::default());
    for (decision, memory) in memories.iter().enumerate() {
        agent.run(1, &mut transcript);
        assert_eq!(Graph::of(&agent).shape(), memory.shape(), "after decision {}", decision + 1);
    }
    for name in ["turn", "run", "shoot", "reload", "close-in", "search", "watch", "sleep"] {
        assert!(transcript.steps.iter().any(|step| step == name), "`{name}` was never selected");
    }
}
