//! Games on a grid: a stealth level, a colony, and the Soar tutorial's Eaters and TankSoar, with that tutorial's input
//! and output links.

mod board;
mod colony;
mod compass;
mod eaters;
mod stealth;
mod tanks;

pub use board::{Map, MapError};
pub use colony::{Colony, ColonyControls, ColonyError, Ingredient, Recipe};
pub use eaters::{Eaters, EatersControls};
pub use stealth::{Beat, Stealth, StealthControls};
pub use tanks::{Tanks, TanksControls};
