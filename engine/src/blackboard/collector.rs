//! Copies the values that are still needed from an agent's heap into a new one.
//!
//! An object that the new reading has written again is not copied: what named it names the new one from then on. Any
//! other keeps its last values.

use std::{iter::repeat_n, ops::Range, sync::Arc};

use smallvec::SmallVec;

use super::{heap::Heap, shared::SharedHeap};
use crate::{
    compile::operators::layout::{HEADER, Layout},
    symbol::{Content, Word},
};

#[derive(Default)]
pub(super) struct Collector {
    pub(super) heap: Heap,
    /// By the old heap's cells: for each row that has been copied or written again, its object in the new heap.
    pub(super) moved: Vec<Word>,
    /// Cells of the new heap that still name places in the old.
    stale: Vec<Range<usize>>,
    /// A world that has just come, in which copies of the last one's objects are looked up.
    pub(super) world: Option<Arc<SharedHeap>>,
}

impl Collector {
    /// Starts a new heap with this many cells that are missing.
    #[inline]
    pub(super) fn start(&mut self, old: &Heap, cells: usize) {
        self.heap.cells.clear();
        self.heap.text.clear();
        self.heap.cells.extend(repeat_n(Word::MISSING, cells));
        self.moved.clear();
        self.moved.extend(repeat_n(Word::MISSING, old.cells.len()));
        self.moved[0] = Heap::INPUT_LINK;
        self.stale.clear();
    }

    /// The value in the new heap. What it leads to is only there after [`finish`](Self::finish).
    #[inline(always)]
    pub(super) fn carry(&mut self, layout: &Layout, old: &Heap, value: Word) -> Word {
        if value.is_local() { self.carry_local(layout, old, value) } else { value }
    }

    #[inline(never)]
    fn carry_local(&mut self, layout: &Layout, old: &Heap, value: Word) -> Word {
        match value.content() {
            Content::Text(start, end) => self.heap.local_text(&old.text[start..end]),
            Content::Wide(cell) => self.heap.wide(old.cells[cell].bits() as i64),
            Content::Set(start, end) => {
                self.carry_cells(&old.cells[start..end]).map_or(Word::MISSING, |first| Word::set(first, end - start))
            }
            _ if !self.moved[value.row()].is_missing() => self.moved[value.row()],
            _ => {
                if let Some(world) = &self.world
                    && let Some(original) = world.find(old, value)
                {
                    self.moved[value.row()] = world.copy(layout, original, &mut self.heap);
                    return self.moved[value.row()];
                }
                let object = self.heap.new_object(layout, value.shape(), old.key(value), old.born(value));
                self.moved[value.row()] = object;
                if !object.is_missing() {
                    self.carry_fields(layout, old, value, object);
                }
                object
            }
        }
    }

    /// Gives an object of the new heap all the fields of one of the same shape in the old.
    pub(super) fn carry_fields(&mut self, layout: &Layout, old: &Heap, from: Word, to: Word) {
        let width = layout.shape(from.shape()).width();
        let fields = to.row() + HEADER..to.row() + width;
        self.heap.cells[fields.clone()].copy_from_slice(&old.cells[from.row() + HEADER..from.row() + width]);
        self.stale.push(fields);
        if old.chain(from).next().is_some() {
            self.carry_chain(old, from, to);
        }
    }

    #[inline(never)]
    fn carry_chain(&mut self, old: &Heap, from: Word, to: Word) {
        for link in SmallVec::<[usize; 16]>::from_iter(old.chain(from)).into_iter().rev() {
            if let Some(cell) = self.heap.add_field(to, old.cells[link]) {
                self.heap.cells[cell] = old.cells[link + 1];
                self.stale.push(cell - 1..cell + 1);
            }
        }
    }

    /// Copies a list of values, and returns its first cell.
    pub(super) fn carry_cells(&mut self, values: &[Word]) -> Option<usize> {
        let start = self.heap.allocate(values.len())?;
        self.heap.cells[start..].copy_from_slice(values);
        self.stale.push(start..start + values.len());
        Some(start)
    }

    /// Copies all that the values so far lead to.
    #[inline]
    pub(super) fn finish(&mut self, layout: &Layout, old: &Heap) {
        while let Some(cells) = self.stale.pop() {
            for cell in cells {
                let value = self.heap.cells[cell];
                if value.is_local() {
                    self.heap.cells[cell] = self.carry_local(layout, old, value);
                }
            }
        }
    }
}
