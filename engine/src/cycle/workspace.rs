//! What lets thousands of agents take turns on one thread cheaply: shared buffers, and a warm cache.
//!
//! Nothing in the parts' scratch buffers outlasts one of the host's calls, so all the agents on a thread can use one set.

use super::{AgentState, state::CycleScratch};
use crate::{
    decide::StackScratch,
    io::InputScratch,
    memory::{Queues, TOP, WmeId},
    rete::{Agenda, ReteScratch},
    support::{SupportQueues, SupportScratch},
};

/// Below this many firings, a turn touches too little of an agent to be worth reading it all in.
const BUSY_FIRINGS: u64 = 2;
/// An agent larger than this would not stay in the cache.
const LARGEST_WARMED: usize = 256 << 10;

/// One thread's buffers, lent to each of its agents in turn.
#[derive(Default)]
pub(crate) struct Workspace {
    rete: ReteScratch,
    support: SupportScratch,
    stack: StackScratch,
    input: InputScratch,
    output: Vec<WmeId>,
    cycle: CycleScratch,
    memory_queues: Queues,
    support_queues: SupportQueues,
    agenda: Agenda,
}

impl Workspace {
    /// Lends its buffers to an agent whose turn it is.
    #[inline]
    pub(crate) fn lend(&mut self, state: &mut AgentState) {
        warm(state);
        self.exchange(state);
    }

    /// Takes them back, and leaves the agent as small as it can be without slowing its next turn.
    #[inline]
    pub(crate) fn take_back(&mut self, state: &mut AgentState) {
        state.clear_scratch();
        state.memory.trim();
        state.rete.matcher.trim();
        state.supports.trim();
        if let Some(learner) = &mut state.learner {
            learner.rules.forget_schemas();
            learner.chunker.sweep_forms(&state.supports);
        }
        self.exchange(state);
    }

    /// What waits in the agent's queues stays the agent's.
    fn exchange(&mut self, state: &mut AgentState) {
        std::mem::swap(&mut state.rete.scratch, &mut self.rete);
        std::mem::swap(&mut state.supports.scratch, &mut self.support);
        std::mem::swap(&mut state.stack.scratch, &mut self.stack);
        std::mem::swap(&mut state.input.scratch, &mut self.input);
        std::mem::swap(&mut state.output.scratch, &mut self.output);
        std::mem::swap(&mut state.scratch, &mut self.cycle);
        state.memory.trade_queues(&mut self.memory_queues);
        state.supports.trade_queues(&mut self.support_queues);
        state.rete.matcher.agendas[usize::from(TOP)].trade(&mut self.agenda);
    }
}

/// Reads a whole agent into the cache, if its last turn was busy. In a large population every turn starts cold, and
/// memory streams in order many times faster than it follows links.
fn warm(state: &mut AgentState) {
    let firings = &mut state.firings;
    let was_busy = firings.total - firings.at_last_turn >= BUSY_FIRINGS;
    firings.at_last_turn = firings.total;
    if was_busy && state.bytes() <= LARGEST_WARMED {
        state.memory.warm();
        state.rete.matcher.warm();
        state.supports.warm();
    }
}
