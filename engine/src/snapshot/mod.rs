//! Snapshots: an agent's whole state, as data for serde.

pub(crate) mod state;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{budget::Overrun, knowledge::KnowledgeBase};
use state::State;

/// An agent at one moment, without its knowledge. It saves and loads through any serde format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Snapshot(Stored);

/// The version is a variant's name, which every format checks before it reads the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Stored {
    #[serde(rename = "tercel-agent-1")]
    First { checksum: u64, state: Box<State> },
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
}

fn checksum(state: &State) -> u64 {
    xxh3_64(&rmp_serde::to_vec(state).expect("a state is plain data"))
}

impl Snapshot {
    pub(crate) fn new(state: State) -> Self {
        Self(Stored::First { checksum: checksum(&state), state: Box::new(state) })
    }

    pub(crate) fn state(&self) -> Result<&State, RestoreError> {
        let Stored::First { checksum: stored, state } = &self.0;
        if *stored == checksum(state) { Ok(state) } else { Err(RestoreError::Damaged("its checksum is wrong")) }
    }

    /// Whether it was taken under these rules and settings. Their names, comments and layout do not count.
    pub fn is_of(&self, knowledge: &KnowledgeBase) -> bool {
        let Stored::First { state, .. } = &self.0;
        state.knowledge == knowledge.0.identities().program
    }
}
