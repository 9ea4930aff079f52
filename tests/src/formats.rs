//! Serde formats of each kind: those that describe themselves, with names or without, and those that do not.

use serde::{Serialize, de::DeserializeOwned};

/// The value after a trip through JSON, MessagePack with names and without, bincode and postcard, one after another.
pub fn through_every_format<T: Serialize + DeserializeOwned>(value: &T) -> T {
    let value: T = serde_json::from_slice(&serde_json::to_vec(value).unwrap()).expect("JSON");
    let value: T = rmp_serde::from_slice(&rmp_serde::to_vec_named(&value).unwrap()).expect("MessagePack with names");
    let value: T = rmp_serde::from_slice(&rmp_serde::to_vec(&value).unwrap()).expect("MessagePack");
    let value: T = bincode::deserialize(&bincode::serialize(&value).unwrap()).expect("bincode");
    postcard::from_bytes(&postcard::to_stdvec(&value).unwrap()).expect("postcard")
}
