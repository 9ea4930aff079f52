//! Programs whose actions call every function, in and out of substates, with arguments that often make it fail.
//!
//! Any bytes stand for such a program. It must go the same way alone, through snapshots, and in a crowd.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::LazyLock,
};

use tercel::{
    Agent, Budget, HostFunctions, KnowledgeBase, Loader, Population, Random, Resource, Status, Stop, builtin_functions,
    program::Constant,
};

use super::targets::{Outcome, explain};
use crate::{Transcript, memory};

/// Populations that are too small to share workspaces, and that share them.
const SIZES: [usize; 2] = [3, 40];

const SETTING: &str = "
    sp {start (state <s> ^superstate nil ^io <io>) (<io> ^input-link <in> ^output-link <out>)
        --> (<s> ^in <in> ^out <out> ^n 1 2.5 ^text |a b| ^ring <a>) (<a> ^x 4 ^next <b>) (<b> ^x 0 ^next <a> ^<a> key)}
    sp {inherit (state <s> ^superstate <t>) (<t> ^in <in> ^ring <a> ^out <out>) --> (<s> ^in <in> ^ring <a> ^out <out>)}
    sp {work (state <s> ^superstate nil ^in.clock <c> -^done <c>) --> (<s> ^operator <o> + =) (<o> ^name work ^at <c>)}
    sp {step (state <s> ^superstate.operator.name work -^stepped) --> (<s> ^operator.name step)}
    sp {stepped (state <s> ^operator.name step) --> (<s> ^stepped yes)}
    sp {done (state <s> ^stepped ^superstate <t>) (<t> ^operator.at <c>) --> (<t> ^done <c>)}
";

/// The conditions of a rule at each kind of place. `<t>` is the state that it is at, or the one above.
const PLACES: [&str; 5] = [
    "(state <s> ^superstate nil ^ring <t>)",
    "(state <s> ^superstate nil ^operator <t> +)",
    "(state <s> ^superstate nil ^operator <t>)",
    "(state <s> ^superstate <t> ^quiescence)",
    "(state <s> ^superstate <t> ^operator.name step)",
];
const BINDINGS: &str = "(<s> ^in <in> ^ring <r> ^out <out>) (<in> ^clock <c>) (<r> ^x <x>)";
const OBJECTS: [&str; 7] = ["<s>", "<t>", "<r>", "<in>", "<out>", "<new>", "<c>"];
const CONSTANTS: [&str; 16] = [
    "0",
    "1",
    "-1",
    "3",
    "2.5",
    "1.0e308",
    "9223372036854775807",
    "<x>",
    "<c>",
    "x",
    "n",
    "next",
    "||",
    "|a é|",
    "operator",
    "fail",
];
const ATTRIBUTES: [&str; 9] = ["a", "b", "x", "n", "next", "operator", ":activity", "reward", "status"];
/// Those that end in a space take a second value. Only an operator or an activity may have any but the first three.
const PREFERENCES: [&str; 10] = ["", "", "-", "+ =", "!", ">", "= ", "> ", ":rank ", ":bonus "];

fn loader() -> Loader {
    let functions = HostFunctions::default()
        .with("fail", |_| Err("it always fails".into()))
        .with("nothing", |_| Ok(None))
        .with("length", |arguments| Ok(Some(Constant::Integer(arguments.len() as i64))))
        // This unwinds without the panic hook, which a fuzzer takes for a find.
        .with("unwind", |_| resume_unwind(Box::new(())));
    Loader::new().functions(functions)
}

/// Each function with each count of arguments that it takes: those that give a value, and those that are actions.
pub static CALLS: LazyLock<[Vec<(&str, usize)>; 2]> = LazyLock::new(|| {
    ["(<s> ^a (CALL))", "(CALL)"].map(|action| {
        let loads = |&(function, count): &(&str, usize)| {
            let action = action.replace("CALL", &format!("{function}{}", " 1".repeat(count)));
            loader().text("a.soar", &format!("sp {{a (state <s> ^superstate nil) --> (<s> ^b 1) {action}}}")).is_ok()
        };
        let counts = |function| (0..=6).map(move |count| (function, count)).filter(loads).take(3);
        let functions = builtin_functions().chain(["cmd stop-soar", "fail", "nothing", "length", "unwind"]);
        functions.flat_map(counts).collect()
    })
});

/// Bytes, read as a run of choices. When they run out, each choice is the first.
struct Choices<'a>(&'a [u8]);

impl Choices<'_> {
    fn below(&mut self, count: usize) -> usize {
        let mut byte = || usize::from(self.0.split_off_first().copied().unwrap_or(0));
        (if count > 256 { byte() << 8 | byte() } else { byte() }) % count
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn call(&mut self, calls: &[(&str, usize)], depth: usize) -> String {
        let (function, count) = self.pick(calls);
        format!("({function}{})", (0..count).map(|_| format!(" {}", self.value(depth + 1))).collect::<String>())
    }

    fn value(&mut self, depth: usize) -> String {
        match self.below(if depth < 3 { 8 } else { 4 }) {
            0 | 1 => self.pick(&CONSTANTS).into(),
            2 | 3 => self.pick(&OBJECTS).into(),
            // It is the one function that leaves work for the end of its action.
            4 => format!("(deep-copy {})", self.value(depth + 1)),
            _ => self.call(&CALLS[0], depth),
        }
    }

    fn action(&mut self) -> String {
        if self.below(8) == 7 {
            return self.call(&CALLS[1], 0);
        }
        let object = self.pick(&OBJECTS);
        let attribute = if self.below(6) == 5 { self.value(1) } else { self.pick(&ATTRIBUTES).into() };
        let kinds = if matches!(&*attribute, "operator" | ":activity") { PREFERENCES.len() } else { 3 };
        let (value, preference) = (self.value(0), self.pick(&PREFERENCES[..kinds]));
        let referent = if preference.ends_with(' ') { self.value(1) } else { String::new() };
        format!("({object} ^{attribute} {value} {preference}{referent})")
    }

    fn knowledge(&mut self) -> Result<KnowledgeBase, String> {
        let mut text = format!("{}{SETTING}", self.pick(&["", "chunk always; rl --set learning on"]));
        for number in 0..=self.below(3) {
            let place = self.pick(&PLACES);
            let actions: String = (0..=self.below(3)).map(|_| self.action()).collect();
            text += &format!("sp {{r{number} {place} {BINDINGS} --> (<s> ^r{number} <new>) {actions}}}\n");
        }
        Ok(loader().text("actions.soar", &text).map_err(|error| error.to_string())?.knowledge)
    }
}

pub fn samples() -> Vec<Vec<u8>> {
    let sample = |mut random: Random| (0..96).map(|_| random.bits() as u8).collect();
    (0..200).map(Random::new).map(sample).collect()
}

fn newborn(knowledge: &KnowledgeBase, seed: u64) -> Agent {
    let mut budget = Budget::default();
    (budget.waves, budget.matches, budget.memory, budget.goal_depth) = (60, 100_000, 1 << 20, 6);
    Agent::new(knowledge, seed).with_budget(budget)
}

/// What it does in one tick, whose panic the host survives.
fn turn(agent: &mut Agent, clock: u64) -> Transcript {
    let mut transcript = Transcript::default();
    agent.sense(|senses| {
        senses.set("clock", clock as i64);
        (0..2).for_each(|key| _ = senses.member("thing", key + clock).set("x", 1).set("n", 0.5));
    });
    let outcome = catch_unwind(AssertUnwindSafe(|| agent.run(3, &mut transcript)));
    if let Err(panic) = outcome {
        assert!(panic.is::<()>() && agent.end() == Some(&Stop::Panicked), "the engine has panicked");
    }
    agent.take_commands(|_| Status::Complete);
    transcript
}

/// These budgets measure the matcher, which a restore may leave smaller.
fn is_overloaded(agent: &Agent) -> bool {
    matches!(agent.end(), Some(Stop::Exhausted(it)) if matches!(it.resource, Resource::Memory | Resource::Matches))
}

pub fn alone(bytes: &[u8]) -> Outcome {
    let knowledge = Choices(bytes).knowledge()?;
    let (mut straight, mut restored) = (newborn(&knowledge, 1), newborn(&knowledge, 1));
    for clock in 0..4 {
        let [expected, found] = [&mut straight, &mut restored].map(|agent| turn(agent, clock));
        if is_overloaded(&straight) || is_overloaded(&restored) {
            break;
        }
        assert_eq!((found, memory(&restored)), (expected, memory(&straight)));
        restored = Agent::restore(&knowledge, &restored.snapshot()).expect("a snapshot restores");
    }
    explain(&straight);
    straight.reload(&knowledge).expect("its own knowledge reloads");
    assert_eq!(straight.end(), None);
    turn(&mut straight, 9);
    Ok(())
}

/// Agents of two programs take turns with one workspace, among bystanders who only make up the number.
pub fn in_a_crowd(bytes: &[u8]) -> Outcome {
    let choices = &mut Choices(bytes);
    let (size, programs) = (choices.pick(&SIZES), [choices.knowledge()?, choices.knowledge()?]);
    let mut alone: Vec<_> = (0..3).map(|seed| newborn(&programs[seed % 2], seed as u64)).collect();
    let (mut crowd, bystander) = (Population::default(), Agent::stand_in());
    alone.iter().for_each(|agent| _ = crowd.insert(agent.clone(), Some(Transcript::default())));
    (alone.len()..size).for_each(|_| _ = crowd.insert(bystander.clone(), None));
    for clock in 0..3 {
        crowd.for_each(|agent, said| said.iter_mut().for_each(|said| *said = turn(agent, clock)));
        for (own, (member, said)) in alone.iter_mut().zip(crowd.iter()) {
            let expected = turn(own, clock);
            if !(is_overloaded(own) || is_overloaded(member)) {
                assert_eq!((said, memory(member)), (&Some(expected), memory(own)));
            }
        }
    }
    Ok(())
}
