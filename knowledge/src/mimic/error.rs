//! The limits of learning, and its errors.

use tercel_engine::log::LogError;

use crate::LoadError;

/// The most ticks to learn from, and the most in one episode.
pub const MAX_TICKS: usize = 100_000;
/// The most goals that a teacher may have, at all levels.
pub const MAX_GOALS: usize = 200;

/// Why nothing can be learned.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MimicError {
    /// A log cannot be read.
    #[error(transparent)]
    Log(#[from] LogError),
    /// A log has no agent of that name.
    #[error("it has no agent named `{name}`")]
    UnknownAgent {
        /// The name that was asked for.
        name: String,
        /// Some that it has.
        known: Vec<String>,
    },
    /// The agent of this name never has a goal.
    #[error("`{0}` has no annotations: it selects no operator, and its host names no goal for it")]
    NoAnnotations(String),
    /// The episodes do not all have one vocabulary.
    #[error("the logs are of different games")]
    DifferentGames,
    /// There are more than [`MAX_TICKS`].
    #[error("there are more than {MAX_TICKS} ticks of the teacher, which is the limit")]
    TooLong,
    /// There are more than [`MAX_GOALS`].
    #[error("the teacher has more than {MAX_GOALS} different goals, which is the limit")]
    TooManyGoals,
    /// No top goal has a condition that is better than none.
    #[error("nothing that the teacher senses tells when it takes up any of its goals; record more play")]
    NothingLearned,
    /// What was learned does not load, as when it passes a limit of operator files.
    #[error("what was learned cannot be written as an operator file:\n{0}")]
    Unwritable(LoadError),
}
