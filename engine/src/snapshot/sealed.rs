//! The content of the snapshots that the other crates make.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::xxh3_64;

use super::RestoreError;

/// A value as MessagePack with a checksum, so that any format keeps its floats exactly, and damage is noticed.
///
/// The snapshots of rosters, sessions and bodies are made of these, and a game's own can be too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sealed {
    checksum: u64,
    bytes: Vec<u8>,
}

impl Sealed {
    /// Fields are stored by their names.
    pub fn new(value: &impl Serialize) -> Self {
        let bytes = rmp_serde::to_vec_named(value).expect("a snapshot is plain data");
        Self { checksum: xxh3_64(&bytes), bytes }
    }

    /// The value, if it is whole and of this type.
    pub fn open<T: DeserializeOwned>(&self) -> Result<T, RestoreError> {
        if self.checksum != xxh3_64(&self.bytes) {
            return Err(RestoreError::WRONG_CHECKSUM);
        }
        rmp_serde::from_slice(&self.bytes).map_err(|_| RestoreError::Damaged("its content cannot be read"))
    }
}
