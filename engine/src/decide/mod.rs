//! The decision procedure, and the goal stack that it builds.
//!
//! It has two halves. `candidates`, `utility`, `exploration` and `channels` say what preferences mean. They work on
//! any [`PreferenceSource`], and know nothing of rules or working memory. The rest apply them to an agent: `selection`
//! selects an operator or makes an impasse, `activities` picks the operators that run side by side, and `commit` brings
//! working memory into line with the preferences after each wave.

mod activities;
mod candidates;
mod channels;
mod commit;
mod exploration;
mod proposals;
mod selection;
mod stack;
#[cfg(test)]
mod tests;
mod utility;

pub use candidates::Impasse;
pub(crate) use {
    activities::ActivityScratch,
    candidates::{Candidate, Candidates, Comparison, Kinds, PreferenceSource},
    channels::{Contenders, narrow},
    exploration::{Explorer, numeric_value},
    proposals::{Proposals, RulePreferences},
    selection::Outcome,
    stack::{Goal, GoalStack, StackScratch},
    utility::Utility,
};

use crate::{
    compile::Knowledge,
    memory::{Level, Memory, WmeId},
    rete::Rete,
    support::Supports,
};

/// Changes the goal stack and working memory, with the parts of an agent that this takes.
pub(crate) struct Decider<'a> {
    pub(crate) knowledge: &'a Knowledge,
    pub(crate) memory: &'a mut Memory,
    pub(crate) rete: &'a mut Rete,
    pub(crate) supports: &'a mut Supports,
    pub(crate) stack: &'a mut GoalStack,
    pub(crate) learner: Option<&'a mut dyn ChoiceLearner>,
}

/// A choice that has been made among proposals.
pub(crate) struct Choice<'a> {
    /// The state whose operator was chosen, or `None` for an activity.
    pub(crate) level: Option<Level>,
    /// Those that the draw was among.
    pub(crate) candidates: &'a [Candidate<WmeId>],
    pub(crate) winner: WmeId,
    pub(crate) explorer: &'a Explorer,
}

/// What learning is told of decisions. It may change the numbers of the preferences in force.
pub(crate) trait ChoiceLearner {
    /// A choice has been made, and the states below it have yet to be removed.
    fn chose(&mut self, knowledge: &Knowledge, memory: &Memory, supports: &mut Supports, choice: &Choice);

    /// That choice has been carried out.
    fn selected(&mut self, knowledge: &Knowledge, memory: &Memory, supports: &Supports, choice: &Choice);

    /// The bottom state is about to be removed.
    fn leaving_state(&mut self, memory: &Memory, supports: &mut Supports);
}
