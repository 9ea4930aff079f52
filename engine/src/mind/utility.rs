//! Dual utility: a rank that screens candidates, and a weight to draw among those that are left.

use super::{
    Mind,
    selection::{Ballot, Candidate},
};
use crate::plan::PreferenceKind::{Bonus, Multiplier, NumericIndifferent, Rank};

/// Low enough that a sum of weights stays finite.
const HEAVIEST: f64 = 1e290;

impl Mind {
    /// A candidate's rank and weight.
    pub(super) fn utility(&self, candidate: Candidate) -> (f64, f64) {
        let (mut rank, mut bonus, mut multiplier) = (None::<f64>, None, 1.0);
        for (_, record) in self.preferences_of(candidate.proposal) {
            let number = record.number.clamp(-HEAVIEST, HEAVIEST);
            match record.kind {
                Rank => rank = Some(rank.map_or(number, |rank| rank.max(number))),
                NumericIndifferent if self.values_are_exponents => {}
                Bonus | NumericIndifferent => bonus = Some(bonus.unwrap_or(0.0) + number),
                // Two vetoes must not cancel out.
                Multiplier => multiplier = (multiplier * number.max(0.0)).min(HEAVIEST),
                _ => {}
            }
        }
        (rank.unwrap_or(0.0), (bonus.unwrap_or(1.0) * multiplier).min(HEAVIEST))
    }

    /// Keeps the candidates of positive weight that have the highest rank among such. An operator stays selected for as
    /// long as it passes this.
    #[inline(never)]
    pub(super) fn screen(&self, candidates: &mut Vec<Candidate>) {
        if candidates.iter().any(|candidate| candidate.has_utility()) {
            candidates.retain(|&candidate| self.utility(candidate).1 > 0.0);
            let ranks = candidates.iter().map(|&candidate| self.utility(candidate).0);
            let highest = ranks.fold(f64::NEG_INFINITY, f64::max);
            candidates.retain(|&candidate| self.utility(candidate).0 == highest);
        }
    }

    /// Fills in the weights for a draw, with 0 for those below `cutoff` times the best.
    pub(super) fn fill_weights(&self, ballot: &mut Ballot, cutoff: f64) {
        ballot.weights.clear();
        ballot.weights.extend(ballot.candidates.iter().map(|&candidate| self.utility(candidate).1));
        let least = cutoff * ballot.weights.iter().copied().fold(0.0, f64::max);
        ballot.weights.iter_mut().filter(|weight| **weight < least).for_each(|weight| *weight = 0.0);
        if self.values_are_exponents {
            let value = |candidate: &Candidate| self.numeric_value(candidate.proposal, false);
            let drawn = ballot.candidates.iter().zip(&ballot.weights).filter(|(_, weight)| **weight > 0.0);
            let highest = drawn.map(|(candidate, _)| value(candidate)).fold(f64::NEG_INFINITY, f64::max);
            for (candidate, weight) in
                ballot.candidates.iter().zip(&mut ballot.weights).filter(|(_, weight)| **weight > 0.0)
            {
                *weight *= libm::exp((value(candidate) - highest) / self.parameters.temperature);
            }
        }
    }
}
