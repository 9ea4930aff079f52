//! A stealth level: guards walk their routes, and a thief tries to get past them.
//!
//! The game has no AI but the thief's. What it reports of a guard, it has from where that guard went and what it did there.

mod game;
mod level;
mod links;
mod thief;

use serde::{Deserialize, Serialize};
use tercel_api::{Events, Random, World};

use self::{
    level::{BELL, HIDEOUT, Level},
    thief::Thief,
};
use crate::{
    board::{Map, MapError, WALL},
    compass::{Cell, Direction, Side},
};

/// How many cells a guard sees, and hears a noise across.
const SIGHT: f64 = 7.0;
const HEARING: f64 = 9.0;
/// Within this distance a guard can strike, and notices the thief behind it.
const REACH: f64 = 1.5;
const OPEN_TICKS: i64 = 40;

/// One match of the stealth game. On its map `.` is floor, `D` a locked door, `!` the alarm bell, `T` where the thief
/// comes in and `$` what it is after.
///
/// ```
/// use tercel_api::Game;
/// use tercel_grid::{Beat, Map, Stealth};
///
/// let map = Map::new(&["T..#..$", "!..D..."])?;
/// let game = Stealth::new(&map, &[Beat { route: vec![(2, 2), (6, 2)], has_key: true }], 1, 7)?;
/// assert_eq!(game.guard(0), (2, 2));
/// # Ok::<(), tercel_grid::MapError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Stealth {
    level: Level,
    world: World,
    clock: i64,
    guards: Vec<Guard>,
    thief: Thief,
    random: Random,
}

/// What one guard is given.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Beat {
    /// The cells that it is to walk to in turn, as `(x, y)` from `(1, 1)` at the top left. It starts on the first.
    pub route: Vec<(i32, i32)>,
    /// Whether it can unlock doors.
    #[serde(default)]
    pub has_key: bool,
}

#[derive(Clone, Debug)]
struct Guard {
    cell: Cell,
    facing: Direction,
    route: Vec<Cell>,
    has_key: bool,
    /// How quickly it is to calm down, for its trait `calm`.
    calm: f64,
    /// The place in its route of the waypoint after the last that it has reached.
    next_waypoint: usize,
    /// Whether it has turned to other things since then.
    is_diverted: bool,
    /// What it did in the last tick, and for how many ticks in a row it has done that.
    task: Option<(Task, u32)>,
    blows: i64,
    catches: i64,
}

/// Work that takes a guard several ticks, and that it starts again if it breaks off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Task {
    Unlock(Cell),
    Look,
    Ring(Cell),
    Strike,
}

#[derive(Clone, Copy, Debug)]
enum Order {
    Walk { goal: Cell, next: Cell },
    Face(Cell),
    Work(Task),
}

/// What a guard does in one tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct StealthControls(Option<Order>);

/// The values of the events `noise` and `alarm`, and the place of the bell.
#[derive(Serialize)]
struct Place {
    x: i32,
    y: i32,
}

#[derive(Serialize)]
struct Shared {
    bell: Option<Place>,
}

impl Task {
    fn ticks(self) -> u32 {
        match self {
            Self::Unlock(_) => 4,
            Self::Look => 8,
            Self::Ring(_) | Self::Strike => 3,
        }
    }
}

impl Guard {
    /// For how many ticks it will have worked at a task, if it does so in this one.
    fn progress(&self, task: Task) -> u32 {
        1 + self.task.filter(|&(own, _)| own == task).map_or(0, |(_, ticks)| ticks)
    }

    fn face(&mut self, cell: Cell) {
        let nearest = Direction::ALL.into_iter().min_by_key(|&way| self.cell.towards(way, 1).squared_distance(cell));
        self.facing = nearest.filter(|_| cell != self.cell).unwrap_or(self.facing);
    }

    /// Returns whether it has come to the very waypoint that it was making for when it was diverted.
    fn walk(&mut self, goal: Cell, next: Cell) -> bool {
        self.face(next);
        self.cell = next;
        let is_on_course = self.route[self.next_waypoint] == goal;
        let waypoint =
            if is_on_course { Some(self.next_waypoint) } else { self.route.iter().position(|&it| it == goal) };
        self.is_diverted |= waypoint.is_none();
        let Some(reached) = waypoint.filter(|_| next == goal) else { return false };
        self.next_waypoint = (reached + 1) % self.route.len();
        std::mem::take(&mut self.is_diverted) && is_on_course
    }
}

impl Stealth {
    /// Gives the guards the beats in turn, which repeat if there are more guards.
    pub fn new(map: &Map, beats: &[Beat], guards: usize, seed: u64) -> Result<Self, MapError> {
        map.check("#.D!T$", |cell| cell != WALL, guards)?;
        let (level, mut random) = (Level::new(map), Random::new(seed));
        if level.cells(HIDEOUT).next().is_none() {
            return Err(MapError::new("the map needs a `T`, where the thief comes in".into()));
        } else if beats.is_empty() || beats.iter().any(|beat| beat.route.is_empty()) {
            return Err(MapError::new("there must be a beat, and each needs a waypoint in its route".into()));
        } else if let Some((x, y)) = beats.iter().flat_map(|it| &it.route).find(|&&(x, y)| map.is_wall(Cell { x, y })) {
            return Err(MapError::new(format!("the waypoint ({x}, {y}) is in a wall or off the map")));
        }
        let guard = |beat: &Beat| {
            let route = Vec::from_iter(beat.route.iter().map(|&(x, y)| Cell { x, y }));
            Guard {
                cell: route[0],
                facing: Direction::South,
                route,
                has_key: beat.has_key,
                calm: 0.5 + random.below(6) as f64 / 10.0,
                next_waypoint: 0,
                is_diverted: false,
                task: None,
                blows: 0,
                catches: 0,
            }
        };
        let guards = beats.iter().cycle().take(guards).map(guard).collect();
        let bell = level.cells(BELL).next().map(|Cell { x, y }| Place { x, y });
        let world = World::of(&Shared { bell }).expect("it has only numbers");
        Ok(Self { level, world, clock: 1, guards, thief: Thief::new(&mut random), random })
    }

    /// Where a guard is.
    pub fn guard(&self, player: usize) -> (i32, i32) {
        (self.guards[player].cell.x, self.guards[player].cell.y)
    }

    /// Whether a guard swung at the thief in the last tick.
    pub fn is_striking(&self, player: usize) -> bool {
        matches!(self.guards[player].task, Some((Task::Strike, _)))
    }

    /// How far away a guard sees the thief, if it does.
    pub fn sighting(&self, player: usize) -> Option<f64> {
        let (guard, thief) = (&self.guards[player], self.thief.cell?);
        let distance = guard.cell.straight_distance(thief);
        let ahead = Cell::default().towards(guard.facing, 1);
        let is_in_front = ahead.x * (thief.x - guard.cell.x) + ahead.y * (thief.y - guard.cell.y) > 0;
        let is_in_view = distance <= REACH || distance <= SIGHT && is_in_front;
        (is_in_view && self.level.is_in_line(guard.cell, thief)).then_some(distance)
    }

    fn play_tick(&mut self, controls: &[StealthControls], events: &mut Events) {
        self.clock += 1;
        for (player, StealthControls(order)) in controls.iter().enumerate() {
            let guard = &mut self.guards[player];
            guard.task = if let Some(Order::Work(task)) = *order { Some((task, guard.progress(task))) } else { None };
            match *order {
                Some(Order::Walk { goal, next }) if guard.walk(goal, next) => events.tell(player, "resumed patrol"),
                Some(Order::Face(cell)) => guard.face(cell),
                Some(Order::Work(task)) => self.work(player, task, events),
                _ => {}
            }
        }
        self.level.lock_doors(self.clock);
        if let Some(cell) = self.thief.sneak(&self.level, self.clock, &mut self.random) {
            let hearers = self.guards.iter().enumerate().filter(|(_, it)| it.cell.straight_distance(cell) <= HEARING);
            hearers.for_each(|(player, _)| events.send(player, "noise", &Place { x: cell.x, y: cell.y }));
        }
    }

    fn work(&mut self, player: usize, task: Task, events: &mut Events) {
        let guard = &mut self.guards[player];
        guard.is_diverted |= !matches!(task, Task::Unlock(_));
        if task == Task::Look {
            guard.facing = guard.facing.turned(Side::Right);
        }
        let Some((_, ticks)) = guard.task.as_mut().filter(|(_, ticks)| *ticks >= task.ticks()) else { return };
        *ticks = 0;
        match task {
            Task::Unlock(door) => {
                self.level.unlock(door, self.clock + OPEN_TICKS);
                events.tell(player, "unlocked");
            }
            Task::Look => events.tell(player, "searched"),
            Task::Ring(Cell { x, y }) => {
                events.tell(player, "alarm");
                (0..self.guards.len()).for_each(|hearer| events.send(hearer, "alarm", &Place { x, y }));
            }
            Task::Strike if self.thief.cell.is_some_and(|thief| guard.cell.straight_distance(thief) <= REACH) => {
                guard.blows += 1;
                if self.thief.take_blow(self.clock) {
                    guard.catches += 1;
                    events.tell(player, "caught the thief");
                }
            }
            Task::Strike => {}
        }
    }
}
