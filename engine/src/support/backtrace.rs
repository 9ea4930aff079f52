//! Backtracing: finding what a substate's results rest on outside that substate.
//!
//! The marks that a backtrace leaves on instantiations, elements and objects are cleared before it ends.

use std::ops::Range;

use super::{Instantiation, InstantiationFlags, Supports, TraceEntry};
use crate::{
    compile::Compiled,
    memory::{
        Field, InstantiationId, Level, Memory, ObjectFlags, Origin, PreferenceId, TOP, WmeFlags, WmeId, WmeRecord,
        object_of,
    },
    store::Arena,
    symbol::{Value, word},
};

/// The outcome of a backtrace.
#[derive(Clone, Default)]
pub(crate) struct Grounds {
    /// The elements of higher states that were matched, each once, as `TraceEntry::Matched`.
    pub(crate) matched: Vec<TraceEntry>,
    /// The negations that hang from those, each with the range of its arguments.
    pub(super) negations: Vec<(u32, Range<usize>)>,
    pub(super) arguments: Vec<Value>,
    /// Whether the work tested `^quiescence t`, or rests on a result from which nothing may be learned.
    pub(crate) is_unlearnable: bool,
    /// The instantiations that the backtrace has reached. Each is marked.
    visited: Vec<InstantiationId>,
}

impl Grounds {
    pub(crate) fn clear(&mut self) {
        let Self { matched, negations, arguments, is_unlearnable, visited } = self;
        matched.clear();
        negations.clear();
        arguments.clear();
        visited.clear();
        *is_unlearnable = false;
    }

    /// Finds the grounds of `results`, which were made at `level`.
    pub(crate) fn backtrace(
        &mut self,
        compiled: &Compiled,
        memory: &mut Memory,
        supports: &mut Supports,
        results: &[PreferenceId],
        level: Level,
    ) {
        self.clear();
        for &result in results {
            self.visit(&mut supports.instantiations, supports.preferences[result].instantiation);
        }
        let mut next = 0;
        while let Some(&instantiation) = self.visited.get(next) {
            next += 1;
            self.trace_through(memory, supports, instantiation, level);
            self.gather_negations(compiled, memory, supports, instantiation, level);
        }
        for instantiation in self.visited.drain(..) {
            let flags = &mut supports.instantiations[instantiation].flags;
            *flags -= InstantiationFlags::MARK;
            self.is_unlearnable |= flags.contains(InstantiationFlags::UNLEARNABLE);
        }
        for element in self.matched.iter().filter_map(TraceEntry::element) {
            memory.elements[element].flags -= WmeFlags::MARK;
        }
        if !self.negations.is_empty() {
            self.keep_anchored(compiled, memory);
        }
    }

    /// The lowest state among the grounds' identifiers or, if none is a state, the lowest level among them.
    pub(crate) fn level(&self, memory: &Memory) -> Level {
        let levels = self.matched.iter().map(|entry| match *entry {
            TraceEntry::Matched { element, level, .. } => (memory.elements[element].state_level, level),
            _ => (0, 0),
        });
        levels.max().map_or(TOP, |(_, level)| level)
    }

    #[inline(always)]
    fn visit(&mut self, instantiations: &mut Arena<Instantiation>, instantiation: InstantiationId) {
        let flags = &mut instantiations[instantiation].flags;
        if !flags.contains(InstantiationFlags::MARK) {
            *flags |= InstantiationFlags::MARK;
            self.visited.push(instantiation);
        }
    }

    /// Takes what an instantiation matched in higher states for grounds, and visits the makers of the rest.
    fn trace_through(
        &mut self,
        memory: &mut Memory,
        supports: &mut Supports,
        instantiation: InstantiationId,
        level: Level,
    ) {
        let Supports { instantiations, preferences, traces, states, .. } = supports;
        let state = &states[usize::from(level)];
        if state.proposer == instantiation {
            for &selector in &state.selectors {
                self.visit(instantiations, selector);
            }
        }
        for &entry in &traces.entries[instantiations[instantiation].trace.indices()] {
            match entry {
                TraceEntry::Matched { element, cause, .. } => {
                    let record = &memory.elements[element];
                    let object_level = memory.objects[record.object].level;
                    if object_level < level {
                        self.add(memory, element, entry);
                    } else if cause.is_some() {
                        if preferences[cause].level == level {
                            self.visit(instantiations, preferences[cause].instantiation);
                        }
                    } else if record.origin == Origin::Item && object_level == level {
                        // An impasse's item stands for the proposal in the state above.
                        let element = record.item_proposal();
                        let entry = TraceEntry::Matched { element, cause: PreferenceId::NONE, level: level - 1 };
                        self.add(memory, element, entry);
                    } else if record.origin == Origin::Impasse && record.attribute == word::QUIESCENCE {
                        self.is_unlearnable = true;
                    }
                }
                TraceEntry::Selector(selector) => self.visit(instantiations, selector),
                TraceEntry::Negation(_) | TraceEntry::Argument(_) => {}
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, memory: &mut Memory, element: WmeId, entry: TraceEntry) {
        let flags = &mut memory.elements[element].flags;
        if !flags.contains(WmeFlags::MARK) {
            *flags |= WmeFlags::MARK;
            self.matched.push(entry);
        }
    }

    fn gather_negations(
        &mut self,
        compiled: &Compiled,
        memory: &Memory,
        supports: &Supports,
        instantiation: InstantiationId,
        level: Level,
    ) {
        let record = &supports.instantiations[instantiation];
        let trace = supports.trace(instantiation);
        let mut add = |negation: u32, arguments: &mut dyn Iterator<Item = Value>| {
            let start = self.arguments.len();
            self.arguments.extend(arguments);
            // No ground mentions an object of the substate, unless it is the substate itself.
            let could_be_ground = |&anchor: &u16| {
                let object = object_of(self.arguments[start + usize::from(anchor)]);
                object.is_some_and(|object| memory.objects[object].level < level)
            };
            if compiled.network.negations[negation as usize].anchors.iter().all(could_be_ground) {
                self.negations.push((negation, start..self.arguments.len()));
            } else {
                self.arguments.truncate(start);
            }
        };
        if record.is_justification() {
            for (index, entry) in trace.iter().enumerate() {
                if let TraceEntry::Negation(negation) = *entry {
                    let arguments = trace[index + 1..].iter().map_while(TraceEntry::argument);
                    add(negation, &mut arguments.map(|argument| memory.elements[argument].value));
                }
            }
        } else if let Some(plan) = compiled.rules.get(record.rule as usize)
            && !trace.is_empty()
        {
            let value = |&(index, field): &(u16, Field)| {
                let element = trace[usize::from(index)].element().expect("an argument comes from a condition");
                memory.elements[element].field(field)
            };
            for used in &plan.negations {
                add(used.negation, &mut used.arguments.iter().map(value));
            }
        }
    }

    /// Drops repeated negations, and those on objects that no ground mentions.
    fn keep_anchored(&mut self, compiled: &Compiled, memory: &mut Memory) {
        self.mark_mentioned(memory, true);
        let Self { negations, arguments, .. } = self;
        negations.retain(|(negation, range)| {
            compiled.network.negations[*negation as usize].anchors.iter().all(|&anchor| {
                let object = object_of(arguments[range.start + usize::from(anchor)]);
                object.is_some_and(|object| memory.objects[object].flags.contains(ObjectFlags::MARK))
            })
        });
        negations.sort_unstable_by_key(|(negation, range)| (*negation, &arguments[range.clone()]));
        negations.dedup_by_key(|(negation, range)| (*negation, &arguments[range.clone()]));
        self.mark_mentioned(memory, false);
    }

    fn mark_mentioned(&self, memory: &mut Memory, is_marked: bool) {
        for element in self.matched.iter().filter_map(TraceEntry::element) {
            let WmeRecord { object, value, .. } = memory.elements[element];
            memory.objects[object].flags.set(ObjectFlags::MARK, is_marked);
            if let Some(value) = object_of(value) {
                memory.objects[value].flags.set(ObjectFlags::MARK, is_marked);
            }
        }
    }
}
