//! Eaters: collect food in a maze.

mod game;
mod links;

use tercel_api::{Events, Random};

use crate::{
    board::{Map, MapError, WALL},
    compass::{Cell, Direction},
};

const NORMAL: u8 = b'.';
const BONUS: u8 = b'*';
const EMPTY: u8 = b'_';
const JUMP_COST: i64 = 5;
const WALL_COST: i64 = 5;

/// One match of Eaters. On its map `.` is food worth 5, `*` is food worth 10 and `_` is empty.
///
/// ```
/// use tercel_api::{Events, Game};
/// use tercel_grid::{Eaters, EatersControls, Map};
///
/// let map = Map::new(&["..*.", ".##.", "...."])?;
/// let mut game = Eaters::new(&map, 2, 1)?;
/// game.advance(&[EatersControls::default(); 2], &mut Events::default());
/// assert_eq!(game.standing(1).name, "blue");
/// # Ok::<(), tercel_grid::MapError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Eaters {
    map: Map,
    /// The map's cells as they are now.
    contents: Vec<u8>,
    /// How many cells still have food.
    food: usize,
    /// Counted from 1.
    clock: i64,
    eaters: Vec<Eater>,
    random: Random,
}

#[derive(Clone, Debug, Default)]
struct Eater {
    cell: Cell,
    facing: Direction,
    score: i64,
    /// Whether it acted, or was moved, in the last tick.
    has_acted: bool,
    /// Drawn each tick, for the `random` sensor.
    random_number: f64,
    eaten: i64,
    jumps: i64,
    collisions: i64,
}

/// What an eater does in one tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct EatersControls {
    motion: Option<Motion>,
    /// Whether it leaves the food where it lands.
    leaves_food: bool,
}

#[derive(Clone, Copy, Debug)]
enum Motion {
    Stay,
    Move(Direction),
    Jump(Direction),
}

impl Eaters {
    /// Puts the eaters on random cells, whose food is lost.
    pub fn new(map: &Map, players: usize, seed: u64) -> Result<Self, MapError> {
        map.check("#.*_", |cell| cell != WALL, players)?;
        let contents: Vec<_> = map.all().map(|cell| map.at(cell)).collect();
        let food = contents.iter().filter(|&&content| value(content) > 0).count();
        let mut game = Self {
            map: map.clone(),
            clock: 1,
            contents,
            food,
            eaters: vec![Eater::default(); players],
            random: Random::new(seed),
        };
        for player in 0..players {
            game.place_at_random(player);
            game.take_food(game.eaters[player].cell);
        }
        game.draw_random_numbers();
        Ok(game)
    }

    fn play_tick(&mut self, controls: &[EatersControls], events: &mut Events) {
        self.clock += 1;
        let players = 0..self.eaters.len();
        for player in players.clone() {
            self.travel(player, controls[player].motion);
        }
        for player in players {
            self.eat(player, controls, events);
        }
        self.collide(controls, events);
        self.draw_random_numbers();
    }

    fn content(&self, cell: Cell) -> u8 {
        self.map.index(cell).map_or(WALL, |index| self.contents[index])
    }

    fn occupant(&self, cell: Cell) -> Option<usize> {
        self.eaters.iter().position(|eater| eater.cell == cell)
    }

    /// Moves an eater to a random free cell.
    fn place_at_random(&mut self, player: usize) {
        let free = self.map.pick(&mut self.random, |cell| self.eaters.iter().all(|eater| eater.cell != cell));
        if let Some(cell) = free {
            self.eaters[player].cell = cell;
        }
    }

    /// Empties a cell, and returns the points for what was there.
    fn take_food(&mut self, cell: Cell) -> i64 {
        let points = self.map.index(cell).map_or(0, |index| value(std::mem::replace(&mut self.contents[index], EMPTY)));
        if points > 0 {
            self.food -= 1;
        }
        points
    }

    fn draw_random_numbers(&mut self) {
        for eater in &mut self.eaters {
            eater.random_number = self.random.fraction();
        }
    }

    /// Moves an eater. A jump that would end in a wall costs only what hitting the wall does.
    fn travel(&mut self, player: usize, motion: Option<Motion>) {
        let eater = &mut self.eaters[player];
        eater.has_acted = motion.is_some();
        let (direction, is_jump) = match motion {
            Some(Motion::Move(direction)) => (direction, false),
            Some(Motion::Jump(direction)) => (direction, true),
            Some(Motion::Stay) | None => return,
        };
        let target = eater.cell.towards(direction, 1 + i32::from(is_jump));
        eater.facing = direction;
        eater.jumps += i64::from(is_jump);
        if self.map.is_wall(target) {
            eater.score -= WALL_COST;
        } else {
            eater.cell = target;
            eater.score -= JUMP_COST * i64::from(is_jump);
        }
    }

    fn eat(&mut self, player: usize, controls: &[EatersControls], events: &mut Events) {
        let points = if controls[player].leaves_food { 0 } else { self.take_food(self.eaters[player].cell) };
        self.eaters[player].score += points;
        self.eaters[player].eaten += i64::from(points > 0);
        if points > 0 && self.food == 0 {
            events.tell(player, "ate the last food");
        }
    }

    /// Eaters on the same cell share their points evenly, if they have any between them. They are scattered, and eat
    /// what they land on.
    fn collide(&mut self, controls: &[EatersControls], events: &mut Events) {
        for player in 0..self.eaters.len() {
            let cell = self.eaters[player].cell;
            if self.eaters.iter().filter(|eater| eater.cell == cell).count() < 2 {
                continue;
            }
            let crowd: Vec<_> = (0..self.eaters.len()).filter(|&other| self.eaters[other].cell == cell).collect();
            for &other in &crowd[1..] {
                events.tell_of(player, "collided with", other);
            }
            let total = crowd.iter().map(|&other| self.eaters[other].score).sum::<i64>();
            for &other in &crowd {
                let eater = &mut self.eaters[other];
                eater.has_acted = true;
                eater.collisions += 1;
                if total > 0 {
                    eater.score = total / crowd.len() as i64;
                }
                self.place_at_random(other);
                self.eat(other, controls, events);
            }
        }
    }
}

fn value(content: u8) -> i64 {
    match content {
        NORMAL => 5,
        BONUS => 10,
        _ => 0,
    }
}
