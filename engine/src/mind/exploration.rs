//! Drawing one of several indifferent operators.

use super::{Mind, selection::Ballot};
use crate::{
    memory::ElementId,
    plan::PreferenceKind,
    program::{Exploration, Policy, Reduction},
    random::Random,
};

/// The parameters that may fall as an agent runs.
#[derive(Clone)]
pub(super) struct Parameters {
    pub(super) epsilon: f64,
    pub(super) temperature: f64,
}

impl Parameters {
    pub(super) fn new(settings: &Exploration) -> Self {
        Self { epsilon: settings.epsilon, temperature: settings.temperature }
    }

    #[inline]
    pub(super) fn reduce(&mut self, settings: &Exploration) {
        let reduced = |value: f64, reduction| match reduction {
            Reduction::Exponential(factor) => value * factor,
            Reduction::Linear(step) => (value - step).max(0.0),
        };
        if let Some(reduction) = settings.epsilon_reduction {
            self.epsilon = reduced(self.epsilon, reduction);
        }
        // A temperature of zero would divide by zero.
        let temperature = settings.temperature_reduction.map(|reduction| reduced(self.temperature, reduction));
        self.temperature = temperature.filter(|&temperature| temperature > 0.0).unwrap_or(self.temperature);
    }
}

impl Mind {
    /// Returns an index into the ballot's candidates.
    pub(super) fn draw(&mut self, settings: &Exploration, ballot: &mut Ballot) -> usize {
        if ballot.candidates.iter().any(|candidate| candidate.has_utility()) {
            self.fill_weights(ballot, settings.utility_cutoff);
            return draw_by_weight(&ballot.weights, &mut self.registers.random);
        }
        let Ballot { candidates, weights, .. } = ballot;
        weights.clear();
        weights.extend(candidates.iter().map(|candidate| {
            let is_numeric = candidate.has(PreferenceKind::NumericIndifferent);
            if is_numeric { self.numeric_value(candidate.proposal, settings.average) } else { 0.0 }
        }));
        let highest = weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let random = &mut self.registers.random;
        let mut reweigh = |weight: &dyn Fn(f64) -> f64| weights.iter_mut().for_each(|value| *value = weight(*value));
        match settings.policy {
            Policy::First => return 0,
            Policy::Last => return candidates.len() - 1,
            Policy::Softmax => {}
            Policy::Boltzmann => reweigh(&|value| libm::exp((value - highest) / self.parameters.temperature)),
            Policy::EpsilonGreedy => {
                let explores = random.fraction() < self.parameters.epsilon;
                reweigh(&|value| f64::from(u8::from(explores || value == highest)));
            }
        }
        draw_by_weight(weights, random)
    }

    pub(super) fn numeric_value(&self, proposal: ElementId, average: bool) -> f64 {
        // An average also counts binary-indifferent preferences, as zeros.
        let counted = [PreferenceKind::NumericIndifferent, PreferenceKind::BinaryIndifferent];
        let values = self.preferences_of(proposal).filter(|(_, record)| counted.contains(&record.kind));
        let (sum, count) = values.fold((0.0, 0.0), |(sum, count), (_, record)| (sum + record.number, count + 1.0));
        if average { sum / count } else { sum }
    }
}

/// In proportion to the positive weights, or evenly if there are none.
fn draw_by_weight(weights: &[f64], random: &mut Random) -> usize {
    let positive = || weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
    let Some((last, _)) = positive().next_back() else { return random.below(weights.len() as u64) as usize };
    let mut remaining = random.fraction() * positive().map(|(_, weight)| weight).sum::<f64>();
    let reached = positive().find(|(_, weight)| {
        remaining -= **weight;
        remaining < 0.0
    });
    reached.map_or(last, |(index, _)| index)
}
