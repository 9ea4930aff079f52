//! What an editor needs to know of operator files, cases and Soar text. `tercel lsp` puts it behind the Language Server
//! Protocol.
//!
//! The loader stops at a file that does not parse, and a file that is being typed seldom does. So this crate has readers of
//! its own, which take any text. They say what names mean. Whether a file is right is still left to the loader.
//!
//! ```
//! use std::path::Path;
//!
//! let (path, text) = (Path::new("/keep/guard.ron"), r#"(facts: {"hurt": "health < 50"}, operators: {"flee": (when: "hu"#);
//! let mut workspace = tercel_editor::Workspace::default();
//! workspace.open(path.into(), text);
//! let completion = workspace.completion(path, text.len());
//! assert_eq!((&text[completion.span], &*completion.symbols[0].name), ("hu", "hurt"));
//! ```

mod check;
mod document;
mod fields;
mod lines;
mod operators;
mod project;
mod rename;
mod ron;
mod soar;
mod symbol;
mod workspace;

pub use self::{
    check::{Level, Problem},
    lines::Lines,
    rename::Renaming,
    symbol::{Class, Completion, Heading, Mention, Place, Span, Symbol},
    workspace::Workspace,
};
