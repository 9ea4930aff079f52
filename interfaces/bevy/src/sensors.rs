//! The trait that ties a kind of mind to the game's own types for its sensors and commands.

use bevy_ecs::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use tercel::{Status, ValueError, Vocabulary};

/// A component whose fields are all that one kind of mind senses. A number `clock` gives operator files their time.
pub trait Sensors: Component + Serialize + DeserializeOwned {
    /// An enum with a variant for each command.
    type Command: DeserializeOwned + Send + Sync + 'static;

    /// What knowledge is checked against as it loads. Unless this is replaced, it is read from the two types,
    /// and has no events and no shared world.
    fn vocabulary(game: &str) -> Result<Vocabulary, ValueError> {
        Vocabulary::of::<Self, Self::Command>(game)
    }

    /// The answer that a command gets at once. One left [pending](crate::Mind::pending) is for the game to answer.
    fn status(_command: &Self::Command) -> Status {
        Status::Complete
    }
}
