//! TankSoar: tanks with radar, shields and missiles.

mod driving;
mod links;
mod rules;
mod sensors;

use tercel_api::{Command, Draw, Events, Game, Picture, Random, Scene, Senses, Standing, Status, Until, Vocabulary};

use crate::{
    board::{COLOURS, Map, MapError},
    compass::{Cell, Direction, Side},
};

const OPEN: u8 = b'.';
const HEALTH_CHARGER: u8 = b'H';
const ENERGY_CHARGER: u8 = b'E';
const MAX_RADAR: i32 = 14;

/// One match of TankSoar. On its map `.` is open ground, `H` recharges health and `E` recharges energy.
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
    luck: f64,
    /// A bit for each tank that has hit or rammed it in this tick and left it with no health.
    killers: u8,
    record: Record,
}

/// What outlasts a tank's death.
#[derive(Clone, Copy, Debug, Default)]
struct Record {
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

impl Game for Tanks {
    type Controls = TanksControls;

    fn vocabulary(&self) -> Vocabulary {
        links::vocabulary()
    }

    fn players(&self) -> usize {
        self.tanks.len()
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        links::sense(self, player, senses);
    }

    fn command(&self, _player: usize, command: Command, controls: &mut TanksControls) -> Status {
        links::obey(command, controls).map_or(Status::Error, |()| Status::Complete)
    }

    fn advance(&mut self, controls: &[TanksControls], events: &mut Events) {
        if !self.is_won {
            self.play_tick(controls, events);
        }
    }

    fn until(&self) -> Until {
        Until::Output
    }

    fn is_playing(&self, _player: usize) -> bool {
        !self.is_won
    }

    fn standing(&self, player: usize) -> Standing {
        let Record { score, shots, hits, kills, deaths } = self.tanks[player].record;
        Standing::new(COLOURS[player].0, score as f64).with([
            ("kills", kills),
            ("deaths", deaths),
            ("hits", hits),
            ("shots", shots),
        ])
    }

    fn score(&self, player: usize) -> f64 {
        self.tanks[player].record.score as f64
    }

    fn map(&self, scene: &mut Scene) {
        self.map.paint(scene);
        for (charger, colour) in [(HEALTH_CHARGER, 0x7A3050), (ENERGY_CHARGER, 0x1F6673)] {
            let cells = self.map.all().filter(|&cell| self.map.at(cell) == charger);
            cells.for_each(|cell| scene.rectangle(cell.centre().map(|it| it - 0.4), [0.8; 2], colour));
        }
    }

    fn scene(&self, scene: &mut Scene) {
        self.packs.iter().for_each(|pack| scene.disc(pack.centre(), 0.18, 0xC9A878));
        for (player, tank) in self.tanks.iter().enumerate() {
            if tank.radar {
                let far = self.radar_distance(tank) as f32 - 0.5;
                let corners = [(-0.5, -1.5), (far, -1.5), (far, 1.5), (-0.5, 1.5)];
                scene.sight(player, &corners.map(|(ahead, right)| tank.cell.offset(tank.facing, ahead, right)));
            }
            if tank.shields {
                scene.disc(tank.cell.centre(), 0.52, 0xD8ECFF);
            }
            scene.body(player, tank.cell.centre(), tank.facing.vector(), 0.4, COLOURS[player].2);
        }
        for Missile { cell, direction, owner, .. } in &self.missiles {
            scene.line(cell.offset(*direction, -0.3, 0.0), cell.offset(*direction, 0.3, 0.0), COLOURS[*owner].2);
        }
    }
}

impl Draw for Tanks {
    fn draw(&self) -> Picture {
        self.map.draw(|cell| {
            let missile = self.missiles.iter().find(|missile| missile.cell == cell);
            match (self.occupant(cell).map(|player| (player, &self.tanks[player])), missile, self.map.at(cell)) {
                (Some((player, tank)), ..) if tank.shields => {
                    (["^)", ">)", "v)", "(<"][tank.facing as usize], COLOURS[player].1)
                }
                (Some((player, tank)), ..) => (["/\\", "=>", "\\/", "<="][tank.facing as usize], COLOURS[player].1),
                (_, Some(missile), _) => (["| ", "--"][missile.direction as usize % 2], COLOURS[missile.owner].1),
                (.., HEALTH_CHARGER) => ("H ", 204),
                (.., ENERGY_CHARGER) => ("E ", 45),
                _ if self.packs.contains(&cell) => ("m ", 180),
                _ => ("  ", 0),
            }
        })
    }
}
