//! The level: its walls and doors, what can be seen from where, and the ways through it.

use std::collections::VecDeque;

use crate::{
    board::Map,
    compass::{Cell, Direction},
};

pub(super) const DOOR: u8 = b'D';
pub(super) const BELL: u8 = b'!';
pub(super) const HIDEOUT: u8 = b'T';
pub(super) const TREASURE: u8 = b'$';

#[derive(Clone, Debug)]
pub(super) struct Level {
    pub(super) map: Map,
    /// The doors that have been unlocked, each with the tick in which it locks again.
    open_doors: Vec<(Cell, i64)>,
}

impl Level {
    pub(super) fn new(map: &Map) -> Self {
        Self { map: map.clone(), open_doors: Vec::new() }
    }

    pub(super) fn cells(&self, kind: u8) -> impl Iterator<Item = Cell> + Clone {
        self.map.all().filter(move |&cell| self.map.at(cell) == kind)
    }

    pub(super) fn is_locked(&self, cell: Cell) -> bool {
        self.map.at(cell) == DOOR && self.open_doors.iter().all(|&(door, _)| door != cell)
    }

    pub(super) fn unlock(&mut self, door: Cell, until: i64) {
        self.open_doors.push((door, until));
    }

    pub(super) fn lock_doors(&mut self, now: i64) {
        self.open_doors.retain(|&(_, until)| until > now);
    }

    /// Whether no wall or locked door lies between two cells.
    pub(super) fn is_in_line(&self, from: Cell, to: Cell) -> bool {
        let steps = (to.x - from.x).abs().max((to.y - from.y).abs());
        let along =
            |from: i32, to: i32, step: i32| from + (f64::from((to - from) * step) / f64::from(steps)).round() as i32;
        let mut between = (1..steps).map(|step| Cell { x: along(from.x, to.x, step), y: along(from.y, to.y, step) });
        between.all(|cell| !self.map.is_wall(cell) && !self.is_locked(cell))
    }

    /// The next cell on a shortest way, or `None` if there is no way. From the goal itself, that is the goal.
    pub(super) fn step(&self, from: Cell, goal: Cell, avoids_locks: bool) -> Option<Cell> {
        let is_open = |cell| !(self.map.is_wall(cell) || avoids_locks && self.is_locked(cell));
        if from == goal || !is_open(goal) {
            return Some(goal).filter(|_| from == goal);
        }
        let mut is_reached = vec![false; self.map.area()];
        let mut frontier = VecDeque::from([goal]);
        while let Some(cell) = frontier.pop_front() {
            for next in Direction::ALL.map(|direction| cell.towards(direction, 1)) {
                if next == from {
                    return Some(cell);
                } else if is_open(next) && !std::mem::replace(&mut is_reached[self.map.index(next)?], true) {
                    frontier.push_back(next);
                }
            }
        }
        None
    }
}
