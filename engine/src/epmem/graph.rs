//! The edges that have ever been recorded, and when each held.

use std::ops::Range;

use foldhash::fast::FixedState;
use indexmap::IndexMap;
use smallvec::SmallVec;

use super::timeline::{Span, Timeline};
use crate::{
    program::{ConstantTable, Episodes, Fact, Recorded, StoredValue, Target},
    symbol::Symbol,
};

/// The node of the top state.
pub(super) const ROOT: u32 = 0;

/// The edges of one node and attribute that lead to nodes, or those that lead to constants.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Slot {
    pub(super) node: u32,
    /// `None` for the edge that says which concept the node is an instance of.
    pub(super) attribute: Option<u32>,
    pub(super) leads_to_nodes: bool,
}

#[derive(Clone, Default)]
pub(super) struct Edge {
    /// If it held in the last episode: since when, and its place among its timeline's open edges.
    pub(super) open: Option<(std::num::NonZeroU32, u32)>,
    /// The places of its spans in its timeline.
    pub(super) spans: SmallVec<[u32; 4]>,
}

#[derive(Clone)]
pub(crate) struct Graph {
    pub(super) constants: ConstantTable,
    pub(super) slots: IndexMap<Slot, Timeline, FixedState>,
    /// By the place of its slot, and its value.
    pub(super) edges: IndexMap<(u32, Target), Edge, FixedState>,
    /// By node, the places of its slots.
    pub(super) nodes: Vec<SmallVec<[u32; 4]>>,
    spans: usize,
    /// The numbers of the episodes that it has.
    pub(crate) times: Range<u32>,
}

impl Graph {
    /// `episodes` must be sound. Each edge gets the place that its fact has.
    pub(crate) fn new(episodes: &Episodes) -> Self {
        let mut graph = Self {
            constants: episodes.constants.clone(),
            slots: IndexMap::default(),
            edges: IndexMap::default(),
            nodes: vec![SmallVec::new()],
            spans: 0,
            times: episodes.times(),
        };
        let mut spans = Vec::new();
        for fact in &episodes.facts {
            let nodes = fact.node.max(fact.value.object().unwrap_or(ROOT)) as usize + 1;
            graph.nodes.resize(graph.nodes.len().max(nodes), SmallVec::new());
            let edge = graph.edge(fact.node, fact.attribute, fact.value);
            spans.extend(fact.intervals.iter().map(|&(first, last)| (last, edge, first)));
        }
        spans.sort_unstable();
        for (last, edge, first) in spans {
            graph.open(edge, first);
            if last + 1 < graph.times.end {
                graph.close(edge, last);
            }
        }
        graph
    }

    /// Its facts, in the order of its edges.
    pub(crate) fn episodes(&self) -> Episodes {
        let facts = (0..self.edges.len() as u32).map(|edge| {
            let Slot { node, attribute, .. } = self.slot_of(edge);
            Fact { node, attribute, value: self.value_of(edge), intervals: self.intervals(edge).collect() }
        });
        Episodes { constants: self.constants.clone(), facts: facts.collect(), times: self.times.clone() }
    }

    fn intervals(&self, edge: u32) -> impl Iterator<Item = (u32, u32)> {
        let open = self.open_since(edge).map(|since| (since, self.times.end - 1));
        self.spans_of(edge).map(|span| (span.first, span.last)).chain(open)
    }

    pub(super) fn spans_of(&self, edge: u32) -> impl Iterator<Item = Span> {
        let timeline = &self.slots[self.slot_place(edge) as usize];
        self.edges[edge as usize].spans.iter().map(|&place| timeline.spans[place as usize])
    }

    pub(super) fn open_since(&self, edge: u32) -> Option<u32> {
        self.edges[edge as usize].open.map(|(since, _)| since.get())
    }

    fn key(&self, edge: u32) -> (u32, Target) {
        *self.edges.get_index(edge as usize).expect("an edge is never removed").0
    }

    pub(super) fn slot_place(&self, edge: u32) -> u32 {
        self.key(edge).0
    }

    pub(super) fn slot_of(&self, edge: u32) -> Slot {
        *self.slots.get_index(self.slot_place(edge) as usize).expect("a slot is never removed").0
    }

    pub(super) fn value_of(&self, edge: u32) -> Target {
        self.key(edge).1
    }

    pub(super) fn add_node(&mut self) -> u32 {
        self.nodes.push(SmallVec::new());
        self.nodes.len() as u32 - 1
    }

    /// The edge with these ends, which is added if it is new.
    pub(super) fn edge(&mut self, node: u32, attribute: Option<u32>, value: Target) -> u32 {
        let slot = self.slots.entry(Slot { node, attribute, leads_to_nodes: value.object().is_some() });
        let place = slot.index() as u32;
        slot.or_insert_with(|| {
            self.nodes[node as usize].push(place);
            Timeline::default()
        });
        let edge = self.edges.entry((place, value));
        let index = edge.index();
        edge.or_default();
        index as u32
    }

    /// Says that an edge holds from an episode on, unless it holds already.
    pub(super) fn open(&mut self, edge: u32, first: u32) {
        if self.open_since(edge).is_none() {
            let slot = self.slot_place(edge);
            let open = &mut self.slots[slot as usize].open;
            self.edges[edge as usize].open = std::num::NonZeroU32::new(first).map(|first| (first, open.len() as u32));
            open.push(edge);
        }
    }

    /// Says in which episode an edge last held, if it is open.
    pub(super) fn close(&mut self, edge: u32, last: u32) {
        let Some((first, place)) = self.edges[edge as usize].open.take() else { return };
        let slot = self.slot_place(edge);
        let timeline = &mut self.slots[slot as usize];
        timeline.open.swap_remove(place as usize);
        if let Some((_, moved)) =
            timeline.open.get(place as usize).and_then(|&it| self.edges[it as usize].open.as_mut())
        {
            *moved = place;
        }
        self.edges[edge as usize].spans.push(timeline.push(edge, first.get(), last));
        self.spans += 1;
    }

    /// The edges of a slot that held in an episode, each with the first episode of that interval.
    pub(super) fn holding(&self, slot: u32, time: u32) -> impl Iterator<Item = (u32, u32)> {
        let timeline = &self.slots[slot as usize];
        let open = timeline.open.iter().filter_map(|&edge| Some((edge, self.open_since(edge)?)));
        open.filter(move |&(_, since)| since <= time).chain(timeline.spans_at(time).map(|span| (span.edge, span.first)))
    }

    /// All that the top state led to in an episode. A node's facts come after one that leads to it.
    pub(crate) fn episode(&self, time: u32) -> Vec<Recorded<'_>> {
        let mut reached = indexmap::IndexSet::<u32, FixedState>::from_iter([ROOT]);
        let mut facts = Vec::new();
        let mut edges = Vec::new();
        let mut next = 0;
        while let Some(&node) = reached.get_index(next) {
            next += 1;
            edges.extend(self.nodes[node as usize].iter().flat_map(|&slot| self.holding(slot, time)));
            edges.sort_unstable();
            for (edge, _) in edges.drain(..) {
                reached.extend(self.value_of(edge).object());
                facts.extend(match (self.slot_of(edge).attribute, self.constants.read(self.value_of(edge))) {
                    (Some(attribute), value) => Some(Recorded::Element(node, self.constants.get(attribute), value)),
                    (None, StoredValue::Constant(Symbol::Integer(concept))) => {
                        concept.try_into().ok().map(|concept| Recorded::Instance(node, concept))
                    }
                    (None, _) => None,
                });
            }
        }
        facts
    }

    /// A graph without the episodes before one. With it come the new numbers of the nodes and edges that it has kept.
    pub(super) fn since(&self, first: u32) -> (Self, Vec<Option<u32>>, Vec<Option<u32>>) {
        let mut kept = Episodes::new(first..self.times.end);
        let mut nodes = vec![None; self.nodes.len()];
        nodes[ROOT as usize] = Some(ROOT);
        let mut numbers = 1..;
        let mut renumber = |node: u32| *nodes[node as usize].get_or_insert_with(|| numbers.next().unwrap_or(ROOT));
        let edges = (0..self.edges.len() as u32).map(|edge| {
            let late = self.intervals(edge).filter(|&(_, last)| last >= first);
            let intervals: Vec<_> = late.map(|(start, last)| (start.max(first), last)).collect();
            intervals.first()?;
            let Slot { node, attribute, .. } = self.slot_of(edge);
            let attribute = attribute.map(|attribute| kept.constants.intern(self.constants.get(attribute)));
            let value = match self.value_of(edge) {
                Target::Constant(place) => Target::Constant(kept.constants.intern(self.constants.get(place))),
                Target::Object(child) => Target::Object(renumber(child)),
            };
            kept.facts.push(Fact { node: renumber(node), attribute, value, intervals });
            Some(kept.facts.len() as u32 - 1)
        });
        let edges = edges.collect();
        (Self::new(&kept), nodes, edges)
    }

    /// It is worked out from counts alone, so that it is the same however the graph was made.
    pub(crate) fn bytes(&self) -> usize {
        const INDEX: usize = 16;
        let slots = (size_of::<(Slot, Timeline)>() + INDEX + 24) * self.slots.len();
        let edges = (size_of::<((u32, Target), Edge)>() + INDEX + 8) * self.edges.len();
        self.constants.bytes() + slots + edges + 64 * self.nodes.len() + (size_of::<Span>() + 8) * self.spans
    }
}
