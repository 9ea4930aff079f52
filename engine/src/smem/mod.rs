//! Semantic memory: concepts that last, and are found by what they say.
//!
//! It has two layers. The program's concepts are shared by all its agents and never change. An agent's own layer has the
//! concepts that it has stored, each of which hides the shared one of its identifier, and the usage of any that it has
//! accessed. `query` finds concepts, `activation` says which of several wins, and `spreading` adds to that.

mod activation;
mod layer;
mod query;
mod spreading;

use std::sync::Arc;

pub(crate) use {
    layer::Layer,
    query::{Bound, Cue, Extreme, Found},
    spreading::Sources,
};

use crate::{
    program::{Concepts, Edge, Semantic, StoredValue, Usage},
    symbol::Symbol,
};
use {activation::Rankings, spreading::Fingerprints};

/// One agent's semantic memory.
#[derive(Clone)]
pub(crate) struct SemanticMemory {
    shared: Arc<Layer>,
    own: Layer,
    rankings: Rankings,
    fingerprints: Fingerprints,
}

/// One of the two layers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Side {
    Shared,
    Own,
}

impl SemanticMemory {
    pub(crate) fn new(shared: Arc<Layer>) -> Self {
        let Concepts { last_identifier, accesses, .. } = *shared.concepts;
        Self::with_own(shared, Arc::new(Concepts { last_identifier, accesses, ..Concepts::default() }))
    }

    /// `own` must be sound and normal.
    pub(crate) fn with_own(shared: Arc<Layer>, mut own: Arc<Concepts>) -> Self {
        if own.accesses < shared.concepts.accesses {
            Arc::make_mut(&mut own).accesses = shared.concepts.accesses;
        }
        let rankings = Rankings::new(&shared.concepts, &own);
        Self { shared, own: Layer::new(own), rankings, fingerprints: Fingerprints::default() }
    }

    /// What the agent has stored and accessed.
    pub(crate) fn own(&self) -> &Arc<Concepts> {
        &self.own.concepts
    }

    fn layer(&self, side: Side) -> &Layer {
        match side {
            Side::Shared => &self.shared,
            Side::Own => &self.own,
        }
    }

    /// The layer whose edges count for a concept.
    fn side_of(&self, concept: u32) -> Side {
        if self.own.concepts.contains(concept) { Side::Own } else { Side::Shared }
    }

    pub(crate) fn contains(&self, concept: u32) -> bool {
        self.layer(self.side_of(concept)).concepts.contains(concept)
    }

    pub(crate) fn augmentations(&self, concept: u32) -> impl Iterator<Item = (Symbol<'_>, StoredValue<'_>)> {
        self.layer(self.side_of(concept)).concepts.augmentations(concept)
    }

    fn usage(&self, concept: u32) -> Option<&Usage> {
        self.own.concepts.usage(concept).or_else(|| self.shared.concepts.usage(concept))
    }

    /// Adds a concept with no augmentations, and returns its identifier.
    pub(crate) fn add_concept(&mut self) -> u32 {
        self.own.concepts_mut().add_concept_unless(|concept| self.shared.concepts.contains(concept))
    }

    /// Replaces all of a concept's augmentations.
    pub(crate) fn store<'a>(
        &mut self,
        settings: &Semantic,
        concept: u32,
        augmentations: impl Iterator<Item = (Symbol<'a>, StoredValue<'a>)>,
    ) {
        self.unrank(concept);
        let concepts = self.own.concepts_mut();
        let edges: Vec<Edge> = augmentations.map(|(attribute, value)| concepts.new_edge(attribute, value)).collect();
        concepts.weights.remove(&concept);
        self.own.replace(concept, edges);
        self.fingerprints.clear();
        self.activate(settings, concept, settings.activate_on_add);
        if self.own.wants_compacting() {
            self.own.compact();
            self.rankings.clear();
        }
    }

    /// How many concepts it has, and how many augmentations.
    pub(crate) fn counts(&self) -> (usize, usize) {
        let hidden = self.own.concepts.edges.keys().filter_map(|concept| self.shared.concepts.edges.get(concept));
        let (concepts, edges) = hidden.fold((0, 0), |(concepts, edges), it| (concepts + 1, edges + it.len()));
        (self.shared.concepts.len() + self.own.concepts.len() - concepts, self.shared.edges + self.own.edges - edges)
    }

    /// Both layers as one.
    pub(crate) fn concepts(&self) -> Arc<Concepts> {
        let own = &*self.own.concepts;
        let mut all = self.shared.concepts.clone();
        if own.is_empty() && own.usages.is_empty() && own.weights.is_empty() {
            return all;
        }
        let merged = Arc::make_mut(&mut all);
        for &concept in own.edges.keys() {
            merged.edges.insert(concept, Vec::new());
            merged.weights.remove(&concept);
        }
        for (concept, attribute, value) in own.all_augmentations() {
            merged.add(concept, attribute, value);
        }
        merged.normalise();
        merged.usages.extend(own.usages.clone());
        merged.weights.extend(own.weights.clone());
        merged.last_identifier = own.last_identifier;
        merged.accesses = own.accesses;
        all
    }

    /// The size of the agent's own part.
    pub(crate) fn bytes(&self) -> usize {
        self.own.bytes() + self.rankings.bytes() + self.fingerprints.bytes()
    }
}
