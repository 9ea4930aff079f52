//! Pools of fixed-size records behind four-byte handles.
//!
//! These handles have no generation, unlike `slotmap`'s: they never leave the agent, and a record holds up to ten of
//! them, so generations would nearly double an agent's size.

use std::{
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    marker::PhantomData,
    ops::{Index, IndexMut},
};

/// The most records in an arena. It leaves a handle's highest bit clear, which the matcher uses as a tag.
const MAX_RECORDS: usize = 1 << 31;

/// Names a record of an [`Arena`] by its index, or nothing.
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
impl<T> PartialOrd for Handle<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
/// The order of handles depends on the matcher, so nothing that rules can see may depend on it.
impl<T> Ord for Handle<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}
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
    /// The type that its handles are of. It is the record itself, unless a module below has to name such handles.
    type Kind: Clone;

    fn free_link(&mut self) -> &mut u32;
}

/// The record freed last is reused first, while it is still in the cache. An arena never shrinks.
#[derive(Clone)]
pub(crate) struct Arena<T: Record> {
    records: Vec<T>,
    free: Handle<T::Kind>,
}

/// All of an arena's records. Their address and their number stay in registers, where the arena's own are read again after
/// each write, and so a handle that is used twice is checked once.
pub(crate) struct Records<'a, T: Record> {
    records: &'a mut [T],
    free: &'a mut Handle<T::Kind>,
}

impl<T: Record> Default for Arena<T> {
    fn default() -> Self {
        Self { records: vec![T::default()], free: Handle::NONE }
    }
}

impl<T: Record> Arena<T> {
    #[inline(always)]
    pub(crate) fn insert(&mut self, record: T) -> Handle<T::Kind> {
        let (handle, mut records) = self.claim();
        records[handle] = record;
        handle
    }

    /// Takes a record off the free list, for the caller to overwrite.
    #[inline(always)]
    pub(crate) fn claim(&mut self) -> (Handle<T::Kind>, Records<'_, T>) {
        if self.free.is_none() {
            self.grow();
        }
        let handle = self.free;
        let mut records = self.records();
        *records.free = Handle::from_raw(*records[handle].free_link());
        (handle, records)
    }

    #[inline(always)]
    pub(crate) fn records(&mut self) -> Records<'_, T> {
        Records { records: &mut self.records, free: &mut self.free }
    }

    /// Whether the next insertion makes it grow.
    #[inline(always)]
    pub(crate) fn is_full(&self) -> bool {
        self.free.is_none()
    }

    /// Gives a full arena one free record. A small one grows by an eighth, since ten thousand agents each pay for their slack.
    /// A larger one doubles, since each move takes fresh pages from the system, and a crowd [trims](Self::trim) it.
    #[cold]
    pub(crate) fn grow(&mut self) {
        debug_assert!(self.is_full());
        let length = self.records.len();
        if length == self.records.capacity() {
            self.records.reserve_exact(if length < 256 { length / 8 + 8 } else { length });
        }
        assert!(length < MAX_RECORDS, "the memory budget stops an agent long before this");
        self.free = Self::handle(length);
        self.records.push(T::default());
    }

    /// Gives back most of its spare room, which each agent of a crowd would pay for.
    #[inline]
    pub(crate) fn trim(&mut self) {
        self.records.shrink_to(self.records.len() + self.records.len() / 8 + 8);
    }

    /// The record's other fields stay readable until the next insertion.
    #[inline(always)]
    pub(crate) fn remove(&mut self, handle: Handle<T::Kind>) {
        self.records().remove(handle);
    }

    fn handle(index: usize) -> Handle<T::Kind> {
        Handle::from_raw(index as u32)
    }

    /// Whether a handle, which may be another arena's, names one of its records, used or freed.
    pub(crate) fn has(&self, handle: Handle<T::Kind>) -> bool {
        handle.is_some() && (handle.raw() as usize) < self.records.len()
    }

    /// The handles of every record ever used, freed ones included.
    pub(crate) fn handles(&self) -> impl ExactSizeIterator<Item = Handle<T::Kind>> + use<T> {
        (1..self.records.len()).map(Self::handle)
    }

    /// Every record ever used, freed ones included.
    pub(crate) fn all(&self) -> impl Iterator<Item = (Handle<T::Kind>, &T)> {
        self.handles().zip(&self.records[1..])
    }

    /// Reads a word of each record, to bring them all into the cache.
    pub(crate) fn warm(&mut self) {
        std::hint::black_box(self.records.iter_mut().fold(0, |sum, record| sum ^ *record.free_link()));
    }

    /// The most records that were ever in use at once.
    pub(crate) fn peak(&self) -> usize {
        self.records.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.records.len() * size_of::<T>()
    }
}

impl<T: Record> Records<'_, T> {
    /// As [`Arena::remove`].
    #[inline(always)]
    pub(crate) fn remove(&mut self, handle: Handle<T::Kind>) {
        debug_assert!(handle.is_some());
        *self[handle].free_link() = std::mem::replace(self.free, handle).0;
    }
}

/// One call with no arguments serves every check, so that no index or length has to stay in a register for its message.
#[cold]
#[inline(never)]
fn out_of_bounds() -> ! {
    panic!("a handle is outside its arena, which is a fault in Tercel")
}

macro_rules! index_by_handle {
    ($owner:ty) => {
        impl<T: Record> Index<Handle<T::Kind>> for $owner {
            type Output = T;

            #[inline(always)]
            fn index(&self, handle: Handle<T::Kind>) -> &T {
                let Some(record) = self.records.get(handle.0 as usize) else { out_of_bounds() };
                record
            }
        }

        impl<T: Record> IndexMut<Handle<T::Kind>> for $owner {
            #[inline(always)]
            fn index_mut(&mut self, handle: Handle<T::Kind>) -> &mut T {
                let Some(record) = self.records.get_mut(handle.0 as usize) else { out_of_bounds() };
                record
            }
        }
    };
}
index_by_handle!(Arena<T>);
index_by_handle!(Records<'_, T>);

/// Exchanges two buffers but not their contents, of which `spare` has none.
pub(crate) fn trade<T>(own: &mut Vec<T>, spare: &mut Vec<T>) {
    spare.append(own);
    std::mem::swap(own, spare);
}
