//! The door for games: implement [`Game`], and a [`Session`] runs the perceive-think-act loop for its players.
//!
//! Each tick, every player's agent is told what it senses, thinks within its budget, and hands its commands to the
//! game as that player's controls. All that happens in parallel. Then the game advances.
//!
//! A host that has a loop of its own, and players who come and go, keeps them on a [`Roster`]. That is the one driver
//! of agents: a session is a game and a roster, and the `json` module is a roster's front for other languages.

mod draw;
mod game;
#[cfg(feature = "json")]
pub mod json;
mod log_writer;
mod roster;
mod scene;
mod session;
mod side_by_side;
mod threads;

pub use draw::{Draw, Glyph, Picture};
pub use game::{Event, Events, Game, Probe, Standing};
pub use log_writer::{LogWriter, Overwrite, create_log};
pub use roster::{NameError, Notice, Roster, RosterSnapshot, Stopped, Turn};
pub use scene::{Colour, PLAYER_COLOURS, Point, Scene, Shape};
pub use session::{PlayerCountError, Session, SessionSnapshot, Summary};
pub use side_by_side::SideBySide;
pub use tercel_engine::{
    Brain, Brains, Budget, Command, Feedback, FrameBudget, Kind, Pace, Random, RateError, RestoreError, Sealed, Sensed,
    Senses, Spot, Status, Symbol, Team, Until, ValueError, Vocabulary, World,
};
pub use threads::fork_safe;
