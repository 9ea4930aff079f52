//! Random hierarchies, on the stack and in lanes, against a direct reading of what they mean.

use std::collections::{BTreeMap, BTreeSet};

use tercel::{Agent, Loader, Random, Status, Stop, Until};

#[derive(Default)]
struct World {
    numbers: [i64; 2],
    foes: BTreeSet<i64>,
}

type Meaning = fn(&World, i64) -> bool;

/// `N` stands for a constant. They take different numbers of waves to work out.
const CONDITIONS: [(&str, Meaning); 7] = [
    ("x < N", |world, n| world.numbers[0] < n),
    ("x + y > N + 3", |world, n| world.numbers[0] + world.numbers[1] > n + 3),
    ("not (x * 2 == y or y >= N)", |world, n| !(world.numbers[0] * 2 == world.numbers[1] || world.numbers[1] >= n)),
    ("count(f in foe where f.distance > x) < N", |world, n| {
        (world.foes.range(world.numbers[0] + 1..).count() as i64) < n
    }),
    ("nearest(foe).distance <= N", |world, n| world.foes.first().is_some_and(|&nearest| nearest <= n)),
    ("all(f in foe, f.distance + N > y)", |world, n| world.foes.iter().all(|foe| foe + n > world.numbers[1])),
    ("if(foe, x, y) != N", |world, n| world.numbers[usize::from(world.foes.is_empty())] != n),
];

struct Operator {
    number: u64,
    condition: (usize, i64),
    children: Vec<Operator>,
}

fn invent(random: &mut Random, depth: u64, count: &mut u64) -> Vec<Operator> {
    let operator = |random: &mut Random, count: &mut u64| {
        *count += 1;
        let (number, condition) = (*count, (random.below(7) as usize, 1 + random.below(5) as i64));
        Operator { number, condition, children: if depth > 0 { invent(random, depth - 1, count) } else { Vec::new() } }
    };
    (0..1 + random.below(3)).map(|_| operator(random, count)).collect()
}

/// The order is given by `priority` or by ranks, and some groups are put in lanes.
fn write(operators: &[Operator], random: &mut Random) -> String {
    let (by_rank, claims) = (random.below(2) == 0, if random.below(4) == 0 { "claims: \"body\"," } else { "" });
    let mut text = String::from(if by_rank { "operators: {" } else { "priority: {" });
    for Operator { number, condition: (kind, constant), children } in operators {
        let when = CONDITIONS[*kind].0.replace('N', &constant.to_string());
        let rank = if by_rank { format!("rank: -{number},") } else { String::new() };
        text += &format!(
            "\"n{number}\": (when: \"{when}\", {rank} {claims} hold: \"held(n: {number})\",
            on_start: \"started(n: {number})\", on_interrupt: \"stopped(n: {number})\", {}),",
            write(children, random)
        );
    }
    text + "}"
}

fn stack(operators: &[Operator], world: &World) -> Vec<u64> {
    let chosen = operators.iter().find(|operator| CONDITIONS[operator.condition.0].1(world, operator.condition.1));
    chosen.map_or_else(Vec::new, |chosen| [vec![chosen.number], stack(&chosen.children, world)].concat())
}

#[test]
fn each_tick_has_the_stack_and_the_commands_that_the_file_means() {
    let mut starts = 0;
    for seed in 0..150 {
        let mut random = Random::new(seed);
        let operators = invent(&mut random, 2, &mut 0);
        let text = format!("({})", write(&operators, &mut random));
        let mut agent = Agent::new(&Loader::new().text("random.ron", &text).unwrap().knowledge, seed).selective();
        let (mut world, mut before) = (World::default(), Vec::new());
        for tick in 0..40 {
            for _ in 0..random.below(3) {
                let value = random.below(7) as i64;
                match random.below(3) {
                    2 => _ = world.foes.remove(&value) || world.foes.insert(value),
                    index => world.numbers[index as usize] = value,
                }
            }
            agent.sense(|senses| {
                senses.set("x", world.numbers[0]).set("y", world.numbers[1]);
                world.foes.iter().for_each(|&foe| _ = senses.member("foe", foe as u64).set("distance", foe));
            });
            assert_eq!(agent.step(Until::Settled, &mut ()), Stop::Settled);
            let mut given = Vec::new();
            agent.take_commands(|command| {
                given.push(format!("{} {}", command.name(), command.get("n").unwrap()));
                Status::Complete
            });

            let now = stack(&operators, &world);
            let mut expected: Vec<_> = now.iter().map(|n| format!("held {n}")).collect();
            expected.extend(now.iter().filter(|n| !before.contains(*n)).map(|n| format!("started {n}")));
            expected.extend(before.iter().filter(|n| !now.contains(n)).map(|n| format!("stopped {n}")));
            starts += expected.len() - now.len();
            given.sort();
            expected.sort();
            let lanes: String = agent.lanes().iter().map(ToString::to_string).collect();
            let path = now.iter().map(|n| format!("n{n}")).collect::<Vec<_>>().join("/");
            assert_eq!((lanes, given), (path, expected), "seed {seed}, tick {tick}: {text}");
            assert!(now.is_empty() || agent.decisions() > 0);
            before = now;
        }
    }
    assert!(starts > 2_000, "only {starts} starts and stops");
}

/// Operators with timing, scripts and memory. `CLAIMS` marks where the top group may be put in lanes.
fn timed(random: &mut Random, depth: u64, count: &mut u64) -> String {
    let is_top = *count == 0;
    let mut text = String::from(if !is_top && random.below(2) == 0 { "script: {" } else { "priority: {" });
    for _ in 0..=random.below(3) {
        *count += 1;
        let (number, n) = (*count, random.below(4));
        let choices = [
            format!("when: \"x > {n} or seen.age > 1\","),
            format!("until: \"y == {n}\","),
            format!("lasts: {n},"),
            format!("consider: \"cooldown {n}\","),
            format!("once: \"once(n: {number}) if y < {n} and not seen\","),
            format!("hold: \"held(n: {number}, runs: runs)\","),
        ];
        let fields: String = choices.into_iter().filter(|_| random.below(3) == 0).collect();
        let inner = if depth > 0 && random.below(2) == 0 { timed(random, depth - 1, count) } else { String::new() };
        text += &format!(
            "\"n{number}\": ({} {fields} on_start: \"started(n: {number})\", on_done: \"stopped(n: {number})\",
            on_interrupt: \"stopped(n: {number})\", {inner}),",
            if is_top { "CLAIMS" } else { "" }
        );
    }
    text + "}"
}

#[test]
fn every_tick_settles_and_what_has_started_and_not_stopped_is_the_stack() {
    for (seed, claims) in (0..150).flat_map(|seed| [(seed, ""), (seed, "claims: \"body\",")]) {
        let mut random = Random::new(seed);
        let operators = timed(&mut random, 2, &mut 0).replace("CLAIMS", claims);
        let text = format!("(memories: {{\"seen\": (when: \"x == 0\", expires: 4)}}, {operators})");
        let mut agent = Agent::new(&Loader::new().text("random.ron", &text).unwrap().knowledge, seed);
        let (mut open, mut numbers) = (BTreeMap::<String, i64>::new(), [0; 2]);
        for tick in 0..40 {
            numbers[random.below(2) as usize] = random.below(5) as i64;
            agent.sense(|senses| _ = senses.set("clock", tick).set("x", numbers[0]).set("y", numbers[1]));
            assert_eq!(agent.step(Until::Settled, &mut ()), Stop::Settled, "seed {seed}, tick {tick}: {text}");
            agent.take_commands(|command| {
                *open.entry(format!("n{}", command.get("n").unwrap())).or_default() +=
                    i64::from(command.is("started")) - i64::from(command.is("stopped"));
                Status::Complete
            });
            open.retain(|_, count| *count != 0);
            let stack = agent.lanes().iter().flat_map(|lane| lane.names()).map(|name| (name.to_string(), 1)).collect();
            assert_eq!(open, stack, "seed {seed}, tick {tick}: {text}");
        }
    }
}
