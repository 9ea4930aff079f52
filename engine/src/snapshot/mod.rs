//! Snapshots: an agent's whole state, as data for serde.
//!
//! `capture` writes an agent down in the types of `state`, and `restore` builds one from them. Those types say what the
//! agent believes and why, and nothing of how the engine lays that out. So the layout can change between releases, and a
//! reload is a snapshot restored under other rules.

mod capture;
mod learned;
mod restore;
mod sealed;
pub(crate) mod state;
pub(crate) mod version_1;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{compile::KnowledgeBase, cycle::Overrun};
pub use sealed::Sealed;
use state::{Membership, State};
pub(crate) use {capture::capture, learned::regrow, restore::restore};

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

fn checksum(state: &State, membership: &Membership) -> u64 {
    xxh3_64(&rmp_serde::to_vec(&(state, membership)).expect("a state is plain data"))
}

impl Snapshot {
    pub(crate) fn new(state: State, membership: Membership) -> Self {
        Self(Stored::Second { checksum: checksum(&state, &membership), state: Box::new(state), membership })
    }

    /// Checks it, and gives it as the newest version would have it for an agent with this knowledge.
    pub(crate) fn open(
        &self,
        knowledge: &KnowledgeBase,
    ) -> Result<(Cow<'_, State>, Option<&Membership>), RestoreError> {
        match &self.0 {
            Stored::First { checksum, state } if *checksum == version_1::checksum(state) => {
                let mut state = State::clone(state);
                version_1::widen_budget(&mut state, knowledge);
                Ok((Cow::Owned(state), None))
            }
            Stored::Second { checksum: stored, state, membership } if *stored == checksum(state, membership) => {
                Ok((Cow::Borrowed(state), Some(membership)))
            }
            _ => Err(RestoreError::WRONG_CHECKSUM),
        }
    }

    /// Whether it was taken under these rules and settings. Their names, comments and layout do not count.
    pub fn is_of(&self, knowledge: &KnowledgeBase) -> bool {
        let (Stored::First { state, .. } | Stored::Second { state, .. }) = &self.0;
        state.knowledge == knowledge.0.identities().program
    }
}
