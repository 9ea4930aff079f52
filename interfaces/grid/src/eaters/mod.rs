//! Eaters: collect food in a maze.

mod links;

use tercel_api::{Command, Draw, Events, Game, Picture, Random, Scene, Senses, Standing, Status, Until, Vocabulary};

use crate::{
    board::{COLOURS, Map, MapError, WALL},
    compass::{Cell, Direction},
};

const NORMAL: u8 = b'.';
const BONUS: u8 = b'*';
const EMPTY: u8 = b'_';
const JUMP_COST: i64 = 5;
const WALL_COST: i64 = 5;

/// One match of Eaters. On its map `.` is food worth 5, `*` is food worth 10 and `_` is empty.
#[derive(Clone, Debug)]
pub struct Eaters {
    map: Map,
    /// The map's cells as they are now.
    contents: Vec<u8>,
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
    stirred: bool,
    /// Drawn each tick, for the `random` sensor.
    luck: f64,
    eaten: i64,
    jumps: i64,
    collisions: i64,
}

/// What an eater does in one tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct EatersControls {
    motion: Option<Motion>,
    /// Whether it leaves the food where it lands.
    fasts: bool,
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
            game.scatter(player);
            game.take_food(game.eaters[player].cell);
        }
        game.draw_luck();
        Ok(game)
    }

    fn content(&self, cell: Cell) -> u8 {
        self.map.index(cell).map_or(WALL, |index| self.contents[index])
    }

    fn occupant(&self, cell: Cell) -> Option<usize> {
        self.eaters.iter().position(|eater| eater.cell == cell)
    }

    /// Moves an eater to a random free cell.
    fn scatter(&mut self, player: usize) {
        let free = self.map.pick(&mut self.random, |cell| self.eaters.iter().all(|eater| eater.cell != cell));
        self.eaters[player].cell = free.unwrap_or(self.eaters[player].cell);
    }

    /// Returns the points for what was there.
    fn take_food(&mut self, cell: Cell) -> i64 {
        let points = self.map.index(cell).map_or(0, |index| value(std::mem::replace(&mut self.contents[index], EMPTY)));
        self.food -= usize::from(points > 0);
        points
    }

    fn draw_luck(&mut self) {
        self.eaters.iter_mut().for_each(|eater| eater.luck = self.random.fraction());
    }

    /// A jump that would end in a wall costs only what hitting the wall does.
    fn travel(&mut self, player: usize, motion: Option<Motion>) {
        let eater = &mut self.eaters[player];
        eater.stirred = motion.is_some();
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
        let points = if controls[player].fasts { 0 } else { self.take_food(self.eaters[player].cell) };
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
            crowd[1..].iter().for_each(|&other| events.tell_of(player, "collided with", other));
            let total = crowd.iter().map(|&other| self.eaters[other].score).sum::<i64>();
            for &other in &crowd {
                let eater = &mut self.eaters[other];
                (eater.stirred, eater.collisions) = (true, eater.collisions + 1);
                if total > 0 {
                    eater.score = total / crowd.len() as i64;
                }
                self.scatter(other);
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

impl Game for Eaters {
    type Controls = EatersControls;

    fn vocabulary(&self) -> Vocabulary {
        links::vocabulary()
    }

    fn players(&self) -> usize {
        self.eaters.len()
    }

    fn sense(&self, player: usize, senses: &mut Senses) {
        links::sense(self, player, senses);
    }

    fn command(&self, _player: usize, command: Command, controls: &mut EatersControls) -> Status {
        links::obey(command, controls).map_or(Status::Error, |()| Status::Complete)
    }

    fn advance(&mut self, controls: &[EatersControls], events: &mut Events) {
        self.clock += 1;
        let players = 0..self.eaters.len();
        players.clone().for_each(|player| self.travel(player, controls[player].motion));
        players.for_each(|player| self.eat(player, controls, events));
        self.collide(controls, events);
        self.draw_luck();
    }

    fn until(&self) -> Until {
        Until::Output
    }

    fn is_playing(&self, _player: usize) -> bool {
        self.food > 0
    }

    fn standing(&self, player: usize) -> Standing {
        let eater = &self.eaters[player];
        Standing::new(COLOURS[player].0, eater.score as f64).with([
            ("eaten", eater.eaten),
            ("jumps", eater.jumps),
            ("collisions", eater.collisions),
        ])
    }

    fn score(&self, player: usize) -> f64 {
        self.eaters[player].score as f64
    }

    fn map(&self, scene: &mut Scene) {
        self.map.paint(scene);
    }

    fn scene(&self, scene: &mut Scene) {
        for (food, radius, colour) in [(NORMAL, 0.1, 0x7FB2E5), (BONUS, 0.18, 0xE8897A)] {
            scene.dots([1.0; 2], (&self.contents, self.map.width()), |&it| it == food, radius, colour);
        }
        let far = links::REACH as f32 + 0.5;
        for (player, Eater { cell, facing, .. }) in self.eaters.iter().enumerate() {
            let corners = [(-far, -far), (far, -far), (far, far), (-far, far)];
            scene.sight(player, &corners.map(|(ahead, right)| cell.offset(*facing, ahead, right)));
            scene.body(player, cell.centre(), facing.vector(), 0.4, COLOURS[player].2);
        }
    }
}

impl Draw for Eaters {
    fn draw(&self) -> Picture {
        self.map.draw(|cell| match (self.occupant(cell), self.content(cell)) {
            (Some(player), _) => (["\\/", "@<", "/\\", ">@"][self.eaters[player].facing as usize], COLOURS[player].1),
            (_, NORMAL) => ("· ", 75),
            (_, BONUS) => ("* ", 203),
            _ => ("  ", 0),
        })
    }
}
