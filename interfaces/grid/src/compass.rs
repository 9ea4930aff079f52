//! Directions on a grid, and cells.

use tercel_api::{Command, Point, Senses};

/// A cell. The top left one inside the outer wall is (1, 1), and y grows to the south.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cell {
    pub(crate) x: i32,
    pub(crate) y: i32,
}

impl Cell {
    pub(crate) fn towards(self, direction: Direction, steps: i32) -> Self {
        let (x, y) = [(0, -1), (1, 0), (0, 1), (-1, 0)][direction as usize];
        Self { x: self.x + x * steps, y: self.y + y * steps }
    }

    pub(crate) fn centre(self) -> Point {
        [self.x as f32, self.y as f32]
    }

    /// The point that lies so far ahead of its centre, and so far to the right, for someone facing this way.
    pub(crate) fn offset(self, facing: Direction, ahead: f32, right: f32) -> Point {
        let [x, y] = self.centre();
        let [dx, dy] = facing.vector();
        [x + dx * ahead - dy * right, y + dy * ahead + dx * right]
    }

    /// The Manhattan distance.
    pub(crate) fn distance(self, other: Self) -> i32 {
        (self.x - other.x).abs() + (self.y - other.y).abs()
    }

    pub(crate) fn squared_distance(self, other: Self) -> i64 {
        let (x, y) = (i64::from(self.x) - i64::from(other.x), i64::from(self.y) - i64::from(other.y));
        x * x + y * y
    }

    pub(crate) fn straight_distance(self, other: Self) -> f64 {
        (self.squared_distance(other) as f64).sqrt()
    }

    /// The cell that a command's `x` and `y` name. One that is far off any map is brought nearer, and is still off it.
    pub(crate) fn of_command(command: Command) -> Option<Self> {
        const FAR: f64 = 1e6;
        let coordinate = |name| Some(command.get(name)?.as_number()?.clamp(-FAR, FAR) as i32);
        Some(Self { x: coordinate("x")?, y: coordinate("y")? })
    }

    /// Senses it as an `x` and a `y`.
    pub(crate) fn write(self, senses: &mut Senses) {
        senses.set("x", i64::from(self.x)).set("y", i64::from(self.y));
    }
}

/// Clockwise from north.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Direction {
    #[default]
    North,
    East,
    South,
    West,
}

impl Direction {
    pub(crate) const ALL: [Self; 4] = [Self::North, Self::East, Self::South, Self::West];
    pub(crate) const NAMES: [&str; 4] = ["north", "east", "south", "west"];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|direction| direction.name() == name)
    }

    pub(crate) fn vector(self) -> Point {
        Cell::default().towards(self, 1).centre()
    }

    /// The direction that lies on `side` of someone facing this way.
    pub(crate) fn turned(self, side: Side) -> Self {
        Self::ALL[(self as usize + side as usize) % 4]
    }
}

/// Clockwise from straight ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Forward,
    Right,
    Backward,
    Left,
}

impl Side {
    pub(crate) const ALL: [Self; 4] = [Self::Forward, Self::Right, Self::Backward, Self::Left];
    pub(crate) const NAMES: [&str; 4] = ["forward", "right", "backward", "left"];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|side| side.name() == name)
    }
}
