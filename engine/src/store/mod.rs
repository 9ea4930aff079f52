//! How an agent's records are held: in pools behind bounds-checked handles, or as bytes in a log.

mod arena;
mod layered;
pub(crate) mod wire;

pub(crate) use {
    arena::{Arena, Handle, Record, Records, trade},
    layered::Layered,
    wire::Encoder,
};
