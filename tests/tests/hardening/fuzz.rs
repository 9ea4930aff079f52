//! Feeds each target a few spoiled samples, the same every time.

use std::{collections::BTreeSet, panic::catch_unwind, thread};

use tercel::{Random, builtin_functions};
use tercel_tests::fuzzing::{self, Target, actions};

/// What a program's main thread usually has.
const STACK_BYTES: usize = 8 << 20;

macro_rules! briefly {
    ($($name:ident: $target:ident, $cases:literal;)*) => {$(
        #[test]
        fn $name() {
            let accepted = accepted(fuzzing::$target, $cases);
            assert!((1..$cases).contains(&accepted), "{accepted} were accepted, so the fuzzer has lost its way");
        }
    )*};
}

briefly! {
    soar: SOAR, 300;
    operators: OPERATORS, 100;
    large_operators: LARGE_OPERATORS, 12;
    cases: CASES, 60;
    program: PROGRAM, 40;
    snapshot: SNAPSHOT, 150;
    saved_game: SAVED_GAME, 100;
    log: LOG, 20;
    forged_log: FORGED_LOG, 40;
    socket: SOCKET, 60;
    brain: BRAIN, 40;
    scenario: SCENARIO, 60;
    level: LEVEL, 40;
    circuit: CIRCUIT, 300;
}

#[test]
fn a_substate_without_an_impasse_is_refused() {
    let knowledge =
        tercel::Loader::new().text("idle.soar", "sp {a (state <s> ^a 1) --> (<s> ^b 1)}").unwrap().knowledge;
    let mut agent = tercel::Agent::new(&knowledge, 1);
    agent.run(1, &mut ());
    let mut stored = serde_json::to_value(agent.snapshot()).unwrap();
    stored["tercel-agent-2"]["state"]["goals"][1]["impasse"].take();
    let refusal = (fuzzing::SNAPSHOT.run)(stored.to_string().as_bytes()).unwrap_err();
    assert!(refusal.to_string().contains("only a substate has an impasse"), "{refusal}");
}

#[test]
fn a_name_in_lists_within_lists_is_refused() {
    let refusal = (fuzzing::BRAIN.run)(br#"(version: 1, personalities: {[["scout"]]: ()})"#).unwrap_err();
    assert!(refusal.to_string().contains("expected one string, not a list"), "{refusal}");
}

fn accepted(target: Target, cases: u64) -> u64 {
    let work = move || {
        let samples = (target.samples)();
        let is_accepted = |seed| {
            let input = (target.spoil)(&mut Random::new(seed), &samples);
            catch_unwind(|| (target.run)(&input).is_ok()).unwrap_or_else(|_| panic!("seed {seed} panics"))
        };
        (0..cases).filter(|&seed| is_accepted(seed)).count() as u64
    };
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap()
}

#[test]
fn actions_alone() {
    assert!(accepted(fuzzing::ACTIONS, 300) > 200);
}

#[test]
fn actions_in_a_crowd() {
    assert!(accepted(fuzzing::CROWD, 60) > 30);
}

#[test]
fn every_function_can_be_among_the_actions() {
    let called: BTreeSet<_> = actions::CALLS.iter().flatten().filter_map(|(call, _)| call.split(' ').next()).collect();
    assert_eq!(builtin_functions().filter(|function| !called.contains(function)).collect::<Vec<_>>(), [""; 0]);
}
