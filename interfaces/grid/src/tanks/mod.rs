//! TankSoar: tanks with radar, shields and missiles. This file has the state of a match, and `rules.rs` the order of a tick.

mod driving;
mod game;
mod links;
mod rules;
mod sensors;

use tercel_api::Random;

use crate::{
    board::{Map, MapError},
    compass::{Cell, Direction, Side},
};

const OPEN: u8 = b'.';
const HEALTH_CHARGER: u8 = b'H';
const ENERGY_CHARGER: u8 = b'E';
const MAX_RADAR: i32 = 14;

/// One match of TankSoar. On its map `.` is open ground, `H` recharges health and `E` recharges energy.
///
/// ```
/// use tercel_api::Game;
/// use tercel_grid::{Map, Tanks};
///
/// let map = Map::new(&["...E", ".##.", "H..."])?;
/// let game = Tanks::new(&map, 2, 1)?.with_winning_score(20);
/// assert!(game.vocabulary().commands.contains_key("fire"));
/// # Ok::<(), tercel_grid::MapError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tanks {
    map: Map,
    tanks: Vec<Tank>,
    missiles: Vec<Missile>,
    packs: Vec<Cell>,
    /// Counted from 1.
    clock: i64,
    ticks_without_fire: u32,
    winning_score: i64,
    is_won: bool,
    random: Random,
}

#[derive(Clone, Debug, Default)]
struct Tank {
    cell: Cell,
    facing: Direction,
    health: i32,
    energy: i32,
    missiles: i32,
    shields: bool,
    radar: bool,
    radar_setting: i32,
    /// The way that it moved in the last tick.
    moved: Option<Direction>,
    /// Whether it turned in the last tick.
    turned: bool,
    /// Flips after a tick in which it has moved, turned or started again, so that all on its radar is sensed anew.
    view: bool,
    resurrected: bool,
    /// Drawn each tick, for the `random` sensor and to break ties in smell and sound.
    random_number: f64,
    /// A bit for each tank that has hit or rammed it in this tick and left it with no health.
    killers: u8,
    stats: Stats,
}

/// What outlasts a tank's death.
#[derive(Clone, Copy, Debug, Default)]
struct Stats {
    score: i64,
    shots: i64,
    hits: i64,
    kills: i64,
    deaths: i64,
}

#[derive(Clone, Copy, Debug)]
struct Missile {
    cell: Cell,
    direction: Direction,
    owner: usize,
    age: u32,
}

#[derive(Clone, Copy, Debug)]
enum Motion {
    Stay,
    Move(Side),
    Rotate(Side),
}

/// What a tank does in one tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct TanksControls {
    motion: Option<Motion>,
    fire: bool,
    radar: Option<bool>,
    radar_setting: Option<i32>,
    shields: Option<bool>,
}

impl Tanks {
    /// The tutorial's score for winning.
    pub const WINNING_SCORE: i64 = 50;

    /// Puts the tanks on random open cells.
    pub fn new(map: &Map, players: usize, seed: u64) -> Result<Self, MapError> {
        map.check("#.HE", |cell| cell == OPEN, players)?;
        let mut game = Self {
            map: map.clone(),
            tanks: vec![Tank { radar_setting: 1, ..Tank::default() }; players],
            missiles: Vec::new(),
            packs: Vec::new(),
            clock: 1,
            ticks_without_fire: 0,
            winning_score: Self::WINNING_SCORE,
            is_won: false,
            random: Random::new(seed),
        };
        game.start();
        Ok(game)
    }

    /// Changes the score that ends the match.
    #[must_use]
    pub fn with_winning_score(self, winning_score: i64) -> Self {
        Self { winning_score, ..self }
    }

    fn occupant(&self, cell: Cell) -> Option<usize> {
        self.tanks.iter().position(|tank| tank.cell == cell)
    }

    fn is_blocked(&self, cell: Cell) -> bool {
        self.map.is_wall(cell) || self.occupant(cell).is_some()
    }
}
