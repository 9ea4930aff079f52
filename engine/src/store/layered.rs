//! A list whose copies share its start.

use std::{
    ops::{Index, IndexMut},
    sync::Arc,
};

/// Items that all its copies share, followed by those that one copy has added. Only the latter can be changed.
#[derive(Clone, Debug)]
pub(crate) struct Layered<T> {
    /// Not a slice, which would have to be copied into place, so that loading would need twice the room.
    shared: Arc<Vec<T>>,
    own: Vec<T>,
}

impl<T> Default for Layered<T> {
    fn default() -> Self {
        Self { shared: Arc::default(), own: Vec::new() }
    }
}

impl<T> Layered<T> {
    /// Makes all its items shared. None may be yet.
    pub(crate) fn share(&mut self) {
        debug_assert!(self.shared.is_empty());
        self.own.shrink_to_fit();
        self.shared = std::mem::take(&mut self.own).into();
    }

    #[inline(always)]
    pub(crate) fn shared(&self) -> &[T] {
        &self.shared
    }

    pub(crate) fn own(&self) -> &[T] {
        &self.own
    }

    pub(crate) fn own_mut(&mut self) -> &mut [T] {
        &mut self.own
    }

    pub(crate) fn len(&self) -> usize {
        self.shared.len() + self.own.len()
    }

    pub(crate) fn push(&mut self, item: T) {
        // A copy's own items grow by an eighth, since each agent of a crowd pays for its slack.
        if self.own.len() == self.own.capacity() && !self.shared.is_empty() {
            self.own.reserve_exact(self.own.len() / 8 + 8);
        }
        self.own.push(item);
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<&T> {
        self.shared.get(index).or_else(|| self.own.get(index - self.shared.len()))
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.shared.iter().chain(&self.own)
    }
}

impl<T> Index<usize> for Layered<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        self.shared.get(index).unwrap_or_else(|| &self.own[index - self.shared.len()])
    }
}

impl<T> IndexMut<usize> for Layered<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.own[index - self.shared.len()]
    }
}
