//! Carrying out the commands on the states' `^smem` links.
//!
//! As in Soar, `^store` is carried out after each wave, and the other commands at the end of the cycle.

use std::{cmp::Ordering, collections::VecDeque};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    Seen, Turn, WmeActivation,
    link::{Answer, Link, peek_record, record_of},
    report,
};
use crate::{
    compile::Knowledge,
    memory::{Level, Memory, ObjectFlags, ObjectId, Origin, TOP, WmeId, WmeRecord, object_of, value_of},
    program::StoredValue,
    smem::{Bound, Cue, Extreme, SemanticMemory, Sources},
    symbol::{SharedSymbols, Value, word},
};

/// An agent's semantic memory, and what it knows of the commands to it.
#[derive(Clone)]
pub(crate) struct SemanticLinks {
    pub(crate) memory: SemanticMemory,
    pub(crate) counters: SemanticCounters,
}

/// Snapshots store it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SemanticCounters {
    /// By level, each state's number and what was last seen of its stores and of its other commands.
    states: Vec<(u64, [Seen; 2])>,
    queries: u64,
    retrieves: u64,
    stores: u64,
}

/// The two kinds of command that are looked for at different times.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Store,
    Other,
}

/// What stands on a `^command`.
#[derive(Default)]
struct Command {
    retrieve: Vec<ObjectId>,
    query: Vec<ObjectId>,
    negative: Vec<ObjectId>,
    math: Vec<ObjectId>,
    store: Vec<ObjectId>,
    store_new: Vec<ObjectId>,
    prohibited: Vec<u32>,
    depth: i64,
    /// From `^link-to-ltm` and `^link-to-new-ltm`.
    links_instances: Option<bool>,
    relinks: Option<bool>,
}

/// An object's elements, oldest first, without proposals.
fn contents(memory: &Memory, object: ObjectId) -> Vec<WmeId> {
    let mut elements = memory.augmentations(object);
    elements.retain(|&element| memory.elements[element].origin != Origin::Proposal);
    elements
}

/// The elements in which a change makes a command new.
fn watched(memory: &Memory, link: Link, kind: Kind) -> Vec<WmeId> {
    let mut elements: Vec<_> = match kind {
        Kind::Store => memory.present(link.command, word::STORE).collect(),
        Kind::Other => {
            let present = memory.filed_under(link.command).map(|element| (element, &memory.elements[element]));
            present.filter(|(_, it)| it.is_present() && it.attribute != word::STORE).map(|(it, _)| it).collect()
        }
    };
    for index in 0..elements.len() {
        let WmeRecord { attribute, value, .. } = memory.elements[elements[index]];
        if let (word::STORE | word::QUERY, Some(object)) = (attribute, object_of(value)) {
            let inner = memory.filed_under(object).map(|element| (element, &memory.elements[element]));
            elements.extend(inner.filter(|(_, it)| it.is_present() && it.origin != Origin::Proposal).map(|(it, _)| it));
        }
    }
    elements
}

impl Command {
    /// `None` if it is malformed.
    fn read(memory: &Memory, symbols: &SharedSymbols, elements: &[WmeId]) -> Option<Self> {
        let mut command = Self { depth: 1, ..Self::default() };
        for &element in elements {
            let WmeRecord { attribute, value, .. } = memory.elements[element];
            let switch =
                || [("yes", true), ("no", false)].into_iter().find(|it| memory.symbol(symbols, value) == it.0.into());
            match attribute {
                word::RETRIEVE => command.retrieve.push(object_of(value)?),
                word::QUERY => command.query.push(object_of(value)?),
                word::NEG_QUERY => command.negative.push(object_of(value)?),
                word::MATH_QUERY => command.math.push(object_of(value)?),
                word::STORE => command.store.push(object_of(value)?),
                word::STORE_NEW => command.store_new.push(object_of(value)?),
                word::PROHIBIT => command.prohibited.push(memory.concept_of(object_of(value)?)?),
                word::DEPTH => command.depth = memory.symbol(symbols, value).as_integer()?,
                word::LINK_TO_LTM => command.links_instances = Some(switch()?.1),
                word::LINK_TO_NEW_LTM => command.relinks = Some(switch()?.1),
                _ => return None,
            }
        }
        let Self { retrieve, query, negative, math, store, store_new, prohibited, .. } = &command;
        let is_query = query.len() + negative.len() + math.len() + prohibited.len() > 0;
        let kinds = [is_query, !retrieve.is_empty(), !store.is_empty(), !store_new.is_empty()];
        let is_sound = kinds.into_iter().filter(|&is_given| is_given).count() == 1
            && [retrieve, query, negative, math].iter().all(|objects| objects.len() <= 1)
            && negative.len().max(math.len()) <= query.len();
        is_sound.then_some(command)
    }

    /// `None` if nothing can match it.
    fn cue<'a>(&self, memory: &'a Memory, symbols: &'a SharedSymbols) -> Option<Cue<'a>> {
        let pairs = |objects: &[ObjectId]| {
            let elements = objects.iter().flat_map(|&object| contents(memory, object));
            Vec::from_iter(elements.map(|element| (memory.elements[element].attribute, memory.elements[element].value)))
        };
        let constant = |value: Value| object_of(value).is_none().then(|| memory.symbol(symbols, value));
        let demand = |(attribute, value): (Value, Value)| {
            let concept = object_of(value).and_then(|object| memory.concept_of(object)).map(StoredValue::Object);
            Some((constant(attribute)?, constant(value).map(StoredValue::Constant).or(concept)))
        };
        let mut cue = Cue {
            present: pairs(&self.query).into_iter().map(demand).collect::<Option<_>>()?,
            absent: pairs(&self.negative).into_iter().filter_map(demand).collect(),
            prohibited: self.prohibited.iter().copied().collect(),
            ..Cue::default()
        };
        for (attribute, tests) in pairs(&self.math) {
            let attribute = constant(attribute)?;
            for (test, operand) in Some(pairs(&[object_of(tests)?])).filter(|tests| !tests.is_empty())? {
                let number = constant(operand).filter(|number| number.as_number().is_some());
                let bound = |side, or_equal| Some(Bound { attribute, side, or_equal, number: number? });
                match memory.symbol(symbols, test).as_text().unwrap_or_default() {
                    "less" => cue.bounds.push(bound(Ordering::Less, false)?),
                    "greater" => cue.bounds.push(bound(Ordering::Greater, false)?),
                    "less-or-equal" => cue.bounds.push(bound(Ordering::Less, true)?),
                    "greater-or-equal" => cue.bounds.push(bound(Ordering::Greater, true)?),
                    "min" => cue.extremes.push(Extreme { attribute, side: Ordering::Less }),
                    "max" => cue.extremes.push(Extreme { attribute, side: Ordering::Greater }),
                    _ => {}
                }
            }
        }
        let count = |side| cue.extremes.iter().filter(|extreme| extreme.side == side).count();
        (!cue.present.is_empty() && count(Ordering::Less).max(count(Ordering::Greater)) <= 1).then_some(cue)
    }
}

/// The concepts that activation spreads from.
fn sources(knowledge: &Knowledge, memory: &Memory, activation: Option<&WmeActivation>) -> Sources {
    let spreading = &knowledge.program.settings.semantic.spreading;
    let mut instances: Vec<_> = if spreading.enabled { memory.instances().collect() } else { Vec::new() };
    // A sum of floats depends on its order, and the order of handles on the matcher.
    instances.sort_unstable_by_key(|&(object, _)| memory.objects[object].name);
    let mut sources = Sources::new();
    for (object, concept) in instances {
        for element in memory.augmentations(object) {
            let odds =
                activation.filter(|_| spreading.weighs_sources).and_then(|it| it.odds(knowledge, memory, element, 0));
            *sources.entry(concept).or_default() += odds.unwrap_or(0.0);
        }
    }
    sources
}

impl SemanticLinks {
    pub(super) fn new(knowledge: &Knowledge) -> Self {
        Self { memory: SemanticMemory::new(knowledge.concepts.clone()), counters: SemanticCounters::default() }
    }

    pub(super) fn statistic(&self, name: &str) -> Option<u64> {
        match name {
            "nodes" => Some(self.memory.counts().0 as u64),
            "edges" => Some(self.memory.counts().1 as u64),
            "queries" => Some(self.counters.queries),
            "retrieves" => Some(self.counters.retrieves),
            "stores" => Some(self.counters.stores),
            _ => None,
        }
    }

    pub(super) fn has_commands(&self, memory: &Memory) -> bool {
        (TOP..=memory.depth()).filter_map(|level| Link::of(memory, level, word::SMEM)).any(|link| {
            let seen = peek_record(&self.counters.states, memory, link.level)[Kind::Other as usize];
            seen.with(memory, &watched(memory, link, Kind::Other)) != seen
        })
    }

    /// Returns whether any preference may have changed.
    pub(super) fn answer_stores(&mut self, turn: &mut Turn) -> bool {
        self.answer_states(turn, Kind::Store, None)
    }

    /// Returns whether any preference may have changed.
    pub(super) fn answer_others(&mut self, turn: &mut Turn, activation: Option<&WmeActivation>) -> bool {
        self.answer_states(turn, Kind::Other, activation)
    }

    fn answer_states(&mut self, turn: &mut Turn, kind: Kind, activation: Option<&WmeActivation>) -> bool {
        let mut has_answered = false;
        if turn.decider.knowledge.program.settings.semantic.enabled {
            for level in (TOP..=turn.decider.memory.depth()).rev() {
                has_answered |= self.answer_state(turn, level, kind, activation);
            }
        }
        has_answered
    }

    fn answer_state(&mut self, turn: &mut Turn, level: Level, kind: Kind, activation: Option<&WmeActivation>) -> bool {
        let memory = &*turn.decider.memory;
        let Some(link) = Link::of(memory, level, word::SMEM) else { return false };
        let watched = watched(memory, link, kind);
        if !record_of(&mut self.counters.states, memory, level)[kind as usize].update(memory, &watched) {
            return false;
        }
        link.clear(turn);
        if !watched.is_empty() {
            let mut answer = Answer::new(link, contents(turn.decider.memory, link.command));
            match Command::read(turn.decider.memory, &turn.decider.knowledge.symbols, &answer.grounds) {
                Some(command) => self.carry_out(turn, &command, &mut answer, activation),
                None => {
                    answer.say_of(word::BAD_CMD, [link.command]);
                    report::malformed(turn, link, super::LongTermMemory::Semantic);
                }
            }
            answer.assert(turn);
        }
        true
    }

    fn carry_out(
        &mut self,
        turn: &mut Turn,
        command: &Command,
        answer: &mut Answer,
        activation: Option<&WmeActivation>,
    ) {
        // Only a `^store-new` that does not relink stores an instance as another concept than its own.
        let mut new_concepts = (!command.store_new.is_empty() && command.relinks != Some(true)).then(HashMap::default);
        for &object in command.store.iter().chain(&command.store_new) {
            self.store(turn, object, &mut new_concepts);
            answer.say_of(word::SUCCESS, [object]);
        }
        for &concept in &command.prohibited {
            self.memory.prohibit(concept);
        }
        if let [object] = command.retrieve[..] {
            let concept = turn.decider.memory.concept_of(object).filter(|&concept| self.memory.contains(concept));
            answer.say_of(if concept.is_some() { word::SUCCESS } else { word::FAILURE }, [object]);
            report::retrieved_concept(turn, answer.link, &self.memory, concept);
            if let Some(concept) = concept {
                self.counters.retrieves += 1;
                self.memory.activate(&turn.decider.knowledge.program.settings.semantic, concept, true);
                self.install(turn, command, concept, answer);
            }
        } else if !command.query.is_empty() {
            self.query(turn, command, answer, activation);
        }
    }

    fn query(&mut self, turn: &mut Turn, command: &Command, answer: &mut Answer, activation: Option<&WmeActivation>) {
        let knowledge = turn.decider.knowledge;
        let settings = &knowledge.program.settings.semantic;
        let memory = &*turn.decider.memory;
        let cues = || command.query.iter().chain(&command.negative).copied();
        answer.grounds.extend(cues().flat_map(|cue| contents(memory, cue)));
        let cue = command.cue(memory, &knowledge.symbols);
        let sources = sources(knowledge, memory, activation);
        let mut work = 0;
        let found = cue.as_ref().and_then(|cue| self.memory.query(settings, cue, &sources, &mut work));
        if let Some(retrievals) = &mut turn.news.retrievals {
            // A copy is searched, so that being listened to changes nothing, not even the agent's size.
            let rival = cue.zip(found).and_then(|(mut cue, found)| {
                cue.prohibited.insert(found.concept);
                self.memory.clone().query(settings, &cue, &sources, &mut 0)
            });
            let outcome = report::Query { found, rival, has_extreme: !command.math.is_empty() };
            retrievals.push(report::queried_concept(knowledge, memory, answer.link, &self.memory, &outcome));
        }
        turn.decider.rete.matcher.spend_elsewhere(work);
        self.counters.queries += 1;
        answer.say_of(if found.is_some() { word::SUCCESS } else { word::FAILURE }, cues());
        if let Some(found) = found {
            if settings.activate_on_query {
                self.memory.activate(settings, found.concept, true);
            }
            self.install(turn, command, found.concept, answer);
        }
    }

    /// With `new_concepts`, every object is stored as a new concept, which that map remembers.
    fn store(&mut self, turn: &mut Turn, object: ObjectId, new_concepts: &mut Option<HashMap<ObjectId, u32>>) {
        let knowledge = turn.decider.knowledge;
        let memory = &mut *turn.decider.memory;
        let mut elements = contents(memory, object);
        elements.retain(|&element| object_of(memory.elements[element].attribute).is_none());
        let values: Vec<_> = elements.iter().filter_map(|&element| object_of(memory.elements[element].value)).collect();
        let mut concepts = HashMap::default();
        for object in [object].into_iter().chain(values) {
            let own = memory.concept_of(object).filter(|&concept| self.memory.contains(concept));
            let concept = match new_concepts {
                Some(new_concepts) => *new_concepts.entry(object).or_insert_with(|| self.memory.add_concept()),
                None => own.unwrap_or_else(|| self.memory.add_concept()),
            };
            if own.is_none() {
                memory.relink_to_concept(object, concept);
            }
            concepts.insert(object, concept);
        }
        let augmentations = elements.iter().map(|&element| {
            let WmeRecord { attribute, value, .. } = memory.elements[element];
            let symbol = |value| memory.symbol(&knowledge.symbols, value);
            let concept = object_of(value).map(|child| StoredValue::Object(concepts[&child]));
            (symbol(attribute), concept.unwrap_or_else(|| StoredValue::Constant(symbol(value))))
        });
        self.memory.store(&knowledge.program.settings.semantic, concepts[&object], augmentations);
        self.counters.stores += 1;
    }

    /// Makes a new instance of a concept, and of those that it leads to, as far as the command's depth.
    fn install(&self, turn: &mut Turn, command: &Command, root: u32, answer: &mut Answer) {
        let crate::decide::Decider { knowledge, memory, rete, .. } = turn.decider;
        let mut instances = HashMap::<u32, ObjectId>::default();
        let mut open = VecDeque::from([(root, command.depth)]);
        let new_instance = |memory: &mut Memory, answer: &Answer, concept| {
            let object = answer.new_object(memory, b'L');
            memory.set_concept(object, concept);
            object
        };
        instances.insert(root, new_instance(memory, answer, root));
        while let Some((concept, depth)) = open.pop_front() {
            let object = instances[&concept];
            answer.say_of(if concept == root { word::RETRIEVED } else { word::DEPTH_RETRIEVED }, [object]);
            for (attribute, value) in self.memory.augmentations(concept) {
                let value = match value {
                    StoredValue::Constant(constant) => memory.constant(&knowledge.symbols, constant),
                    StoredValue::Object(child) => value_of(*instances.entry(child).or_insert_with(|| {
                        open.extend((depth > 1).then(|| (child, depth - 1)));
                        new_instance(memory, answer, child)
                    })),
                };
                answer.contents.push((object, memory.constant(&knowledge.symbols, attribute), value));
            }
            // The agent is about to outgrow its memory, so there is no need to bring in the rest of a large store.
            if size_of::<WmeRecord>() * answer.contents.len() > turn.room {
                break;
            }
        }
        rete.matcher.spend_elsewhere(answer.contents.len() as u64);
        if command.links_instances == Some(false) && !answer.contents.is_empty() {
            for object in instances.into_values() {
                memory.objects[object].flags -= ObjectFlags::INSTANCE;
            }
        }
    }
}
