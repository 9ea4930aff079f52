//! What working memory keeps on behalf of the long-term memories: which objects are instances of concepts, and what has
//! changed that those memories have yet to hear of.

use super::{Memory, ObjectFlags, ObjectId, WmeId};

/// Only an agent that has a long-term memory has these. Its lists may name records that have since been freed or reused.
#[derive(Clone, Default)]
pub(crate) struct LongTermMarks {
    /// By object, its long-term identifier. An entry counts only while its object is flagged `INSTANCE`.
    concepts: Vec<u32>,
    /// The objects that have become instances after rules could have matched them.
    pub(crate) relinked: Vec<ObjectId>,
    /// Elements of the objects that are flagged `RECORDED`.
    pub(crate) added: Vec<WmeId>,
    pub(crate) removed: Vec<WmeId>,
    /// The number of the next episode, if episodes are recorded.
    pub(crate) present_id: Option<u32>,
    /// If chunks can be forgotten, the rule of each match that has ended.
    pub(crate) ended_matches: Option<Vec<u32>>,
    /// Whether firings at the top state keep traces, which activation follows.
    pub(crate) traces_top_state: bool,
}

impl LongTermMarks {
    #[inline(never)]
    pub(crate) fn note_ended_match(&mut self, rule: u32) {
        if let Some(ended) = &mut self.ended_matches {
            ended.push(rule);
        }
    }
}

impl Memory {
    /// The long-term identifier of the concept that an object is an instance of.
    pub(crate) fn concept_of(&self, object: ObjectId) -> Option<u32> {
        let marks = self.long_term.as_ref().filter(|_| self.objects[object].flags.contains(ObjectFlags::INSTANCE))?;
        Some(marks.concepts[object.raw() as usize])
    }

    /// Makes an object that no rule has matched yet an instance of a concept.
    pub(crate) fn set_concept(&mut self, object: ObjectId, concept: u32) {
        let concepts = &mut self.long_term.get_or_insert_default().concepts;
        concepts.resize(concepts.len().max(object.raw() as usize + 1), 0);
        concepts[object.raw() as usize] = concept;
        self.objects[object].flags |= ObjectFlags::INSTANCE;
    }

    /// Makes any object an instance of a concept.
    pub(crate) fn relink_to_concept(&mut self, object: ObjectId, concept: u32) {
        if self.concept_of(object) != Some(concept) {
            self.set_concept(object, concept);
            self.long_term.get_or_insert_default().relinked.push(object);
        }
    }

    /// The instances of concepts, each with its concept, in no defined order.
    pub(crate) fn instances(&self) -> impl Iterator<Item = (ObjectId, u32)> {
        let live = self.objects.all().filter(|(_, record)| record.references > 0);
        live.filter_map(|(object, _)| Some((object, self.concept_of(object)?)))
    }

    /// Lists the changes to recorded objects, before the matcher takes them.
    #[cold]
    pub(crate) fn note_recorded_changes(&mut self) {
        let Some(marks) = self.long_term.as_mut().filter(|marks| marks.present_id.is_some()) else { return };
        let is_recorded =
            |element: &&WmeId| self.objects[self.elements[**element].object].flags.contains(ObjectFlags::RECORDED);
        marks.added.extend(self.added.iter().filter(is_recorded));
        marks.removed.extend(self.removed.iter().filter(is_recorded));
    }
}
