//! Dual utility: a rank that screens candidates, and a weight to draw among those that are left.

use super::{Candidates, PreferenceSource, numeric_value};
use crate::{
    compile::plan::PreferenceKind::{Bonus, Multiplier, NumericIndifferent, Rank},
    program::{Exploration, Policy},
};

/// The limit on a weight. It is low enough that a sum of weights stays finite.
const HEAVIEST: f64 = 1e290;

/// A candidate's two utilities.
#[derive(Clone, Copy)]
pub(crate) struct Utility {
    /// The highest of its ranks, or 0.
    pub(crate) rank: f64,
    /// The sum of its bonuses, or 1, times its multipliers.
    pub(crate) weight: f64,
}

impl Utility {
    /// Numeric preferences count as bonuses, except under Boltzmann's policy, where they scale the weight in the draw.
    pub(crate) fn of<S: PreferenceSource>(source: &S, settings: &Exploration, id: S::Id) -> Self {
        let mut rank = None::<f64>;
        let mut bonus = None;
        let mut multiplier = 1.0;
        source.each_preference(
            id,
            #[inline(always)]
            |kind, number| {
                let number = number.clamp(-HEAVIEST, HEAVIEST);
                match kind {
                    Rank => rank = Some(rank.map_or(number, |rank| rank.max(number))),
                    NumericIndifferent if settings.policy == Policy::Boltzmann => {}
                    Bonus | NumericIndifferent => bonus = Some(bonus.unwrap_or(0.0) + number),
                    // Two negative multipliers are two vetoes, which must not cancel out.
                    Multiplier => multiplier = (multiplier * number.max(0.0)).min(HEAVIEST),
                    _ => {}
                }
            },
        );
        Self { rank: rank.unwrap_or(0.0), weight: (bonus.unwrap_or(1.0) * multiplier).min(HEAVIEST) }
    }
}

impl<Id: Copy, Reason> Candidates<Id, Reason> {
    /// If any candidate has a utility, keeps those of positive weight that have the highest rank among such. An operator
    /// stays selected for as long as it passes this.
    #[inline(never)]
    pub(super) fn keep_highest_rank(&mut self, source: &impl PreferenceSource<Id = Id>, settings: &Exploration) {
        if self.standing.iter().any(|candidate| candidate.kinds.has_utility()) {
            let utility = |id| Utility::of(source, settings, id);
            self.standing.retain(|candidate| utility(candidate.id).weight > 0.0);
            let ranks = self.standing.iter().map(|candidate| utility(candidate.id).rank);
            let highest = ranks.fold(f64::NEG_INFINITY, f64::max);
            self.standing.retain(|candidate| utility(candidate.id).rank == highest);
        }
    }

    /// Works out the weights for a draw. A weight below the cutoff's share of the heaviest becomes 0.
    pub(crate) fn weigh(&mut self, source: &impl PreferenceSource<Id = Id>, settings: &Exploration, temperature: f64) {
        let Self { standing, weights, .. } = self;
        weights.clear();
        weights.extend(standing.iter().map(|candidate| Utility::of(source, settings, candidate.id).weight));
        let least = settings.utility_cutoff * weights.iter().copied().fold(0.0, f64::max);
        for weight in weights.iter_mut().filter(|weight| **weight < least) {
            *weight = 0.0;
        }
        if settings.policy == Policy::Boltzmann {
            let value = |id| numeric_value(source, id, false);
            let drawn = standing.iter().zip(&*weights).filter(|(_, weight)| **weight > 0.0);
            let highest = drawn.map(|(candidate, _)| value(candidate.id)).fold(f64::NEG_INFINITY, f64::max);
            for (candidate, weight) in standing.iter().zip(weights).filter(|(_, weight)| **weight > 0.0) {
                *weight *= libm::exp((value(candidate.id) - highest) / temperature);
            }
        }
    }
}
