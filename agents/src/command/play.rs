//! `tercel play`: a scenario.

use std::{
    fs::File,
    io::{self, BufWriter, IsTerminal, Write},
    path::{Path, PathBuf},
    time::Instant,
};

use clap::builder::RangedU64ValueParser;
use tercel::{
    Game, KnowledgeBase, Loaded, Loader, LogWriter, Session,
    report::{EventHistory, Results},
    scenario::{AnyGame, MOST_PLAYERS, Scenario},
};

use crate::{
    Failure,
    brains::{BrainKeeper, BrainOptions},
    learned::{keep_off_knowledge, place_to_save, save_learned},
    logs,
    output::{Kind, Output},
    paths::Outputs,
    reload::Reloader,
    scoreboard::write_table,
    signals, streams,
    terminal::{Pace, Progress, load, say},
    watch::Screen,
};

/// How many of the agents' troubles are printed as they happen. All are among the events.
const MOST_SHOWN: usize = 12;
/// A larger match is not offered for viewing, since it would have to be played again.
const MOST_VIEWED: usize = 64;

/// Who plays a scenario, and for how long.
#[derive(clap::Args)]
pub(crate) struct Casting {
    /// Replace the scenario's players, one each, or its circuits: a built-in name or a file
    #[arg(long, value_name = "KNOWLEDGE")]
    with: Vec<PathBuf>,
    /// Repeat the players up to this many; those that one match cannot hold play more matches side by side
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_PLAYERS as u64))]
    count: Option<usize>,
    /// Stop after this many ticks [default: as the scenario says]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// Play on this map: in the arena, a built-in level or a level file; in Doom, a name such as map02
    #[arg(long, value_name = "MAP")]
    map: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A built-in scenario's name, or a .ron file
    scenario: PathBuf,
    #[command(flatten)]
    casting: Casting,
    /// Seed the game and its agents
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Think on this many threads [default: one for each core]
    #[arg(long, value_name = "T", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    threads: Option<usize>,
    /// Draw the game in the terminal as it is played, and show Doom's window
    #[arg(long, conflicts_with = "json")]
    watch: bool,
    /// Play at most this many ticks a second [default: the game's own pace with --watch on a terminal, or else no limit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    rate: Option<u32>,
    /// Write a log, for replay, why, view, shell and export
    #[arg(long, value_name = "LOG")]
    record: Option<PathBuf>,
    /// Write the first player's knowledge with all that it has learned, as Soar rules
    #[arg(long, value_name = "FILE", value_parser = place_to_save)]
    save: Option<PathBuf>,
    /// Let --record and --save replace files that are not their own unedited output
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    brains: BrainOptions,
    /// Swap the players' knowledge whenever its files change
    #[arg(long)]
    reload: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// The players' knowledge.
struct Cast {
    loader: Loader,
    /// Each distinct one, by the name that it was asked for by.
    loaded: Vec<(PathBuf, Loaded)>,
    /// One for each player.
    knowledge: Vec<KnowledgeBase>,
    /// The names, repeating as often as needed.
    names: Vec<String>,
}

impl Cast {
    /// Refuses outputs that would replace a file of the scenario or of its players.
    fn protect(&self, scenario: &Scenario, outputs: &Outputs) -> Result<(), Failure> {
        outputs.keep_off(scenario.files())?;
        let source = scenario.players.first().map_or(Path::new(""), PathBuf::as_path);
        self.loaded.iter().try_for_each(|(_, loaded)| keep_off_knowledge(outputs, &loaded.files, source))
    }
}

impl Casting {
    pub(crate) fn is_empty(&self) -> bool {
        self.with.is_empty() && self.count.is_none() && self.ticks.is_none() && self.map.is_none()
    }

    /// The flags that say the same.
    fn words(&self) -> Vec<String> {
        let path = |path: &PathBuf| quoted(&path.display().to_string());
        let mut words: Vec<_> = self.with.iter().map(|with| format!("--with {}", path(with))).collect();
        words.extend(self.count.map(|count| format!("--count {count}")));
        words.extend(self.ticks.map(|ticks| format!("--ticks {ticks}")));
        words.extend(self.map.as_ref().map(|map| format!("--map {}", path(map))));
        words
    }

    fn load(&self, scenario: &mut Scenario) -> Result<Cast, Failure> {
        scenario.override_players(&self.with, self.count);
        let players = &scenario.players;
        let (loader, mut loaded) = (Loader::new().game(scenario.vocabulary()), indexmap::IndexMap::new());
        for player in players {
            if !loaded.contains_key(player) {
                let blame =
                    |error| if self.with.is_empty() { scenario.locate_player_error(player, error) } else { error };
                loaded.insert(player.clone(), load(&loader, player).map_err(blame)?);
            }
        }
        let seated = players.iter().cycle().take(scenario.count.unwrap_or(players.len()));
        let knowledge = seated.map(|player| loaded[player].knowledge.clone()).collect();
        let names = players.iter().map(|player| stem(player)).collect();
        Ok(Cast { loader, loaded: loaded.into_iter().collect(), knowledge, names })
    }

    /// Plays a scenario only for its log, which is a temporary file.
    pub(crate) fn rehearse(&self, name: &Path, seed: u64, outputs: &Outputs) -> Result<File, Failure> {
        let mut scenario = Scenario::load_on(name, self.map.as_deref())?;
        let cast = self.load(&mut scenario)?;
        cast.protect(&scenario, outputs)?;
        let Cast { knowledge, names, .. } = cast;
        let ticks = self.ticks.unwrap_or(scenario.ticks);
        let log = tempfile::tempfile().map_err(|error| Failure::input(format_args!("no temporary file: {error}")))?;
        let unwritten = |error| Failure::input(format_args!("cannot keep the match in a temporary file: {error}"));
        let mut session = scenario.start(&knowledge, seed)?;
        let mut progress = Progress::new(Some(ticks), "ticks", true);
        session.record(log.try_clone()?, &scenario.name, &names, logs::recording(false)).map_err(unwritten)?;
        while session.ticks() < ticks && !session.is_over() && session.recording_error().is_none() {
            session.tick();
            progress.reach(session.ticks());
        }
        session.finish_recording().map_err(unwritten)?;
        check_game(&session).map(|()| log)
    }
}

/// What knowledge is called in results and logs.
pub(crate) fn stem(name: &Path) -> String {
    name.file_stem().unwrap_or_default().display().to_string()
}

/// A match that broke off has no result.
fn check_game(session: &Session<AnyGame>) -> Result<(), Failure> {
    session
        .game()
        .fault()
        .map_or(Ok(()), |fault| Err(Failure::input(format_args!("tick {}: {fault}", session.ticks()))))
}

struct Match<'a> {
    options: &'a Options,
    scenario: &'a Scenario,
    names: Vec<String>,
    rate: Option<u32>,
    reloader: Option<Reloader>,
    keeper: BrainKeeper,
    log: Option<LogWriter>,
    save: Option<Output>,
}

pub(crate) fn play(options: &Options) -> Result<(), Failure> {
    let mut scenario = Scenario::load_on(&options.scenario, options.casting.map.as_deref())?;
    let cast = options.casting.load(&mut scenario)?;
    let (record, save) = (options.record.as_deref(), options.save.as_deref());
    let outputs = Outputs::new(&[("--record", record), ("--save", save), ("--brain", options.brains.path())])?;
    cast.protect(&scenario, &outputs)?;
    let Cast { loader, loaded, knowledge, names } = cast;
    let save = save.map(|path| Output::check(path, Kind::Rules, options.force)).transpose()?;
    let keeper = options.brains.open(loaded.iter().map(|(_, loaded)| &loaded.knowledge))?;
    let reloader = options.reload.then(|| Reloader::new(loader, loaded, &knowledge));
    if let Some(None) = reloader {
        say("warning: all the players' knowledge is built in, so --reload has no file to watch");
    }
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(options.threads.unwrap_or(0)).build().map_err(Failure::input)?;
    let mut rate = options.rate;
    if options.watch {
        scenario.show_window();
        if rate.is_none() && io::stdout().is_terminal() {
            rate = Some(scenario.ticks_per_second());
        }
    }
    signals::catch_all();
    let log = record.map(|path| logs::claim(path, options.force)).transpose()?;
    let play = Match { options, scenario: &scenario, names, rate, reloader: reloader.flatten(), keeper, log, save };
    pool.install(|| play.run(scenario.start(&knowledge, options.seed)?))
}

impl Match<'_> {
    fn run(mut self, mut session: Session<AnyGame>) -> Result<(), Failure> {
        let Self { options, scenario, .. } = self;
        let unwritten = |error| logs::unwritten(options.record.as_deref(), error);
        session.set_brains(self.keeper.brains());
        let (started, mut history) = (Instant::now(), EventHistory::default());
        if let Some(log) = self.log.take() {
            session
                .record(log, &scenario.name, &self.names, logs::recording(self.rate.is_some()))
                .map_err(unwritten)?;
        }
        let played = self.play_out(&mut session, &mut history);
        let (kept, logged) = (self.keeper.finish(session.brains()), session.finish_recording());
        let seconds = started.elapsed().as_secs_f64();
        let whole = check_game(&session);
        // A game that has broken by itself may have taught nothing. One in another process can be ended by the same signal.
        let learner = session.agent(0).filter(|_| whole.is_ok() || signals::is_cancelled());
        let saved = self.save.iter().zip(learner).try_for_each(|(output, agent)| save_learned(agent, output));
        let reported = Failure::gather([played, logged.map_err(unwritten), whole]).and_then(|()| {
            self.report(&Results::new(&scenario.name, options.seed, seconds, &session, &self.names, &history))
        });
        Failure::gather([reported, kept, saved])
    }

    /// However this ends, the files are still to be finished.
    fn play_out(&mut self, session: &mut Session<AnyGame>, history: &mut EventHistory) -> Result<(), Failure> {
        let Self { options, scenario, names, rate, reloader, keeper, .. } = self;
        let ticks = options.casting.ticks.unwrap_or(scenario.ticks);
        let mut screen = options.watch.then(|| Screen::new(session, scenario.seats));
        let mut progress = Progress::new(Some(ticks), "ticks", !options.watch);
        let (mut pace, mut shown, mut are_brains_saved) = (rate.map(Pace::new), 0, true);
        // While a reload could revive an agent that has stopped, only the game ends the match.
        let can_revive = reloader.is_some();
        let is_over = if can_revive { Session::has_game_ended } else { Session::is_over };
        while session.ticks() < ticks && !is_over(session) && !signals::is_cancelled() {
            let mut news = reloader.as_mut().map_or_else(Vec::new, |reloader| reloader.look(session));
            session.tick();
            if keeper.is_due(session.ticks()) {
                let failure = keeper.save(session.brains()).err();
                if let Some(error) = failure.as_ref().filter(|_| are_brains_saved) {
                    news.push(format!("{error}\nnote: tick {}: the brains wait for a later save", session.ticks()));
                }
                are_brains_saved = failure.is_none();
            }
            if session.recording_error().is_some() {
                break;
            } else if options.json {
                history.record(session);
            }
            if let Some(screen) = &mut screen {
                screen.show(session, names, &news)?;
            } else {
                news.iter().for_each(|line| progress.say(line));
                for notice in session.notices().iter().take(MOST_SHOWN - shown) {
                    let name = session.game().standing(notice.player).name;
                    progress.say(format_args!("note: tick {}: {name} {}", session.ticks(), notice.text));
                    shown += 1;
                }
                progress.reach(session.ticks());
            }
            pace.iter_mut().for_each(Pace::wait);
        }
        Ok(())
    }

    fn report(&self, results: &Results<AnyGame>) -> Result<(), Failure> {
        let (Self { options, scenario, .. }, session) = (self, results.session);
        let mut out = BufWriter::new(streams::stdout());
        if options.json {
            serde_json::to_writer(&mut out, results).map_err(io::Error::from)?;
            writeln!(out)?;
        } else {
            write_table(results, &mut out)?;
        }
        out.flush()?;
        let is_repeatable = !options.reload && !options.brains.are_given();
        if !options.json && (options.record.is_some() || is_repeatable && session.game().players() <= MOST_VIEWED) {
            say(options.invitation(&scenario.name));
        }
        Ok(())
    }
}

impl Options {
    /// A match is the same every time, so one that was not recorded can be played again for the viewer.
    fn invitation(&self, name: &str) -> String {
        let source = self.record.as_ref().unwrap_or(&self.scenario);
        let mut words = vec![quoted(&source.display().to_string())];
        if self.record.is_none() {
            words.extend(self.casting.words());
            words.extend((self.seed != 1).then(|| format!("--seed {}", self.seed)));
        }
        // Whoever came by `cargo run` may not have installed the command.
        let is_by_cargo = std::env::var("CARGO_PKG_NAME").is_ok_and(|package| package == env!("CARGO_PKG_NAME"));
        let program = if is_by_cargo { "cargo run --release --" } else { "tercel" };
        let page = quoted(&format!("{}.html", self.record.as_deref().map_or(name.into(), stem)));
        format!("\nTo view this match, run `{program} view {} -o {page}` and open the page.", words.join(" "))
    }
}

/// A word as a shell must have it.
fn quoted(word: &str) -> String {
    let word = if word.starts_with('-') { format!("./{word}") } else { word.into() };
    let is_plain = word.chars().all(|character| character.is_alphanumeric() || "-_./".contains(character));
    if is_plain { word } else { format!("'{}'", word.replace('\'', "'\\''")) }
}
