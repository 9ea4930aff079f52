//! A concept's activation, and keeping the concepts that have a feature in the order of it.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::{
    SemanticMemory, Side,
    layer::{Feature, Posting, features},
};
use crate::program::{ActivationMode, Concepts, Semantic, UpdatePolicy, Usage};

/// A concept's place among those that match a cue. The highest wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    /// The bits of its activation, rounded, and turned so that they sort as the float does. 0 if it has none.
    key: u64,
    side: Side,
    pub(super) posting: Posting,
}

impl Rank {
    /// Activations are compared to 12 digits. One that Soar stored can differ in its last bit from ours for the same
    /// accesses, since each has its own mathematics library, and the two must still tie.
    const GRAIN: u64 = 1 << 12;

    pub(super) fn new(activation: Option<f64>, side: Side, posting: Posting) -> Self {
        let key = |activation: f64| {
            let bits = (activation.to_bits() + Self::GRAIN / 2) / Self::GRAIN * Self::GRAIN;
            bits ^ if activation.is_sign_negative() { u64::MAX } else { 1 << 63 }
        };
        Self { key: activation.map_or(0, key), side, posting }
    }

    pub(super) fn activation(self) -> Option<f64> {
        (self.key != 0).then(|| f64::from_bits(self.key ^ if self.key >> 63 == 0 { u64::MAX } else { 1 << 63 }))
    }
}

/// What can be worked out again from the two layers.
#[derive(Clone, Default)]
pub(super) struct Rankings {
    /// For each common feature that a query has searched by, the concepts that have both it and an activation.
    by_feature: HashMap<(Side, Feature), BTreeSet<Rank>>,
    ranks: usize,
    /// The concepts by the times of their last accesses. Only the incremental policy adds to it.
    by_last_access: BTreeMap<u64, u32>,
}

impl Rankings {
    pub(super) fn new(shared: &Concepts, own: &Concepts) -> Self {
        let usages = shared.usages.iter().filter(|(concept, _)| !own.usages.contains_key(*concept)).chain(&own.usages);
        let with_history = usages.filter(|(_, usage)| !usage.recent.is_empty());
        Self {
            by_last_access: with_history.map(|(&concept, usage)| (usage.last, concept)).collect(),
            ..Self::default()
        }
    }

    pub(super) fn clear(&mut self) {
        self.by_feature.clear();
        self.ranks = 0;
    }

    pub(super) fn of(&self, side: Side, feature: Feature) -> Option<&BTreeSet<Rank>> {
        self.by_feature.get(&(side, feature))
    }

    pub(super) fn bytes(&self) -> usize {
        2 * size_of::<Rank>() * self.ranks + 64 * self.by_feature.len()
    }
}

/// The activation of a concept that has no accesses, at a time.
pub(super) fn unused(settings: &Semantic, now: u64) -> f64 {
    log_chance(libm::pow((now + u64::from(settings.unused_age_offset)) as f64, -settings.decay))
}

fn log_chance(odds: f64) -> f64 {
    libm::log(odds / (1.0 + odds))
}

/// Base-level activation at a time after the last access. Petrov's method stands in for accesses older than the history.
fn base_level(settings: &Semantic, usage: &Usage, now: u64) -> Option<f64> {
    let decay = settings.decay;
    let age = |time: u64| (now - time) as f64;
    let (&latest, &oldest) = usage.recent.first().zip(usage.recent.last())?;
    let mut odds: f64 = usage.recent.iter().map(|&time| libm::pow(age(time), -decay)).sum();
    let older = usage.accesses.saturating_sub(Usage::HISTORY as u64) as f64;
    if older > 0.0 && usage.recent.len() == Usage::HISTORY {
        let (from, to) = (age(usage.first), age(oldest));
        odds += older * crate::decay::mean_power(to, from, decay);
    }
    let inhibition = if settings.inhibition { log_chance(age(latest) / (age(latest) + 10.0)) } else { 0.0 };
    Some(log_chance(odds) + inhibition)
}

/// As in Soar, the access that led to a concept's being prohibited does not count.
fn strike_mistake(usage: &mut Usage) {
    if std::mem::take(&mut usage.has_mistake) && !usage.recent.is_empty() {
        usage.recent.remove(0);
        usage.accesses = usage.accesses.saturating_sub(1);
    }
}

impl SemanticMemory {
    /// The time of the next access.
    pub(super) fn now(&self) -> u64 {
        self.own.concepts.accesses + 1
    }

    /// What base-level activation would be if it were worked out now.
    pub(super) fn fresh_activation(&self, settings: &Semantic, concept: u32) -> f64 {
        let level = self.usage(concept).and_then(|usage| {
            let mut usage = usage.clone();
            strike_mistake(&mut usage);
            base_level(settings, &usage, self.now())
        });
        level.unwrap_or_else(|| unused(settings, self.now()))
    }

    /// Works out a concept's activation again, after an access to it if `is_access`.
    pub(crate) fn activate(&mut self, settings: &Semantic, concept: u32, is_access: bool) {
        let time = self.now();
        let is_base_level = settings.mode == ActivationMode::BaseLevel;
        let is_incremental = is_base_level && settings.update_policy == UpdatePolicy::Incremental;
        if is_access {
            self.own.concepts_mut().accesses = time;
            for &age in settings.incremental_ages.iter().filter(|_| is_incremental) {
                let old = time.checked_sub(age.into()).and_then(|then| self.rankings.by_last_access.get(&then));
                if let Some(&old) = old {
                    self.activate(settings, old, false);
                }
            }
        }
        self.unrank(concept);
        let mut usage = self.usage(concept).cloned().unwrap_or_default();
        strike_mistake(&mut usage);
        if is_access {
            if is_incremental {
                self.rankings.by_last_access.remove(&usage.last);
                self.rankings.by_last_access.insert(time, concept);
            }
            if is_base_level {
                usage.recent.truncate(Usage::HISTORY - 1);
                usage.recent.insert(0, time);
            }
            usage.first = if usage.accesses == 0 { time } else { usage.first };
            usage.last = time;
            usage.accesses += 1;
            usage.is_prohibited = false;
        }
        let activation = match settings.mode {
            ActivationMode::Recency => Some(time as f64),
            ActivationMode::Frequency => (usage.accesses > 0).then_some(usage.accesses as f64),
            ActivationMode::BaseLevel => base_level(settings, &usage, self.now()),
        };
        usage.set_activation(activation.unwrap_or_else(|| unused(settings, self.now())));
        self.own.concepts_mut().usages.insert(concept, usage);
        self.change_ranks(concept, BTreeSet::insert, 1);
    }

    /// Notes that a command has prohibited a concept.
    pub(crate) fn prohibit(&mut self, concept: u32) {
        if let Some(usage) = self.usage(concept).filter(|usage| !usage.is_prohibited && !usage.recent.is_empty()) {
            let mut usage = usage.clone();
            (usage.is_prohibited, usage.has_mistake) = (true, true);
            self.own.concepts_mut().usages.insert(concept, usage);
        }
    }

    /// Takes a concept out of the rankings, before its edges or its activation change.
    pub(super) fn unrank(&mut self, concept: u32) {
        self.change_ranks(concept, |ranks, rank| ranks.remove(&rank), -1);
    }

    fn change_ranks(&mut self, concept: u32, change: impl Fn(&mut BTreeSet<Rank>, Rank) -> bool, step: isize) {
        let Some(usage) = self.usage(concept).filter(|_| !self.rankings.by_feature.is_empty()) else { return };
        let activation = Some(usage.activation());
        let side = self.side_of(concept);
        let layer = if side == Side::Own { &self.own } else { &*self.shared };
        for (feature, serial) in features(layer.edges_of(concept)) {
            if let Some(ranks) = self.rankings.by_feature.get_mut(&(side, feature))
                && change(ranks, Rank::new(activation, side, Posting { serial, concept }))
            {
                self.rankings.ranks = self.rankings.ranks.saturating_add_signed(step);
            }
        }
    }

    /// Starts to keep a feature's concepts in order, unless that is being done.
    pub(super) fn rank_feature(&mut self, side: Side, feature: Feature) {
        let layer = self.layer(side);
        let Some(postings) = layer.postings(feature).filter(|_| self.rankings.of(side, feature).is_none()) else {
            return;
        };
        let (own, shared) = (&self.own.concepts.usages, &self.shared.concepts.usages);
        let rank = |concept: u32| {
            let activation = self.usage(concept).filter(|_| self.side_of(concept) == side)?.activation();
            let serial = feature.among(layer.edges_of(concept)).iter().map(|edge| edge.serial).max()?;
            Some(Rank::new(Some(activation), side, Posting { serial, concept }))
        };
        let ranks: BTreeSet<_> = if own.len() + shared.len() < postings.count as usize {
            own.keys().chain(shared.keys()).copied().filter_map(rank).collect()
        } else {
            postings.latest_first().filter_map(|posting| rank(posting.concept)).collect()
        };
        self.rankings.ranks += ranks.len();
        self.rankings.by_feature.insert((side, feature), ranks);
    }
}
