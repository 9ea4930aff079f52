//! A level made ready to play: its solid boxes, its light, its navigation graph, and where its things are.
//!
//! On a stage that has been built, a player can get from every start to every item and back.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use parry3d::bounding_volume::Aabb;
use tercel_body::{Agility, Build, Graph, Keys, Link, Terrain};

use crate::{
    devices::Devices,
    grid::Grid,
    items::Pickup,
    level::{
        Level, LevelError,
        layout::{CELL, Cell, Layout, Marker, Prop, centre},
    },
    movement::Movement,
    solids::{Solids, bounds},
    terrain::Ground,
};

/// The thickness of an upper floor.
const SLAB: f32 = 0.3;
/// Half the width of a crate, and its height, which hides one who crouches.
pub(crate) const CRATE: [f32; 2] = [0.7, 1.2];
/// The radius and height of a barrel, and of a piece of furniture.
pub(crate) const BARREL: [f32; 2] = [0.4, 1.1];
pub(crate) const FURNITURE: [f32; 2] = [0.6, 0.8];
/// Half the width of a pillar.
pub(crate) const PILLAR: f32 = 0.6;
/// The light in a dark cell.
const DARK_LIGHT: f32 = 0.15;
/// How far above its cell a flyer finds an item, or starts.
const HOVER: f32 = 1.0;
const MAX_CELLS: usize = 1 << 20;
const MAX_WAYPOINTS: usize = 2_000_000;

/// A level made ready for one way of moving. Building it is slow, so matches share it.
///
/// ```
/// use tercel_arena::{Level, Movement, Stage};
///
/// let open = Level::new(&[".S.....h"]);
/// let stage = Stage::new(&open, Movement::Foot, 1)?;
/// assert_eq!(stage.places().map(|(name, _)| name).collect::<Vec<_>>(), ["start", "health"]);
///
/// let walled_off = Level::new(&[".S..##.h"]);
/// assert!(Stage::new(&walled_off, Movement::Foot, 1).is_err());
/// # Ok::<(), tercel_arena::LevelError>(())
/// ```
#[derive(Debug)]
pub struct Stage {
    pub(crate) layout: Layout,
    /// How many times the level repeats, each way.
    pub(crate) tiles: usize,
    pub(crate) movement: Movement,
    pub(crate) solids: Solids,
    graph: Option<Arc<Graph>>,
    /// The starts, each with the team that it is kept for.
    pub(crate) spawns: Vec<(Vec3, Option<u32>)>,
    pub(crate) items: Vec<(Vec3, Pickup)>,
    pub(crate) item_grid: Grid,
    pub(crate) barrels: Vec<Vec3>,
    pub(crate) barrel_grid: Grid,
    pub(crate) props: Vec<(Vec3, Prop)>,
    pub(crate) prop_grid: Grid,
    helper_nodes: Arc<[Vec3]>,
    /// A flyer has no use for any, so its stage has none.
    pub(crate) devices: Devices,
    /// The doors, all shut.
    pub(crate) resting_movers: Vec<Aabb>,
    /// The links that the devices make, if routes do more than walk.
    links: Option<Arc<[Link]>>,
}

/// Joins equal cells into few rectangles, each given as its value and its south-western and north-eastern corners.
pub(crate) fn rectangles<T: Copy + PartialEq>(
    layout: &Layout,
    value: impl Fn(usize) -> Option<T>,
) -> Vec<(T, [Vec2; 2])> {
    let (columns, mut found) = (layout.columns, Vec::new());
    let mut left: Vec<_> = (0..layout.rows * columns).map(value).collect();
    for index in 0..left.len() {
        let (Some(value), row, column) = (left[index], index / columns, index % columns) else { continue };
        let width = left[index..index - column + columns].iter().take_while(|&&other| other == Some(value)).count();
        let span = |below: usize| below * columns + column..below * columns + column + width;
        let depth =
            (row..layout.rows).take_while(|&below| left[span(below)].iter().all(|&other| other == Some(value))).count();
        for below in row..row + depth {
            left[span(below)].fill(None);
        }
        found.push((
            value,
            [centre(row + depth - 1, column) - CELL / 2.0, centre(row, column + width - 1) + CELL / 2.0],
        ));
    }
    found
}

/// The solids of one tile, without what surrounds the level.
fn boxes(layout: &Layout) -> Vec<Aabb> {
    let mut boxes = Vec::new();
    for (floor, (height, cells)) in layout.floors.iter().enumerate() {
        let bottom = if floor == 0 { -1.0 } else { height - SLAB };
        let top =
            |cell: Cell| if cell.is_wall { Some(layout.ceiling) } else { cell.ground.filter(|&ground| ground > 0.0) };
        let solids = rectangles(layout, |index| top(cells[index])).into_iter();
        boxes.extend(solids.map(|(top, [low, high])| Aabb::new(low.extend(bottom), high.extend(top))));
    }
    for (place, marker) in layout.markers() {
        let foot = centre(place[1], place[2]).extend(layout.height(place));
        let above = (place[0] + 1..layout.floors.len())
            .find(|&floor| layout.cell([floor, place[1], place[2]]).ground.is_some());
        let roof = above.map_or(layout.ceiling, |floor| layout.floors[floor].0).max(foot.z);
        match marker {
            Marker::Crate => boxes.push(bounds(foot, CRATE[0], CRATE[1])),
            Marker::Pillar => boxes.push(bounds(foot, PILLAR, roof - foot.z)),
            _ => {}
        }
    }
    boxes
}

impl Stage {
    /// Lays a level out `tiles` times each way, builds its navigation graph, and checks that a player can get everywhere and back.
    pub fn new(level: &Level, movement: Movement, tiles: usize) -> Result<Arc<Self>, LevelError> {
        let layout = Layout::new(level)?;
        let tiles = tiles.max(1);
        let too_large = || {
            let room = format!("{MAX_CELLS} cells in all, and in flight {MAX_WAYPOINTS} cubes of {CELL} m");
            LevelError::in_field("floors", format!("the level is too large: it may have {room}"))
        };
        let cells = tiles.saturating_mul(tiles).saturating_mul(layout.rows * layout.columns);
        let layers = if movement == Movement::Flight { (layout.ceiling / CELL).ceil() as usize } else { 1 };
        if cells > MAX_CELLS || cells * layers > MAX_WAYPOINTS {
            return Err(too_large());
        }
        if tiles > 1 && !level.devices.is_empty() {
            return Err(LevelError::in_field("devices", "a level that has devices cannot be repeated"));
        }
        let devices = Devices::new(level, &layout)?;
        let mut stage = Self::lay_out(layout, movement, tiles);
        if movement == Movement::Foot && (level.jumps || !level.devices.is_empty()) {
            stage.resting_movers = devices.doors.iter().map(|door| door.bounds).collect();
            stage.devices = devices;
            stage.links = Some(stage.devices.links(|place| stage.step(place, place) == Some(place)).into());
        }
        if stage.spawns.is_empty() {
            return Err(LevelError::in_floor(
                0,
                "plan",
                "a level needs a place to start: write `S` as a cell's second character",
            ));
        }
        let build = stage.build();
        let starts = stage.spawns.iter().map(|&(spawn, _)| spawn);
        let graph = Graph::survey(&stage, &build, starts, MAX_WAYPOINTS).ok_or_else(too_large)?;
        stage.check_connected(&graph)?;
        if stage.helper_nodes.is_empty() {
            stage.helper_nodes = graph.corners().into();
        }
        stage.graph = Some(Arc::new(graph));
        Ok(Arc::new(stage))
    }

    /// The opposite corners of the boxes that it is built of, for making a map of it for another game.
    pub fn solids(&self) -> impl Iterator<Item = [Vec3; 2]> {
        self.solids.boxes.iter().map(|solid| [solid.mins, solid.maxs])
    }

    /// Where players start, named `start`, and where its items are, each with its `classname`.
    pub fn places(&self) -> impl Iterator<Item = (&'static str, Vec3)> {
        let items = self.items.iter().map(|&(place, pickup)| (pickup.describe(self.movement.guns()).1, place));
        self.spawns.iter().map(|&(place, _)| ("start", place)).chain(items)
    }

    fn lay_out(layout: Layout, movement: Movement, tiles: usize) -> Self {
        let offsets: Vec<_> = offsets(&layout, tiles).map(|offset| offset.extend(0.0)).collect();
        let tile = boxes(&layout);
        let [low, high] = extent(&layout, tiles);
        let boxes: Vec<_> = offsets
            .iter()
            .flat_map(|&by| tile.iter().map(move |solid| Aabb::new(solid.mins + by, solid.maxs + by)))
            .collect();
        let mut spawns = Vec::new();
        let mut items = Vec::new();
        let mut barrels = Vec::new();
        let mut props = Vec::new();
        let mut helper_nodes = Vec::new();
        let markers: Vec<_> = layout.markers().collect();
        for (&by, &(place, marker)) in offsets.iter().flat_map(|by| markers.iter().map(move |marker| (by, marker))) {
            match marker {
                Marker::Spawn(team) => spawns.push((spot(&layout, movement, place) + by, team)),
                Marker::Item(pickup) => items.push((spot(&layout, movement, place) + by, pickup)),
                Marker::Barrel => barrels.push(spot(&layout, Movement::Foot, place) + by),
                Marker::Prop(prop) => props.push((spot(&layout, Movement::Foot, place) + by, prop)),
                Marker::HelperNode => helper_nodes.push(spot(&layout, movement, place) + by),
                Marker::Crate | Marker::Pillar => {}
            }
        }
        let [mut item_grid, mut barrel_grid, mut prop_grid] = [(); 3].map(|()| Grid::new([low, high]));
        prop_grid.fill(props.iter().map(|&(position, _)| position));
        item_grid.fill(items.iter().map(|&(position, _)| position));
        barrel_grid.fill(barrels.iter().copied());
        let solids = Solids::new(boxes, Aabb::new(low.extend(0.0), high.extend(layout.ceiling)));
        let helper_nodes = helper_nodes.into();
        Self {
            layout,
            tiles,
            movement,
            solids,
            graph: None,
            spawns,
            items,
            item_grid,
            barrels,
            barrel_grid,
            props,
            prop_grid,
            helper_nodes,
            devices: Devices::default(),
            resting_movers: Vec::new(),
            links: None,
        }
    }

    fn check_connected(&self, graph: &Graph) -> Result<(), LevelError> {
        let mut marked: Vec<_> =
            self.layout.markers().filter(|(_, marker)| matches!(marker, Marker::Spawn(_) | Marker::Item(_))).collect();
        marked.sort_by_key(|(_, marker)| !matches!(marker, Marker::Spawn(_)));
        let places: Vec<_> = marked.iter().map(|&(place, _)| spot(&self.layout, self.movement, place)).collect();
        let fault =
            |[floor, row, column]: [usize; 3], what| Err(LevelError::in_plan([floor, row, 2 * column + 1], what));
        let [radius, height] = self.movement.size();
        let is_in_air = |(place, _): &([usize; 3], Marker)| {
            self.movement == Movement::Foot && self.layout.cell(*place).ground.is_none()
        };
        if let Some(index) = marked.iter().position(is_in_air) {
            fault(marked[index].0, "this is in mid-air, where only a flyer can go")
        } else if let Some(index) = places.iter().position(|&place| !self.solids.is_free(bounds(place, radius, height)))
        {
            fault(marked[index].0, "there is no room here for a player")
        } else if let Some(place) = graph.first_cut_off(self, &self.build(), &places) {
            let cell =
                places.iter().position(|&marked| marked == place).map_or(self.cell_at(place), |index| marked[index].0);
            let advice = match self.devices.has_links() {
                false => "",
                true => {
                    "; each device leads only one way, and a lift or a ladder must have ground as high as its `top` beside it"
                }
            };
            fault(cell, &format!("a player cannot get from the first start to here, or cannot get back{advice}"))
        } else {
            Ok(())
        }
    }

    /// The floor, row and column of what a place is in or above.
    fn cell_at(&self, place: Vec3) -> [usize; 3] {
        let layout = &self.layout;
        let [row, column] = [(-place.y, layout.rows), (place.x, layout.columns)]
            .map(|(along, cells)| ((along / CELL + 0.5) as u32 % cells as u32) as usize);
        let is_there = |&floor: &usize| {
            let cell = layout.cell([floor, row, column]);
            layout.floors[floor].0 <= place.z && (cell.is_dark || cell.ground.is_some())
        };
        [(0..layout.floors.len()).rfind(is_there).unwrap_or(0), row, column]
    }

    /// Where a player is in a cell of the lowest floor, if there is room for one.
    pub(crate) fn standing_room(&self, row: usize, column: usize) -> Option<Vec3> {
        let [radius, height] = self.movement.size();
        let place = (row < self.layout.rows && column < self.layout.columns)
            .then(|| spot(&self.layout, self.movement, [0, row, column]));
        place.filter(|&place| self.solids.is_free(bounds(place, radius, height)))
    }

    /// Whether the team of this number has a start that is its own or is common.
    pub fn has_start_for(&self, team: u32) -> bool {
        self.spawns.iter().any(|(_, owner)| owner.is_none_or(|owner| owner == team))
    }

    /// What its players are like.
    pub fn build(&self) -> Build {
        let mut build = self.movement.build();
        build.graph = self.graph.clone();
        build.helper_nodes = self.helper_nodes.clone();
        if let Some(links) = &self.links {
            build.agility = Some(Agility::default());
            build.keys |= Keys::UP | Keys::DOWN;
            build.links = links.clone();
        }
        build
    }

    /// It as terrain, with these doors shut and lifts up.
    #[inline(always)]
    pub(crate) fn ground<'a>(&'a self, movers: &'a [Aabb]) -> Ground<'a> {
        Ground { solids: &self.solids, devices: &self.devices, movement: self.movement, movers }
    }

    /// The south-western and north-eastern corners.
    pub(crate) fn extent(&self) -> [Vec2; 2] {
        extent(&self.layout, self.tiles)
    }

    /// Where each tile is.
    pub(crate) fn offsets(&self) -> impl Iterator<Item = Vec2> {
        offsets(&self.layout, self.tiles)
    }
}

fn offsets(layout: &Layout, tiles: usize) -> impl Iterator<Item = Vec2> {
    (0..tiles * tiles).map(move |tile| centre(tile / tiles * layout.rows, tile % tiles * layout.columns))
}

fn extent(layout: &Layout, tiles: usize) -> [Vec2; 2] {
    [centre(tiles * layout.rows - 1, 0) - CELL / 2.0, centre(0, tiles * layout.columns - 1) + CELL / 2.0]
}

/// Where a player is in a cell.
fn spot(layout: &Layout, movement: Movement, place: [usize; 3]) -> Vec3 {
    centre(place[1], place[2]).extend(layout.height(place) + if movement == Movement::Flight { HOVER } else { 0.0 })
}

/// With its doors shut and its lifts down.
impl Terrain for Stage {
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        self.ground(&self.resting_movers).ray(from, to)
    }

    /// A survey keeps off the lifts, which would carry a passer-by up.
    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        let is_off_lifts = |end: &Vec3| !self.devices.lifts.iter().any(|lift| Devices::is_on(lift.foot, *end, 0.0));
        self.ground(&self.resting_movers).step(from, to).filter(is_off_lifts)
    }

    fn has_room(&self, from: Vec3, to: Vec3) -> bool {
        self.ground(&self.resting_movers).has_room(from, to)
    }

    fn is_water(&self, at: Vec3) -> bool {
        self.devices.is_water(at)
    }

    fn is_ladder(&self, from: Vec3, to: Vec3) -> bool {
        self.ground(&self.resting_movers).is_ladder(from, to)
    }

    fn light(&self, at: Vec3) -> f32 {
        if self.layout.cell(self.cell_at(at)).is_dark { DARK_LIGHT } else { 1.0 }
    }
}
