//! The costs that matter most: compiling, one decision, and one tick of a crowd.

use std::hint::black_box;

use criterion::{BatchSize, Criterion, Throughput};
use tercel::{Agent, Budget, Loader, Session, SideBySide};
use tercel_grid::{Map, Tanks};
use tercel_tests::knowledge;

const COUNTER: &str = "
    sp {start (state <s> ^superstate nil -^count) --> (<s> ^operator <o>) (<o> ^name set ^to 0)}
    sp {next (state <s> ^superstate nil ^count <n>) --> (<s> ^operator <o>) (<o> ^name set ^to (+ <n> 1))}
    sp {set (state <s> ^operator.to <n>) --> (<s> ^count <n>)}
    sp {clear (state <s> ^operator.to <n> ^count { <old> <> <n> }) --> (<s> ^count <old> -)}";
const DECISIONS: u64 = 10_000;
const TANKS: usize = 1_000;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    criterion.bench_function("load hunter", |bencher| bencher.iter(|| Loader::new().load(black_box("hunter"))));

    let counter = knowledge(COUNTER);
    criterion.benchmark_group("decisions").throughput(Throughput::Elements(DECISIONS)).bench_function(
        "counter",
        |bencher| {
            let agent = || Agent::new(&counter, 1).with_budget(Budget::GENEROUS);
            bencher.iter_batched_ref(agent, |agent| agent.run(DECISIONS, &mut ()), BatchSize::SmallInput);
        },
    );

    let hunters = vec![Loader::new().load("hunter").unwrap().knowledge; TANKS];
    let map = Map::new(&["..........", ".##..#..E.", "....#...#.", ".H....##..", ".........."]).unwrap();
    let endless = |players, seed| Tanks::new(&map, players, seed).map(|game| game.with_winning_score(i64::MAX));
    let mut session = Session::new(SideBySide::new(TANKS, 4, 1, endless).unwrap(), &hunters, 1).unwrap();
    criterion
        .benchmark_group("agent ticks")
        .throughput(Throughput::Elements(TANKS as u64))
        .bench_function("hunters", |bencher| bencher.iter(|| session.tick()));
    criterion.final_summary();
}
