//! Many agents, stepped in parallel.

use rayon::prelude::*;
use slotmap::DenseSlotMap;

use crate::{agent::Agent, mind::Workspace};

slotmap::new_key_type! {
    /// Names a member of a [`Population`]. It is never reused, so a stale one finds nothing.
    pub struct AgentId;
}

/// Fewer agents than this are not worth waking another thread for.
const SMALLEST_SHARE: usize = 16;
/// Several shares a thread even out agents that think for longer than others.
const SHARES_PER_THREAD: usize = 8;

/// About this many agents stay in a core's cache from one turn to the next.
const CACHED_MEMBERS: usize = 24;

/// Agents, each with whatever the host keeps beside it.
///
/// Agents share nothing that changes, so the number of threads never affects what they do.
pub struct Population<T = ()> {
    members: DenseSlotMap<AgentId, (Agent, T)>,
    /// One for each share of the members, lent to each of its agents in turn.
    workspaces: Vec<Workspace>,
}

impl<T> Default for Population<T> {
    fn default() -> Self {
        Self { members: DenseSlotMap::with_key(), workspaces: Vec::new() }
    }
}

impl<T> Population<T> {
    /// Adds an agent.
    pub fn insert(&mut self, agent: Agent, data: T) -> AgentId {
        self.members.insert((agent, data))
    }

    /// Takes an agent out. The last member takes its place in the order.
    pub fn remove(&mut self, id: AgentId) -> Option<(Agent, T)> {
        self.members.remove(id)
    }

    /// One member.
    pub fn get(&self, id: AgentId) -> Option<(&Agent, &T)> {
        self.members.get(id).map(|(agent, data)| (agent, data))
    }

    /// One member, to change.
    pub fn get_mut(&mut self, id: AgentId) -> Option<(&mut Agent, &mut T)> {
        self.members.get_mut(id).map(|(agent, data)| (agent, data))
    }

    /// How many agents there are.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The members, in the order in which they were added.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Agent, &T)> {
        self.members.values().map(|(agent, data)| (agent, data))
    }

    /// The members, to change one after another.
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (&mut Agent, &mut T)> {
        self.members.values_mut().map(|(agent, data)| (agent, data))
    }
}

impl<T: Send> Population<T> {
    /// Calls `think` once for each member, on the threads of the current [`rayon`] pool. This is where to sense, step
    /// and take commands: the agents then share their working buffers, which keeps each of them small.
    pub fn for_each(&mut self, think: impl Fn(&mut Agent, &mut T) + Sync) {
        let members = self.members.values_as_mut_slice();
        let shares = match members.len() / SMALLEST_SHARE {
            0 | 1 => 1,
            most => most.min(rayon::current_num_threads() * SHARES_PER_THREAD),
        };
        self.workspaces.resize_with(shares, Workspace::default);
        let length = members.len().div_ceil(shares).max(1);
        let is_cold = members.len() > CACHED_MEMBERS;
        let work = |(share, workspace): (&mut [(Agent, T)], &mut Workspace)| {
            for (agent, data) in share {
                if is_cold {
                    agent.mind.warm();
                }
                agent.mind.exchange(workspace);
                think(agent, data);
                agent.mind.exchange(workspace);
            }
        };
        if shares == 1 {
            work((members, &mut self.workspaces[0]));
        } else {
            members.par_chunks_mut(length).zip(&mut self.workspaces).for_each(work);
        }
    }
}
