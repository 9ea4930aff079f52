//! Maps, and what the games do with them.

use std::sync::Arc;

use serde::Deserialize;
use tercel_api::{Colour, Glyph, PLAYER_COLOURS, Picture, Random, Scene};

use crate::compass::Cell;

/// The most cells along one side of a map.
const MAX_SIDE: usize = 256;
pub(crate) const WALL: u8 = b'#';

/// The players' names, in order, each with its terminal colour.
pub(crate) const COLOURS: [(&str, u8, Colour); 7] = {
    let [red, blue, yellow, green, purple, orange, ..] = PLAYER_COLOURS;
    [red, blue, yellow, green, purple, orange, ("black", 244, 0x9AA3B0)]
};

pub(crate) fn colour_names() -> impl Iterator<Item = &'static str> {
    COLOURS.into_iter().map(|(name, ..)| name)
}

/// What is wrong with a map, or with the number of players for it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct MapError {
    message: String,
    cell: Option<(usize, usize)>,
}

impl MapError {
    pub(crate) fn new(message: String) -> Self {
        Self { message, cell: None }
    }

    /// `row` and `column` count from 1, as the message does.
    fn at(row: usize, column: usize, fault: String) -> Self {
        Self { message: format!("row {row} of the map has {fault}"), cell: Some((row - 1, column - 1)) }
    }

    /// The row and the column at fault, counted from 0, unless the fault is of the whole map.
    pub fn cell(&self) -> Option<(usize, usize)> {
        self.cell
    }
}

/// A rectangle of cells, written as one string a row. A wall runs round it, which is not written. A clone shares it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Map {
    cells: Arc<[u8]>,
    width: i32,
    height: i32,
}

impl TryFrom<Vec<String>> for Map {
    type Error = MapError;

    fn try_from(rows: Vec<String>) -> Result<Self, MapError> {
        Self::new(&rows)
    }
}

impl Map {
    /// A map from its rows. `#` is a wall, and each game says what its other characters are.
    pub fn new(rows: &[impl AsRef<str>]) -> Result<Self, MapError> {
        let width = rows.first().map_or(0, |row| row.as_ref().chars().count());
        if !(1..=MAX_SIDE).contains(&width) || rows.len() > MAX_SIDE {
            return Err(MapError::new(format!("a map has 1 to {MAX_SIDE} rows, of 1 to {MAX_SIDE} cells")));
        }
        for (row, number) in rows.iter().map(AsRef::as_ref).zip(1..) {
            if let Some((odd, column)) = row.chars().zip(1..).find(|(character, _)| !character.is_ascii_graphic()) {
                return Err(MapError::at(number, column, format!("{odd:?} in column {column}")));
            } else if row.len() != width {
                return Err(MapError::at(number, 1, format!("{} cells, but the first has {width}", row.len())));
            }
        }
        Ok(Self {
            cells: rows.iter().flat_map(|row| row.as_ref().bytes()).collect(),
            width: width as i32,
            height: rows.len() as i32,
        })
    }

    /// Checks the characters, and that the players fit on the cells where `starts` lets them begin, with one to spare.
    pub(crate) fn check(&self, legend: &str, starts: impl Fn(u8) -> bool, players: usize) -> Result<(), MapError> {
        if let Some(cell) = self.all().find(|&cell| !legend.as_bytes().contains(&self.at(cell))) {
            let found = char::from(self.at(cell));
            let fault = format!("`{found}` in column {}; expected one of `{legend}`", cell.x);
            return Err(MapError::at(cell.y as usize, cell.x as usize, fault));
        }
        let room = (self.cells.iter().filter(|&&cell| starts(cell)).count().saturating_sub(1)).min(COLOURS.len());
        if players > room {
            return Err(MapError::new(format!("the map holds at most {room} players, not {players}")));
        }
        Ok(())
    }

    /// Where a cell is in row order, if it is on the map.
    pub(crate) fn index(&self, cell: Cell) -> Option<usize> {
        ((1..=self.width).contains(&cell.x) && (1..=self.height).contains(&cell.y))
            .then(|| ((cell.y - 1) * self.width + cell.x - 1) as usize)
    }

    pub(crate) fn at(&self, cell: Cell) -> u8 {
        self.index(cell).map_or(WALL, |index| self.cells[index])
    }

    pub(crate) fn is_wall(&self, cell: Cell) -> bool {
        self.at(cell) == WALL
    }

    /// Every cell, in row order.
    pub(crate) fn all(&self) -> impl Iterator<Item = Cell> + Clone + use<> {
        let (width, height) = (self.width, self.height);
        (1..=height).flat_map(move |y| (1..=width).map(move |x| Cell { x, y }))
    }

    /// One of the cells that `fits`, if any does.
    pub(crate) fn pick(&self, random: &mut Random, fits: impl Fn(Cell) -> bool) -> Option<Cell> {
        let mut fitting = self.all().filter(|&cell| !self.is_wall(cell) && fits(cell));
        let index = random.below(fitting.clone().count() as u64);
        fitting.nth(index as usize)
    }

    pub(crate) fn area(&self) -> usize {
        self.cells.len()
    }

    pub(crate) fn width(&self) -> usize {
        self.width as usize
    }

    /// Draws the ground and the walls for a log's viewer.
    pub(crate) fn paint(&self, scene: &mut Scene) {
        const STONE: Colour = 0x434B5A;
        let width = self.width as f32;
        let height = self.height as f32;
        scene.rectangle([0.25; 2], [width + 0.5, height + 0.5], STONE);
        scene.rectangle([0.5; 2], [width, height], 0x161A22);
        for cell in self.all().filter(|&cell| self.is_wall(cell)) {
            scene.rectangle(cell.centre().map(|it| it - 0.5), [1.0; 2], STONE);
        }
        scene.legend(STONE, "wall");
    }

    /// Draws the walls, and asks `glyph` for every other cell.
    pub(crate) fn draw(&self, glyph: impl Fn(Cell) -> (&'static str, u8)) -> Picture {
        let draw = |cell| {
            let (text, colour) = if self.is_wall(cell) { ("██", 240) } else { glyph(cell) };
            Glyph { text, colour }
        };
        (0..=self.height + 1).map(|y| (0..=self.width + 1).map(|x| draw(Cell { x, y })).collect()).collect()
    }
}
