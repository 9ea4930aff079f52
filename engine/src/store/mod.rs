//! How an agent's records are held: in pools behind bounds-checked handles, packed between turns, or as bytes in a log.

mod arena;
mod layered;
pub(crate) mod packing;
pub(crate) mod wire;

pub(crate) use {
    arena::{Arena, Handle, Record, Records, trade},
    layered::Layered,
    packing::{LARGEST_PACKED, Packer, bits, packable, unpack_list},
    wire::Encoder,
};
