//! The hashes that make up a digest. Snapshots store digests and users compare them, so none of these may change.

use tercel_engine::{Command, Object, Symbol};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// How far down a command's parameters count towards the digest.
const COMMAND_DEPTH: usize = 3;

pub(crate) fn hash_number(seed: u64, number: u64) -> u64 {
    xxh3_64_with_seed(&number.to_le_bytes(), seed)
}

/// An identifier's name is left out, since it means nothing.
pub(super) fn hash_symbol(seed: u64, symbol: Symbol) -> u64 {
    match symbol {
        Symbol::Identifier(_) => hash_number(seed, 0),
        Symbol::Text(text) => xxh3_64_with_seed(text.as_bytes(), seed),
        Symbol::Integer(integer) => hash_number(!seed, integer as u64),
        Symbol::Float(float) => hash_number(seed.rotate_left(1), float.to_bits()),
    }
}

pub(super) fn hash_command(seed: u64, command: Command) -> u64 {
    let parameters = command.parameters().map_or(0, |parameters| hash_object(parameters, COMMAND_DEPTH));
    hash_number(hash_symbol(hash_symbol(seed, command.name()), command.value()), parameters)
}

/// A sum, so that the order of the attributes does not matter.
fn hash_object(object: Object, depth: usize) -> u64 {
    object.unordered().fold(0, |sum: u64, wme| {
        let below = wme.object().filter(|_| depth > 1).map_or(0, |inner| hash_object(inner, depth - 1));
        sum.wrapping_add(hash_symbol(hash_symbol(below, wme.attribute()), wme.value()))
    })
}
