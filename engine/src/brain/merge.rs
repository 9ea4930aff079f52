//! Joining what two games have taught one personality.

use super::{Brain, HABITUATION, weight};

impl Brain {
    /// Takes in all that another copy of this brain learned in going from `before` to `after`, as if that had come
    /// after its own lessons. Counts add up, and so do the moves of each weight, as far as its bounds.
    pub fn merge(&mut self, before: &Self, after: &Self) {
        let fights = |brain: &Self| brain.victories.saturating_add(brain.defeats);
        // The expectation is a running mean, so each of the other copy's fights leaves less of this one's own change.
        let kept = libm::pow(1.0 - HABITUATION, fights(after).saturating_sub(fights(before)) as f64);
        if after.expectation != before.expectation || kept < 1.0 {
            self.expectation = (after.expectation + (self.expectation - before.expectation) * kept).clamp(-1.0, 1.0);
        }
        self.victories = merged_count(self.victories, before.victories, after.victories);
        self.defeats = merged_count(self.defeats, before.defeats, after.defeats);

        self.weights.retain(|name, _| after.weights.contains_key(name) || !before.weights.contains_key(name));
        for (name, &learned) in &after.weights {
            let merged = self.merged_weight(name, before, after).unwrap_or(learned);
            self.weights.insert(name.clone(), merged);
        }
    }

    /// `None` if only the other copy has anything to say of the weight.
    fn merged_weight(&self, name: &str, before: &Self, after: &Self) -> Option<f64> {
        let own = *self.weights.get(name).filter(|&own| before.weights.get(name) != Some(own))?;
        let (start, from, to, (lowest, highest)) = match after.tunables.get(name) {
            Some(tunable) => {
                let [start, from, to] = [self, before, after].map(|brain| weight(Some(brain), tunable));
                (start, from, to, tunable.bounds)
            }
            None => {
                // A host has set it, so its bounds are not known. It goes no further than it has been in either copy.
                let (from, to) = (*before.weights.get(name)?, after.weights[name]);
                (own, from, to, (own.min(to), own.max(to)))
            }
        };
        Some(if from == to { own } else { (start + (to - from)).max(lowest).min(highest) })
    }
}

/// A count can also fall, as when a host goes back to a saved game.
fn merged_count(own: u64, before: u64, after: u64) -> u64 {
    if after >= before { own.saturating_add(after - before) } else { own.saturating_sub(before - after) }
}
