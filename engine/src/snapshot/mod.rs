//! Snapshots: an agent's whole state, as data for serde.
//!
//! `capture` writes an agent down in the types of `state`, and `restore` builds one from them. Those types say what the
//! agent believes and why, and nothing of how the engine lays that out. So the layout can change between releases, and a
//! reload is a snapshot restored under other rules.

mod capture;
mod learned;
mod memories;
pub(crate) mod operators;
mod restore;
mod saved;
mod sealed;
pub(crate) mod state;
pub(crate) mod version_1;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{compile::KnowledgeBase, cycle::Overrun};
use memories::Memories;
use operators::{
    migration::Translated,
    stored::{Details, Operators},
};
pub use sealed::Sealed;
use state::{Membership, State};
pub(crate) use {capture::capture, learned::regrow, restore::restore, saved::Saved};

/// An agent at one moment, without its knowledge. It saves and loads through any serde format.
///
/// ```
/// use tercel_engine::{Agent, KnowledgeBase, Snapshot, program::Program};
///
/// let knowledge = KnowledgeBase::new(Program::default())?;
/// let mut agent = Agent::new(&knowledge, 1);
/// agent.run(3, &mut ());
/// let bytes = rmp_serde::to_vec(&agent.snapshot())?;
///
/// let snapshot: Snapshot = rmp_serde::from_slice(&bytes)?;
/// assert_eq!(Agent::restore(&knowledge, &snapshot)?.decisions(), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Snapshot(Stored);

/// The version is a variant's name, which every format checks before it reads the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Stored {
    #[serde(rename = "tercel-agent-1")]
    First { checksum: u64, state: Box<State> },
    #[serde(rename = "tercel-agent-2")]
    Second { checksum: u64, state: Box<State>, membership: Membership },
    /// An agent that has operators. One that has only Soar rules is still of the second version.
    #[serde(rename = "tercel-agent-3")]
    Third { checksum: u64, state: Box<Operators>, membership: Membership },
    #[serde(rename = "tercel-agent-4")]
    Fourth { checksum: u64, state: Box<Operators>, details: Box<Details>, membership: Membership },
    /// An agent that has long-term memories. One that has none is still of the second version or the fourth.
    #[serde(rename = "tercel-agent-5")]
    Fifth { checksum: u64, memories: Box<Memories>, rest: Rest },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Rest {
    Rules { state: Box<State>, membership: Membership },
    Operators { state: Box<Operators>, details: Box<Details>, membership: Membership },
}

impl Rest {
    fn open(&self) -> (Saved, &Membership) {
        match self {
            Self::Rules { state, membership } => (Saved::Rules(state.clone()), membership),
            Self::Operators { state, details, membership } => {
                let state = Operators { details: Details::clone(details), ..Operators::clone(state) };
                (Saved::Operators(Box::new(state)), membership)
            }
        }
    }
}

/// Why a snapshot cannot be restored, or knowledge swapped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RestoreError {
    /// The rules or settings differ from those that the agent had.
    #[error("the snapshot was taken under other knowledge; `restore_under` adapts it on purpose")]
    OtherKnowledge,
    /// The snapshot is not as it was saved.
    #[error("the snapshot is damaged: {0}")]
    Damaged(&'static str),
    /// The knowledge is too costly to match against what the agent knows.
    #[error("the agent cannot take up this knowledge: it {0}")]
    Overrun(Overrun),
    /// It is of a game with other players or another level, or is restored where there are agents already.
    #[error("the snapshot does not fit: {0}")]
    Unfit(&'static str),
}

impl RestoreError {
    const WRONG_CHECKSUM: Self = Self::Damaged("its checksum is wrong");
}

fn checksum(state: &impl Serialize, rest: &impl Serialize) -> u64 {
    xxh3_64(&rmp_serde::to_vec(&(state, rest)).expect("a state is plain data"))
}

impl Snapshot {
    pub(crate) fn new(saved: Saved, membership: Membership) -> Self {
        let (memories, rest) = match saved {
            Saved::Rules(mut state) => (state.memories.take(), Rest::Rules { state, membership }),
            Saved::Operators(mut state) => {
                let details = Box::new(std::mem::take(&mut state.details));
                (
                    state.rules.as_mut().and_then(|rules| rules.memories.take()),
                    Rest::Operators { state, details, membership },
                )
            }
        };
        Self(match (memories, rest) {
            (Some(memories), rest) => Stored::Fifth { checksum: checksum(&memories, &rest), memories, rest },
            (None, Rest::Rules { state, membership }) => {
                Stored::Second { checksum: checksum(&state, &membership), state, membership }
            }
            (None, Rest::Operators { state, details, membership }) => {
                Stored::Fourth { checksum: checksum(&(&state, &details), &membership), state, details, membership }
            }
        })
    }

    /// Checks it, and gives its state for an agent with this knowledge.
    pub(crate) fn open(&self, knowledge: &KnowledgeBase) -> Result<(Saved, Option<&Membership>), RestoreError> {
        match &self.0 {
            Stored::First { checksum, state } if *checksum == version_1::checksum(state) => {
                let mut state = state.clone();
                version_1::widen_budget(&mut state, knowledge);
                Ok((Saved::Rules(state), None))
            }
            Stored::Second { checksum: stored, state, membership } if *stored == checksum(state, membership) => {
                Ok((Saved::Rules(state.clone()), Some(membership)))
            }
            Stored::Third { checksum: stored, state, membership } if *stored == checksum(state, membership) => {
                Ok((Saved::Operators(state.clone()), Some(membership)))
            }
            Stored::Fourth { checksum: stored, state, details, membership }
                if *stored == checksum(&(state, details), membership) =>
            {
                let state = Operators { details: Details::clone(details), ..Operators::clone(state) };
                Ok((Saved::Operators(Box::new(state)), Some(membership)))
            }
            Stored::Fifth { checksum: stored, memories, rest } if *stored == checksum(memories, rest) => {
                let (saved, membership) = rest.open();
                Ok((saved.with_memories(Some(memories.clone())), Some(membership)))
            }
            _ => Err(RestoreError::WRONG_CHECKSUM),
        }
    }

    /// Whether it was taken under these rules and settings. Their names, comments and layout do not count.
    ///
    /// Of an operator file's agent, release 0.1 stored too little to be sure. Such a snapshot is of any operator file that
    /// has its operators and definitions.
    pub fn is_of(&self, knowledge: &KnowledgeBase) -> bool {
        self.has_hash_of(knowledge) || self.fits_operators_of(knowledge)
    }

    fn has_hash_of(&self, knowledge: &KnowledgeBase) -> bool {
        let hash = match &self.0 {
            Stored::First { state, .. } | Stored::Second { state, .. } => state.knowledge,
            Stored::Third { state, .. } | Stored::Fourth { state, .. } => state.knowledge,
            Stored::Fifth { rest: Rest::Rules { state, .. }, .. } => state.knowledge,
            Stored::Fifth { rest: Rest::Operators { state, .. }, .. } => state.knowledge,
        };
        hash == knowledge.0.identities().program
    }

    fn fits_operators_of(&self, knowledge: &KnowledgeBase) -> bool {
        let (Stored::First { state, .. } | Stored::Second { state, .. }) = &self.0 else { return false };
        // One that has yet to think shows no sign of what its knowledge was.
        let is_newborn = state.counters.decisions.max(state.counters.firings) == 0;
        let code = knowledge.0.operators.as_ref();
        code.is_some_and(|code| Translated::new(state).map_or(is_newborn, |it| it.fits(code)))
    }

    /// The one of several knowledge bases that it was taken under.
    pub(crate) fn knowledge_among<'a>(&self, all: &'a [KnowledgeBase]) -> Result<&'a KnowledgeBase, RestoreError> {
        if let Some(own) = all.iter().find(|it| self.has_hash_of(it)) {
            return Ok(own);
        }
        let mut fitting = all.iter().filter(|it| self.fits_operators_of(it));
        let first = fitting.next().ok_or(RestoreError::OtherKnowledge)?;
        if fitting.any(|other| other.0.identities().program != first.0.identities().program) {
            return Err(RestoreError::Unfit(
                "an agent could be of several of these operator files; `restore_with` lets you say which",
            ));
        }
        Ok(first)
    }
}
