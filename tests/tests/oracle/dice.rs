//! Seeded chance, in the forms that the generator wants.

use tercel::Random;

pub(crate) struct Dice(Random);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Random::new(seed))
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0.below(bound as u64) as usize
    }

    /// Both ends are included.
    pub(crate) fn between(&mut self, low: i64, high: i64) -> i64 {
        low + self.0.below((high - low + 1) as u64) as i64
    }

    /// A multiple of a half, so that sums are exact and often meet a threshold exactly.
    pub(crate) fn halves(&mut self, low: i64, high: i64) -> f64 {
        self.between(2 * low, 2 * high) as f64 / 2.0
    }

    pub(crate) fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub(crate) fn shuffled<T>(&mut self, mut items: Vec<T>) -> Vec<T> {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
        items
    }

    /// From `fewest` to `most` of the items, in any order.
    pub(crate) fn some<T: Clone>(&mut self, items: &[T], fewest: usize, most: usize) -> Vec<T> {
        let mut items = self.shuffled(items.to_vec());
        items.truncate(fewest + self.below(most - fewest + 1));
        items
    }
}
