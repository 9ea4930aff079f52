//! A game module for an unmodified OpenArena server on Linux. It loads the server's own module behind it, and adds
//! Tercel's agents as players.
#![cfg(target_os = "linux")]

#[expect(unsafe_code)]
mod entries;
#[expect(unsafe_code)]
mod in_process;
mod module;
