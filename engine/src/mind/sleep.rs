//! Between its turns, an agent of a large population sleeps with its records packed.
//!
//! An agent's arenas are as large as its busiest moment, and a crowd's are cold at every turn anyway. So the thread keeps one
//! set of arenas in its cache, and each agent keeps only its live records, narrowed, in pages that they all share out.
//! Waking gives every record its old handle. Only the order of the matcher's lists and of the free records changes, on
//! which no decision depends.

use std::{ops::RangeInclusive, sync::OnceLock};

use super::{
    Mind,
    support::{Instantiation, Number, Preference},
};
use crate::{
    arena::Arena,
    link::Sensed,
    matcher::Token,
    memory::{Element, Object, Slot, SlotId},
    packing::{LARGEST_PACKED, Packer, unpack_list},
};

/// A smaller agent has too little to save, and a larger one's handles would not fit.
const SLEEPY: RangeInclusive<usize> = 48 << 10..=LARGEST_PACKED;
/// An agent that its host has looked into between turns stays awake for this many, since it will likely be looked into again.
const RESTLESS_TURNS: u8 = 32;
const PAGE_BYTES: usize = 1024;
/// An agent has room to list this many more pages than it first needs.
const SPARE_PAGES: usize = 40;

type Page = Box<[u8; PAGE_BYTES]>;

/// One thread's arenas and spare pages.
pub(crate) struct Bed {
    tokens: Arena<Token>,
    objects: Arena<Object>,
    slots: Arena<Slot>,
    elements: Arena<Element>,
    instantiations: Arena<Instantiation>,
    preferences: Arena<Preference>,
    buckets: Vec<SlotId>,
    reading: Vec<Sensed>,
    numbers: Vec<Number>,
    packer: Packer,
    pages: Vec<Page>,
}

impl Default for Bed {
    fn default() -> Self {
        let (buckets, reading, numbers, packer, pages) = Default::default();
        Self {
            tokens: Arena::hollow(),
            objects: Arena::hollow(),
            slots: Arena::hollow(),
            elements: Arena::hollow(),
            instantiations: Arena::hollow(),
            preferences: Arena::hollow(),
            buckets,
            reading,
            numbers,
            packer,
            pages,
        }
    }
}

impl Bed {
    fn exchange(&mut self, mind: &mut Mind) {
        std::mem::swap(&mut self.tokens, mind.matcher.arena());
        std::mem::swap(&mut self.objects, &mut mind.memory.objects);
        std::mem::swap(&mut self.slots, &mut mind.memory.slots);
        std::mem::swap(&mut self.elements, &mut mind.memory.elements);
        std::mem::swap(&mut self.instantiations, &mut mind.supports.instantiations);
        std::mem::swap(&mut self.preferences, &mut mind.supports.preferences);
        std::mem::swap(&mut self.buckets, mind.memory.buckets());
        std::mem::swap(&mut self.reading, &mut mind.reading.entries);
    }

    /// Returns false if some number is too wide.
    fn pack(&mut self, mind: &mut Mind) -> bool {
        let packer = &mut self.packer;
        packer.clear();
        mind.matcher.arena().pack(packer);
        mind.memory.objects.pack(packer);
        mind.memory.slots.pack(packer);
        mind.memory.elements.pack(packer);
        mind.supports.instantiations.pack(packer);
        mind.supports.preferences.pack(packer);
        packer.list(&mind.reading.entries);
        self.numbers.clear();
        self.numbers.extend(mind.supports.numbers());
        packer.list(&self.numbers);
        packer.lost == 0
    }

    fn unpack(&mut self, pages: &[Page], mind: &mut Mind) {
        // The pages lie anywhere. Asking for all their lines at once lets the fetches overlap.
        std::hint::black_box(pages.iter().flat_map(|page| page.iter().step_by(64)).fold(0, |sum, byte| sum ^ byte));
        self.packer.clear();
        pages.iter().for_each(|page| self.packer.extend(PAGE_BYTES).copy_from_slice(&page[..]));
        let bytes = &mut self.packer.bytes();
        self.tokens.unpack(bytes);
        self.objects.unpack(bytes);
        self.slots.unpack(bytes);
        self.elements.unpack(bytes);
        self.instantiations.unpack(bytes);
        self.preferences.unpack(bytes);
        unpack_list(bytes, &mut self.reading);
        unpack_list(bytes, &mut self.numbers);
        self.exchange(mind);
        mind.memory.mend();
        mind.matcher.relink(&mut mind.memory);
        mind.supports.mend(&self.numbers);
    }
}

/// A mind that may be asleep. Its arenas are then hollow, so it is handed out only once it has been woken.
pub(crate) struct Sleeper {
    mind: Mind,
    /// Empty while it is awake.
    pages: Vec<Page>,
    /// Its size when it fell asleep.
    bytes: usize,
    /// A copy that was woken for someone who could only read.
    twin: OnceLock<Box<Mind>>,
    /// Its thread's, during its turn.
    bed: Option<Box<Bed>>,
    restless_turns: u8,
}

impl Clone for Sleeper {
    fn clone(&self) -> Self {
        Self::new(self.woken_copy())
    }
}

impl Sleeper {
    pub(crate) fn new(mind: Mind) -> Self {
        Self { mind, pages: Vec::new(), bytes: 0, twin: OnceLock::new(), bed: None, restless_turns: 0 }
    }

    #[inline(always)]
    fn is_asleep(&self) -> bool {
        !self.pages.is_empty()
    }

    #[inline]
    pub(crate) fn get(&self) -> &Mind {
        if self.is_asleep() { self.twin.get_or_init(|| Box::new(self.woken_copy())) } else { &self.mind }
    }

    /// The same for one look, which leaves no copy behind.
    pub(crate) fn peek<T>(&self, look: impl FnOnce(&Mind) -> T) -> T {
        if self.is_asleep() && self.twin.get().is_none() { look(&self.woken_copy()) } else { look(self.get()) }
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut Mind {
        if self.is_asleep() {
            self.wake();
        }
        &mut self.mind
    }

    fn woken_copy(&self) -> Mind {
        let mut copy = self.mind.clone();
        if self.is_asleep() {
            Bed::default().unpack(&self.pages, &mut copy);
        }
        copy
    }

    #[inline(never)]
    fn wake(&mut self) {
        if self.twin.take().is_some() || self.bed.is_none() {
            self.restless_turns = RESTLESS_TURNS;
        }
        match &mut self.bed {
            Some(bed) => {
                bed.unpack(&self.pages, &mut self.mind);
                bed.pages.append(&mut self.pages);
            }
            None => Bed::default().unpack(&std::mem::take(&mut self.pages), &mut self.mind),
        }
    }

    pub(crate) fn decisions(&self) -> u64 {
        self.mind.registers.decisions
    }

    pub(crate) fn firings(&self) -> u64 {
        self.mind.firings
    }

    pub(crate) fn end(&self) -> Option<&crate::budget::Stop> {
        self.mind.end.as_deref()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.mind.knowledge_bytes + if self.is_asleep() { self.bytes } else { self.mind.bytes() }
    }

    /// Starts a turn in a population. It wakes only if the turn needs it to.
    #[inline]
    pub(crate) fn begin_turn(&mut self, workspace: &mut super::Workspace) {
        if self.is_asleep() {
            workspace.bed.get_or_insert_default();
        } else {
            self.mind.warm();
        }
        self.mind.exchange(workspace);
        self.bed = workspace.bed.take();
    }

    #[inline]
    pub(crate) fn end_turn(&mut self, workspace: &mut super::Workspace, may_sleep: bool) {
        self.mind.scratch.clear();
        self.mind.exchange(workspace);
        workspace.bed = self.bed.take();
        self.restless_turns = self.restless_turns.saturating_sub(1);
        if may_sleep && !self.is_asleep() && self.restless_turns == 0 && SLEEPY.contains(&self.mind.bytes()) {
            self.sleep(workspace.bed.get_or_insert_default());
        }
    }

    #[inline(never)]
    fn sleep(&mut self, bed: &mut Bed) {
        if !bed.pack(&mut self.mind) {
            self.restless_turns = RESTLESS_TURNS;
            return;
        }
        self.bytes = self.mind.bytes();
        tracing::trace!(from = self.bytes, to = bed.packer.bytes().len(), "an agent was packed");
        let packed = bed.packer.bytes().chunks(PAGE_BYTES);
        if self.pages.capacity() < packed.len() {
            self.pages.reserve_exact(packed.len() + SPARE_PAGES);
        }
        for bytes in packed {
            let mut page = bed.pages.pop().unwrap_or_else(|| Box::new([0; PAGE_BYTES]));
            page[..bytes.len()].copy_from_slice(bytes);
            self.pages.push(page);
        }
        // The bed has arenas only if it did not lend them, and then the agent's own are not needed.
        if bed.buckets.capacity() > 0 { Bed::default().exchange(&mut self.mind) } else { bed.exchange(&mut self.mind) }
    }
}
