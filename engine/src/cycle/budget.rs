//! Limits on a step, and why a step ended.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{compile::Knowledge, program::Position};

/// What one [`step`](crate::Agent::step) may use. In a [`run`](crate::Agent::run), `waves` and `matches` are counted
/// anew for each decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Budget {
    /// Decisions. Spending them pauses the agent until its next step. In an operator file, each operator's first start
    /// in a step is free.
    pub decisions: u32,
    /// Elaboration waves. Spending them pauses the agent until its next step.
    pub waves: u32,
    /// Elements tried against conditions or, in an operator file, operations of its expressions. Spending them stops the agent.
    pub matches: u64,
    /// Bytes of working memory, match state and, once it has learned a rule, its own copy of its knowledge. It is at most
    /// 1 GiB. Passing it stops the agent.
    pub memory: usize,
    /// States on the stack. Passing it stops the agent.
    pub goal_depth: u16,
}

impl Budget {
    /// Ample for a program that has the machine to itself.
    pub const GENEROUS: Self =
        Self { decisions: u32::MAX, waves: 2_000_000, matches: 200_000_000, memory: 512 << 20, goal_depth: 10_000 };

    pub(crate) const DEFAULT: Self =
        Self { decisions: 100, waves: 1_000, matches: 5_000_000, memory: 16 << 20, goal_depth: 100 };

    /// Half of what an arena can hold, since the check comes a little after the growth.
    pub(crate) fn memory_limit(&self) -> usize {
        self.memory.min(1 << 30)
    }

    /// The same limits, in numbers that a 32-bit processor can read from a snapshot.
    pub(crate) fn portable(self) -> Self {
        Self { memory: self.memory.min(u32::MAX as usize), ..self }
    }
}

/// Fit for one agent of many in a game.
impl Default for Budget {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// One of the things that a [`Budget`] limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Resource {
    /// [`Budget::decisions`]
    Decisions,
    /// [`Budget::waves`]
    Waves,
    /// [`Budget::matches`]
    Matches,
    /// [`Budget::memory`]
    Memory,
    /// [`Budget::goal_depth`]
    GoalDepth,
    /// The program's own [`max_goal_depth`](crate::program::Settings::max_goal_depth).
    MaxGoalDepth,
    /// The program's own [`max_nil_output_cycles`](crate::program::Settings::max_nil_output_cycles).
    MaxNilOutputCycles,
}

/// Names a rule, in a warning or in the reason for a stop.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename = "Culprit")]
#[non_exhaustive]
pub struct RuleRef {
    /// The rule's name.
    pub rule: String,
    /// Where the author wrote it.
    pub position: Position,
}

impl RuleRef {
    pub(super) fn new(knowledge: &Knowledge, rule: u32) -> Self {
        let rule = &knowledge.program.rules[rule as usize];
        Self { rule: rule.name.clone(), position: rule.position.clone() }
    }
}

impl fmt::Display for RuleRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ({})", self.rule, self.position)
    }
}

/// A spent budget.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Overrun {
    /// What ran out.
    pub resource: Resource,
    /// How much there was.
    pub limit: u64,
    /// The rule that used most of it, unless no rule has fired.
    pub busiest: Option<RuleRef>,
}

impl fmt::Display for Overrun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = self.limit;
        match self.resource {
            Resource::Decisions => write!(f, "used its {limit} decisions"),
            Resource::MaxNilOutputCycles => write!(f, "gave no command in {limit} decisions"),
            Resource::Waves => write!(f, "used its {limit} elaboration waves"),
            Resource::Matches => write!(f, "used its {limit} match attempts"),
            Resource::Memory => write!(f, "outgrew its {limit} bytes of memory"),
            Resource::GoalDepth => write!(f, "nested impasses deeper than its budget of {limit} states"),
            Resource::MaxGoalDepth => write!(f, "nested impasses deeper than max-goal-depth, {limit} states"),
        }?;
        match &self.busiest {
            Some(rule) => write!(f, "; the busiest rule is {rule}"),
            None => write!(f, "; no rule has fired"),
        }
    }
}

/// Why an agent stopped thinking.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stop {
    /// It made the decisions that it was asked to run.
    Decided,
    /// It put a new command on the output link.
    Output,
    /// Nothing more will happen until its input changes.
    Settled,
    /// A rule interrupted it. It can go on.
    Interrupted(RuleRef),
    /// It spent its decisions or waves. It can go on.
    Paused(Overrun),
    /// A rule called `halt`.
    Halted,
    /// It spent a budget and cannot go on.
    Exhausted(Overrun),
    /// A host's function or observer panicked in the middle of a step, so it cannot go on.
    Panicked,
}

impl Stop {
    /// Whether the agent thinks no more until it is [reloaded](crate::Agent::reload).
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Halted | Self::Exhausted(_) | Self::Panicked)
    }
}

/// What the agent did, to follow its name.
impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decided => write!(f, "made its decisions"),
            Self::Output => write!(f, "gave a command"),
            Self::Settled => write!(f, "settled"),
            Self::Interrupted(rule) => write!(f, "was interrupted by {rule}"),
            Self::Paused(overrun) => write!(f, "paused: it {overrun}"),
            Self::Halted => write!(f, "halted"),
            Self::Exhausted(overrun) => write!(f, "stopped: it {overrun}"),
            Self::Panicked => write!(f, "stopped: a panic cut its step short"),
        }
    }
}

/// When a [`step`](crate::Agent::step) is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Until {
    /// After the first decision cycle that leaves a new command on the output link. An agent whose top state has
    /// `^:settles` runs until it has settled instead.
    Output,
    /// When the next decision would only be a state no-change impasse, which is then not made.
    Settled,
}

/// How long an agent is asked to think.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Until(Until),
    Decisions(u64),
    Stride(Stride),
}

/// How far [`Controls::advance`](crate::Controls::advance) goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    /// To the end of the phase.
    Phase,
    /// Through one wave of firings, or through a phase that has none.
    Wave,
}
