//! Builds the relay: the small module that a match puts into its server. The library carries it as bytes, so that the
//! command needs no other file.

use std::{env, fs, path::PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=src/foreign");
    let relay = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("relay.so");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return fs::write(relay, []).expect("Cargo's folder can be written to");
    }
    let mut compile = cc::Build::new().pic(true).debug(false).get_compiler().to_command();
    compile
        .args(["-shared", "-fvisibility=hidden", "src/foreign/wrapper.c", "src/foreign/relay.c", "-ldl", "-o"])
        .arg(relay);
    assert!(compile.status().is_ok_and(|status| status.success()), "the relay does not compile: {compile:?}");
}
