//! Generated programs must leave the same working memory as on Soar 9.6.5 after every decision.
//!
//! It needs Python with `soar-sml`, so it is opt-in: `cargo test --test against_soar -- --ignored`. `SOAR_PYTHON` names
//! the Python, and `TERCEL_PROGRAMS=FIRST..END` other seeds.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{BufRead, BufReader, Write},
    ops::Range,
    process::{Child, ChildStdout, Command, Stdio},
};

use serde::Deserialize;
use tercel::{Agent, Budget};
use tercel_tests::{Transcript, generator::Generated, graph::Graph, knowledge, with_messages};

const DECISIONS: usize = 14;
/// Soar leaves some things to the order of firing, such as which of two equal supports a result is traced through.
/// Where the engines differ, both are given the program in this many orders, and must then agree in some pair.
const ORDERS: u64 = 12;

/// Why a program does not count as one on which the engines agree, and yet is no failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Excuse {
    /// It outgrows the memory that the test gives Tercel.
    TooLarge,
    /// Soar crashes or hangs on it, in every order.
    NoAnswer,
    /// Soar loses a change to the slot that it is deciding, and then keeps an element that no preference supports.
    SoarContradictsItself,
    /// It shows this difference, which `docs/soar-differences.md` lists. Only a listed seed has this excuse.
    Known(&'static str),
}

/// The seeds that a test runs by default, and every one of them that is excused.
struct Seeds {
    usual: Range<u64>,
    excused: &'static [(Excuse, &'static [u64])],
}

const PLAIN: Seeds = Seeds {
    usual: 0..2400,
    excused: &[
        (Excuse::TooLarge, &[327, 488, 723, 892, 908, 1080, 1165, 1436, 1834]),
        (Excuse::NoAnswer, &[360, 508]),
        (Excuse::SoarContradictsItself, &[61, 81, 225, 1419]),
        (Excuse::Known("Soar spends a wave on a spent justification"), &[1992]),
    ],
};

const LEARNING: Seeds = Seeds {
    usual: 0..600,
    excused: &[
        (Excuse::TooLarge, &[113, 175, 387]),
        (Excuse::NoAnswer, &[360]),
        (Excuse::Known("a new chunk fires a wave later in the substate that learned it"), &[455]),
    ],
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Identical,
    IdenticalInAnotherOrder,
    Excused(Excuse),
    Different,
}

/// Why Soar has no memories to show for a program.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Silence {
    Refused,
    Crashed,
    Hung,
    Contradicts,
}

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

    fn run(&mut self, program: &str) -> Result<Vec<Graph>, Silence> {
        self.ask(program, DECISIONS, false)
    }

    fn contradicts_itself(&mut self, program: &str) -> bool {
        self.ask(program, DECISIONS, true).err() == Some(Silence::Contradicts)
    }

    fn ask(&mut self, program: &str, decisions: usize, audit: bool) -> Result<Vec<Graph>, Silence> {
        let request = serde_json::json!({"program": program, "decisions": decisions, "audit": audit});
        let mut answer = String::new();
        writeln!(self.0.stdin.as_mut().unwrap(), "{request}").and_then(|()| self.1.read_line(&mut answer)).unwrap();
        if let Ok(silence) = serde_json::from_str(&answer) {
            return Err(silence);
        }
        let memories: Vec<String> = serde_json::from_str(&answer).expect("Soar answers; is soar-sml installed?");
        Ok(memories.iter().map(|memory| Graph::parse(memory)).collect())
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

/// `own` is what Tercel made of the program in its first order. That Soar refuses a program is a difference.
fn judge(soar: &mut Soar, program: &Generated, own: Option<&[Graph]>) -> Verdict {
    let Some(own) = own else { return Verdict::Excused(Excuse::TooLarge) };
    let mut answers = (0..ORDERS).map(|order| soar.run(&program.text(order)).map(|memories| shapes(&memories)));
    let first = answers.next().expect("there are orders");
    if first == Ok(shapes(own)) {
        return Verdict::Identical;
    }
    let own: Vec<_> =
        (0..ORDERS).filter_map(|order| ours(program, order)).map(|(memories, _)| shapes(&memories)).collect();
    let mut has_answered = false;
    for answer in [first].into_iter().chain(answers) {
        match answer {
            Ok(theirs) if own.contains(&theirs) => return Verdict::IdenticalInAnotherOrder,
            Err(Silence::Crashed | Silence::Hung) => {}
            _ => has_answered = true,
        }
    }
    if !has_answered {
        Verdict::Excused(Excuse::NoAnswer)
    } else if soar.contradicts_itself(&program.text(0)) {
        Verdict::Excused(Excuse::SoarContradictsItself)
    } else {
        Verdict::Different
    }
}

/// Takes away rules for as long as the engines still differ, and shows where they part.
fn explain(soar: &mut Soar, mut program: Generated) -> String {
    for index in (0..program.rules.len()).rev() {
        let mut smaller = program.clone();
        smaller.rules.remove(index);
        let own = ours(&smaller, 0).map(|(memories, _)| memories);
        if judge(soar, &smaller, own.as_deref()) == Verdict::Different {
            program = smaller;
        }
    }
    let text = program.text(0);
    let (own, transcript) = ours(&program, 0).unwrap();
    let theirs = match soar.run(&text) {
        Ok(theirs) => theirs,
        Err(silence) => return format!("{text}Soar has no answer: {silence:?}"),
    };
    match own.iter().zip(&theirs).position(|(own, theirs)| own.shape() != theirs.shape()) {
        Some(at) => {
            format!("{text}after {:?}, Soar has\n{}and Tercel\n{}", &transcript.steps[..=at], theirs[at], own[at])
        }
        None => format!("{text}Soar makes {} decisions and Tercel {}", theirs.len(), own.len()),
    }
}

/// The verdicts of one test.
struct Comparison {
    soar: Soar,
    seeds: Seeds,
    verdicts: BTreeMap<Verdict, Vec<u64>>,
}

impl Comparison {
    fn new(seeds: Seeds) -> Self {
        Self { soar: Soar::start(), seeds, verdicts: BTreeMap::new() }
    }

    fn range(&self) -> Range<u64> {
        let Ok(range) = std::env::var("TERCEL_PROGRAMS") else { return self.seeds.usual.clone() };
        let (first, end) = range.split_once("..").expect("TERCEL_PROGRAMS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    }

    fn listed_excuse(&self, seed: u64) -> Option<Excuse> {
        self.seeds.excused.iter().find(|(_, seeds)| seeds.contains(&seed)).map(|(excuse, _)| *excuse)
    }

    fn add(&mut self, seed: u64, program: &Generated, own: Option<&[Graph]>) -> Verdict {
        let verdict = match (judge(&mut self.soar, program, own), self.listed_excuse(seed)) {
            (Verdict::Different, Some(known @ Excuse::Known(_))) => Verdict::Excused(known),
            (verdict, _) => verdict,
        };
        let seeds = self.verdicts.entry(verdict).or_default();
        seeds.push(seed);
        if verdict == Verdict::Different {
            println!("seed {seed} differs:\n{}", explain(&mut self.soar, program.clone()));
            assert!(seeds.len() < 4, "these seeds differ, and perhaps more: {seeds:?}");
        }
        verdict
    }

    /// Fails on a difference, and unless the usual seeds are excused just as listed. Returns how many were compared.
    fn conclude(&self) -> usize {
        let mut excused = BTreeMap::new();
        for (verdict, seeds) in &self.verdicts {
            match verdict {
                Verdict::Identical => println!("{verdict:?}: {} seeds", seeds.len()),
                _ => println!("{verdict:?}: {seeds:?}"),
            }
            if let Verdict::Excused(excuse) = verdict {
                excused.extend(seeds.iter().filter(|seed| self.seeds.usual.contains(seed)).map(|&it| (it, *excuse)));
            }
        }
        assert_eq!(self.verdicts.get(&Verdict::Different), None, "these seeds differ");
        let listed = self.range().filter_map(|seed| Some((seed, self.listed_excuse(seed)?))).collect();
        assert_eq!(excused, listed, "the seeds that need an excuse, on the left, are not those that are listed");
        let compared = self.verdicts.values().map(Vec::len).sum();
        let identical = self.verdicts.get(&Verdict::Identical).map_or(0, Vec::len);
        assert!(identical * 10 > compared * 9, "only {identical} of {compared} are identical");
        compared
    }
}

#[test]
#[ignore = "needs Python with soar-sml"]
fn generated_programs_learn_as_on_soar() {
    let mut comparison = Comparison::new(LEARNING);
    for seed in comparison.range() {
        let program = Generated::new(seed).with("chunk always");
        let [own, plain] = [&program, &Generated::new(seed)].map(|it| ours(it, 0).map(|(memories, _)| memories));
        // Only a program that chunking changes says anything about it.
        if own.as_deref().map(shapes) != plain.as_deref().map(shapes) {
            comparison.add(seed, &program, own.as_deref());
        }
    }
    assert!(comparison.conclude() > comparison.range().count() / 20, "too few programs learn");
}

#[test]
#[ignore = "needs Python with soar-sml"]
fn generated_programs_behave_as_on_soar() {
    let (mut comparison, mut counts) = (Comparison::new(PLAIN), BTreeMap::<String, usize>::new());
    for seed in comparison.range() {
        let program = Generated::new(seed);
        let (run, seen) = with_messages(|| ours(&program, 0));
        let (own, transcript) = run.unzip();
        if comparison.add(seed, &program, own.as_deref()) == Verdict::Identical {
            // The audit excuses differences, so it must not be one that fails sound runs too.
            let soar = &mut comparison.soar;
            assert!(seed % 40 != 0 || !soar.contradicts_itself(&program.text(0)), "the audit fails seed {seed}");
            let steps = transcript.into_iter().flat_map(|it| it.steps);
            for what in seen.into_iter().chain(steps).chain(["identical".into()]).collect::<BTreeSet<_>>() {
                *counts.entry(what).or_default() += 1;
            }
        }
    }
    println!("identical programs by what they reach: {counts:#?}");
    let compared = comparison.conclude();
    let share = |what: &str| counts.get(what).copied().unwrap_or(0) as f64 / compared as f64;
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
fn a_refusal_is_told_from_a_contradiction() {
    let (mut soar, broken) = (Soar::start(), "sp {broken (state <s>");
    assert_eq!(soar.run(broken).err(), Some(Silence::Refused));
    assert!(!soar.contradicts_itself(broken));
}
