//! Between its turns, an agent of a large population has its records packed.
//!
//! An agent's arenas are as large as its busiest moment, and a crowd's are cold at every turn anyway. So the thread keeps
//! one set of arenas in its cache, and each agent keeps only its live records, narrowed, in pages that they all share out.
//! Unpacking gives every record its old handle. Only the order of the matcher's lists and of the free records changes,
//! on which no decision depends.

use std::{ops::RangeInclusive, sync::OnceLock};

use super::workspace::warm;
use super::{AgentState, Stop, Workspace};
use crate::{
    io::InputEntry,
    memory::{ObjectRecord, Slot, SlotId, WmeRecord},
    rete::Token,
    store::{Arena, LARGEST_PACKED, Packer, unpack_list},
    support::{Instantiation, PackedNumber, PreferenceRecord},
};

/// A smaller agent has too little to save, and a larger one's handles would not fit.
const PACKED_SIZES: RangeInclusive<usize> = 48 << 10..=LARGEST_PACKED;
/// An agent that its host has looked into between turns stays unpacked for this many, since it will likely be looked into again.
const UNPACKED_TURNS: u8 = 32;
const PAGE_BYTES: usize = 1024;
/// An agent has room to list this many more pages than it first needs.
const SPARE_PAGES: usize = 40;

type Page = Box<[u8; PAGE_BYTES]>;

/// One thread's arenas, into which it unpacks each agent in turn, and its spare pages.
pub(super) struct UnpackBuffer {
    tokens: Arena<Token>,
    objects: Arena<ObjectRecord>,
    slots: Arena<Slot>,
    elements: Arena<WmeRecord>,
    instantiations: Arena<Instantiation>,
    preferences: Arena<PreferenceRecord>,
    buckets: Vec<SlotId>,
    reading: Vec<InputEntry>,
    numbers: Vec<PackedNumber>,
    packer: Packer,
    pages: Vec<Page>,
}

impl Default for UnpackBuffer {
    fn default() -> Self {
        Self {
            tokens: Arena::without_records(),
            objects: Arena::without_records(),
            slots: Arena::without_records(),
            elements: Arena::without_records(),
            instantiations: Arena::without_records(),
            preferences: Arena::without_records(),
            buckets: Vec::new(),
            reading: Vec::new(),
            numbers: Vec::new(),
            packer: Packer::default(),
            pages: Vec::new(),
        }
    }
}

impl UnpackBuffer {
    fn exchange(&mut self, state: &mut AgentState) {
        std::mem::swap(&mut self.tokens, state.rete.matcher.arena());
        std::mem::swap(&mut self.objects, &mut state.memory.objects);
        std::mem::swap(&mut self.slots, &mut state.memory.slots);
        std::mem::swap(&mut self.elements, &mut state.memory.elements);
        std::mem::swap(&mut self.instantiations, &mut state.supports.instantiations);
        std::mem::swap(&mut self.preferences, &mut state.supports.preferences);
        std::mem::swap(&mut self.buckets, state.memory.buckets());
        std::mem::swap(&mut self.reading, &mut state.input.entries);
    }

    /// Returns false if some number is too wide.
    fn pack(&mut self, state: &mut AgentState) -> bool {
        let packer = &mut self.packer;
        packer.clear();
        state.rete.matcher.arena().pack(packer);
        state.memory.objects.pack(packer);
        state.memory.slots.pack(packer);
        state.memory.elements.pack(packer);
        state.supports.instantiations.pack(packer);
        state.supports.preferences.pack(packer);
        packer.list(&state.input.entries);
        self.numbers.clear();
        self.numbers.extend(state.supports.numbers());
        packer.list(&self.numbers);
        packer.lost == 0
    }

    fn unpack(&mut self, pages: &[Page], state: &mut AgentState) {
        // The pages lie anywhere. Asking for all their lines at once lets the fetches overlap.
        std::hint::black_box(pages.iter().flat_map(|page| page.iter().step_by(64)).fold(0, |sum, byte| sum ^ byte));
        self.packer.clear();
        for page in pages.iter() {
            self.packer.extend(PAGE_BYTES).copy_from_slice(&page[..]);
        }
        let bytes = &mut self.packer.bytes();
        self.tokens.unpack(bytes);
        self.objects.unpack(bytes);
        self.slots.unpack(bytes);
        self.elements.unpack(bytes);
        self.instantiations.unpack(bytes);
        self.preferences.unpack(bytes);
        unpack_list(bytes, &mut self.reading);
        unpack_list(bytes, &mut self.numbers);
        self.exchange(state);
        state.memory.finish_unpacking();
        state.rete.matcher.relink(&mut state.memory);
        state.supports.finish_unpacking(&self.numbers);
    }
}

/// An agent's state that may be packed. Its arenas are then empty, so it is handed out only once it has been unpacked.
pub(crate) struct PackedState {
    state: AgentState,
    /// Empty while it is unpacked.
    pages: Vec<Page>,
    /// Its size when it was packed.
    bytes: usize,
    /// A copy that was unpacked for someone who could only read.
    copy: OnceLock<Box<AgentState>>,
    /// Its thread's, during its turn.
    buffer: Option<Box<UnpackBuffer>>,
    /// For how many more turns it is left unpacked.
    unpacked_turns: u8,
}

impl Clone for PackedState {
    fn clone(&self) -> Self {
        Self::new(self.unpacked_copy())
    }
}

impl PackedState {
    pub(crate) fn new(state: AgentState) -> Self {
        Self { state, pages: Vec::new(), bytes: 0, copy: OnceLock::new(), buffer: None, unpacked_turns: 0 }
    }

    #[inline(always)]
    fn is_packed(&self) -> bool {
        !self.pages.is_empty()
    }

    #[inline]
    pub(crate) fn get(&self) -> &AgentState {
        if self.is_packed() { self.copy.get_or_init(|| Box::new(self.unpacked_copy())) } else { &self.state }
    }

    /// Gives the state for one look, which leaves no unpacked copy behind.
    pub(crate) fn peek<T>(&self, look: impl FnOnce(&AgentState) -> T) -> T {
        if self.is_packed() && self.copy.get().is_none() { look(&self.unpacked_copy()) } else { look(self.get()) }
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut AgentState {
        if self.is_packed() {
            self.unpack();
        }
        &mut self.state
    }

    fn unpacked_copy(&self) -> AgentState {
        let mut copy = self.state.clone();
        if self.is_packed() {
            UnpackBuffer::default().unpack(&self.pages, &mut copy);
        }
        copy
    }

    #[inline(never)]
    fn unpack(&mut self) {
        if self.copy.take().is_some() || self.buffer.is_none() {
            self.unpacked_turns = UNPACKED_TURNS;
        }
        match &mut self.buffer {
            Some(buffer) => {
                buffer.unpack(&self.pages, &mut self.state);
                buffer.pages.append(&mut self.pages);
            }
            None => UnpackBuffer::default().unpack(&std::mem::take(&mut self.pages), &mut self.state),
        }
    }

    pub(crate) fn decisions(&self) -> u64 {
        self.state.registers.decisions
    }

    pub(crate) fn firings(&self) -> u64 {
        self.state.firings.total
    }

    pub(crate) fn end(&self) -> Option<&Stop> {
        self.state.end.as_deref()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.state.knowledge_bytes + if self.is_packed() { self.bytes } else { self.state.bytes() }
    }

    /// Starts a turn in a population. It is unpacked only if the turn needs it to.
    #[inline]
    pub(crate) fn begin_turn(&mut self, workspace: &mut Workspace) {
        if self.is_packed() {
            workspace.unpack_buffer.get_or_insert_default();
        } else {
            warm(&mut self.state);
        }
        workspace.exchange(&mut self.state);
        self.buffer = workspace.unpack_buffer.take();
    }

    #[inline]
    pub(crate) fn end_turn(&mut self, workspace: &mut Workspace, may_pack: bool) {
        self.state.clear_scratch();
        workspace.exchange(&mut self.state);
        workspace.unpack_buffer = self.buffer.take();
        self.unpacked_turns = self.unpacked_turns.saturating_sub(1);
        if may_pack && !self.is_packed() && self.unpacked_turns == 0 && PACKED_SIZES.contains(&self.state.bytes()) {
            self.pack(workspace.unpack_buffer.get_or_insert_default());
        }
    }

    #[inline(never)]
    fn pack(&mut self, buffer: &mut UnpackBuffer) {
        if !buffer.pack(&mut self.state) {
            self.unpacked_turns = UNPACKED_TURNS;
            return;
        }
        self.bytes = self.state.bytes();
        tracing::trace!(from = self.bytes, to = buffer.packer.bytes().len(), "an agent was packed");
        let packed = buffer.packer.bytes().chunks(PAGE_BYTES);
        if self.pages.capacity() < packed.len() {
            self.pages.reserve_exact(packed.len() + SPARE_PAGES);
        }
        for bytes in packed {
            let mut page = buffer.pages.pop().unwrap_or_else(|| Box::new([0; PAGE_BYTES]));
            page[..bytes.len()].copy_from_slice(bytes);
            self.pages.push(page);
        }
        // The buffer has arenas only if it did not lend them, and then the agent's own are not needed.
        if buffer.buckets.capacity() > 0 {
            UnpackBuffer::default().exchange(&mut self.state)
        } else {
            buffer.exchange(&mut self.state)
        }
    }
}
