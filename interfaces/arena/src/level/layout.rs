//! Reads a level's plans into cells, and checks them.

use glam::Vec2;

use super::{Level, LevelError, VERSION};
use crate::items::Pickup;

/// The side of a cell.
pub(crate) const CELL: f32 = 2.0;
/// What each digit of a plan adds to a floor's height. A walker climbs one at a time.
const RISE: f32 = 0.5;
const MAX_CELLS: usize = 256;
const MAX_FLOORS: usize = 8;
const HIGHEST: f32 = 64.0;

/// The middle of a cell. Row 0 is the northern edge, and the first cell is at the origin.
pub(crate) fn centre(row: usize, column: usize) -> Vec2 {
    Vec2::new(column as f32, 0.0 - row as f32) * CELL
}

/// What stands in a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Marker {
    /// With the team that it is kept for.
    Spawn(Option<u32>),
    Item(Pickup),
    Crate,
    Pillar,
    Barrel,
    Prop(Prop),
    HelperNode,
}

/// Furniture, which is in nobody's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prop {
    Chest,
    Bed,
    Bench,
    Bar,
    Jukebox,
}

impl Prop {
    const MARKED: [(char, Self); 5] =
        [('c', Self::Chest), ('z', Self::Bed), ('w', Self::Bench), ('d', Self::Bar), ('j', Self::Jukebox)];

    pub(crate) fn name(self) -> &'static str {
        ["chest", "bed", "bench", "bar", "jukebox"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cell {
    pub(crate) is_wall: bool,
    /// The height of what can be stood on.
    pub(crate) ground: Option<f32>,
    pub(crate) marker: Option<Marker>,
    pub(crate) is_dark: bool,
}

/// A level that is sound as far as each cell goes.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub(crate) columns: usize,
    pub(crate) rows: usize,
    pub(crate) ceiling: f32,
    /// Each floor's height and its cells, row by row. The lowest is first.
    pub(crate) floors: Vec<(f32, Vec<Cell>)>,
}

impl Layout {
    pub(crate) fn new(level: &Level) -> Result<Self, LevelError> {
        if level.version > VERSION {
            let message = format!("this level is of version {}, but the newest known here is {VERSION}", level.version);
            return Err(LevelError::in_field("version", message));
        } else if !(2.0..=HIGHEST).contains(&level.ceiling) {
            let message = format!("`ceiling` is {}, but should be from 2 to {HIGHEST}", level.ceiling);
            return Err(LevelError::in_field("ceiling", message));
        } else if !(1..=MAX_FLOORS).contains(&level.floors.len()) {
            return Err(LevelError::in_field("floors", format!("a level has 1 to {MAX_FLOORS} floors")));
        }
        let first = &level.floors[0].plan;
        let rows = first.len();
        let columns = first.first().map_or(0, |row| row.chars().count().div_ceil(2));
        if !(1..=MAX_CELLS).contains(&columns) || rows > MAX_CELLS {
            return Err(LevelError::in_floor(
                0,
                "plan",
                format!("a plan has 1 to {MAX_CELLS} rows, of 1 to {MAX_CELLS} cells"),
            ));
        }
        let mut layout = Self { columns, rows, ceiling: level.ceiling, floors: Vec::new() };
        for (number, floor) in level.floors.iter().enumerate() {
            let error = |field, message: String| Err(LevelError::in_floor(number, field, message));
            let lowest = layout.floors.last().map_or(0.0, |(below, _)| below + RISE);
            if !(lowest..level.ceiling).contains(&floor.height) {
                let (name, height) = (number + 1, floor.height);
                return error(
                    "height",
                    format!(
                        "floor {name} has a `height` of {height}, but should be from {lowest} to below the ceiling"
                    ),
                );
            } else if floor.plan.len() != rows {
                return error(
                    "plan",
                    format!("floor {} has {} rows, but the first has {rows}", number + 1, floor.plan.len()),
                );
            }
            let cells = layout.read(number, floor.height, &floor.plan)?;
            layout.floors.push((floor.height, cells));
        }
        Ok(layout)
    }

    fn read(&self, floor: usize, height: f32, plan: &[String]) -> Result<Vec<Cell>, LevelError> {
        let mut cells = Vec::with_capacity(self.rows * self.columns);
        for (row, text) in plan.iter().enumerate() {
            let characters: Vec<_> = text.chars().take(2 * self.columns + 1).collect();
            if characters.len() != 2 * self.columns {
                let length = text.chars().count();
                let columns = self.columns;
                let what = format!("the row has {length} characters, but {columns} cells take {}", 2 * columns);
                return Err(LevelError::in_plan([floor, row, length.min(2 * columns)], what));
            }
            for (column, &pair) in characters.as_chunks().0.iter().enumerate() {
                let fault = |(part, what)| LevelError::in_plan([floor, row, 2 * column + part], what);
                let cell = cell(pair, height, floor == 0).map_err(fault)?;
                if cell.ground.is_some_and(|ground| ground >= self.ceiling) {
                    return Err(fault((0, "the floor is as high as the ceiling".into())));
                }
                cells.push(cell);
            }
        }
        // A cell has room for one marker, so one that holds something is as dark as those round it.
        let is_dark = |row: usize, column: usize| {
            row < self.rows && column < self.columns && cells[row * self.columns + column].is_dark
        };
        let is_shaded = |&index: &usize| {
            let row = index / self.columns;
            let column = index % self.columns;
            let beside =
                [(row.wrapping_sub(1), column), (row + 1, column), (row, column.wrapping_sub(1)), (row, column + 1)];
            cells[index].marker.is_some()
                && beside.into_iter().filter(|&(row, column)| is_dark(row, column)).count() >= 2
        };
        let shaded: Vec<_> = (0..cells.len()).filter(is_shaded).collect();
        for index in shaded {
            cells[index].is_dark = true;
        }
        Ok(cells)
    }

    /// Each cell that has a marker, with its floor, row and column.
    pub(crate) fn markers(&self) -> impl Iterator<Item = ([usize; 3], Marker)> {
        self.floors.iter().enumerate().flat_map(move |(floor, (_, cells))| {
            let found = move |(index, cell): (usize, &Cell)| {
                Some(([floor, index / self.columns, index % self.columns], cell.marker?))
            };
            cells.iter().enumerate().filter_map(found)
        })
    }

    pub(crate) fn cell(&self, [floor, row, column]: [usize; 3]) -> Cell {
        self.floors[floor].1[row * self.columns + column]
    }

    /// The height of a cell's ground or, in mid-air, of its floor.
    pub(crate) fn height(&self, place: [usize; 3]) -> f32 {
        self.cell(place).ground.unwrap_or(self.floors[place[0]].0)
    }
}

/// A fault comes with which of the two characters has it.
fn cell([ground, thing]: [char; 2], height: f32, is_lowest: bool) -> Result<Cell, (usize, String)> {
    let mut cell = Cell::default();
    match ground {
        '#' => cell.is_wall = true,
        '.' => cell.ground = Some(height),
        '0'..='9' => cell.ground = Some(height + RISE * f32::from(ground as u8 - b'0')),
        ' ' if is_lowest => return Err((0, "the lowest floor can have no holes; write `.` or `#`".into())),
        ' ' => {}
        _ => return Err((0, format!("{ground:?} is no ground; a cell starts with `.`, `#`, a digit or a space"))),
    }
    cell.marker = match thing {
        _ if thing == ground => return Ok(cell),
        '.' | ' ' => return Ok(cell),
        _ if cell.is_wall => return Err((1, format!("{thing:?} is inside a wall"))),
        '~' => return Ok(Cell { is_dark: true, ..cell }),
        'S' => Some(Marker::Spawn(None)),
        'A'..='D' => Some(Marker::Spawn(Some(thing as u32 - 'A' as u32))),
        'o' => Some(Marker::Crate),
        '|' => Some(Marker::Pillar),
        'x' => Some(Marker::Barrel),
        'n' => Some(Marker::HelperNode),
        _ => Prop::MARKED
            .iter()
            .find(|(own, _)| *own == thing)
            .map(|&(_, prop)| Marker::Prop(prop))
            .or(Pickup::marked(thing).map(Marker::Item)),
    };
    match cell.marker {
        None => {
            Err((1, format!("{thing:?} is no marker; the markers are S A B C D h a b s m r l g o | x c z w d j n ~")))
        }
        Some(Marker::Crate | Marker::Pillar | Marker::Barrel | Marker::Prop(_)) if cell.ground.is_none() => {
            Err((1, format!("{thing:?} has nothing to stand on")))
        }
        Some(_) => Ok(cell),
    }
}
