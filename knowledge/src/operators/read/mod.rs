//! Reads an operator file and all that it imports into one tree of operators, whose expressions are still text.

pub(super) mod brain;
mod cards;
pub(super) mod design;
mod directives;
pub(super) mod file;
pub(super) mod hierarchy;
pub(super) mod learning;
pub(super) mod motive;
mod operator;
pub(crate) mod syntax;
pub(crate) mod tokens;
