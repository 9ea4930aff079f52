//! An agent's troubles, as words for its host.

use std::fmt::{self, Write};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    budget::Stop,
    observer::{Observer, Warning},
};

/// An agent's first troubles say what is wrong; thousands more would not.
const MOST_TOLD: usize = 8;

/// Tells each of an agent's first eight troubles once, counts the rest, and always tells that it has stopped.
#[doc(hidden)] // Public only for `tercel-api`.
#[derive(Clone, Debug, Default)]
pub struct Notices {
    /// Those that have yet to be passed on.
    pub new: Vec<String>,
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
        } else if self.told.len() < MOST_TOLD {
            self.told.push(hash.0);
            self.new.push(text.to_string());
        } else {
            self.untold = self.untold.saturating_add(1);
            if self.untold == 10_u64.pow(self.untold.ilog10()) {
                self.new.push(format!("has had troubles beyond its first {MOST_TOLD}: {} so far", self.untold));
            }
        }
    }

    /// Notes how a step has ended, if that is a trouble which the agent survives.
    pub fn add_pause(&mut self, stop: &Stop) {
        if matches!(stop, Stop::Interrupted(_) | Stop::Paused(_)) {
            self.add(stop);
        }
    }

    /// Notes the agent's [end](crate::Agent::end), if that is news. Returns whether it was.
    pub fn add_end(&mut self, end: Option<&Stop>) -> bool {
        let was_told = std::mem::replace(&mut self.has_told_stop, end.is_some());
        end.filter(|_| !was_told).inspect(|stop| self.new.push(stop.to_string())).is_some()
    }

    /// How many times it has had a trouble that is not among its first eight.
    pub fn untold(&self) -> u64 {
        self.untold
    }

    /// Lets the troubles of new knowledge be told.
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

/// A hash of the pieces of text that have been written to it.
struct TextHash(u64);

impl fmt::Write for TextHash {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.0 = xxh3_64_with_seed(piece.as_bytes(), self.0);
        Ok(())
    }
}
