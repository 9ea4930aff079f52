//! The Soar half of an agent that has operators, and how listeners see such an agent.

use foldhash::HashMap;

use super::AgentState;
use crate::{
    blackboard::Blackboard,
    compile::{Knowledge, operators::code::Code},
    memory::{Memory, ObjectId},
    symbol::{Identifier, Word},
};

/// The state of the Soar rules that run beside an agent's operators.
#[derive(Clone)]
pub(crate) struct Companion {
    pub(crate) state: AgentState,
    /// The top state's `^known`, once it has been looked up.
    pub(crate) known: ObjectId,
    /// The objects that stand for the blackboard's, by the ages of those.
    pub(crate) twins: HashMap<u64, Twin>,
    /// Twins that are kept alive until elements mention them. It is empty between the host's calls.
    pub(crate) held: Vec<ObjectId>,
    /// How many times the blackboard has been shown.
    pub(crate) showings: u64,
    /// Whether the rules have nothing to do until their working memory is changed.
    pub(crate) is_settled: bool,
    /// Whether it has been changed since they last fired all that they could.
    pub(crate) has_news: bool,
    /// The choices that the rules have let stand since any of them last fired or retracted: by the number of each group's
    /// run, a hash of its offers.
    pub(crate) standing: HashMap<u32, u64>,
    /// How many twins there were when the dead were last dropped.
    twins_after_sweep: usize,
}

/// An object of working memory that stands for one of the blackboard's.
#[derive(Clone, Copy)]
pub(crate) struct Twin {
    pub(crate) object: ObjectId,
    /// The handle may have been reused, but a name never is.
    pub(crate) name: Identifier,
    /// The showing in which it was last brought up to date, and the blackboard's object then.
    pub(crate) showing: u64,
    pub(crate) value: Word,
}

impl Twin {
    pub(crate) fn is_alive(&self, memory: &Memory) -> bool {
        let record = &memory.objects[self.object];
        record.references > 0 && record.name == self.name
    }
}

impl Companion {
    pub(crate) fn new(state: AgentState) -> Self {
        let (known, twins, held, standing) = Default::default();
        Self {
            state,
            known,
            twins,
            held,
            showings: 0,
            is_settled: false,
            has_news: true,
            standing,
            twins_after_sweep: 0,
        }
    }

    /// Notes that working memory has been changed from outside the rules.
    pub(crate) fn disturb(&mut self) {
        (self.is_settled, self.has_news) = (false, true);
    }

    /// Drops the twins that have left working memory, once there may be as many of those as of the rest.
    pub(crate) fn forget_old_twins(&mut self) {
        if self.twins.len() > 2 * self.twins_after_sweep + 4 {
            self.twins.retain(|_, twin| twin.is_alive(&self.state.memory));
            self.twins_after_sweep = self.twins.len();
        }
    }
}

/// An agent that has operators, at one moment.
#[derive(Clone, Copy)]
pub(crate) struct OperatorView<'a> {
    pub(crate) knowledge: &'a Knowledge,
    pub(crate) blackboard: &'a Blackboard,
    pub(crate) companion: Option<&'a Companion>,
}

impl<'a> OperatorView<'a> {
    pub(crate) fn code(self) -> &'a Code {
        self.knowledge.code()
    }
}

/// Why a run ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Until,
    Lasts,
    /// Its script has ended.
    Script,
    /// It is a step that is done as soon as it starts.
    Instant,
    /// Soar rules have done its work.
    Completed,
    /// The game has said that its command is complete.
    Answered,
    /// The event that it waits for has come.
    Event,
    /// One of its alternatives is done.
    Succeeded,
    Failed(Failure),
    /// It has lost its place, or cannot go on.
    Lost,
    /// Another run of its step is done.
    StepOver,
    /// The run above it ends.
    Above,
    /// It is interrupted, and listeners have been told already or are not there.
    Told,
}

/// How a run has failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failure {
    /// The game has answered its command with an error.
    Refused,
    /// A parameter of its command is missing.
    NoCommand,
    /// The entry at this place in its `fail` applies.
    Condition(u16),
    Timeout,
    /// An operator below it has failed.
    Below,
    /// Its script's step cannot run.
    Step,
    /// None of its alternatives has worked.
    Exhausted,
    NoPlan,
}

impl Cause {
    #[inline]
    pub(crate) fn is_done(self) -> bool {
        !matches!(self, Self::Failed(_) | Self::Lost | Self::StepOver | Self::Above | Self::Told)
    }
}
