//! What a tank can tell of the world.

use super::{Tank, Tanks};
use crate::compass::{Cell, Direction, Side};

/// How many steps away a moving tank can be heard.
const EARSHOT: usize = 7;
const WINDOW: usize = 2 * EARSHOT + 1;

impl Tanks {
    /// The first wall or tank in a direction, and how far away it is.
    fn first_block(&self, from: Cell, direction: Direction) -> (Cell, i32) {
        let mut cells = (1..).map(|distance| (from.towards(direction, distance), distance));
        cells.find(|&(cell, _)| self.is_blocked(cell)).expect("a wall runs round the map")
    }

    /// How many whole rows the radar shows, and the cell beyond them if that is what stopped it.
    pub(super) fn radar_reach(&self, tank: &Tank) -> (i32, Option<Cell>) {
        let (block, distance) = self.first_block(tank.cell, tank.facing);
        if distance <= tank.radar_power { (distance - 1, Some(block)) } else { (tank.radar_power, None) }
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

    /// Whether the radar of a tank in a direction has this one in its centre.
    pub(super) fn is_scanned(&self, player: usize, from: Direction) -> bool {
        let cell = self.tanks[player].cell;
        let mut scanners = self.tanks.iter().filter(|tank| tank.radar && tank.facing == from.turned(Side::Backward));
        scanners.any(|tank| self.radar_reach(tank).1 == Some(cell))
    }

    /// The nearest other tank, walls or no walls, and its distance.
    pub(super) fn smell(&self, player: usize) -> Option<(usize, i32)> {
        let cell = self.tanks[player].cell;
        let others = self.tanks.iter().enumerate().filter(|(other, _)| *other != player);
        let nearest = others.min_by_key(|(_, tank)| (tank.cell.distance(cell), tank.luck.to_bits()));
        nearest.map(|(other, tank)| (other, tank.cell.distance(cell)))
    }

    /// The first step of the shortest way to the nearest tank that has just moved, if that is within earshot.
    pub(super) fn sound(&self, player: usize) -> Option<Side> {
        let tank = &self.tanks[player];
        let is_noisy =
            |other: &&Tank| other.moved.is_some() && (1..=EARSHOT as i32).contains(&other.cell.distance(tank.cell));
        self.tanks.iter().find(is_noisy)?;
        let index = |cell: Cell| {
            (cell.y - tank.cell.y + EARSHOT as i32) as usize * WINDOW + (cell.x - tank.cell.x + EARSHOT as i32) as usize
        };
        let mut seen = [false; WINDOW * WINDOW];
        // A breadth-first queue of (cell, first step, steps). The sides are tried from a random one on, to break ties.
        let mut queue = [(tank.cell, Side::Forward, 0); 2 * EARSHOT * (EARSHOT + 1) + 1];
        let mut sides = Side::ALL;
        sides.rotate_left((tank.luck * 4.0) as usize);
        seen[index(tank.cell)] = true;
        let (mut next, mut length) = (0, 1);
        while let Some(&(cell, first, steps)) = queue[..length].get(next).filter(|(.., steps)| *steps < EARSHOT) {
            next += 1;
            for side in sides {
                let (reached, first) =
                    (cell.towards(tank.facing.turned(side), 1), if steps == 0 { side } else { first });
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
