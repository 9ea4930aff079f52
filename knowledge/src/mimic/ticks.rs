//! Sets of ticks, as bits. The ticks of all the episodes are numbered as one run.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Ticks(Vec<u64>);

impl Ticks {
    pub(super) fn none(length: usize) -> Self {
        Self(vec![0; length.div_ceil(64)])
    }

    pub(super) fn listed(length: usize, ticks: impl IntoIterator<Item = usize>) -> Self {
        let mut set = Self::none(length);
        for tick in ticks {
            set.insert(tick);
        }
        set
    }

    /// The ticks whose values pass a test.
    pub(super) fn passing(values: &[f32], test: impl Fn(f32) -> bool) -> Self {
        let word = |chunk: &[f32]| chunk.iter().rev().fold(0, |word, &value| word << 1 | u64::from(test(value)));
        Self(values.chunks(64).map(word).collect())
    }

    /// The empty set of the same length.
    pub(super) fn emptied(&self) -> Self {
        Self(vec![0; self.0.len()])
    }

    pub(super) fn words(&self) -> &[u64] {
        &self.0
    }

    pub(super) fn insert(&mut self, tick: usize) {
        self.0[tick / 64] |= 1 << (tick % 64);
    }

    pub(super) fn has(&self, tick: usize) -> bool {
        self.0[tick / 64] >> (tick % 64) & 1 == 1
    }

    pub(super) fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(place, &word)| ticks_of(place, word))
    }

    fn merged(&self, other: &Self, merge: impl Fn(u64, u64) -> u64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&one, &other)| merge(one, other)).collect())
    }

    pub(super) fn and(&self, other: &Self) -> Self {
        self.merged(other, |one, other| one & other)
    }

    pub(super) fn or(&self, other: &Self) -> Self {
        self.merged(other, |one, other| one | other)
    }

    pub(super) fn without(&self, other: &Self) -> Self {
        self.merged(other, |one, other| one & !other)
    }

    /// The tick after each of these. That may be one past the last, so use it only to narrow another set.
    pub(super) fn following(&self) -> Self {
        let carries = std::iter::once(0).chain(self.0.iter().map(|word| word >> 63));
        Self(self.0.iter().zip(carries).map(|(word, carry)| word << 1 | carry).collect())
    }

    /// The first tick of each unbroken stretch.
    pub(super) fn firsts(&self) -> Self {
        self.without(&self.following())
    }
}

/// The ticks in one word of a set.
pub(super) fn ticks_of(place: usize, word: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(move |rest| place * 64 + rest.trailing_zeros() as usize)
}
