//! Writes a reading whose objects only show their keys as they are written, as a host's structs do.
//!
//! Such an object is a *draft* until the reading ends. Only then is it matched with the last reading's, so a reading that
//! is given up halfway leaves the agent untouched.

use super::{ReadingWriter, Target};
use crate::{
    blackboard::Heap,
    compile::operators::layout::Shape,
    symbol::{Symbol, Word},
};

#[derive(Clone, Copy)]
pub(crate) struct Draft<'a> {
    /// Missing if it is left out.
    object: Word,
    shape: &'a Shape,
    /// Its place among the deferred values. The input link's is past them all.
    place: usize,
}

/// A field of a draft.
#[derive(Clone, Copy, Default)]
pub(crate) struct Slot {
    pub(crate) attribute: &'static str,
    /// The place of its draft.
    owner: usize,
    /// 0 if it is left out.
    cell: u32,
    /// The shape of the objects in it.
    shape: u16,
}

/// A draft, or a member of a set that may have drafts among its members.
#[derive(Clone, Copy)]
pub(super) struct Deferred {
    slot: Slot,
    target: Target,
}

impl<'a> ReadingWriter<'a> {
    /// The input link.
    #[inline(always)]
    pub(crate) fn start_drafts(&mut self) -> Draft<'a> {
        self.scratch.deferred.clear();
        Draft { object: Heap::INPUT_LINK, shape: self.shape(Target::INPUT_LINK), place: usize::MAX }
    }

    /// Where this is inlined with a literal, the name is hashed when the host is compiled.
    #[inline(always)]
    pub(crate) fn slot(&mut self, owner: Draft<'a>, attribute: &'static str) -> Slot {
        let (cell, shape) = self.cell(owner.object, owner.shape, attribute).unwrap_or_default();
        Slot { attribute, owner: owner.place, cell: cell as u32, shape }
    }

    /// Writes the value of a field, or one of several.
    #[inline(always)]
    pub(crate) fn draft_constant(&mut self, slot: Slot, symbol: Symbol<'_>, is_member: bool) {
        if slot.cell != 0 {
            let value = self.scratch.collector.heap.constant(self.layout, symbol);
            self.draft_value(slot, value, is_member);
        }
    }

    /// The same for a value that needs no room in the heap.
    #[inline(always)]
    pub(crate) fn draft_value(&mut self, slot: Slot, value: Word, is_member: bool) {
        match (slot.cell, is_member) {
            (0, _) => {}
            (_, true) => self.defer(slot, value),
            (cell, false) => self.scratch.collector.heap.cells[cell as usize] = value,
        }
    }

    #[inline(never)]
    fn defer(&mut self, slot: Slot, new: Word) {
        self.scratch.deferred.push(Deferred { slot, target: Target { new, old: Word::MISSING } });
    }

    /// Starts an object, whose key is 0 until it is given another.
    #[inline(always)]
    pub(crate) fn draft_object(&mut self, slot: Slot) -> Draft<'a> {
        let (place, mut target) = (self.scratch.deferred.len(), Target::LEFT_OUT);
        if slot.cell != 0 {
            target.new = self.scratch.collector.heap.new_object(self.layout, slot.shape, 0, 0);
            self.scratch.deferred.push(Deferred { slot, target });
        }
        Draft { object: target.new, shape: self.shape(target), place }
    }

    #[inline]
    pub(crate) fn give_key(&mut self, draft: Draft<'a>, key: u64) {
        if draft.object.is_object() && draft.object != Heap::INPUT_LINK {
            self.scratch.collector.heap.cells[draft.object.row()] = Word::raw(key);
        }
    }

    /// Puts the drafts in their places, and makes this the agent's reading.
    #[inline(never)]
    pub(crate) fn finish_drafts(&mut self) {
        for place in 0..self.scratch.deferred.len() {
            let Deferred { slot, target: Target { new, .. } } = self.scratch.deferred[place];
            let cell = slot.cell as usize;
            if !new.is_object() {
                self.add_constant(cell, new);
                continue;
            }
            let owner = self.scratch.deferred.get(slot.owner).map_or(Target::INPUT_LINK, |owner| owner.target);
            let heap = &self.scratch.collector.heap;
            let key = heap.key(new);
            let old = self.last_time(owner, slot.attribute, cell, key, heap.cells[cell].count());
            self.scratch.deferred[place].target = self.enlist(cell, key, Target { new, old });
        }
        self.finish();
    }
}
