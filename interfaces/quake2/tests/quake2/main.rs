//! The module in a stand-in for a server and, for whoever has one, in a real server.
#![cfg(unix)]

mod bsp;
mod client;
mod real_server;
mod record;
mod stand_in;

use std::{env, fs, path::Path};

/// What a server calls its game module.
fn module_name() -> String {
    format!("game.{}", env::consts::DLL_EXTENSION)
}

/// Lays out a server's two folders, and installs the module in `tercel` as its manual says.
fn install(root: &Path) {
    let built = format!("libtercel_quake2.{}", env::consts::DLL_EXTENSION);
    ["baseq2/maps", "tercel"].iter().for_each(|folder| fs::create_dir_all(root.join(folder)).unwrap());
    fs::copy(env::current_exe().unwrap().with_file_name(built), root.join("tercel").join(module_name())).unwrap();
}
