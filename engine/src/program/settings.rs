//! The settings of the decision cycle. The defaults are Soar's.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Activation, Chunking, Episodic, Learning, Reinforcement, Semantic};

/// How the decision cycle behaves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// After this many waves a phase ends, with a warning, though rules still match.
    pub max_elaborations: u32,
    /// A no-change impasse below this many states stops the agent.
    pub max_goal_depth: u16,
    /// A step that runs [until output](crate::Until::Output) pauses after this many decisions without any.
    pub max_nil_output_cycles: u32,
    /// Whether the agent waits instead of making a state no-change impasse.
    pub wait_on_state_no_change: bool,
    /// How one of several indifferent operators is chosen.
    pub exploration: Exploration,
    /// Which states learn chunks.
    pub learning: Learning,
    /// Whether a result also rests on the preferences that selected the operators which led to it (`add-osk`).
    pub results_rest_on_selection: bool,
    /// How many values an attribute usually has. This affects speed only.
    pub multi_attributes: IndexMap<String, u32>,
    /// Whether an agent keeps what no rule reads, for its host to look at: a state's `^smem`, `^epmem` and
    /// `^reward-link`, and any long-term memory that is enabled.
    pub keeps_unread: bool,
    /// What shapes chunks.
    pub chunking: Chunking,
    /// How rewards move numeric preferences.
    pub reinforcement: Reinforcement,
    /// The most rules that one agent adds to its knowledge, as chunks or from templates.
    pub max_learned_rules: u32,
    /// How semantic memory chooses.
    pub semantic: Semantic,
    /// When episodes are recorded, and how they are matched.
    pub episodic: Episodic,
    /// The activation and forgetting of working memory.
    pub activation: Activation,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_elaborations: 100,
            max_goal_depth: 100,
            max_nil_output_cycles: 15,
            wait_on_state_no_change: false,
            exploration: Exploration::default(),
            learning: Learning::Never,
            results_rest_on_selection: true,
            multi_attributes: IndexMap::new(),
            keeps_unread: false,
            chunking: Chunking::default(),
            reinforcement: Reinforcement::default(),
            max_learned_rules: 20_000,
            semantic: Semantic::default(),
            episodic: Episodic::default(),
            activation: Activation::default(),
        }
    }
}

/// How one of several indifferent operators is chosen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Exploration {
    /// The method.
    pub policy: Policy,
    /// The chance, from 0 to 1, that [`Policy::EpsilonGreedy`] picks at random.
    pub epsilon: f64,
    /// Above 0. The higher, the more evenly [`Policy::Boltzmann`] picks.
    pub temperature: f64,
    /// How `epsilon` falls after each decision.
    pub epsilon_reduction: Option<Reduction>,
    /// How `temperature` falls after each decision.
    pub temperature_reduction: Option<Reduction>,
    /// Whether an operator's numeric preferences are averaged instead of summed.
    pub average: bool,
    /// From 0 to 1. A draw by dual utility leaves out weights below this fraction of the best.
    pub utility_cutoff: f64,
}

impl Default for Exploration {
    fn default() -> Self {
        Self {
            policy: Policy::Softmax,
            epsilon: 0.1,
            temperature: 25.0,
            epsilon_reduction: None,
            temperature_reduction: None,
            average: false,
            utility_cutoff: 0.1,
        }
    }
}

/// An exploration policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Policy {
    /// In proportion to the positive values, or evenly if there are none.
    Softmax,
    /// In proportion to `exp(value / temperature)`.
    Boltzmann,
    /// The highest value, or with probability `epsilon` any.
    EpsilonGreedy,
    /// The one proposed first.
    First,
    /// The one proposed last.
    Last,
}

/// How an exploration parameter falls.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reduction {
    /// It is multiplied by this.
    Exponential(f64),
    /// This is subtracted from it.
    Linear(f64),
}
