//! Pools of fixed-size records behind four-byte handles.
//!
//! These handles have no generation, unlike `slotmap`'s: they never leave the agent, and a record holds up to ten of
//! them, so generations would nearly double an agent's size.

use std::{
    fmt,
    hash::{Hash, Hasher},
    marker::PhantomData,
    ops::{Index, IndexMut},
};

/// Names a record of an [`Arena`], or nothing.
pub(crate) struct Handle<T>(u32, PhantomData<fn() -> T>);

impl<T> Handle<T> {
    /// Names a spare record that may be written and means nothing, so that lists need not test for their ends.
    pub(crate) const NONE: Self = Self(0, PhantomData);

    /// `raw` must be 0, or come from [`Self::raw`] on a handle of the same arena.
    pub(crate) const fn from_raw(raw: u32) -> Self {
        Self(raw, PhantomData)
    }

    pub(crate) const fn raw(self) -> u32 {
        self.0
    }

    pub(crate) fn raw_mut(&mut self) -> &mut u32 {
        &mut self.0
    }

    pub(crate) fn is_none(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn is_some(self) -> bool {
        self.0 != 0
    }

    pub(crate) fn get(self) -> Option<Self> {
        self.is_some().then_some(self)
    }
}

// Derives would demand the same traits of `T`.
impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Copy for Handle<T> {}
impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
impl<T> Eq for Handle<T> {}
impl<T> Hash for Handle<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}
impl<T> Default for Handle<T> {
    fn default() -> Self {
        Self::NONE
    }
}
impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

/// A record that lends one of its fields to the free list.
pub(crate) trait Record: Default {
    fn free_link(&mut self) -> &mut u32;
}

/// The record freed last is reused first, while it is still in the cache. An arena never shrinks.
#[derive(Clone)]
pub(crate) struct Arena<T> {
    records: Vec<T>,
    free: Handle<T>,
}

impl<T: Record> Default for Arena<T> {
    fn default() -> Self {
        Self { records: vec![T::default()], free: Handle::NONE }
    }
}

impl<T: Record> Arena<T> {
    #[inline(always)]
    pub(crate) fn insert(&mut self, record: T) -> Handle<T> {
        if self.free.is_none() {
            self.grow();
        }
        let handle = self.free;
        self.free = Handle::from_raw(*self[handle].free_link());
        self[handle] = record;
        handle
    }

    /// Grows by an eighth rather than doubling: ten thousand agents each pay for their slack.
    #[cold]
    fn grow(&mut self) {
        let length = self.records.len();
        if length == self.records.capacity() {
            self.records.reserve_exact(if length < 4096 { length / 8 + 8 } else { length / 2 });
        }
        self.free = Handle::from_raw(u32::try_from(length).expect("the memory budget is below 2^32 records"));
        self.records.push(T::default());
    }

    /// The record's other fields stay readable until the next insertion.
    #[inline(always)]
    pub(crate) fn remove(&mut self, handle: Handle<T>) {
        debug_assert!(handle.is_some());
        *self[handle].free_link() = self.free.0;
        self.free = handle;
    }

    /// Every record ever used, freed ones included.
    pub(crate) fn all(&self) -> impl Iterator<Item = (Handle<T>, &T)> {
        self.records.iter().zip(0..).skip(1).map(|(record, raw)| (Handle::from_raw(raw), record))
    }

    /// The most records that were ever in use at once.
    pub(crate) fn peak(&self) -> usize {
        self.records.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.records.len() * size_of::<T>()
    }
}

impl<T> Index<Handle<T>> for Arena<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, handle: Handle<T>) -> &T {
        &self.records[handle.0 as usize]
    }
}

impl<T> IndexMut<Handle<T>> for Arena<T> {
    #[inline(always)]
    fn index_mut(&mut self, handle: Handle<T>) -> &mut T {
        &mut self.records[handle.0 as usize]
    }
}
