//! Convex solids, in a tree of their bounds, and boxes that are moved through them.

use tercel_body::Vec3;
use tercel_quake::{Bounds, METRE};

/// A box stops this far short of a surface, as it does in the game, so that it is never left inside.
const SKIN: f32 = 0.125 / METRE;
/// The most solids in a leaf of the tree.
const LEAF: usize = 4;

/// A solid lies behind each of its planes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plane {
    pub(super) normal: Vec3,
    pub(super) distance: f32,
}

#[derive(Debug)]
pub(super) struct Solid {
    pub(super) bounds: Bounds,
    /// The game's bits for what it is made of.
    pub(super) contents: i32,
    /// Besides its faces, these bevel its edges, so that pushing them all out by a box gives the space that box cannot enter.
    pub(super) planes: Box<[Plane]>,
}

/// A box on its way along a straight line, and what it has met so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Probe {
    /// Where its middle starts.
    pub(crate) from: Vec3,
    way: Vec3,
    half_size: Vec3,
    /// The contents that stop it.
    mask: i32,
    /// The fraction of the way at which it first meets a surface, and the direction that the surface faces.
    pub(crate) hit: Option<(f32, Vec3)>,
    /// The contents of the solids that it starts in and does not get out of.
    pub(crate) stuck_in: i32,
    /// Whether it starts in any solid at all.
    pub(crate) starts_inside: bool,
}

#[derive(Debug)]
struct Node {
    bounds: Bounds,
    /// All that is under it is made of these.
    contents: i32,
    /// Its solids, if it is a leaf. Otherwise its children are the nodes that follow.
    solids: std::ops::Range<usize>,
    /// The first node that is not under it.
    next: usize,
}

#[derive(Debug)]
pub(crate) struct Solids {
    solids: Vec<Solid>,
    nodes: Vec<Node>,
}

impl Solid {
    /// `None` if it has no area.
    pub(super) fn triangle(corners @ [a, b, c]: [Vec3; 3], contents: i32) -> Option<Self> {
        let normal = (b - a).cross(c - a).try_normalize()?;
        let across = [b - a, c - b, a - c]
            .into_iter()
            .flat_map(|edge| [normal, Vec3::X, Vec3::Y, Vec3::Z].map(|it| edge.cross(it)));
        let axes = [normal].into_iter().chain(Vec3::AXES).chain(across.filter_map(Vec3::try_normalize));
        let plane = |normal: Vec3| Plane {
            normal,
            distance: corners.map(|it| it.dot(normal)).into_iter().fold(f32::MIN, f32::max),
        };
        let planes = axes.flat_map(|axis| [plane(axis), plane(-axis)]).collect();
        Some(Self { bounds: [a.min(b).min(c), a.max(b).max(c)], contents, planes })
    }
}

impl Probe {
    pub(crate) fn new(from: Vec3, to: Vec3, half_size: Vec3, mask: i32) -> Self {
        Self { from, way: to - from, half_size, mask, hit: None, stuck_in: 0, starts_inside: false }
    }

    /// Whether it comes to a box before what it has met. `per_metre` is the reciprocal of its way.
    fn reaches(&self, [low, high]: Bounds, per_metre: Vec3) -> bool {
        let margin = self.half_size + 2.0 * SKIN;
        let [one, other] = [low - margin, high + margin].map(|corner| (corner - self.from) * per_metre);
        one.min(other).max_element().max(0.0) <= one.max(other).min_element().min(self.hit.map_or(1.0, |hit| hit.0))
    }

    fn meet(&mut self, solid: &Solid) {
        let (mut entry, mut exit) = (None::<(f32, Vec3)>, 1.0_f32);
        let mut gets_out = false;
        for &Plane { normal, distance } in &solid.planes {
            let before = self.from.dot(normal) - distance - self.half_size.dot(normal.abs());
            let after = before + self.way.dot(normal);
            if before > 0.0 && after >= before.min(SKIN) {
                return;
            } else if before > 0.0 {
                let fraction = ((before - SKIN) / (before - after)).max(0.0);
                entry = entry.filter(|&(latest, _)| latest >= fraction).or(Some((fraction, normal)));
            } else if after > 0.0 {
                gets_out = true;
                exit = exit.min(before / (before - after));
            }
        }
        match entry {
            Some((fraction, _)) if fraction <= exit && self.hit.is_none_or(|(first, _)| fraction < first) => {
                self.hit = entry
            }
            Some(_) => {}
            None => {
                self.starts_inside = true;
                self.stuck_in |= if gets_out { 0 } else { solid.contents };
            }
        }
    }
}

impl Solids {
    pub(super) fn new(mut solids: Vec<Solid>) -> Self {
        let mut nodes = Vec::new();
        if !solids.is_empty() {
            grow(&mut nodes, &mut solids, 0);
        }
        Self { solids, nodes }
    }

    /// Tries a probe against the solids, keeping whatever it has met if that is nearer.
    pub(crate) fn trace(&self, probe: &mut Probe) {
        let per_metre = probe.way.recip().clamp(Vec3::splat(-1e20), Vec3::splat(1e20));
        let mut place = 0;
        while let Some(node) = self.nodes.get(place) {
            let is_reached = node.contents & probe.mask != 0 && probe.reaches(node.bounds, per_metre);
            place = if is_reached { place + 1 } else { node.next };
            for solid in self.solids[node.solids.clone()].iter().filter(|_| is_reached) {
                if solid.contents & probe.mask != 0 && probe.reaches(solid.bounds, per_metre) {
                    probe.meet(solid);
                }
            }
        }
    }
}

/// Adds the nodes for some solids, which are those from the index `first` on, and puts the solids in the tree's order.
fn grow(nodes: &mut Vec<Node>, solids: &mut [Solid], first: usize) {
    let span = |corners: &dyn Fn(&Solid) -> Bounds| {
        solids.iter().map(corners).fold([Vec3::MAX, Vec3::MIN], |all, one| [all[0].min(one[0]), all[1].max(one[1])])
    };
    let middle = |solid: &Solid| solid.bounds[0] + solid.bounds[1];
    let (bounds, [low, high]) = (span(&|solid| solid.bounds), span(&|solid| [middle(solid); 2]));
    let contents = solids.iter().fold(0, |all, solid| all | solid.contents);
    let place = nodes.len();
    nodes.push(Node { bounds, contents, solids: first..first, next: 0 });
    if solids.len() <= LEAF {
        nodes[place].solids.end += solids.len();
    } else {
        let axis = (high - low).max_position();
        solids.sort_by(|one, other| middle(one)[axis].total_cmp(&middle(other)[axis]));
        let (near, far) = solids.split_at_mut(solids.len() / 2);
        grow(nodes, near, first);
        grow(nodes, far, first + near.len());
    }
    nodes[place].next = nodes.len();
}
