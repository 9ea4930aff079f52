//! The shooter's mind with both its links, and no game: it senses recorded readings, thinks, and gives its commands. Its
//! loading, and whole ticks of a crowd, are timed here too.
//!
//! `released.py` builds this module against the released version too. So it may use only what both versions of `tercel`
//! export, the crates that `released.py` lists, and `heap` and `Outcome` from this one.

mod readings;

use std::{
    hint::black_box,
    path::PathBuf,
    time::{Duration, Instant},
};

use clap::value_parser;
use rayon::ThreadPoolBuilder;
use serde_json::{Map, json};
use tercel::{Agent, KnowledgeBase, Loader, Population, Status, Stop, Until, scenario::Scenario};

use self::readings::Readings;
use crate::{Outcome, heap};

/// `retreat` already needs health below 30, so the shooter chooses as before if, and only if, the fact reaches it.
const WITH_FACT: Mixture = Mixture {
    operators: r#"(import: ["shooter", "rule.soar"], provided: "bleeding",
        change: {"retreat": (when: "bleeding and losing")})"#,
    rule: "sp {bleeding (state <s> ^known <k> ^io.input-link.self.health < 30) --> (<k> ^bleeding yes)}",
};

/// The shooter's operators have channels, so they are activities, which a rule finds under `^:running`. This one keeps
/// the shooter at an attack that it would have left to retreat or to collect something.
const WITH_PREFERENCE: Mixture = Mixture {
    operators: r#"(import: ["shooter", "rule.soar"])"#,
    rule: "sp {dogged (state <s> ^:running <o>) (<o> ^name attack) --> (<s> ^:activity <o> >)}",
};

#[derive(clap::Subcommand)]
pub(crate) enum Measurement {
    /// Record what the shooters of a small crowd sense, for `shooter` and `minds`
    Readings {
        /// The file to write
        file: PathBuf,
        #[command(flatten)]
        size: readings::Size,
    },
    /// Time the shooter's mind on one thread, as it is and with one imported Soar rule, and count its bytes
    Shooter {
        #[command(flatten)]
        source: Source,
        /// How many times each kind of shooter goes through the readings
        #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
        rounds: u32,
    },
    /// Time the ticks of a large population of shooters' minds on two threads
    Minds {
        #[command(flatten)]
        source: Source,
        /// How many there are, each at its own place in the readings
        #[arg(long, default_value_t = 20_000, value_parser = value_parser!(u32).range(1..))]
        agents: u32,
        /// How many ticks to play first
        #[arg(long, default_value_t = 4)]
        warm_up: usize,
        /// How many ticks to time then
        #[arg(long, default_value_t = 8, value_parser = value_parser!(u32).range(1..))]
        ticks: u32,
    },
    /// Time the loading of `shooter`
    Loading {
        #[arg(long, default_value_t = 21, value_parser = value_parser!(u32).range(1..))]
        rounds: u32,
    },
    /// Time whole ticks of the scenario `crowd` on two threads
    Rate {
        /// How many shooters there are
        #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(1..))]
        agents: u32,
        /// How many ticks to play first
        #[arg(long, default_value_t = 40)]
        warm_up: usize,
        /// How many ticks to time then
        #[arg(long, default_value_t = 100)]
        ticks: usize,
    },
}

#[derive(clap::Args)]
pub(crate) struct Source {
    /// A file that `readings` wrote. Without one, a crowd is recorded first
    #[arg(long)]
    readings: Option<PathBuf>,
}

impl Source {
    fn open(&self) -> Outcome<Readings> {
        match &self.readings {
            Some(file) => Readings::load(file),
            None => Readings::record(&readings::Size::default()),
        }
    }
}

pub(crate) fn measure(measurement: &Measurement) -> Outcome {
    let threads = |count| ThreadPoolBuilder::new().num_threads(count).build();
    match measurement {
        Measurement::Readings { file, size } => {
            let readings = Readings::record(size)?;
            readings.save(file)?;
            Ok(json!({"shooters": readings.shooters(), "ticks": readings.ticks(), "calls": readings.mean_calls()}))
        }
        Measurement::Shooter { source, rounds } => {
            let readings = source.open()?;
            threads(1)?.install(|| compare_kinds(&readings, *rounds))
        }
        Measurement::Minds { source, agents, warm_up, ticks } => {
            let readings = source.open()?;
            threads(2)?.install(|| time_population(&readings, *agents as usize, *warm_up, *ticks as usize))
        }
        Measurement::Loading { rounds } => time_loading(*rounds),
        Measurement::Rate { agents, warm_up, ticks } => {
            threads(2)?.install(|| time_crowd(*agents as usize, *warm_up, *ticks))
        }
    }
}

fn time_loading(rounds: u32) -> Outcome {
    let (loader, mut times) = (loader()?, Vec::new());
    for _ in 0..rounds {
        let started = Instant::now();
        black_box(loader.load("shooter")?);
        times.push(started.elapsed());
    }
    times.sort_unstable();
    Ok(json!({"seconds": times[times.len() / 2].as_secs_f64()}))
}

fn time_crowd(agents: usize, warm_up: usize, ticks: usize) -> Outcome {
    let mut session = Scenario::load("crowd")?.start(&vec![shooter()?; agents], 1)?;
    let timed_tick = |_| {
        let started = Instant::now();
        session.tick();
        started.elapsed().as_secs_f64()
    };
    let seconds = Vec::from_iter((0..warm_up + ticks).map(timed_tick));
    Ok(json!({"seconds": seconds[warm_up..], "decisions": session.decisions() as f64 / seconds.len() as f64}))
}

fn loader() -> Outcome<Loader> {
    Ok(Loader::new().game(Scenario::load("crowd")?.vocabulary()))
}

fn shooter() -> Outcome<KnowledgeBase> {
    Ok(loader()?.load("shooter")?.knowledge)
}

/// An operator file that imports one Soar rule.
struct Mixture {
    operators: &'static str,
    rule: &'static str,
}

impl Mixture {
    fn load(&self) -> Outcome<KnowledgeBase> {
        let rule = self.rule;
        Ok(loader()?.reading(move |_| Ok(rule.into())).text("mixture.ron", self.operators)?.knowledge)
    }
}

/// Each recorded shooter gets one mind, which goes through all its readings. The figures are for one agent's tick,
/// except the bytes, which are an agent's at the end.
fn compare_kinds(readings: &Readings, rounds: u32) -> Outcome {
    let kinds = [("plain", shooter()?), ("fact", WITH_FACT.load()?), ("preference", WITH_PREFERENCE.load()?)];
    let (agents, ticks) = (readings.shooters(), readings.ticks());
    let play = |knowledge| {
        let mut minds = Minds::new(knowledge, readings, agents, ticks);
        let time: Duration = (0..ticks).map(|_| minds.tick()).sum();
        (minds, time)
    };
    let mut times = kinds.each_ref().map(|_| Vec::new());
    for _ in 0..rounds {
        for ((_, knowledge), times) in kinds.iter().zip(&mut times) {
            times.push(play(knowledge).1);
        }
    }
    let (mut figures, agent_ticks) = (Map::new(), (agents * ticks) as f64);
    for ((name, knowledge), times) in kinds.iter().zip(times) {
        let ((minds, _), usage) = heap::count(|| play(knowledge));
        minds.check()?;
        let mean = |count: fn(&Place) -> u32| {
            minds.population.iter().map(|(_, place)| f64::from(count(place))).sum::<f64>() / agent_ticks
        };
        let row = json!({
            "seconds": median(times) / agent_ticks,
            "bytes": usage.bytes as f64 / agents as f64,
            "commands": mean(|place| place.commands),
            "parameters": mean(|place| place.parameters),
        });
        figures.insert((*name).into(), row);
    }
    Ok(figures.into())
}

/// The bytes are an agent's after the warm-up, with its share of the population's spare room.
fn time_population(readings: &Readings, agents: usize, warm_up: usize, ticks: usize) -> Outcome {
    if warm_up + ticks > readings.ticks() {
        return Err(format!("the readings last only {} ticks", readings.ticks()).into());
    }
    let knowledge = shooter()?;
    let (mut minds, usage) = heap::count(|| {
        let mut minds = Minds::new(&knowledge, readings, agents, warm_up + ticks);
        (0..warm_up).for_each(|_| _ = minds.tick());
        minds
    });
    let times = (0..ticks).map(|_| minds.tick()).collect();
    minds.check()?;
    let (tick, bytes) = (median(times), usage.bytes as f64 / agents as f64);
    Ok(json!({"agents": agents, "tick": tick, "bytes": bytes, "agents_at_ten_hertz": agents as f64 * 0.1 / tick}))
}

/// In seconds.
fn median(mut times: Vec<Duration>) -> f64 {
    times.sort_unstable();
    times[times.len() / 2].as_secs_f64()
}

struct Minds<'a> {
    population: Population<Place>,
    readings: &'a Readings,
}

/// Where a mind is in the readings, and what it has given so far. It counts among the mind's bytes, so it is small.
#[derive(Default)]
struct Place {
    reading: u32,
    commands: u32,
    parameters: u32,
    has_failed_to_settle: bool,
}

impl<'a> Minds<'a> {
    /// Minds that follow the same recorded shooter start at different ticks, each with `ticks` readings ahead of it.
    fn new(knowledge: &KnowledgeBase, readings: &'a Readings, agents: usize, ticks: usize) -> Self {
        let starts = (readings.ticks() - ticks + 1) * readings.shooters();
        let mut population = Population::default();
        for number in 0..agents {
            let place = Place { reading: (number % starts) as u32, ..Place::default() };
            population.insert(Agent::new(knowledge, number as u64).selective(), place);
        }
        Self { population, readings }
    }

    /// Returns how long it took.
    fn tick(&mut self) -> Duration {
        let (readings, started) = (self.readings, Instant::now());
        self.population.for_each(|agent, place| {
            agent.sense(|senses| readings.write(place.reading as usize, senses));
            place.reading += readings.shooters() as u32;
            place.has_failed_to_settle |= !matches!(agent.step(Until::Settled, &mut ()), Stop::Settled);
            agent.take_commands(|command| {
                black_box(command.name());
                place.commands += 1;
                for parameter in command.parameters().into_iter().flat_map(|parameters| parameters.unordered()) {
                    black_box((parameter.attribute(), parameter.value()));
                    place.parameters += 1;
                }
                Status::Complete
            });
        });
        started.elapsed()
    }

    /// A mind that stops short, or gives nothing, would flatter the figures.
    fn check(&self) -> Outcome<()> {
        if self.population.iter().any(|(_, place)| place.has_failed_to_settle) {
            return Err("a shooter stopped thinking before it had settled".into());
        }
        if self.population.iter().all(|(_, place)| place.commands == 0) {
            return Err("no shooter gave a command".into());
        }
        Ok(())
    }
}
