//! The two kinds of state that an agent can have, behind the calls that both answer.

use crate::{
    compile::{Knowledge, KnowledgeBase},
    cycle::{AgentState, Budget, Extent, Listeners, Stop, View},
    io::{Command, Expansion, InputDelta, Lane, Senses, Status},
    operators::OperatorState,
    symbol::Identifier,
};

/// An agent pays only for the kinds of rule that its knowledge has.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a crowd's agents have operators, and lie side by side in memory")]
pub(crate) enum Mind {
    /// Soar rules alone.
    Rules(Box<AgentState>),
    /// Operators, and perhaps Soar rules beside them.
    Operators(OperatorState),
}

/// Abandons a mind when it is dropped, which only a panic does.
struct StepInProgress<'a>(&'a mut Mind);

impl Drop for StepInProgress<'_> {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

impl From<AgentState> for Mind {
    fn from(state: AgentState) -> Self {
        Self::Rules(Box::new(state))
    }
}

impl Mind {
    pub(super) fn new(knowledge: &Knowledge, seed: u64) -> Self {
        match &knowledge.operators {
            None => AgentState::new(knowledge, seed).into(),
            Some(code) => Self::Operators(OperatorState::new(knowledge, code, seed)),
        }
    }

    pub(crate) fn operators(&self) -> Option<&OperatorState> {
        if let Self::Operators(state) = self { Some(state) } else { None }
    }

    pub(crate) fn operators_mut(&mut self) -> Option<&mut OperatorState> {
        if let Self::Operators(state) = self { Some(state) } else { None }
    }

    /// The state of its Soar rules, if it has any.
    pub(crate) fn rules(&self) -> Option<&AgentState> {
        match self {
            Self::Rules(state) => Some(state),
            Self::Operators(state) => state.companion.as_ref().map(|companion| &companion.state),
        }
    }

    pub(crate) fn rules_mut(&mut self) -> Option<&mut AgentState> {
        match self {
            Self::Rules(state) => Some(state),
            Self::Operators(state) => state.companion.as_mut().map(|companion| &mut companion.state),
        }
    }

    pub(super) fn set_budget(&mut self, budget: Budget) {
        match self {
            Self::Rules(state) => state.budget = budget,
            Self::Operators(state) => state.set_budget(budget),
        }
    }

    pub(super) fn make_selective(&mut self) {
        match self {
            Self::Rules(state) => state.input.is_selective = true,
            Self::Operators(state) => state.blackboard.is_selective = true,
        }
    }

    #[inline]
    pub(super) fn sense(
        &mut self,
        knowledge: &Knowledge,
        log: Option<&mut InputDelta>,
        write: impl for<'a, 'reading> FnOnce(&mut Senses<'a, 'reading>),
    ) {
        match self {
            Self::Rules(state) => state.sense(knowledge, log, write),
            Self::Operators(state) => state.sense(knowledge, log, write),
        }
    }

    /// If a host's function or an observer panics, the agent stops.
    #[inline]
    pub(super) fn think(&mut self, knowledge: &mut KnowledgeBase, listeners: &mut Listeners, extent: Extent) -> Stop {
        let step = StepInProgress(self);
        let stop = match (&mut *step.0, extent) {
            (Self::Rules(state), Extent::Until(until)) => state.step(knowledge, listeners, until),
            (Self::Rules(state), Extent::Decisions(decisions)) => state.run(knowledge, listeners, decisions),
            (Self::Rules(state), Extent::Stride(stride)) => state.advance(knowledge, listeners, stride),
            (Self::Operators(state), _) => state.think(knowledge, listeners, extent),
        };
        std::mem::forget(step);
        stop
    }

    /// Stops the agent after a panic has cut a step short.
    pub(crate) fn abandon(&mut self) {
        match self {
            Self::Rules(state) => state.abandon(),
            Self::Operators(state) => state.finish(Stop::Panicked),
        }
    }

    #[inline]
    pub(super) fn deliver(&mut self, knowledge: &Knowledge, obey: impl FnMut(Command<'_>) -> Status) {
        match self {
            Self::Rules(state) => state.deliver(knowledge, obey),
            Self::Operators(state) => state.deliver(knowledge, obey),
        }
    }

    pub(super) fn answer(
        &mut self,
        knowledge: &Knowledge,
        command: Identifier,
        status: Status,
        reason: Option<&str>,
    ) -> bool {
        match self {
            Self::Rules(state) => state.answer(knowledge, command, status),
            Self::Operators(state) => state.answer(knowledge, command, status, reason),
        }
    }

    pub(super) fn walk_lanes<'a>(
        &'a self,
        knowledge: &'a Knowledge,
        expansion: &'a dyn Expansion,
        visit: &mut dyn FnMut(&Lane<'a>),
    ) {
        match self {
            Self::Operators(state) => state.walk_lanes(knowledge, expansion, visit),
            Self::Rules(state) => View::new(knowledge, state).stack().walk_lanes(&mut |lane, is_leaf| {
                if is_leaf {
                    visit(lane);
                }
            }),
        }
    }

    pub(super) fn decisions(&self) -> u64 {
        match self {
            Self::Rules(state) => state.registers.decisions,
            Self::Operators(state) => state.blackboard.decisions,
        }
    }

    pub(super) fn firings(&self) -> u64 {
        match self {
            Self::Rules(state) => state.firings.total,
            Self::Operators(state) => state.firings(),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Rules(state) => state.bytes_with_knowledge(),
            Self::Operators(state) => state.bytes(),
        }
    }

    #[inline]
    pub(super) fn end(&self) -> Option<&Stop> {
        match self {
            Self::Rules(state) => state.end.as_deref(),
            Self::Operators(state) => state.end(),
        }
    }
}
