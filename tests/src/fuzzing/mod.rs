//! What fuzzing is made of: for each kind of input a target, sound samples, and a way to spoil them.
//!
//! The tests try a few cases of each, the same every time, and `tests/fuzz` tries them with coverage guidance.

#![allow(missing_docs, reason = "these serve only the tests")]

pub mod actions;
pub mod forgery;
pub mod mutation;
pub mod samples;
pub mod saved_games;
pub mod targets;

use tercel::Random;

#[derive(Clone, Copy)]
pub struct Target {
    pub samples: fn() -> Vec<Vec<u8>>,
    pub spoil: fn(&mut Random, &[Vec<u8>]) -> Vec<u8>,
    pub run: fn(&[u8]) -> targets::Outcome,
}

macro_rules! targets {
    ($($name:ident: $samples:path, $spoil:ident, $run:path;)*) => {
        $(pub const $name: Target = Target { samples: $samples, spoil: mutation::$spoil, run: $run };)*
    };
}

targets! {
    SOAR: samples::soar, text, targets::soar;
    ACTIONS: actions::samples, binary, actions::alone;
    CROWD: actions::samples, binary, actions::in_a_crowd;
    OPERATORS: samples::operators, text, targets::operators;
    LARGE_OPERATORS: samples::large_operators, text, targets::operators;
    CASES: samples::cases, text, targets::cases;
    PROGRAM: samples::programs, json, targets::program;
    SNAPSHOT: samples::snapshots, json, targets::snapshot;
    SAVED_GAME: saved_games::samples, binary, saved_games::restore;
    LOG: samples::logs, binary, targets::log;
    FORGED_LOG: samples::unsealed_logs, frames, targets::forged_log;
    SOCKET: samples::conversations, json_or_text, targets::socket;
    BRAIN: samples::brains, text, targets::brain;
    SCENARIO: samples::scenarios, text, targets::scenario;
    LEVEL: samples::levels, text, targets::level;
    CIRCUIT: samples::circuits, text, targets::circuit;
}
