//! `tercel serve`, as a game in another process sees it.
#![cfg(feature = "command")]

mod bad_lines;
mod brains;
mod client;
#[path = "../common/mod.rs"]
mod common;
mod connections;
mod logs;
#[path = "../common/page.rs"]
mod page;
mod protocol;
mod values;
