//! `tercel play`: plays a scenario, and reports its results.
//!
//! However a match ends, be it by a signal or by a failure to print, its log, brains and learned rules are still finished.

mod orders;
mod reload;
mod scoreboard;
mod viewing;
mod watch;

use std::{
    io::{self, BufWriter, IsTerminal, Write},
    path::PathBuf,
    time::{Duration, Instant},
};

use clap::builder::RangedU64ValueParser;
use tercel::{
    Game, Session,
    report::{EventHistory, Results},
    scenario::{AnyGame, Scenario},
};

use self::{orders::Orders, reload::Reloader, scoreboard::write_table, viewing::ViewedLog, watch::Screen};
use crate::command::helpers::{
    brains::{BrainOptions, BrainSaver},
    failure::Failure,
    knowledge::knowledge_name,
    learned::Save,
    logs,
    paths::{Outputs, parse_output_path},
    progress::Progress,
    scenario::{Players, ScenarioOptions, check_game},
    signals, streams,
    terminal::{say, shell_quote},
    viewer::Listener,
};

/// How many of the agents' notices are printed as they happen. All are among the events.
const MAX_SHOWN: usize = 12;
/// A larger match is not offered for viewing, since it would have to be played again.
const MAX_VIEWED: usize = 64;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A built-in scenario's name, or a .ron file
    scenario: PathBuf,
    #[command(flatten)]
    scenario_options: ScenarioOptions,
    /// Seed the game and its agents
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Think on this many threads [default: one for each core]
    #[arg(long, value_name = "T", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    threads: Option<usize>,
    /// Draw the game in the terminal as it is played, and show Doom's window
    #[arg(long, conflicts_with = "json")]
    watch: bool,
    /// Serve the viewer from this machine while the match is played, and afterwards until Ctrl-C
    #[arg(long)]
    view: bool,
    /// Serve the viewer on this port [default: any that is free]
    #[arg(long, value_name = "PORT", requires = "view")]
    port: Option<u16>,
    /// Play at most this many ticks a second [default: the game's own pace with --view, or with --watch on a terminal]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    rate: Option<u32>,
    /// Write a log, for replay, why, view, shell and export
    #[arg(long, value_name = "LOG")]
    record: Option<PathBuf>,
    /// Write the first player's knowledge with all that it has learned: as .soar, or as .ron for an operator file
    #[arg(long, value_name = "FILE", value_parser = parse_output_path)]
    save: Option<PathBuf>,
    /// Let --record and --save replace files that are not their own unedited output
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    brains: BrainOptions,
    /// Swap the players' knowledge whenever its files change
    #[arg(long)]
    reload: bool,
    /// Have the first player give its team the orders in this file, one a line, or on the standard input for -
    #[arg(long, value_name = "FILE")]
    orders: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// A match that is ready to be played, with all that it writes to.
struct Match<'a> {
    options: &'a Options,
    scenario: &'a Scenario,
    names: Vec<String>,
    rate: Option<u32>,
    reloader: Option<Reloader>,
    orders: Option<Orders>,
    saver: BrainSaver,
    log: Option<Box<dyn Write + Send + Sync>>,
    viewed: Option<(ViewedLog, Listener)>,
    save: Option<Save>,
}

pub(crate) fn play(options: &Options) -> Result<(), Failure> {
    let (mut scenario, players) = options.scenario_options.load(&options.scenario)?;
    let record = options.record.as_deref();
    let save = options.save.as_deref();
    let outputs = Outputs::new(&[("--record", record), ("--save", save), ("--brain", options.brains.path())])?;
    players.protect_files(&scenario, &outputs)?;
    outputs.protect(options.orders.clone())?;
    let Players { loader, loaded, knowledge, names } = players;
    let first =
        loaded.iter().map(|(_, it)| it).find(|it| knowledge.first().is_some_and(|first| first.is(&it.knowledge)));
    let save = save.zip(first).map(|(path, first)| Save::check(path, first, options.force)).transpose()?;
    let saver = options.brains.open(loaded.iter().map(|(_, loaded)| &loaded.knowledge))?;
    let reloader = if options.reload { Reloader::new(loader, loaded, &knowledge) } else { None };
    if options.reload && reloader.is_none() {
        say("warning: all the players' knowledge is built in, so --reload has no file to watch");
    }
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(options.threads.unwrap_or(0)).build().map_err(Failure::input)?;
    if options.watch {
        scenario.show_window();
    }
    let is_watched = options.view || options.watch && io::stdout().is_terminal();
    let rate = options.rate.or(is_watched.then(|| scenario.ticks_per_second()));
    let orders = options.orders.as_deref().map(|path| Orders::open(path, rate.is_some())).transpose()?;
    // A port that is taken is found out before an older log is replaced.
    let listener = options.view.then(|| Listener::bind(options.port)).transpose()?;
    signals::catch_all();
    let (log, viewed): (Option<Box<dyn Write + Send + Sync>>, _) = match record {
        Some(path) => {
            let log = logs::open_for_recording(path, options.force)?;
            (Some(Box::new(log)), options.view.then(|| ViewedLog::at(path)).transpose()?)
        }
        None if options.view => ViewedLog::temporary().map(|(viewed, log)| (Some(Box::new(log) as _), Some(viewed)))?,
        None => (None, None),
    };
    let viewed = viewed.zip(listener);
    let play = Match { options, scenario: &scenario, names, rate, reloader, orders, saver, log, viewed, save };
    pool.install(|| play.run(scenario.start(&knowledge, options.seed)?))
}

impl Match<'_> {
    fn run(mut self, mut session: Session<AnyGame>) -> Result<(), Failure> {
        let Self { options, scenario, .. } = self;
        let cannot_record = |error| logs::cannot_record(options.record.as_deref(), error);
        self.orders.iter_mut().try_for_each(|orders| orders.check(session.game_mut()))?;
        // From here on, older outputs are replaced.
        session.set_brains(self.saver.brains());
        let started = Instant::now();
        let mut history = EventHistory::default();
        if let Some(log) = self.log.take() {
            let settings =
                if self.rate.is_some() { scenario.recording() } else { logs::at_full_speed(scenario.recording()) };
            session.record(log, &scenario.name, &self.names, settings).map_err(cannot_record)?;
        }
        let server = self.viewed.take().map(|(log, listener)| log.serve(listener)).transpose()?;
        let played = self.play_ticks(&mut session, &mut history);
        let brains_saved = self.saver.finish(session.brains());
        let logged = session.finish_recording();
        let seconds = started.elapsed().as_secs_f64();
        let game_checked = check_game(&session);
        // A game that has broken down may have taught nothing, so the rules are not saved. After a signal they are, since
        // the same signal may be what ended a game in another process.
        let rules_saved = match (&self.save, session.agent(0)) {
            (Some(save), Some(agent)) if game_checked.is_ok() || signals::is_cancelled() => save.write(agent),
            _ => Ok(()),
        };
        let reported = Failure::combine([played, logged.map_err(cannot_record), game_checked]).and_then(|()| {
            self.report(&Results::new(&scenario.name, options.seed, seconds, &session, &self.names, &history))
        });
        Failure::combine([reported, brains_saved, rules_saved])?;
        drop(session);
        if let Some(server) = server.filter(|_| !signals::is_cancelled()) {
            say(format_args!("\nThe match is still at {} until you press Ctrl-C.", server.url()));
            server.serve_until_cancelled();
        }
        Ok(())
    }

    /// Plays the ticks. The caller finishes the files, whatever this returns.
    fn play_ticks(&mut self, session: &mut Session<AnyGame>, history: &mut EventHistory) -> Result<(), Failure> {
        let Self { options, scenario, names, rate, reloader, orders, saver, .. } = self;
        let ticks = scenario.ticks;
        let mut screen = options.watch.then(|| Screen::new(session, scenario.seats));
        let mut progress = Progress::new(Some(ticks), "ticks", !options.watch);
        let mut limiter = rate.map(RateLimiter::new);
        let mut shown = 0;
        let mut are_brains_saved = true;
        // While a reload could revive an agent that has stopped, only the game ends the match.
        let can_revive = reloader.is_some();
        let is_over = if can_revive { Session::has_game_ended } else { Session::is_over };
        while session.ticks() < ticks && !is_over(session) && !signals::is_cancelled() {
            let mut messages = reloader.as_mut().map_or_else(Vec::new, |reloader| reloader.poll(session));
            if let Some(orders) = orders {
                let ticks = session.ticks();
                messages.extend(orders.give(session.game_mut(), ticks)?);
            }
            session.tick();
            if saver.is_due(session.ticks()) {
                let saved = saver.save(session.brains());
                // Of a run of failures, only the first is reported.
                if are_brains_saved && let Err(error) = &saved {
                    messages.push(format!("{error}\nnote: tick {}: the brains wait for a later save", session.ticks()));
                }
                are_brains_saved = saved.is_ok();
            }
            if session.recording_error().is_some() {
                break;
            }
            if options.json {
                history.record(session);
            }
            if let Some(screen) = &mut screen {
                screen.show(session, names, &messages)?;
            } else {
                for line in &messages {
                    progress.say(line);
                }
                for notice in session.notices().iter().take(MAX_SHOWN - shown) {
                    let name = session.game().standing(notice.player).name;
                    progress.say(format_args!("note: tick {}: {name} {}", session.ticks(), notice.text));
                    shown += 1;
                }
                progress.set_position(session.ticks());
            }
            if let Some(limiter) = &mut limiter {
                limiter.wait();
            }
        }
        Ok(())
    }

    fn report(&self, results: &Results<AnyGame>) -> Result<(), Failure> {
        let Self { options, scenario, .. } = self;
        let session = results.session;
        let mut out = BufWriter::new(streams::stdout());
        if options.json {
            serde_json::to_writer(&mut out, results).map_err(io::Error::from)?;
            writeln!(out)?;
        } else {
            write_table(results, &mut out)?;
        }
        out.flush()?;
        let is_repeatable = !options.reload && options.orders.is_none() && !options.brains.are_given();
        if !options.json
            && !options.view
            && (options.record.is_some() || is_repeatable && session.game().players() <= MAX_VIEWED)
        {
            say(options.view_hint(&scenario.name));
        }
        Ok(())
    }
}

impl Options {
    /// Says how to view the match. A match is deterministic, so `tercel view` can play one again that was not recorded.
    fn view_hint(&self, name: &str) -> String {
        let source = self.record.as_ref().unwrap_or(&self.scenario);
        let mut words = vec![shell_quote(&source.display().to_string())];
        if self.record.is_none() {
            words.extend(self.scenario_options.to_flags());
            if self.seed != 1 {
                words.push(format!("--seed {}", self.seed));
            }
        }
        // Whoever came by `cargo run` may not have installed the command.
        let is_by_cargo = std::env::var("CARGO_PKG_NAME").is_ok_and(|package| package == env!("CARGO_PKG_NAME"));
        let program = if is_by_cargo { "cargo run --release --" } else { "tercel" };
        let page = shell_quote(&format!("{}.html", self.record.as_deref().map_or(name.into(), knowledge_name)));
        format!("\nTo view this match, run `{program} view {} -o {page}` and open the page.", words.join(" "))
    }
}

/// Holds a loop to a number of iterations a second.
struct RateLimiter {
    interval: Duration,
    next: Instant,
}

impl RateLimiter {
    fn new(rate: u32) -> Self {
        Self { interval: Duration::from_secs(1) / rate, next: Instant::now() }
    }

    fn wait(&mut self) {
        self.next = Instant::now().max(self.next + self.interval);
        std::thread::sleep(self.next.saturating_duration_since(Instant::now()));
    }
}
