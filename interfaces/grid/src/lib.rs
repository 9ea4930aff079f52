//! Eaters and TankSoar, the two games of the Soar tutorial, with the tutorial's input and output links.

mod board;
mod compass;
mod eaters;
mod tanks;

pub use board::{Map, MapError};
pub use eaters::{Eaters, EatersControls};
pub use tanks::{Tanks, TanksControls};
