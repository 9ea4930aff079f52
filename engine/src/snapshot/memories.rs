//! Writing down an agent's long-term memories, and taking them up again. Once released, these types are frozen.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{RestoreError, state::Index};
use crate::{
    compile::Knowledge,
    cycle::AgentState,
    decay::{Histories, History},
    epmem::{Bindings, Graph, Recorder},
    learn::Gradient,
    long_term::{EpisodicCounters, SemanticCounters, WmeActivation},
    memory::{InstantiationId, ObjectId, WmeId},
    program::{Concepts, Episodes, StoredValue, Target},
    smem::SemanticMemory,
    support::{REMOVED_RULE, RETRIEVAL},
    symbol::Symbol,
};

/// Records are named by their places in the tables of the state that this belongs to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Memories {
    semantic: Option<Semantic>,
    episodic: Option<Episodic>,
    /// The objects that are instances, each with its concept.
    instances: Vec<(Index, u32)>,
    /// The instantiations that are a memory's answers.
    answers: Vec<Index>,
    /// The number of the cycle, and the uses of elements or of chunks.
    activation: Option<(u64, Vec<(Index, History)>)>,
    apoptosis: Option<(u64, Vec<(Index, History)>)>,
    /// The rules of the matches that have ended in this cycle.
    ended_matches: Vec<Index>,
    /// The identities of the chunks that have been forgotten.
    pub(super) forgotten: Vec<u64>,
    /// For GQ(λ): rules with the bits of their two corrections, and the bits of each level's importance ratio.
    corrections: Vec<(Index, [u64; 2])>,
    ratios: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Semantic {
    /// What the agent has stored and accessed.
    own: Arc<Concepts>,
    /// Those of its concepts that its knowledge did not have.
    created: Vec<u32>,
    counters: SemanticCounters,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Episodic {
    episodes: Episodes,
    bindings: Bindings<Index, Index>,
    counters: EpisodicCounters,
}

/// Gives records their places in a state's tables.
pub(super) trait Places {
    fn object_place(&self, object: ObjectId) -> Index;
    fn element_place(&self, element: WmeId) -> Index;
    fn rule_place(&mut self, rule: u32) -> Option<Index>;
}

/// Turns a state's places into handles.
pub(super) struct Handles<'a> {
    pub(super) objects: &'a [ObjectId],
    pub(super) elements: &'a [WmeId],
    pub(super) instantiations: &'a [InstantiationId],
    pub(super) rules: &'a [u32],
}

const UNSOUND: RestoreError = RestoreError::Damaged("its long-term memories are not sound");

fn at<T: Copy>(table: &[T], index: Index) -> Result<T, RestoreError> {
    table.get(index as usize).copied().ok_or(UNSOUND)
}

impl Memories {
    /// `None` if the agent has nothing of the kind. `instantiations` are in the order of the state's table.
    pub(super) fn capture(
        knowledge: &Knowledge,
        agent: &AgentState,
        instantiations: &[InstantiationId],
        places: &mut impl Places,
    ) -> Option<Box<Self>> {
        let gradient = agent.learner.as_ref().and_then(|learner| learner.reinforcer.gradient.as_deref());
        if agent.long_term.is_none() && gradient.is_none() {
            return None;
        }
        let mut stored = Self::default();
        if let Some(Gradient { corrections, ratios }) = gradient {
            let bits =
                |(&rule, numbers): (&u32, &[f64; 2])| Some((places.rule_place(rule)?, numbers.map(f64::to_bits)));
            stored.corrections = corrections.iter().filter_map(bits).collect();
            stored.ratios = ratios.iter().map(|ratio| ratio.to_bits()).collect();
        }
        let Some(long_term) = &agent.long_term else { return Some(Box::new(stored)) };
        let memory = &agent.memory;
        stored.semantic = long_term.semantic.as_ref().map(|links| {
            let own = links.memory.own().clone();
            let created = own.edges.keys().copied().filter(|&it| !knowledge.program.concepts.contains(it)).collect();
            Semantic { own, created, counters: links.counters.clone() }
        });
        stored.episodic = long_term.episodic.as_ref().map(|links| {
            // An agent that has stopped may have done so in the middle of a change, and will record no more.
            let Bindings { objects, elements, spares } =
                if agent.end.is_none() { links.recorder.bindings(memory) } else { Bindings::default() };
            let objects = objects.into_iter().map(|(object, node)| (places.object_place(object), node)).collect();
            let elements = elements.into_iter().map(|(element, edge)| (places.element_place(element), edge)).collect();
            let bindings = Bindings { objects, elements, spares };
            Episodic { episodes: links.recorder.graph.episodes(), bindings, counters: links.counters.clone() }
        });
        stored.instances = memory.instances().map(|(object, concept)| (places.object_place(object), concept)).collect();
        let is_answer = |&(_, &it): &(Index, &InstantiationId)| agent.supports.instantiations[it].rule == RETRIEVAL;
        stored.answers = (0..).zip(instantiations).filter(is_answer).map(|(index, _)| index).collect();
        stored.activation = long_term.activation.as_ref().map(|WmeActivation { histories, .. }| {
            let live = histories.sorted().into_iter().filter(|&(key, _)| WmeActivation::is_live(memory, key));
            (
                histories.cycle,
                live.map(|((_, element), history)| (places.element_place(element), history.clone())).collect(),
            )
        });
        stored.apoptosis = long_term.apoptosis.as_ref().map(|chunks| {
            let all = chunks.histories.sorted().into_iter();
            (
                chunks.histories.cycle,
                all.filter_map(|(rule, it)| Some((places.rule_place(rule)?, it.clone()))).collect(),
            )
        });
        let mut ended = memory.long_term.as_ref().and_then(|marks| marks.ended_matches.clone()).unwrap_or_default();
        ended.sort_unstable();
        stored.ended_matches = ended.into_iter().filter_map(|rule| places.rule_place(rule)).collect();
        stored.forgotten = knowledge.forgotten().map(|rule| knowledge.identities().rules[rule as usize]).collect();
        Some(Box::new(stored))
    }

    /// What an agent keeps when it starts afresh: its concepts and its episodes, and that it has forgotten chunks.
    pub(super) fn afresh(self) -> Self {
        Self {
            semantic: self.semantic.map(|it| Semantic { counters: SemanticCounters::default(), ..it }),
            episodic: self.episodic.map(|it| Episodic {
                bindings: Bindings::default(),
                counters: EpisodicCounters::default(),
                ..it
            }),
            forgotten: self.forgotten,
            ..Self::default()
        }
    }

    /// Drops the agent's own concepts, since `shared` has taken them in. Its chunks are now its knowledge's, and stay.
    pub(super) fn revise(&mut self, shared: &Concepts, keeps_episodes: bool) {
        if let Some(semantic) = &mut self.semantic {
            let Concepts { last_identifier, accesses, .. } = *shared;
            semantic.own = Arc::new(Concepts { last_identifier, accesses, ..Concepts::default() });
            semantic.created.clear();
        }
        self.episodic.take_if(|_| !keeps_episodes);
        self.apoptosis = None;
        self.forgotten.clear();
    }

    /// Whether the agent has stored nothing.
    pub(super) fn is_empty(&self) -> bool {
        self.semantic.iter().all(|it| it.own.is_empty() && it.own.usages.is_empty())
            && self.episodic.iter().all(|it| it.episodes.times().is_empty())
    }

    /// Gives the agent those of the memories that its knowledge uses.
    pub(super) fn restore(
        &self,
        knowledge: &Knowledge,
        agent: &mut AgentState,
        handles: &Handles,
    ) -> Result<(), RestoreError> {
        for &index in &self.answers {
            agent.supports.instantiations[at(handles.instantiations, index)?].rule = RETRIEVAL;
        }
        if let Some(gradient) = agent.learner.as_mut().and_then(|learner| learner.reinforcer.gradient.as_deref_mut()) {
            for &(rule, bits) in &self.corrections {
                gradient.corrections.insert(at(handles.rules, rule)?, bits.map(f64::from_bits));
            }
            gradient.ratios = self.ratios.iter().copied().map(f64::from_bits).collect();
        }
        let AgentState { long_term: Some(long_term), memory, .. } = agent else { return Ok(()) };
        let mut renumbered = HashMap::default();
        if let Some((links, stored)) = long_term.semantic.as_mut().zip(self.semantic.as_ref()) {
            let own = stored.own_beside(&knowledge.program.concepts, &mut renumbered)?;
            links.memory = SemanticMemory::with_own(knowledge.concepts.clone(), own);
            links.counters = stored.counters.clone();
        }
        for &(object, concept) in &self.instances {
            memory.set_concept(at(handles.objects, object)?, renumbered.get(&concept).copied().unwrap_or(concept));
        }
        if let Some((links, stored)) = long_term.episodic.as_mut().zip(self.episodic.as_ref()) {
            let Bindings { objects, elements, spares } = &stored.bindings;
            let objects = objects.iter().map(|&(it, node)| Ok((at(handles.objects, it)?, node)));
            let elements = elements.iter().map(|&(it, edge)| Ok((at(handles.elements, it)?, edge)));
            let bindings = Bindings {
                objects: objects.collect::<Result<_, RestoreError>>()?,
                elements: elements.collect::<Result<_, RestoreError>>()?,
                spares: spares.clone(),
            };
            links.recorder = Recorder::bound(stored.graph(&renumbered)?, &bindings, memory).ok_or(UNSOUND)?;
            links.counters = stored.counters.clone();
        }
        let is_cycle = |cycle: u64| if cycle < 1 << 55 { Ok(cycle) } else { Err(UNSOUND) };
        if let Some((activation, (cycle, stored))) = long_term.activation.as_mut().zip(self.activation.as_ref()) {
            let key = |index| at(handles.elements, index).map(|element| (memory.elements[element].timetag, element));
            let all: Result<Vec<_>, _> =
                stored.iter().map(|(index, it)| key(*index).map(|key| (key, it.clone()))).collect();
            *activation = WmeActivation::new(Histories::new(is_cycle(*cycle)?, all?));
        }
        if let Some((chunks, (cycle, stored))) = long_term.apoptosis.as_mut().zip(self.apoptosis.as_ref()) {
            let rule = |index| at(handles.rules, index).ok().filter(|&rule| rule != REMOVED_RULE);
            let all = stored.iter().filter_map(|(index, history)| Some((rule(*index)?, history.clone())));
            chunks.histories = Histories::new(is_cycle(*cycle)?, all);
            let ended = self.ended_matches.iter().filter_map(|&index| rule(index));
            memory.long_term.get_or_insert_default().ended_matches = Some(ended.collect());
        }
        Ok(())
    }
}

impl Semantic {
    /// The agent's own concepts. One that it created gets a new identifier if `shared` has come to use the old for
    /// something else.
    fn own_beside(&self, shared: &Concepts, renumbered: &mut HashMap<u32, u32>) -> Result<Arc<Concepts>, RestoreError> {
        if !self.own.is_sound() || !self.own.is_normal() {
            return Err(UNSOUND);
        }
        let mut all = self.own.clone();
        let clashes = |&&it: &&u32| shared.contains(it) && self.own.contains(it) && !self.own.agrees_with(shared, it);
        for &old in self.created.iter().filter(clashes) {
            renumbered.insert(old, Arc::make_mut(&mut all).add_concept_unless(|it| shared.contains(it)));
        }
        if !renumbered.is_empty() {
            Arc::make_mut(&mut all).renumber(&self.own, |old| renumbered.get(&old).copied().unwrap_or(old));
        }
        Ok(all)
    }
}

impl Episodic {
    fn graph(&self, renumbered: &HashMap<u32, u32>) -> Result<Graph, RestoreError> {
        let mut episodes = std::borrow::Cow::Borrowed(&self.episodes);
        if !renumbered.is_empty() && episodes.is_sound() {
            let Episodes { constants, facts, .. } = episodes.to_mut();
            for fact in facts.iter_mut().filter(|fact| fact.attribute.is_none()) {
                if let StoredValue::Constant(Symbol::Integer(old)) = constants.read(fact.value)
                    && let Some(&new) = u32::try_from(old).ok().and_then(|old| renumbered.get(&old))
                {
                    fact.value = Target::Constant(constants.intern(new.into()));
                }
            }
        }
        episodes.is_sound().then(|| Graph::new(&episodes)).ok_or(UNSOUND)
    }
}
