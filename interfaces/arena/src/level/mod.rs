//! Level files, as they are written. A [`Level`] is not checked until a stage is made from it.

pub(crate) mod layout;

use serde::Deserialize;
use tercel_text::Place;

/// The newest version of the format.
const VERSION: u32 = 1;

macro_rules! built_in {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../levels/", $name, ".ron")))),*] };
}

/// A level as it is written: floors, each with a plan of two characters a cell.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Level {
    #[serde(default)]
    version: u32,
    /// One line about it.
    #[serde(default)]
    pub description: String,
    /// The height of its roof.
    #[serde(default = "default_ceiling")]
    pub ceiling: f32,
    floors: Vec<Floor>,
    /// Whether routes jump. They do in any level that has devices.
    #[serde(default)]
    pub jumps: bool,
    #[serde(default)]
    pub(crate) devices: Vec<Device>,
}

/// A column and a row, counted from 1.
pub(crate) type CellAt = (usize, usize);

/// Something that takes a player where it could not walk. It is on the lowest floor, and its `to` on the highest that has ground there.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) enum Device {
    Lift { at: CellAt, top: f32 },
    Ladder { at: CellAt, top: f32 },
    Pad { at: CellAt, to: CellAt },
    Teleporter { at: CellAt, to: CellAt },
    Door { at: CellAt, button: CellAt },
    Water { from: CellAt, to: CellAt, depth: f32 },
}

fn default_ceiling() -> f32 {
    6.0
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Floor {
    #[serde(default)]
    height: f32,
    plan: Vec<String>,
}

impl Level {
    /// The names and the RON text of the levels that are built in.
    pub const BUILT_IN: &[(&str, &str)] = built_in!(
        "foundry", "cloister", "crypt", "mine", "district", "compound", "bunker", "ruins", "town", "field", "gantry"
    );

    /// A level of one floor.
    pub fn new(plan: &[impl AsRef<str>]) -> Self {
        let floors = vec![Floor { height: 0.0, plan: plan.iter().map(|row| row.as_ref().into()).collect() }];
        Self {
            version: VERSION,
            description: String::new(),
            ceiling: default_ceiling(),
            floors,
            jumps: false,
            devices: Vec::new(),
        }
    }
}

/// What is wrong with a level, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct LevelError {
    message: String,
    place: Place,
}

impl LevelError {
    /// An error in a field at the top of the file.
    pub(crate) fn in_field(field: &'static str, message: impl Into<String>) -> Self {
        Self { message: message.into(), place: Place::of(field) }
    }

    /// An error in a field of a floor, which is counted from 0.
    pub(crate) fn in_floor(floor: usize, field: &'static str, message: impl Into<String>) -> Self {
        Self { message: message.into(), place: Place::of("floors").item(floor).field(field) }
    }

    /// An error in a device, which is counted from 0.
    pub(crate) fn in_device(device: usize, what: impl std::fmt::Display) -> Self {
        Self { message: format!("device {}: {what}", device + 1), place: Place::of("devices").item(device) }
    }

    /// An error at a character of a plan. The floor, the row and the character are counted from 0.
    pub(crate) fn in_plan([floor, row, character]: [usize; 3], what: impl std::fmt::Display) -> Self {
        let message = format!("floor {}, row {}, cell {}: {what}", floor + 1, row + 1, character / 2 + 1);
        Self { message, place: Place::of("floors").item(floor).field("plan").item(row).character(character) }
    }

    /// Where the mistake is in the file that the level was read from.
    pub fn place(&self) -> &Place {
        &self.place
    }
}
