//! Traces: what each firing in a substate rested on, for backtraces and goal dependency sets to follow.
//!
//! A trace holds everything that it names. It starts with one entry for each positive condition, in the author's order.

use std::ops::Range;

use super::{PreferenceRecord, Supports};
use crate::{
    compile::plan::{PreferenceKind, RulePlan},
    memory::{InstantiationId, Level, Memory, Origin, PreferenceId, TOP, WmeId, WmeRecord},
    store::Arena,
};

/// One thing that an instantiation rests on.
#[derive(Clone, Copy)]
pub(crate) enum TraceEntry {
    /// A matched element, with the preference behind it and its identifier's level, as they were at the firing.
    Matched { element: WmeId, cause: PreferenceId, level: Level },
    /// An instantiation whose preference helped to select an operator that was matched.
    Selector(InstantiationId),
    /// A negation that a justification watches. Its arguments follow.
    Negation(u32),
    /// An element that carries one argument of that negation.
    Argument(WmeId),
}

const _: () = assert!(size_of::<TraceEntry>() == 12);

impl TraceEntry {
    /// The element, if this entry is of a match.
    pub(crate) fn element(&self) -> Option<WmeId> {
        if let Self::Matched { element, .. } = *self { Some(element) } else { None }
    }

    pub(super) fn argument(&self) -> Option<WmeId> {
        if let Self::Argument(element) = *self { Some(element) } else { None }
    }
}

/// Where one trace is in [`Traces`].
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    length: u32,
}

impl Span {
    pub(super) fn indices(self) -> Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }

    /// Its size class, and how many entries the spans of that class take.
    fn class(self) -> (usize, usize) {
        match self.length as usize {
            length @ ..=32 => (length.div_ceil(2), length.next_multiple_of(2)),
            length => (11 + length.next_power_of_two().ilog2() as usize, length.next_power_of_two()),
        }
    }
}

/// All of an agent's traces, in one pool.
#[derive(Clone, Default)]
pub(super) struct Traces {
    pub(super) entries: Vec<TraceEntry>,
    /// For each size class, one more than the start of the first free span. Its first entry holds the next in the same
    /// way, as the number of a `Negation`.
    free_spans: Vec<u32>,
}

impl Traces {
    /// The caller must fill the whole span.
    #[inline(always)]
    fn allocate(&mut self, length: usize) -> Span {
        let mut span = Span { start: self.entries.len() as u32, length: length as u32 };
        let (class, room) = span.class();
        if let Some(first @ 1..) = self.free_spans.get_mut(class) {
            span.start = *first - 1;
            let TraceEntry::Negation(next) = self.entries[span.start as usize] else { unreachable!("a free span") };
            *first = next;
        } else {
            self.entries.resize(self.entries.len() + room, TraceEntry::Negation(0));
        }
        span
    }

    #[inline(always)]
    fn free(&mut self, span: Span) {
        let (class, _) = span.class();
        if self.free_spans.len() <= class {
            self.free_spans.resize(class + 1, 0);
        }
        let next = std::mem::replace(&mut self.free_spans[class], span.start + 1);
        self.entries[span.start as usize] = TraceEntry::Negation(next);
    }

    pub(super) fn trim(&mut self) {
        self.entries.shrink_to(self.entries.len() + self.entries.len() / 4 + 32);
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.entries[..])
    }
}

/// The preference itself or, if a lower state made it, its twin at `level`. None if there is no such twin.
#[inline(always)]
pub(super) fn seen_from(
    preferences: &Arena<PreferenceRecord>,
    level: Level,
    mut preference: PreferenceId,
) -> PreferenceId {
    if preference.is_none() || preferences[preference].level <= level {
        return preference;
    }
    while preference.is_some() && preferences[preference].level != level {
        preference = preferences[preference].twin;
    }
    preference
}

/// The preference behind an element whose identifier is at `level`, as a match at `match_level` sees it.
#[inline(always)]
fn cause_to_trace(
    preferences: &Arena<PreferenceRecord>,
    element: &WmeRecord,
    level: Level,
    match_level: Level,
) -> PreferenceId {
    // Nothing is ever traced through the top state, so what supports its elements need not be held.
    if level > TOP && element.origin.has_supporter() {
        seen_from(preferences, match_level, element.supporter())
    } else {
        PreferenceId::NONE
    }
}

impl Supports {
    /// What an instantiation rested on. It is empty for a rule's firing at the top state.
    #[inline(always)]
    pub(crate) fn trace(&self, instantiation: InstantiationId) -> &[TraceEntry] {
        &self.traces.entries[self.instantiations[instantiation].trace.indices()]
    }

    /// Gives a firing in a substate its trace. `path` has the elements of its match, by depth.
    #[inline(never)]
    pub(crate) fn trace_firing(
        &mut self,
        memory: &mut Memory,
        instantiation: InstantiationId,
        plan: &RulePlan,
        path: &[WmeId],
        level: Level,
    ) {
        if !self.scratch.copied.is_empty() || self.has_prohibited || !self.state(level).selectors.is_empty() {
            self.gather_rest_of_trace(memory, plan, path, level);
        }
        let span = self.traces.allocate(plan.matched.len() + self.scratch.trace.len());
        let mut instantiations = self.instantiations.records();
        instantiations[instantiation].trace = span;
        let mut elements = memory.elements.records();
        let objects = memory.objects.records();
        for (&depth, entry) in plan.matched.iter().zip(&mut self.traces.entries[span.indices()]) {
            let element = path[usize::from(depth)];
            let record = &mut elements[element];
            record.references += 1;
            let object_level = objects[record.object].level;
            let cause = cause_to_trace(&self.preferences, record, object_level, level);
            if cause.is_some() {
                instantiations[self.preferences[cause].instantiation].references += 1;
            }
            *entry = TraceEntry::Matched { element, cause, level: object_level };
        }
        if !self.scratch.trace.is_empty() {
            for (place, index) in span.indices().skip(plan.matched.len()).enumerate() {
                self.fill_entry(memory, index, self.scratch.trace[place]);
            }
            self.scratch.trace.clear();
        }
    }

    /// Gathers what follows the conditions in a trace, which is seldom anything: copied elements, and selectors.
    #[inline(never)]
    fn gather_rest_of_trace(&mut self, memory: &Memory, plan: &RulePlan, path: &[WmeId], level: Level) {
        let mut rest = std::mem::take(&mut self.scratch.trace);
        while let Some(copied) = self.scratch.copied.pop() {
            rest.push(self.entry_for(memory, copied, level));
        }
        for &depth in &plan.matched {
            self.add_selectors(memory, path[usize::from(depth)], level, &mut rest);
        }
        self.scratch.trace = rest;
    }

    /// The entry that a match at `match_level` would get for an element now.
    #[inline(always)]
    pub(crate) fn entry_for(&self, memory: &Memory, element: WmeId, match_level: Level) -> TraceEntry {
        let record = &memory.elements[element];
        let level = memory.objects[record.object].level;
        let cause = cause_to_trace(&self.preferences, record, level, match_level);
        TraceEntry::Matched { element, cause, level }
    }

    /// A match that tests an operator also rests on why it was selected, and on the prohibition of others.
    #[inline]
    fn add_selectors(&self, memory: &Memory, element: WmeId, level: Level, trace: &mut Vec<TraceEntry>) {
        let WmeRecord { origin, state_level, .. } = memory.elements[element];
        if !matches!(origin, Origin::Selection | Origin::Proposal) {
            return;
        }
        let state = self.state(state_level);
        if origin == Origin::Selection && state_level == level {
            trace.extend(state.selectors.iter().copied().map(TraceEntry::Selector));
        }
        if self.has_prohibited {
            for (_, record) in memory.filed(state.proposals).flat_map(|proposal| self.of_element(memory, proposal)) {
                if record.kind == PreferenceKind::Prohibit && record.level <= level {
                    trace.push(TraceEntry::Selector(record.instantiation));
                }
            }
        }
    }

    /// Gives an instantiation a trace that has been put together elsewhere.
    pub(crate) fn set_trace(&mut self, memory: &mut Memory, instantiation: InstantiationId, trace: &[TraceEntry]) {
        if trace.is_empty() {
            return;
        }
        let span = self.traces.allocate(trace.len());
        self.instantiations[instantiation].trace = span;
        for (index, &entry) in span.indices().zip(trace) {
            self.fill_entry(memory, index, entry);
        }
    }

    /// Stores an entry, and holds what it names.
    #[inline(always)]
    fn fill_entry(&mut self, memory: &mut Memory, index: usize, entry: TraceEntry) {
        self.traces.entries[index] = entry;
        match entry {
            TraceEntry::Matched { element, cause, .. } => {
                memory.hold(element);
                if cause.is_some() {
                    self.hold(self.preferences[cause].instantiation);
                }
            }
            TraceEntry::Selector(selector) => self.hold(selector),
            TraceEntry::Argument(element) => memory.hold(element),
            TraceEntry::Negation(_) => {}
        }
    }

    /// Lets go of all that a trace names, and frees it.
    #[inline(always)]
    pub(super) fn free_trace(&mut self, memory: &mut Memory, trace: Span) {
        if trace.length > 0 {
            self.free_entries(memory, trace);
        }
    }

    fn free_entries(&mut self, memory: &mut Memory, trace: Span) {
        let mut instantiations = self.instantiations.records();
        let preferences = self.preferences.records();
        for &entry in &self.traces.entries[trace.indices()] {
            let held = match entry {
                TraceEntry::Matched { element, cause, .. } => {
                    memory.release(element);
                    let Some(cause) = cause.get() else { continue };
                    preferences[cause].instantiation
                }
                TraceEntry::Selector(selector) => selector,
                TraceEntry::Argument(element) => {
                    memory.release(element);
                    continue;
                }
                TraceEntry::Negation(_) => continue,
            };
            instantiations[held].release(held, &mut self.unheld);
        }
        self.traces.free(trace);
    }
}
