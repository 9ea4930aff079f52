//! The contents of a semantic memory, as data.

use std::collections::BTreeMap;

use foldhash::fast::FixedState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{ConstantTable, StoredValue, Target};
use crate::symbol::Symbol;

/// The contents of a semantic memory. Each concept has a *long-term identifier*: a number from 1, written as `@1`.
///
/// ```
/// use tercel_engine::program::{Concepts, StoredValue};
///
/// let mut concepts = Concepts::default();
/// let [sparrow, bird] = [(); 2].map(|()| concepts.add_concept());
/// concepts.add(sparrow, "is-a".into(), StoredValue::Object(bird));
/// concepts.add(bird, "legs".into(), StoredValue::Constant(2.into()));
/// assert_eq!(concepts.to_string(), "smem --add {\n(@1 ^is-a @2)\n(@2 ^legs 2)\n}\n");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Concepts {
    pub(crate) constants: ConstantTable,
    /// Once [normalised](Self::normalise), each list is sorted by attribute and value, and has no pair twice.
    pub(crate) edges: IndexMap<u32, Vec<Edge>, FixedState>,
    pub(crate) usages: IndexMap<u32, Usage, FixedState>,
    /// The bits of the weights of each concept's links, by their targets. The rest share 1 evenly.
    pub(crate) weights: BTreeMap<u32, BTreeMap<u32, u64>>,
    pub(crate) aliases: BTreeMap<String, u32>,
    /// The search for a free identifier starts after this one.
    pub(crate) last_identifier: u32,
    /// How many edges have been added.
    pub(crate) serial: u32,
    /// How many accesses there have been.
    pub(crate) accesses: u64,
}

/// One augmentation of a concept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Edge {
    pub(crate) attribute: u32,
    pub(crate) value: Target,
    /// Its place in the order of adding. Of equally active concepts, a query finds the one whose edge came last.
    pub(crate) serial: u32,
}

/// How a concept has been used. Time is counted in accesses to any concept, from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// The bits of a float, which every format keeps exactly.
    activation: u64,
    /// How many times it has been accessed.
    pub accesses: u64,
    /// When that was first, or 0.
    pub first: u64,
    /// When that was last, or 0.
    pub last: u64,
    /// With base-level activation, the times of up to ten accesses, latest first.
    pub recent: Vec<u64>,
    /// Whether a command has prohibited it since its last access.
    pub is_prohibited: bool,
    /// Whether that access has yet to be struck from its history, as a mistake.
    pub has_mistake: bool,
}

impl Usage {
    /// How many accesses [`recent`](Self::recent) has at most.
    pub const HISTORY: usize = 10;

    /// Its activation when that was last worked out.
    pub fn activation(&self) -> f64 {
        f64::from_bits(self.activation)
    }

    /// Changes what [`activation`](Self::activation) gives.
    pub fn set_activation(&mut self, activation: f64) {
        self.activation = activation.to_bits();
    }
}

impl Concepts {
    /// The highest long-term identifier that may be asked for. It leaves room for all that an agent could add.
    pub const MAX_IDENTIFIER: u32 = 4_000_000_000;

    /// How many concepts it has.
    pub fn len(&self) -> usize {
        self.edges.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.edges.is_empty()
    }

    /// Whether it has a concept with this identifier.
    pub fn contains(&self, concept: u32) -> bool {
        self.edges.contains_key(&concept)
    }

    /// The concepts' identifiers, in the order in which they got their last augmentations.
    pub fn identifiers(&self) -> Vec<u32> {
        let mut identifiers: Vec<_> = self.edges.keys().copied().collect();
        identifiers.sort_by_cached_key(|concept| self.edges[concept].iter().map(|edge| edge.serial).max());
        identifiers
    }

    /// A concept's attributes and values.
    pub fn augmentations(&self, concept: u32) -> impl Iterator<Item = (Symbol<'_>, StoredValue<'_>)> {
        let edges = self.edges.get(&concept).into_iter().flatten();
        edges.map(|edge| (self.constants.get(edge.attribute), self.constants.read(edge.value)))
    }

    /// Every concept's augmentations, each with its identifier, in the order in which they were added.
    pub fn all_augmentations(&self) -> impl Iterator<Item = (u32, Symbol<'_>, StoredValue<'_>)> {
        let edges = self.edges.iter().flat_map(|(&concept, edges)| edges.iter().map(move |edge| (concept, edge)));
        let mut edges: Vec<_> = edges.collect();
        edges.sort_unstable_by_key(|(_, edge)| edge.serial);
        let constants = &self.constants;
        edges.into_iter().map(|(concept, edge)| (concept, constants.get(edge.attribute), constants.read(edge.value)))
    }

    /// Adds a concept with no augmentations, and returns its identifier, which is the next that is free.
    pub fn add_concept(&mut self) -> u32 {
        self.add_concept_unless(|_| false)
    }

    pub(crate) fn add_concept_unless(&mut self, is_taken: impl Fn(u32) -> bool) -> u32 {
        loop {
            self.last_identifier = self.last_identifier.checked_add(1).unwrap_or(1);
            if !self.contains(self.last_identifier) && !is_taken(self.last_identifier) {
                self.declare(self.last_identifier);
                return self.last_identifier;
            }
        }
    }

    /// Makes the search for a free identifier start at this one.
    pub fn number_from(&mut self, first: u32) {
        self.last_identifier = first.saturating_sub(1);
    }

    /// Adds a concept with this identifier and no augmentations, unless it has one.
    pub fn declare(&mut self, concept: u32) {
        self.edges.entry(concept).or_default();
    }

    /// Gives a concept an augmentation. It and the concept that the value may name are declared if they are new.
    ///
    /// # Panics
    ///
    /// If the attribute, or a value that is given as a constant, is an identifier.
    pub fn add(&mut self, concept: u32, attribute: Symbol<'_>, value: StoredValue<'_>) {
        let edge = self.new_edge(attribute, value);
        self.edges.entry(concept).or_default().push(edge);
        if let StoredValue::Object(target) = value {
            self.declare(target);
        }
    }

    pub(crate) fn new_edge(&mut self, attribute: Symbol<'_>, value: StoredValue<'_>) -> Edge {
        self.serial += 1;
        Edge {
            attribute: self.constants.intern(attribute),
            value: self.constants.intern_target(value),
            serial: self.serial,
        }
    }

    /// Removes those of a concept's augmentations that `is_removed` picks, and returns whether there were any.
    pub fn remove(&mut self, concept: u32, is_removed: impl Fn(Symbol<'_>, StoredValue<'_>) -> bool) -> bool {
        let Some(edges) = self.edges.get_mut(&concept) else { return false };
        let before = edges.len();
        edges.retain(|edge| !is_removed(self.constants.get(edge.attribute), self.constants.read(edge.value)));
        edges.len() < before
    }

    /// The part of a concept's activation that spreads to another, if that has been set.
    pub fn weight(&self, concept: u32, target: u32) -> Option<f64> {
        self.weights.get(&concept)?.get(&target).copied().map(f64::from_bits)
    }

    /// Sets what [`weight`](Self::weight) gives.
    pub fn set_weight(&mut self, concept: u32, target: u32, weight: f64) {
        self.weights.entry(concept).or_default().insert(target, weight.to_bits());
    }

    /// The concept that an author has named, as in `@table`.
    pub fn alias(&self, name: &str) -> Option<u32> {
        self.aliases.get(name).copied()
    }

    /// All such names.
    pub fn aliases(&self) -> impl Iterator<Item = (&str, u32)> {
        self.aliases.iter().map(|(name, &concept)| (&**name, concept))
    }

    /// Names a concept.
    pub fn set_alias(&mut self, name: &str, concept: u32) {
        self.aliases.insert(name.into(), concept);
    }

    /// `None` for a concept that has never been accessed, nor stored by an agent.
    pub fn usage(&self, concept: u32) -> Option<&Usage> {
        self.usages.get(&concept)
    }

    /// Sets what [`usage`](Self::usage) gives.
    pub fn set_usage(&mut self, concept: u32, usage: Usage) {
        self.accesses = self.accesses.max(usage.last);
        self.usages.insert(concept, usage);
    }

    /// How many accesses there have been, which is the time of the last.
    pub fn accesses(&self) -> u64 {
        self.accesses
    }

    pub(crate) fn is_normal(&self) -> bool {
        self.edges.values().all(|edges| edges.is_sorted_by(|one, next| one.pair() < next.pair()))
    }

    /// Sorts each concept's edges. Of two that say the same, the earlier stays.
    pub(crate) fn normalise(&mut self) {
        for edges in self.edges.values_mut() {
            normalise(edges);
        }
    }

    /// Whether a concept has the same augmentations here as in `other`. Both must be normal.
    pub(crate) fn agrees_with(&self, other: &Self, concept: u32) -> bool {
        let edges = other.edges.get(&concept).map_or(&[][..], |edges| edges);
        let is_there = |(attribute, value)| {
            let pair = other.constants.find(attribute).zip(other.constants.find_target(value));
            pair.is_some_and(|pair| edges.binary_search_by_key(&pair, Edge::pair).is_ok())
        };
        self.augmentations(concept).count() == edges.len() && self.augmentations(concept).all(is_there)
    }

    /// Takes the concepts of `other`, which has the same constants, under new identifiers.
    pub(crate) fn renumber(&mut self, other: &Self, number: impl Fn(u32) -> u32) {
        let edge = |edge: &Edge| Edge {
            value: edge.value.object().map_or(edge.value, |it| Target::Object(number(it))),
            ..*edge
        };
        let weights =
            |weights: &BTreeMap<u32, u64>| weights.iter().map(|(&it, &weight)| (number(it), weight)).collect();
        self.edges = other.edges.iter().map(|(&it, edges)| (number(it), edges.iter().map(edge).collect())).collect();
        self.usages = other.usages.iter().map(|(&it, usage)| (number(it), usage.clone())).collect();
        self.weights = other.weights.iter().map(|(&it, own)| (number(it), weights(own))).collect();
        self.normalise();
    }

    /// Whether every number in it is in range, which one that was read from a file need not be.
    pub(crate) fn is_sound(&self) -> bool {
        let is_sound = |edge: &Edge| {
            let has_value = match edge.value {
                Target::Constant(place) => self.constants.has(place),
                Target::Object(concept) => concept != 0,
            };
            has_value && self.constants.has(edge.attribute) && edge.serial <= self.serial
        };
        let is_timely = |usage: &Usage| {
            let mut times = usage.recent.iter().chain([&usage.first, &usage.last]);
            usage.accesses < 1 << 55 && usage.recent.len() <= Usage::HISTORY && times.all(|&it| it <= self.accesses)
        };
        !self.contains(0)
            && self.serial < 3 << 30
            && self.accesses < 1 << 55
            && self.edges.values().flatten().all(is_sound)
            && self.usages.values().all(is_timely)
    }

    /// Writes a concept as a clause of `smem --add`.
    pub fn spell(&self, concept: u32) -> String {
        let mut text = format!("(@{concept}");
        let mut last = None;
        for (attribute, value) in self.augmentations(concept) {
            if last.replace(attribute) != Some(attribute) {
                text += &format!(" ^{}", attribute.spelled());
            }
            text += &match value {
                StoredValue::Constant(constant) => format!(" {}", constant.spelled()),
                StoredValue::Object(target) => match self.weight(concept, target) {
                    Some(weight) => format!(" @{target} ({})", Symbol::Float(weight).spelled()),
                    None => format!(" @{target}"),
                },
            };
        }
        text + ")"
    }
}

/// The commands that add them to an empty memory, with one [clause](Concepts::spell) to a line.
impl std::fmt::Display for Concepts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (empty, full): (Vec<_>, Vec<_>) = self.identifiers().into_iter().partition(|it| self.edges[it].is_empty());
        let targets = self.edges.values().flatten().filter_map(|edge| edge.value.object());
        let mentioned: foldhash::HashSet<_> = targets.collect();
        // Soar takes no empty clause, so a concept that no other mentions is given an element and loses it again.
        for concept in empty.into_iter().filter(|concept| !mentioned.contains(concept)) {
            writeln!(f, "smem --add {{(@{concept} ^empty yes)}}; smem --remove {{(@{concept})}}")?;
        }
        if !full.is_empty() {
            writeln!(f, "smem --add {{")?;
            full.into_iter().try_for_each(|concept| writeln!(f, "{}", self.spell(concept)))?;
            writeln!(f, "}}")?;
        }
        Ok(())
    }
}

impl Edge {
    pub(crate) fn pair(&self) -> (u32, Target) {
        (self.attribute, self.value)
    }
}

pub(crate) fn normalise(edges: &mut Vec<Edge>) {
    edges.sort_unstable();
    edges.dedup_by_key(|edge| edge.pair());
    edges.shrink_to_fit();
}
