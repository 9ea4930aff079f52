//! A shared world, laid out once for all the agents that have the same code.
//!
//! No agent's values name places in it. An agent copies what it reads into its own heap, and drops the copy unless it keeps
//! the object. Indexes are made when they are first wanted, and change no result.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use foldhash::HashMap;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::heap::{Heap, SHARED, mix};
use crate::{
    compile::operators::layout::{HEADER, INPUT, Layout},
    symbol::Word,
};

/// A cluster with no more members than this is not split.
const SMALL: usize = 8;

pub(crate) struct SharedHeap {
    pub(crate) heap: Heap,
    /// Its objects, by their ages.
    objects: HashMap<u64, Word>,
    /// By the cell of each sensor, the places of its members by the identities of their labels.
    labels: Vec<OnceLock<HashMap<u64, u32>>>,
    trees: RwLock<Vec<Arc<Tree>>>,
}

/// A number that each member of a set may have.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Axis {
    /// The numbers of the names of the fields that lead to it.
    pub(crate) path: SmallVec<[u32; 2]>,
    /// Whether it counts as 0 where it is missing.
    pub(crate) is_optional: bool,
}

/// A k-d tree of the members of a set.
pub(crate) struct Tree {
    cell: u32,
    axes: Vec<Axis>,
    /// The members' places in their set. Those of a cluster are together.
    pub(crate) places: Vec<u32>,
    /// The first has all the members.
    pub(crate) clusters: Vec<Cluster>,
    /// For each cluster, the lowest and the highest number on each axis.
    ranges: Vec<(f64, f64)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Cluster {
    /// Its members' range among the tree's.
    pub(crate) start: u32,
    pub(crate) end: u32,
    /// The lowest of their places.
    pub(crate) first: u32,
    /// The second of its halves, or 0 if it has none. The first follows it.
    pub(crate) second_half: u32,
}

impl SharedHeap {
    /// Takes a heap that has a reading with no links, and nothing else.
    pub(crate) fn new(layout: &Layout, mut heap: Heap) -> Self {
        heap.cells.shrink_to_fit();
        let mut objects = HashMap::with_capacity_and_hasher(heap.cells.len() / 8, Default::default());
        let mut owners = vec![Heap::INPUT_LINK];
        let mut inner = Vec::new();
        while let Some(owner) = owners.pop() {
            let fields = layout.shape(owner.shape()).fields.iter();
            let own = fields.map(|it| (it.name, heap.cells[owner.row() + usize::from(it.offset)]));
            let own =
                own.filter(|(_, it)| it.is_object() || it.is_set()).map(|(name, it)| (layout.text(name as usize), it));
            let place = |(name, value): (&str, Word)| (xxh3_64_with_seed(name.as_bytes(), heap.born(owner)), value);
            inner.extend(own.map(place));
            if heap.chain(owner).next().is_some() {
                inner.extend(heap.other_fields(layout, owner).map(place));
            }
            for (place, value) in inner.drain(..) {
                for index in 0..value.count() {
                    let object = heap.members(&value)[index];
                    if object.is_object() {
                        let born = SHARED | mix(place, heap.key(object)) & (SHARED - 1);
                        heap.set_age(object, born);
                        objects.insert(born, object);
                        owners.push(object);
                    }
                }
            }
        }
        let labels = (HEADER..layout.shape(INPUT).width()).map(|_| OnceLock::new()).collect();
        Self { heap, objects, labels, trees: RwLock::default() }
    }

    /// The value of a sensor, which means nothing in any other heap.
    #[inline]
    pub(crate) fn sensor(&self, cell: u32) -> &Word {
        &self.heap.cells[cell as usize]
    }

    #[inline]
    pub(crate) fn members(&self, cell: u32) -> &[Word] {
        self.heap.members(self.sensor(cell))
    }

    #[inline]
    pub(crate) fn copy(&self, layout: &Layout, value: Word, to: &mut Heap) -> Word {
        to.import(layout, &self.heap, value, &mut |born| born)
    }

    /// The original of an object of another heap, if this world has it.
    #[inline]
    pub(crate) fn find(&self, other: &Heap, object: Word) -> Option<Word> {
        let original = other.is_shared(object).then(|| self.objects.get(&other.born(object)))??;
        (self.heap.key(*original) == other.key(object)).then_some(*original)
    }

    /// Whether one of its objects is a member of a sensor. Each sensor's objects have a shape of their own.
    pub(crate) fn is_member(&self, layout: &Layout, cell: u32, object: Word) -> bool {
        object.shape() == layout.shape(INPUT).fields[cell as usize - HEADER].shape
    }

    /// The first member of a sensor whose [label](Heap::label) has this identity.
    pub(crate) fn look_up(&self, layout: &Layout, cell: u32, identity: u64) -> Option<Word> {
        let members = self.members(cell);
        let places = self.labels[cell as usize - HEADER].get_or_init(|| {
            let labels = members.iter().map(|&member| self.heap.identity(layout, self.heap.label(layout, member)));
            labels.zip(0..members.len() as u32).rev().collect()
        });
        places.get(&identity).map(|&place| members[place as usize])
    }

    pub(crate) fn tree(&self, layout: &Layout, cell: u32, axes: &[Axis]) -> Arc<Tree> {
        let find = |trees: &[Arc<Tree>]| trees.iter().find(|tree| tree.cell == cell && tree.axes == axes).cloned();
        let known = find(&self.trees.read().unwrap_or_else(PoisonError::into_inner));
        known.unwrap_or_else(|| {
            let mut trees = self.trees.write().unwrap_or_else(PoisonError::into_inner);
            find(&trees).unwrap_or_else(|| trees.push_mut(Arc::new(Tree::new(self, layout, cell, axes))).clone())
        })
    }

    /// NaN if the member does not have exactly one number there.
    fn coordinate(&self, layout: &Layout, member: Word, axis: &Axis) -> f64 {
        let value = axis.path.iter().fold(member, |object, &name| {
            let fields = if object.is_object() { &layout.shape(object.shape()).fields[..] } else { &[] };
            match fields.iter().find(|field| field.name == name) {
                Some(field) => self.heap.cells[object.row() + usize::from(field.offset)],
                None if object.is_set() => object,
                None => self.heap.field(layout, object, layout.text(name as usize)),
            }
        });
        value.as_small_number().unwrap_or(if value.is_missing() && axis.is_optional { 0.0 } else { f64::NAN })
    }
}

/// Puts the places with low numbers first. Returns how many those are, and a number between theirs and the others'.
///
/// The middle of their range is the quickest border. Where that is lopsided the median is taken, so that no tree is deep.
fn split(places: &mut [u32], (low, high): (f64, f64), number: impl Fn(u32) -> f64) -> (usize, f64) {
    let (border, mut lower) = (low.midpoint(high), 0);
    for index in 0..places.len() {
        let is_lower = number(places[index]) < border;
        places.swap(lower, index);
        lower += usize::from(is_lower);
    }
    if lower.min(places.len() - lower) > places.len() / 8 {
        return (lower, border);
    }
    let order = |one: &u32, other: &u32| number(*one).total_cmp(&number(*other)).then(one.cmp(other));
    let middle = places.len() / 2;
    (middle, number(*places.select_nth_unstable_by(middle, order).1))
}

impl Tree {
    fn new(world: &SharedHeap, layout: &Layout, cell: u32, axes: &[Axis]) -> Self {
        let members = world.members(cell);
        let mut points = Vec::with_capacity(members.len() * axes.len());
        for &member in members {
            points.extend(axes.iter().map(|axis| world.coordinate(layout, member, axis)));
        }
        let (places, clusters) = (Vec::from_iter(0..members.len() as u32), Vec::new());
        let mut tree = Self { cell, axes: axes.into(), places, clusters, ranges: Vec::new() };
        let whole = SmallVec::<[_; 4]>::from_iter((0..axes.len()).map(|axis| {
            let numbers = points.iter().skip(axis).step_by(axes.len()).filter(|number| number.is_finite());
            numbers.fold((f64::MAX, f64::MIN), |(low, high), &number| (low.min(number), high.max(number)))
        }));
        tree.grow(&points, 0, members.len(), whole);
        tree.clusters.shrink_to_fit();
        tree.ranges.shrink_to_fit();
        tree
    }

    /// Adds the cluster of some members, which lie within `room`, and all the clusters within it.
    fn grow(&mut self, points: &[f64], start: usize, end: usize, mut room: SmallVec<[(f64, f64); 4]>) {
        let (width, own) = (self.axes.len(), self.clusters.len());
        let number = |place: u32, axis: usize| points[place as usize * width + axis];
        let join = |(low, high): (f64, f64), (lower, higher): (f64, f64)| (low.min(lower), high.max(higher));
        self.clusters.push(Cluster { start: start as u32, end: end as u32, first: 0, second_half: 0 });
        self.ranges.extend(std::iter::repeat_n((f64::INFINITY, f64::NEG_INFINITY), width));
        if end - start <= SMALL {
            for (axis, range) in self.ranges[own * width..].iter_mut().enumerate() {
                let numbers = self.places[start..end].iter().map(|&place| number(place, axis));
                let alone = |it: f64| if it.is_nan() { (f64::NEG_INFINITY, f64::INFINITY) } else { (it, it) };
                *range = numbers.map(alone).fold(*range, join);
            }
            self.clusters[own].first = self.places[start..end].iter().copied().min().unwrap_or(0);
            return;
        }
        let extent = |axis: &usize| room[*axis].1 - room[*axis].0;
        let axis = (0..width).max_by(|one, other| extent(one).total_cmp(&extent(other))).unwrap_or(0);
        let (middle, border) = split(&mut self.places[start..end], room[axis], |place| number(place, axis));
        let mut lower = room.clone();
        (lower[axis].1, room[axis].0) = (border.min(room[axis].1), border.max(room[axis].0));
        self.grow(points, start, start + middle, lower);
        let second = self.clusters.len();
        self.grow(points, start + middle, end, room);
        self.clusters[own].second_half = second as u32;
        self.clusters[own].first = self.clusters[own + 1].first.min(self.clusters[second].first);
        for axis in 0..width {
            self.ranges[own * width + axis] = join(self.ranges(own + 1)[axis], self.ranges(second)[axis]);
        }
    }

    /// The lowest and the highest number that a cluster's members have on each axis.
    #[inline]
    pub(crate) fn ranges(&self, cluster: usize) -> &[(f64, f64)] {
        &self.ranges[cluster * self.axes.len()..][..self.axes.len()]
    }
}
