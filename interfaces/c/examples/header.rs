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
    config.language = Language::C;
    config.style = Style::Both;
    config.cpp_compat = true;
    config.usize_is_size_t = true;
    config.header = Some(PREFACE.into());
    config.include_guard = Some("TERCEL_H".into());
    config.no_includes = true;
    config.sys_includes = ["stdbool.h", "stddef.h", "stdint.h"].map(String::from).into();
    config.documentation_style = DocumentationStyle::C99;
    config.line_length = 120;
    config.enumeration.rename_variants = RenameRule::QualifiedScreamingSnakeCase;
    config.export.include = vec!["TercelValueKind".into()];
    let folder = env!("CARGO_MANIFEST_DIR");
    let header = Builder::new().with_config(config).with_src(format!("{folder}/src/lib.rs")).generate()?;
    header.write_to_file(format!("{folder}/include/tercel.h"));
    Ok(())
}
