//! The entries through which the server and the game call this module.
//!
//! The server calls the game and the game calls the server, each through a table in which this module has replaced some
//! entries. Either may leave by `longjmp`, as the server does on a game's error. So no call into the game is made while
//! a lock is held, a destructor is due or a panic is being caught: safe code only queues [`Call`](crate::network::Call)s.

mod exports;
mod globals;
mod imports;
mod loading;
