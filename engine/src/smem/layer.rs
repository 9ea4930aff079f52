//! Concepts with an inverted index: for each attribute, and each attribute with a value, the concepts that have it.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::program::{Concepts, Edge, Target, normalise};

/// What a cue can ask of a concept, in the numbers of one layer. With no value, any will do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Feature {
    pub(super) attribute: u32,
    pub(super) value: Option<Target>,
}

impl Feature {
    /// The two features that an edge gives its concept.
    pub(super) fn of(edge: &Edge) -> [Self; 2] {
        [None, Some(edge.value)].map(|value| Self { attribute: edge.attribute, value })
    }

    /// Those of a concept's edges that have it.
    pub(super) fn among(self, edges: &[Edge]) -> &[Edge] {
        let key = |edge: &Edge| (edge.attribute, self.value.and(Some(edge.value)));
        let rest = &edges[edges.partition_point(|edge| key(edge) < (self.attribute, self.value))..];
        &rest[..rest.partition_point(|edge| key(edge) == (self.attribute, self.value))]
    }
}

/// A concept that has a feature, and the serial number of the last edge that gives it that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Posting {
    pub(super) serial: u32,
    pub(super) concept: u32,
}

/// Sorted by serial number. One that has been struck off has the concept 0, until half of them have.
#[derive(Clone, Default)]
pub(super) struct Postings {
    list: SmallVec<[Posting; 2]>,
    pub(super) count: u32,
}

impl Postings {
    pub(super) fn latest_first(&self) -> impl Iterator<Item = Posting> {
        self.list.iter().rev().copied().filter(|posting| posting.concept != 0)
    }
}

/// Each feature that a concept's sorted edges give it, with the serial number of its posting.
pub(super) fn features(edges: &[Edge]) -> impl Iterator<Item = (Feature, u32)> {
    edges.chunk_by(|one, other| one.attribute == other.attribute).flat_map(|same| {
        let last = same.iter().map(|edge| edge.serial).max().unwrap_or(0);
        same.iter().map(|edge| (Feature::of(edge)[1], edge.serial)).chain([(Feature::of(&same[0])[0], last)])
    })
}

#[derive(Clone, Default)]
pub(crate) struct Layer {
    pub(super) concepts: Arc<Concepts>,
    postings: HashMap<Feature, Postings>,
    /// How many edges its concepts have.
    pub(super) edges: usize,
}

impl Layer {
    /// `concepts` must be sound and normal.
    pub(crate) fn new(concepts: Arc<Concepts>) -> Self {
        let mut postings = HashMap::<Feature, Postings>::default();
        for (&concept, edges) in &concepts.edges {
            for (feature, serial) in features(edges) {
                let postings = postings.entry(feature).or_default();
                postings.list.push(Posting { serial, concept });
                postings.count += 1;
            }
        }
        for postings in postings.values_mut() {
            postings.list.sort_unstable();
            postings.list.shrink_to_fit();
        }
        Self { edges: concepts.edges.values().map(Vec::len).sum(), concepts, postings }
    }

    /// The edges must not be changed through it.
    pub(super) fn concepts_mut(&mut self) -> &mut Concepts {
        Arc::make_mut(&mut self.concepts)
    }

    pub(super) fn edges_of(&self, concept: u32) -> &[Edge] {
        self.concepts.edges.get(&concept).map_or(&[], |edges| edges)
    }

    pub(super) fn postings(&self, feature: Feature) -> Option<&Postings> {
        self.postings.get(&feature)
    }

    /// Gives a concept other edges, which are newer than all the rest.
    pub(super) fn replace(&mut self, concept: u32, mut edges: Vec<Edge>) {
        normalise(&mut edges);
        let own = Arc::make_mut(&mut self.concepts).edges.entry(concept).or_default();
        let old = std::mem::replace(own, edges);
        self.edges = self.edges + own.len() - old.len();
        for (feature, serial) in features(&old) {
            let Some(postings) = self.postings.get_mut(&feature) else { continue };
            let first = postings.list.partition_point(|posting| posting.serial < serial);
            if let Some(posting) = postings.list[first..].iter_mut().find(|posting| posting.concept == concept) {
                posting.concept = 0;
                postings.count -= 1;
            }
            if postings.count == 0 {
                self.postings.remove(&feature);
            } else if postings.list.len() > 2 * postings.count as usize {
                postings.list.retain(|posting| posting.concept != 0);
            }
        }
        for (feature, serial) in features(own) {
            let postings = self.postings.entry(feature).or_default();
            postings.list.push(Posting { serial, concept });
            postings.count += 1;
        }
    }

    /// Whether most of its constants are no longer used, or its serial numbers are running out.
    pub(super) fn wants_compacting(&self) -> bool {
        self.concepts.constants.len() > 4 * self.edges + self.concepts.len() + 256 || self.concepts.serial > 1 << 31
    }

    /// Numbers its constants and edges afresh.
    pub(super) fn compact(&mut self) {
        let old = self.concepts.clone();
        let mut new = Concepts { constants: Default::default(), serial: 0, ..Concepts::clone(&old) };
        new.edges.values_mut().for_each(Vec::clear);
        for (concept, attribute, value) in old.all_augmentations() {
            let edge = new.new_edge(attribute, value);
            new.edges[&concept].push(edge);
        }
        new.normalise();
        *self = Self::new(Arc::new(new));
    }

    pub(super) fn bytes(&self) -> usize {
        const CONCEPT: usize = 64;
        const USAGE: usize = 160;
        const WEIGHTS: usize = 256;
        let Concepts { constants, usages, weights, .. } = &*self.concepts;
        let edges = (size_of::<Edge>() + 2 * size_of::<Posting>()) * self.edges;
        let index = size_of::<(Feature, Postings)>() * self.postings.len();
        constants.bytes()
            + CONCEPT * self.concepts.len()
            + USAGE * usages.len()
            + WEIGHTS * weights.len()
            + edges
            + index
    }
}
