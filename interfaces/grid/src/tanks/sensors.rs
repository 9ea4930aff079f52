//! What a tank can tell of the world.

use super::{Tank, Tanks};
use crate::compass::{Cell, Direction, Side};

/// How many steps away a tank that moves or turns can be heard.
const EARSHOT: usize = 7;
const WINDOW: usize = 2 * EARSHOT + 1;

impl Tanks {
    /// The first wall or tank in a direction, and how far away it is.
    fn first_block(&self, from: Cell, direction: Direction) -> (Cell, i32) {
        let mut cells = (1..).map(|distance| (from.towards(direction, distance), distance));
        cells.find(|&(cell, _)| self.is_blocked(cell)).expect("a wall runs round the map")
    }

    /// How far the middle of its radar's beam goes: to the first wall or tank, or as far as it is set.
    pub(super) fn radar_distance(&self, tank: &Tank) -> i32 {
        if tank.radar { self.first_block(tank.cell, tank.facing).1.min(tank.radar_setting) } else { 0 }
    }

    /// The cells that a radar shows, each after its distance and its column from the left. The side columns begin
    /// beside the tank, and end one row before the middle one does.
    pub(super) fn radar_cells(&self, tank: &Tank) -> impl Iterator<Item = (i32, i32, Cell)> + use<> {
        let (origin, facing) = (tank.cell, tank.facing);
        (0..self.radar_distance(tank)).flat_map(|row| [(row, 0), (row, 2), (row + 1, 1)]).map(move |(row, column)| {
            (row, column, origin.towards(facing, row).towards(facing.turned(Side::Right), column - 1))
        })
    }

    /// Whether another tank's missile is flying at this one from a direction, with nothing in between.
    pub(super) fn is_incoming(&self, player: usize, from: Direction) -> bool {
        let cell = self.tanks[player].cell;
        self.missiles.iter().any(|missile| {
            let distance = missile.cell.distance(cell);
            missile.owner != player
                && missile.direction == from.turned(Side::Backward)
                && cell.towards(from, distance) == missile.cell
                && distance < self.first_block(cell, from).1
        })
    }

    /// For each direction, whether a radar's waves come from there. They come against the way that the scanner faces,
    /// unless it is right beside this tank.
    pub(super) fn radar_waves(&self, player: usize) -> [bool; 4] {
        let cell = self.tanks[player].cell;
        let mut waves = [false; 4];
        for scanner in self.tanks.iter().filter(|tank| tank.radar) {
            let (x, y) = (cell.x - scanner.cell.x, cell.y - scanner.cell.y);
            let facing = scanner.facing;
            let along = |direction| {
                let step = Cell::default().towards(direction, 1);
                x * step.x + y * step.y
            };
            let ahead = along(facing);
            let right = along(facing.turned(Side::Right));
            let from = match (ahead, right) {
                (0, -1) => Side::Right,
                (0, 1) => Side::Left,
                (1.., -1..=1) => Side::Backward,
                _ => continue,
            };
            waves[facing.turned(from) as usize] |= ahead + right.abs() <= self.radar_distance(scanner);
        }
        waves
    }

    /// The nearest other tank, walls or no walls, and its distance.
    pub(super) fn smell(&self, player: usize) -> Option<(usize, i32)> {
        let cell = self.tanks[player].cell;
        let others = self.tanks.iter().enumerate().filter(|(other, _)| *other != player);
        let nearest = others.min_by_key(|(_, tank)| (tank.cell.distance(cell), tank.random_number.to_bits()));
        nearest.map(|(other, tank)| (other, tank.cell.distance(cell)))
    }

    /// The first step of the shortest way to the nearest tank that has just moved or turned, if that is within earshot.
    pub(super) fn sound(&self, player: usize) -> Option<Side> {
        let tank = &self.tanks[player];
        let is_noisy = |other: &&Tank| {
            (other.moved.is_some() || other.turned) && (1..=EARSHOT as i32).contains(&other.cell.distance(tank.cell))
        };
        if !self.tanks.iter().any(|other| is_noisy(&other)) {
            return None;
        }
        let index = |cell: Cell| {
            (cell.y - tank.cell.y + EARSHOT as i32) as usize * WINDOW + (cell.x - tank.cell.x + EARSHOT as i32) as usize
        };
        let mut seen = [false; WINDOW * WINDOW];
        // A breadth-first queue of (cell, first step, steps). The sides are tried from a random one on, to break ties.
        let mut queue = [(tank.cell, Side::Forward, 0); 2 * EARSHOT * (EARSHOT + 1) + 1];
        let mut sides = Side::ALL;
        sides.rotate_left((tank.random_number * 4.0) as usize);
        seen[index(tank.cell)] = true;
        let (mut next, mut length) = (0, 1);
        while let Some(&(cell, first, steps)) = queue[..length].get(next).filter(|(.., steps)| *steps < EARSHOT) {
            next += 1;
            for side in sides {
                let reached = cell.towards(tank.facing.turned(side), 1);
                let first = if steps == 0 { side } else { first };
                if self.map.is_wall(reached) || std::mem::replace(&mut seen[index(reached)], true) {
                    continue;
                } else if self.tanks.iter().filter(is_noisy).any(|other| other.cell == reached) {
                    return Some(first);
                }
                queue[length] = (reached, first, steps + 1);
                length += 1;
            }
        }
        None
    }
}
