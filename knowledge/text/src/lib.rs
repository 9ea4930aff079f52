//! Text files as people write them, RON with positions, and diagnostics that point into both.
//!
//! A [`Source`] is the cleaned text of one file, and [`Source::parse_ron`] reads it into any type of Serde's. A mistake
//! is a [`Diagnostic`], which displays with its line, its column and an excerpt.
//!
//! Every position in a RON file comes from a [`Node`], which is the slice of the text that `ron` read as one value.
//! The text is never searched for a word, so no comment is blamed. There are two ways to ask for a node's position:
//!
//! - A check that runs after parsing names a [`Place`], which is a path of fields and items.
//! - A compiler that reports on the words inside strings reads each string as a [`Text`], which keeps its [`Location`].
//!
//! ```
//! use tercel_text::{Place, Source};
//!
//! #[derive(serde::Deserialize)]
//! struct Lamp {
//!     watts: u32,
//! }
//!
//! let source = Source::new("lamp.ron", "// watts: how bright it is\n(watts: 0)");
//! let lamp: Lamp = source.parse_ron().unwrap();
//! assert_eq!(lamp.watts, 0);
//! let error = source.error_at(&Place::of("watts"), "a lamp needs power");
//! assert!(error.to_string().starts_with("error: lamp.ron:2:2: a lamp needs power"));
//! ```

pub mod characters;
mod diagnostic;
mod file_kind;
mod files;
mod location;
mod message;
mod named;
mod node;
mod parse;
mod place;
mod scanner;
mod source;
mod strings;

pub use diagnostic::{Diagnostic, LoadError, Severity};
pub use file_kind::FileKind;
pub use files::Files;
pub use location::Location;
pub use message::{brief, closest};
pub use named::{Key, Named};
pub use node::{Member, Node};
pub use place::Place;
pub use scanner::code_characters;
pub use source::Source;
pub use strings::{Text, Texts};
