//! Base-level decay: each use of a thing fades by a power of its age, and the thing is forgotten when their sum is small.
//!
//! A thing is looked at again only in the cycle in which it would fade if it were not used, so idle things cost nothing.

use std::{collections::BTreeSet, hash::Hash};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::program::Decay;

/// For how many cycles with any uses those are counted one by one.
const HISTORY: usize = 10;
/// What has not faded after this many cycles is looked at again then.
const HORIZON: u64 = 1 << 40;

/// The mean of `age` to the power of `-rate`, over the ages between two. Petrov's method takes old uses to be spread so.
pub(crate) fn mean_power(youngest: f64, oldest: f64, rate: f64) -> f64 {
    if oldest <= youngest {
        libm::pow(youngest, -rate)
    } else if rate == 1.0 {
        libm::log(oldest / youngest) / (oldest - youngest)
    } else {
        (libm::pow(oldest, 1.0 - rate) - libm::pow(youngest, 1.0 - rate)) / ((1.0 - rate) * (oldest - youngest))
    }
}

/// The uses of one thing. Snapshots store it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct History {
    /// Cycles, each with its number of uses, oldest first.
    recent: Vec<(u64, u32)>,
    /// The uses before those, and the cycle of the first of all.
    older: u64,
    first: u64,
    /// The uses in the cycle in hand.
    pending: u32,
    /// The cycle in which it is looked at next. `None` if it is new, has faded, or is never forgotten.
    due: Option<u64>,
}

impl History {
    /// Whether all its uses are in the cycle in hand.
    pub(crate) fn is_new(&self) -> bool {
        self.recent.is_empty()
    }

    pub(crate) fn has_faded(&self) -> bool {
        self.due.is_none() && !self.is_new()
    }

    /// The sum of its uses as they have faded by a cycle. Its activation is the logarithm of that.
    pub(crate) fn odds(&self, decay: &Decay, cycle: u64) -> f64 {
        let age = |then: u64| cycle.saturating_sub(then) as f64;
        let past = self.recent.iter().filter(|&&(then, _)| then < cycle);
        let counted: f64 = past.map(|&(then, uses)| f64::from(uses) * libm::pow(age(then), -decay.rate)).sum();
        match self.recent.first() {
            Some(&(then, _)) if decay.estimates_old_uses && self.older > 0 && then < cycle => {
                counted + self.older as f64 * mean_power(age(then), age(self.first), decay.rate)
            }
            _ => counted,
        }
    }

    fn is_faint(&self, decay: &Decay, cycle: u64) -> bool {
        self.odds(decay, cycle) < libm::exp(-decay.threshold)
    }

    /// The first cycle after `now` in which it has faded, unless it is used again.
    fn fades_at(&self, decay: &Decay, now: u64) -> u64 {
        let mut late = 1;
        while late < HORIZON && !self.is_faint(decay, now + late) {
            late *= 2;
        }
        let mut early = late / 2;
        while late - early > 1 {
            let middle = early.midpoint(late);
            if self.is_faint(decay, now + middle) { late = middle } else { early = middle }
        }
        now + late
    }

    /// Enters the uses of a cycle. Returns whether it may now fade sooner than it would have.
    fn close_cycle(&mut self, cycle: u64) -> bool {
        let uses = std::mem::take(&mut self.pending);
        if self.is_new() {
            self.first = cycle;
        }
        if let Some((_, earlier)) = self.recent.last_mut().filter(|(then, _)| *then == cycle) {
            *earlier = earlier.saturating_add(uses);
            return false;
        }
        let dropped = if self.recent.len() >= HISTORY { self.recent.remove(0).1 } else { 0 };
        self.older = self.older.saturating_add(dropped.into());
        self.recent.push((cycle, uses));
        dropped > uses
    }
}

/// The histories of many things.
#[derive(Clone)]
pub(crate) struct Histories<K> {
    pub(crate) cycle: u64,
    all: HashMap<K, History>,
    /// Those that have pending uses.
    used: Vec<K>,
    due: BTreeSet<(u64, K)>,
}

impl<K: Copy + Ord + Hash> Histories<K> {
    pub(crate) fn new(cycle: u64, all: impl IntoIterator<Item = (K, History)>) -> Self {
        let all: HashMap<K, History> = all.into_iter().collect();
        let used = all.iter().filter(|(_, history)| history.pending > 0).map(|(&key, _)| key).collect();
        let due = all.iter().filter_map(|(&key, history)| Some((history.due?, key))).collect();
        Self { cycle, all, used, due }
    }

    pub(crate) fn get(&self, key: K) -> Option<&History> {
        self.all.get(&key)
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    /// Whether anything is yet to fade.
    pub(crate) fn has_due(&self) -> bool {
        !self.due.is_empty()
    }

    pub(crate) fn sorted(&self) -> Vec<(K, &History)> {
        let mut all: Vec<_> = self.all.iter().map(|(&key, history)| (key, history)).collect();
        all.sort_unstable_by_key(|&(key, _)| key);
        all
    }

    pub(crate) fn add_uses(&mut self, key: K, uses: u32) {
        let history = self.all.entry(key).or_default();
        if history.pending == 0 {
            self.used.push(key);
        }
        history.pending = history.pending.saturating_add(uses.max(1));
    }

    /// The things that have been used in the cycle in hand, each with how often.
    pub(crate) fn pending(&self) -> impl Iterator<Item = (K, u32)> {
        self.used.iter().filter_map(|key| Some((*key, self.all.get(key)?.pending)))
    }

    /// Enters the pending uses in their histories. With `forgets`, each thing will be looked at when it could fade.
    pub(crate) fn enter_uses(&mut self, decay: &Decay, forgets: bool) {
        for key in self.used.drain(..) {
            let Some(history) = self.all.get_mut(&key) else { continue };
            if (history.close_cycle(self.cycle) || history.due.is_none()) && forgets {
                let due = history.fades_at(decay, self.cycle);
                if let Some(old) = history.due.replace(due) {
                    self.due.remove(&(old, key));
                }
                self.due.insert((due, key));
            }
        }
    }

    /// Ends the cycle, and returns the things that have faded in it.
    pub(crate) fn end_cycle(&mut self, decay: &Decay) -> Vec<K> {
        let mut faded = Vec::new();
        while let Some(&(_, key)) = self.due.first().filter(|&&(due, _)| due <= self.cycle) {
            self.due.pop_first();
            let Some(history) = self.all.get_mut(&key) else { continue };
            let is_used = history.recent.last().is_some_and(|&(then, _)| then == self.cycle);
            history.due =
                (is_used || !history.is_faint(decay, self.cycle)).then(|| history.fades_at(decay, self.cycle));
            match history.due {
                Some(due) => _ = self.due.insert((due, key)),
                None => faded.push(key),
            }
        }
        self.cycle += 1;
        faded
    }

    pub(crate) fn retain(&mut self, is_kept: impl Fn(K) -> bool) {
        self.all.retain(|&key, _| is_kept(key));
        self.due.retain(|(_, key)| self.all.contains_key(key));
    }

    pub(crate) fn bytes(&self) -> usize {
        (size_of::<(K, History)>() + 8 * HISTORY + 2 * size_of::<(u64, K)>()) * self.all.len()
    }
}
