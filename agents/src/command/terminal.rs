//! What the commands share: messages, progress, and text that is safe to show.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, Write},
    path::Path,
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use tercel::{Diagnostic, LoadError, Loaded, Loader, Vocabulary};

use crate::{Failure, streams};

/// A run that is over sooner than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);
/// More mismatches with a game than this are seldom slips.
const FEW_ERRORS: usize = 4;

/// Prints a line on standard error. If that is closed, there is nowhere left to complain.
pub(crate) fn say(message: impl Display) {
    let line = format!("{}\n", inert(&message.to_string()));
    let _turn = io::stderr().lock();
    _ = streams::stderr().write_all(line.as_bytes());
}

/// The text without the control characters through which it could drive the terminal.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    let is_active = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    if text.contains(is_active) { text.replace(is_active, "\u{fffd}").into() } else { text.into() }
}

/// Loads knowledge and prints its warnings.
pub(crate) fn load(loader: &Loader, name: &Path) -> Result<Loaded, LoadError> {
    let loaded = loader.load(name).map_err(|error| of_another_game(name, error))?;
    loaded.warnings.iter().for_each(|warning| say(format_args!("{warning}\n")));
    Ok(loaded)
}

/// Knowledge for another game is wrong in every line, and only one of those errors is worth reading.
fn of_another_game(name: &Path, mut error: LoadError) -> LoadError {
    let fits = |game: &Vocabulary| Loader::new().game(game.clone()).load(name).is_ok();
    let game = (error.0.len() > FEW_ERRORS && Loader::new().load(name).is_ok())
        .then(crate::list::games)
        .and_then(|games| games.into_iter().find(fits));
    if let Some(game) = game {
        error.0.truncate(1);
        error.0.push(Diagnostic::error(format!(
            "`{}` does not fit this game, but it does fit `{}`",
            name.display(),
            game.name
        )));
    }
    error
}

/// A loader that checks against the built-in game of this name, if one is given.
pub(crate) fn loader(game: Option<&str>) -> Result<Loader, Failure> {
    Ok(game.map(crate::list::game).transpose()?.into_iter().fold(Loader::new(), Loader::game))
}

/// A count and its noun.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Holds a loop to a number of turns a second.
pub(crate) struct Pace {
    interval: Duration,
    next: Instant,
}

impl Pace {
    pub(crate) fn new(rate: u32) -> Self {
        Self { interval: Duration::from_secs(1) / rate, next: Instant::now() }
    }

    pub(crate) fn wait(&mut self) {
        self.next = Instant::now().max(self.next + self.interval);
        std::thread::sleep(self.next.saturating_duration_since(Instant::now()));
    }
}

/// A bar on standard error, if that is a terminal and the work turns out to be long.
pub(crate) struct Progress {
    bar: ProgressBar,
    /// When to show it, until it is shown.
    due: Option<Instant>,
}

impl Progress {
    pub(crate) fn new(total: Option<u64>, unit: &str, wanted: bool) -> Self {
        let template = match total {
            Some(_) => format!("{{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left"),
            None => format!("{{spinner}} {{human_pos}} {unit}"),
        };
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden());
        bar.set_style(ProgressStyle::with_template(&template).expect("the template is valid"));
        Self { bar, due: wanted.then(|| Instant::now() + PATIENCE) }
    }

    pub(crate) fn reach(&mut self, position: u64) {
        if self.due.take_if(|due| Instant::now() >= *due).is_some() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.set_position(position);
    }

    /// Prints a line above the bar.
    pub(crate) fn say(&self, message: impl Display) {
        self.bar.suspend(|| say(message));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
