//! How an agent's records are held: in pools behind bounds-checked handles, packed between turns, or as bytes in a log.

mod arena;
pub(crate) mod packing;
pub(crate) mod wire;

pub(crate) use {
    arena::{Arena, Handle, Record, Records, trade},
    packing::{LARGEST_PACKED, Packer, bits, packable, unpack_list},
    wire::Encoder,
};
