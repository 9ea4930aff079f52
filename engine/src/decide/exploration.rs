//! Drawing one of several indifferent candidates, by dual utility or by one of Soar's exploration policies.

use super::{Candidates, PreferenceSource};
use crate::{
    compile::plan::PreferenceKind,
    program::{Exploration, Policy, Reduction},
    symbol::Random,
};

/// The exploration parameters that may fall as an agent runs.
#[derive(Clone)]
pub(crate) struct Explorer {
    pub(crate) epsilon: f64,
    pub(crate) temperature: f64,
}

impl Explorer {
    pub(crate) fn new(settings: &Exploration) -> Self {
        Self { epsilon: settings.epsilon, temperature: settings.temperature }
    }

    /// Lowers the parameters after a decision, if the settings ask for that.
    #[inline]
    pub(crate) fn reduce(&mut self, settings: &Exploration) {
        let reduced = |value: f64, reduction| match reduction {
            Reduction::Exponential(factor) => value * factor,
            Reduction::Linear(step) => (value - step).max(0.0),
        };
        if let Some(reduction) = settings.epsilon_reduction {
            self.epsilon = reduced(self.epsilon, reduction);
        }
        if let Some(reduction) = settings.temperature_reduction {
            let temperature = reduced(self.temperature, reduction);
            // Boltzmann's policy divides by it.
            if temperature > 0.0 {
                self.temperature = temperature;
            }
        }
    }

    /// Returns the winner's place among the standing candidates.
    pub(crate) fn draw<S: PreferenceSource>(
        &self,
        source: &S,
        settings: &Exploration,
        candidates: &mut Candidates<S::Id, S::Reason>,
        random: &mut Random,
    ) -> usize {
        if candidates.standing.iter().any(|candidate| candidate.kinds.has_utility()) {
            candidates.weigh(source, settings, self.temperature);
            return draw_by_weight(&candidates.weights, random);
        }
        let Candidates { standing, weights, .. } = candidates;
        weights.clear();
        weights.extend(standing.iter().map(|candidate| {
            let is_numeric = candidate.kinds.has(PreferenceKind::NumericIndifferent);
            if is_numeric { numeric_value(source, candidate.id, settings.average) } else { 0.0 }
        }));
        let highest = weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        match settings.policy {
            Policy::First => return 0,
            Policy::Last => return standing.len() - 1,
            Policy::Softmax => {}
            Policy::Boltzmann => {
                for weight in weights.iter_mut() {
                    *weight = libm::exp((*weight - highest) / self.temperature);
                }
            }
            Policy::EpsilonGreedy => {
                let explores = random.fraction() < self.epsilon;
                for weight in weights.iter_mut() {
                    *weight = if explores || *weight == highest { 1.0 } else { 0.0 };
                }
            }
        }
        draw_by_weight(weights, random)
    }
}

/// The sum of a candidate's numeric preferences, or their average. As in Soar, an average also counts its
/// binary-indifferent preferences, as zeros.
pub(crate) fn numeric_value<S: PreferenceSource>(source: &S, id: S::Id, is_average: bool) -> f64 {
    let mut sum = 0.0;
    let mut count = 0.0;
    for (_, kind, number) in source.preferences(id) {
        if matches!(kind, PreferenceKind::NumericIndifferent | PreferenceKind::BinaryIndifferent) {
            sum += number;
            count += 1.0;
        }
    }
    if is_average { sum / count } else { sum }
}

/// Draws in proportion to the positive weights, or evenly if there are none.
fn draw_by_weight(weights: &[f64], random: &mut Random) -> usize {
    let positive = || weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
    let Some((last, _)) = positive().next_back() else { return random.below(weights.len() as u64) as usize };
    let mut remaining = random.fraction() * positive().map(|(_, weight)| weight).sum::<f64>();
    for (index, weight) in positive() {
        remaining -= weight;
        if remaining < 0.0 {
            return index;
        }
    }
    // Rounding can leave a little over.
    last
}
