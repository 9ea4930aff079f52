//! Communal brains: the weights that all agents of a personality share, and how experience moves them.

mod merge;

use foldhash::HashMap;
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{
    compile::KnowledgeBase,
    io::Senses,
    program::{BrainSpec, TunableWeight},
    snapshot::state::Eligible,
    symbol::Random,
};

/// How far one victory or defeat moves what a brain expects. It is slower than the weights, so that a change of
/// fortune stays a surprise for long enough to move them.
const HABITUATION: f64 = 0.01;

/// Something that a player's brain learns from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Feedback {
    /// It has won a fight.
    Victory,
    /// It has lost one.
    Defeat,
    /// An instructor's reward or, below 0, punishment. 1 counts for as much as a victory in an even match.
    Reward(f64),
}

/// It is written as `"victory"`, `"defeat"` or a number.
impl<'de> Deserialize<'de> for Feedback {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "feedback is \"victory\", \"defeat\" or a number")]
        enum Written {
            Fight(Fight),
            Reward(f64),
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "lowercase")]
        enum Fight {
            Victory,
            Defeat,
        }
        Ok(match Written::deserialize(deserializer)? {
            Written::Fight(Fight::Victory) => Self::Victory,
            Written::Fight(Fight::Defeat) => Self::Defeat,
            Written::Reward(reward) => Self::Reward(reward),
        })
    }
}

/// What one personality has learned.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Brain {
    /// How many fights it has won.
    pub victories: u64,
    /// How many fights it has lost.
    pub defeats: u64,
    /// How its fights have gone lately, from -1 for all lost to 1 for all won. Only what differs from this teaches it.
    pub expectation: f64,
    /// By directive or card. One that is missing is as it shipped, and one beyond its bounds counts as at the bound.
    pub weights: IndexMap<String, f64>,
    /// How the weights that this copy has learned were shipped and bounded, which a [merge](Self::merge) needs.
    #[serde(skip)]
    tunables: IndexMap<String, TunableWeight>,
}

/// Brains are equal if they have learned the same.
impl PartialEq for Brain {
    fn eq(&self, other: &Self) -> bool {
        let Self { victories, defeats, expectation, weights, tunables: _ } = self;
        (victories, defeats, expectation, weights)
            == (&other.victories, &other.defeats, &other.expectation, &other.weights)
    }
}

/// A brain for each personality.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Brains {
    /// By the personality's name.
    pub personalities: IndexMap<String, Brain>,
    /// Whether agents only use the weights: they learn nothing, and try no others.
    pub are_frozen: bool,
}

/// One agent's part in its personality's brain: the credit that its next feedback would give.
#[derive(Clone)]
pub(crate) struct Eligibility {
    /// What the agent was given, which has a brain spec.
    knowledge: KnowledgeBase,
    /// By weight: for how many more ticks it has a part in what happens.
    traces: Vec<u32>,
    /// The weights that it is trying in place of the brain's, or none.
    trial_weights: Vec<f64>,
}

fn weight(brain: Option<&Brain>, tunable: &TunableWeight) -> f64 {
    let learned = brain.and_then(|brain| brain.weights.get(&tunable.operator)).filter(|weight| !weight.is_nan());
    learned.map_or(tunable.shipped, |weight| weight.max(tunable.bounds.0).min(tunable.bounds.1))
}

impl Eligibility {
    /// None if the knowledge has no brain.
    pub(crate) fn new(knowledge: &KnowledgeBase) -> Option<Box<Self>> {
        let traces = vec![0; knowledge.program().brain_spec.as_ref()?.tunables.len()];
        Some(Box::new(Self { knowledge: knowledge.clone(), traces, trial_weights: Vec::new() }))
    }

    pub(crate) fn stored(&self) -> Vec<Eligible> {
        let eligible = |(index, tunable): (usize, &TunableWeight)| Eligible {
            operator: tunable.operator.clone(),
            trace: self.traces[index],
            trial: self.trial_weights.get(index).map(|weight| weight.to_bits()),
        };
        Self::brain_spec(&self.knowledge).tunables.iter().enumerate().map(eligible).collect()
    }

    /// Under other knowledge each weight keeps its credit, and a trial goes on if it has all the weights within bounds.
    pub(crate) fn restore(knowledge: &KnowledgeBase, stored: &[Eligible]) -> Option<Box<Self>> {
        let mut eligibility = Self::new(knowledge)?;
        let brain_spec = Self::brain_spec(knowledge);
        let by_name: HashMap<_, _> = stored.iter().map(|it| (&*it.operator, it)).collect();
        let trace =
            |tunable: &TunableWeight| by_name.get(&*tunable.operator).map_or(0, |it| it.trace.min(brain_spec.recall));
        let trial = |TunableWeight { operator, bounds, .. }: &TunableWeight| {
            Some(f64::from_bits(by_name.get(&**operator)?.trial?)).filter(|it| (bounds.0..=bounds.1).contains(it))
        };
        eligibility.traces = brain_spec.tunables.iter().map(trace).collect();
        eligibility.trial_weights = brain_spec.tunables.iter().map(trial).collect::<Option<_>>().unwrap_or_default();
        Some(eligibility)
    }

    fn brain_spec(knowledge: &KnowledgeBase) -> &BrainSpec {
        knowledge.program().brain_spec.as_ref().expect("only knowledge with a brain spec has eligibility")
    }

    pub(crate) fn sense(&self, brains: &Brains, senses: &mut Senses) {
        let brain_spec = Self::brain_spec(&self.knowledge);
        let brain = brains.personalities.get(&brain_spec.name);
        let mut weights = senses.object(BrainSpec::ATTRIBUTE);
        for (index, tunable) in brain_spec.tunables.iter().enumerate() {
            let trial = self.trial_weights.get(index).filter(|_| !brains.are_frozen);
            weights.set(&tunable.operator, trial.copied().unwrap_or_else(|| weight(brain, tunable)));
        }
    }

    /// Notes what the agent is doing at the end of its turn. `is_active` tells whether a top operator is selected.
    pub(crate) fn update_traces(&mut self, is_active: impl Fn(&str) -> bool) {
        let brain_spec = Self::brain_spec(&self.knowledge);
        for (trace, tunable) in self.traces.iter_mut().zip(&brain_spec.tunables) {
            *trace = if is_active(&tunable.operator) { brain_spec.recall } else { trace.saturating_sub(1) };
        }
    }

    /// Moves the weights of what it has lately been doing. Returns words for the log, if any has moved.
    pub(crate) fn learn(&mut self, feedback: Feedback, brains: &mut Brains, random: &mut Random) -> Option<String> {
        if brains.are_frozen {
            return None;
        }
        let brain_spec = Self::brain_spec(&self.knowledge);
        let brain = brains.personalities.entry(brain_spec.name.clone()).or_default();
        let (surprise, cause) = match feedback {
            Feedback::Victory => (brain.count_fight(true), "a victory"),
            Feedback::Defeat => (brain.count_fight(false), "a defeat"),
            Feedback::Reward(reward) if reward.is_nan() => return None,
            Feedback::Reward(reward) => (reward, if reward < 0.0 { "a punishment" } else { "a reward" }),
        };
        let mut moves = Vec::new();
        for (tunable, &trace) in brain_spec.tunables.iter().zip(&self.traces) {
            let (lowest, highest) = tunable.bounds;
            let old = weight(Some(brain), tunable);
            let reach = brain_spec.rate * (highest - lowest) * f64::from(trace) / f64::from(brain_spec.recall.max(1));
            let new = if reach > 0.0 { (old + surprise * reach).max(lowest).min(highest) } else { old };
            brain.weights.insert(tunable.operator.clone(), new);
            if brain.tunables.get(&tunable.operator) != Some(tunable) {
                brain.tunables.insert(tunable.operator.clone(), tunable.clone());
            }
            if new != old {
                moves.push(format!("{} {old:.3} to {new:.3}", tunable.operator));
            }
        }
        if !matches!(feedback, Feedback::Reward(_)) {
            // The next fight is judged by what is done in it, and perhaps with other weights.
            self.traces.fill(0);
            self.trial_weights.clear();
            if random.fraction() < brain_spec.curiosity {
                let draw = |&TunableWeight { bounds: (low, high), .. }| low + (high - low) * random.fraction();
                self.trial_weights.extend(brain_spec.tunables.iter().map(draw));
            }
        }
        (!moves.is_empty()).then(|| format!("learned from {cause}: {}", moves.join(", ")))
    }
}

impl Brain {
    /// Counts a fight, and returns by how much it went better than expected.
    fn count_fight(&mut self, is_won: bool) -> f64 {
        let (count, result) = if is_won { (&mut self.victories, 1.0) } else { (&mut self.defeats, -1.0) };
        *count = count.saturating_add(1);
        let expected = if self.expectation.is_nan() { 0.0 } else { self.expectation.clamp(-1.0, 1.0) };
        self.expectation = expected + HABITUATION * (result - expected);
        result - expected
    }
}
