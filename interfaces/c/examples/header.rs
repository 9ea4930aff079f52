//! Writes `include/tercel.h` from the crate's source.

use cbindgen::{Builder, Config, DocumentationStyle, Language, RenameRule, Style};

const PREFACE: &str = "/* Tercel's C interface. `cargo run --package tercel-c --features header --example header` writes this file.
 *
 * Every function that can fail returns a status, and then tercel_error_message() says why. A call that fails changes nothing.
 *
 * Ownership. Handles are passed by value, and each is freed by its own function. A zeroed or stale handle is an error, never
 * a crash. Strings are UTF-8 and end in a zero. Those that go in are copied. One that comes out is the library's, and lasts
 * until the same thread's next call that gives a string.
 *
 * Threads. Any thread may make any call. Calls on one population or its agents take turns, and different populations
 * run side by side. */";

fn main() -> Result<(), cbindgen::Error> {
    let mut config = Config::default();
    (config.language, config.style, config.cpp_compat, config.usize_is_size_t) = (Language::C, Style::Both, true, true);
    (config.header, config.include_guard) = (Some(PREFACE.into()), Some("TERCEL_H".into()));
    (config.no_includes, config.sys_includes) = (true, ["stdbool.h", "stddef.h", "stdint.h"].map(String::from).into());
    (config.documentation_style, config.line_length) = (DocumentationStyle::C99, 120);
    config.enumeration.rename_variants = RenameRule::QualifiedScreamingSnakeCase;
    let folder = env!("CARGO_MANIFEST_DIR");
    let header = Builder::new().with_config(config).with_src(format!("{folder}/src/lib.rs")).generate()?;
    header.write_to_file(format!("{folder}/include/tercel.h"));
    Ok(())
}
