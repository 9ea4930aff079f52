//! The records behind working memory: instantiations, their preferences, and what they matched.
//!
//! An instantiation owns its preferences. It lives while it matches, while any of them is in force, and while the
//! trace of a later instantiation names one of them. References only point back in time, so counting them is enough.

use foldhash::HashMap;

use crate::{
    arena::{Arena, Handle, Record},
    matcher::TokenId,
    memory::{ElementId, Level, Memory},
    packing::{bits, packable},
    plan::PreferenceKind,
};

pub(super) type InstantiationId = Handle<Instantiation>;
pub(super) type PreferenceId = Handle<Preference>;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(super) struct Status: u8 {
        /// It summarises a substate's work, and `rule` is the one that made the result.
        const JUSTIFICATION = 1;
        /// A justification that had already stopped matching when it was made.
        const STALE = 1 << 1;
        /// Its state has gone, and its preferences with it.
        const ORPHAN = 1 << 2;
        /// What it matched has been weighed for a goal dependency set.
        const WEIGHED = 1 << 3;
        /// Set during one backtrace and cleared before that ends.
        const MARK = 1 << 4;
        const O_SUPPORT = 1 << 5;
        /// A justification that no chunk may rest on.
        const UNLEARNABLE = 1 << 6;
        /// A justification whose form the learner has. Its trace and its preferences are in that form's order.
        const FORMED = 1 << 7;
    }
}

/// One firing of a rule, or a justification.
#[derive(Clone, Default)]
pub(super) struct Instantiation {
    pub(super) rule: u32,
    pub(super) first_preference: PreferenceId,
    /// Empty at the top state, through which nothing is ever traced.
    pub(super) trace: Span,
    pub(super) references: u32,
    /// Neighbours among the instantiations of the same substate.
    pub(super) next: InstantiationId,
    pub(super) previous: InstantiationId,
    /// A justification's tokens.
    pub(super) watch: TokenId,
    /// Stands for a justification's grounds and results.
    pub(super) signature: u64,
    pub(super) level: Level,
    pub(super) status: Status,
}

impl Instantiation {
    #[inline(always)]
    fn release(&mut self, own: InstantiationId, unheld: &mut Vec<InstantiationId>) {
        if self.references == 1 {
            // The list holds it, so that being held again before the wave ends is harmless.
            unheld.push(own);
        } else {
            self.references -= 1;
        }
    }
}

/// One preference. A binary one is followed, in its instantiation's list, by a `Referent` for its other operator.
#[derive(Clone, Default)]
pub(super) struct Preference {
    /// The value of a numeric-indifferent preference.
    pub(super) number: f64,
    pub(super) element: ElementId,
    pub(super) instantiation: InstantiationId,
    /// Neighbours among the element's preferences: rejects first, then by level, then newest first.
    pub(super) next: PreferenceId,
    pub(super) previous: PreferenceId,
    pub(super) next_of_instantiation: PreferenceId,
    /// For a result, the same preference as its justification makes it, which it holds. For a `Referent`, the binary
    /// preference that it belongs to.
    pub(super) twin: PreferenceId,
    pub(super) level: Level,
    /// The place of the action that made it among its rule's, or [`COPIED`](Self::COPIED).
    pub(super) action: u16,
    pub(super) kind: PreferenceKind,
    pub(super) in_force: bool,
    /// It never comes into force: it is a reject that has done its work through an o-supported twin, or a result that a
    /// known rule makes.
    pub(super) spent: bool,
}

impl Preference {
    /// In place of an action: `deep-copy` made it.
    pub(super) const COPIED: u16 = u16::MAX;

    pub(super) fn is_binary(&self) -> bool {
        matches!(self.kind, PreferenceKind::Better | PreferenceKind::Worse | PreferenceKind::BinaryIndifferent)
    }
}

/// One thing that an instantiation in a substate rests on. Each holds what it names.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    /// A matched element, with the preference behind it and its identifier's level, as they were at the firing.
    Matched {
        element: ElementId,
        cause: PreferenceId,
        level: Level,
    },
    /// An instantiation whose preference helped to select an operator that was matched.
    Selector(InstantiationId),
    /// In a justification: a negation, followed by its arguments.
    Negation(u32),
    Argument(ElementId),
}

impl Entry {
    pub(super) fn element(&self) -> Option<ElementId> {
        if let Self::Matched { element, .. } = *self { Some(element) } else { None }
    }

    pub(super) fn argument(&self) -> Option<ElementId> {
        if let Self::Argument(element) = *self { Some(element) } else { None }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    length: u32,
}

impl Span {
    pub(super) fn indices(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }

    /// Its size class, and how many entries spans of that class take.
    fn class(self) -> (usize, usize) {
        match self.length as usize {
            length @ ..=32 => (length.div_ceil(2), length.next_multiple_of(2)),
            length => (11 + length.next_power_of_two().ilog2() as usize, length.next_power_of_two()),
        }
    }
}

impl Record for Instantiation {
    fn free_link(&mut self) -> &mut u32 {
        self.next.raw_mut()
    }
}

impl Record for Preference {
    fn free_link(&mut self) -> &mut u32 {
        self.next.raw_mut()
    }
}

bits! {
    Status: |status| status.bits().into(), |bits| Status::from_bits_retain(bits as u8);
    Span: |span| u64::from(span.start) << 8 | if span.length < 256 { span.length.into() } else { u64::MAX },
        |bits| Span { start: (bits >> 8) as u32, length: bits as u32 & 255 };
    PreferenceKind: |kind| kind as u64, |bits| {
        use PreferenceKind::*;
        [Acceptable, Reject, Require, Prohibit, Best, Worst, Indifferent, Better, Worse, BinaryIndifferent,
            NumericIndifferent, Rank, Bonus, Multiplier, Referent][bits as usize]
    };
}

packable!(Instantiation {
    first_preference, next, previous, watch; rule: 4, trace: 3, references: 2, level: 1, status: 1; signature
});
packable!(Preference {
    element, instantiation, next, next_of_instantiation, twin;
    action: 2, level: 1, kind: 1, in_force: 1, spent: 1;
    previous, number
});

/// A preference's number, which so few have that it is packed apart.
pub(super) struct Number {
    preference: PreferenceId,
    number: f64,
}

packable!(Number { preference; number: 8 });

const _: () = assert!(size_of::<Instantiation>() == 48 && size_of::<Preference>() == 40 && size_of::<Entry>() == 12);

#[derive(Clone, Default)]
pub(super) struct Supports {
    pub(super) instantiations: Arena<Instantiation>,
    pub(super) preferences: Arena<Preference>,
    pub(super) entries: Vec<Entry>,
    /// The justifications that still match, by signature.
    pub(super) justifications: HashMap<u64, InstantiationId>,
    /// For each size class, one more than the start of the first free span, whose first entry holds the next.
    free_spans: Vec<u32>,
    /// Instantiations that nothing holds. They are freed after the wave, in which elements may still name them.
    pub(super) unheld: Vec<InstantiationId>,
}

/// The preference itself or, if a lower state made it, its twin at `level`. None if there is no such twin.
#[inline(always)]
pub(super) fn seen_from(preferences: &Arena<Preference>, level: Level, mut preference: PreferenceId) -> PreferenceId {
    if preference.is_none() || preferences[preference].level <= level {
        return preference;
    }
    while preference.is_some() && preferences[preference].level != level {
        preference = preferences[preference].twin;
    }
    preference
}

impl Supports {
    #[inline(always)]
    pub(super) fn hold(&mut self, instantiation: InstantiationId) {
        self.instantiations[instantiation].references += 1;
    }

    #[inline(always)]
    pub(super) fn release(&mut self, instantiation: InstantiationId) {
        self.instantiations[instantiation].release(instantiation, &mut self.unheld);
    }

    pub(super) fn of_instantiation(&self, instantiation: InstantiationId) -> impl Iterator<Item = PreferenceId> {
        let first = self.instantiations[instantiation].first_preference;
        std::iter::successors(first.get(), |&preference| self.preferences[preference].next_of_instantiation.get())
    }

    /// The preferences in force for an element.
    pub(super) fn of_element(
        &self,
        memory: &Memory,
        element: ElementId,
    ) -> impl Iterator<Item = PreferenceId> + use<'_> {
        let first = PreferenceId::from_raw(memory.elements[element].first_preference);
        std::iter::successors(first.get(), |&preference| self.preferences[preference].next.get())
    }

    /// The other operator of a binary preference.
    pub(super) fn referent(&self, preference: PreferenceId) -> ElementId {
        self.preferences[self.preferences[preference].next_of_instantiation].element
    }

    #[inline(always)]
    pub(super) fn seen_from(&self, level: Level, preference: PreferenceId) -> PreferenceId {
        seen_from(&self.preferences, level, preference)
    }

    /// Gives an instantiation its trace, and holds all that the trace names.
    pub(super) fn record(&mut self, memory: &mut Memory, instantiation: InstantiationId, trace: &[Entry]) {
        for (index, &entry) in self.allot(instantiation, trace.len()).zip(trace) {
            self.enter(memory, index, entry);
        }
    }

    /// Makes room for an instantiation's trace, which must then be [entered](Self::enter) whole.
    #[inline(always)]
    pub(super) fn allot(&mut self, instantiation: InstantiationId, length: usize) -> std::ops::Range<usize> {
        let mut span = Span { start: self.entries.len() as u32, length: length as u32 };
        let (class, room) = span.class();
        match self.free_spans.get_mut(class) {
            Some(first @ 1..) => {
                span.start = *first - 1;
                let Entry::Negation(next) = self.entries[span.start as usize] else { unreachable!("a free span") };
                *first = next;
            }
            _ => {
                if self.entries.len() + room > self.entries.capacity() {
                    self.entries.reserve_exact(room + self.entries.len() / 4);
                }
                self.entries.resize(self.entries.len() + room, Entry::Negation(0));
            }
        }
        self.instantiations[instantiation].trace = span;
        span.indices()
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, memory: &mut Memory, index: usize, entry: Entry) {
        self.entries[index] = entry;
        match entry {
            Entry::Matched { element, cause, .. } => {
                memory.hold(element);
                if cause.is_some() {
                    self.hold(self.preferences[cause].instantiation);
                }
            }
            Entry::Selector(selector) => self.hold(selector),
            Entry::Argument(element) => memory.hold(element),
            Entry::Negation(_) => {}
        }
    }

    /// Releases what an instantiation holds, and frees its records.
    #[inline]
    pub(super) fn free(&mut self, memory: &mut Memory, instantiation: InstantiationId) {
        let mut instantiations = self.instantiations.records();
        let Instantiation { first_preference: mut preference, trace, .. } = instantiations[instantiation];
        instantiations[instantiation].references = 0;
        instantiations.remove(instantiation);
        while preference.is_some() {
            let Preference { element, twin, kind, next_of_instantiation, .. } = self.preferences[preference];
            self.preferences.remove(preference);
            let cause = &mut memory.elements[element].cause;
            *cause = if *cause == preference.raw() { 0 } else { *cause };
            memory.release(element);
            if twin.is_some() && kind != PreferenceKind::Referent {
                self.release(self.preferences[twin].instantiation);
            }
            preference = next_of_instantiation;
        }
        if trace.length > 0 {
            self.free_trace(memory, trace);
        }
    }

    pub(super) fn forget_trace(&mut self, memory: &mut Memory, instantiation: InstantiationId) {
        let trace = std::mem::take(&mut self.instantiations[instantiation].trace);
        if trace.length > 0 {
            self.free_trace(memory, trace);
        }
    }

    fn free_trace(&mut self, memory: &mut Memory, trace: Span) {
        let (mut instantiations, preferences) = (self.instantiations.records(), self.preferences.records());
        for &entry in &self.entries[trace.indices()] {
            let held = match entry {
                Entry::Matched { element, cause, .. } => {
                    memory.release(element);
                    let Some(cause) = cause.get() else { continue };
                    preferences[cause].instantiation
                }
                Entry::Selector(selector) => selector,
                Entry::Argument(element) => {
                    memory.release(element);
                    continue;
                }
                Entry::Negation(_) => continue,
            };
            instantiations[held].release(held, &mut self.unheld);
        }
        let class = trace.class().0;
        if self.free_spans.len() <= class {
            self.free_spans.resize(class + 1, 0);
        }
        self.entries[trace.start as usize] =
            Entry::Negation(std::mem::replace(&mut self.free_spans[class], trace.start + 1));
    }

    /// Freed records may add some that mean nothing.
    pub(super) fn numbers(&self) -> impl Iterator<Item = Number> {
        let numbered = self.preferences.all().filter(|(_, record)| record.number.to_bits() != 0);
        numbered.map(|(preference, record)| Number { preference, number: record.number })
    }

    /// Puts back what packing leaves out: the numbers, the way back along the preferences' lists, and the signatures.
    pub(super) fn mend(&mut self, numbers: &[Number]) {
        let (handles, mut preferences) = (self.preferences.handles(), self.preferences.records());
        numbers.iter().for_each(|&Number { preference, number }| preferences[preference].number = number);
        for preference in handles {
            if let Preference { in_force: true, next, .. } = preferences[preference] {
                preferences[next].previous = preference;
            }
        }
        for (&signature, &justification) in &self.justifications {
            self.instantiations[justification].signature = signature;
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.instantiations.bytes() + self.preferences.bytes() + size_of_val(&self.entries[..])
    }
}
