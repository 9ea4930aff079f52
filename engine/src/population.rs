//! Many agents, stepped in parallel.

use std::borrow::BorrowMut;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use slotmap::SlotMap;

use crate::{
    agent::{Agent, Mind},
    compile::KnowledgeBase,
    cycle::Workspace,
    snapshot::{RestoreError, Snapshot},
};

slotmap::new_key_type! {
    /// Names a member of a [`Population`]. It is never reused, so a stale one finds nothing.
    pub struct AgentId;
}

/// Fewer agents than this are not worth waking another thread for.
const SMALLEST_SHARE: usize = 16;
/// Several shares a thread even out agents that think for longer than others.
const SHARES_PER_THREAD: usize = 32;

/// About this many agents stay in a core's cache from one turn to the next, each with its own buffers.
const CACHED_MEMBERS: usize = 24;
/// From this many agents on, their world is too large for the cache, and the order of their turns matters.
const CROWD: usize = 512;

/// Agents, each with whatever the host keeps beside it.
///
/// Only the members of a [team](crate::Team) share anything that changes, and they take their turns in a fixed order. So
/// the number of threads never affects what agents do.
///
/// ```
/// use tercel_engine::{Agent, KnowledgeBase, Population, Until, program::Program};
///
/// let knowledge = KnowledgeBase::new(Program::default())?;
/// let mut guards = Population::default();
/// let posts = [3, 5].map(|post| guards.insert(Agent::new(&knowledge, post as u64), post));
/// guards.for_each(|agent, post| {
///     agent.sense(|senses| _ = senses.set("post", *post));
///     agent.step(Until::Settled, &mut ());
/// });
/// let (second, _) = guards.get(posts[1]).unwrap();
/// assert_eq!(second.input_link().get("post"), Some(5.into()));
/// # Ok::<(), tercel_engine::CompileError>(())
/// ```
pub struct Population<T = ()> {
    members: Vec<(Agent, T)>,
    /// Each member's name, and by its name its place.
    ids: Vec<AgentId>,
    places: SlotMap<AgentId, usize>,
    /// One for each share of the members, lent to each of its agents in turn.
    workspaces: Vec<Workspace>,
    is_parallel: bool,
}

/// A population at one moment, without its knowledge. It saves and loads through any serde format.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PopulationSnapshot<T>(Stored<T>);

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Stored<T> {
    #[serde(rename = "tercel-population-1")]
    First { members: Vec<(Snapshot, T)>, places: SlotMap<AgentId, usize> },
}

impl<T> Default for Population<T> {
    fn default() -> Self {
        Self {
            members: Vec::new(),
            ids: Vec::new(),
            places: SlotMap::with_key(),
            workspaces: Vec::new(),
            is_parallel: true,
        }
    }
}

impl<T> Population<T> {
    /// Whether its agents may think on other threads than the caller's, as they may at first. It changes no decision.
    pub fn set_parallel(&mut self, is_parallel: bool) {
        self.is_parallel = is_parallel;
    }

    /// Adds an agent.
    pub fn insert(&mut self, agent: Agent, data: T) -> AgentId {
        let id = self.places.insert(self.members.len());
        self.members.push((agent, data));
        self.ids.push(id);
        id
    }

    /// Takes an agent out. The last member takes its place in the order.
    pub fn remove(&mut self, id: AgentId) -> Option<(Agent, T)> {
        let place = self.places.remove(id)?;
        self.ids.swap_remove(place);
        if let Some(&moved) = self.ids.get(place) {
            self.places[moved] = place;
        }
        Some(self.members.swap_remove(place))
    }

    /// One member.
    pub fn get(&self, id: AgentId) -> Option<(&Agent, &T)> {
        self.places.get(id).map(|&place| &self.members[place]).map(|(agent, data)| (agent, data))
    }

    /// One member, to change.
    pub fn get_mut(&mut self, id: AgentId) -> Option<(&mut Agent, &mut T)> {
        self.places.get(id).map(|&place| &mut self.members[place]).map(|(agent, data)| (agent, data))
    }

    /// Every agent and what is kept beside it, to save.
    pub fn snapshot(&self) -> PopulationSnapshot<T>
    where
        T: Clone,
    {
        let members = self.iter().map(|(agent, data)| (agent.snapshot(), data.clone())).collect();
        PopulationSnapshot(Stored::First { members, places: self.places.clone() })
    }

    /// The population of a snapshot, in the same order and with the same [`AgentId`]s. Each agent's own knowledge must
    /// be among `knowledge`.
    pub fn restore(knowledge: &[KnowledgeBase], snapshot: PopulationSnapshot<T>) -> Result<Self, RestoreError> {
        Self::restore_with(snapshot, |snapshot, _| Agent::restore(snapshot.knowledge_among(knowledge)?, snapshot))
    }

    /// The population of a snapshot, with each agent made by `restore`, for instance [under other knowledge](Agent::restore_under).
    pub fn restore_with(
        snapshot: PopulationSnapshot<T>,
        mut restore: impl FnMut(&Snapshot, &T) -> Result<Agent, RestoreError>,
    ) -> Result<Self, RestoreError> {
        let Stored::First { members, places } = snapshot.0;
        let mut ids: Vec<_> = places.keys().collect();
        ids.sort_unstable_by_key(|&id| places[id]);
        if !ids.iter().map(|&id| places[id]).eq(0..members.len()) {
            return Err(RestoreError::Damaged("its members and their names do not agree"));
        }
        let members = members.into_iter().map(|(snapshot, data)| Ok((restore(&snapshot, &data)?, data)));
        Ok(Self { members: members.collect::<Result<_, _>>()?, ids, places, workspaces: Vec::new(), is_parallel: true })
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
        self.members.iter().map(|(agent, data)| (agent, data))
    }

    /// The members, to change one after another.
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (&mut Agent, &mut T)> {
        self.members.iter_mut().map(|(agent, data)| (agent, data))
    }
}

impl<T: Send> Population<T> {
    /// Calls `think` once for each member, on the threads of the current [`rayon`] pool. This is where to sense, step
    /// and take commands: the agents then share their working buffers, which keeps each of them small.
    ///
    /// Those who are in teams come last. Each team's members take their turns one after another, in the order of their
    /// numbers.
    pub fn for_each(&mut self, think: impl Fn(&mut Agent, &mut T) + Sync) {
        self.for_each_by_area(|_| None, think);
    }

    /// Like [`for_each`](Self::for_each), for a game that can say which area of its world each member is in. Members
    /// take their turns in the order of their areas, so that what they sense is already in the processor's cache.
    pub fn for_each_by_area(&mut self, area: impl Fn(&T) -> Option<u32>, think: impl Fn(&mut Agent, &mut T) + Sync) {
        // These are noted first, so that one who joins or leaves a team in its turn does not get two turns, or none.
        let place = |agent: &Agent| agent.mind.operators()?.member().map(|it| (it.team.identity(), it.number));
        let places = Vec::from_iter((0..).zip(&self.members).filter_map(|(index, it)| Some((place(&it.0)?, index))));
        if places.len() < self.members.len() {
            let think_alone = |agent: &mut Agent, data: &mut T| {
                if agent.team().is_none() {
                    think(agent, data);
                }
            };
            if self.members.len() >= CROWD && area(&self.members[0].1).is_some() {
                let mut members = Vec::from_iter(&mut self.members);
                members.sort_by_cached_key(|(_, data)| area(data));
                in_shares(&mut members, &mut self.workspaces, self.is_parallel, |agent, data| {
                    agent.warm();
                    think_alone(agent, data);
                });
            } else {
                in_shares(&mut self.members, &mut self.workspaces, self.is_parallel, think_alone);
            }
        }
        if !places.is_empty() {
            self.team_by_team(&places, think);
        }
    }

    /// `places` has the team and the number of each member that is in one, and its place in the population.
    fn team_by_team(&mut self, places: &[((usize, u64), usize)], think: impl Fn(&mut Agent, &mut T) + Sync) {
        let mut places = places.iter().peekable();
        let all = self.members.iter_mut().enumerate();
        let mut members =
            Vec::from_iter(all.filter_map(|(index, it)| Some((places.next_if(|it| it.1 == index)?.0, it))));
        members.sort_by_key(|&(place, _)| place);
        let is_one_team = members.first().map(|it| it.0.0) == members.last().map(|it| it.0.0);
        let take_turns =
            |team: &mut [(_, &mut (Agent, T))]| team.iter_mut().for_each(|(_, it)| think(&mut it.0, &mut it.1));
        if !self.is_parallel || is_one_team || members.len() <= CACHED_MEMBERS {
            take_turns(&mut members);
        } else {
            members.par_chunk_by_mut(|one, other| one.0.0 == other.0.0).for_each(take_turns);
        }
    }
}

fn in_shares<T>(
    members: &mut [impl BorrowMut<(Agent, T)> + Send],
    workspaces: &mut Vec<Workspace>,
    is_parallel: bool,
    think: impl Fn(&mut Agent, &mut T) + Sync,
) {
    if members.len() <= CACHED_MEMBERS {
        for (agent, data) in members.iter_mut().map(BorrowMut::borrow_mut) {
            think(agent, data);
        }
        return;
    }
    let shares = match members.len() / SMALLEST_SHARE {
        most @ 2.. if is_parallel => most.min(rayon::current_num_threads() * SHARES_PER_THREAD),
        _ => 1,
    };
    workspaces.resize_with(shares, Workspace::default);
    let length = members.len().div_ceil(shares);
    let work = |(share, workspace): (&mut [_], &mut Workspace)| {
        for (agent, data) in share.iter_mut().map(BorrowMut::<(Agent, T)>::borrow_mut) {
            let Mind::Rules(state) = &mut agent.mind else {
                think(agent, data);
                continue;
            };
            workspace.lend(state);
            think(agent, data);
            // A reload may have given it operators, and the lent buffers have then gone with its old state.
            if let Mind::Rules(state) = &mut agent.mind {
                workspace.take_back(state);
            }
        }
    };
    if shares == 1 {
        work((members, &mut workspaces[0]));
    } else {
        members.par_chunks_mut(length).zip(workspaces).with_max_len(1).for_each(work);
    }
}
