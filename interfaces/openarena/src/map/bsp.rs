//! Reads a map's entities, brushes and curved patches from its BSP file.

use tercel_body::Vec3;
use tercel_quake::{Bounds, METRE, MapEntity, parse_entities};

use super::solids::{Plane, Solid, Solids};

/// The lumps, each with its number and the size of its records.
const ENTITIES: (usize, usize) = (0, 1);
const SHADERS: (usize, usize) = (1, 72);
const PLANES: (usize, usize) = (2, 16);
const MODELS: (usize, usize) = (7, 40);
const BRUSHES: (usize, usize) = (8, 12);
const BRUSH_SIDES: (usize, usize) = (9, 8);
const VERTICES: (usize, usize) = (10, 44);
const SURFACES: (usize, usize) = (13, 104);
/// The kind of surface that is a curved patch. The others are only drawn.
const PATCH: usize = 2;
/// For collisions the game halves a curve until no piece is this far from straight.
const FLAT: f32 = 16.0 / METRE;
const MAX_PIECES: usize = 16;

#[derive(Debug)]
pub(crate) struct Map {
    pub(crate) entities: Vec<MapEntity>,
    /// The first is the world, and the rest are movers and triggers.
    pub(crate) models: Vec<(Bounds, Solids)>,
}

/// Some bytes of the file. Whatever is not within them is `None`.
#[derive(Clone, Copy)]
struct Record<'a>(&'a [u8]);

impl<'a> Record<'a> {
    fn integer(self, word: usize) -> Option<i32> {
        self.0.as_chunks().0.get(word).map(|&bytes| i32::from_le_bytes(bytes))
    }

    fn index(self, word: usize) -> Option<usize> {
        self.integer(word)?.try_into().ok()
    }

    /// A first index and a count.
    fn range(self, word: usize) -> Option<std::ops::Range<usize>> {
        Some(self.index(word)?..self.index(word)? + self.index(word + 1)?)
    }

    fn float(self, word: usize) -> Option<f32> {
        self.integer(word).map(|bits| f32::from_bits(bits.cast_unsigned()))
    }

    fn vector(self, word: usize) -> Option<Vec3> {
        Some(Vec3::new(self.float(word)?, self.float(word + 1)?, self.float(word + 2)?))
    }

    fn lump(self, (number, _): (usize, usize)) -> Option<&'a [u8]> {
        self.0.get(self.range(2 + 2 * number)?)
    }

    fn record(self, lump: (usize, usize), index: usize) -> Option<Self> {
        self.lump(lump)?.chunks_exact(lump.1).nth(index).map(Self)
    }

    fn contents(self, shader: usize) -> Option<i32> {
        self.record(SHADERS, shader)?.integer(17)
    }

    /// A brush's first six sides are those of its bounds: the low and the high of each axis.
    fn brush(self, index: usize) -> Option<Solid> {
        let brush = self.record(BRUSHES, index)?;
        let plane = |side| {
            let plane = self.record(PLANES, self.record(BRUSH_SIDES, side)?.index(0)?)?;
            Some(Plane { normal: plane.vector(0)?, distance: plane.float(3)? / METRE })
        };
        let planes: Box<[_]> = brush.range(0)?.map(plane).collect::<Option<_>>()?;
        let [west, east, south, north, bottom, top] = planes.first_chunk()?.map(|plane| plane.distance);
        let bounds = [-Vec3::new(west, south, bottom), Vec3::new(east, north, top)];
        Some(Solid { bounds, contents: self.contents(brush.index(2)?)?, planes })
    }

    /// The triangles of a surface, if it is a patch.
    fn patch(self, index: usize) -> Option<Vec<Solid>> {
        let surface = self.record(SURFACES, index)?;
        if surface.index(2)? != PATCH {
            return Some(Vec::new());
        }
        let (contents, width) = (self.contents(surface.index(0)?)?, surface.index(24).filter(|&width| width > 0)?);
        let vertex = |index| Some(self.record(VERTICES, index)?.vector(0)? / METRE);
        let controls: Vec<_> = surface.range(3)?.map(vertex).collect::<Option<_>>()?;
        let rows: Vec<_> = controls.chunks_exact(width).map(<[_]>::to_vec).collect();
        let grid = curve_columns(&curve_columns(&rows));
        let quads = grid.windows(2).flat_map(|rows| rows[0].windows(2).zip(rows[1].windows(2)));
        let triangles = quads.flat_map(|(near, far)| [[near[0], near[1], far[1]], [near[0], far[1], far[0]]]);
        Some(triangles.filter_map(|corners| Solid::triangle(corners, contents)).collect())
    }

    fn model(self, model: Self) -> Option<(Bounds, Solids)> {
        let mut solids: Vec<_> = model.range(8)?.map(|brush| self.brush(brush)).collect::<Option<_>>()?;
        for surface in model.range(6)? {
            solids.extend(self.patch(surface)?);
        }
        Some(([model.vector(0)? / METRE, model.vector(3)? / METRE], Solids::new(solids)))
    }
}

/// Takes each row of a grid for a chain of quadratic curves, and returns the columns of the points along those.
fn curve_columns(rows: &[Vec<Vec3>]) -> Vec<Vec<Vec3>> {
    let width = rows.first().map_or(0, Vec::len);
    let mut columns = Vec::from_iter((width > 0).then(|| rows.iter().map(|row| row[0]).collect()));
    for first in (0..width.saturating_sub(2)).step_by(2) {
        let bend = |row: &Vec<Vec3>| row[first + 1].distance(row[first].midpoint(row[first + 2])) / 2.0;
        let sharpest = rows.iter().map(bend).fold(0.0, f32::max);
        // Halving a curve quarters its bend.
        let pieces = ((sharpest / FLAT).sqrt() as usize + 1).min(MAX_PIECES).next_power_of_two();
        for share in (1..=pieces).map(|piece| piece as f32 / pieces as f32) {
            let point = |row: &Vec<Vec3>| {
                row[first].lerp(row[first + 1], share).lerp(row[first + 1].lerp(row[first + 2], share), share)
            };
            columns.push(rows.iter().map(point).collect());
        }
    }
    columns
}

impl Map {
    /// `None` if the file is of another format, or is damaged.
    pub(crate) fn read(bytes: &[u8]) -> Option<Self> {
        let file = Some(Record(bytes)).filter(|file| bytes.starts_with(b"IBSP") && file.integer(1) == Some(46))?;
        let entities = parse_entities(&String::from_utf8_lossy(file.lump(ENTITIES)?));
        let models = file.lump(MODELS)?.chunks_exact(MODELS.1).map(|model| file.model(Record(model)));
        Some(Self { entities, models: models.collect::<Option<Vec<_>>>().filter(|models| !models.is_empty())? })
    }
}
