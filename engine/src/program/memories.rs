//! The settings of semantic memory, episodic memory and working-memory activation. The defaults are Soar's.

use serde::{Deserialize, Serialize};

/// How semantic memory chooses among the concepts that match a cue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Semantic {
    /// Whether commands on the `^smem` link are answered.
    pub enabled: bool,
    /// What a concept's activation stands for.
    pub mode: ActivationMode,
    /// Whether being found by a query counts as an access.
    pub activate_on_query: bool,
    /// Whether being stored counts as an access.
    pub activate_on_add: bool,
    /// Above 0: how fast base-level activation decays.
    pub decay: f64,
    /// When base-level activation is worked out again.
    pub update_policy: UpdatePolicy,
    /// The ages, in accesses, at which [`UpdatePolicy::Incremental`] works it out again.
    pub incremental_ages: Vec<u32>,
    /// Whether base-level activation is lowered just after an access.
    pub inhibition: bool,
    /// How much older than the memory itself a concept that was never accessed is taken to be.
    pub unused_age_offset: u32,
    /// How activation spreads from the concepts in working memory.
    pub spreading: Spreading,
}

impl Default for Semantic {
    fn default() -> Self {
        Self {
            enabled: false,
            mode: ActivationMode::Recency,
            activate_on_query: true,
            activate_on_add: false,
            decay: 0.5,
            update_policy: UpdatePolicy::Stable,
            incremental_ages: vec![10],
            inhibition: false,
            unused_age_offset: 0,
            spreading: Spreading::default(),
        }
    }
}

/// What a concept's activation stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ActivationMode {
    /// When it was last accessed or stored.
    Recency,
    /// How often it has been accessed.
    Frequency,
    /// Both: a sum over its accesses, each of which decays.
    BaseLevel,
}

/// When a concept's base-level activation is worked out again, besides when it is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UpdatePolicy {
    /// Never.
    Stable,
    /// For every query.
    Naive,
    /// When its last access reaches one of some ages.
    Incremental,
}

/// How activation spreads from the concepts in working memory to those that they lead to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Spreading {
    /// Whether it spreads at all.
    pub enabled: bool,
    /// How many links it follows from one source.
    pub limit: u32,
    /// How many links it follows in a row.
    pub depth_limit: u32,
    /// A share below this spreads no further.
    pub baseline: f64,
    /// The part that passes over each link.
    pub continue_probability: f64,
    /// Whether a path may not come back to a concept by a link of the same weight.
    pub avoids_loops: bool,
    /// Whether a link gains weight when rules use its element in working memory.
    pub updates_edges: bool,
    /// From 0 to 1: the part of its weight that an unused link keeps at such a use.
    pub edge_update_factor: f64,
    /// Whether a source is as strong as its elements are active in working memory.
    pub weighs_sources: bool,
}

impl Default for Spreading {
    fn default() -> Self {
        Self {
            enabled: false,
            limit: 300,
            depth_limit: 10,
            baseline: 0.0001,
            continue_probability: 0.9,
            avoids_loops: false,
            updates_edges: false,
            edge_update_factor: 0.99,
            weighs_sources: false,
        }
    }
}

/// When episodes are recorded, and how they are matched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Episodic {
    /// Whether episodes are recorded, and commands on the `^epmem` link answered.
    pub enabled: bool,
    /// Whether that happens just after each decision, instead of at the end of the cycle.
    pub after_selection: bool,
    /// Which cycles are recorded.
    pub trigger: Trigger,
    /// Whether the first cycle is recorded, whatever the trigger says.
    pub force: Option<bool>,
    /// The attributes that are left out, with all that only they lead to.
    pub exclusions: Vec<String>,
    /// Whether an episode that has the cue's very structure is preferred to a later one that only has all its paths.
    pub graph_match: bool,
    /// From 0 to 1. Below 1, each part of a cue counts for its activation in working memory.
    pub balance: f64,
}

impl Default for Episodic {
    fn default() -> Self {
        Self {
            enabled: false,
            after_selection: false,
            trigger: Trigger::Decision,
            force: None,
            exclusions: vec!["epmem".into(), "smem".into()],
            graph_match: true,
            balance: 1.0,
        }
    }
}

/// Which decision cycles become episodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trigger {
    /// All.
    Decision,
    /// Those that add to the output link.
    Output,
    /// Only those that are forced.
    Never,
}

/// Activation that rises with each use and then decays.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decay {
    /// From 0 to 1: the power by which a use fades with its age in cycles.
    pub rate: f64,
    /// Above 0. What has an activation below the negative of this is forgotten.
    pub threshold: f64,
    /// Whether uses before the last ten cycles that had any are estimated, by Petrov's method, or left out.
    pub estimates_old_uses: bool,
}

/// The activation of working memory's o-supported elements.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Activation {
    /// Whether they have any.
    pub enabled: bool,
    /// How it decays.
    pub decay: Decay,
    /// Whether an element is removed when its activation has fallen below the threshold.
    pub forgetting: bool,
    /// Whether that is only pretended, so that nothing is removed.
    pub fake_forgetting: bool,
    /// Whether only an instance of a concept loses elements, and then all at once.
    pub forgets_only_concepts: bool,
}

impl Default for Activation {
    fn default() -> Self {
        Self {
            enabled: false,
            decay: Decay { rate: 0.5, threshold: 2.0, estimates_old_uses: false },
            forgetting: false,
            fake_forgetting: false,
            forgets_only_concepts: false,
        }
    }
}

/// The parts of long-term memory that could make a difference to what a program does. An agent has only those.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUse {
    /// Semantic memory.
    pub semantic: bool,
    /// Episodic memory.
    pub episodic: bool,
    /// The activation of working memory.
    pub activation: bool,
    /// The forgetting of chunks.
    pub apoptosis: bool,
}

impl MemoryUse {
    pub(super) fn of(program: &super::Program) -> Self {
        let super::Settings { semantic, episodic, activation, reinforcement, .. } = &program.settings;
        let is_tested =
            |link| program.settings.keeps_unread || program.rules.iter().any(|rule| rule.tests_attribute(link));
        let links = || program.rules.iter().any(|rule| rule.calls("link-stm-to-ltm"));
        let has_semantic =
            (semantic.enabled || !program.concepts.is_empty()) && links() || semantic.enabled && is_tested("smem");
        let has_episodic = episodic.enabled && is_tested("epmem");
        let spreading = &semantic.spreading;
        let is_activation_read = activation.forgetting && !activation.fake_forgetting
            || has_episodic && episodic.balance < 1.0
            || has_semantic && spreading.enabled && (spreading.updates_edges || spreading.weighs_sources);
        Self {
            semantic: has_semantic,
            episodic: has_episodic,
            activation: activation.enabled && is_activation_read,
            apoptosis: reinforcement.apoptosis != super::Apoptosis::Never && program.learns(),
        }
    }

    pub(crate) fn is_any(self) -> bool {
        self != Self::default()
    }
}
