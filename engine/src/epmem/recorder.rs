//! Recording an episode, at a cost that follows what has changed since the last.
//!
//! Each recorded object is bound to a node, and each of its elements *holds* an edge. An edge that nothing holds when an
//! episode is recorded is closed. A new object takes over the node of one that has left the same slot, if there is one, so
//! that a structure which is built again and again does not add edges each time.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::graph::{Graph, ROOT, Slot};
use crate::{
    memory::{Memory, ObjectFlags, ObjectId, Origin, TOP, WmeId, WmeRecord, object_of},
    program::{Episodes, Target},
    symbol::{Identifier, SharedSymbols, Symbol, Value},
};

/// As in Soar, a spare edge whose node is still in use elsewhere waits for a later turn. Only so many are looked at, so
/// that those which wait for ever cost little.
const MOST_SPARES_TRIED: usize = 64;

#[derive(Clone, Default)]
struct Node {
    /// Its object, with the name that tells whether the handle has been reused.
    object: Option<(ObjectId, Identifier)>,
    /// How many elements hold edges that lead to it.
    references: u32,
    /// The edge that names its concept, which it holds.
    instance: Option<u32>,
}

#[derive(Clone, Copy, Default)]
struct Holding {
    holders: u32,
    is_spare: bool,
}

/// An episodic memory, and how it stands to working memory.
#[derive(Clone)]
pub(crate) struct Recorder {
    pub(crate) graph: Graph,
    nodes: Vec<Node>,
    /// By edge.
    holdings: Vec<Holding>,
    /// By object. An entry counts only while its object is flagged `RECORDED`.
    node_of: Vec<u32>,
    /// By element, the edge that it holds, plus 1; or 0.
    edge_of: Vec<u32>,
    /// By the place of their slot, edges whose nodes may be free for a new object. The last is tried first.
    spares: HashMap<u32, Vec<u32>>,
    /// The open edges that have lost their last holder since the last episode.
    loose: Vec<u32>,
    /// Elements and objects to look at in the next episode. Their records may have been freed or reused since.
    added: Vec<WmeId>,
    relinked: Vec<ObjectId>,
}

/// How a [`Recorder`] stands to working memory, whose objects and elements are named as `O` and `E`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bindings<O, E> {
    /// Objects with their nodes, and elements with the edges that they hold.
    pub(crate) objects: Vec<(O, u32)>,
    pub(crate) elements: Vec<(E, u32)>,
    pub(crate) spares: Vec<u32>,
}

fn entry<T: Default + Clone>(table: &mut Vec<T>, index: u32) -> &mut T {
    table.resize(table.len().max(index as usize + 1), T::default());
    &mut table[index as usize]
}

impl Recorder {
    /// `episodes` must be sound.
    pub(crate) fn new(episodes: &Episodes, memory: &mut Memory) -> Self {
        Self::bound(Graph::new(episodes), &Bindings::default(), memory).expect("no bindings have no faults")
    }

    /// `None` if the bindings do not fit the graph.
    pub(crate) fn bound(graph: Graph, bindings: &Bindings<ObjectId, WmeId>, memory: &mut Memory) -> Option<Self> {
        for object in memory.objects.handles() {
            memory.objects[object].flags -= ObjectFlags::RECORDED;
        }
        let marks = memory.long_term.get_or_insert_default();
        marks.present_id = Some(graph.times.end);
        marks.added.clear();
        marks.removed.clear();
        let mut recorder = Self {
            nodes: vec![Node::default(); graph.nodes.len()],
            holdings: vec![Holding::default(); graph.edges.len()],
            loose: (0..graph.edges.len() as u32).filter(|&edge| graph.open_since(edge).is_some()).collect(),
            graph,
            node_of: Vec::new(),
            edge_of: Vec::new(),
            spares: HashMap::default(),
            added: Vec::new(),
            relinked: Vec::new(),
        };
        recorder.nodes[ROOT as usize].references = 1;
        let top = memory.states.first().map(|&top| (top, ROOT));
        for (object, node) in top.into_iter().chain(bindings.objects.iter().copied().filter(|it| it.1 != ROOT)) {
            let is_free =
                recorder.nodes.get(node as usize)?.object.is_none() && recorder.node(memory, object).is_none();
            is_free.then(|| recorder.bind(memory, object, node))?;
            recorder.added.extend(memory.filed_under(object));
            recorder.relinked.push(object);
        }
        for &(element, edge) in &bindings.elements {
            recorder.holdings.get(edge as usize)?;
            let is_own =
                recorder.node(memory, memory.elements[element].object) == Some(recorder.graph.slot_of(edge).node);
            (is_own && recorder.edge(element).is_none()).then(|| recorder.hold(element, edge))?;
        }
        for &edge in &bindings.spares {
            recorder.holdings.get(edge as usize)?;
            recorder.add_spare(edge);
        }
        Some(recorder)
    }

    pub(crate) fn bindings(&self, memory: &Memory) -> Bindings<ObjectId, WmeId> {
        let objects = (0..self.nodes.len() as u32).filter_map(|node| Some((self.object(memory, node)?, node)));
        let objects: Vec<_> = objects.collect();
        let removed: foldhash::HashSet<_> = memory.long_term.iter().flat_map(|marks| &marks.removed).collect();
        let elements = objects.iter().flat_map(|&(object, _)| memory.augmentations(object));
        let elements =
            elements.filter(|it| !removed.contains(it)).filter_map(|it| Some((it, self.edge(it)?))).collect();
        let mut spares: Vec<_> = self.spares.iter().collect();
        spares.sort_unstable_by_key(|&(slot, _)| slot);
        Bindings { objects, elements, spares: spares.into_iter().flat_map(|(_, edges)| edges).copied().collect() }
    }

    fn node(&self, memory: &Memory, object: ObjectId) -> Option<u32> {
        memory.objects[object].flags.contains(ObjectFlags::RECORDED).then(|| self.node_of[object.raw() as usize])
    }

    fn object(&self, memory: &Memory, node: u32) -> Option<ObjectId> {
        let (object, name) = self.nodes[node as usize].object?;
        (memory.objects[object].references > 0 && memory.objects[object].name == name).then_some(object)
    }

    fn edge(&self, element: WmeId) -> Option<u32> {
        self.edge_of.get(element.raw() as usize)?.checked_sub(1)
    }

    fn bind(&mut self, memory: &mut Memory, object: ObjectId, node: u32) {
        memory.objects[object].flags |= ObjectFlags::RECORDED;
        *entry(&mut self.node_of, object.raw()) = node;
        entry(&mut self.nodes, node).object = Some((object, memory.objects[object].name));
    }

    fn hold(&mut self, element: WmeId, edge: u32) {
        *entry(&mut self.edge_of, element.raw()) = edge + 1;
        entry(&mut self.holdings, edge).holders += 1;
        if let Some(child) = self.graph.value_of(edge).object() {
            self.nodes[child as usize].references += 1;
        }
    }

    fn let_go(&mut self, element: WmeId) {
        let Some(edge) = self.edge(element) else { return };
        self.edge_of[element.raw() as usize] = 0;
        if let Some(child) = self.graph.value_of(edge).object() {
            self.nodes[child as usize].references -= 1;
        }
        self.release_edge(edge);
    }

    fn release_edge(&mut self, edge: u32) {
        self.holdings[edge as usize].holders -= 1;
        if self.holdings[edge as usize].holders == 0 {
            self.loose.push(edge);
        }
    }

    fn add_spare(&mut self, edge: u32) {
        let spares = self.spares.entry(self.graph.slot_place(edge)).or_default();
        if !std::mem::replace(&mut self.holdings[edge as usize].is_spare, true) {
            spares.push(edge);
        } else if let Some(place) = find_recent_spare(spares, |it| it == edge) {
            spares[place..].rotate_left(1);
        }
    }

    pub(crate) fn note_relinked(&mut self, object: ObjectId, memory: &Memory) {
        if self.node(memory, object).is_some() {
            self.relinked.push(object);
        }
    }

    /// Takes the changes that working memory has listed. When this is called makes no difference to any episode.
    pub(crate) fn take_changes(&mut self, memory: &mut Memory) {
        let Some(marks) = &mut memory.long_term else { return };
        for element in marks.removed.drain(..) {
            self.let_go(element);
        }
        self.added.append(&mut marks.added);
        // Many cycles may pass without an episode, and the same records are used again and again.
        if self.added.len() + self.relinked.len() > 2 * (memory.elements.peak() + memory.objects.peak()) {
            self.added.sort_unstable();
            self.added.dedup();
            self.relinked.sort_unstable();
            self.relinked.dedup();
        }
    }

    /// Records working memory, which has no changes waiting, as the next episode.
    pub(crate) fn record(&mut self, memory: &mut Memory, symbols: &SharedSymbols, exclusions: &[Value]) {
        if self.node(memory, memory.state(TOP)).is_none() {
            self.bind(memory, memory.state(TOP), ROOT);
            self.added.extend(memory.filed_under(memory.state(TOP)));
        }
        self.take_changes(memory);
        self.free_nodes(memory);
        let mut added = std::mem::take(&mut self.added);
        added.retain(|&element| memory.elements[element].is_present());
        added.sort_unstable_by_key(|&element| memory.elements[element].timetag);
        let mut next = 0;
        while let Some(&element) = added.get(next) {
            next += 1;
            if let Some(object) = self.record_element(memory, symbols, exclusions, element) {
                added.extend(memory.augmentations(object));
            }
        }
        added.clear();
        self.added = added;
        self.record_instances(memory);
        let time = self.graph.times.end;
        for edge in self.loose.drain(..).filter(|&edge| self.holdings[edge as usize].holders == 0) {
            self.graph.close(edge, time - 1);
        }
        self.graph.times.end += 1;
        memory.long_term.get_or_insert_default().present_id = Some(self.graph.times.end);
    }

    /// Unbinds the nodes that no edge leads to any more, and offers each to the slot that it has left.
    fn free_nodes(&mut self, memory: &mut Memory) {
        let mut next = 0;
        while let Some(&edge) = self.loose.get(next) {
            next += 1;
            let Some(node) = self.graph.value_of(edge).object().filter(|&it| self.nodes[it as usize].references == 0)
            else {
                continue;
            };
            if let Some(object) = self.object(memory, node) {
                for element in memory.filed_under(object) {
                    self.let_go(element);
                }
                memory.objects[object].flags -= ObjectFlags::RECORDED;
            }
            if let Some(instance) = std::mem::take(&mut self.nodes[node as usize]).instance {
                self.release_edge(instance);
            }
        }
        let mut loose = std::mem::take(&mut self.loose);
        loose.retain(|&edge| self.holdings[edge as usize].holders == 0);
        loose.sort_unstable();
        loose.dedup();
        // Siblings that are all replaced at once then get their predecessors' nodes in the same order.
        for &edge in loose.iter().rev() {
            if self.graph.value_of(edge).object().is_some() {
                self.add_spare(edge);
            }
        }
        self.loose = loose;
    }

    /// Returns its value, if that is an object which has just got a node.
    fn record_element(
        &mut self,
        memory: &mut Memory,
        symbols: &SharedSymbols,
        exclusions: &[Value],
        element: WmeId,
    ) -> Option<ObjectId> {
        let WmeRecord { object, attribute, value, origin, .. } = memory.elements[element];
        let node = self.node(memory, object)?;
        if self.edge(element).is_some() || object_of(attribute).is_some() || exclusions.contains(&attribute) {
            return None;
        }
        let name =
            if origin == Origin::Proposal { Symbol::Text("operator*") } else { memory.symbol(symbols, attribute) };
        let attribute = Some(self.graph.constants.intern(name));
        let new = object_of(value).filter(|&child| self.node(memory, child).is_none());
        if let Some(child) = new {
            let slot = Slot { node, attribute, leads_to_nodes: true };
            let child_node = self.spare_node(slot).unwrap_or_else(|| self.graph.add_node());
            self.bind(memory, child, child_node);
            self.relinked.push(child);
        }
        let target = match object_of(value).and_then(|child| self.node(memory, child)) {
            Some(child) => Target::Object(child),
            None => Target::Constant(self.graph.constants.intern(memory.symbol(symbols, value))),
        };
        let edge = self.graph.edge(node, attribute, target);
        self.hold(element, edge);
        self.graph.open(edge, self.graph.times.end);
        new
    }

    fn spare_node(&mut self, slot: Slot) -> Option<u32> {
        let spares = self.spares.get_mut(&(self.graph.slots.get_index_of(&slot)? as u32))?;
        let node = |edge: u32| self.graph.value_of(edge).object();
        let is_free =
            |node: u32| self.nodes[node as usize].references == 0 && self.nodes[node as usize].object.is_none();
        let edge = spares.remove(find_recent_spare(spares, |edge| node(edge).is_some_and(is_free))?);
        self.holdings[edge as usize].is_spare = false;
        node(edge)
    }

    fn record_instances(&mut self, memory: &Memory) {
        let mut objects = std::mem::take(&mut self.relinked);
        objects.retain(|&it| memory.objects[it].references > 0 && memory.concept_of(it).is_some());
        objects.sort_unstable_by_key(|&object| self.node(memory, object));
        for object in objects.drain(..) {
            let Some((node, concept)) = self.node(memory, object).zip(memory.concept_of(object)) else { continue };
            let value = Target::Constant(self.graph.constants.intern(concept.into()));
            let edge = self.graph.edge(node, None, value);
            entry(&mut self.holdings, edge).holders += 1;
            self.graph.open(edge, self.graph.times.end);
            if let Some(old) = self.nodes[node as usize].instance.replace(edge) {
                self.release_edge(old);
            }
        }
        self.relinked = objects;
    }

    /// Forgets the episodes before one, which is no later than the last. It must follow [`record`](Self::record).
    pub(crate) fn forget_before(&mut self, first: u32, memory: &mut Memory) {
        let old = self.bindings(memory);
        let (graph, nodes, edges) = self.graph.since(first);
        let bindings = Bindings {
            objects: old.objects.into_iter().filter_map(|(it, node)| Some((it, nodes[node as usize]?))).collect(),
            elements: old.elements.into_iter().filter_map(|(it, edge)| Some((it, edges[edge as usize]?))).collect(),
            spares: old.spares.into_iter().filter_map(|edge| edges[edge as usize]).collect(),
        };
        *self = Self::bound(graph, &bindings, memory).expect("what is held is in the last episode");
    }
}

/// The place of the last edge that fits, if it is among the last few.
fn find_recent_spare(spares: &[u32], fits: impl Fn(u32) -> bool) -> Option<usize> {
    (0..spares.len()).rev().take(MOST_SPARES_TRIED).find(|&place| fits(spares[place]))
}
