//! Operator files and their cases.
//!
//! [`fields`](crate::fields) says what each field holds. [`declarations`] gathers the names of a file and its imports. [`walk`] then goes
//! through the file, and has [`phrase`] read each string. Every name is looked up in a [`scope`], which also lists what
//! could stand there if the cursor is on it. So hovering, completing and renaming cannot disagree.

pub(crate) mod declarations;
pub(crate) mod outline;
mod phrase;
mod scope;
pub(crate) mod walk;
mod words;
