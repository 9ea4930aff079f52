//! The contents of an episodic memory, as data.

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::{ConstantTable, StoredValue, Target};
use crate::symbol::Symbol;

/// The contents of an episodic memory: every element that the top state has led to, with the episodes that had it.
///
/// Objects are *nodes*, numbered without gaps from the top state, which is 0. A node may stand for one object after another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Episodes {
    pub(crate) constants: ConstantTable,
    pub(crate) facts: Vec<Fact>,
    /// The numbers of the episodes that it has.
    pub(crate) times: Range<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fact {
    pub(crate) node: u32,
    /// `None` says that the node is an instance of a concept, and the value is then its identifier as an integer.
    pub(crate) attribute: Option<u32>,
    pub(crate) value: Target,
    /// The first and last episode of each stretch in which it held, oldest first.
    pub(crate) intervals: Vec<(u32, u32)>,
}

/// Something that held in some episodes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recorded<'a> {
    /// A node had an attribute and a value. A proposed operator's attribute is `operator*`.
    Element(u32, Symbol<'a>, StoredValue<'a>),
    /// A node was an instance of the concept with this long-term identifier.
    Instance(u32, u32),
}

impl Default for Episodes {
    fn default() -> Self {
        Self::new(1..1)
    }
}

impl Episodes {
    /// The highest number of an episode.
    pub const MAX_TIME: u32 = u32::MAX - 2;

    /// Episodes with these numbers, which have nothing in them so far. The first of all is 1.
    pub fn new(times: Range<u32>) -> Self {
        Self { constants: ConstantTable::default(), facts: Vec::new(), times }
    }

    /// The numbers of its episodes.
    pub fn times(&self) -> Range<u32> {
        self.times.clone()
    }

    /// Says in which episodes something held. It must be said only once, and the stretches must not overlap.
    ///
    /// # Panics
    ///
    /// If the attribute, or a value that is given as a constant, is an identifier.
    pub fn add(&mut self, recorded: Recorded<'_>, times: impl IntoIterator<Item = RangeInclusive<u32>>) {
        let (node, attribute, value) = match recorded {
            Recorded::Element(node, attribute, value) => (node, Some(self.constants.intern(attribute)), value),
            Recorded::Instance(node, concept) => (node, None, StoredValue::Constant(concept.into())),
        };
        let mut intervals: Vec<_> = times.into_iter().map(RangeInclusive::into_inner).collect();
        intervals.sort_unstable();
        self.facts.push(Fact { node, attribute, value: self.constants.intern_target(value), intervals });
    }

    /// All that has held, each with the stretches of episodes in which it did.
    pub fn all(&self) -> impl Iterator<Item = (Recorded<'_>, impl Iterator<Item = RangeInclusive<u32>>)> {
        self.facts.iter().filter_map(|fact| {
            let recorded = match (fact.attribute, self.constants.read(fact.value)) {
                (Some(attribute), value) => Recorded::Element(fact.node, self.constants.get(attribute), value),
                (None, StoredValue::Constant(Symbol::Integer(it))) => {
                    Recorded::Instance(fact.node, it.try_into().ok()?)
                }
                (None, _) => return None,
            };
            Some((recorded, fact.intervals.iter().map(|&(first, last)| first..=last)))
        })
    }

    /// Writes one episode, with a line for each node. It is empty if there is no such episode.
    pub fn spell(&self, time: u32) -> String {
        let mut nodes = std::collections::BTreeMap::<u32, (String, Vec<String>)>::new();
        for (recorded, mut times) in self.all() {
            match recorded {
                _ if !times.any(|stretch| stretch.contains(&time)) => {}
                Recorded::Instance(node, concept) => nodes.entry(node).or_default().0 = format!(" (@{concept})"),
                Recorded::Element(node, attribute, value) => nodes.entry(node).or_default().1.push(match value {
                    StoredValue::Constant(constant) => format!(" ^{} {}", attribute.spelled(), constant.spelled()),
                    StoredValue::Object(child) => format!(" ^{} <id{child}>", attribute.spelled()),
                }),
            }
        }
        let lines = nodes.into_iter().map(|(node, (concept, mut elements))| {
            elements.sort_unstable();
            format!("(<id{node}>{concept}{})\n", elements.concat())
        });
        lines.collect()
    }

    /// Whether every number in it is in range, which one that was read from a file need not be.
    pub(crate) fn is_sound(&self) -> bool {
        // Nodes are numbered without gaps, and a fact mentions two at most.
        let is_node = |node: u32| node as usize <= 2 * self.facts.len();
        let mut known = foldhash::HashSet::default();
        let is_sound = |fact: &Fact| {
            let has_value = match fact.value {
                Target::Constant(place) => self.constants.has(place),
                Target::Object(node) => is_node(node) && fact.attribute.is_some(),
            };
            let is_timely =
                |&(first, last): &(u32, u32)| self.times.start <= first && first <= last && last < self.times.end;
            has_value
                && is_node(fact.node)
                && fact.attribute.is_none_or(|attribute| self.constants.has(attribute))
                && fact.intervals.iter().all(is_timely)
                && fact.intervals.is_sorted_by(|one, next| one.1 < next.0)
                && known.insert((fact.node, fact.attribute, fact.value))
        };
        (1..=self.times.end).contains(&self.times.start)
            && self.times.end <= Self::MAX_TIME + 1
            && self.facts.iter().all(is_sound)
    }
}
