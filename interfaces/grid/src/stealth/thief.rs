//! The thief, who stands in for a game's human player. It sneaks from one treasure to another, and picks any lock.

use tercel_api::Random;

use super::level::{HIDEOUT, Level, TREASURE};
use crate::compass::Cell;

/// It is caught after so many blows.
const STAMINA: u32 = 12;
const TICKS_A_STEP: i64 = 2;
const STAGGER_TICKS: i64 = 4;
const HIDING_TICKS: i64 = 120;
/// One in so many of its steps makes a noise.
const QUIET_STEPS: u64 = 30;

#[derive(Clone, Debug)]
pub(super) struct Thief {
    /// Absent while it is out of the level.
    pub(super) cell: Option<Cell>,
    pub(super) stolen: i64,
    goal: Cell,
    next_move: i64,
    blows: u32,
}

impl Thief {
    pub(super) fn new(random: &mut Random) -> Self {
        let next_move = 20 + random.below(40) as i64;
        Self { cell: None, stolen: 0, goal: Cell::default(), next_move, blows: 0 }
    }

    /// Returns where it has made a noise, if it has.
    pub(super) fn sneak(&mut self, level: &Level, now: i64, random: &mut Random) -> Option<Cell> {
        if now < self.next_move {
            return None;
        }
        self.next_move = now + TICKS_A_STEP;
        let Some(cell) = self.cell else {
            self.cell = level.map.pick(random, |cell| level.map.at(cell) == HIDEOUT);
            self.goal = self.cell?;
            return None;
        };
        let Some(next) = level.step(cell, self.goal, false).filter(|&next| next != cell) else {
            self.stolen += i64::from(level.map.at(cell) == TREASURE);
            let is_prize = |other| other != cell && [TREASURE, HIDEOUT].contains(&level.map.at(other));
            self.goal = level.map.pick(random, is_prize)?;
            return None;
        };
        self.cell = Some(next);
        (random.below(QUIET_STEPS) == 0).then_some(next)
    }

    /// Takes a blow. Returns whether that has caught it, after which it is out of the level for a while.
    pub(super) fn take_blow(&mut self, now: i64) -> bool {
        self.blows = (self.blows + 1) % STAMINA;
        let is_caught = self.blows == 0;
        self.next_move = now + if is_caught { HIDING_TICKS } else { STAGGER_TICKS };
        self.cell = self.cell.filter(|_| !is_caught);
        is_caught
    }
}
