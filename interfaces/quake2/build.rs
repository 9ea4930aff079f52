//! Compiles the three functions that stable Rust cannot define.

fn main() {
    println!("cargo::rerun-if-changed=src/foreign/print.c");
    if std::env::var_os("CARGO_CFG_UNIX").is_some() {
        cc::Build::new().file("src/foreign/print.c").compile("print");
    }
}
