//! The settings of chunking and of reinforcement learning. The defaults are Soar's.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Which states learn chunks from their results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Learning {
    /// None.
    Never,
    /// All.
    Always,
    /// Those marked by `force-learn`.
    Flagged,
    /// Those not marked by `dont-learn`.
    Unflagged,
}

/// What shapes the chunks of the states that [learn](Learning).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Chunking {
    /// Whether a state stops learning once a state below it has had a result.
    pub bottom_only: bool,
    /// Whether a chunk may come of work that tested for something's absence from the substate, which it cannot test.
    pub allow_local_negations: bool,
    /// After this many chunks in one decision, results get neither chunks nor justifications.
    pub max_chunks: u32,
    /// After this many of one rule's results have repeated a known rule in a decision, the rest get neither chunks nor
    /// justifications.
    pub max_duplicates: u32,
    /// Whether a chunk repeats a rule from which it differs only in the value of its one preference (`chunk-stop`).
    /// A stored program that lacks this field ran without it.
    #[serde(default)]
    pub ignores_values: bool,
    /// Whether every attribute that is not among `singletons` is a singleton too.
    pub automatic_singletons: bool,
    /// Attributes that have one value, with the sorts of identifier and value for which that holds. Conditions that
    /// matched the same element of such an attribute become one.
    pub singletons: IndexMap<String, (Sort, Sort)>,
    /// Whether a chunk may come of work that used a long-term memory, whose answer may be another the next time.
    pub allow_opaque: bool,
    /// Whether the objects that a chunk makes are instances of the same concepts as the results that it came of.
    pub links_instances: bool,
}

impl Default for Chunking {
    fn default() -> Self {
        Self {
            bottom_only: false,
            allow_local_negations: true,
            max_chunks: 50,
            max_duplicates: 3,
            ignores_values: true,
            automatic_singletons: true,
            singletons: IndexMap::new(),
            allow_opaque: true,
            links_instances: false,
        }
    }
}

/// A sort of symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Sort {
    /// Any symbol.
    Any,
    /// A state.
    State,
    /// A proposed operator.
    Operator,
    /// Any other identifier.
    Identifier,
    /// A string or a number.
    Constant,
}

/// How rewards move the values of [learnable](super::Rule::value) rules.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reinforcement {
    /// Whether values move at all.
    pub enabled: bool,
    /// What the next choice is taken to be worth.
    pub method: Method,
    /// From 0 to 1: what a reward is worth for each decision that it comes later.
    pub discount_rate: f64,
    /// From 0 to 1: how much of an error one update corrects.
    pub learning_rate: f64,
    /// How the learning rate changes with a rule's updates.
    pub schedule: Schedule,
    /// How fast [`Schedule::DeltaBarDelta`] changes it.
    pub meta_learning_rate: f64,
    /// From 0 to 1: how much of an update reaches each earlier choice. At 0 there are no eligibility traces.
    pub trace_decay: f64,
    /// A trace below this is forgotten.
    pub trace_tolerance: f64,
    /// Whether an update waits across a gap: operators that no learnable rule supports.
    pub temporal_extension: bool,
    /// Whether each operator in a gap discounts what follows it.
    pub temporal_discount: bool,
    /// Whether each decision in a substate discounts what follows it in the states above.
    pub hierarchy_discount: bool,
    /// From 0 to 1: how fast GQ(λ) moves its secondary weights.
    pub step_size: f64,
    /// Which chunks are forgotten when they are not used.
    pub apoptosis: Apoptosis,
    /// From 0 to 1: the power by which a chunk's use fades with its age in cycles.
    pub apoptosis_decay: f64,
    /// Above 0. A chunk whose activation is below the negative of this is forgotten.
    pub apoptosis_threshold: f64,
}

/// Which chunks are forgotten when they are not used. One whose value learning has needed never is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Apoptosis {
    /// None.
    Never,
    /// Any.
    Chunks,
    /// Those that are [learnable](super::Rule::value).
    Learnable,
}

impl Default for Reinforcement {
    fn default() -> Self {
        Self {
            enabled: false,
            method: Method::Sarsa,
            discount_rate: 0.9,
            learning_rate: 0.3,
            schedule: Schedule::Constant,
            meta_learning_rate: 0.1,
            trace_decay: 0.0,
            trace_tolerance: 0.001,
            temporal_extension: true,
            temporal_discount: true,
            hierarchy_discount: false,
            step_size: 1.0,
            apoptosis: Apoptosis::Never,
            apoptosis_decay: 0.5,
            apoptosis_threshold: 2.0,
        }
    }
}

/// What an update takes the next choice to be worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Method {
    /// The value of the operator that was selected.
    Sarsa,
    /// The value of the best candidate.
    QLearning,
    /// As [`Sarsa`](Self::Sarsa), with the corrections of GQ(λ).
    OnPolicyGq,
    /// As [`QLearning`](Self::QLearning), with the corrections of GQ(λ).
    OffPolicyGq,
}

impl Method {
    pub(crate) fn is_greedy(self) -> bool {
        matches!(self, Self::QLearning | Self::OffPolicyGq)
    }

    pub(crate) fn has_gradient(self) -> bool {
        matches!(self, Self::OnPolicyGq | Self::OffPolicyGq)
    }
}

/// How a rule's learning rate changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Schedule {
    /// It is [`Reinforcement::learning_rate`].
    Constant,
    /// It is 1/n at the nth update, so that the value is a mean. Soar calls this exponential decay.
    Harmonic,
    /// It is 1/(1 + ln n) at the nth update.
    Logarithmic,
    /// It rises while a rule's errors keep their sign, and falls while they alternate.
    DeltaBarDelta,
}

/// What has gone into a learnable rule's value, for learning to go on from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Experience {
    /// How many times the value has moved.
    pub updates: u64,
    /// The part of the value that stands for the reward which follows at once.
    pub immediate: f64,
}
