//! The tests that conditions are made of, each with the ticks in which it holds.

use std::hash::BuildHasher;

use foldhash::{HashSet, fast::FixedState};
use rayon::prelude::*;

use super::{
    features::{Feature, Features, Role},
    focus::MAX_WORDS,
    spelling::quoted,
    tables::{Sort, tally},
    ticks::Ticks,
};

/// How many thresholds a feature has, and how many of them are tried before it is known to matter.
const FINE: usize = 96;
const COARSE: usize = 7;
/// How many tests a [`Block`] has.
const BLOCK: usize = 512;
/// The ages that a memory is asked about, in ticks.
const SPANS: [u16; 23] = [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 17, 20, 25, 30, 35, 40, 50, 60, 80, 100, 150, 200, 300];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Test {
    Known,
    Is(f32),
    Below(f32),
    AtLeast(f32),
}

#[derive(Clone)]
pub(super) struct Literal {
    pub(super) feature: usize,
    pub(super) test: Test,
    pub(super) is_negated: bool,
    pub(super) holds: Ticks,
}

/// Some tests, laid out to be weighed together.
pub(super) struct Block {
    /// Each with its feature.
    pub(super) tests: Vec<(usize, Test)>,
    /// The first word of each one's ticks, then the second of each, and so on.
    pub(super) words: Vec<u64>,
}

/// All that a hypothesis may say.
pub(super) struct Language {
    pub(super) features: Features,
    /// The tests that a search starts from, the cheapest first.
    pub(super) blocks: Vec<Block>,
    /// By feature, in order.
    pub(super) thresholds: Vec<Vec<f32>>,
    pub(super) always: Ticks,
}

impl Test {
    pub(super) fn ticks(self, values: &[f32]) -> Ticks {
        match self {
            Self::Known => Ticks::passing(values, |value| !value.is_nan()),
            Self::Is(other) => Ticks::passing(values, |value| value == other),
            Self::Below(limit) => Ticks::passing(values, |value| value < limit),
            Self::AtLeast(limit) => Ticks::passing(values, |value| value >= limit),
        }
    }
}

/// The number with the fewest digits that is above `low` and no more than `high`.
pub(super) fn roundest(low: f32, high: f32) -> f32 {
    let middle = low.midpoint(high);
    let rounded = (0..8).filter_map(|digits| format!("{middle:.digits$e}").parse().ok());
    [0.0].into_iter().chain(rounded).find(|&number| low < number && number <= high).unwrap_or(high)
}

/// Some of a list, spread evenly from end to end.
fn spread<T: Copy>(items: &[T], count: usize) -> Vec<T> {
    if items.len() <= count {
        return items.to_vec();
    }
    (0..count).map(|place| items[place * (items.len() - 1) / (count - 1)]).collect()
}

fn thresholds(feature: &Feature, counts: &[(f32, usize)], period: f64) -> Vec<f32> {
    if feature.role == Role::Age {
        let between = |span: f64| roundest(((span - 0.8) * period) as f32, ((span + 0.01) * period) as f32);
        return SPANS
            .map(f64::from)
            .map(|span| if period.fract() == 0.0 { (span * period) as f32 } else { between(span) })
            .into();
    }
    let values: Vec<_> = counts.iter().map(|&(value, _)| value).collect();
    let between = |pair: &[f32]| {
        let is_whole = pair[0].fract() == 0.0 && pair[1] == pair[0] + 1.0;
        if is_whole { pair[1] } else { roundest(pair[0], pair[1]) }
    };
    // A value that is often met exactly, such as a limit, deserves a threshold on each side.
    let total: usize = counts.iter().map(|(_, count)| count).sum();
    let common = counts.windows(2).filter(|pair| pair.iter().any(|(_, count)| 20 * count > total));
    let mut all: Vec<_> = spread(&values, FINE).windows(2).map(between).collect();
    all.extend(common.map(|pair| between(&[pair[0].0, pair[1].0])));
    tally(all).into_iter().map(|(threshold, _)| threshold).collect()
}

impl Language {
    pub(super) fn new(features: Features) -> Self {
        let steps = features.clock.iter().flat_map(|clock| clock.windows(2)).map(|pair| pair[1] - pair[0]);
        let mut steps: Vec<_> = steps.filter(|&step| step > 0.0).collect();
        steps.sort_unstable_by(f64::total_cmp);
        let period = steps.get(steps.len() / 2).copied().unwrap_or(1.0);
        let each = features.list.par_iter().enumerate().map(|(place, feature)| {
            let (tests, thresholds) = Self::tests(feature, &features, period);
            let literal =
                |test: Test| Literal { feature: place, test, is_negated: false, holds: test.ticks(&feature.values) };
            (tests.into_iter().map(literal).collect::<Vec<_>>(), thresholds)
        });
        let (literals, thresholds): (Vec<_>, Vec<_>) = each.unzip();
        let mut literals: Vec<_> = literals.into_iter().flatten().collect();
        // Of tests that always agree, or always disagree, the cheapest stays.
        literals.sort_by(|one, other| features.list[one.feature].cost.total_cmp(&features.list[other.feature].cost));
        let always = Ticks::listed(features.length, 0..features.length);
        let hash = |ticks: &Ticks| FixedState::default().hash_one(ticks);
        let mut seen: HashSet<_> = [hash(&always), hash(&always.emptied())].into_iter().collect();
        literals.retain(|it| seen.insert(hash(&it.holds)) & seen.insert(hash(&always.without(&it.holds))));
        let block = |literals: &[Literal]| Block {
            tests: literals.iter().map(|it| (it.feature, it.test)).collect(),
            words: (0..always.words().len())
                .flat_map(|at| literals.iter().map(move |it| it.holds.words()[at]))
                .collect(),
        };
        Self { blocks: literals.chunks(BLOCK).map(block).collect(), features, thresholds, always }
    }

    fn tests(feature: &Feature, features: &Features, period: f64) -> (Vec<Test>, Vec<f32>) {
        let counts = if feature.role == Role::Kept { Vec::new() } else { tally(feature.values.iter().copied()) };
        let is_total = counts.iter().map(|(_, count)| count).sum::<usize>() == features.length;
        let is_few = counts.len() <= 2 * MAX_WORDS;
        let equalities = counts.iter().filter(|_| is_few).map(|&(value, _)| value);
        match (&feature.role, feature.sort) {
            (Role::Kept, _) => Default::default(),
            (_, Sort::Object) => (vec![Test::Known], Vec::new()),
            (_, Sort::Word) => {
                let words = equalities.filter(|&code| quoted(features.words.text(code)).is_some());
                let mut words: Vec<_> = words.collect();
                words.sort_by_key(|&code| features.words.text(code) != "yes");
                (words.into_iter().map(Test::Is).chain([Test::Known]).collect(), Vec::new())
            }
            (role, Sort::Number) => {
                let fine = thresholds(feature, &counts, period);
                let coarse = spread(&fine, COARSE);
                let mut tests = Vec::new();
                tests.extend((*role == Role::Sensed).then_some(Test::Known));
                if *role != Role::Most {
                    tests.extend(coarse.iter().copied().map(Test::Below));
                }
                if *role == Role::Most || !is_total && matches!(role, Role::Sensed | Role::Derived) {
                    tests.extend(coarse.iter().copied().map(Test::AtLeast));
                }
                // A few whole numbers may be codes.
                if *role == Role::Sensed && counts.len() <= MAX_WORDS && counts.iter().all(|it| it.0.fract() == 0.0) {
                    tests.extend(equalities.map(Test::Is));
                }
                (tests, fine)
            }
        }
    }

    /// All the tests of a feature, also those that say the same as another's.
    pub(super) fn tests_of(&self, feature: usize) -> Vec<Test> {
        Self::tests(&self.features.list[feature], &self.features, 1.0).0
    }

    pub(super) fn literal(&self, feature: usize, test: Test, is_negated: bool) -> Literal {
        let holds = test.ticks(&self.features.list[feature].values);
        Literal { feature, test, is_negated, holds: if is_negated { self.always.without(&holds) } else { holds } }
    }

    pub(super) fn cost(&self, literal: &Literal) -> f32 {
        self.features.list[literal.feature].cost
    }

    pub(super) fn written(&self, literal: &Literal) -> String {
        self.written_of(literal, &self.features.list[literal.feature].text)
    }

    /// A literal as the operator language writes it, with other words in place of its feature's.
    pub(super) fn written_of(&self, literal: &Literal, text: &str) -> String {
        let feature = &self.features.list[literal.feature];
        let words = &self.features.words;
        let not = if literal.is_negated { "not " } else { "" };
        let is_flag = || feature.values.iter().all(|&it| it.is_nan() || ["yes", "no"].contains(&words.text(it)));
        let (mark, opposite, value) = match literal.test {
            Test::Known if feature.role == Role::Derived => return format!("{not}{text}"),
            Test::Known => return format!("{not}known({text})"),
            Test::Is(code) if feature.sort == Sort::Word => match words.text(code) {
                "yes" if is_flag() => return format!("{not}{text}"),
                word => ("==", "!=", format!("'{word}'")),
            },
            Test::Is(number) => ("==", "!=", number.to_string()),
            Test::Below(limit) => ("<", ">=", limit.to_string()),
            Test::AtLeast(limit) => (">=", "<", limit.to_string()),
        };
        if matches!(feature.role, Role::Least | Role::Most) {
            format!("{not}{text} {mark} {value})")
        } else if !literal.is_negated {
            format!("{text} {mark} {value}")
        } else if feature.values.iter().any(|value| value.is_nan()) {
            // A comparison with what is missing is false, whichever way it is turned.
            format!("not ({text} {mark} {value})")
        } else {
            format!("{text} {opposite} {value}")
        }
    }
}

/// The median time for which some stretches of ticks last, if there is a clock.
pub(super) fn median_span(language: &Language, stretches: &[&Ticks]) -> Option<f32> {
    let clock = language.features.clock.as_ref()?;
    let life_starts = &language.features.life_starts;
    let span = |ticks: &Ticks, first: usize| {
        let end = (first + 1..clock.len()).find(|&tick| !ticks.has(tick) || life_starts.has(tick))?;
        (!life_starts.has(end)).then(|| ((clock[end - 1] - clock[first]) as f32, (clock[end] - clock[first]) as f32))
    };
    let mut spans = Vec::new();
    for ticks in stretches {
        spans.extend(ticks.firsts().iter().filter_map(|first| span(ticks, first)).filter(|(low, high)| low < high));
    }
    spans.sort_by(|one, other| one.1.total_cmp(&other.1));
    let &(low, high) = spans.get(spans.len() / 2)?;
    // Sums of floats fall a little to either side, so only a whole span is taken as it is.
    let margin = (high - low) / 10.0;
    Some(if high.fract() == 0.0 && high - low == 1.0 { high } else { roundest(low + margin, high - margin) })
}
