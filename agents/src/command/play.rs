//! `tercel play`: a scenario.

use std::{
    collections::HashMap,
    io::{self, BufWriter, Write},
    path::PathBuf,
    time::Instant,
};

use clap::builder::RangedU64ValueParser;
use tercel::{
    Game, Loader, Session,
    scenario::{Scenario, WithSession},
};

use crate::{
    Failure,
    scoreboard::{Chronicle, Results},
    terminal::{Cancellation, Progress, load},
    watch::Screen,
};

const MOST_PLAYERS: u64 = 1_000_000;
/// How many of the agents' troubles are printed as they happen. All are among the events.
const MOST_SHOWN: usize = 12;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A built-in scenario's name, or a .ron file
    scenario: PathBuf,
    /// Replace the scenario's players, one each: a built-in name or a file
    #[arg(long, value_name = "KNOWLEDGE")]
    with: Vec<PathBuf>,
    /// Repeat the players up to this many; those that one match cannot hold play more matches side by side
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_PLAYERS))]
    count: Option<usize>,
    /// Stop after this many ticks [default: as the scenario says]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// Seed the game and its agents
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Think on this many threads [default: one for each core]
    #[arg(long, value_name = "T", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    threads: Option<usize>,
    /// Draw the game in the terminal as it is played
    #[arg(long, conflicts_with = "json")]
    watch: bool,
    /// With --watch, the ticks shown each second
    #[arg(long, value_name = "N", default_value_t = 10, requires = "watch", value_parser = clap::value_parser!(u32).range(1..))]
    rate: u32,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

struct Match<'a> {
    options: &'a Options,
    scenario: &'a Scenario,
    /// The players' knowledge, by name, repeating as often as needed.
    names: Vec<String>,
}

pub(crate) fn play(options: &Options) -> Result<(), Failure> {
    let scenario = Scenario::load(&options.scenario)?;
    let players = if options.with.is_empty() { &scenario.players } else { &options.with };
    let (loader, mut loaded) = (Loader::new().game(scenario.vocabulary()), HashMap::new());
    for player in players {
        if !loaded.contains_key(player) {
            loaded.insert(player, load(&loader, player)?.knowledge);
        }
    }
    let knowledge: Vec<_> = players
        .iter()
        .cycle()
        .take(options.count.unwrap_or(players.len()))
        .map(|player| loaded[player].clone())
        .collect();
    let names = players.iter().map(|player| player.file_stem().unwrap_or_default().display().to_string()).collect();
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(options.threads.unwrap_or(0)).build().map_err(Failure::input)?;
    pool.install(|| scenario.start(&knowledge, options.seed, Match { options, scenario: &scenario, names })?)
}

impl WithSession for Match<'_> {
    type Output = Result<(), Failure>;

    fn run<G: Game>(self, mut session: Session<G>) -> Self::Output {
        let Self { options, scenario, names } = self;
        let ticks = options.ticks.unwrap_or(scenario.ticks);
        let cancellation = Cancellation::install();
        let mut screen = options.watch.then(|| Screen::new(options.rate, &mut session, scenario.seats));
        let mut progress = Progress::new(Some(ticks), "ticks", !options.watch);
        let mut chronicle = Chronicle::default();
        let mut shown = 0;
        let started = Instant::now();
        while session.ticks() < ticks && !session.is_over() && !cancellation.is_requested() {
            session.tick();
            if options.json {
                chronicle.record(&session);
            }
            if let Some(screen) = &mut screen {
                screen.show(&session, &names)?;
                continue;
            }
            for notice in session.notices().iter().take(MOST_SHOWN - shown) {
                let name = session.game().standing(notice.player).name;
                progress.say(format_args!("note: tick {}: {name} {}", session.ticks(), notice.text));
                shown += 1;
            }
            progress.reach(session.ticks());
        }
        let seconds = started.elapsed().as_secs_f64();
        drop((progress, screen));

        let results =
            Results { scenario: &scenario.name, seed: options.seed, seconds, session: &session, names: &names };
        let mut out = BufWriter::new(io::stdout());
        if options.json { results.write_json(&mut out, &chronicle) } else { results.write_table(&mut out) }?;
        Ok(out.flush()?)
    }
}
