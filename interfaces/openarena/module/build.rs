//! Compiles the wrapper, and keeps the library loaded.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=../src/foreign");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        cc::Build::new().file("../src/foreign/wrapper.c").compile("wrapper");
        // The server unloads its module at each change of map, which the bots and their log must outlast.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
