//! The error for a value that does not fit, with the path to that value.
//!
//! The path is built from the inside out as the error is returned, so a value that fits costs no path.

use std::fmt::{self, Display};

/// A sensor, a command or a Rust type that does not fit, and where in it the fault is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueError(Box<Details>);

/// It is boxed, so that a result which has no error is small.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    path: Vec<PathStep>,
    cause: Cause,
}

/// One step of the path to a value, such as `enemy[2].range`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathStep {
    /// A field of an object.
    Field(String),
    /// A member of a list, counted from 0.
    Index(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Cause {
    /// Words whose subject is the value.
    Predicate(String),
    /// Words that stand alone, as serde's do.
    Sentence(String),
}

impl ValueError {
    /// An error whose message is the value's path and then `predicate`, such as "is not a finite number".
    #[cold]
    pub fn new(predicate: impl Display) -> Self {
        Self(Box::new(Details { path: Vec::new(), cause: Cause::Predicate(predicate.to_string()) }))
    }

    #[cold]
    pub(crate) fn sentence(sentence: impl Display) -> Self {
        Self(Box::new(Details { path: Vec::new(), cause: Cause::Sentence(sentence.to_string()) }))
    }

    /// The error as the object that has the value in this field reports it.
    #[must_use]
    #[cold]
    pub fn in_field(mut self, name: impl Display) -> Self {
        self.0.path.insert(0, PathStep::Field(name.to_string()));
        self
    }

    /// The error as the list that has the value at this index reports it.
    #[must_use]
    #[cold]
    pub fn at_index(mut self, index: usize) -> Self {
        self.0.path.insert(0, PathStep::Index(index));
        self
    }

    /// The steps from the whole value down to the part that does not fit.
    pub fn path(&self) -> &[PathStep] {
        &self.0.path
    }
}

impl Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut path = String::new();
        for step in &self.0.path {
            match step {
                PathStep::Field(name) if path.is_empty() => path += name,
                PathStep::Field(name) => path += &format!(".{name}"),
                PathStep::Index(index) => path += &format!("[{index}]"),
            }
        }
        match &self.0.cause {
            Cause::Predicate(words) if path.is_empty() => write!(f, "it {words}"),
            Cause::Predicate(words) => write!(f, "`{path}` {words}"),
            Cause::Sentence(words) if path.is_empty() => f.write_str(words),
            Cause::Sentence(words) => write!(f, "in `{path}`: {words}"),
        }
    }
}

impl std::error::Error for ValueError {}

impl serde::ser::Error for ValueError {
    fn custom<T: Display>(cause: T) -> Self {
        Self::sentence(cause)
    }
}

impl serde::de::Error for ValueError {
    fn custom<T: Display>(cause: T) -> Self {
        Self::sentence(cause)
    }
}
