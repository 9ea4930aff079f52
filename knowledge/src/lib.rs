//! The notations that compile to Tercel's rules, and the knowledge that ships with it.
//!
//! A [`Loader`] reads a file, picks its notation by the file's name, and lends that notation the load's context: its
//! files, its diagnostics and the host's functions. The notations are Soar's language and operator files. An operator
//! file may import Soar rules, so that notation uses the other; nothing in Soar's depends on operator files.
//!
//! ```
//! use tercel_engine::{Agent, Stop};
//! use tercel_knowledge::Loader;
//!
//! let loaded = Loader::new().text("stop.soar", "sp {stop (state <s> ^superstate nil) --> (halt)}")?;
//! assert_eq!(Agent::new(&loaded.knowledge, 1).run(10, &mut ()), Stop::Halted);
//! # Ok::<(), tercel_knowledge::LoadError>(())
//! ```

mod builtin;
mod cases;
mod context;
mod database;
mod kinds;
mod loader;
pub mod mimic;
mod operators;
mod report;
mod soar;
mod sources;
mod store;
mod vocabulary_file;

pub use builtin::{Builtin, builtins};
pub use cases::{Verdict, Verdicts};
pub use database::{Database, DatabaseError};
pub use loader::{Loaded, Loader, read_vocabulary};
pub use soar::{console, console::Console, soar_text};
pub use tercel_text::{Diagnostic, LoadError, Severity};
pub use vocabulary_file::vocabulary_text;
