//! An agent's troubles in its turns, as words for its host.
//!
//! A trouble can recur in every tick, so each is reported once, and the memory for them is bounded.

use std::fmt::{self, Write};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    cycle::{Observer, Stop, Warning},
    io::Command,
};

/// An agent's first troubles say what is wrong; thousands more would not.
const MOST_TOLD: usize = 8;

/// An [`Observer`] that also hears what happens in the rest of a [turn](crate::Agent::act).
pub trait TurnObserver: Observer {
    /// Called when the agent has finished thinking, with the reason.
    fn step_ended(&mut self, stop: &Stop);

    /// Called with each command, before it is checked.
    fn command_given(&mut self, _command: Command<'_>) {}

    /// Called when a command is at fault, with words that follow the agent's name.
    fn command_refused(&mut self, words: fmt::Arguments<'_>);
}

/// One agent's troubles, for a host that gives it its [turns](crate::Agent::act) itself.
///
/// Each of the first eight is told once, the rest are counted, and a stop is always told.
///
/// ```
/// let mut notices = tercel_engine::Notices::default();
/// notices.add("lost its way");
/// notices.add("lost its way");
/// assert_eq!(notices.take_new(), ["lost its way"]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Notices {
    /// Those that have yet to be passed on.
    unread: Vec<String>,
    /// The hashes of those already told.
    told: Vec<u64>,
    untold: u64,
    has_told_stop: bool,
}

impl Notices {
    /// Notes a trouble. It may come again in every tick, so its words are only hashed until they prove to be new.
    pub fn add(&mut self, text: impl fmt::Display) {
        let mut hash = TextHash(0);
        _ = write!(hash, "{text}");
        if self.told.contains(&hash.0) {
            return;
        }
        if self.told.len() < MOST_TOLD {
            self.told.push(hash.0);
            self.unread.push(text.to_string());
            return;
        }
        self.untold = self.untold.saturating_add(1);
        let is_power_of_ten = self.untold == 10_u64.pow(self.untold.ilog10());
        if is_power_of_ten {
            self.unread.push(format!("has had troubles beyond its first {MOST_TOLD}: {} so far", self.untold));
        }
    }

    /// Notes the agent's [end](crate::Agent::end), if that is news. Returns whether it was.
    pub fn add_end(&mut self, end: Option<&Stop>) -> bool {
        let was_told = std::mem::replace(&mut self.has_told_stop, end.is_some());
        match end {
            Some(stop) if !was_told => {
                self.unread.push(stop.to_string());
                true
            }
            _ => false,
        }
    }

    /// Whether it has anything to remember.
    pub(super) fn has_any(&self) -> bool {
        !self.told.is_empty() || self.has_told_stop || self.untold > 0
    }

    /// The notices since the last [`take_new`](Self::take_new).
    pub fn unread(&self) -> &[String] {
        &self.unread
    }

    /// Hands over the notices since the last call.
    pub fn take_new(&mut self) -> Vec<String> {
        std::mem::take(&mut self.unread)
    }

    /// How many times the agent has had a trouble that is not among its first eight.
    pub fn untold(&self) -> u64 {
        self.untold
    }

    /// Forgets what has been told, so that the troubles of new knowledge are.
    pub fn start_afresh(&mut self) {
        self.told.clear();
        self.has_told_stop = false;
    }
}

impl Observer for Notices {
    fn warned(&mut self, warning: Warning) {
        self.add(format_args!("had a fault at {warning}"));
    }
}

impl TurnObserver for Notices {
    /// Only a stop that the agent survives is noted here. One that ends it goes to [`add_end`](Notices::add_end).
    fn step_ended(&mut self, stop: &Stop) {
        if matches!(stop, Stop::Interrupted(_) | Stop::Paused(_)) {
            self.add(stop);
        }
    }

    fn command_refused(&mut self, words: fmt::Arguments<'_>) {
        self.add(words);
    }
}

/// [`Notices`] that take no room until there is a trouble.
pub(super) struct LazyNotices(pub(super) Option<Box<Notices>>);

impl Observer for LazyNotices {
    fn warned(&mut self, warning: Warning) {
        self.0.get_or_insert_default().warned(warning);
    }
}

impl TurnObserver for LazyNotices {
    #[inline]
    fn step_ended(&mut self, stop: &Stop) {
        if !matches!(stop, Stop::Settled) {
            self.0.get_or_insert_default().step_ended(stop);
        }
    }

    fn command_refused(&mut self, words: fmt::Arguments<'_>) {
        self.0.get_or_insert_default().command_refused(words);
    }
}

/// A hash of the pieces of text that have been written to it.
struct TextHash(u64);

impl fmt::Write for TextHash {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.0 = xxh3_64_with_seed(piece.as_bytes(), self.0);
        Ok(())
    }
}
