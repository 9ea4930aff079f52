//! Quake II's binary interface, and safe calls of the server through it. Only this and `entries` have unsafe code.

pub(crate) mod abi;
pub(crate) mod server;
