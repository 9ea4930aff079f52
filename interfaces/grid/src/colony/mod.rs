//! A colony: villagers take jobs from one board, make what those need, and ask one another for help.
//!
//! The game has no AI. It does not even keep two villagers from one job, but only counts how often that happens.

mod game;
mod land;
mod links;
mod recipes;

use serde::Serialize;
use tercel_api::{Events, Random, World};

pub use self::recipes::{ColonyError, Ingredient, Recipe};
use self::{
    land::{Land, NEIGHBOURS},
    recipes::Table,
};
use crate::compass::Cell;

const BUILDING_TICKS: u32 = 24;
const HELPED_BUILDING_TICKS: u32 = 4;
const HELPING_TICKS: u32 = 4;
const EATING_TICKS: u32 = 3;
/// For so long after it has asked, a villager can be helped by the one that it has asked.
const PLEA_TICKS: i64 = 30;
/// A tool breaks in one of so many uses.
const TOOL_USES: u64 = 6;

/// The colony game. Its land grows with its number of villagers.
///
/// ```
/// use tercel_api::Game;
/// use tercel_grid::{Colony, Ingredient, Recipe};
///
/// let (name, makes, site) = ("chop".into(), "wood".into(), "forest".into());
/// let chop = Recipe { name, makes, count: 1, uses: Vec::new(), tool: None, site, time: 4 };
/// let game = Colony::new(&[chop], &[Ingredient { item: "wood".into(), count: 2 }], 10, 20, 7)?;
/// assert_eq!(game.standing(9).name, "villager-10");
/// # Ok::<(), tercel_grid::ColonyError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Colony {
    table: Table,
    land: Land,
    world: World,
    clock: i64,
    villagers: Vec<Villager>,
    neighbours: Vec<[Option<u32>; NEIGHBOURS]>,
    /// How often a villager has claimed a job that another has claimed in the same tick.
    double_claims: u64,
    random: Random,
}

#[derive(Clone, Debug, Default)]
struct Villager {
    cell: Cell,
    /// By item, how many it has.
    bag: Vec<u32>,
    /// For its trait of that name.
    kindness: f64,
    claim: Option<i64>,
    /// What it did in the last tick, and for how many ticks in a row it has done that.
    task: Option<(Task, u32)>,
    /// Whom it has asked for help, and the tick until which that stands.
    plea: Option<(usize, i64)>,
    /// Whether it has had help since it last built.
    has_help: bool,
    pay: i64,
    built: i64,
    helped: i64,
    meals: i64,
}

/// Work that takes a villager several ticks, and that it starts again if it breaks off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Task {
    /// By a recipe's place in the table.
    Make(usize),
    Build(i64),
    Help(usize),
    /// By an item's number.
    Eat(usize),
}

#[derive(Clone, Copy, Debug)]
enum Order {
    Walk(Cell),
    Work(Task),
}

/// What a villager does in one tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct ColonyControls {
    order: Option<Order>,
    claim: Option<i64>,
    asks: Option<usize>,
}

/// The values of the events `plea` and `favour`: who it comes from, and where that one is.
#[derive(Serialize)]
struct Sender {
    from: usize,
    x: i32,
    y: i32,
}

impl Villager {
    /// For how many ticks it will have worked at a task, if it does so in this one.
    fn progress(&self, task: Task) -> u32 {
        1 + self.task.filter(|&(own, _)| own == task).map_or(0, |(_, ticks)| ticks)
    }
}

impl Colony {
    /// The board always has so many `jobs`, each of which asks for one of the `wants`.
    pub fn new(
        recipes: &[Recipe],
        wants: &[Ingredient],
        villagers: usize,
        jobs: usize,
        seed: u64,
    ) -> Result<Self, ColonyError> {
        let (table, mut random) = (Table::new(recipes)?, Random::new(seed));
        wants.iter().try_for_each(|want| table.check_is_made("wants", &want.item))?;
        let too_large = || {
            ColonyError::new("jobs_each", format!("{villagers} villagers and {jobs} jobs are too many for one world"))
        };
        if jobs.saturating_add(villagers) > World::MAX_SIZE {
            return Err(too_large());
        }
        let mut land = Land::new(villagers, &table, wants, &mut random);
        (0..jobs).for_each(|_| land.post_job(&mut random));
        let villager = |_| Villager {
            cell: land.random_cell(&mut random),
            bag: vec![0; table.items.len()],
            kindness: random.below(11) as f64 / 10.0,
            ..Villager::default()
        };
        let villagers = (0..villagers).map(villager).collect();
        let world = land.world(&table).map_err(|_| too_large())?;
        let mut game =
            Self { table, land, world, clock: 1, villagers, neighbours: Vec::new(), double_claims: 0, random };
        game.find_neighbours();
        Ok(game)
    }

    /// The id of the job that a villager claimed in the last tick.
    pub fn claim(&self, player: usize) -> Option<i64> {
        self.villagers[player].claim
    }

    /// How many of an item a villager has.
    pub fn stock(&self, player: usize, item: &str) -> u32 {
        self.table.item(item).map_or(0, |item| self.villagers[player].bag[item])
    }

    /// How many ticks a task takes a villager, or else why it cannot be done.
    fn duration(&self, player: usize, task: Task) -> Result<u32, &'static str> {
        let villager = &self.villagers[player];
        let check = |holds: bool, reason| if holds { Ok(()) } else { Err(reason) };
        match task {
            Task::Make(recipe) => {
                let Recipe { uses, tool, site, time, .. } = &self.table.recipes[recipe];
                check(self.land.has_site(villager.cell, site), "far")?;
                check(tool.iter().all(|tool| self.stock(player, tool) > 0), "no-tool")?;
                check(uses.iter().all(|it| self.stock(player, &it.item) >= it.count), "lacking").map(|()| *time)
            }
            Task::Build(job) => {
                let job = self.land.jobs.get(&job).ok_or("gone")?;
                check(villager.cell == Cell { x: job.x, y: job.y }, "far")?;
                check(self.stock(player, &job.item) >= job.count, "lacking")?;
                Ok(if villager.has_help { HELPED_BUILDING_TICKS } else { BUILDING_TICKS })
            }
            Task::Help(other) => {
                let other = self.villagers.get(other).ok_or("gone")?;
                check(other.plea.is_some_and(|(asked, until)| asked == player && self.clock <= until), "late")?;
                check(villager.cell.squared_distance(other.cell) <= 2, "far").map(|()| HELPING_TICKS)
            }
            Task::Eat(item) => check(villager.bag[item] > 0, "lacking").map(|()| EATING_TICKS),
        }
    }

    fn play_tick(&mut self, controls: &[ColonyControls], events: &mut Events) {
        let mut claims = Vec::from_iter(controls.iter().filter_map(|it| it.claim));
        claims.sort_unstable();
        self.double_claims += claims.windows(2).filter(|pair| pair[0] == pair[1]).count() as u64;
        let mut has_board_changed = false;
        for (player, &ColonyControls { order, claim, asks }) in controls.iter().enumerate() {
            let villager = &mut self.villagers[player];
            villager.claim = claim;
            villager.task =
                if let Some(Order::Work(task)) = order { Some((task, villager.progress(task))) } else { None };
            if let Some(Order::Walk(next)) = order {
                villager.cell = next;
            }
            if let Some((task, ticks)) = villager.task
                && self.duration(player, task).is_ok_and(|duration| ticks >= duration)
            {
                self.finish(player, task, events);
                has_board_changed |= matches!(task, Task::Build(_));
            }
            if let Some(asked) = asks {
                self.villagers[player].plea = Some((asked, self.clock + PLEA_TICKS));
                events.tell_of(player, "asked", asked);
                events.send(asked, "plea", &self.sender(player));
            }
        }
        if has_board_changed {
            self.world = self.land.world(&self.table).expect("it is as large as it was");
        }
        self.clock += 1;
        self.find_neighbours();
    }

    fn finish(&mut self, player: usize, task: Task, events: &mut Events) {
        let (table, villager) = (&self.table, &mut self.villagers[player]);
        let item = |name: &str| table.item(name).expect("each item has been checked");
        villager.task = None;
        match task {
            Task::Make(recipe) => {
                let recipe = &table.recipes[recipe];
                recipe.uses.iter().for_each(|it| villager.bag[item(&it.item)] -= it.count);
                if let Some(tool) = recipe.tool.as_ref().filter(|_| self.random.below(TOOL_USES) == 0) {
                    villager.bag[item(tool)] = villager.bag[item(tool)].saturating_sub(1);
                }
                villager.bag[item(&recipe.makes)] = villager.bag[item(&recipe.makes)].saturating_add(recipe.count);
            }
            Task::Build(job) => {
                let Some(job) = self.land.jobs.remove(&job) else { return };
                villager.bag[item(&job.item)] -= job.count;
                (villager.plea, villager.has_help) = (None, false);
                villager.pay += job.pay;
                villager.built += 1;
                self.land.post_job(&mut self.random);
                events.tell(player, "built");
            }
            Task::Help(other) => {
                villager.helped += 1;
                (self.villagers[other].plea, self.villagers[other].has_help) = (None, true);
                events.tell(player, "helped");
                events.tell_of(other, "was helped by", player);
                events.send(other, "favour", &self.sender(player));
            }
            Task::Eat(item) => {
                villager.bag[item] -= 1;
                villager.meals += 1;
            }
        }
    }

    fn sender(&self, player: usize) -> Sender {
        Sender { from: player, x: self.villagers[player].cell.x, y: self.villagers[player].cell.y }
    }

    fn find_neighbours(&mut self) {
        self.neighbours = self.land.neighbours(&Vec::from_iter(self.villagers.iter().map(|villager| villager.cell)));
    }
}
