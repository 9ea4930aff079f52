//! The progress bar of a long run.

use std::{
    fmt::Display,
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::terminal::say;

/// A run that is over sooner than this shows no progress bar.
const SHOW_AFTER: Duration = Duration::from_millis(500);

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
        Self { bar, due: wanted.then(|| Instant::now() + SHOW_AFTER) }
    }

    pub(crate) fn set_position(&mut self, position: u64) {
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
