//! How an agent uses its long-term memories as it thinks.
//!
//! Each state has a link to semantic memory and one to episodic memory. A command there is carried out once, when it
//! changes, and the answer stays until it changes again. `semantic` and `episodic` carry commands out, `link` turns their
//! answers into preferences, and `report` says why each came out as it did. `activation` and `apoptosis` forget the
//! elements and the chunks that are not used.

mod activation;
mod apoptosis;
mod episodic;
mod link;
mod report;
mod semantic;

pub use report::{LongTermMemory, Retrieval};
pub(crate) use {
    activation::WmeActivation,
    apoptosis::ChunkActivation,
    episodic::{EpisodicCounters, EpisodicLinks},
    semantic::{SemanticCounters, SemanticLinks},
};

use crate::{
    compile::Knowledge,
    decide::Decider,
    functions::Memories,
    memory::{Memory, ObjectFlags},
    program::{Support, Trigger},
    symbol::Symbol,
};
use link::Seen;

/// The long-term memories that an agent's knowledge uses. One that uses none has no such part.
#[derive(Clone)]
pub(crate) struct LongTerm {
    pub(crate) semantic: Option<SemanticLinks>,
    pub(crate) episodic: Option<EpisodicLinks>,
    pub(crate) activation: Option<WmeActivation>,
    pub(crate) apoptosis: Option<ChunkActivation>,
}

/// What the memories have to tell an agent's listeners.
#[derive(Default)]
pub(crate) struct News {
    /// `None` if no one wants to hear of them.
    pub(crate) retrievals: Option<Vec<Retrieval>>,
    /// Each with the rule that it is about.
    pub(crate) warnings: Vec<(u32, String)>,
}

/// One moment at which the memories answer, with the parts of the agent that this takes.
pub(crate) struct Turn<'a, 'agent> {
    pub(crate) decider: &'a mut Decider<'agent>,
    /// As in Soar, an answer has the support of the last wave. It lasts until it is withdrawn, whichever that is.
    pub(crate) support: Support,
    /// The agent's budget for memory.
    pub(crate) room: usize,
    pub(crate) news: News,
}

impl LongTerm {
    pub(crate) fn new(knowledge: &Knowledge, memory: &mut Memory) -> Option<Box<Self>> {
        let uses = knowledge.memory_use;
        if !uses.is_any() {
            return None;
        }
        let marks = memory.long_term.get_or_insert_default();
        marks.ended_matches = uses.apoptosis.then(Vec::new);
        marks.traces_top_state = uses.activation;
        Some(Box::new(Self {
            semantic: uses.semantic.then(|| SemanticLinks::new(knowledge)),
            episodic: uses.episodic.then(|| EpisodicLinks::new(knowledge, memory)),
            activation: uses.activation.then(WmeActivation::default),
            apoptosis: uses.apoptosis.then(ChunkActivation::default),
        }))
    }

    /// Stores what the wave that has just been committed asks to be stored.
    pub(crate) fn after_wave(&mut self, turn: &mut Turn) {
        if let Some(semantic) = &mut self.semantic
            && semantic.answer_stores(turn)
        {
            self.commit(turn.decider);
        }
        self.follow_relinks(turn.decider);
    }

    pub(crate) fn after_selection(&mut self, turn: &mut Turn) {
        if turn.decider.knowledge.program.settings.episodic.after_selection {
            self.record_and_recall(turn);
        }
    }

    /// Returns the chunks that are to be forgotten.
    pub(crate) fn end_cycle(&mut self, turn: &mut Turn) -> Vec<u32> {
        let knowledge = turn.decider.knowledge;
        if let Some(semantic) = &mut self.semantic
            && semantic.answer_others(turn, self.activation.as_ref())
        {
            self.commit(turn.decider);
            self.follow_relinks(turn.decider);
        }
        if let Some(activation) = &mut self.activation {
            activation.enter_uses(turn.decider, self.semantic.as_mut().map(|semantic| &mut semantic.memory));
        }
        if !knowledge.program.settings.episodic.after_selection {
            self.record_and_recall(turn);
        }
        if let Some(activation) = &mut self.activation {
            activation.enter_uses(turn.decider, None);
            activation.forget(turn.decider);
        }
        self.apoptosis.as_mut().map(|apoptosis| apoptosis.end_cycle(turn.decider)).unwrap_or_default()
    }

    fn record_and_recall(&mut self, turn: &mut Turn) {
        let Some(episodic) = &mut self.episodic else { return };
        episodic.consider_recording(turn);
        if episodic.answer(turn, self.activation.as_ref()) {
            self.commit(turn.decider);
        } else {
            turn.decider.commit();
        }
    }

    fn commit(&mut self, decider: &mut Decider) {
        if let Some(activation) = &mut self.activation {
            activation.note_new_elements(decider);
        }
        decider.commit_wave();
    }

    /// Matches again the elements that mention an object which has become an instance of a concept.
    fn follow_relinks(&mut self, decider: &mut Decider) {
        let Decider { knowledge, memory, rete, supports, .. } = decider;
        let Some(marks) = memory.long_term.as_mut().filter(|marks| !marks.relinked.is_empty()) else { return };
        let mut elements = Vec::new();
        for object in std::mem::take(&mut marks.relinked) {
            if let Some(episodic) = &mut self.episodic {
                episodic.recorder.note_relinked(object, memory);
            }
            let record = &memory.objects[object];
            if knowledge.tests_concepts && record.references > 0 {
                elements.extend(memory.links_to(object));
                if record.flags.contains(ObjectFlags::ANCHORED) {
                    elements.extend(memory.filed_under(object));
                }
            }
        }
        elements.retain(|&element| memory.elements[element].is_present());
        elements.sort_unstable();
        elements.dedup();
        if !elements.is_empty() {
            rete.pass(knowledge, memory).match_again(&elements);
            supports.schedule_retractions(knowledge, memory, rete);
        }
    }

    /// Whether a command waits for the end of the cycle.
    pub(crate) fn has_commands(&self, memory: &Memory) -> bool {
        self.semantic.as_ref().is_some_and(|semantic| semantic.has_commands(memory))
            || self.episodic.as_ref().is_some_and(|episodic| episodic.has_commands(memory))
    }

    pub(crate) fn bytes(&self) -> usize {
        self.semantic.as_ref().map_or(0, |semantic| semantic.memory.bytes())
            + self.episodic.as_ref().map_or(0, |episodic| episodic.recorder.graph.bytes())
            + self.activation.as_ref().map_or(0, |activation| activation.histories.bytes())
            + self.apoptosis.as_ref().map_or(0, |apoptosis| apoptosis.histories.bytes())
    }
}

impl Memories for LongTerm {
    fn has_concept(&self, concept: u32) -> bool {
        self.semantic.as_ref().is_some_and(|semantic| semantic.memory.contains(concept))
    }

    fn statistic(&self, memory: &str, name: &str) -> Option<Symbol<'static>> {
        let count = match memory {
            "smem" => self.semantic.as_ref()?.statistic(name),
            _ => self.episodic.as_ref()?.statistic(name),
        };
        Some(Symbol::Integer(count?.try_into().ok()?))
    }

    fn force_episode(&mut self, force: Option<bool>) {
        if let Some(episodic) = &mut self.episodic {
            episodic.counters.force = force;
        }
    }

    fn set_trigger(&mut self, trigger: Trigger) {
        if let Some(episodic) = &mut self.episodic {
            episodic.counters.trigger = Some(trigger);
        }
    }
}
