//! A map's file, as far as a player can run into it. A client has the same file, and predicts its own moves from it.

mod bsp;
mod solids;

pub(crate) use self::{bsp::Map, solids::Probe};
