//! Writes an arena level as a Quake II map that has only what a server needs: no faces, light or visibility.

use std::sync::Arc;

use ron::{Options, extensions::Extensions};
use tercel::body::Vec3;
use tercel_arena::{Movement, Stage};

/// Opposite corners, in Quake's units.
type Solid = [Vec3; 2];

/// What is added to a level: a box in metres, and what that is.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Water(Solid),
    Ladder(Solid),
    /// An entity with that shape, and these keys and values, as in `classname=func_door,angle=-1`.
    Model(Solid, &'static str),
    Point(&'static str),
}

/// Contents.
const SOLID: i32 = 1;
const WATER: i32 = 32;
const LADDER: i32 = 0x2000_0000;

/// A box, its number and its contents.
type Brush = (Solid, i32, i32);

const ENTITIES: usize = 0;
const PLANES: usize = 1;
const NODES: usize = 4;
const TEXTURES: usize = 5;
const LEAVES: usize = 8;
const LEAF_BRUSHES: usize = 10;
const MODELS: usize = 13;
const BRUSHES: usize = 14;
const SIDES: usize = 15;
const AREAS: usize = 17;

#[derive(Default)]
struct Lumps {
    bytes: [Vec<u8>; 19],
    counts: [i32; 19],
}

fn longs(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn shorts(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| (number as i16).to_le_bytes()).collect()
}

fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

impl Lumps {
    /// Returns the record's number.
    fn add(&mut self, lump: usize, parts: &[Vec<u8>]) -> i32 {
        self.bytes[lump].extend(parts.concat());
        self.counts[lump] += 1;
        self.counts[lump] - 1
    }

    /// The kinds below 3 are for planes that face along an axis, and not against it.
    fn plane(&mut self, axis: usize, sign: f32, at: f32) -> i32 {
        let kind = axis as i32 + if sign > 0.0 { 0 } else { 3 };
        self.add(PLANES, &[floats(&(Vec3::AXES[axis] * sign).extend(at * sign).to_array()), longs(&[kind])])
    }

    fn brush(&mut self, [low, high]: Solid, contents: i32) -> i32 {
        let first = self.counts[SIDES];
        for (axis, (sign, corner)) in (0..3).flat_map(|axis| [(axis, (-1.0, low)), (axis, (1.0, high))]) {
            let plane = self.plane(axis, sign, corner[axis]);
            self.add(SIDES, &[shorts(&[plane, 0])]);
        }
        self.add(BRUSHES, &[longs(&[first, 6, contents])])
    }

    /// Returns it as a node's child. Those that are not solid are all of one cluster and one area.
    fn leaf(&mut self, contents: i32, brushes: &[Brush]) -> i32 {
        let (first, solid) = (self.counts[LEAF_BRUSHES], contents & SOLID);
        brushes.iter().for_each(|&(_, brush, _)| _ = self.add(LEAF_BRUSHES, &[shorts(&[brush])]));
        let rest = [shorts(&[-solid, 1 - solid]), shorts(&[0; 8]), shorts(&[first, brushes.len() as i32])];
        -1 - self.add(LEAVES, &[longs(&[contents]), rest.concat()])
    }

    /// Splits a region at the face that is nearest to its middle, until each part is all solid, all water or all empty.
    fn tree(&mut self, [low, high]: Solid, brushes: &[Brush]) -> i32 {
        let within: Vec<_> =
            brushes.iter().copied().filter(|(it, ..)| it[0].cmplt(high).all() && it[1].cmpgt(low).all()).collect();
        let fills = |(it, ..): &Brush| it[0].cmple(low).all() && it[1].cmpge(high).all();
        if within.iter().all(fills) || within.iter().any(|brush| fills(brush) && brush.2 != WATER) {
            return self.leaf(within.iter().fold(0, |all, brush| all | brush.2), &within);
        }
        let faces = within.iter().flat_map(|(it, ..)| it).flat_map(|corner| (0..3).map(|axis| (axis, corner[axis])));
        let room = |&(axis, at): &(usize, f32)| (at - low[axis]).min(high[axis] - at);
        let (axis, at) = faces.max_by(|one, other| room(one).total_cmp(&room(other))).unwrap();
        let (mut front, mut back) = (low, high);
        (front[axis], back[axis]) = (at, at);
        let children = [self.tree([front, high], &within), self.tree([low, back], &within)];
        let plane = self.plane(axis, 1.0, at);
        self.add(NODES, &[longs(&[plane, children[0], children[1]]), shorts(&[0; 8])])
    }

    fn model(&mut self, solids: impl IntoIterator<Item = (Solid, i32)>) {
        let brushes: Vec<_> = solids
            .into_iter()
            .map(|(it, contents)| (it.map(|corner| (corner * 32.0).round()), contents))
            .map(|(it, contents)| (it, self.brush(it, contents), contents))
            .collect();
        let [low, high] =
            brushes.iter().fold([Vec3::MAX, Vec3::MIN], |all, (it, ..)| [all[0].min(it[0]), all[1].max(it[1])]);
        // The server walks the world's tree from node 0, so that is kept for its root.
        let head = self.add(NODES, &[vec![0; 28]]);
        let root = self.tree([low - 8.0, high + 8.0], &brushes) as usize;
        self.bytes[NODES].copy_within(28 * root..28 * (root + 1), 28 * head as usize);
        self.add(MODELS, &[floats(&low.to_array()), floats(&high.to_array()), floats(&[0.0; 3]), longs(&[head, 0, 0])]);
    }
}

fn entities(stage: &Stage) -> String {
    let entity = |(name, place): (&str, Vec3)| {
        let classnames: &[&str] = match name {
            "start" => &["info_player_deathmatch"],
            "health" => &["item_health_large"],
            "armour" => &["item_armor_combat"],
            "ammo" => &["ammo_bullets", "ammo_shells", "ammo_rockets"],
            weapon => &[&format!("weapon_{}", weapon.replace('-', ""))],
        };
        let [x, y, z] = (place * 32.0 + Vec3::Z * 25.0).to_array();
        classnames
            .iter()
            .map(|it| format!("{{\n\"classname\" \"{it}\"\n\"origin\" \"{x} {y} {z}\"\n}}\n"))
            .collect::<String>()
    };
    stage.places().map(entity).collect()
}

pub(crate) fn bsp(level: &str, parts: &[Part]) -> Vec<u8> {
    let level = Options::default().with_default_extension(Extensions::IMPLICIT_SOME).from_str(level).unwrap();
    let stage: Arc<Stage> = Stage::new(&level, Movement::Foot, 1).unwrap();
    let mut lumps = Lumps::default();
    lumps.leaf(SOLID, &[]);
    let brush = |part: &Part| match *part {
        Part::Water(solid) => Some((solid, WATER)),
        Part::Ladder(solid) => Some((solid, SOLID | LADDER)),
        _ => None,
    };
    lumps.model(stage.solids().map(|solid| (solid, SOLID)).chain(parts.iter().filter_map(brush)));
    let mut text = format!("{{\n\"classname\" \"worldspawn\"\n}}\n{}", entities(&stage));
    for &part in parts {
        let keys = match part {
            Part::Model(solid, keys) => {
                lumps.model([(solid, SOLID)]);
                format!("{keys},model=*{}", lumps.counts[MODELS] - 1)
            }
            Part::Point(keys) => keys.into(),
            _ => continue,
        };
        text += &format!("{{\n\"{}\"\n}}\n", keys.replace('=', "\" \"").replace(',', "\"\n\""));
    }
    lumps.add(ENTITIES, &[text.into_bytes(), vec![0]]);
    lumps.add(TEXTURES, &[vec![0; 72], longs(&[-1])]);
    lumps.add(AREAS, &[longs(&[0; 4])]);

    let (mut header, mut body) = ([b"IBSP".to_vec(), longs(&[38])].concat(), Vec::new());
    for bytes in &lumps.bytes {
        header.extend(longs(&[(8 + 8 * lumps.bytes.len() + body.len()) as i32, bytes.len() as i32]));
        body.extend(bytes);
        body.resize(body.len().next_multiple_of(4), 0);
    }
    [header, body].concat()
}
