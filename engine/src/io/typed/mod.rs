//! What crosses an agent's links as plain values.
//!
//! Every host reads sensors through [`Sensed`], whether they are Rust structs, JSON or an author's test cases, so all
//! hosts agree on what a value means. A command is either [parsed](crate::Command::parse) into a Rust enum or copied
//! into an [`OwnedCommand`]. Whatever does not fit is a [`ValueError`].
//!
//! A struct is an object, a sequence is a set, an enum of bare variants is a choice, a `bool` is `yes` or `no`, and
//! `None` is not sensed. Serde's attributes, such as `rename_all = "kebab-case"`, give the names.

mod check;
mod command;
mod entries;
mod error;
mod owned;
mod rows;
mod scalar;
mod sensed;
mod serializer;
mod shape;

pub(crate) use self::rows::write_rows;
pub use self::{
    error::{PathStep, ValueError},
    owned::{CommandValue, OwnedCommand},
    sensed::Sensed,
};

/// How deeply objects may nest. A type or a command that leads back to itself would otherwise have no end.
const MAX_DEPTH: usize = 32;
/// The most members of a list in data. Each new one is compared with those that are there, so the cost is quadratic.
const MAX_MEMBERS: usize = 1_000;
/// The field that gives an object its identity. It is neither declared nor sensed.
const KEY_FIELD: &str = "$key";
/// The fields by which a member of a set is known. The first of these that it has counts.
const KEY_FIELDS: [&str; 3] = [KEY_FIELD, "id", "name"];
