//! What lets thousands of minds take turns on one thread cheaply: shared buffers, and a warm cache.

use super::{Mind, scratch::Scratch, sleep::Bed, support::InstantiationId};
use crate::{
    arena::trade,
    matcher::Agenda,
    memory::{ElementId, ObjectId, Queues, TOP},
};

/// Below this many firings, a turn touches too little of an agent to be worth reading it all in.
const BUSY_FIRINGS: u64 = 2;
/// An agent larger than this would not stay in the cache.
const LARGEST_WARMED: usize = 256 << 10;

/// One thread's buffers, lent to each of its agents in turn.
#[derive(Default)]
pub(crate) struct Workspace {
    scratch: Scratch,
    queues: Queues,
    changed: Vec<ElementId>,
    changed_activities: Vec<ObjectId>,
    unheld: Vec<InstantiationId>,
    agenda: Agenda,
    pub(super) bed: Option<Box<Bed>>,
}

impl Mind {
    /// Takes the workspace's buffers, or gives them back.
    pub(super) fn exchange(&mut self, workspace: &mut Workspace) {
        std::mem::swap(&mut self.scratch, &mut workspace.scratch);
        self.memory.trade_queues(&mut workspace.queues);
        trade(&mut self.changed, &mut workspace.changed);
        trade(&mut self.changed_activities, &mut workspace.changed_activities);
        self.matcher.agendas[usize::from(TOP)].trade(&mut workspace.agenda);
        trade(&mut self.supports.unheld, &mut workspace.unheld);
    }

    /// Reads the whole agent into the cache, if its last turn was busy. In a large population every turn starts cold,
    /// and memory streams in order many times faster than it follows links.
    pub(super) fn warm(&mut self) {
        let is_busy = self.firings - std::mem::replace(&mut self.firings_at_last_turn, self.firings) >= BUSY_FIRINGS;
        if is_busy && self.bytes() <= LARGEST_WARMED {
            self.memory.warm();
            self.matcher.warm();
            self.supports.instantiations.warm();
            self.supports.preferences.warm();
        }
    }
}
