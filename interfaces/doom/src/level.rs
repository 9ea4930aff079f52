//! A level's sectors and lines, as terrain.

use std::collections::BTreeMap;

use glam::{IVec2, Vec2, Vec3};
use tercel_body::Terrain;

use crate::{METRE, bridge::SourceMap};

/// Half the side of a player's square, less a hair so that one who touches a wall can still leave it.
const HALF_WIDTH: f32 = 15.9 / METRE;
const HEIGHT: f32 = 56.0 / METRE;
const HIGHEST_STEP: f32 = 24.0 / METRE;
/// A door opens to this far below the lowest ceiling beside it.
const LINTEL: f32 = 4.0 / METRE;
/// The side of a block, within which lines are looked up.
const BLOCK: f32 = 4.0;

#[derive(Clone, Debug)]
struct Sector {
    floor: f32,
    ceiling: f32,
    bounds: [Vec2; 2],
    edges: Vec<[Vec2; 2]>,
}

#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub(crate) ends: [Vec2; 2],
    /// The higher floor and the lower ceiling of its two sides. A wall has only one side.
    opening: Option<[f32; 2]>,
    /// How far its floors are apart.
    rise: f32,
    /// Whether it stops a player even so, as a fence does.
    is_blocking: bool,
    is_door: bool,
}

impl Line {
    /// Whether a player cannot cross it, one way or the other.
    pub(crate) fn is_barrier(&self) -> bool {
        self.is_blocking || self.rise > HIGHEST_STEP || self.opening.is_none_or(|[low, high]| high - low < HEIGHT)
    }

    /// The fraction of the way at which a segment crosses it.
    fn crossing(&self, from: Vec2, way: Vec2) -> Option<f32> {
        let offset = self.ends[0] - from;
        let along = self.ends[1] - self.ends[0];
        let [fraction, own] = [offset.perp_dot(along), offset.perp_dot(way)].map(|area| area / way.perp_dot(along));
        ((0.0..=1.0).contains(&fraction) && (0.0..=1.0).contains(&own)).then_some(fraction)
    }

    fn cuts_square(&self, centre: Vec2) -> bool {
        let [one, other] = self.ends.map(|end| end - centre);
        let normal = (other - one).perp();
        one.min(other).max_element() < HALF_WIDTH
            && one.max(other).min_element() > -HALF_WIDTH
            && normal.dot(one).abs() < HALF_WIDTH * normal.abs().element_sum()
    }
}

/// The geometry as it was at the start, with its doors open.
#[derive(Clone, Debug)]
pub(crate) struct Level {
    sectors: Vec<Sector>,
    pub(crate) lines: Vec<Line>,
    pub(crate) bounds: [Vec2; 2],
    /// Row by row, the lines that may pass through each block.
    blocks: Vec<Vec<u32>>,
}

fn bounds(points: impl Iterator<Item = Vec2>) -> [Vec2; 2] {
    points.fold([Vec2::MAX, Vec2::MIN], |[low, high], point| [low.min(point), high.max(point)])
}

impl Level {
    /// The level with these sectors, or `None` if it has no lines.
    pub(crate) fn new(outlines: &[SourceMap]) -> Option<Self> {
        // ViZDoom lists a line under each of its sectors, and does not say that they are one.
        let mut sides = BTreeMap::<[[u32; 2]; 2], (bool, Vec<usize>)>::new();
        for (sector, outline) in outlines.iter().enumerate() {
            for &(from, to, is_blocking) in &outline.lines {
                let ends = [from, to].map(|end| end.map(|along| (along / METRE).to_bits()));
                sides.entry(ends).or_insert((is_blocking, Vec::new())).1.push(sector);
            }
        }
        let empty = |it: &SourceMap| Sector {
            floor: it.floor / METRE,
            ceiling: it.ceiling / METRE,
            bounds: [Vec2::ZERO; 2],
            edges: Vec::new(),
        };
        let mut sectors: Vec<_> = outlines.iter().map(empty).collect();
        let is_shut = |sector: usize| outlines[sector].ceiling <= outlines[sector].floor;
        for door in (0..sectors.len()).filter(|&sector| is_shut(sector)) {
            let beside = sides.values().filter(|(_, own)| own.contains(&door)).flat_map(|(_, own)| own);
            let lowest = beside.filter(|&&it| !is_shut(it)).map(|&it| sectors[it].ceiling).min_by(f32::total_cmp);
            if let Some(lowest) = lowest {
                sectors[door].ceiling = lowest - LINTEL;
            }
        }
        let mut lines = Vec::new();
        // A line with one sector that stops nobody has that sector on both sides.
        for (ends, (is_blocking, own)) in sides.into_iter().filter(|(_, (blocks, own))| *blocks || own.len() > 1) {
            let ends = ends.map(|end| Vec2::from(end.map(f32::from_bits)));
            for &sector in &own {
                sectors[sector].edges.push(ends);
            }
            let front = &sectors[own[0]];
            let back = own.get(1).map(|&back| &sectors[back]);
            lines.push(Line {
                ends,
                opening: back.map(|back| [front.floor.max(back.floor), front.ceiling.min(back.ceiling)]),
                rise: back.map_or(0.0, |back| (front.floor - back.floor).abs()),
                is_blocking,
                is_door: own.len() > 1 && own.iter().any(|&sector| is_shut(sector)),
            });
        }
        for sector in &mut sectors {
            sector.bounds = bounds(sector.edges.iter().flatten().copied());
        }
        let bounds = bounds(lines.iter().flat_map(|line| line.ends));
        (!lines.is_empty()).then(|| Self { sectors, lines, bounds, blocks: Vec::new() }.indexed())
    }

    fn indexed(mut self) -> Self {
        let mut blocks = vec![Vec::new(); (self.block(self.bounds[1]) + 1).element_product() as usize];
        for (number, line) in self.lines.iter().enumerate() {
            for block in self.blocks_over(line.ends) {
                blocks[block].push(number as u32);
            }
        }
        self.blocks = blocks;
        self
    }

    fn block(&self, point: Vec2) -> IVec2 {
        ((point.max(self.bounds[0]).min(self.bounds[1]) - self.bounds[0]) / BLOCK).as_ivec2()
    }

    fn blocks_over(&self, [one, other]: [Vec2; 2]) -> impl Iterator<Item = usize> {
        let [low, high, last] = [one.min(other), one.max(other), self.bounds[1]].map(|point| self.block(point));
        (low.y..=high.y).flat_map(move |row| (low.x..=high.x).map(move |column| (row * (last.x + 1) + column) as usize))
    }

    /// The lines that may meet a rectangle, some of them twice.
    fn lines_over(&self, corners: [Vec2; 2]) -> impl Iterator<Item = &Line> {
        self.blocks_over(corners).flat_map(|block| &self.blocks[block]).map(|&line| &self.lines[line as usize])
    }

    fn sector(&self, point: Vec2) -> Option<&Sector> {
        let is_east = |[from, to]: &&[Vec2; 2]| {
            (from.y > point.y) != (to.y > point.y)
                && point.x < from.x + (to.x - from.x) * (point.y - from.y) / (to.y - from.y)
        };
        let mut near =
            self.sectors.iter().filter(|it| it.bounds[0].cmple(point).all() && it.bounds[1].cmpge(point).all());
        near.find(|sector| sector.edges.iter().filter(is_east).count() % 2 == 1)
    }

    /// The floor under a player who stands here, if there is room for one.
    pub(crate) fn footing(&self, centre: Vec2) -> Option<f32> {
        let mut room = [f32::MIN, f32::MAX];
        for line in self.lines_over([centre - HALF_WIDTH, centre + HALF_WIDTH]).filter(|it| it.cuts_square(centre)) {
            let [low, high] = line.opening.filter(|_| !line.is_blocking)?;
            room = [room[0].max(low), room[1].min(high)];
        }
        let sector = self.sector(centre)?;
        let floor = room[0].max(sector.floor);
        (room[1].min(sector.ceiling) - floor >= HEIGHT).then_some(floor)
    }

    /// Whether the way crosses the face of a door, be it open now or shut.
    pub(crate) fn has_door(&self, from: Vec2, to: Vec2) -> bool {
        self.lines_over([from, to]).any(|line| line.is_door && line.crossing(from, to - from).is_some())
    }
}

impl Terrain for Level {
    fn ray(&self, from: Vec3, to: Vec3) -> Option<f32> {
        let start = from.truncate();
        let way = (to - from).truncate();
        let stop = |line: &Line| {
            let fraction = line.crossing(start, way)?;
            let height = from.lerp(to, fraction).z;
            line.opening.is_none_or(|[low, high]| height < low || height > high).then_some(fraction)
        };
        // A block's length at a time, so that a long ray looks only at what it passes. No level is 1,000 blocks across.
        let pieces = (way.length() / BLOCK).ceil().clamp(1.0, 1000.0);
        let at_a_line = (0..pieces as u32).find_map(|piece| {
            let [near, far] = [piece, piece + 1].map(|end| end as f32 / pieces);
            let stops = self.lines_over([start + way * near, start + way * far]).filter_map(stop);
            stops.filter(|&fraction| fraction <= far).min_by(f32::total_cmp)
        });
        // It may have met a floor or a ceiling before that, in the sector where it ends.
        let end = from.lerp(to, at_a_line.map_or(1.0, |fraction| 0.999 * fraction));
        let plane = self.sector(end.truncate()).map(|sector| end.z.max(sector.floor).min(sector.ceiling));
        let met = plane.filter(|&plane| plane != end.z).map(|plane| (plane - from.z) / (to.z - from.z));
        met.filter(|fraction| (0.0..=at_a_line.unwrap_or(1.0)).contains(fraction)).or(at_a_line)
    }

    fn step(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        self.footing(to.truncate()).filter(|floor| floor - from.z <= HIGHEST_STEP).map(|floor| to.with_z(floor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rooms of 4 by 4 metres in a row along x, each with its floor and ceiling in Doom's units.
    fn row(rooms: &[[f32; 2]], fence: Option<usize>) -> Level {
        let outline = |(room, &[floor, ceiling]): (usize, &[f32; 2])| {
            let across = |at: usize| {
                let x = 128.0 * at as f32;
                ([x, 0.0], [x, 128.0], at == 0 || at == rooms.len() || fence == Some(at))
            };
            let along = |y| ([128.0 * room as f32, y], [128.0 * (room + 1) as f32, y], true);
            SourceMap { floor, ceiling, lines: vec![across(room), across(room + 1), along(0.0), along(128.0)] }
        };
        Level::new(&rooms.iter().enumerate().map(outline).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn a_player_climbs_24_units_and_no_more_and_needs_headroom() {
        let level = row(&[[0.0, 128.0], [24.0, 128.0], [49.0, 128.0], [49.0, 100.0]], None);
        let step = |x: f32, z: f32| level.step(Vec3::new(x - 0.5, 2.0, z), Vec3::new(x, 2.0, z)).map(|end| end.z);
        assert_eq!(
            [step(3.4, 0.0), step(3.6, 0.0), step(7.6, 0.75), step(11.6, 1.6)],
            [Some(0.0), Some(0.75), None, None]
        );
        assert_eq!([step(0.4, 0.0), step(-3.0, 0.0), step(f32::NAN, 0.0)], [None; 3]);
    }

    #[test]
    fn rays_pass_fences_and_stop_at_walls_ledges_and_floors() {
        let level = row(&[[0.0, 128.0], [0.0, 128.0], [64.0, 128.0]], Some(1));
        let ray = |x, z| level.ray(Vec3::new(2.0, 2.0, 1.0), Vec3::new(x, 2.0, z));
        assert_eq!([ray(6.0, 1.0), ray(10.0, 1.0), ray(10.0, 3.0)], [None, Some(0.75), None]);
        assert_eq!([ray(-2.0, 1.0), ray(6.0, -1.0)], [Some(0.5); 2]);
        assert_eq!(level.footing(Vec2::new(4.0, 2.0)), None);
    }

    #[test]
    fn a_shut_door_is_a_way_through() {
        let level = row(&[[0.0, 128.0], [0.0, 0.0], [0.0, 96.0]], None);
        assert_eq!(level.footing(Vec2::new(6.0, 2.0)), Some(0.0));
        assert!(level.has_door(Vec2::new(3.0, 2.0), Vec2::new(5.0, 2.0)));
        assert!(!level.has_door(Vec2::new(1.0, 2.0), Vec2::new(3.0, 2.0)));
    }
}
