//! Spreading activation: a concept in working memory lends activation to those that it leads to.

use std::collections::{BTreeMap, BinaryHeap};

use foldhash::HashMap;

use super::{SemanticMemory, Side, activation::unused};
use crate::program::{Semantic, Spreading};

/// The concepts that have instances with elements in working memory. Each has the summed odds of those elements'
/// activations, or 0.
pub(crate) type Sources = BTreeMap<u32, f64>;

/// By source, the share of its spread that each concept gets. They are dropped when any link changes.
#[derive(Clone, Default)]
pub(super) struct Fingerprints {
    shares: HashMap<u32, Vec<(u32, f64)>>,
    count: usize,
}

impl Fingerprints {
    /// With more shares than this, all are dropped, so that a large memory cannot fill an agent's budget with them.
    const MOST: usize = 100_000;

    pub(super) fn clear(&mut self) {
        self.shares.clear();
        self.count = 0;
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<(u32, f64)>() * self.count
    }
}

/// The end of a path from a source.
struct Step {
    concept: u32,
    /// The weight of the link that led here.
    weight: f64,
    /// The place of the step before.
    before: Option<usize>,
    depth: u32,
}

impl SemanticMemory {
    /// A concept's links, each as its target and its weight, by target.
    fn links(&self, concept: u32) -> Vec<(u32, f64)> {
        let side = self.side_of(concept);
        let edges = self.layer(side).edges_of(concept);
        let mut targets: Vec<_> = edges.iter().filter_map(|edge| edge.value.object()).collect();
        targets.sort_unstable();
        let even = 1.0 / targets.len() as f64;
        let is_own = side == Side::Own || self.own.concepts.weights.contains_key(&concept);
        let concepts = &self.layer(if is_own { Side::Own } else { Side::Shared }).concepts;
        targets.into_iter().map(|target| (target, concepts.weight(concept, target).unwrap_or(even))).collect()
    }

    /// Follows the strongest paths first, and gives each concept that they reach its part of all that has spread.
    fn fingerprint(&self, settings: &Spreading, source: u32) -> Vec<(u32, f64)> {
        let mut steps = vec![Step { concept: source, weight: 1.0, before: None, depth: 0 }];
        // Strengths are positive, so their bits sort as they do.
        let mut open = BinaryHeap::from([(1_f64.to_bits(), std::cmp::Reverse(0))]);
        let mut amounts = BTreeMap::<u32, f64>::new();
        while let Some((bits, std::cmp::Reverse(place))) = open.pop() {
            let strength = settings.continue_probability * f64::from_bits(bits);
            let Step { concept, depth, .. } = steps[place];
            if strength <= settings.baseline || steps.len() > settings.limit as usize {
                break;
            }
            for (target, weight) in self.links(concept) {
                let mut path = std::iter::successors(Some(&steps[place]), |step| Some(&steps[step.before?]));
                let is_followed = if settings.avoids_loops {
                    !path.any(|step| (step.concept, step.weight) == (target, weight))
                } else {
                    weight >= settings.baseline
                };
                if !is_followed || steps.len() > settings.limit as usize {
                    continue;
                }
                let amount = strength * weight;
                *amounts.entry(target).or_default() += amount;
                if depth + 1 < settings.depth_limit && settings.continue_probability * amount > settings.baseline {
                    open.push((amount.to_bits(), std::cmp::Reverse(steps.len())));
                }
                steps.push(Step { concept: target, weight, before: Some(place), depth: depth + 1 });
            }
        }
        let total: f64 = amounts.values().sum();
        amounts.into_iter().filter(|&(_, amount)| amount > 0.0).map(|(it, amount)| (it, amount / total)).collect()
    }

    /// What each concept gains from the sources.
    pub(super) fn spread(&mut self, settings: &Semantic, sources: &Sources, work: &mut u64) -> HashMap<u32, f64> {
        let mut boosts = HashMap::<u32, f64>::default();
        if sources.is_empty() {
            return boosts;
        }
        let spreading = &settings.spreading;
        let onward = spreading.continue_probability;
        let least = spreading.baseline / (onward * libm::pow(1.0 + onward, spreading.depth_limit.into()));
        let plain = libm::exp(unused(settings, self.now()));
        for (&source, &odds) in sources {
            if !self.fingerprints.shares.contains_key(&source) {
                let shares = self.fingerprint(spreading, source);
                if self.fingerprints.count > Fingerprints::MOST {
                    self.fingerprints.clear();
                }
                self.fingerprints.count += shares.len() + 4;
                self.fingerprints.shares.insert(source, shares);
            }
            let strength = if odds > 0.0 { odds / (1.0 + odds) } else { plain };
            for &(concept, share) in &self.fingerprints.shares[&source] {
                *boosts.entry(concept).or_default() += least.max(strength * share);
                *work += 1;
            }
        }
        for boost in boosts.values_mut() {
            *boost = libm::log(*boost / least);
        }
        boosts
    }

    /// Moves weight to the links of a concept that rules have used in one cycle. `uses` counts them by target.
    pub(crate) fn reinforce_links(&mut self, settings: &Spreading, concept: u32, uses: &BTreeMap<u32, u32>) {
        let kept = |uses: u32| libm::pow(settings.edge_update_factor, uses.into());
        let all_uses = uses.values().fold(0, |sum: u32, &count| sum.saturating_add(count));
        let moved = self.links(concept).into_iter().map(|(target, weight)| match uses.get(&target) {
            Some(&count) => (target, weight + (1.0 - weight) * (1.0 - kept(count))),
            None => (target, weight * kept(all_uses)),
        });
        let moved: BTreeMap<_, _> = moved.collect();
        let total: f64 = moved.values().sum();
        if total > 0.0 {
            let weights = moved.into_iter().map(|(target, weight)| (target, (weight / total).to_bits())).collect();
            self.own.concepts_mut().weights.insert(concept, weights);
            self.fingerprints.clear();
        }
    }
}
