//! Weighted examples of when something should hold and when it should not.

use super::{
    literals::Block,
    ticks::{Ticks, ticks_of},
};

/// What a test must be worth, as a share of the examples' weight, if they all come from one stretch of ticks.
const PRICE: f32 = 0.2;

/// The words of some sets of ticks that are not empty, each with its place and the weight of a tick in it.
#[derive(Clone)]
pub(super) struct Sample(Vec<(u32, f32, u64)>);

/// The ticks in which a condition should hold, and those in which it should not.
#[derive(Clone)]
pub(super) struct Examples {
    pub(super) positive: Sample,
    pub(super) negative: Sample,
    /// The weight of errors that a test must save to be worth its place.
    pub(super) price: f32,
}

impl Sample {
    fn new(strata: &[(Ticks, f32)]) -> Self {
        let mut words = Vec::new();
        for (ticks, weight) in strata {
            words.extend((0..).zip(ticks.words()).filter(|it| *it.1 != 0).map(|(place, &word)| (place, *weight, word)));
        }
        words.sort_by_key(|&(place, ..)| place);
        Self(words)
    }

    pub(super) fn total(&self) -> f32 {
        self.0.iter().map(|&(_, weight, word)| weight * word.count_ones() as f32).sum()
    }

    /// The weight of its ticks that are among these.
    pub(super) fn within(&self, ticks: &Ticks) -> f32 {
        let others = ticks.words();
        self.0.iter().map(|&(place, weight, word)| weight * (word & others[place as usize]).count_ones() as f32).sum()
    }

    /// For each test of a block, the weight of its ticks in which that test holds.
    pub(super) fn within_each(&self, block: &Block) -> Vec<f32> {
        let mut sums = vec![0.0; block.tests.len()];
        for &(place, weight, word) in &self.0 {
            let others = &block.words[place as usize * sums.len()..][..sums.len()];
            for (sum, other) in sums.iter_mut().zip(others) {
                *sum += weight * (word & other).count_ones() as i32 as f32;
            }
        }
        sums
    }

    /// An estimate of it in about this many words. The heavier a word is, the likelier it is to stay.
    pub(super) fn thinned(&self, words: usize) -> Self {
        if self.0.len() <= words {
            return self.clone();
        }
        let quota = self.total() / words as f32;
        let mut owed = 0.0;
        let keep = |&(place, weight, word): &(u32, f32, u64)| {
            let chance = (weight * word.count_ones() as f32 / quota).min(1.0);
            owed += chance;
            if owed >= 0.5 {
                owed -= 1.0;
                Some((place, weight / chance, word))
            } else {
                None
            }
        };
        Self(self.0.iter().filter_map(keep).collect())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, f32)> {
        self.0.iter().flat_map(|&(place, weight, word)| ticks_of(place as usize, word).map(move |tick| (tick, weight)))
    }

    fn masked(&self, ticks: &Ticks, flip: u64) -> Self {
        let words =
            self.0.iter().map(|&(place, weight, word)| (place, weight, word & (ticks.words()[place as usize] ^ flip)));
        Self(words.filter(|&(.., word)| word != 0).collect())
    }
}

impl Examples {
    /// Each side is sets of ticks that do not overlap, with the weight of a tick in each.
    pub(super) fn weighted(positive: &[(Ticks, f32)], negative: &[(Ticks, f32)]) -> Self {
        // Neighbouring ticks are nearly alike, so the evidence is counted in stretches.
        let stretches = |side: &[(Ticks, f32)]| {
            side.iter()
                .map(|(ticks, _)| ticks.clone())
                .reduce(|all, more| all.or(&more))
                .map_or(0, |it| it.firsts().count())
        };
        let evidence = stretches(positive).min(stretches(negative)).max(1) as f32;
        let positive = Sample::new(positive);
        let negative = Sample::new(negative);
        Self { price: PRICE * positive.total().min(negative.total()) / evidence.sqrt(), positive, negative }
    }

    pub(super) fn new(positive: &Ticks, negative: &Ticks) -> Self {
        Self::weighted(&[(positive.clone(), 1.0)], &[(negative.clone(), 1.0)])
    }

    pub(super) fn among(&self, ticks: &Ticks) -> Self {
        Self { positive: self.positive.masked(ticks, 0), negative: self.negative.masked(ticks, 0), ..*self }
    }

    pub(super) fn apart_from(&self, ticks: &Ticks) -> Self {
        Self { positive: self.positive.masked(ticks, !0), negative: self.negative.masked(ticks, !0), ..*self }
    }

    /// The errors of the better of always and never.
    pub(super) fn baseline(&self) -> f32 {
        self.positive.total().min(self.negative.total())
    }

    /// The weight of the errors of something that holds in these ticks.
    pub(super) fn errors(&self, holds: &Ticks) -> f32 {
        (self.positive.total() - self.positive.within(holds)).max(0.0) + self.negative.within(holds)
    }
}
