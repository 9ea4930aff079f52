//! Saying what a command to a long-term memory brought back, and why that won.

use std::{fmt, ops::Range};

use serde::Serialize;

use super::{Turn, link::Link};
use crate::{
    compile::Knowledge,
    epmem::{Cue, Match},
    memory::{Memory, ObjectId, TOP, WmeRecord, object_of},
    program::{ActivationMode, StoredValue},
    smem::{Found, SemanticMemory},
};

/// How many elements of a command, or of a concept, are spelled out.
const MOST_SPELLED: usize = 24;

/// One of an agent's two long-term memories.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LongTermMemory {
    /// Its concepts.
    Semantic,
    /// Its episodes.
    Episodic,
}

/// A command to retrieve something from a long-term memory, and what came of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Retrieval {
    /// The memory that was asked.
    pub memory: LongTermMemory,
    /// The depth of the state that asked, which is 0 for the top state.
    pub depth: usize,
    /// What stood on the link, such as `^query (^colour red)`.
    pub command: String,
    /// What was retrieved, such as `@3 (^colour red ^name rose)` or `episode 12`. `None` if nothing was.
    pub found: Option<String>,
    /// Why that won, or why there was nothing.
    pub reason: String,
}

impl fmt::Display for Retrieval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.summary(), self.reason)
    }
}

/// An object's elements, and theirs, until `room` of them have been spelled.
fn spell(knowledge: &Knowledge, memory: &Memory, object: ObjectId, is_semantic: bool, room: &mut usize) -> String {
    let mut words = Vec::new();
    for element in memory.augmentations(object) {
        let Some(left) = room.checked_sub(1) else {
            words.push("...".to_owned());
            break;
        };
        *room = left;
        let WmeRecord { attribute, value, .. } = memory.elements[element];
        let spelled = |value| memory.symbol(&knowledge.symbols, value).spelled();
        let value = match (object_of(value), object_of(value).and_then(|child| memory.concept_of(child))) {
            (_, Some(concept)) if is_semantic => format!("@{concept}"),
            (Some(child), _) => format!("({})", spell(knowledge, memory, child, is_semantic, room)),
            (None, _) => spelled(value),
        };
        words.push(format!("^{} {value}", spelled(attribute)));
    }
    words.join(" ")
}

fn spell_concept(semantic: &SemanticMemory, concept: u32) -> String {
    let pairs = semantic.augmentations(concept).enumerate().map_while(|(place, (attribute, value))| match value {
        _ if place >= MOST_SPELLED => (place == MOST_SPELLED).then(|| "...".to_owned()),
        StoredValue::Constant(constant) => Some(format!("^{} {}", attribute.spelled(), constant.spelled())),
        StoredValue::Object(target) => Some(format!("^{} @{target}", attribute.spelled())),
    });
    format!("@{concept} ({})", pairs.collect::<Vec<_>>().join(" "))
}

impl Retrieval {
    /// The memory, the command and what it gave, without the reason.
    pub fn summary(&self) -> String {
        let link = if self.memory == LongTermMemory::Semantic { "smem" } else { "epmem" };
        format!("{link} `{}` gave {}", self.command, self.found.as_deref().unwrap_or("nothing"))
    }

    fn new(
        knowledge: &Knowledge,
        working: &Memory,
        link: Link,
        memory: LongTermMemory,
        (found, reason): (Option<String>, String),
    ) -> Self {
        let command =
            spell(knowledge, working, link.command, memory == LongTermMemory::Semantic, &mut { MOST_SPELLED });
        Self { memory, depth: usize::from(link.level - TOP), command, found, reason }
    }
}

/// Adds a retrieval to the news, if anyone wants to hear of it.
fn tell(turn: &mut Turn, link: Link, memory: LongTermMemory, outcome: impl FnOnce() -> (Option<String>, String)) {
    if let Some(retrievals) = &mut turn.news.retrievals {
        retrievals.push(Retrieval::new(turn.decider.knowledge, turn.decider.memory, link, memory, outcome()));
    }
}

pub(super) fn malformed(turn: &mut Turn, link: Link, memory: LongTermMemory) {
    let reason = match memory {
        LongTermMemory::Semantic => {
            "it must be just one of ^query, ^retrieve, ^store and ^store-new, with objects, and its modifiers"
        }
        LongTermMemory::Episodic => {
            "it must be just one of ^query with its modifiers, ^retrieve with a number, and ^next or ^previous with an object"
        }
    };
    tell(turn, link, memory, || (None, reason.into()));
}

pub(super) fn retrieved_concept(turn: &mut Turn, link: Link, semantic: &SemanticMemory, concept: Option<u32>) {
    tell(turn, link, LongTermMemory::Semantic, || match concept {
        Some(concept) => (Some(spell_concept(semantic, concept)), "it was asked for by its identifier".into()),
        None => (None, "that object is not an instance of a stored concept".into()),
    });
}

/// What a query to semantic memory found, and what it would have found without that.
pub(super) struct Query {
    pub(super) found: Option<Found>,
    pub(super) rival: Option<Found>,
    pub(super) has_extreme: bool,
}

pub(super) fn queried_concept(
    knowledge: &Knowledge,
    memory: &Memory,
    link: Link,
    semantic: &SemanticMemory,
    query: &Query,
) -> Retrieval {
    let settings = &knowledge.program.settings.semantic;
    let measure = match settings.mode {
        _ if settings.spreading.enabled => "activation with what has spread",
        ActivationMode::Recency => "recency",
        ActivationMode::Frequency => "frequency",
        ActivationMode::BaseLevel => "base-level activation",
    };
    let level = |found: Found| found.activation.map_or("none".into(), |it| format!("{}", (it * 1e3).round() / 1e3));
    let reason = match (query.found, query.rival) {
        (None, _) => "no concept matches the cue".into(),
        (Some(_), None) => "it is the only match".into(),
        (Some(_), Some(rival)) if query.has_extreme => format!("it has the extreme number; @{} is next", rival.concept),
        (Some(found), Some(rival)) if found.activation == rival.activation => {
            format!("it ties with @{} in {measure}, and was added later", rival.concept)
        }
        (Some(found), Some(rival)) => {
            format!(
                "its {measure} is {}, against {} for @{}, the next match",
                level(found),
                level(rival),
                rival.concept
            )
        }
    };
    let found = query.found.map(|found| spell_concept(semantic, found.concept));
    Retrieval::new(knowledge, memory, link, LongTermMemory::Semantic, (found, reason))
}

pub(super) fn retrieved_episode(turn: &mut Turn, link: Link, time: Option<u32>, times: Range<u32>) {
    tell(turn, link, LongTermMemory::Episodic, || match time {
        Some(time) => (Some(format!("episode {time}")), "it was asked for by its time".into()),
        None if times.is_empty() => (None, "there are no episodes".into()),
        None => (None, format!("that is none of the episodes, which are {} to {}", times.start, times.end - 1)),
    });
}

pub(super) fn queried_episode(turn: &mut Turn, link: Link, cue: &Cue, found: Option<&Match>, unifies: bool) {
    tell(turn, link, LongTermMemory::Episodic, || {
        let Some(found) = found else { return (None, "no episode that it may find has any part of the cue".into()) };
        let reason = match (&found.mapping, found.score == cue.perfect_score()) {
            (Some(_), _) => "it is the latest that has the whole cue".into(),
            (None, true) if unifies => {
                "it is the latest that has every path of the cue, and none has its structure".into()
            }
            (None, true) => "it is the latest that has every path of the cue".into(),
            (None, false) => {
                format!("it is the latest with the best score, {} of {}", found.score, cue.perfect_score())
            }
        };
        (Some(format!("episode {}", found.time)), reason)
    });
}
