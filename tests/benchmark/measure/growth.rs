//! How the time to load an operator file, and to tick, grows with a set's members, the operators and the depth.

use std::time::Instant;

use clap::value_parser;
use serde_json::json;
use tercel::{Agent, Budget, KnowledgeBase, Loader, Senses, Status, Stop, Symbol, Until};

use crate::Outcome;

/// Enough for an agent to have been through both halves of [`Shape::Depth`].
const WARM_UP: u32 = 2;
/// A prime, so that the members take their turns at being the nearest in no simple order.
const STRIDE: u32 = 37;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// What grows
    shape: Shape,
    /// How many members, operators or levels there are
    #[arg(value_parser = value_parser!(u32).range(1..=1_000_000))]
    size: u32,
    /// How many ticks to time in each round
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u32).range(1..=1_000_000))]
    ticks: u32,
    /// How many times to load the file and run a new agent. The quickest counts
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    rounds: u32,
}

/// In every shape the agent says one number in each tick, which shows that it has done the work.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Shape {
    /// `nearest` over a set whose distances all change in every tick
    Nearest,
    /// One group of operators, of which another is selected in every tick
    Operators,
    /// A stack of operators, all of which start in one tick and end in the next
    Depth,
}

impl Shape {
    fn file(self, size: u32) -> String {
        let behaviour = match self {
            Self::Nearest => r#"facts: {"foe": "nearest(thing)"},
                operators: {"aim": (when: "foe", hold: "say(number: foe.id)")}"#
                .into(),
            Self::Operators => {
                let operator = |n| format!(r#""answer-{n}": (when: "signal == {n}", hold: "say(number: {n})"),"#);
                format!("operators: {{{}}}", (0..size).map(operator).collect::<String>())
            }
            Self::Depth => {
                // Each level is a shared operator, since RON's own limit on nesting is lower than the hierarchy's.
                let level = |n| format!(r#""level-{n}": (priority: {{"down": (like: "level-{}")}}),"#, n + 1);
                format!(
                    r#"shared: {{{} "level-{size}": (hold: "say(number: 1)")}},
                    priority: {{"dive": (like: "level-1", when: "signal == 1"), "rest": (hold: "say(number: 0)")}}"#,
                    (1..size).map(level).collect::<String>()
                )
            }
        };
        format!(
            r#"(sensors: {{"signal": Integer, "thing": Set(Object({{"id": Integer, "distance": Float}}))}},
            commands: {{"say": Object({{"number": Integer}})}}, {behaviour})"#
        )
    }

    /// What the agent should say in this tick.
    fn answer(self, size: u32, tick: u32) -> u32 {
        match self {
            Self::Nearest | Self::Operators => tick * STRIDE % size,
            Self::Depth => tick % 2,
        }
    }

    /// Writes a reading that has this answer.
    fn sense(self, size: u32, answer: u32, senses: &mut Senses) {
        match self {
            Self::Nearest => {
                for id in 0..size {
                    let distance = if id >= answer { id - answer } else { id + size - answer };
                    senses.member("thing", id.into()).set("id", i64::from(id)).set("distance", f64::from(distance));
                }
            }
            Self::Operators | Self::Depth => _ = senses.set("signal", i64::from(answer)),
        }
    }
}

/// An agent that fails is a finding, so that is printed as `error` in place of a tick's `seconds`.
pub(crate) fn measure(options: &Options) -> Outcome {
    let file = options.shape.file(options.size);
    let (mut load, mut tick) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..options.rounds {
        let started = Instant::now();
        let knowledge = Loader::new().text("growth.ron", &file)?.knowledge;
        load = load.min(started.elapsed().as_secs_f64());
        match time_tick(&knowledge, options) {
            Ok(seconds) => tick = tick.min(seconds),
            Err(error) => return Ok(json!({"load": load, "error": error})),
        }
    }
    Ok(json!({"load": load, "seconds": tick}))
}

fn time_tick(knowledge: &KnowledgeBase, &Options { shape, size, ticks, .. }: &Options) -> Result<f64, String> {
    // The budgets that only pause an agent are lifted, so that a deep stack is built in one tick. The rest stand.
    let mut budget = Budget::default();
    (budget.decisions, budget.waves) = (Budget::GENEROUS.decisions, Budget::GENEROUS.waves);
    let mut agent = Agent::new(knowledge, 1).with_budget(budget).selective();
    let mut play = |tick| {
        let answer = shape.answer(size, tick);
        agent.sense(|senses| shape.sense(size, answer, senses));
        match agent.step(Until::Settled, &mut ()) {
            Stop::Settled => {}
            stop => return Err(format!("the agent {stop}")),
        }
        let (mut commands, mut is_right) = (0, true);
        agent.take_commands(|command| {
            commands += 1;
            is_right &= command.get("number") == Some(Symbol::Integer(answer.into()));
            Status::Complete
        });
        if commands == 1 && is_right { Ok(()) } else { Err(format!("the agent did not say just {answer}")) }
    };
    (0..WARM_UP).try_for_each(&mut play)?;
    let started = Instant::now();
    (WARM_UP..WARM_UP + ticks).try_for_each(&mut play)?;
    Ok(started.elapsed().as_secs_f64() / f64::from(ticks))
}
