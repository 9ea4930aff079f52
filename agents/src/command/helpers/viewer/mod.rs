//! The viewer: one page, which is either written with its data inside it or asks a local server for them.
//!
//! Either way the page reads the same things. The [`index`] says who is in the log and what events there were. *Blocks*
//! hold a run of ticks, of one agent's [`mind`] or of the [`world`]. They are made by replaying the log, and none depends
//! on another. [`knowledge`] describes what the agents were written in. `page/blocks.js` reads the blocks back.

mod http;
mod index;
mod knowledge;
mod memory;
mod mind;
mod offline;
mod open_log;
mod packer;
mod page;
mod server;
mod shared_file;
mod unread;
mod world;

pub(crate) use self::{
    http::Listener,
    offline::{OfflinePage, Selection},
    server::Server,
    shared_file::SharedFile,
};
