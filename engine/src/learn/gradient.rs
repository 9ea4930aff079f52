//! GQ(λ): the corrections that keep learning stable when the choices that are made differ from those that are learned.

use foldhash::fast::FixedState;
use indexmap::IndexMap;

use super::{Episode, Estimates, reinforce::bounded};
use crate::{
    decide::Explorer,
    program::{Policy, Reinforcement},
};

#[derive(Clone, Default)]
pub(crate) struct Gradient {
    /// By rule: its secondary weight, and a change to its value that, as in Soar, shows only from its next update.
    pub(crate) corrections: IndexMap<u32, [f64; 2], FixedState>,
    /// By level, how much likelier the last learned choice is under the policy that is learned than under that which made it.
    pub(crate) ratios: Vec<f64>,
}

/// The importance ratio of a choice, when the policy that is learned is the greedy one. `values` are all the candidates'.
pub(super) fn importance(policy: Policy, explorer: &Explorer, values: &[f64], chosen: f64) -> f64 {
    let highest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let count = |is_counted: &dyn Fn(f64) -> bool| values.iter().filter(|&&value| is_counted(value)).count() as f64;
    let greedy = if chosen == highest { 1.0 / count(&|value| value == highest) } else { 0.0 };
    let share = |weight: &dyn Fn(f64) -> f64| weight(chosen) / values.iter().map(|&value| weight(value)).sum::<f64>();
    let actual = match policy {
        Policy::First | Policy::Last => return 1.0,
        Policy::Softmax if highest > 0.0 => share(&|value| value.max(0.0)),
        Policy::Softmax => share(&|_| 1.0),
        Policy::Boltzmann => share(&|value| libm::exp((value - highest) / explorer.temperature)),
        Policy::EpsilonGreedy => (1.0 - explorer.epsilon) * greedy + explorer.epsilon / values.len() as f64,
    };
    bounded(greedy / actual)
}

impl Gradient {
    pub(super) fn ratio(&mut self, level: usize) -> &mut f64 {
        self.ratios.resize(self.ratios.len().max(level + 1), 1.0);
        &mut self.ratios[level]
    }

    /// Makes an update whose traces are ready. `proposers` are the rules of the numeric preferences for the next choice.
    pub(super) fn update(
        &mut self,
        settings: &Reinforcement,
        episode: &Episode,
        estimates: &mut Estimates,
        proposers: &[u32],
        apply: impl FnOnce(&mut Estimates),
    ) {
        let mut before = Vec::new();
        let mut traced_weight = 0.0;
        for (&rule, trace) in &episode.traces {
            let [weight, owed] = self.corrections.entry(rule).or_default();
            estimates[&rule].future = bounded(estimates[&rule].future + std::mem::take(owed));
            traced_weight += *weight * trace;
            before.push(estimates[&rule].value());
        }
        let chosen_weight: f64 = episode.rules.iter().map(|rule| self.corrections[rule][0]).sum();
        apply(estimates);
        for (rule, before) in episode.traces.keys().zip(before) {
            self.change(*rule, 0, settings.step_size * (estimates[rule].value() - before));
        }
        let rate = settings.learning_rate;
        for &rule in proposers {
            self.change(rule, 1, -rate * settings.discount_rate * (1.0 - settings.trace_decay) * traced_weight);
        }
        for &rule in &episode.rules {
            self.change(rule, 0, -rate * settings.step_size * chosen_weight);
        }
    }

    fn change(&mut self, rule: u32, part: usize, step: f64) {
        let number = &mut self.corrections.entry(rule).or_default()[part];
        *number = bounded(*number + step);
    }
}
