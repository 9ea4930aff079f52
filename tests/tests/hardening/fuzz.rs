//! Feeds each target spoiled samples: a few, the same every time, or on request many more.

use std::{
    collections::BTreeMap,
    env, fs,
    panic::catch_unwind,
    path::Path,
    sync::mpsc::{RecvTimeoutError, channel},
    thread,
    time::{Duration, Instant},
};

use tercel::Random;

use crate::{
    mutation, samples,
    targets::{self, Outcome},
};

/// What a program's main thread usually has.
const STACK_BYTES: usize = 8 << 20;
/// In a long run, a case that takes longer counts as a hang.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
struct Target {
    name: &'static str,
    samples: fn() -> Vec<Vec<u8>>,
    spoil: fn(&mut Random, &[Vec<u8>]) -> Vec<u8>,
    run: fn(&[u8]) -> Outcome,
}

macro_rules! targets {
    ($($name:ident: $samples:ident, $spoil:ident, $run:ident, $cases:literal;)*) => {
        const TARGETS: &[Target] = &[$(
            Target { name: stringify!($name), samples: samples::$samples, spoil: mutation::$spoil, run: targets::$run }
        ),*];
        $(#[test]
        fn $name() {
            briefly(stringify!($name), $cases);
        })*
    };
}

targets! {
    soar: soar, text, soar, 300;
    operators: operators, text, operators, 100;
    large_operators: large_operators, text, operators, 12;
    cases: cases, text, cases, 60;
    program: programs, json, program, 40;
    snapshot: snapshots, json, snapshot, 150;
    log: logs, binary, log, 20;
    forged_log: unsealed_logs, frames, forged_log, 40;
    socket: conversations, json_or_text, socket, 60;
    brain: brains, text, brain, 40;
    scenario: scenarios, text, scenario, 60;
    level: levels, text, level, 40;
    circuit: circuits, text, circuit, 300;
}

fn briefly(name: &str, cases: u64) {
    let target = *TARGETS.iter().find(|target| target.name == name).unwrap();
    let work = move || {
        let samples = (target.samples)();
        let is_accepted = |seed| {
            let input = (target.spoil)(&mut Random::new(seed), &samples);
            catch_unwind(|| (target.run)(&input).is_ok()).unwrap_or_else(|_| panic!("seed {seed} panics"))
        };
        (0..cases).filter(|&seed| is_accepted(seed)).count() as u64
    };
    let accepted = thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap();
    assert!((1..cases).contains(&accepted), "{accepted} of {cases} were accepted, so the fuzzer has lost its way");
}

fn setting<T: std::str::FromStr>(name: &str) -> Option<T> {
    env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} cannot be `{text}`")))
}

/// Returns the first seed of each distinct panic. Every input is on the disk while it runs, in case it aborts or hangs.
fn at_length(target: Target, first: u64, span: Duration) -> BTreeMap<String, u64> {
    let (beat, beats) = channel();
    let work = move || {
        let (samples, started) = ((target.samples)(), Instant::now());
        let path = |ending: &str| Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}-{ending}", target.name));
        let (mut seed, mut accepted, mut finds) = (first, 0, BTreeMap::new());
        while seed == first || started.elapsed() < span {
            let input = (target.spoil)(&mut Random::new(seed), &samples);
            fs::write(path("latest"), &input).unwrap();
            beat.send(seed).unwrap();
            match catch_unwind(|| (target.run)(&input).is_ok()) {
                Ok(is_accepted) => accepted += u64::from(is_accepted),
                Err(panic) => {
                    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                    eprintln!("{}: that was seed {seed}", target.name);
                    finds.entry(text.unwrap_or_default().replace(char::is_numeric, "")).or_insert(seed);
                    fs::write(path(&seed.to_string()), &input).unwrap();
                }
            }
            seed += 1;
        }
        eprintln!("{}: {} cases, {accepted} accepted, {} finds", target.name, seed - first, finds.len());
        finds
    };
    let (worker, mut seed) = (thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap(), first);
    loop {
        match beats.recv_timeout(PATIENCE) {
            Ok(next) => seed = next,
            Err(RecvTimeoutError::Timeout) => panic!("{}: seed {seed} hangs", target.name),
            Err(RecvTimeoutError::Disconnected) => return worker.join().unwrap(),
        }
    }
}

#[test]
#[ignore = "takes minutes; docs/limits.md has its settings"]
fn long() {
    let names: Option<String> = setting("FUZZ_TARGETS");
    let named = |name| *TARGETS.iter().find(|it| it.name == name).unwrap_or_else(|| panic!("no target is `{name}`"));
    let targets = names.as_ref().map_or(TARGETS.to_vec(), |names| names.split(',').map(named).collect());
    let (first, seconds) = (setting("FUZZ_SEED").unwrap_or(1000), setting("FUZZ_SECONDS").unwrap_or(30));
    let finds = targets.iter().map(|&it| (it.name, at_length(it, first, Duration::from_secs(seconds))));
    let finds: Vec<_> = finds.filter(|(_, finds)| !finds.is_empty()).collect();
    assert!(finds.is_empty(), "{finds:#?}");
}
