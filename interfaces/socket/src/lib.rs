//! Agents for a game in another process, which speaks JSON Lines. `docs/socket.md` is the protocol's reference.
//!
//! A [`Server`] [converses](Server::converse) with one client over any pair of streams, or [listens](Server::listen) for
//! many on TCP. Its [`Provider`] hands it compiled knowledge and places for logs and brains. Clients share nothing: each has its
//! own agents, log and threads. The crate is only a codec: it turns lines into calls to a
//! [`JsonRoster`](tercel_api::json::JsonRoster), and the results back into lines.

mod conversation;
mod error;
mod game;
mod lines;
mod listener;
mod quota;
mod request;
mod server;
mod timed;

pub use conversation::refuse;
pub use server::{BrainStore, Knowledge, Limits, Outcome, Provider, Server};

/// The version of the protocol.
pub const VERSION: u64 = 1;
