//! Where the tanks' moves take them, and what their collisions cost.

use super::{Motion, Tanks, TanksControls};
use crate::{board::COLOURS, compass::Cell};

const BUMP_DAMAGE: i32 = 100;

impl Tanks {
    /// Tanks move at the same moment. One that meets a wall or another tank stays where it was.
    pub(super) fn drive(&mut self, controls: &[TanksControls]) {
        let mut targets = [Cell::default(); COLOURS.len()];
        for ((tank, controls), target) in self.tanks.iter_mut().zip(controls).zip(&mut targets) {
            tank.moved =
                if let Some(Motion::Move(side)) = controls.motion { Some(tank.facing.turned(side)) } else { None };
            *target = tank.moved.map_or(tank.cell, |direction| tank.cell.towards(direction, 1));
            if self.map.is_wall(*target) {
                *target = tank.cell;
                tank.moved = None;
                tank.health -= BUMP_DAMAGE;
            }
        }
        let targets = &mut targets[..self.tanks.len()];
        self.collide_head_on(targets);
        self.collide_over_cells(targets);
        for (tank, &mut target) in self.tanks.iter_mut().zip(targets) {
            if tank.moved.is_some() {
                tank.cell = target;
            }
        }
    }

    /// Two tanks cannot change places.
    fn collide_head_on(&mut self, targets: &mut [Cell]) {
        for player in 0..targets.len() {
            if let Some(other) = self.occupant(targets[player])
                && other != player
                && targets[other] == self.tanks[player].cell
            {
                for (one, another) in [(player, other), (other, player)] {
                    targets[one] = self.tanks[one].cell;
                    self.tanks[one].moved = None;
                    self.ram(one, 1 << another);
                }
            }
        }
    }

    /// All the tanks that claim one cell collide there. A tank that is stopped claims its own cell too, and so it
    /// collides with any that were following it.
    fn collide_over_cells(&mut self, targets: &[Cell]) {
        let is_stopped = |game: &Self, player: &usize| {
            game.tanks[*player].moved.is_some() && game.rivals(*player, targets[*player], targets) != 0
        };
        while let Some(player) = (0..targets.len()).find(|player| is_stopped(self, player)) {
            self.tanks[player].moved = None;
        }
        for (player, &target) in targets.iter().enumerate() {
            let tank = &self.tanks[player];
            let cell = tank.cell;
            let was_stopped = tank.moved.is_none() && cell != target;
            self.ram(player, self.rivals(player, target, targets));
            if was_stopped {
                self.ram(player, self.rivals(player, cell, targets));
            }
        }
    }

    /// The other tanks that are bound for a cell or stay on it, with a bit for each.
    fn rivals(&self, player: usize, cell: Cell, targets: &[Cell]) -> u8 {
        let claims = |other: &usize| {
            targets[*other] == cell || self.tanks[*other].moved.is_none() && self.tanks[*other].cell == cell
        };
        (0..targets.len()).filter(|&other| other != player).filter(claims).map(|other| 1 << other).sum()
    }

    fn ram(&mut self, player: usize, rammers: u8) {
        if rammers != 0 {
            self.wound(player, BUMP_DAMAGE * rammers.count_ones() as i32, rammers);
        }
    }
}
