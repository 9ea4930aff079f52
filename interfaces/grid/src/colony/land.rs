//! The colony's land: its sites, its board of jobs, and who stands near whom.

use std::collections::BTreeMap;

use serde::Serialize;
use tercel_api::{Random, World};

use super::recipes::{Ingredient, Recipe, Table};
use crate::compass::Cell;

/// The land has about so many cells for each villager.
const CELLS_EACH: usize = 64;
/// There is a site of each kind in every square of this side.
const DISTRICT: i32 = 24;
/// A villager senses at most so many others, within this distance.
pub(super) const NEIGHBOURS: usize = 3;
const EARSHOT: i32 = 8;

#[derive(Clone, Debug, Serialize)]
pub(super) struct Job {
    pub(super) id: i64,
    pub(super) x: i32,
    pub(super) y: i32,
    pub(super) item: String,
    pub(super) count: u32,
    pub(super) pay: i64,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Site {
    id: usize,
    pub(super) kind: String,
    pub(super) x: i32,
    pub(super) y: i32,
}

#[derive(Serialize)]
struct Shared<'a> {
    job: Vec<&'a Job>,
    site: &'a [Site],
    recipe: &'a [Recipe],
}

#[derive(Clone, Debug)]
pub(super) struct Land {
    pub(super) side: i32,
    /// District by district, one of each kind.
    pub(super) sites: Vec<Site>,
    /// By their ids.
    pub(super) jobs: BTreeMap<i64, Job>,
    /// What a job may ask for.
    wants: Vec<Ingredient>,
    last_id: i64,
}

impl Land {
    pub(super) fn new(villagers: usize, table: &Table, wants: &[Ingredient], random: &mut Random) -> Self {
        let districts = ((villagers * CELLS_EACH).isqrt() as i32 + DISTRICT / 2) / DISTRICT;
        let side = districts.max(1) * DISTRICT;
        let mut sites = Vec::new();
        for district in 0..(side / DISTRICT).pow(2) {
            let corner = [district % (side / DISTRICT), district / (side / DISTRICT)].map(|it| it * DISTRICT);
            for kind in &table.site_kinds {
                let [x, y] = corner.map(|it| it + 1 + random.below(DISTRICT as u64) as i32);
                sites.push(Site { id: sites.len(), kind: kind.clone(), x, y });
            }
        }
        Self { side, sites, jobs: BTreeMap::new(), wants: wants.into(), last_id: 0 }
    }

    pub(super) fn random_cell(&self, random: &mut Random) -> Cell {
        let [x, y] = [(); 2].map(|()| 1 + random.below(self.side as u64) as i32);
        Cell { x, y }
    }

    pub(super) fn contains(&self, cell: Cell) -> bool {
        [cell.x, cell.y].iter().all(|it| (1..=self.side).contains(it))
    }

    pub(super) fn has_site(&self, cell: Cell, kind: &str) -> bool {
        let districts = self.side / DISTRICT;
        let district = (cell.y - 1) / DISTRICT * districts + (cell.x - 1) / DISTRICT;
        let kinds = self.sites.len() / districts.pow(2) as usize;
        let own = &self.sites[district as usize * kinds..][..kinds];
        own.iter().any(|site| (site.x, site.y) == (cell.x, cell.y) && site.kind == kind)
    }

    pub(super) fn post_job(&mut self, random: &mut Random) {
        let (Cell { x, y }, Some(want)) = (self.random_cell(random), random.pick(&self.wants)) else { return };
        self.last_id += 1;
        let pay = 5 + random.below(10) as i64;
        self.jobs.insert(self.last_id, Job { id: self.last_id, x, y, item: want.item.clone(), count: want.count, pay });
    }

    /// The error is that there is too much of it.
    pub(super) fn world(&self, table: &Table) -> Result<World, tercel_api::ValueError> {
        World::of(&Shared { job: self.jobs.values().collect(), site: &self.sites, recipe: &table.recipes })
    }

    /// For each of these places, the nearest others that are within earshot, by their indices.
    pub(super) fn neighbours(&self, places: &[Cell]) -> Vec<[Option<u32>; NEIGHBOURS]> {
        let columns = self.side / EARSHOT + 3;
        let square = |cell: Cell| (cell.y / EARSHOT + 1) * columns + cell.x / EARSHOT + 1;
        let mut squares = vec![Vec::new(); columns.pow(2) as usize];
        (0..).zip(places).for_each(|(index, &cell)| squares[square(cell) as usize].push((index, cell)));
        let mut near = Vec::new();
        let around = |(own, &cell): (u32, &Cell)| {
            near.clear();
            for offset in [-columns, 0, columns].into_iter().flat_map(|row| row - 1..=row + 1) {
                let others = squares[(square(cell) + offset) as usize].iter().filter(|&&(other, _)| other != own);
                near.extend(others.map(|&(other, place)| (cell.squared_distance(place), other)));
            }
            near.retain(|&(distance, _)| distance <= i64::from(EARSHOT).pow(2));
            near.sort_unstable();
            std::array::from_fn(|rank| near.get(rank).map(|&(_, other)| other))
        };
        (0..).zip(places).map(around).collect()
    }
}
