//! The error type of every subcommand.

use std::{fmt::Display, io};

use tercel::LoadError;
use tercel_text::closest;

/// How many names an error lists.
const MAX_NAMES: usize = 12;

/// Why a command did not succeed.
pub(crate) enum Failure {
    /// The input is at fault. The text is ready to print.
    Input(String),
    /// The output could not be written.
    Output(io::Error),
}

impl Failure {
    pub(crate) fn input(message: impl Display) -> Self {
        Self::Input(format!("error: {message}"))
    }

    /// A name that is not one of the `known` ones. `what` says what it should have been, such as "an agent at tick 3".
    pub(crate) fn unknown<'a>(name: &str, what: &str, known: impl Iterator<Item = &'a str>) -> Self {
        let mut known: Vec<_> = known.collect();
        known.dedup();
        let mut hint = closest(name, known.iter().copied());
        if hint.is_empty() && !known.is_empty() {
            let more = if known.len() > MAX_NAMES { ", ..." } else { "" };
            hint = format!("; there are {}{more}", known[..known.len().min(MAX_NAMES)].join(", "));
        }
        Self::input(format_args!("`{name}` is not {what}{hint}"))
    }

    /// The outcome of several steps, all of which were taken even if an earlier one failed.
    ///
    /// An input failure takes precedence over an output failure. Otherwise a closed pipe, which is no error, could hide
    /// that a file was not saved.
    pub(crate) fn combine(outcomes: impl IntoIterator<Item = Result<(), Self>>) -> Result<(), Self> {
        let failures = outcomes.into_iter().filter_map(Result::err);
        let combined = failures.reduce(|earlier, later| match (earlier, later) {
            (Self::Input(earlier), Self::Input(later)) if earlier != later => {
                Self::Input(format!("{earlier}\n{later}"))
            }
            (Self::Output(_), later @ Self::Input(_)) => later,
            (earlier, _) => earlier,
        });
        match combined {
            Some(failure) => Err(failure),
            None => Ok(()),
        }
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}
