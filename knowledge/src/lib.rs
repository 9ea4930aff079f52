//! The notations that compile to Tercel's rules, and the knowledge that ships with it.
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
mod diagnostic;
mod loader;
pub mod mimic;
mod operators;
mod paths;
mod ron_file;
mod soar;
mod source;
mod store;
mod written;

pub use builtin::{Builtin, builtins};
pub use cases::{Verdict, Verdicts};
pub use diagnostic::{Diagnostic, LoadError, Severity, closest};
pub use loader::{Loaded, Loader};
pub use ron_file::FileKind;
pub use soar::soar_text;
pub use source::Source;
pub use written::Entries;
