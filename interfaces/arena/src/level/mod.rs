//! Level files.

mod layout;

use serde::Deserialize;

pub(crate) use self::layout::{CELL, Cell, Layout, Marker, Prop};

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
    #[serde(default = "usual_ceiling")]
    pub ceiling: f32,
    floors: Vec<Floor>,
}

fn usual_ceiling() -> f32 {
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
    pub const BUILT_IN: &[(&str, &str)] =
        built_in!("foundry", "cloister", "crypt", "mine", "district", "compound", "bunker", "ruins", "town", "field");

    /// A level of one floor.
    pub fn new(plan: &[impl AsRef<str>]) -> Self {
        let floors = vec![Floor { height: 0.0, plan: plan.iter().map(|row| row.as_ref().into()).collect() }];
        Self { version: VERSION, description: String::new(), ceiling: usual_ceiling(), floors }
    }
}

/// What is wrong with a level, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct LevelError {
    message: String,
    place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Place {
    /// A field's name, and how many of that name come before it.
    Field(&'static str, usize),
    /// A floor, a row and a character, from 0.
    Plan(usize, usize, usize),
}

impl LevelError {
    pub(crate) fn in_field(field: &'static str, message: impl Into<String>) -> Self {
        Self { message: message.into(), place: Place::Field(field, 0) }
    }

    pub(crate) fn in_plan([floor, row, character]: [usize; 3], what: impl std::fmt::Display) -> Self {
        let message = format!("floor {}, row {}, cell {}: {what}", floor + 1, row + 1, character / 2 + 1);
        Self { message, place: Place::Plan(floor, row, character) }
    }

    /// The offset of the fault in the text that the level was read from, as near as it can be told.
    #[doc(hidden)] // For scenario files.
    pub fn offset_in(&self, level: &Level, text: &str) -> usize {
        let field =
            |name: &str, skipped| text.match_indices(&format!("{name}:")).nth(skipped).map(|(offset, _)| offset);
        match self.place {
            Place::Field(name, skipped) => field(name, skipped).unwrap_or(0),
            Place::Plan(floor, row, character) => {
                let start = field("plan", floor).unwrap_or(0);
                let rows = level.floors.get(floor).and_then(|floor| floor.plan.get(..=row)).unwrap_or_default();
                let find = |[_, from]: [usize; 2], row: &String| {
                    let found = from + text[from..].find(&format!("\"{row}\""))? + 1;
                    Some([found, found + row.len() + 1])
                };
                let Some([found, _]) = rows.iter().try_fold([start; 2], find) else { return start };
                found + text[found..].chars().take(character).map(char::len_utf8).sum::<usize>()
            }
        }
    }
}
